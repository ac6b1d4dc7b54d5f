//! Writing viewer folders, and reading them back.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use serde_json::Value;
use wavelens_core::{Cycles, Generation};
use wavelens_sqtt::write::{Simulation, TraceEvent};
use wavelens_sqtt::{
    Category, Collected, Conversion, Converted, Error, Program, Sink, Totals, Watermark, Wave,
    convert,
};

use crate::support::*;

pub const FOLDER: &str = "ui_output_agent_9_dispatch_4";

pub fn everything(out: &Path) -> Conversion {
    Conversion {
        out: out.to_owned(),
        json: true,
        csv: true,
        base_name: None,
        source_roots: Vec::new(),
        dry_run: false,
        decode_markers: true,
    }
}

pub fn capture(folder: &Path, assembly: &str, loop_iterations: u32) {
    let trace = |resident_workgroups| {
        simulated(
            Simulation {
                resident_workgroups,
                rounds: 2,
                loop_iterations,
                ..Simulation::new(Generation::Gfx9)
            },
            assembly,
        )
    };
    write_capture(folder, assembly, &[trace(1), trace(2)]);
}

pub fn convert_all(input: &Path, out: &Path) -> Result<Vec<Converted>, Error> {
    convert(&find(input).0, &everything(out), &|_| (), &mut Vec::new(), |_, it| it)
}

pub fn files(folder: &Path) -> BTreeMap<String, String> {
    let (mut texts, mut pending) = (BTreeMap::new(), vec![folder.to_owned()]);
    while let Some(path) = pending.pop() {
        if let Ok(entries) = fs::read_dir(&path) {
            pending.extend(entries.map(|entry| entry.unwrap().path()));
        } else {
            let name = path.strip_prefix(folder).unwrap().display().to_string();
            texts.insert(name, fs::read_to_string(&path).unwrap());
        }
    }
    texts
}

pub fn json(path: &Path) -> Value {
    serde_json::from_slice(&fs::read(path).unwrap()).unwrap()
}

#[test]
fn a_folder_read_back_is_written_the_same_again() {
    let root = tempfile::tempdir().unwrap();
    let [raw, first, second] = ["raw", "first", "second"].map(|name| root.path().join(name));
    capture(&raw, LOOP, 3);
    fs::write(raw.join("copy.hip"), "// the kernel").unwrap();
    convert_all(&raw, &first).unwrap();
    convert_all(&first, &second).unwrap();
    let (first, second) = (files(&first), files(&second));
    assert_eq!(first[&format!("{FOLDER}/source_0_copy.hip")], "// the kernel");
    assert_eq!(first, second);
}

#[test]
fn long_waves_pass_through_a_folder_in_pieces_and_stay_the_same() {
    struct Pieces(usize, Cycles);
    impl Sink for Pieces {
        fn wave(&mut self, wave: &Wave, _: &Program, watermark: Watermark) -> Result<(), Error> {
            assert!(wave.instructions.iter().all(|record| record.time >= self.1));
            *self = Self(self.0 + 1, self.1.max(watermark.everywhere()));
            Ok(())
        }
    }
    let root = tempfile::tempdir().unwrap();
    let [raw, first, second] = ["raw", "first", "second"].map(|name| root.path().join(name));
    let simulation = Simulation {
        resident_workgroups: 1,
        rounds: 1,
        loop_iterations: 60_000,
        ..Simulation::new(Generation::Gfx9)
    };
    write_capture(&raw, LOOP, &[simulated(simulation, LOOP)]);
    convert_all(&raw, &first).unwrap();
    convert_all(&first, &second).unwrap();
    assert!(files(&first) == files(&second));

    let [raw, decoded] = [raw, first].map(|folder| {
        let (dispatch, mut sinks) =
            (find(&folder).0.remove(0), (Collected::default(), Pieces(0, Cycles(0))));
        dispatch.replay(&dispatch.engines[0], &mut sinks, &|_| ()).unwrap();
        let (Collected { mut waves, .. }, Pieces(pieces, _)) = sinks;
        assert!(pieces > waves.len());
        waves.sort_by_key(|wave| (wave.begin, wave.slot.simd, wave.slot.index));
        waves
    });
    assert!(raw == decoded);
}

