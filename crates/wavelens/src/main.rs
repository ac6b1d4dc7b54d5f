//! The program.

use std::process::ExitCode;

fn main() -> ExitCode {
    wavelens::main(std::env::args_os().collect()).into()
}
