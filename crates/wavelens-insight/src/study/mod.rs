//! Finds what some paths hold, reads it all, and joins it by kernel.

mod agreement;
mod code;
mod counters;
mod notes;
mod roster;

use std::path::PathBuf;
use std::sync::Arc;

use rayon::prelude::*;
use wavelens_core::{Cycles, Note, name_matches};
use wavelens_counters::Specs;
use wavelens_inputs::stream::Progress;
use wavelens_sqtt::{Dispatch, KernelName, Totals};
use wavelens_timeline::{Digest, GpuTotals, Remarks};

pub use self::counters::Counted;
use self::roster::Roster;
pub use self::roster::name_keys;
use crate::trace::{Analysed, Settings, analyse};
use crate::{Error, Kernel, Profile, Samples, Timing, Trace};

/// What to read.
#[derive(Clone, Debug)]
pub struct Options {
    /// Only the traced or counted dispatch with this number.
    pub dispatch: Option<u64>,
    /// Only the kernels whose name matches this pattern.
    pub kernel: Option<String>,
    /// Only thread traces and PC samples.
    pub profiles_only: bool,
    /// Also compute AMD's hidden latency, which takes several times as long as the rest.
    pub hidden_latency: bool,
    /// The names of the counters in the traces, if no viewer folder records them.
    pub trace_counters: Vec<String>,
    /// The period at which they were sampled.
    pub trace_counter_period: Cycles,
    /// Corrections to what counter workloads record of their GPU.
    pub specs: Specs,
    /// Who is told how far the reading has come.
    pub progress: Option<Arc<dyn Progress>>,
}

impl Default for Options {
    fn default() -> Self {
        let (dispatch, kernel, trace_counters, specs, progress) = Default::default();
        Self {
            dispatch,
            kernel,
            profiles_only: false,
            hidden_latency: false,
            trace_counters,
            trace_counter_period: Cycles(40),
            specs,
            progress,
        }
    }
}

/// One dispatch of a thread trace.
pub struct TracedDispatch {
    /// Where it is. It can be replayed for its single waves.
    pub dispatch: Dispatch,
    /// Its sums as AMD's tools count them, and its health.
    pub totals: Totals,
    /// Its kernels, longest first.
    pub kernels: Vec<(KernelName, Trace)>,
}

/// The timeline of a run: one trace, or one for each rank.
#[derive(Clone, Debug)]
pub struct Timeline {
    /// Its files.
    pub files: Vec<PathBuf>,
    /// Its digest.
    pub digest: Digest,
}

impl Timeline {
    /// What its GPUs did.
    pub fn gpu(&self) -> Option<&GpuTotals> {
        match &self.digest {
            Digest::Trace(trace) => trace.gpu.as_ref().map(|gpu| &gpu.totals),
            Digest::Ranks(ranks) => ranks.gpu.as_ref(),
            Digest::Intervals(_) => None,
        }
    }
}

/// All that some paths hold.
#[derive(Default)]
pub struct Study {
    /// The kernels, those that take most time first.
    pub kernels: Vec<Kernel>,
    /// The thread traces.
    pub dispatches: Vec<TracedDispatch>,
    /// The counter workloads.
    pub counters: Vec<Counted>,
    /// The PC samples, and the files that they came from.
    pub samples: Option<(wavelens_samples::Inputs, wavelens_samples::Profile)>,
    /// The timeline.
    pub timeline: Option<Timeline>,
    /// The state of the data.
    pub notes: Vec<Note>,
}

impl Study {
    /// Reads everything under `paths`.
    pub fn read(paths: &[PathBuf], options: &Options) -> Result<Self, Error> {
        let mut study = Self::default();
        let files = wavelens_inputs::find_files(paths, &mut study.notes)?;
        let mut roster = Roster::default();
        let sample_files = wavelens_samples::Inputs::among(&files);
        study.read_traces(&files, !sample_files.is_empty(), options, &mut roster)?;
        study.read_samples(sample_files, options, &mut roster)?;
        if !options.profiles_only {
            study.counters = counters::read(&files, options, &mut roster, &mut study.notes)?;
            study.read_timeline(&files, options, &mut roster)?;
            code::add_objects(&files, &mut roster, &mut study.notes);
        }
        study.kernels = roster.into_ranked();
        if let Some(number) =
            options.dispatch.filter(|_| study.dispatches.is_empty() && study.counters.is_empty())
        {
            return Err(Error::NothingSelected {
                what: format!("thread trace or counters of dispatch {number}"),
            });
        }
        if study.kernels.is_empty() && study.timeline.is_none() && study.dispatches.is_empty() {
            let paths: Vec<_> = paths.iter().map(|path| path.to_string_lossy()).collect();
            let skipped =
                study.notes.first().map(|note| format!("; {}", note.message)).unwrap_or_default();
            return Err(Error::NothingFound { paths: paths.join(", "), skipped });
        }
        if let Some(pattern) = &options.kernel {
            study.keep_kernels(pattern)?;
        }
        for kernel in &mut study.kernels {
            code::complete(kernel);
            study.notes.extend(agreement::disagreements(kernel));
        }
        let mut seen = std::collections::HashSet::new();
        study.notes.retain(|note| seen.insert(note.message.clone()));
        Ok(study)
    }

    fn keep_kernels(&mut self, pattern: &str) -> Result<(), Error> {
        let matches = |name: &str, symbol: &Option<String>| {
            name_matches(pattern, name) || symbol.iter().any(|symbol| name_matches(pattern, symbol))
        };
        self.kernels.retain(|kernel| matches(&kernel.name, &kernel.symbol));
        for traced in &mut self.dispatches {
            traced.kernels.retain(|(name, _)| matches(&name.demangled(), &name.symbol));
        }
        self.dispatches.retain(|traced| !traced.kernels.is_empty());
        if self.kernels.is_empty() {
            Err(Error::NothingSelected { what: format!("kernel's name matches '{pattern}'") })
        } else {
            Ok(())
        }
    }

