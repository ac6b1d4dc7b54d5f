//! Reads thread traces, and gives each kernel the sum of its dispatches.

use std::collections::BTreeMap;
use std::path::PathBuf;

use rayon::prelude::*;
use wavelens_core::Note;
use wavelens_inputs::stream::Progress;
use wavelens_sqtt::{Dispatch, KernelName, Totals, find_dispatches};

use super::roster::Roster;
use super::{Options, code};
use crate::trace::{Analysed, Settings, analyse};
use crate::{Error, Trace};

const DISPATCHES_NAMED: usize = 5;

/// One dispatch of a thread trace.
pub struct TracedDispatch {
    /// Where it is. It can be replayed for its single waves.
    pub dispatch: Dispatch,
    /// Its sums as AMD's tools count them, and its health.
    pub totals: Totals,
    /// Its kernels, longest first.
    pub kernels: Vec<(KernelName, Trace)>,
}

pub(super) fn read(
    files: &[PathBuf],
    has_samples: bool,
    options: &Options,
    roster: &mut Roster,
    notes: &mut Vec<Note>,
) -> Result<Vec<TracedDispatch>, Error> {
    let mut dispatches = find_dispatches(files, notes);
    dispatches.retain(|dispatch| options.dispatch.is_none_or(|wanted| dispatch.number == wanted));
    options.progress.announce(dispatches.iter().map(Dispatch::bytes).sum());
    let advance = |bytes| options.progress.advance(bytes);
    let settings = Settings {
        hidden_latency: options.hidden_latency,
        counter_names: options.trace_counters.clone(),
        counter_period: options.trace_counter_period,
    };
    let analysed: Vec<_> =
        dispatches.par_iter().map(|dispatch| analyse(dispatch, &settings, &advance)).collect();
    let (mut all, mut dispatch_notes) = (Vec::new(), Vec::new());
    for (dispatch, analysed) in dispatches.into_iter().zip(analysed) {
        let Analysed { totals, kernels, notes } = analysed?;
        // A viewer folder of PC samples looks like that of a trace in which nothing ran.
        if has_samples && kernels.is_empty() && dispatch.engines[0].path.is_dir() {
            continue;
        }
        dispatch_notes.extend(notes.into_iter().chain(dispatch.library.notes()));
        all.push(TracedDispatch { dispatch, totals, kernels });
    }
    notes.extend(over_dispatches(dispatch_notes));
    join_by_kernel(&all, &settings, roster);
    Ok(all)
}

fn join_by_kernel(dispatches: &[TracedDispatch], settings: &Settings, roster: &mut Roster) {
    let mut by_kernel = BTreeMap::<usize, Vec<&Trace>>::new();
    for traced in dispatches {
        for (name, trace) in &traced.kernels {
            let at = roster.position(&name.demangled(), name.symbol.as_deref());
            code::add_traced(roster.at(at), name, &traced.dispatch.library);
            by_kernel.entry(at).or_default().push(trace);
        }
    }
    for (at, traces) in by_kernel {
        roster.at(at).trace = Trace::joined(&traces, settings);
    }
}

/// Joins the notes that say the same of several dispatches.
fn over_dispatches(notes: Vec<Note>) -> Vec<Note> {
    let mut joined: Vec<(&'static str, &str, Vec<&str>)> = Vec::new();
    let mut places = foldhash::HashMap::default();
    for Note { code, message } in &notes {
        let numbered = message.strip_prefix("dispatch ").and_then(|rest| rest.split_once(": "));
        let numbered = numbered.filter(|(number, _)| number.parse::<u64>().is_ok());
        let text = numbered.map_or(&**message, |(_, text)| text);
        let at = *places.entry(text).or_insert_with(|| {
            joined.push((code, text, Vec::new()));
            joined.len() - 1
        });
        joined[at].2.extend(numbered.map(|(number, _)| number));
    }
    let notes = joined.into_iter().map(|(code, text, mut numbers)| {
        numbers.dedup();
        let subject = match numbers.split_at(numbers.len().min(DISPATCHES_NAMED)) {
            ([], _) => String::new(),
            ([only], _) => format!("dispatch {only}: "),
            (named, []) => format!("dispatches {}: ", named.join(", ")),
            (named, rest) => format!("dispatches {} and {} more: ", named.join(", "), rest.len()),
        };
        Note::new(code, subject + text)
    });
    notes.collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_fault_of_many_dispatches_is_one_note() {
        let empty = (1..=7).map(|number| Note::new("empty", format!("dispatch {number}: no wave")));
        let others = [Note::new("lost", "dispatch 3: lost: 2"), Note::new("lines", "no lines")];
        let joined = over_dispatches(empty.chain(others.clone()).chain(others).collect());
        assert_eq!(
            Vec::from_iter(joined.iter().map(|note| &note.message)),
            ["dispatches 1, 2, 3, 4, 5 and 2 more: no wave", "dispatch 3: lost: 2", "no lines"]
        );
    }
}
