//! The digest of whatever a path holds.

use schemars::JsonSchema;
use serde::Serialize;
use wavelens_core::{Nanos, Note};
use wavelens_inputs::{InputFile, Inventory};

use crate::attribution::model::Attribution;
use crate::error::Error;
use crate::intervals::{self, IntervalDigest};
use crate::notes::Tally;
use crate::options::Options;
use crate::results::{GpuTotals, Rank, RanksDigest, RunVerdict, TraceDigest};
use crate::{ranks, select, stacks};

/// About what the tables of one trace take, with the names of its kernels.
const PAGE_BYTES: usize = 1 << 20;

/// The digest of whatever a path holds.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(untagged)]
pub enum Digest {
    /// One trace.
    Trace(Box<TraceDigest>),
    /// A folder with a trace for each rank.
    Ranks(Box<RanksDigest>),
    /// A `.jsonl` file of summary lines.
    Intervals(Box<IntervalDigest>),
}

impl Digest {
    /// The warnings, then the notes.
    pub fn notes(&self) -> Vec<Note> {
        match self {
            Self::Trace(digest) => digest.state.all().cloned().collect(),
            Self::Ranks(digest) => digest.state_with_ranks().all().cloned().collect(),
            Self::Intervals(digest) => digest.state.all().cloned().collect(),
        }
    }

    /// The digest of each trace, in rank order.
    pub fn traces(&self) -> Vec<&TraceDigest> {
        match self {
            Self::Trace(digest) => vec![digest],
            Self::Ranks(digest) => digest.ranks.iter().map(|rank| &rank.digest).collect(),
            Self::Intervals(_) => Vec::new(),
        }
    }

    /// The attribution of each trace that has one.
    pub fn attributions(&self) -> Vec<&Attribution> {
        self.traces().into_iter().filter_map(|trace| trace.attribution.as_deref()).collect()
    }

    /// What the GPUs of all traces did.
    pub fn gpu(&self) -> Option<&GpuTotals> {
        match self {
            Self::Trace(digest) => digest.gpu.as_ref().map(|gpu| &gpu.totals),
            Self::Ranks(digest) => digest.gpu.as_ref(),
            Self::Intervals(_) => None,
        }
    }

    /// What limits the run.
    pub fn verdict(&self) -> Option<&RunVerdict> {
        match self {
            Self::Trace(digest) => digest.verdict.as_ref(),
            Self::Ranks(digest) => digest.verdict.as_ref(),
            Self::Intervals(_) => None,
        }
    }

    /// [`Gpu::idle_for_host`](crate::Gpu::idle_for_host), over the traces that know it.
    pub fn idle_for_host(&self) -> Option<Nanos> {
        match self {
            Self::Trace(digest) => digest.gpu.as_ref()?.idle_for_host(),
            Self::Ranks(digest) => Rank::idle_for_host(&digest.ranks),
            Self::Intervals(_) => None,
        }
    }
}

/// Digests a trace, a folder of traces or a file of intervals.
pub fn digest(inventory: &Inventory, options: &Options) -> Result<Digest, Error> {
    let mut notes = inventory.notes().to_vec();
    let files = match inventory.files() {
        [file] if file.is_named() && file.name().ends_with(".jsonl") => {
            return Ok(Digest::Intervals(Box::new(intervals::digest(file, options)?)));
        }
        [file] if file.is_named() => vec![file.clone()],
        _ => select::topmost(inventory, &mut notes),
    };
    if files.is_empty() {
        return Err(Error::NoTraces { paths: inventory.title() });
    }
    digest_files(&files, notes, options)
}

/// Digests the largest run among `files`, as one trace or as ranks. `notes` join the digest's own.
pub fn digest_files(
    files: &[InputFile],
    notes: Vec<Note>,
    options: &Options,
) -> Result<Digest, Error> {
    // Whoever watches the traces for changes does not know of these files.
    if options.summary.is_some() || options.stacks.is_some() {
        return read_files(files, notes, options);
    }
    let paths = Vec::from_iter(files.iter().map(InputFile::path));
    let key = |launches| (&paths, &notes, Options { launches, progress: None, ..options.clone() });
    // Totals by launch change nothing else.
    if let Some(kept) = options.memory.get::<Digest>(key(true)) {
        return Ok(Digest::clone(&kept));
    }
    let read = || read_files(files, notes.clone(), options);
    options.memory.get_or_make(key(options.launches), bytes, read)
}

/// About how much memory `digest` takes.
fn bytes(digest: &Digest) -> usize {
    let attributions = digest.traces().into_iter().filter_map(|trace| trace.attribution.as_ref());
    digest.traces().len().max(1) * PAGE_BYTES + attributions.map(|it| it.bytes()).sum::<usize>()
}

fn read_files(files: &[InputFile], notes: Vec<Note>, options: &Options) -> Result<Digest, Error> {
    let stacks = stacks::digest(options)?;
    let mut tally = Tally::default();
    notes.into_iter().for_each(|note| tally.push(note));
    Ok(match <[_; 1]>::try_from(ranks::digest_run(files, options, &mut tally)?) {
        Ok([only]) => {
            let mut digest = TraceDigest { stacks, ..only.digest };
            digest.state.extend(tally.into_notes());
            Digest::Trace(Box::new(digest))
        }
        Err(run) => Digest::Ranks(Box::new(RanksDigest { stacks, ..ranks::compare(run, tally) })),
    })
}
