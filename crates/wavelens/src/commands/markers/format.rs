//! The forms that the results can take.

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    /// A tree of scopes, with the pattern of each traced memory instruction
    Text,
    /// The same in full
    Json,
    /// A row for each scope
    Csv,
    /// Lines of `stack cycles`, for flame-graph tools
    Folded,
    /// An interactive flame graph
    Svg,
    /// A profile for speedscope
    Speedscope,
    /// A timeline of every wave, for Perfetto
    Perfetto,
    /// Every traced memory access, and each instruction's pattern, as JSON
    Addresses,
}

impl Format {
    /// Whether a file that begins with `head` is an earlier output in this format.
    pub fn wrote(self, head: &[u8]) -> bool {
        let head = String::from_utf8_lossy(head);
        let (start, sign) = match self {
            Self::Text => ("Dispatch ", " on agent "),
            Self::Json => ("{", "\"unmatched_exits\""),
            Self::Csv => ("agent,dispatch,kernel,stack,", ""),
            Self::Folded => return is_folded(&head),
            Self::Svg => ("<?xml", "Flame graph stack visualization"),
            Self::Speedscope => ("{", r#""exporter":"wavelens""#),
            Self::Perfetto => (r#"{"displayTimeUnit":"ns""#, r#""args":{"name":"dispatch "#),
            Self::Addresses => (r#"{"schema":"#, r#""accesses":["#),
        };
        head.starts_with(start) && head.contains(sign)
    }
}

fn is_folded(head: &str) -> bool {
    let whole_lines = head.rsplit_once('\n').map_or(head, |(whole, _)| whole);
    let mut last_words = whole_lines.split('\n').map(|line| line.rsplit_once(' '));
    last_words.all(|words| words.is_some_and(|(_, last)| last.parse::<u64>().is_ok()))
}
