//! Keeps the notes of a study few, so that each is read.

use wavelens_core::Note;
use wavelens_timeline::Remarks;

const DISPATCHES_NAMED: usize = 5;

/// Joins the notes that say the same of several dispatches.
pub(super) fn over_dispatches(notes: Vec<Note>) -> Vec<Note> {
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

/// A study reads only the GPU's side of a timeline.
pub(super) fn on_gpu_time(remarks: &Remarks) -> impl Iterator<Item = Note> + use<> {
    const ON_THE_HOST: [&str; 6] = [
        "clipped",
        "other_markers",
        "other_tracks",
        "overlapping_slices",
        "python_slices",
        "repeated_time",
    ];
    remarks.to_notes().into_iter().filter(|note| !ON_THE_HOST.contains(&note.code))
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
