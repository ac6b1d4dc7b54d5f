use serde_json::{Value, json};

use crate::*;

fn isa(flags: &[&str], status: i32) -> (String, String) {
    streams(wavelens(&demo_sources(), &["isa", "gemm.hsaco"]).args(flags), status)
}

#[test]
fn text_has_resources_occupancy_and_inline_stacks() {
    let (out, _) = isa(&[], 0);
    for part in [
        "gemm(",
        "VGPRs",
        "no spills",
        "4,608 bytes per workgroup",
        "8 of 8 waves per SIMD",
        " -> gemm.hip:",
    ] {
        assert!(out.contains(part), "{part} is not in {out}");
    }
}

#[test]
fn launch_flags_move_the_limit_and_the_next_step() {
    let (out, _) = isa(&["--lds-bytes", "17000", "--no-listing"], 0);
    assert!(
        out.contains("3 of 8 waves per SIMD, limited by LDS; 616 fewer LDS bytes would allow 4"),
        "{out}"
    );
    assert!(!out.contains("s_endpgm"));
}

#[test]
fn json_names_inlined_functions() {
    let result: Value = serde_json::from_str(&isa(&["--json"], 0).0).unwrap();
    let lines = result["functions"][0]["instructions"].as_array().unwrap();
    let load = lines
        .iter()
        .find(|line| line["text"].as_str().unwrap().starts_with("global_load"))
        .unwrap();
    assert_eq!(
        [&result["gpu"], &load["source"][0]["function"]],
        [&json!("gfx942"), &json!("fetch")]
    );
}

#[test]
fn wrong_files_and_names_are_status_2() {
    assert!(isa(&["--kernel", "conv"], 2).1.contains("no function's name holds 'conv'"));
    let (_, errors) = streams(&mut wavelens(&demo_sources(), &["isa", "gemm.hip"]), 2);
    assert!(errors.contains("gemm.hip: not an AMDGPU code object"));
}

/// A gfx950 kernel `k` whose loop is `body`.
fn assembly(vgprs: u32, scratch_bytes: u32, body: &str) -> String {
    format!(
        ".amdgcn_target \"amdgcn-amd-amdhsa--gfx950\"\n.type k,@function\nk:\n.Lloop:\n{body}\n\
         s_cbranch_scc1 .Lloop\ns_endpgm\n.amdhsa_kernel k\n.amdhsa_next_free_vgpr {vgprs}\n\
         .amdhsa_next_free_sgpr 16\n.amdhsa_accum_offset 4\n\
         .amdhsa_private_segment_fixed_size {scratch_bytes}\n.end_amdhsa_kernel\n"
    )
}

fn folder_of(files: &[(&str, &str)]) -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in files {
        let path = folder.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, text).unwrap();
    }
    folder
}

fn without_llvm(folder: &tempfile::TempDir, args: &[&str], status: i32) -> (String, String) {
    streams(wavelens(folder.path(), args).env("WAVELENS_LLVM", "/nonexistent"), status)
}

fn judged(body: &str) -> Value {
    let folder = folder_of(&[("k.s", &assembly(32, 0, body))]);
    let (out, _) = without_llvm(&folder, &["isa", "k.s", "--json"], 0);
    serde_json::from_str::<Value>(&out).unwrap()["functions"][0].take()
}

const MFMA: &str = "v_mfma_f32_32x32x16_f16 v[0:15], v[16:19], v[20:23], v[0:15]\n";

#[test]
fn a_loop_counts_every_path_but_is_bounded_by_its_shortest() {
    let load = "global_load_dwordx4 v[24:27], v28, s[0:1]\n";
    let found = &judged(&format!("{load}{MFMA}s_cbranch_vccz .Lskip\n{MFMA}.Lskip:"))["loops"][0];
    let keys = ["instructions", "matrix_instructions", "global_bytes", "min_cycles", "limiter"];
    assert_eq!(json!(keys.map(|key| &found[key])), json!([5, 2, 1024, 32, "matrix"]));
}

