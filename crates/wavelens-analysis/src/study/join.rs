//! Decides which records of the different sources are of one kernel.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use wavelens_core::{KernelSelector, demangle};

use super::index::{KernelId, KernelIndex, without_suffix};
use super::variant::{Variant, labels};
use crate::Kernel;

/// What a source says of one kernel, or of some of its dispatches.
pub(super) struct Record<'a> {
    pub name: &'a str,
    pub symbol: Option<&'a str>,
    pub variant: Variant,
}

/// The kernels of the sources that have been read so far.
#[derive(Default)]
pub(super) struct Join {
    pub index: KernelIndex,
    pub kernels: Vec<Kernel>,
    variants: Vec<Variant>,
}

/// The one of `candidates` with the highest `score`, unless another has the same.
fn sole_best<S: Ord>(
    candidates: impl Iterator<Item = usize>,
    score: impl Fn(usize) -> Option<S>,
) -> Option<usize> {
    let mut scored = Vec::from_iter(candidates.filter_map(|at| Some((Reverse(score(at)?), at))));
    scored.sort();
    let (best, rest) = scored.split_first()?;
    rest.first().is_none_or(|next| next.0 != best.0).then_some(best.1)
}

impl Join {
    /// The kernel of each of one source's `records`. They join only kernels that `is_free` accepts.
    /// A record that could be of several kernels joins none, and becomes a kernel of its own.
    pub fn add(&mut self, records: &[Record<'_>], is_free: fn(&Kernel) -> bool) -> Vec<KernelId> {
        // Groups form around the records that have code, and from the smallest grid up.
        let mut order = Vec::from_iter(0..records.len());
        order.sort_by_key(|&at| (records[at].variant.code.is_none(), records[at].variant.grid));
        let names = Vec::from_iter(records.iter().map(|it| self.index.learn(it.name, it.symbol)));
        let mut by_name = BTreeMap::<usize, Vec<Vec<usize>>>::new();
        for at in order {
            let groups = by_name.entry(names[at]).or_default();
            match groups.iter_mut().find(|group| records[group[0]].variant.is(&records[at].variant))
            {
                Some(group) => group.push(at),
                None => groups.push(vec![at]),
            }
        }
        let mut ids = vec![KernelId(0); records.len()];
        for (name, mut groups) in by_name {
            groups.sort_by_key(|group| group.iter().copied().min());
            let own = Vec::from_iter(groups.iter().map(|group| &records[group[0]]));
            let known = self.index.kernels[name].iter().map(|id| id.0);
            let partners = self
                .partners(&own, &Vec::from_iter(known.filter(|&at| is_free(&self.kernels[at]))));
            for ((group, record), partner) in groups.iter().zip(own).zip(partners) {
                let id = partner.map_or_else(|| self.push(name, record), KernelId);
                let (kernel, name) = (&mut self.kernels[id.0], without_suffix(record.name));
                let symbol = record.symbol.or(name.starts_with("_Z").then_some(name));
                kernel.symbol = kernel.symbol.take().or(symbol.map(str::to_owned));
                kernel.gpu = kernel.gpu.or(record.variant.gpu);
                group.iter().for_each(|&at| ids[at] = id);
            }
        }
        ids
    }

    /// For each of the `records` of one name, which of the `known` kernels of that name it is.
    fn partners(&self, records: &[&Record<'_>], known: &[usize]) -> Vec<Option<usize>> {
        // A trace gives its grid only roughly, so the grid decides only where there is a choice.
        let is_alone = records.len() == 1 && known.len() == 1;
        let score = |record: usize, kernel: usize| {
            let (own, other) = (&records[record].variant, &self.variants[kernel]);
            (own.may_be(other) && (is_alone || own.has_like_grid(other)))
                .then(|| own.likeness(other))
        };
        let partner = |record| {
            let kernel = sole_best(known.iter().copied(), |kernel| score(record, kernel))?;
            (sole_best(0..records.len(), |record| score(record, kernel))? == record)
                .then_some(kernel)
        };
        (0..records.len()).map(partner).collect()
    }

    /// Each known kernel that is clearly one of these `builds` of a name, with that build's position.
    pub fn builds_of(&self, builds: &[Record<'_>]) -> Vec<(KernelId, usize)> {
        let known = builds.first().map_or(&[][..], |it| self.index.named(it.name, it.symbol));
        let build = |&id: &KernelId| {
            let own = &self.variants[id.0];
            let score = |at: usize| {
                own.may_be(&builds[at].variant).then(|| own.likeness(&builds[at].variant))
            };
            Some((id, sole_best(0..builds.len(), score)?))
        };
        known.iter().filter_map(build).collect()
    }

    fn push(&mut self, name: usize, record: &Record<'_>) -> KernelId {
        let id = KernelId(self.kernels.len());
        self.kernels
            .push(Kernel { name: demangle(without_suffix(record.name)), ..Kernel::default() });
        self.variants.push(record.variant.clone());
        self.index.kernels[name].push(id);
        id
    }

    /// Shares of different totals cannot be compared, so all come from the source that knows best.
    fn share_out_time(&mut self) {
        let sources: [fn(&Kernel) -> Option<f64>; 3] = [
            |kernel| Some(kernel.timing?.total.0 as f64),
            |kernel| Some(kernel.counters.as_ref()?.durations?.sum_ns),
            |kernel| Some(kernel.samples.as_ref()?.counts.samples as f64),
        ];
        let total = |time| Some((time, self.kernels.iter().filter_map(time).sum::<f64>()));
        let Some((time, total)) = sources.into_iter().filter_map(total).find(|it| it.1 > 0.0)
        else {
            return;
        };
        self.kernels
            .iter_mut()
            .for_each(|it| it.time_pct = time(it).map(|time| 100.0 * time / total));
    }

    /// Says what tells each kernel from the others of its name.
    pub fn label_variants(&mut self) {
        for ids in self.index.kernels.iter().filter(|ids| ids.len() > 1) {
            let labels = labels(&Vec::from_iter(ids.iter().map(|id| &self.variants[id.0])));
            ids.iter().zip(labels).for_each(|(id, label)| self.kernels[id.0].variant = Some(label));
        }
    }

    /// Keeps the kernels that `selector` chooses, most time first. Returns each old id's new one.
    pub fn rank(&mut self, selector: &KernelSelector) -> Vec<Option<KernelId>> {
        self.share_out_time();
        self.label_variants();
        let mut new_ids = vec![None; self.kernels.len()];
        let mut kept = Vec::from_iter(self.kernels.iter().enumerate());
        kept.retain(|(_, it)| {
            selector.matches(it.symbol.as_deref().into_iter().chain([&*it.name]))
        });
        let traced = |kernel: &Kernel| {
            let trace = kernel.trace.as_ref()?;
            Some((trace.waves() > 0, trace.dispatch_cycles.iter().map(|it| it.0).sum::<i64>()))
        };
        let share = |kernel: &Kernel| kernel.time_pct.unwrap_or(-1.0);
        let flaws = |kernel: &Kernel| kernel.compiled.as_ref().map_or(0, |it| it.flaws.len());
        kept.sort_by(|(_, a), (_, b)| {
            share(b).total_cmp(&share(a)).then((traced(b), flaws(b)).cmp(&(traced(a), flaws(a))))
        });
        let order = Vec::from_iter(kept.into_iter().map(|(old, _)| old));
        order.iter().enumerate().for_each(|(new, &old)| new_ids[old] = Some(KernelId(new)));
        self.kernels = order.iter().map(|&old| std::mem::take(&mut self.kernels[old])).collect();
        for ids in &mut self.index.kernels {
            *ids = ids.iter().filter_map(|id| new_ids[id.0]).collect();
            ids.sort();
        }
        new_ids
    }
}

#[cfg(test)]
mod tests {
    use wavelens_counters::Launch;

    use super::*;

    fn record(name: &'static str, grid: Option<u64>, vgprs: Option<u32>) -> Record<'static> {
        let launch = Launch { grid_size: grid, vgprs, ..Launch::default() };
        let variant = Variant { launch, grid: grid.map(|it| (it, it)), ..Variant::default() };
        Record { name, symbol: None, variant }
    }

    fn add(join: &mut Join, records: &[Record<'_>]) -> Vec<usize> {
        join.add(records, |_| true).into_iter().map(|id| id.0).collect()
    }

    #[test]
    fn all_spellings_of_a_name_are_one_kernel() {
        let names = [
            "_Z4gemmILj128EEvPKf.kd",
            "void gemm<128u>(float const *) [clone .kd]",
            "gemm<(unsigned int)128>(float const*)",
            "gemm<64u>(float const*)",
        ];
        let mut join = Join::default();
        assert_eq!(add(&mut join, &names.map(|name| record(name, None, None))), [0, 0, 0, 1]);
        assert_eq!(join.kernels[0].symbol.as_deref(), Some("_Z4gemmILj128EEvPKf"));
        assert_eq!(join.index.named("gemm<128>(float const*)", None), [KernelId(0)]);
    }

    #[test]
    fn builds_and_widely_different_grids_are_kept_apart_and_labelled() {
        let launches = [(1000, 64), (1400, 64), (2000, 64), (1000, 96)];
        let mut join = Join::default();
        let records = launches.map(|(grid, vgprs)| record("k", Some(grid), Some(vgprs)));
        assert_eq!(add(&mut join, &records), [0, 0, 1, 2]);
        join.rank(&KernelSelector::default());
        let labels = Vec::from_iter(join.kernels.iter().filter_map(|it| it.variant.as_deref()));
        assert_eq!(
            labels,
            ["grid 1,000, 64 VGPRs", "grid 2,000, 64 VGPRs", "grid 1,000, 96 VGPRs"]
        );
    }

    #[test]
    fn another_source_joins_the_variant_that_it_fits_and_is_never_guessed_at() {
        let mut join = Join::default();
        add(&mut join, &[record("k", Some(10), None), record("k", Some(900), None)]);
        assert_eq!(add(&mut join, &[record("k", Some(1000), None)]), [1]);
        assert_eq!(add(&mut join, &[record("k", None, None)]), [2]);
    }
}
