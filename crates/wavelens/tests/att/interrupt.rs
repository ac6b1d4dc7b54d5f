use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;
use std::{fs, thread};

use crate::{CAPTURE, wavelens};

fn names_in(folder: &Path) -> Vec<String> {
    let entries = fs::read_dir(folder).unwrap();
    entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect()
}

#[test]
fn ctrl_c_and_kill_leave_nothing_half_written() {
    let folder = tempfile::tempdir().unwrap();
    wavelens(folder.path(), &["demo"]).assert().success();
    let trace =
        |number| folder.path().join(format!("{CAPTURE}/simulated_1_shader_engine_0_{number}.att"));
    (2..1000).for_each(|number| fs::hard_link(trace(1), trace(number)).unwrap());
    let out = folder.path().join("out");
    fs::create_dir(&out).unwrap();

    for signal in [2, 15] {
        let mut command = Command::new(env!("CARGO_BIN_EXE_wavelens"));
        command.current_dir(folder.path()).args(["att", CAPTURE, "-o", "out"]);
        let mut child = command.stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
        let is_writing = || names_in(&out).iter().any(|name| !names_in(&out.join(name)).is_empty());
        while !is_writing() && child.try_wait().unwrap().is_none() {
            thread::sleep(Duration::from_millis(1));
        }
        let kill = format!("kill -{signal} {}", child.id());
        assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());

        let ended = child.wait_with_output().unwrap();
        assert_eq!((ended.status.signal(), &ended.stderr[..]), (Some(signal), &b""[..]));
        assert_eq!(names_in(&out), [""; 0]);
    }
}
