//! Says what was wrong with a dispatch's markers.

use wavelens_core::{Note, counted};

use super::MarkerFaults;
use super::tree::MOST_NODES;
use super::walk::MOST_DEPTH;

impl MarkerFaults {
    /// A note for each kind of fault in the dispatch called `title`.
    pub(super) fn notes(&self, title: &str, has_names: bool) -> Vec<Note> {
        let unnamed = if has_names {
            "with an id that the name table lacks, shown as event#<id>; such words are the kernel's \
             own data, or the code object is from another build"
        } else {
            "shown as event#<id>, as there is no name table; keep the *_code_object_id_<n>.out \
             files, whose .sqtt_funcmap section has it, beside the trace"
        };
        let beyond = format!(
            "left out, beyond the limits of {MOST_DEPTH} levels and {MOST_NODES} different stacks a \
             kernel; their time counts for the scope around them"
        );
        let faults = [
            (
                "markers_unmatched_exits",
                "unmatched exit",
                self.unmatched_exits,
                "ignored; the scope began before the trace did, or its marker was lost",
            ),
            (
                "markers_open_scopes",
                "open scope",
                self.open_scopes,
                "counted only up to the wave's last marker; the trace ended first, or an exit is missing",
            ),
            ("markers_unknown_ids", "unknown marker", self.unknown_ids, unnamed),
            (
                "markers_cut_blocks",
                "cut block",
                self.cut_blocks,
                "of addresses or data left out, as the trace holds only the start; raise --att-buffer-size",
            ),
            ("markers_over_limit", "marker", self.over_limit, &beyond),
            (
                "markers_guessed_names",
                "wave",
                self.guessed_waves,
                "of an unknown code object, perhaps given the names of another one",
            ),
        ];
        let found = faults.into_iter().filter(|&(_, _, count, _)| count > 0);
        let notes = found.map(|(code, noun, count, rest)| {
            Note::new(code, format!("{title}: {} {rest}", counted(count, noun)))
        });
        notes.collect()
    }
}
