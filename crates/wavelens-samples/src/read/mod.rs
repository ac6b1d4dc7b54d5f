//! Runs the reader of each form, and puts the processes together.

mod csv;
mod job;
mod results;
mod viewer;

use std::sync::Arc;

use wavelens_core::{CodeObjectId, KernelSelector, Memory, Note, Progress};
use wavelens_inputs::salvage;
use wavelens_inputs::stream::Reading;

use self::job::Job;
use crate::tally::Tally;
use crate::{Error, Form, Inputs, Profile, Sink, listing, notes, profile, select};

/// About what a sampled instruction takes, with its text and its counts.
const INSTRUCTION_BYTES: usize = 1 << 10;

/// What to read.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// Keep only these kernels.
    pub kernels: KernelSelector,
    /// Add the instructions of the kept kernels that were never sampled.
    pub listing: bool,
    /// Keep the samples of different launches apart in each [`Process`](crate::Process).
    pub by_launch: bool,
    /// Who is told how far the reading has come.
    pub progress: Option<Arc<dyn Progress>>,
}

/// Totals the samples of `inputs`. Memory follows the sampled instructions and the dispatches, not
/// the samples.
pub fn read(inputs: &Inputs, options: &Options) -> Result<Profile, Error> {
    run(inputs, options, None)
}

/// As [`read`], but from `memory` if the files have been read in this way before.
pub fn read_once(memory: &Memory, inputs: &Inputs, options: &Options) -> Result<Profile, Error> {
    let files = Vec::from_iter(inputs.files.iter().map(|file| file.path()));
    let key = (files, &inputs.notes, Options { progress: None, ..options.clone() });
    let bytes = |profile: &Profile| {
        let kernels = profile.processes.iter().flat_map(|it| &it.kernels).chain(&profile.kernels);
        kernels.map(|kernel| (1 + kernel.instructions.len()) * INSTRUCTION_BYTES).sum()
    };
    memory.get_or_make(key, bytes, || read(inputs, options))
}

/// As [`read`], and hands each kept sample to `sink` on the way.
pub fn stream(inputs: &Inputs, options: &Options, sink: &mut dyn Sink) -> Result<Profile, Error> {
    run(inputs, options, Some(sink))
}

fn run(inputs: &Inputs, options: &Options, sink: Option<&mut dyn Sink>) -> Result<Profile, Error> {
    let mut job = Job {
        selector: &options.kernels,
        listing: options.listing,
        by_launch: options.by_launch,
        reading: Reading { unzip_ahead: false, progress: options.progress.clone() },
        sink,
        tallies: Vec::new(),
        notes: inputs.notes.clone(),
    };
    inputs.files.iter().for_each(|file| job.reading.expect(file));
    let (mut damaged, mut outcomes) = (Vec::new(), Vec::new());
    for file in &inputs.files {
        let earlier = job.tallies.len();
        let outcome = match Form::of(file) {
            Form::Results => results::read(file, &mut job),
            Form::Csv => csv::read(file, &mut job),
            Form::Viewer => viewer::read(file, &mut job),
        };
        match outcome {
            // A sink cannot give back the samples that came before the damage.
            Err(error) if job.sink.is_some() => return Err(error),
            Err(_) => {
                job.tallies.truncate(earlier);
                damaged.push(file.clone());
            }
            Ok(()) => {}
        }
        outcomes.push((file.is_named(), outcome));
    }
    let Job { mut tallies, mut notes, .. } = job;
    salvage(outcomes, &mut notes)?;
    tallies.retain(|tally| tally.samples() > 0);
    let all_samples: u64 = tallies.iter().map(Tally::samples).sum();
    tallies.iter_mut().for_each(|tally| tally.drop_rounded_masks(&mut notes));
    tallies.iter_mut().for_each(Tally::restore_vgprs);
    select::narrow(&options.kernels, &mut tallies, &mut notes)?;
    if options.listing {
        listing::complete(&mut tallies, &inputs.code, &mut notes);
    }
    let processes: Vec<_> = tallies.into_iter().map(Tally::into_process).collect();
    let kernels = profile::merge(processes.iter().flat_map(|it| it.kernels.iter().cloned()), false);
    let mut profile = Profile { kernels, processes, filtered_out: 0, damaged, notes };
    profile.filtered_out = all_samples - profile.counts().samples;
    profile.notes.extend(gaps(&profile));
    Ok(profile)
}

/// Notes on what the samples themselves leave open.
fn gaps(profile: &Profile) -> Vec<Note> {
    let nameless = profile.kernels.iter().filter(|kernel| kernel.name.is_none());
    let instructions = profile.kernels.iter().flat_map(|kernel| &kernel.instructions);
    let unknown = instructions.filter(|it| {
        it.text.is_empty() || it.pc.is_some_and(|pc| pc.object == CodeObjectId::ABSOLUTE)
    });
    let counts = profile.counts();
    let traps_among_others = counts.issued().map_or(0, |_| counts.samples - counts.stochastic());
    let if_any = |count: u64, note: fn(u64) -> Note| (count > 0).then(|| note(count));
    let notes = [
        profile.processes.is_empty().then(notes::no_samples),
        if_any(nameless.map(|kernel| kernel.counts.samples).sum(), notes::unknown_kernel),
        if_any(unknown.map(|it| it.counts.samples).sum(), notes::unknown_code),
        if_any(traps_among_others, notes::mixed_methods),
    ];
    notes.into_iter().flatten().collect()
}