/// A wave's file is written before it is known which other code will run.
#[test]
fn waves_name_the_right_rows_in_whatever_order_their_kernels_ran() {
    let kernel = |name| format!("{name}:\n v_{name}\n s_endpgm\n{}", " s_nop 0\n".repeat(62));
    let code = ["a", "b", "c"].map(kernel).concat();
    let trace = |kernels: &[u64]| {
        let mut trace = launched(Generation::Gfx11);
        for (&kernel, round) in kernels.iter().zip(1..) {
            let entry = BASE + START.address + 256 * kernel;
            let events = [
                TraceEvent::Launch { entry, workgroup_size: 64, resources: [0; 2] },
                TraceEvent::WaveStart(SLOT),
                TraceEvent::Issue(SLOT, Category::Valu, 1),
                TraceEvent::WaveEnd(SLOT),
            ];
            events
                .into_iter()
                .zip(0..)
                .for_each(|(it, step)| trace.push(Cycles(100 * round + 10 * step), it));
        }
        trace.finish()
    };
    let cases: [&[&[u64]]; 5] =
        [&[&[1]], &[&[0, 2]], &[&[2, 0, 2]], &[&[1, 2, 0]], &[&[2], &[0, 2], &[1]]];
    for engines in cases {
        let root = tempfile::tempdir().unwrap();
        write_capture(root.path(), &code, &Vec::from_iter(engines.iter().map(|it| trace(it))));
        let folder =
            convert_all(root.path(), &root.path().join("out")).unwrap().remove(0).folder.unwrap();
        let (listing, occupancy) =
            (json(&folder.join("code.json")), json(&folder.join("occupancy.json")));
        for (engine, kernels) in engines.iter().enumerate() {
            for (number, &kernel) in kernels.iter().enumerate() {
                let name = ["a", "b", "c"][kernel as usize];
                let wave = json(&folder.join(format!("se{engine}_sm1_sl3_wv{number}.json")));
                let row = wave["wave"]["instructions"][0][4].as_u64().unwrap() as usize;
                assert_eq!(listing["code"][row][0], format!("v_{name}"), "{engines:?}");
                let launched = &occupancy[engine.to_string()][2 * number][5];
                assert_eq!(occupancy["dispatches"][launched.to_string()], name, "{engines:?}");
            }
        }
    }
}

#[test]
fn state_counts_equal_the_waves_timelines_when_they_are_spooled() {
    let root = tempfile::tempdir().unwrap();
    capture(root.path(), LOOP, 1500);
    let folder =
        convert_all(root.path(), &root.path().join("out")).unwrap()[0].folder.clone().unwrap();
    let mut changes: BTreeMap<i64, i64> = BTreeMap::new();
    for (_, text) in files(&folder).iter().filter(|(name, _)| name.contains("_wv")) {
        let wave = &serde_json::from_str::<Value>(text).unwrap()["wave"];
        let mut time = wave["begin"].as_i64().unwrap();
        for (state, cycles) in
            serde_json::from_value::<Vec<(u8, i64)>>(wave["timeline"].clone()).unwrap()
        {
            if state == 3 {
                *changes.entry(time).or_default() += 1;
                *changes.entry(time + cycles).or_default() -= 1;
            }
            time += cycles;
        }
    }
    let counts = changes
        .values()
        .scan(0, |waves, change| Some(std::mem::replace(waves, *waves + change) + change));
    let waiting = json(&folder.join("wstates3.json"));
    assert!(changes.len() > 1 << 16);
    assert!(
        waiting["time"] == Value::from_iter(changes.keys().copied())
            && waiting["state"] == Value::from_iter(counts)
    );
}

#[test]
fn raw_traces_win_over_our_own_output_beside_them() {
    let root = tempfile::tempdir().unwrap();
    capture(root.path(), LOOP, 3);
    convert_all(root.path(), &root.path().join("out")).unwrap();
    let (dispatches, notes) = find(root.path());
    assert_eq!(
        (dispatches.len(), dispatches[0].engines[0].path.is_file(), notes),
        (1, true, Vec::new())
    );
}

#[test]
fn a_rerun_replaces_its_own_files_and_keeps_the_users() {
    let root = tempfile::tempdir().unwrap();
    let (raw, out) = (root.path().join("raw"), root.path().join("out"));
    capture(&raw, LOOP, 3);
    convert_all(&raw, &out).unwrap();
    fs::write(out.join(FOLDER).join("notes.txt"), "mine").unwrap();
    fs::remove_file(raw.join("my_run_9_shader_engine_1_4.att")).unwrap();
    convert_all(&raw, &out).unwrap();
    assert_eq!(files(&out)[&format!("{FOLDER}/notes.txt")], "mine");
    assert!(!out.join(FOLDER).join("se1_sm0_sl0_wv0.json").exists());
    assert_eq!(fs::read_dir(&out).unwrap().count(), 2);
}

#[test]
fn what_wavelens_did_not_write_is_never_replaced() {
    for name in [format!("{FOLDER}/filenames.json"), format!("stats_{FOLDER}.csv")] {
        let root = tempfile::tempdir().unwrap();
        let (raw, out) = (root.path().join("raw"), root.path().join("out"));
        capture(&raw, LOOP, 3);
        fs::create_dir_all(out.join(&name).parent().unwrap()).unwrap();
        fs::write(out.join(&name), "{}").unwrap();
        assert!(matches!(convert_all(&raw, &out), Err(Error::Occupied { .. })));
        assert_eq!(files(&out), BTreeMap::from([(name, "{}".into())]));
    }
}

