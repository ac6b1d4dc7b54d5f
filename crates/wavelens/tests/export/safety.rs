use crate::support::Folder;

#[test]
fn only_an_earlier_export_is_replaced() {
    let folder = Folder::new();
    folder.query("theirs.db", "CREATE TABLE compute_metadata (id)");
    folder.write("data/rank=0/wavelens_note.parquet", "PAR1");
    folder.run("export app -o data --partition rank=1");
    folder.write("data/rank=1/notes.txt", "mine");
    for (flags, file) in [
        ("-o theirs.db", "theirs.db"),
        ("-o theirs.db --format parquet", "theirs.db"),
        ("-o app/MI300X/pmc_perf.csv --format sqlite", "app/MI300X/pmc_perf.csv"),
        ("-o data --partition rank=0", "data/rank=0/wavelens_note.parquet"),
        ("-o data --partition rank=1", "data/rank=1/notes.txt"),
    ] {
        let (before, message) = (folder.read(file), folder.refusal(&format!("export app {flags}")));
        assert!(
            message.contains(&format!("{file}: exists and is not an earlier export")),
            "{message}"
        );
        assert_eq!(folder.read(file), before);
    }
}

#[test]
fn an_export_inside_its_input_is_not_taken_for_input() {
    let folder = Folder::new();
    let export = || {
        folder.run("export app -o app/MI300X --format parquet");
        folder.run("counters app --output-format csv --output-name app/MI300X");
        folder.run("export app -o app/MI300X/results.db")
    };
    assert_eq!(export(), export());
}

#[test]
fn a_database_with_a_journal_is_left_alone() {
    let folder = Folder::new();
    folder.run("export app -o a.db");
    folder.write("a.db-wal", "pages");
    assert!(folder.refusal("export app -o a.db").contains("has this database open"));
}

/// A limit on the size of files fails a write as a full disk does, or with its signal kills.
#[cfg(unix)]
#[test]
fn a_full_disk_or_a_kill_leaves_the_earlier_export() {
    let folder = Folder::new();
    for (flags, file) in [
        ("-o out/a.db", "out/a.db"),
        ("-o out --format parquet", "out/tables/compute_kernel.parquet"),
    ] {
        folder.run(&format!("export app {flags}"));
        let (before, names) = (folder.read(file), folder.names_in("out"));
        for (trap, status) in [("trap '' XFSZ;", Some(2)), ("", None)] {
            let script =
                format!("{trap} ulimit -c 0; ulimit -f 8; exec \"$0\" export app -k fill {flags}");
            let mut shell = std::process::Command::new("sh");
            shell
                .args(["-c", &script, env!("CARGO_BIN_EXE_wavelens")])
                .current_dir(folder.path(""));
            assert_eq!(shell.output().unwrap().status.code(), status, "{script}");
            assert_eq!(folder.read(file), before);
            assert_eq!(
                folder.names_in("out") == names,
                status.is_some(),
                "only a kill leaves a folder"
            );
        }
        folder.run(&format!("export app {flags}"));
        assert_eq!(folder.names_in("out"), names);
    }
}
