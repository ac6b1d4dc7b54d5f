//! The program.

use std::process::ExitCode;

/// On a capture of thousands of dispatches, glibc's allocator takes a third of the time.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    wavelens::main(std::env::args_os().collect()).into()
}