#[test]
fn captures_with_the_same_numbers_get_subfolders() {
    let root = tempfile::tempdir().unwrap();
    capture(&root.path().join("runs/a"), LOOP, 3);
    capture(&root.path().join("runs/b"), LOOP, 5);
    let out = root.path().join("out");
    let folders: Vec<_> = convert_all(&root.path().join("runs"), &out)
        .unwrap()
        .into_iter()
        .flat_map(|c| c.folder)
        .collect();
    assert_eq!(folders, ["a", "b"].map(|run| out.join(run).join("my_run").join(FOLDER)));
}

#[test]
fn only_source_files_are_copied_into_a_folder() {
    let root = tempfile::tempdir().unwrap();
    capture(root.path(), "k:\n v_a // secret.key:1\n v_b // disguised.c:1\n s_endpgm", 1);
    fs::write(root.path().join("secret.key"), "secret").unwrap();
    #[cfg(unix)]
    std::os::unix::fs::symlink("secret.key", root.path().join("disguised.c")).unwrap();
    convert_all(root.path(), &root.path().join("out")).unwrap();
    assert!(files(&root.path().join("out")).values().all(|text| text != "secret"));
}

#[test]
fn a_source_file_outside_the_capture_is_copied_only_from_a_root() {
    let root = tempfile::tempdir().unwrap();
    let [raw, home, out] = ["raw", "home", "out"].map(|name| root.path().join(name));
    let assembly =
        format!("k:\n v_a // {}/a.py:1\n v_b // ../home/b.py:1\n s_endpgm", home.display());
    capture(&raw, &assembly, 1);
    fs::create_dir(&home).unwrap();
    ["a.py", "b.py"].iter().for_each(|name| fs::write(home.join(name), "private").unwrap());
    for (source_roots, copies) in [(vec![], 0), (vec![home], 2)] {
        convert(
            &find(&raw).0,
            &Conversion { source_roots, ..everything(&out) },
            &|_| (),
            &mut Vec::new(),
            |_, _| (),
        )
        .unwrap();
        assert_eq!(files(&out).values().filter(|text| *text == "private").count(), copies);
    }
}

#[test]
fn a_missing_wave_file_is_counted_and_the_rest_read() {
    let root = tempfile::tempdir().unwrap();
    let (raw, out) = (root.path().join("raw"), root.path().join("out"));
    capture(&raw, LOOP, 3);
    convert_all(&raw, &out).unwrap();
    fs::remove_file(out.join(FOLDER).join("se0_sm0_sl0_wv0.json")).unwrap();
    let (dispatches, notes) = find(&out);
    assert_eq!(notes[0].code, "trace_files_missing");
    assert_eq!(Totals::of(&dispatches[0], &|_| ()).unwrap().sum(|engine| engine.waves), 23);
}

#[test]
fn hostile_names_stay_text_in_the_stats() {
    let root = tempfile::tempdir().unwrap();
    capture(root.path(), "=cmd\"x:\n v_a // @sheet.c:1\n s_endpgm", 1);
    let stats =
        convert_all(root.path(), &root.path().join("out")).unwrap()[0].stats.clone().unwrap();
    let stats = fs::read_to_string(stats).unwrap();
    assert!(stats.contains(r#""'=cmd""x""#) && stats.contains(r#""'@sheet.c:1""#), "{stats}");
}

#[test]
fn the_viewer_can_join_a_sources_path_again() {
    let root = tempfile::tempdir().unwrap();
    capture(root.path(), "k:\n v_a // include/./dot.h:1\n s_endpgm", 1);
    fs::create_dir(root.path().join("include")).unwrap();
    fs::write(root.path().join("include/dot.h"), "").unwrap();
    convert_all(root.path(), &root.path().join("out")).unwrap();
    let tree = json(&root.path().join("out").join(FOLDER).join("snapshots.json"));
    assert_eq!(tree["include"]["."]["dot.h"], "source_0_dot.h");
}

#[test]
fn a_launch_has_the_registers_that_the_viewer_shows() {
    let root = tempfile::tempdir().unwrap();
    let mut trace = launched(Generation::Gfx9);
    let (entry, resources) = (BASE + START.address, [5 << 6, 6 << 1]);
    trace.push(Cycles(8), TraceEvent::Launch { entry, workgroup_size: 64, resources });
    write_capture(root.path(), LOOP, &[trace.finish()]);
    convert_all(root.path(), &root.path().join("out")).unwrap();
    let occupancy = json(&root.path().join("out").join(FOLDER).join("occupancy.json"));
    let launch = occupancy["events"]["0"].as_array().unwrap().last().unwrap();
    assert_eq!([&launch["sgprs"], &launch["user_sgprs"]], [48, 6]);
}
