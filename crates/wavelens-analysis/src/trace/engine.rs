//! Joins what the sinks of one engine found, by kernel.

use std::collections::BTreeMap;
use std::ops::Range;

use wavelens_code::Function;
use wavelens_core::Pc;
use wavelens_sqtt::Tally;

use super::exposure::Exposure;
use super::flow::Flow;
use super::gathered::{Gathered, InstructionSums};

/// The sums of each instruction but those that the exposure gives, and the requests without a latency.
fn instruction_sums(tally: &Tally, flow: &mut Flow<'_>) -> (Vec<InstructionSums>, u64) {
    let all = flow.code.instructions.iter().zip(tally.by_instruction()).map(|(facts, &totals)| {
        let busy = match facts.matrix_cycles {
            0 => (totals.latency - totals.stall).0 as f64,
            cycles => totals.hits as f64 * f64::from(cycles),
        };
        InstructionSums { totals, busy, ..InstructionSums::default() }
    });
    let mut all = Vec::from_iter(all);
    for &(from, to) in &flow.edges {
        all[from as usize].successors.insert(to as usize);
    }
    for (index, iterations) in flow.iterations.drain() {
        all[index as usize].iterations = iterations;
    }
    let (latencies, unmeasured) = flow.levels.finish();
    for (index, moments) in latencies {
        all.get_mut(index as usize).into_iter().for_each(|sums| sums.latency = moments);
    }
    flow.barriers.fold(i64::MAX);
    for (&(barrier, cause), &cycles) in &flow.barriers.held {
        all[barrier as usize].held_by.insert(cause.map(|index| index as usize), cycles);
    }
    (all, unmeasured)
}

/// The sums of each kernel, by the start of its function; and the requests without a latency.
pub(super) fn gather(
    tally: &Tally,
    mut flow: Flow<'_>,
    exposure: Exposure<'_>,
) -> (BTreeMap<Option<Pc>, Gathered>, u64) {
    let (mut instructions, unmeasured) = instruction_sums(tally, &mut flow);
    exposure.finish(&mut instructions, &mut flow.sums);
    let (functions, kernels) = (&flow.code.functions, &flow.code.kernels);
    let gathered = kernels.iter().zip(&flow.sums).enumerate().map(|(number, (start, waves))| {
        let is_entry = |function: &Function| Some(function.start) == *start;
        let is_a_kernel = |function: &Function| kernels.contains(&Some(function.start));
        let has_run = |range: &Range<usize>| {
            instructions[range.clone()].iter().any(|sums| sums.totals.hits > 0)
        };
        let mut own: Vec<_> = functions.iter().collect();
        own.retain(|(range, function, first)| {
            has_run(range) && (is_entry(function) || *first == number && !is_a_kernel(function))
        });
        own.sort_by_key(|(_, function, _)| (!is_entry(function), function.start));
        let mut gathered = Gathered::default();
        gathered.waves.merge(waves);
        let placed: Vec<_> =
            own.iter().map(|(range, function, _)| (range, gathered.place(function))).collect();
        let index_of = |index: usize| {
            placed
                .iter()
                .find(|(range, _)| range.contains(&index))
                .map(|(range, first)| first + index - range.start)
        };
        for (range, first) in &placed {
            (*first..)
                .zip(&instructions[(*range).clone()])
                .for_each(|(at, sums)| gathered.add_instruction(at, sums, index_of));
        }
        (*start, gathered)
    });
    (gathered.collect(), unmeasured)
}
