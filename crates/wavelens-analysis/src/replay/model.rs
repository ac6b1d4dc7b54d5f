//! One kernel's fitted scenes, and what a set of changes to them would gain.

use std::cell::Cell;

use wavelens_core::{Cycles, Generation};

use super::breakdown::breakdown;
use super::calibrate::calibrate;
use super::code::{Code, STRAIGHT};
use super::edit::EditKind;
use super::edits::{Change, Site, apply};
use super::forecast::{Breakdown, Speedup, Withheld};
use super::picture::{Picture, picture};
use super::run::run;
use super::runner::Slowdown;
use super::scale::{Curve, gain};
use super::scene::{Route, Scene};
use super::stage::{Measured, stage};
use super::sums::RegionSums;
use crate::thresholds::{DOUBT, FEW_WAVES, LARGEST_MISS, LEAST_STALLED_SHARE, SIDE_EFFECTS};
use crate::traffic::{Flight, MemoryLoad, Traffic, stretch};
use crate::{Kernel, Trace};

/// To fit a scene and to find its edits costs as much as this many replays of it.
const STAGING_COST: usize = 12;

pub(super) struct Model<'a> {
    kernel: &'a Kernel,
    pub trace: &'a Trace,
    pub code: Code<'a>,
    pub traffic: Option<Traffic>,
    scenes: Vec<Scene>,
    measured: Measured,
    /// By region, the unedited replay.
    sums: Vec<RegionSums>,
    /// By region, the whole trace's time over that replay's.
    weights: Vec<f64>,
    unedited: Curve,
    phases: Vec<(f64, f64)>,
    /// The steps that have been replayed, as a measure of CPU time that is the same everywhere.
    pub cost: Cell<usize>,
}

/// The scenes after some changes, replayed once with memory as it was.
pub(super) struct Trial {
    scenes: Vec<Scene>,
    round_trips: f64,
    is_balanced: bool,
    sums: Vec<RegionSums>,
    curve: Curve,
}

impl<'a> Model<'a> {
    pub fn new(kernel: &'a Kernel, trace: &'a Trace, code: Code<'a>) -> Result<Self, Withheld> {
        let sample = match &trace.sample {
            _ if trace.waves() == 0 => return Err(Withheld::NoWaves),
            _ if trace.profile.instructions.is_empty() => return Err(Withheld::NoCode),
            _ if trace.activity.has_losses => return Err(Withheld::LostData),
            sample => sample.as_ref().ok_or(Withheld::TooManyKernels)?,
        };
        let (mut scenes, measured) = stage(&code, sample)?;
        let fitted = run(&code, &scenes, Slowdown::NONE);
        let (sums, replays) = calibrate(&code, &mut scenes, &measured, &fitted);
        let weight = |(whole, sums): (&f64, &RegionSums)| whole / sums.wave_cycles().max(1.0);
        let mut model = Self {
            weights: code.wave_cycles.iter().zip(&sums).map(weight).collect(),
            cost: Cell::new(
                (STAGING_COST + replays) * steps(&scenes) + trace.profile.instructions.len(),
            ),
            unedited: Curve::new(1.0, 1.0),
            phases: if trace.is_whole { trace.activity.phases() } else { vec![(1.0, 1.0)] },
            traffic: None,
            kernel,
            trace,
            code,
            scenes,
            measured,
            sums,
        };
        model.traffic = model.code.traffic(trace, model.flight(&fitted));
        if let Some(idle) = model.idle_stretch() {
            let time = model.time(&model.scenes, &model.replay(&model.scenes, idle, 1.0));
            model.unedited.add(idle, time);
        }
        Ok(model)
    }

    fn total(&self, sums: &[RegionSums], part: impl Fn(&RegionSums) -> f64) -> f64 {
        sums.iter().zip(&self.weights).map(|(sums, weight)| weight * part(sums)).sum()
    }

    fn flight(&self, fitted: &[RegionSums]) -> Option<Flight> {
        let Measured { load_waits, stalled_load_waits, .. } = self.measured;
        let loaded = self.total(fitted, |sums| sums.loaded_bytes as f64);
        let capacities = self.scenes.iter().map(|it| it.capacities[Route::Global as usize].bytes);
        let is_seen = stalled_load_waits as f64 > LEAST_STALLED_SHARE * load_waits as f64;
        (is_seen && loaded > 0.0).then(|| Flight {
            round_trip_cycles: self.total(fitted, |sums| sums.loaded_byte_cycles) / loaded,
            capacity_bytes: capacities.max().flatten().map(f64::from),
        })
    }

    fn load(&self) -> MemoryLoad {
        self.traffic.map(|traffic| traffic.load).unwrap_or_default()
    }

