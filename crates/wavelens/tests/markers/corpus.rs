//! Cases restated from AMD's own marker tests, which are not part of this repository.
//!
//! `WAVELENS_CORPUS` names the folder that holds `markers/`.

use std::path::PathBuf;
use std::{env, fs};

use serde_json::{Map, Value, json};

use crate::support::{Capture, column, items, point};

fn corpus() -> PathBuf {
    PathBuf::from(env::var_os("WAVELENS_CORPUS").expect("WAVELENS_CORPUS is set")).join("markers")
}

fn read(name: &str) -> Value {
    serde_json::from_slice(&fs::read(corpus().join(name)).unwrap()).unwrap()
}

fn file_of_cases() -> String {
    let names = fs::read_dir(corpus()).unwrap().map(|file| file.unwrap().file_name());
    names.flat_map(|name| name.into_string()).find(|name| name.ends_with("cases.json")).unwrap()
}

fn correction_capture(case: &Value) -> Capture {
    // Kernel 0 stands for none, so each code object's one kernel gets the next number.
    let mut kernels = Map::new();
    let mut occupancy = case["occupancy"].clone();
    for row in occupancy.as_array_mut().unwrap() {
        let object = row[5].as_u64().unwrap();
        kernels.insert((object + 1).to_string(), format!("{object} / 0x100").into());
        row[5] = json!(object + 1);
    }
    Capture::empty()
        .viewer(kernels.into(), occupancy, &case["shaderdata"])
        .listing(case["code_json"].clone())
}

fn check_correction(case: &Value) {
    let flags = if case["decode_markers"] == true { "" } else { "--no-decode-markers" };
    let expect = &case["expect"];
    let rows = items(&expect["input_index"]).enumerate().map(|(at, index)| {
        let mut row = case["shaderdata"][index.as_u64().unwrap() as usize].clone();
        (row[0], row[1]) = (expect["times"][at].clone(), expect["values"][at].clone());
        row
    });
    let written = correction_capture(case).decoded(flags, "shaderdata_0_0.json");
    assert_eq!(written["records"], rows.collect::<Value>());
}

fn check_options(case: &Value) {
    let capture = correction_capture(&json!({
        "code_json": {"sqtt_funcmap_layout": [[1, 12, 4]]},
        "occupancy": [[0, 0, 0, 0, 1, 1]],
        "shaderdata": [[9, 1 << 20 | 1, 0, 0, 0, 0]],
    }));
    for run in items(&case["runs"]) {
        let args = items(&run["args"]).filter_map(Value::as_str);
        let flags: Vec<_> = args.filter(|arg| arg.starts_with('-')).collect();
        let written = capture.decoded(&flags.join(" "), "shaderdata_0_0.json");
        assert_eq!(written["records"][0][1] == 1, run["expect"]["decode_markers"]);
    }
}

fn check_funcmap(case: &Value) {
    let (id, section) =
        (case["code_object_id"].as_u64().unwrap(), case["section"].as_str().unwrap());
    let capture = Capture::empty().object(id, section).viewer(json!({}), json!([]), &json!([]));
    let mut listing = capture.decoded("", "code.json");
    listing.as_object_mut().unwrap().retain(|key, _| key.starts_with("sqtt_"));
    assert_eq!(listing, case["expect"]);
}

fn scopes_capture(case: &Value, words: &Value) -> Capture {
    let occupancy = items(&case["spans"]).flat_map(|span| {
        [(3, 1), (4, 0)]
            .map(|(time, start)| json!([span[time], span[0], span[1], span[2], start, span[5]]))
    });
    let capture = Capture::empty().viewer(case["kernels"].clone(), occupancy.collect(), words);
    case["funcmaps"].as_object().unwrap().iter().fold(capture, |capture, (id, section)| {
        capture.object(id.parse().unwrap(), section.as_str().unwrap())
    })
}

