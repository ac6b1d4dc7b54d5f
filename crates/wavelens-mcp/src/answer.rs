//! Puts a page together with its notes and the calls that go deeper.

use std::collections::HashSet;

use wavelens_core::{Note, counted};
use wavelens_output::escape;
use wavelens_output::page::{Markup, Page};

use crate::call::Call;

const LEADING_NOTES: usize = 4;

/// The first notes lead, so that no cut parts the figures from what casts doubt on them.
pub fn answer(notes: &[Note], page: &str, next: &[Call]) -> String {
    let mut seen = HashSet::new();
    let (leading, later): (Vec<_>, Vec<_>) =
        notes.iter().partition(|note| seen.len() < LEADING_NOTES && seen.insert(note.code));
    let lines = |notes: &[&Note]| {
        String::from_iter(
            notes.iter().map(|it| format!("note: {}\n", escape::terminal(&it.message))),
        )
    };
    let mut head = lines(&leading);
    head.extend(
        (!later.is_empty()).then(|| format!("{} at the end", counted(later.len(), "more note"))),
    );

    let mut calls = Page::new(Markup::Text);
    if !next.is_empty() {
        calls.heading("Next");
        next.iter().for_each(|call| calls.verbatim("details", &call.to_string()));
    }
    let (calls, later) = (calls.into_text(), lines(&later));
    let sections = [&head, page, &calls, &later].map(str::trim_end);
    Vec::from_iter(sections.into_iter().filter(|it| !it.is_empty())).join("\n\n")
}
