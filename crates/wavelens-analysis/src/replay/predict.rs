//! Chooses the edits to replay: those that can help, or those that a user names.

use super::code::{Code, STRAIGHT};
use super::edit::{Edit, EditKind};
use super::edits::{Change, candidates};
use super::forecast::{Combination, Forecast, Prediction, Withheld};
use super::model::{Model, Trial};
use super::picture::Picture;
use crate::thresholds::{LEAST_GAIN, LEAST_REGION_SHARE};
use crate::{Kernel, Traffic};

/// Edits without a place are tried in this many regions.
const MOST_REGIONS: usize = 3;

/// The edits in the best combination.
const MOST_TOGETHER: usize = 3;

/// The edits that are proposed for one kernel.
const MOST_PROPOSALS: usize = 6;

/// After this many steps, which take about 0.1 s, a kernel tries no further edit and a study no
/// further kernel.
const BUDGET: usize = 2_000_000;

/// One kernel, ready to be replayed under any edits.
pub struct Replay<'a>(Model<'a>);

/// Gives each traced kernel its traffic, and a forecast for as many as the budget allows.
pub(crate) fn predict(kernels: &mut [Kernel]) {
    let mut cost = 0;
    let mut traced = Vec::from_iter(kernels.iter_mut().filter(|kernel| kernel.trace.is_some()));
    let cycles = |kernel: &Kernel| {
        kernel
            .trace
            .as_ref()
            .map(|it| it.cycles().0.saturating_mul(it.dispatch_cycles.len() as i64))
    };
    traced.sort_by_key(|kernel| std::cmp::Reverse(cycles(kernel)));
    for kernel in traced {
        wavelens_core::cancel::check();
        let replay = if cost < BUDGET { Replay::of(kernel) } else { Err(Withheld::TooManyKernels) };
        let (traffic, forecast) = match replay {
            Ok(replay) => {
                let forecast = replay.forecast(&replay.proposals(), None);
                cost += replay.0.cost.get();
                (replay.0.traffic, Ok(forecast))
            }
            Err(withheld) => {
                let traffic = |trace| Code::of(kernel, trace).traffic(trace, None);
                (kernel.trace.as_deref().and_then(traffic), Err(withheld))
            }
        };
        (kernel.traffic, kernel.forecast) = (traffic, Some(forecast));
    }
}

impl<'a> Replay<'a> {
    /// Fits the model to the trace of `kernel`.
    pub fn of(kernel: &'a Kernel) -> Result<Self, Withheld> {
        let trace = kernel.trace.as_deref().ok_or(Withheld::NoTrace)?;
        Model::new(kernel, trace, Code::of(kernel, trace)).map(Self)
    }

    /// Its traffic, with the round trips that the fit found.
    pub fn traffic(&self) -> Option<Traffic> {
        self.0.traffic
    }

    /// The edits that can help, best first, and the best few together.
    pub fn propose(&self) -> Forecast {
        let proposals = self.proposals();
        let (mut chosen, mut together) = (Vec::new(), None::<Combination>);
        for (change, alone) in &proposals {
            chosen.push(change);
            let best = together.as_ref().map_or(proposals[0].1.speedup, |it| it.speedup).expected;
            if chosen.len() > 1 {
                let both = self.combine(&chosen);
                match both.speedup.expected >= LEAST_GAIN * best.max(alone.speedup.expected) {
                    true => together = Some(both),
                    false => _ = chosen.pop(),
                }
            }
            if chosen.len() == MOST_TOGETHER {
                break;
            }
        }
        self.forecast(&proposals, together)
    }

