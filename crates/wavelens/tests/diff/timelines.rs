use serde_json::json;

use crate::{Folder, assert_has};

/// Each step runs `kernels`, with their microseconds, back to back.
fn capture(folder: &Folder, name: &str, steps: u32, kernels: &[(String, u32)]) {
    let (mut events, mut now) = (Vec::new(), 1000);
    for step in 0..steps {
        let length: u32 = kernels.iter().map(|kernel| kernel.1).sum();
        events.push(
            json!({"ph": "X", "cat": "user_annotation", "name": format!("ProfilerStep#{step}"),
            "pid": 9, "tid": 9, "ts": now, "dur": length}),
        );
        for (kernel, length) in kernels {
            events.push(json!({"ph": "X", "cat": "kernel", "name": kernel, "pid": 0, "tid": 7,
                "ts": now, "dur": length, "args": {"device": 0, "stream": 7}}));
            now += length;
        }
    }
    folder.write(name, json!({ "traceEvents": events }).to_string());
}

#[test]
fn runs_of_different_lengths_are_compared_per_step() {
    let folder = Folder::empty();
    let named =
        |kernels: &[(&str, u32)]| Vec::from_iter(kernels.iter().map(|it| (it.0.into(), it.1)));
    capture(&folder, "old.json", 3, &named(&[("gemm", 500), ("add", 200), ("relu", 100)]));
    capture(&folder, "new.json", 5, &named(&[("gemm", 500), ("add_relu", 140)]));
    let expected = [
        "The run: 1.25x faster\ntime mean of 3 → 5 steps: 800 us → 640 us",
        "where less time in compute (-160 us)",
        "4 kernels: 1 within noise, 2 gone, 1 new",
        "-200 us 3 → - 200 us → - gone add\n+140 us - → 5 - → 140 us new add_relu",
    ];
    assert_has(&folder.text("old.json new.json"), &expected);
    assert_eq!(folder.json("old.json new.json")["only_after"][0]["total_ns"], 140_000.0);
}

#[test]
fn many_long_names_fit_one_screen() {
    let folder = Folder::empty();
    let kernels = |scale: u32| {
        Vec::from_iter(
            (1..200).map(|at| (format!("{}<{at}>", "elementwise".repeat(30)), at * scale)),
        )
    };
    capture(&folder, "old.json", 2, &kernels(1));
    capture(&folder, "new.json", 2, &kernels(1000));
    assert_has(&folder.text("old.json new.json"), &["199 kernels: 199 slower", "--all"]);
    assert!(folder.streams("old.json new.json --all", 0).0.lines().count() > 199);
}

#[test]
fn the_sizes_of_one_kernel_within_a_step_are_not_noise() {
    let folder = Folder::empty();
    capture(&folder, "old.json", 3, &[100, 1000].map(|length| ("gemm".into(), length)));
    capture(&folder, "new.json", 3, &[90, 900].map(|length| ("gemm".into(), length)));
    assert_eq!(folder.json("old.json new.json")["kernels"][0]["outcome"], "faster");
}
