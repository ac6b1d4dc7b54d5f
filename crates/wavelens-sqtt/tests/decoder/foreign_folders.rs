//! Viewer folders as other versions of the format have them, and as people leave them.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use tempfile::TempDir;
use wavelens_sqtt::Totals;

use crate::folders::{FOLDER, capture, convert_all, files, json};
use crate::support::*;

const WAVE: &str = "se0_sm0_sl0_wv0.json";

/// A capture under `raw`, and its folder beside that, without the sign that wavelens wrote it.
fn decoded() -> (TempDir, PathBuf) {
    let root = tempfile::tempdir().unwrap();
    capture(&root.path().join("raw"), LOOP, 3);
    convert_all(&root.path().join("raw"), root.path()).unwrap();
    let folder = root.path().join(FOLDER);
    edit(&folder.join("filenames.json"), |index| index["generator"] = Value::Null);
    (root, folder)
}

fn edit(path: &Path, change: impl FnOnce(&mut Value)) {
    let mut value = json(path);
    change(&mut value);
    fs::write(path, value.to_string()).unwrap();
}

/// All that is read from `input`, as the files that it is written to again.
fn content(input: &Path) -> Vec<String> {
    let out = tempfile::tempdir().unwrap();
    assert_eq!(find(input).1, []);
    convert_all(input, out.path()).unwrap();
    files(out.path()).into_values().collect()
}

fn only_note(input: &Path) -> String {
    let [note] = find(input).1.try_into().unwrap();
    note.message
}

#[test]
fn further_cells_and_kinds_of_event_are_passed_over() {
    let (_root, folder) = decoded();
    let before = content(&folder);
    let widen = |rows: &mut Value| {
        rows.as_array_mut().unwrap().iter_mut().for_each(|row| {
            row.as_array_mut().unwrap().extend([json!(-1), json!("new")]);
        })
    };
    edit(&folder.join(WAVE), |file| widen(&mut file["wave"]["instructions"]));
    edit(&folder.join("occupancy.json"), |file| {
        widen(&mut file["0"]);
        file["events"]["0"].as_array_mut().unwrap().push(json!({"kind": "new"}));
    });
    assert_eq!(content(&folder), before);
}

#[test]
fn letter_case_and_utf_16_change_nothing() {
    let (_root, folder) = decoded();
    let before = content(&folder);
    for (name, text) in files(&folder) {
        fs::remove_file(folder.join(&name)).unwrap();
        let text = format!("\u{feff}{text}\r\n");
        let bytes: Vec<u8> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
        fs::write(folder.join(name.to_uppercase()), bytes).unwrap();
    }
    assert_eq!(content(&folder), before);
}

#[test]
fn what_is_missing_or_out_of_range_is_named() {
    let (_root, folder) = decoded();
    edit(&folder.join(WAVE), |file| {
        _ = file["wave"].as_object_mut().unwrap().remove("instructions")
    });
    let error = Totals::of(&find(&folder).0[0], &|_| ()).unwrap_err().to_string();
    assert!(error.contains(WAVE) && error.contains("missing field `instructions`"), "{error}");

    for (name, text, cause) in [
        ("snapshots.json", "{", "snapshots.json: EOF"),
        ("realtime.json", r#"{"metadata": {"frequency": 1e8}}"#, "floating point"),
        ("realtime.json", r#"{"SE0": [[-9223372036854775807, 1]]}"#, "beyond 2^53"),
        ("occupancy.json", r#"{"0": [[1, 257, 0, 0, 1, 1]]}"#, "`257`"),
    ] {
        fs::write(folder.join(name), text).unwrap();
        assert!(only_note(&folder).contains(cause), "{cause}");
        fs::remove_file(folder.join(name)).unwrap();
    }
    assert!(only_note(&folder).contains("lacks 1 file, such as occupancy.json"));
}

#[test]
fn traces_deep_below_their_folder_are_one_dispatch_with_it() {
    let (root, _) = decoded();
    fs::create_dir(root.path().join("host")).unwrap();
    fs::rename(root.path().join("raw"), root.path().join("host/rank0")).unwrap();
    assert_eq!(find(root.path()).0.len(), 1);
}

#[test]
fn the_folders_listing_stands_in_for_an_empty_code_object() {
    let (root, _) = decoded();
    fs::remove_file(root.path().join("raw/code.json")).unwrap();
    fs::write(root.path().join("raw/my_run_gfx942_code_object_id_3.out"), "").unwrap();
    let totals = Totals::of(&find(root.path()).0[0], &|_| ()).unwrap();
    assert_eq!((totals.functions.len(), totals.sum(|engine| engine.unplaced)), (1, 0));
}

#[test]
fn a_folder_of_pc_samples_is_no_trace() {
    let root = tempfile::tempdir().unwrap();
    let index = json!({"thread_trace": false, "pc_sampling": true});
    fs::write(root.path().join("filenames.json"), index.to_string()).unwrap();
    assert!(find(root.path()).0.is_empty());
}

#[test]
fn of_two_traces_with_the_same_numbers_the_note_names_the_unused_one() {
    let (root, _) = decoded();
    let raw = root.path().join("raw");
    let [used, unused] = ["00", "0"].map(|n| raw.join(format!("my_run_9_shader_engine_{n}_4.att")));
    fs::copy(&unused, &used).unwrap();
    assert_eq!(find(&raw).0[0].engines[0].path, used);
    assert!(only_note(&raw).contains(&*unused.to_string_lossy()));
}