    /// Each of `edits` alone, and all together. The error is the first that does not apply.
    pub fn predict<'e>(&self, edits: &'e [Edit]) -> Result<Forecast, &'e Edit> {
        let mut predicted = Vec::<(Change, Prediction)>::new();
        for edit in edits {
            let found = self.resolve(edit).into_iter().map(|change| {
                let prediction = self.prediction(&change, self.0.trial(&[&change]));
                (change, prediction)
            });
            let best = found.min_by(|a, b| b.1.speedup.expected.total_cmp(&a.1.speedup.expected));
            let best = best.ok_or(edit)?;
            // Only stages add up; and a SIMD has one number of waves, which the last edit sets.
            predicted.retain(|(known, _)| match edit.kind {
                EditKind::AddStage => true,
                EditKind::Waves => known.edit.kind != EditKind::Waves,
                _ => known.edit != best.0.edit,
            });
            predicted.push(best);
        }
        let together = self.combine(&Vec::from_iter(predicted.iter().map(|(change, _)| change)));
        Ok(self.forecast(&predicted, Some(together)))
    }

    /// One iteration as it ran, and as replayed under the edit of `prediction`, which must be of
    /// this kernel. `balance` has none, since it changes nothing inside a CU.
    pub fn picture(&self, prediction: &Prediction) -> Option<Picture> {
        let change = Change {
            edit: prediction.edit.parse().ok().filter(|it: &Edit| it.kind != EditKind::Balance)?,
            region: prediction.in_loop.map_or(STRAIGHT, |at| at + 1),
            instructions: prediction.instructions.iter().map(|&index| index as u32).collect(),
            facts: prediction.facts,
            obstacle: prediction.obstacle,
        };
        self.0.picture(&change)
    }

    /// The texts of the edits that can be replayed here, whether they help or not.
    pub fn applicable(&self) -> Vec<String> {
        let kinds = EditKind::ALL.into_iter().map(|kind| Edit::at(kind, None));
        kinds.flat_map(|edit| self.resolve(&edit)).map(|change| change.edit.to_string()).collect()
    }

    /// The changes that `edit` may mean.
    fn resolve(&self, edit: &Edit) -> Vec<Change> {
        let (site, code) = (self.0.site(), &self.0.code);
        let regions = self.0.regions().into_iter();
        let Some(place) = &edit.place else {
            let largest = regions.take(MOST_REGIONS).filter(|it| it.1 >= LEAST_REGION_SHARE);
            return candidates(&site, &Vec::from_iter(largest.map(|(region, _)| region)), edit);
        };
        let all = (0..).zip(&code.profile.instructions);
        let named = Vec::from_iter(all.filter(|(_, it)| place.holds(it)).map(|(index, _)| index));
        let regions = regions.map(|(region, _)| region);
        let regions = regions.filter(|&region| named.iter().any(|&it| code.region(it) == region));
        let mut found = candidates(&site, &Vec::from_iter(regions), edit);
        // Any instruction of a loop names that loop, but these two mean the instructions themselves.
        if matches!(edit.kind, EditKind::RelaxWait | EditKind::Widen) {
            found.retain(|it| it.instructions.iter().any(|it| named.binary_search(it).is_ok()));
        }
        found
    }

    fn proposals(&self) -> Vec<(Change, Prediction)> {
        let changes = EditKind::ALL.into_iter().flat_map(|it| self.resolve(&Edit::at(it, None)));
        let mut changes = Vec::from_iter(changes.filter(|change| change.obstacle.is_none()));
        // Those of the whole kernel come first, and then those where the time goes.
        let cycles = |it: &Change| {
            if it.edit.place.is_some() { self.0.code.wave_cycles[it.region] } else { f64::MAX }
        };
        changes.sort_by(|a, b| cycles(b).total_cmp(&cycles(a)));
        let mut tried = Vec::new();
        for change in changes.into_iter().take_while(|_| self.0.cost.get() < BUDGET) {
            let trial = self.0.trial(&[&change]);
            tried.push((self.0.lone_gain(&trial), change, trial));
            tried.sort_by(|a, b| b.0.total_cmp(&a.0));
            tried.truncate(tried.partition_point(|it| it.0 >= LEAST_GAIN).min(MOST_PROPOSALS));
        }
        let predicted = tried.into_iter().filter_map(|(_, change, trial)| {
            let prediction = self.prediction(&change, trial);
            (prediction.speedup.expected >= LEAST_GAIN).then_some((change, prediction))
        });
        let mut predicted = Vec::from_iter(predicted);
        predicted.sort_by(|a, b| b.1.speedup.expected.total_cmp(&a.1.speedup.expected));
        predicted
    }

    fn prediction(&self, change: &Change, trial: Trial) -> Prediction {
        let (speedup, after) = self.0.conclude(trial);
        Prediction {
            kind: change.edit.kind,
            edit: change.edit.to_string(),
            instructions: change.instructions.iter().map(|&index| index as usize).collect(),
            in_loop: change.region.checked_sub(1),
            facts: change.facts,
            obstacle: change.obstacle,
            speedup,
            after,
        }
    }

    fn combine(&self, changes: &[&Change]) -> Combination {
        let (speedup, after) = self.0.conclude(self.0.trial(changes));
        Combination {
            edits: changes.iter().map(|it| it.edit.to_string()).collect(),
            speedup,
            after,
        }
    }

    fn forecast(
        &self,
        predicted: &[(Change, Prediction)],
        together: Option<Combination>,
    ) -> Forecast {
        Forecast {
            cycles: self.0.trace.cycles(),
            replay_cycles: self.0.replay_cycles(),
            is_partial: self.0.is_partial(),
            has_few_waves: self.0.has_few_waves(),
            before: self.0.before(),
            predictions: predicted.iter().map(|(_, prediction)| prediction.clone()).collect(),
            together,
        }
    }
}
