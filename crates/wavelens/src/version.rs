//! `wavelens --version`

use std::io::{self, Write};

use wavelens_output::page::{Markup, Page};

/// With `is_verbose`, also the disassemblers on this machine.
pub fn write(out: &mut dyn Write, is_verbose: bool) -> io::Result<()> {
    let mut page = Page::new(Markup::Text);
    page.heading(concat!("wavelens ", env!("CARGO_PKG_VERSION")));
    if is_verbose {
        let (found, uncovered) = wavelens_api::find_disassemblers();
        for library in found {
            page.heading(&format!("Disassembler: {}", library.name));
            let file = library.path.as_ref().map(|path| path.to_string_lossy());
            page.verbatim("file", file.as_deref().unwrap_or("none: it is built in"));
            page.field("for", &library.gpus.join(" "));
        }
        if !uncovered.is_empty() {
            page.heading("No disassembler");
            page.field("for", &uncovered.join(" "));
            page.field("install", "a newer LLVM or ROCm (on Linux, a Rust toolchain serves too), or set WAVELENS_LLVM");
        }
    }
    page.write(out)
}