fn fold(scopes: &Value, prefix: &str, folded: &mut Map<String, Value>) {
    for scope in items(scopes) {
        let stack = format!("{prefix};{}", scope["name"].as_str().unwrap());
        fold(&scope["children"], &stack, folded);
        if scope["stretches"] != 0 {
            folded.insert(stack, json!([scope["own_cycles"], scope["stretches"]]));
        }
    }
}

fn check_results(capture: &Capture, expect: &Value) {
    let dispatch = &capture.json("markers in --json")["dispatches"][0];
    let mut folded = Map::new();
    for kernel in items(&dispatch["kernels"]) {
        let prefix = format!(
            "code_object_{};{}",
            kernel["code_object_id"],
            kernel["name"].as_str().unwrap()
        );
        fold(&kernel["scopes"], &prefix, &mut folded);
    }
    assert_eq!(Some(&folded), expect["folded"].as_object());
    for (stack, sums) in &folded {
        assert!(
            capture.text("markers in --format folded").contains(&format!("{stack} {}\n", sums[0]))
        );
    }
    assert_eq!(dispatch["unmatched_exits"], expect["unmatched_exits"]);
    assert_eq!(Value::from(capture.events("")), expect["events"]);
}

fn check_addresses(capture: &Capture, expected: &Value) {
    if expected == &json!([]) {
        assert!(capture.refusal("markers in --format addresses").contains("no addresses"));
        return;
    }
    let number = |hex: &Value| u64::from_str_radix(&hex.as_str().unwrap()[2..], 16).unwrap();
    let file = capture.json("markers in --format addresses");
    let accesses = items(&file["accesses"]).map(|access| {
        let addresses: Vec<_> = items(&access["addresses"]).map(number).collect();
        json!({"kind": access["kind"], "marker_id": access["marker_id"], "time": access["time"],
            "exec_mask": number(&access["exec_mask"]), "addresses": addresses})
    });
    assert_eq!(&accesses.collect::<Value>(), expected);
}

fn check_scopes(case: &Value) {
    let (capture, expect) = (scopes_capture(case, &case["shaderdata"]), &case["expect"]);
    check_results(&capture, expect);
    check_addresses(&capture, &expect["addresses"]);
    if expect["svg_is_well_formed_xml"] == true {
        let options = roxmltree::ParsingOptions { allow_dtd: true, ..Default::default() };
        roxmltree::Document::parse_with_options(&capture.text("markers in --format svg"), options)
            .unwrap();
    }
    if let Some(probes) = expect.get("instance_at") {
        let slot = &case["spans"][0];
        let words =
            items(probes).map(|probe| json!([probe[0], point(999), slot[0], slot[1], slot[2], 0]));
        let events = scopes_capture(case, &words.collect()).events("");
        let instances = events.iter().map(|event| event["tid"].as_u64().unwrap() & 255);
        assert_eq!(instances.collect::<Value>(), column(items(probes), 1));
    }
}

#[test]
#[ignore = "needs WAVELENS_CORPUS"]
fn every_case_holds() {
    let file = read(&file_of_cases());
    assert_ne!(file["cases"], json!([]));
    for case in items(&file["cases"]) {
        let check = match case["kind"].as_str().unwrap() {
            "correct" => check_correction,
            "options" => check_options,
            "funcmap" => check_funcmap,
            "scopes" => check_scopes,
            other => panic!("a case of the unknown kind {other}"),
        };
        assert!(std::panic::catch_unwind(|| check(case)).is_ok(), "{}", case["name"]);
    }
}

#[test]
#[ignore = "needs WAVELENS_CORPUS"]
fn late_records_in_a_viewer_folder_count() {
    let files = fs::read_dir(corpus().join("synthetic-late-records/input")).unwrap().flatten();
    let capture = files.fold(Capture::empty(), |capture, file| {
        capture.file(&format!("in/{}", file.file_name().display()), fs::read(file.path()).unwrap())
    });
    check_results(&capture, &read("synthetic-late-records/expected/scopes.json"));
}
