//! What belongs to the program as a whole: help, version, completions and man pages.

use assert_cmd::Command;

fn output(arguments: &[&str], library: &str) -> String {
    let mut command = Command::new(env!("CARGO_BIN_EXE_wavelens"));
    let done = command.args(arguments).env("WAVELENS_LLVM", library).assert().success();
    String::from_utf8(done.get_output().stdout.clone()).unwrap()
}

fn commands() -> Vec<String> {
    let help = output(&["--help"], "");
    let listed =
        help.lines().skip_while(|line| !line.ends_with('?')).take_while(|&it| it != "Options:");
    let names = listed.filter_map(|line| line.strip_prefix("  ")?.split(' ').next());
    names.map(String::from).collect()
}

#[test]
fn each_command_has_an_example_a_completion_and_a_man_page() {
    let (folder, completions) =
        (tempfile::tempdir().unwrap(), output(&["completions", "fish"], ""));
    output(&["man", folder.path().to_str().unwrap()], "");
    assert!(commands().contains(&"summary".into()));
    for name in commands() {
        let help = output(&[&name, "--help"], "");
        let (_, examples) = help.split_once("Example").expect(&name);
        assert!(examples.contains(&format!("wavelens {name}")), "{help}");
        assert!(completions.contains(&format!("-a \"{name}\"")), "{name}");
        assert!(folder.path().join(format!("wavelens-{name}.1")).is_file(), "{name}");
    }
}

#[test]
fn the_verbose_version_says_what_can_be_disassembled() {
    assert_eq!(output(&["--version"], ""), format!("wavelens {}\n", env!("CARGO_PKG_VERSION")));
    assert!(output(&["--version", "--verbose"], "").contains("Disassembler: LLVM"));
    let without = output(&["--version", "--verbose"], "/nowhere");
    assert!(without.contains("No disassembler") && without.contains("gfx942"), "{without}");
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_disk_behind_standard_output_is_an_error_that_says_so() {
    let mut command = std::process::Command::new(env!("CARGO_BIN_EXE_wavelens"));
    let full = std::fs::File::options().write(true).open("/dev/full").unwrap();
    let done = command.args(["completions", "bash"]).stdout(full).output().unwrap();
    assert_eq!(done.status.code(), Some(2));
    assert!(done.stderr.starts_with(b"error: standard output: "));
}