    fn read_traces(
        &mut self,
        files: &[PathBuf],
        has_samples: bool,
        options: &Options,
        roster: &mut Roster,
    ) -> Result<(), Error> {
        let mut dispatches = wavelens_sqtt::find_dispatches(files, &mut self.notes);
        dispatches
            .retain(|dispatch| options.dispatch.is_none_or(|wanted| dispatch.number == wanted));
        options
            .progress
            .iter()
            .for_each(|progress| progress.expect(dispatches.iter().map(Dispatch::bytes).sum()));
        let advance = |bytes| options.progress.iter().for_each(|progress| progress.advance(bytes));
        let settings = Settings {
            hidden_latency: options.hidden_latency,
            counter_names: options.trace_counters.clone(),
            counter_period: options.trace_counter_period,
        };
        let analysed: Vec<_> =
            dispatches.par_iter().map(|dispatch| analyse(dispatch, &settings, &advance)).collect();
        let mut dispatch_notes = Vec::new();
        for (dispatch, analysed) in dispatches.into_iter().zip(analysed) {
            let Analysed { totals, kernels, notes } = analysed?;
            // A viewer folder of PC samples looks like that of a trace in which nothing ran.
            if has_samples && kernels.is_empty() && dispatch.engines[0].path.is_dir() {
                continue;
            }
            dispatch_notes.extend(notes.into_iter().chain(dispatch.library.notes()));
            self.dispatches.push(TracedDispatch { dispatch, totals, kernels });
        }
        self.notes.extend(notes::over_dispatches(dispatch_notes));
        let mut by_kernel = std::collections::BTreeMap::<usize, Vec<&Trace>>::new();
        for traced in &self.dispatches {
            for (name, trace) in &traced.kernels {
                let at = roster.position(&name.demangled(), name.symbol.as_deref());
                code::add_traced(roster.at(at), name, &traced.dispatch.library);
                by_kernel.entry(at).or_default().push(trace);
            }
        }
        by_kernel
            .into_iter()
            .for_each(|(at, traces)| roster.at(at).trace = Trace::joined(&traces, &settings));
        Ok(())
    }

    fn read_samples(
        &mut self,
        inputs: wavelens_samples::Inputs,
        options: &Options,
        roster: &mut Roster,
    ) -> Result<(), Error> {
        if inputs.is_empty() {
            return Ok(());
        }
        let reading =
            wavelens_samples::Options { progress: options.progress.clone(), ..Default::default() };
        let profile = wavelens_samples::read(&inputs, &reading)?;
        let all = profile.counts().samples as f64;
        for sampled in profile.kernels.iter().filter(|kernel| kernel.counts.samples > 0) {
            let kernel = roster.kernel(
                sampled.name.as_deref().unwrap_or(Kernel::UNKNOWN),
                sampled.symbol.as_deref(),
            );
            kernel.gpu =
                kernel.gpu.or_else(|| wavelens_core::Gpu::named(&sampled.agent.as_ref()?.name));
            kernel.samples.get_or_insert_with(|| Samples {
                profile: Profile::of_samples(sampled),
                counts: sampled.counts.clone(),
                sample_pct: 100.0 * sampled.counts.samples as f64 / all,
                dispatches: sampled.dispatches,
                wave_size: sampled.agent.as_ref().map(|agent| agent.wave_size),
            });
        }
        self.notes.extend(profile.notes.iter().cloned());
        self.samples = Some((inputs, profile));
        Ok(())
    }

    fn read_timeline(
        &mut self,
        files: &[PathBuf],
        options: &Options,
        roster: &mut Roster,
    ) -> Result<(), Error> {
        // A counter run replays the program and serialises its kernels, so it is no timeline.
        let is_counted =
            |file: &&PathBuf| self.counters.iter().any(|counted| counted.is_pass(file));
        let (candidates, mut remarks) = (
            Vec::from_iter(files.iter().filter(|file| !is_counted(file)).cloned()),
            Remarks::default(),
        );
        let files = wavelens_timeline::select_traces(&candidates, &mut remarks);
        let reading =
            wavelens_timeline::Options { progress: options.progress.clone(), ..Default::default() };
        let digest = match &files[..] {
            [] => return Ok(()),
            [file] => match wavelens_timeline::digest_trace(file, &reading)? {
                digest if digest.is_empty() => return Ok(()),
                digest => Digest::Trace(Box::new(digest)),
            },
            ranks => Digest::Ranks(Box::new(wavelens_timeline::digest_ranks(ranks, &reading)?)),
        };
        self.notes.extend(notes::on_gpu_time(&digest.remarks()));
        let timeline = self.timeline.insert(Timeline { files, digest });
        for (gpu, timed) in timeline
            .gpu()
            .into_iter()
            .flat_map(|gpu| gpu.kernels.all().iter().map(move |timed| (gpu, timed)))
        {
            let timing =
                roster.kernel(&timed.name, None).timing.get_or_insert_with(Timing::default);
            (timing.calls, timing.total, timing.max) =
                (timing.calls + timed.calls, timing.total + timed.total, timing.max.max(timed.max));
            timing.total_variance += timed.total_variance;
            timing.time_pct = 100.0 * timing.total.0 as f64 / gpu.kernel_time.0.max(1) as f64;
        }
        Ok(())
    }
}
