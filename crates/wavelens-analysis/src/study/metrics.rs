//! What a kernel's counters say, as far as it can be true.

use std::collections::BTreeMap;

use wavelens_core::Note;
use wavelens_counters::{
    Analysis, CountedKernel, KernelRoofline, Roofline, Value, Values, Workload,
};

use crate::thresholds::*;
use crate::{Counters, Metrics, Rival, notes};

/// The metrics that are divided by the cycles in which the GPU was busy.
const PER_CYCLE: [&str; 5] =
    ["valu.utilization", "mfma.utilization", "lds.utilization", "ta.utilization", "wave.occupancy"];
/// The three parts of a share that no single metric gives.
const WAITING: [&str; 3] = ["wave.dependency_wait_cycles", "wave.issue_wait_cycles", "wave.cycles"];

/// The counters of each of `kernels`, which `roofline` places.
pub(super) fn of_kernels(
    analysis: &Analysis,
    kernels: &[CountedKernel],
    roofline: &Roofline,
    notes: &mut Vec<Note>,
) -> Vec<Counters> {
    let workload = analysis.workload();
    let evaluated = analysis.evaluate_each(kernels.iter().map(|kernel| kernel.rows.clone()));
    let (mut all, mut traffic, mut shares) = (Vec::new(), Vec::new(), Vec::new());
    let mut fitted = 0;
    for ((kernel, values), placed) in kernels.iter().zip(evaluated).zip(&roofline.kernels) {
        let mut counters = Counters {
            kernel_id: kernel.id,
            dispatches: kernel.rows.count(),
            durations: kernel.durations,
            launch: kernel.launch,
            compute_units: workload.system.number("cu_per_gpu"),
            ..Counters::default()
        };
        if !workload.has_summed_replays {
            counters.take_values(&values, all.last());
            counters.take_place(roofline, placed);
            fitted += usize::from(counters.fit_cycles_to_time(workload));
            traffic.extend(counters.forget_impossible_traffic(workload));
            let share = counters.forget_impossible_shares(&values);
            shares.extend(share.filter(|_| kernel.percent >= Some(SMALLEST_TIME_PCT)));
        }
        all.push(counters);
    }
    notes.extend(traffic.first().map(|it| notes::suspect_counters(traffic.len(), it)));
    notes.extend(shares.first().map(|it| notes::impossible_shares(shares.len(), it)));
    notes.extend((fitted > 0).then(|| notes::cycles_fitted(fitted)));
    let rivals = Vec::from_iter((0..all.len().min(MOST_RIVALS)).map(|at| rival(at, &all, kernels)));
    all.iter_mut().zip(rivals).for_each(|(counters, rival)| counters.rival = rival);
    all
}

impl Counters {
    /// Whether the metric with this key, which has a value, was dropped as untrue.
    pub fn rejects(&self, key: &str) -> bool {
        !key.starts_with("channel.") && self.get(key).is_none()
    }

    fn take_values(&mut self, values: &Values, previous: Option<&Self>) {
        let (mut numbers, mut channels, mut uncollected) =
            (BTreeMap::new(), Vec::new(), Vec::new());
        for reading in values.readings() {
            let Some(key) = reading.metric.key.as_deref() else { continue };
            match reading.headline() {
                &Value::Number(it) if key.starts_with("channel.requests[") => channels.push(it),
                _ if key.starts_with("channel.") => {}
                &Value::Number(it) => _ = numbers.entry(key).or_insert(it),
                Value::NotCollected(_) => uncollected.push(key),
                _ => {}
            }
        }
        self.metrics = Metrics::like(&previous.unwrap_or(self).metrics, numbers);
        uncollected.into_iter().for_each(|key| self.lack(key));
        let mean = channels.iter().sum::<f64>() / channels.len() as f64;
        self.channel_imbalance =
            (mean > 0.0).then(|| channels.into_iter().fold(0.0, f64::max) / mean);
    }

    fn take_place(&mut self, roofline: &Roofline, placed: &KernelRoofline) {
        for point in &placed.points {
            let ceiling = roofline.ceilings.iter().find(|ceiling| ceiling.name == point.level);
            let Some((ceiling, peak)) = ceiling.and_then(|it| Some((it, it.peak?))) else {
                continue;
            };
            let share = (100.0 * point.gb_per_s / peak, ceiling.is_measured);
            self.bandwidth_pct.insert(point.level.clone(), share);
            self.outrun_peaks.extend(ceiling.is_outrun.then(|| point.level.clone()));
        }
        self.roofline = Some(placed.clone());
    }

