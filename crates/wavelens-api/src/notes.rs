//! The words of this crate's notes.

use std::fmt::Display;
use std::io;

use wavelens_analysis::Withheld;
use wavelens_core::counted;
use wavelens_core::number::grouped;

wavelens_core::notes! {
    General markers_absent(without: usize, all: usize) =
        "no markers in {without} of {}", counted(all, "dispatch");
    General code_skipped(cause: &dyn Display) as code_object_skipped = "skipped {cause}";
    General not_disassembled(count: usize, all: usize) =
        "to answer at once, {} of {} functions were not disassembled, so their loops and findings are \
         not known; choose some with --kernel or --gpu, or add --all", grouped(count as u64), grouped(all as u64);
    General source_skipped(file: &str, why: io::Error) = "left out the text of {file}: {why}";
    General no_replay(kernels: usize, why: Withheld) =
        "no prediction for {}: {}", counted(kernels, "kernel"), why_withheld(why);
    General edit_skipped(kernels: usize) =
        "left out {} that an edit does not apply to", counted(kernels, "kernel");
    General replay_missed(kernel: &str, pct: f64) =
        "{kernel:.40}: the unedited replay misses the measured time by {pct:+.0}%, so the ranges \
         are wider";
    General replay_partial() =
        "only some SIMDs of the CU were traced. Waits for their waves at barriers keep their \
         measured length, the ranges are wider, and ping-pong, spread-loads and waves=N cannot be \
         replayed";
    General replay_thin() = "very few waves were traced, so the ranges are wider";
    General replay_cut(kernel: &str) =
        "{kernel:.40}: the trace ends before the kernel does, so the gains are those of its \
         traced part";
}

pub(crate) fn why_withheld(why: Withheld) -> &'static str {
    match why {
        Withheld::NoTrace => "there is no thread trace",
        Withheld::NoWaves => "no wave ran on a traced CU; choose another with --att-target-cu",
        Withheld::NoCode => "the code of traced instructions is missing; add its code object",
        Withheld::LostData => "the trace lost data; capture fewer engines or use a larger buffer",
        Withheld::TooManyKernels => "kernels that ran for longer come first; choose with --kernel",
    }
}

/// What a user who gave an unusable edit can give instead.
pub(crate) fn choices(kernel: &str, edits: &[String]) -> String {
    let all = edits.iter().map(String::as_str).chain(["remove@PLACE", "memory=F"]);
    format!("for {kernel:.40} there are: {}", Vec::from_iter(all).join(", "))
}
