//! From several files to the ranks of one run.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rayon::prelude::*;
use wavelens_core::{Concern, LeftOut};
use wavelens_inputs::stream::Reading;
use wavelens_inputs::{InputFile, salvage};

use super::blame::{self, Collectives, Member, Share};
use super::origin::Origin;
use super::{excess, runs};
use crate::analysis::verdict;
use crate::attribution::captures;
use crate::error::Error;
use crate::notes::{self, Tally};
use crate::options::Options;
use crate::results::{DataState, GpuTotals, Rank, RanksDigest, TraceDigest};
use crate::trace::{Trace, check_threads};

/// All that is kept of a trace once its events have been dropped.
pub(crate) struct Digested {
    pub digest: TraceDigest,
    origin: Origin,
    collectives: Collectives,
    labels: BTreeSet<String>,
}

/// Digests `files`, and keeps those of the largest run. Each thread holds one trace at a time.
pub(crate) fn digest_run(
    files: &[InputFile],
    options: &Options,
    tally: &mut Tally,
) -> Result<Vec<Digested>, Error> {
    let is_capture = |file: &InputFile| file.folder().path().ends_with(captures::FOLDER);
    let (captures, mut files): (Vec<_>, Vec<_>) = files.iter().cloned().partition(is_capture);
    if files.is_empty() {
        files = captures;
    } else if !captures.is_empty() {
        tally.push(notes::graph_captures(&Vec::from_iter(&captures)).times(captures.len() as u64));
    }
    let reading = &options.start_reading(&files);
    // Collected in two steps, so that the error is the first in order and not in time.
    let outcomes: Vec<_> =
        files.par_iter().with_max_len(1).map(|file| digest_one(file, options, reading)).collect();
    let mut skipped = Vec::new();
    let all = salvage(files.iter().map(InputFile::is_named).zip(outcomes), &mut skipped)?;
    // The file may have been a rank, and the others may have waited for it.
    skipped.into_iter().for_each(|note| tally.push(note.concerning(Concern::Loss)));
    let kept = runs::choose(&Vec::from_iter(all.iter().map(|it| &it.origin)), tally);
    let all = all.into_iter().enumerate().filter(|(index, _)| kept.binary_search(index).is_ok());
    let run = Vec::from_iter(all.map(|(_, digested)| digested));
    let labels = run.iter().flat_map(|it| &it.labels).cloned().collect();
    check_threads(&common_path(&run), options, labels)?;
    Ok(run)
}

fn digest_one(file: &InputFile, options: &Options, reading: &Reading) -> Result<Digested, Error> {
    let trace = Trace::load(file, options, reading)?;
    Ok(Digested {
        origin: Origin::of(file, trace.format, &trace.timeline),
        collectives: Collectives::of(&trace.timeline),
        labels: trace.labels(),
        digest: trace.digest(options),
    })
}

/// The innermost folder that holds all of `run`.
fn common_path(run: &[Digested]) -> PathBuf {
    let mut above = run.iter().take(1).flat_map(|it| it.digest.input.path().ancestors());
    let common = above.find(|path| run.iter().all(|it| it.digest.input.path().starts_with(path)));
    common.map(Path::to_owned).unwrap_or_default()
}

/// Compares the traces of one run.
pub(crate) fn compare(run: Vec<Digested>, mut tally: Tally) -> RanksDigest {
    let (numbers, folder) = (numbers(&run), common_path(&run));
    let members = run.iter().zip(recordings(&run, &numbers)).map(|(it, recording)| Member {
        collectives: &it.collectives,
        recording,
        has_start_skew: it.digest.gpu.as_ref().is_some_and(|gpu| gpu.start_skew.is_some()),
    });
    let blame = blame::assign(&Vec::from_iter(members));
    tally.add(notes::collective_mismatch, blame.mismatches);
    tally.add(notes::same_rank, numbers.len() - BTreeSet::from_iter(&numbers).len());

    let rank = |((Digested { mut digest, .. }, rank), Share { waits, caused }): ((_, u64), _)| {
        digest.attribution.iter_mut().for_each(|it| Arc::make_mut(it).set_waits(&waits));
        let path = digest.input.path();
        let file = path.strip_prefix(&folder).unwrap_or(path).display().to_string();
        let comm_wait = waits.iter().map(|&(_, wait)| wait).sum();
        Rank { rank, file, comm_wait, comm_caused: caused, digest }
    };
    let mut ranks = Vec::from_iter(run.into_iter().zip(numbers).zip(blame.shares).map(rank));
    ranks.sort_by_key(|it| it.rank);
    let late = Rank::caused_by_number(&ranks).into_iter().filter(|(_, caused)| caused.0 > 0);
    let straggler = late.min_by_key(|&(_, caused)| Reverse(caused)).map(|(rank, _)| rank);
    let totals =
        Vec::from_iter(ranks.iter().filter_map(|it| Some(&it.digest.gpu.as_ref()?.totals)));
    let gpu = GpuTotals::sum(&totals);
    let mut left_out = LeftOut::default();
    gpu.iter().for_each(|totals| totals.count_left_out(&mut left_out));
    RanksDigest {
        verdict: gpu.as_ref().map(|it| verdict::of_ranks(it, &ranks, blame.mismatches == 0)),
        gpu,
        collectives: blame.matched,
        straggler,
        straggler_excess: straggler.map(|late| excess::of(&ranks, late)).unwrap_or_default(),
        ranks,
        stacks: None,
        state: DataState::new(tally.into_notes()),
        left_out,
    }
}

/// Each trace's own rank, or else its index, or else the next number that no other has.
fn numbers(run: &[Digested]) -> Vec<u64> {
    let mut taken = BTreeSet::from_iter(run.iter().filter_map(|it| it.origin.rank));
    let mut free = |index: u64| (index..u64::MAX).find(|&it| taken.insert(it)).unwrap_or(index);
    (0..).zip(run).map(|(index, it)| it.origin.rank.unwrap_or_else(|| free(index))).collect()
}

/// Tells apart the files of one rank, alike on every rank: by their order in time, and, if some
/// rank lacks a file, by the letters of their names too.
fn recordings(run: &[Digested], numbers: &[u64]) -> Vec<String> {
    let mut counts: BTreeMap<u64, usize> = BTreeMap::new();
    numbers.iter().for_each(|&number| *counts.entry(number).or_default() += 1);
    let are_even = counts.values().min() == counts.values().max();
    let letters = |it: &Digested| {
        it.origin.file.name().replace(|it: char| are_even || it.is_ascii_digit(), "")
    };
    let mut in_time = Vec::from_iter(0..run.len());
    in_time.sort_by_key(|&index| run[index].origin.start());
    let (mut recordings, mut seen) = (vec![String::new(); run.len()], BTreeMap::new());
    for index in in_time {
        let letters = letters(&run[index]);
        let count: &mut usize = seen.entry((numbers[index], letters.clone())).or_default();
        *count += 1;
        recordings[index] = format!("{letters}{count}");
    }
    recordings
}