    fn lack(&mut self, key: &str) {
        self.metrics.remove(key);
        self.has_unknown_pipe |= ["mfma.utilization", "lds.utilization"].contains(&key);
    }

    /// The GPU counts as busy from before a dispatch until after it, which dilutes a short one's
    /// shares. It cannot have had more cycles than its duration holds at the peak clock. Returns
    /// whether it counted more.
    fn fit_cycles_to_time(&mut self, workload: &Workload) -> bool {
        let mhz =
            self.get("kernel.cycles").zip(self.get("kernel.time")).map(|it| 1e3 * it.0 / it.1);
        let Some((mhz, peak)) =
            mhz.filter(|it| it.is_finite()).zip(workload.system.number("max_sclk"))
        else {
            return false;
        };
        let is_long = self.get("kernel.time") >= Some(CLOCKED_DISPATCH_NS);
        self.clock_mhz = (is_long && mhz > 0.0 && mhz <= peak).then_some((mhz, peak));
        for key in PER_CYCLE.into_iter().filter(|_| mhz > peak) {
            self.metrics.scale(key, mhz / peak);
        }
        mhz > peak
    }

    /// Cache counters count the whole GPU, other processes too. Returns what gave them away.
    fn forget_impossible_traffic(&mut self, workload: &Workload) -> Option<String> {
        let gpu = workload.system.arch().and_then(wavelens_core::Gpu::named);
        let most =
            |level: &str| match level == "HBM" && gpu.is_some_and(|it| it.has_infinity_cache()) {
                true => IMPOSSIBLE_CACHED_PCT,
                false => IMPOSSIBLE_PCT,
            };
        let (level, (pct, _)) = self.bandwidth_pct.iter().find(|(level, it)| it.0 > most(level))?;
        let example = format!("{level} at {pct:.0}% of its peak");
        let is_of_caches =
            |key: &str| ["l1.", "l2.", "fabric."].iter().any(|it| key.starts_with(it));
        self.metrics.remove_if(is_of_caches);
        self.bandwidth_pct.clear();
        (self.channel_imbalance, self.roofline) = (None, None);
        Some(example)
    }

    /// Returns one of them, if a verdict would have rested on it.
    fn forget_impossible_shares(&mut self, values: &Values) -> Option<String> {
        let mut example = None;
        for reading in values.readings() {
            let Some((key, pct)) =
                reading.metric.key.as_deref().and_then(|it| Some((it, self.get(it)?)))
            else {
                continue;
            };
            if reading.metric.cannot_be(pct) {
                example =
                    example.or(PER_CYCLE.contains(&key).then(|| format!("{key} is {pct:.0}%")));
                self.lack(key);
            }
        }
        if let [Some(dependency), Some(issue), Some(life)] = WAITING.map(|key| self.get(key))
            && let pct = 100.0 * (dependency + issue) / life
            && pct > IMPOSSIBLE_PCT
        {
            WAITING.into_iter().for_each(|key| self.lack(key));
            example = example.or(Some(format!("waves wait {pct:.0}% of their life")));
        }
        example
    }
}

/// The kernel that does the same arithmetic as the one `at`, faster and with the fewest reads.
fn rival(at: usize, all: &[Counters], kernels: &[CountedKernel]) -> Option<Rival> {
    let figures = |it: &Counters| {
        Some((it.total("flops.rate")?, it.total("fabric.read_bandwidth")?, it.get("kernel.time")?))
    };
    let (flops, bytes, nanos) = figures(&all[at]).filter(|it| it.0 > 0.0)?;
    let alike = all.iter().zip(kernels).take(MOST_RIVALS).filter_map(|(other, kernel)| {
        let (own_flops, read_bytes, own_nanos) = figures(other)?;
        let is_better = 2.0 * read_bytes < bytes && own_nanos < nanos;
        (is_better && (own_flops / flops - 1.0).abs() < SAME_FLOPS).then(|| Rival {
            name: kernel.name.clone(),
            read_bytes,
            speedup: nanos / own_nanos,
        })
    });
    alike.min_by(|a, b| a.read_bytes.total_cmp(&b.read_bytes))
}
