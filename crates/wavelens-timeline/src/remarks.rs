//! Counts whatever was lost, left out or repaired.

use std::borrow::Cow;
use std::collections::BTreeMap;

use serde::Serialize;
use wavelens_core::{Note, counted};

/// One kind of untidiness, with how often it was met.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Remark {
    /// A stable name that scripts can match on.
    pub code: &'static str,
    /// How often it was met.
    pub count: u64,
    /// What that means for the digest.
    pub message: String,
}

/// The state of the data behind a digest. Each list is sorted by code.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Remarks {
    /// Faults of the trace that cost events.
    pub warnings: Vec<Remark>,
    /// Everything else that was left out, clipped or repaired.
    pub notes: Vec<Remark>,
}

impl Remarks {
    /// The warnings, then the notes, as the rest of wavelens passes them on.
    pub fn to_notes(&self) -> Vec<Note> {
        let all = self.warnings.iter().chain(&self.notes);
        all.map(|remark| Note::new(remark.code, &remark.message)).collect()
    }

    pub(crate) fn note(&mut self, code: &'static str, count: usize, message: String) {
        self.notes.push(Remark { code, count: count as u64, message });
        self.notes.sort_by_key(|note| note.code);
    }

    pub(crate) fn take_notes(&mut self, other: Self) {
        self.notes.extend(other.notes);
        self.notes.sort_by_key(|note| note.code);
    }
}

/// Something that is counted: its code, and the words around the count in its message.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Kind {
    code: &'static str,
    is_warning: bool,
    before: &'static str,
    noun: &'static str,
    after: &'static str,
}

macro_rules! kinds {
    ($is_warning:literal: $($name:ident $code:literal: $before:literal $noun:literal $after:literal;)*) => {
        $(pub(crate) const $name: Kind = Kind {
            code: $code, is_warning: $is_warning, before: $before, noun: $noun, after: $after,
        };)*
    };
}

kinds! { true:
    BAD_EVENT "bad_event": "skipped" "event" "without a usable name, start or duration";
    BUFFER_FULL "buffer_full":
        "found" "file" "missing events that Perfetto's buffer had no room for; raise --perfetto-buffer-size";
    COLLECTIVE_MISMATCH "collective_mismatch":
        "in" "process group" "the ranks ran different numbers of collectives, so they may be paired wrongly";
    TRUNCATED "truncated": "found" "file" "cut short; only the complete events count";
    UNCLOSED_BEGIN "unclosed_begin": "closed" "unfinished slice" "at the end of the trace";
    UNMATCHED_END "unmatched_end": "dropped" "end event" "with no slice open";
}

kinds! { false:
    BEGIN_END_IGNORED "begin_end_ignored":
        "ignored" "begin or end event" "(a frame trace counts complete slices only)";
    CLIPPED "clipped": "clipped or left out" "host slice" "reaching outside the frames";
    CUT_LINE "cut_line": "skipped" "summary line" "cut short";
    EVENTS_LOST "events_lost": "the tracer lost" "event" "to a full buffer; untraced time may not be idle";
    HOST_COPIES "host_copies": "left out" "transfer" "from host memory to host memory";
    INVALID_UTF8 "invalid_utf8": "replaced bytes that are not UTF-8 in" "name" "with U+FFFD";
    OTHER_MARKERS "other_markers": "ignored" "step marker" "on other threads than the first marker's";
    OTHER_TRACKS "other_tracks": "left out" "slice" "of neither a thread nor a GPU, such as allocations";
    OVERLAPPING_SLICES "overlapping_slices":
        "found" "host slice" "overlapping another without nesting; the thread's busy time counts the overlap once";
    PYTHON_SLICES "python_slices": "left out" "Python call" "(--python includes them)";
    REPEATED_TIME "repeated_time": "left out" "annotation" "that would count the same time twice";
    SAME_RANK "same_rank": "found" "file" "with the rank of another; is there more than one run in the folder?";
    STREAM_OVERLAP "stream_overlap":
        "found" "kernel" "running past the start of the next on the same stream; busy time counts the overlap once";
    UNKNOWN_NAME "unknown_name": "named" "event" "by number, since the file has no name for them";
}

#[derive(Default)]
pub(crate) struct Tally(BTreeMap<Kind, u64>);

impl Tally {
    pub fn count(&mut self, kind: Kind) {
        self.add(kind, 1);
    }

    pub fn add(&mut self, kind: Kind, count: usize) {
        if count > 0 {
            let total = self.0.entry(kind).or_default();
            *total = total.saturating_add(count as u64);
        }
    }

    /// `name` as text, counted if it needed repair.
    pub fn text<'a>(&mut self, name: &'a [u8]) -> Cow<'a, str> {
        str::from_utf8(name).map(Cow::Borrowed).unwrap_or_else(|_| {
            self.count(INVALID_UTF8);
            String::from_utf8_lossy(name)
        })
    }

    pub fn into_remarks(self) -> Remarks {
        let mut remarks = Remarks::default();
        for (kind, count) in self.0 {
            let message = format!("{} {} {}", kind.before, counted(count, kind.noun), kind.after);
            let list = if kind.is_warning { &mut remarks.warnings } else { &mut remarks.notes };
            list.push(Remark { code: kind.code, count, message });
        }
        remarks
    }
}