#[test]
fn each_flaw_is_found_and_its_innocent_twin_is_not() {
    let copy = "buffer_load_dwordx4 v1, s[0:3], 0 offen lds\n";
    let staged = |wait: &str| {
        format!("{copy}{wait}\nds_read_b128 v[4:7], v2\n{copy}s_waitcnt vmcnt(2)\ns_barrier")
    };
    let awaited = |to: u32| {
        format!("global_load_dwordx2 v[{to}:{}], v[2:3], off\ns_waitcnt vmcnt(0)\n", to + 1)
    };
    let widen = "v_cvt_f64_f32_e32 v[2:3], v1\nv_add_f64 v[4:5], v[2:3], v[4:5]\n";
    let cases = [
        ("full-drain", staged("s_waitcnt vmcnt(0)"), staged("")),
        ("full-drain", awaited(4).repeat(3), awaited(2).repeat(3)),
        ("spill", "scratch_load_dword v1, off, off".into(), String::new()),
        (
            "narrow-access",
            "global_load_ushort v1, v2, s[0:1]\n".repeat(8),
            "global_load_dwordx4 v[4:7], v2, s[0:1]\n".repeat(8),
        ),
        ("loop-overhead", format!("{widen}v_cvt_f32_f64_e32 v1, v[4:5]"), widen.into()),
        ("matrix-choice", MFMA.replace("x16_", "x8_"), MFMA.into()),
    ];
    for (rule, flawed, innocent) in cases {
        let findings = judged(&flawed)["findings"].take();
        assert!(findings[0]["rule"] == rule && findings[1].is_null(), "{flawed}: {findings}");
        assert_eq!(judged(&innocent)["findings"], json!([]), "{innocent}");
    }
}

#[test]
fn tritons_cache_is_ranked_with_the_lds_of_each_launch() {
    let launch = |shared: u32| json!({"name": "k", "shared": shared, "num_warps": 4}).to_string();
    let code = assembly(32, 0, MFMA);
    let cache = folder_of(&[
        ("A/k.amdgcn", &code),
        ("A/k.json", &launch(1024)),
        ("B/k.amdgcn", &code),
        ("B/k.json", &launch(163_840)),
        ("C/k.amdgcn", ".amdgcn_target \"amdgcn-amd-amdhsa--gfx950\"\n.rept 2\ns_nop 0"),
    ]);
    let (table, notes) = without_llvm(&cache, &["isa", "."], 0);
    let rows = table.lines().map(|row| Vec::from_iter(row.split_whitespace()).join(" "));
    assert_eq!(
        Vec::from_iter(rows)[1..],
        ["k B 32 163840 1.0 32", "k A 32 1024 8.0 32"],
        "{table}"
    );
    assert!(notes.contains("line 2"), "{notes}");
    let (summary, _) = without_llvm(&cache, &["summary", "B"], 0);
    assert!(summary.contains("1 of 8 waves per SIMD"), "{summary}");
}

#[test]
fn a_launch_that_is_cut_short_costs_a_note() {
    let cache = folder_of(&[("k.amdgcn", &assembly(32, 0, MFMA)), ("k.json", r#"{"hash": "9e"#)]);
    let (out, notes) = without_llvm(&cache, &["isa", "."], 0);
    assert!(out.contains("VGPRs") && notes.contains("k.json"), "{out}{notes}");
}

#[test]
fn builds_with_the_same_resources_are_one_kernel_only_if_their_loops_agree() {
    let (short, long) = (assembly(32, 0, MFMA), assembly(32, 0, &MFMA.repeat(2)));
    let builds = folder_of(&[("a.s", &short), ("b.s", &long), ("c.s", &short)]);
    let (out, _) = without_llvm(&builds, &["summary", ".", "--json"], 0);
    let kernels = serde_json::from_str::<Value>(&out).unwrap()["kernels"].take();
    assert_eq!(
        json!([kernels[0]["variant"], kernels[1]["variant"], kernels[2]]),
        json!(["a.s", "b.s", null])
    );
}

#[test]
fn a_worse_build_fails_the_gate() {
    let builds = folder_of(&[
        ("old.s", &assembly(64, 0, "s_waitcnt vmcnt(2)")),
        ("larger.s", &assembly(72, 0, "s_waitcnt vmcnt(0)")),
        ("spills.s", &assembly(64, 8, "s_waitcnt vmcnt(2)")),
    ]);
    let gate = |before, after, status| {
        without_llvm(&builds, &["diff", before, after, "--fail-if-worse"], status)
    };
    let (page, error) = gate("old.s", "larger.s", 1);
    assert!(error.contains("k loses occupancy"), "{error}");
    assert!(page.contains("waits came") && page.contains("1 x s_waitcnt vmcnt(0)"), "{page}");
    assert!(gate("old.s", "spills.s", 1).1.contains("k begins to spill"));
    gate("larger.s", "old.s", 0);
}

#[test]
fn resources_need_no_disassembler() {
    let mut command = wavelens(&demo_sources(), &["isa", "gemm.hsaco"]);
    let (out, notes) = streams(command.env("WAVELENS_LLVM", "/nonexistent"), 0);
    assert!(out.contains("VGPRs") && notes.contains("instructions have no text"), "{out}{notes}");
}
