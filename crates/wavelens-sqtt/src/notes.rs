//! What was wrong with a trace, and what to change.

use std::fmt::Display;
use std::path::Path;

use wavelens_core::counted;

wavelens_core::notes! {
    Loss trace_cut_short(place: &str) = "{place}; raise --att-buffer-size";
    Loss trace_data_lost(place: &str) =
        "{place}; raise the period in --att-perfcounter-ctrl, or trace fewer engines or SIMDs \
         (--att-simd-select)";
    Loss trace_corrupt(place: &str) =
        "{place}; what follows may be wrong, so copy the file again, or capture with a larger \
         --att-buffer-size";
    Loss trace_empty_buffer(place: &str) =
        "{place}; the buffer was saved before the GPU wrote it, or the copy is incomplete, so copy \
         the file again or capture again";
    Loss trace_no_waves() =
        "no wave ran an instruction on the traced CU; launch more waves, try another \
         --att-target-cu, or widen --att-shader-engine-mask";
    Loss trace_no_code() =
        "there is no code, so instructions have times but no text; keep rocprofv3's \
         *_code_object_id_<n>.out files, or its code.json, beside the trace";
    Loss trace_unplaced(count: u64, all: u64) =
        "{count} of {} match no line and are in no total; their code object is missing or from \
         another build, or their tokens were lost", counted(all, "instruction");
    Loss trace_tokens_missing(count: u64) =
        "no token for {}, so times near them may be on the wrong line",
        counted(count, "executed instruction");
    Loss trace_context_switches(count: u64) =
        "waves were trapped or switched out {}; that time is on no line", counted(count, "time");
    Loss trace_unverified_gpu(generation: &str) =
        "the {generation} decoder has not been checked on a real capture";
    Loss trace_skipped(cause: &dyn Display) = "skipped {cause}";
    Loss trace_files_missing(folder: &Path, count: usize, first: &str) =
        "{}: lacks {}, such as {first}, so totals cover only the rest",
        folder.display(), counted(count, "file");
    General build_fits(kernel: &str, file: &dyn Display) as build_used =
        "{kernel:.60}: its code is from {file}, which fits the kind of every traced instruction. A \
         trace has no operands, so make sure that this is the build that ran";
    General no_build_fits(given: &dyn Display, kernel: &str) as build_refused =
        "nothing in {given} fits the trace of {kernel}, so that code is not used; give the build \
         that ran";
    General several_builds_fit(kernel: &str, one: &dyn Display, other: &dyn Display) as build_refused =
        "different builds fit the trace of {kernel}, such as those in {one} and {other}, so none is \
         used; give only the one that ran";
    General code_file_skipped(cause: &dyn Display) = "skipped {cause}";
    General source_skipped(cause: &dyn Display) = "skipped {cause}";
    General no_line_table() = "no source lines; compile with -g or -gline-tables-only";

    General markers_unmatched_exits(count: u64) =
        "{} ignored; the scope began before the trace did, or its marker was lost",
        counted(count, "unmatched exit");
    General markers_open_scopes(count: u64) =
        "{} counted only up to the wave's last marker; the trace ended first, or an exit is missing",
        counted(count, "open scope");
    General markers_unknown_ids(count: u64) =
        "{} with an id that the name table lacks, shown as event#<id>; such words are the kernel's \
         own data, or the code object is from another build", counted(count, "unknown marker");
    General no_name_table(count: u64) as markers_unknown_ids =
        "{} shown as event#<id>, as there is no name table; keep the *_code_object_id_<n>.out \
         files, whose .sqtt_funcmap section has it, beside the trace",
        counted(count, "unknown marker");
    General markers_cut_blocks(count: u64) =
        "{} of addresses or data left out, as the trace holds only the start; raise \
         --att-buffer-size", counted(count, "cut block");
    General markers_over_limit(count: u64, levels: usize, stacks: usize) =
        "{} left out, beyond the limits of {levels} levels and {stacks} different stacks a kernel; \
         their time counts for the scope around them", counted(count, "marker");
    General markers_guessed_names(count: u64) =
        "{} of an unknown code object, perhaps given the names of another one",
        counted(count, "wave");
}
