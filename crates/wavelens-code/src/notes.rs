//! What could not be read of some code.

use std::fmt::Display;
use std::path::Path;

use wavelens_core::counted;

wavelens_core::notes! {
    General code_object_skipped(cause: &dyn Display) = "skipped {cause}";
    General object_is_uri(name: &str) as code_object_skipped =
        "{name}: skipped, as it is a URI; capture again so that rocprofv3 saves the .out file";
    General no_such_object(name: &str) as code_object_skipped =
        "{name}: skipped, as there is no such code object";
    General code_file_skipped(cause: &dyn Display) = "skipped {cause}";
    General bad_metadata(path: &Path, cause: &dyn Display) =
        "{}: unreadable metadata ({cause}), so register counts are rounded up", path.display();
    General bad_name_table(path: &Path, rows: usize, first: &str) =
        "{}: skipped {} of .sqtt_funcmap, such as `{first:.60}`",
        path.display(), counted(rows, "unreadable row");
    General bad_line_table(path: &Path, cause: &dyn Display) =
        "{}: no source lines: {cause}", path.display();
    General undecoded_instructions(first: &str, functions: usize, words: usize) =
        "LLVM cannot decode {} in {}, such as {first:.60}; they are shown as .long, and a newer LLVM \
         may decode them", counted(words, "word"), counted(functions, "function");
    General gpus_skipped(path: &Path, names: &str) as code_object_skipped =
        "{}: skipped its code for {names:.100}, which wavelens does not know", path.display();
    General build_matches(function: &str, file: &dyn Display) as build_used =
        "{function:.60}: source lines and resources that the trace lacks are from {file}, which has \
         the same instructions";
    General build_differs(function: &str, file: &dyn Display, how: &dyn Display) as build_refused =
        "{function:.60}: {file} is another build than the traced one, and is not used; {how}";
    General builds_disagree(function: &str, count: usize) as build_refused =
        "{function:.60}: {count} builds have the traced instructions but different source lines, so \
         none is used; give only the one that ran";
    General unknown_opcodes(path: &Path, count: usize, first: &str, line: usize) =
        "{}: {} not known, first `{first:.40}` in line {line}; cycles and findings may miss them",
        path.display(), counted(count, "opcode");
    General no_target(path: &Path) =
        "{}: names no GPU, so resources are not known and cycles are a guess; add .amdgcn_target, \
         or give --gpu", path.display();
    Loss no_disassembler(cause: &dyn Display) =
        "instructions have no text, so nothing is said of them: {cause}";
}