    /// The stretch of round trips once most CUs have finished, if that differs from now.
    fn idle_stretch(&self) -> Option<f64> {
        let tail: f64 = self.phases.iter().filter(|it| it.1 < 0.5).map(|it| it.0).sum();
        Some(1.0 / stretch(self.load().most)).filter(|&idle| idle < 0.95 && tail > 0.02)
    }

    pub fn is_partial(&self) -> bool {
        self.code.target.generation != Generation::Gfx9
            || self.trace.activity.launched_waves > self.trace.waves()
    }

    pub fn has_few_waves(&self) -> bool {
        self.trace.waves() < FEW_WAVES
    }

    pub fn site(&self) -> Site<'_> {
        Site {
            kernel: self.kernel,
            activity: &self.trace.activity,
            code: &self.code,
            scenes: &self.scenes,
            sums: &self.sums,
            roof: self.traffic.and_then(|traffic| traffic.roof),
            is_partial: self.is_partial(),
            region: STRAIGHT,
        }
    }

    /// The sampled regions with their shares of the waves' time, largest first.
    pub fn regions(&self) -> Vec<(usize, f64)> {
        let all = self.code.wave_cycles.iter().sum::<f64>().max(1.0);
        let shares = self.code.wave_cycles.iter().map(|cycles| cycles / all).enumerate();
        let mut regions = Vec::from_iter(shares.filter(|it| self.sums[it.0].wave_cycles() > 0.0));
        regions.sort_by(|a, b| b.1.total_cmp(&a.1));
        regions
    }

    /// The unedited replay's time over the measured time.
    fn fidelity(&self) -> f64 {
        let errors = self.regions().into_iter().map(|(at, share)| {
            share * (self.sums[at].wave_cycles() / self.measured.wave_cycles[at].max(1.0) - 1.0)
        });
        1.0 + errors.sum::<f64>()
    }

    pub fn replay_cycles(&self) -> Cycles {
        Cycles((self.trace.cycles().0 as f64 * self.fidelity()).round() as i64)
    }

    /// The share of the time in which a slot waits for its next wave, which no edit shortens.
    fn vacant_share(&self) -> f64 {
        let Measured { vacant_cycles, wave_cycles, .. } = &self.measured;
        let sampled = vacant_cycles / (vacant_cycles + wave_cycles.iter().sum::<f64>()).max(1.0);
        sampled.max(self.trace.activity.vacant_share())
    }

    fn replay(&self, scenes: &[Scene], contention: f64, round_trips: f64) -> Vec<RegionSums> {
        self.cost.set(self.cost.get() + steps(scenes));
        run(&self.code, scenes, Slowdown { contention, round_trips })
    }

    /// The work and the slots of `scenes`, each over those of the unedited ones.
    fn growth(&self, scenes: &[Scene]) -> (f64, f64) {
        let work = |scenes: &[Scene]| {
            scenes.iter().flat_map(Scene::tracks).map(|it| it.cycles as f64).sum::<f64>()
        };
        let slots = |scenes: &[Scene]| scenes.iter().map(|scene| scene.slots.len()).sum::<usize>();
        let work = work(scenes).max(1.0) / work(&self.scenes).max(1.0);
        (work, slots(scenes).max(1) as f64 / slots(&self.scenes).max(1) as f64)
    }

    /// A CU's time for its work with these `sums`, over that in the unedited replay.
    fn time(&self, scenes: &[Scene], sums: &[RegionSums]) -> f64 {
        let (work, slots) = self.growth(scenes);
        let changes = self.regions().into_iter().map(|(at, share)| {
            share * (sums[at].wave_cycles() / work / self.sums[at].wave_cycles() - 1.0)
        });
        (1.0 + (1.0 - self.vacant_share()) * changes.sum::<f64>()) / slots
    }

    pub fn trial(&self, changes: &[&Change]) -> Trial {
        wavelens_core::cancel::check();
        let (mut scenes, mut changes) = (self.scenes.clone(), changes.to_vec());
        changes.sort_by_key(|change| change.edit.kind);
        for change in &changes {
            self.cost.set(self.cost.get() + steps(&scenes));
            apply(&self.code, change, self.trace.activity.most_waves(), &mut scenes);
        }
        let of_kind = |kind| changes.iter().map(|it| &it.edit).filter(move |it| it.kind == kind);
        let round_trips = of_kind(EditKind::Memory).filter_map(|edit| edit.value).product();
        let sums = self.replay(&scenes, 1.0, round_trips);
        let bytes = |sums: &[RegionSums]| self.total(sums, |sums| sums.bytes as f64).max(1.0);
        let bytes = bytes(&sums) / self.growth(&scenes).0 / bytes(&self.sums);
        let curve = Curve::new(self.time(&scenes, &sums), bytes);
        let is_balanced = of_kind(EditKind::Balance).next().is_some();
        Trial { scenes, round_trips, is_balanced, sums, curve }
    }

    /// The gain if nothing else on the GPU competed for memory.
    pub fn lone_gain(&self, trial: &Trial) -> f64 {
        gain((&self.unedited, &trial.curve), &self.phases, 0.0, trial.is_balanced)
    }

    /// Replays `trial` again under the contention that its own gain causes. Returns the stretch of
    /// round trips that came nearest to that, with its sums.
    fn settle(&self, trial: &mut Trial) -> (f64, Vec<RegionSums>) {
        let (load, curve) = (self.load(), &mut trial.curve);
        let mut probes = vec![(1.0, trial.sums.clone())];
        let mut probe = |curve: &mut Curve, stretch: f64| {
            if !curve.knows(stretch) {
                let sums = self.replay(&trial.scenes, stretch, trial.round_trips);
                curve.add(stretch, self.time(&trial.scenes, &sums));
                probes.push((stretch, sums));
            }
        };
        self.idle_stretch().into_iter().for_each(|idle| probe(curve, idle));
        let unprobed = curve.speed(load.most, 1.0).sqrt();
        probe(curve, curve.stretch_at(unprobed, load.most, 1.0));
        probe(curve, curve.stretch_at(curve.speed(load.likely, 1.0), load.likely, 1.0));
        let reached = curve.stretch_at(curve.speed(load.likely, 1.0), load.likely, 1.0);
        probes.sort_by(|a, b| (a.0 - reached).abs().total_cmp(&(b.0 - reached).abs()));
        probes.swap_remove(0)
    }

    pub fn picture(&self, change: &Change) -> Option<Picture> {
        let mut trial = self.trial(&[change]);
        let slowdown =
            Slowdown { contention: self.settle(&mut trial).0, round_trips: trial.round_trips };
        picture(&self.code, change, (&self.scenes, &trial.scenes), slowdown)
    }

    pub fn conclude(&self, mut trial: Trial) -> (Speedup, Breakdown) {
        let (sums, load, curve) = (self.settle(&mut trial).1, self.load(), &trial.curve);
        let [least, likely, most] = [load.least, load.likely, load.most]
            .map(|load| gain((&self.unedited, curve), &self.phases, load, trial.is_balanced));
        let after = self.breakdown(&trial.scenes, &sums, curve.load_at(load.likely));
        (self.speedup(likely, least.min(most).min(likely), least.max(most).max(likely)), after)
    }

    fn breakdown(&self, scenes: &[Scene], sums: &[RegionSums], dram_share: f64) -> Breakdown {
        breakdown(scenes, sums, &self.weights, (dram_share, 1.0 - self.vacant_share()))
    }

    pub fn before(&self) -> Breakdown {
        self.breakdown(&self.scenes, &self.sums, self.load().likely)
    }

    /// Widens the range from `low` to `high` by what is in doubt.
    fn speedup(&self, expected: f64, low: f64, high: f64) -> Speedup {
        let miss = Some((self.fidelity() - 1.0).abs()).filter(|&miss| miss > LARGEST_MISS);
        let unsampled = 1.0 - self.regions().iter().map(|&(_, share)| share).sum::<f64>();
        let doubt =
            if self.is_partial() || self.has_few_waves() { 2.0 * DOUBT } else { DOUBT } + unsampled;
        let saved = 1.0 - expected.min(expected.recip());
        let margin = 1.0 + doubt * saved + saved.min(SIDE_EFFECTS) + miss.unwrap_or(0.0);
        // An engine launches at most one wave in a turn, however short the waves become.
        let launches = self.trace.launched_waves / u64::from(self.trace.activity.engines.max(1));
        let least_cycles = (launches * u64::from(self.code.turn())).max(1) as f64;
        let ceiling = (self.trace.cycles().0 as f64 / least_cycles).max(1.0);
        let rounded = |gain: f64| (1e3 * gain.min(ceiling)).round() / 1e3;
        // Contention can take a gain away, but not turn it into a loss.
        let low = (low.max(expected.min(1.0)) / margin).max(if miss.is_none() && expected > 1.0 {
            1.0
        } else {
            0.0
        });
        let (low, high) = (rounded(low), rounded(high * margin));
        Speedup { low, expected: rounded(expected), high }
    }
}

fn steps(scenes: &[Scene]) -> usize {
    scenes.iter().flat_map(Scene::tracks).map(|track| track.steps.len()).sum()
}
