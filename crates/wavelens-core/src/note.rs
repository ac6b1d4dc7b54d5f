//! What was lost, skipped, clamped or repaired on the way to a result.

use std::collections::HashSet;

use serde::Serialize;

/// One remark on the state of the data. Libraries return notes; only the program prints them.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Note {
    /// A stable snake_case name that scripts can match on.
    pub code: &'static str,
    /// What happened, where and how often, and what to do about it.
    pub message: String,
}

impl Note {
    /// A note of the kind `code`.
    pub fn new(code: &'static str, message: impl Into<String>) -> Self {
        Self { code, message: message.into() }
    }

    /// Keeps the first of the notes that say the same.
    pub fn drop_repeats(notes: &mut Vec<Self>) {
        let mut seen = HashSet::new();
        notes.retain(|note| seen.insert(note.message.clone()));
    }
}

/// A count with its noun: `1 wave`, `3 waves`, `2 dispatches`.
pub fn counted<N: std::fmt::Display>(count: N, noun: &str) -> String {
    let count = count.to_string();
    let ending = match count.as_str() {
        "1" => "",
        _ if noun.ends_with("ch") || noun.ends_with('s') => "es",
        _ => "s",
    };
    format!("{count} {noun}{ending}")
}

#[cfg(test)]
mod tests {
    use super::counted;

    #[test]
    fn nouns_agree_with_their_count() {
        assert_eq!(counted(1, "wave"), "1 wave");
        assert_eq!(counted(0, "wave"), "0 waves");
        assert_eq!(counted(2, "dispatch"), "2 dispatches");
    }
}
