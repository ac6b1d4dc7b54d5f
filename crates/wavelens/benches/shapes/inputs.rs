//! Makes the inputs. All are simulated, and files that repeat are hard links.

use std::fmt::Write as _;
use std::fs;
use std::path::Path;

use anyhow::Result;
use serde_json::json;
use wavelens_code::Listing;
use wavelens_core::Generation;
use wavelens_sqtt::write::Simulation;

/// File systems allow a file only so many links.
const MOST_LINKS: usize = 30_000;
const ENGINES: usize = 4;
const BODY: [&str; 5] = [
    "global_load_dword v1, v0, s[0:1]",
    "v_add_f32_e32 v2, v3, v2",
    "s_add_u32 s0, s0, 4",
    "s_waitcnt vmcnt(0)",
    "v_mul_f32_e32 v2, v1, v2",
];

/// Writes `content` under each of `paths`.
fn write_all(paths: impl Iterator<Item = impl AsRef<Path>>, content: &[u8]) -> Result<()> {
    for paths in Vec::from_iter(paths).chunks(MOST_LINKS) {
        for path in paths {
            fs::create_dir_all(path.as_ref().with_file_name(""))?;
        }
        fs::write(&paths[0], content)?;
        paths[1..].iter().try_for_each(|path| fs::hard_link(&paths[0], path))?;
    }
    Ok(())
}

/// Raw traces of one process: `count` dispatches of `gemm`, and a last one of `softmax`. Each kernel
/// has `length` instructions, and sends a marker.
pub fn raw_dispatches(folder: &Path, count: usize, length: usize) -> Result<()> {
    let mut rows = Vec::new();
    for (object, name) in [(1, "; gemm"), (2, "; softmax")] {
        rows.push(json!([name, 0, 0, "", object, 0x1000]));
        let end = ["s_mov_b32 m0, 4", "s_ttracedata", "s_endpgm"];
        for (at, text) in BODY.into_iter().cycle().take(length).chain(end).enumerate() {
            let source = format!("kernel.hip:{}", 1 + at / BODY.len());
            rows.push(json!([text, 0, rows.len(), source, object, 0x1000 + 4 * at]));
        }
    }
    let listing = folder.join("code.json");
    write_all([&listing].into_iter(), json!({ "code": rows }).to_string().as_bytes())?;
    let numbers = [1..=count, count + 1..=count + 1];
    for (kernel, numbers) in Listing::open(&listing)?.functions().iter().zip(numbers) {
        let names = numbers.flat_map(|number| (0..ENGINES).map(move |engine| (engine, number)));
        let paths = names.map(|(engine, number)| {
            folder.join(format!("run_1_shader_engine_{engine}_{number}.att"))
        });
        write_all(paths, &Simulation::new(Generation::Gfx9).run(kernel))?;
    }
    Ok(())
}

/// A trace of about so many `bytes`, all of whose waves live through it.
pub fn persistent_kernel(folder: &Path, bytes: usize) -> Result<()> {
    const LENGTH: usize = 200;
    let back = format!("s_cbranch_scc1 {}", 65_535 - LENGTH);
    let texts = BODY.into_iter().cycle().take(LENGTH).chain([&*back, "s_endpgm"]);
    let rows = texts.enumerate().map(|(at, text)| json!([text, 0, at + 1, "", 1, 0x1000 + 4 * at]));
    let rows = Vec::from_iter([json!(["; gemm", 0, 0, "", 1, 0x1000])].into_iter().chain(rows));
    let path = folder.join("code.json");
    write_all([&path].into_iter(), json!({ "code": rows }).to_string().as_bytes())?;
    let listing = Listing::open(&path)?;
    let trace = |loop_iterations| {
        let usual = Simulation::new(Generation::Gfx9);
        Simulation { resident_workgroups: 2, rounds: 1, loop_iterations, ..usual }
            .run(&listing.functions()[0])
    };
    let iterations = bytes * 100 / trace(100).len();
    Ok(fs::write(folder.join("run_1_shader_engine_0_1.att"), trace(iterations as u32))?)
}

/// Assembly of one kernel with many loops, of at least so many `bytes`.
pub fn assembly(path: &Path, bytes: usize) -> Result<()> {
    let mut text =
        String::from(".amdgcn_target \"amdgcn-amd-amdhsa--gfx942\"\n.file 1 \"k.py\"\nk:\n");
    while text.len() < bytes {
        let (label, body) = (text.len(), BODY.repeat(40).join("\n"));
        writeln!(text, ".L{label}:\n.loc 1 {label} 0\n{body}\ns_cbranch_scc1 .L{label}")?;
    }
    Ok(fs::write(path, text + "s_endpgm\n")?)
}

/// Repeats the viewer folder of dispatch 1 in `folder`, up to the number `count`.
pub fn repeat_viewer_folder(folder: &Path, count: usize) -> Result<()> {
    let of = |number| folder.join(format!("ui_output_agent_1_dispatch_{number}"));
    for entry in fs::read_dir(of(1))? {
        let entry = entry?;
        write_all((2..=count).map(|it| of(it).join(entry.file_name())), &fs::read(entry.path())?)?;
    }
    Ok(())
}

/// A counter workload for each of `ranks`, with one dispatch of each of `kernels`, and about as many
/// counters as rocprof-compute collects.
pub fn counter_ranks(folder: &Path, ranks: usize, kernels: usize) -> Result<()> {
    let whole = "GRBM_GUI_ACTIVE SQ_WAVES SQ_WAVE_CYCLES SQ_BUSY_CU_CYCLES SQ_INSTS_VALU SQ_INSTS_LDS \
        SQ_ACTIVE_INST_VALU SQ_WAIT_ANY SQ_VALU_MFMA_BUSY_CYCLES TCC_HIT_sum TCC_MISS_sum TCC_REQ_sum";
    let by_channel = "HIT MISS REQ READ WRITE ATOMIC EA0_RDREQ EA0_WRREQ".split(' ');
    let by_channel =
        by_channel.flat_map(|name| (0..128).map(move |it| format!("TCC_{name}[{it}]")));
    let counters = Vec::from_iter(whole.split(' ').map(str::to_owned).chain(by_channel));
    let mut table = format!(
        "Dispatch_ID,GPU_ID,Kernel_Name,Start_Timestamp,End_Timestamp,{}\n",
        counters.join(",")
    );
    for kernel in 0..kernels {
        write!(table, "{kernel},0,kernel_{kernel},0,{}", 200_000 + kernel)?;
        for column in 0..counters.len() {
            write!(table, ",{}", 10_000 + (kernel * 7919 + column * 104_729) % 90_000)?;
        }
        table.push('\n');
    }
    let system =
        "gpu_arch,cu_per_gpu,se_per_gpu,num_xcd,max_sclk,max_mclk\ngfx942,304,32,8,2100,1300\n";
    for (name, text) in [("pmc_perf.csv", &*table), ("sysinfo.csv", system)] {
        write_all((0..ranks).map(|rank| folder.join(format!("{rank}/{name}"))), text.as_bytes())?;
    }
    Ok(())
}

/// `count` small files that are no profiles, with these `endings` in turn, `per_folder` to a folder.
pub fn unrelated_files(
    folder: &Path,
    count: usize,
    endings: &[&str],
    per_folder: usize,
) -> Result<()> {
    for (first, ending) in endings.iter().enumerate() {
        let numbers = (first..count).step_by(endings.len());
        let paths = numbers.map(|it| folder.join(format!("{}/file_{it}{ending}", it / per_folder)));
        write_all(paths, br#"{"name": "unrelated", "values": [1, 2, 3]}"#)?;
    }
    Ok(())
}

/// The shape of a PyTorch trace.
pub struct Timeline {
    pub ranks: usize,
    pub launches: usize,
    /// The different names of kernels and of operators.
    pub names: usize,
    /// The Python frames around all launches.
    pub depth: usize,
}

impl Timeline {
    pub fn write(&self, folder: &Path) -> Result<()> {
        let slice = |category: &str, name: String, start: usize, length: usize, args| {
            let pid = usize::from(category != "kernel");
            json!({"ph": "X", "cat": category, "name": name, "pid": pid, "tid": 7, "ts": start, "dur": length, "args": args}).to_string()
        };
        let span = 2 * self.depth + 20 * self.launches;
        let frame = |it| {
            slice("python_function", format!("model.py({it}): f"), it, span - 2 * it, json!({}))
        };
        let mut events = Vec::from_iter((0..self.depth).map(frame));
        for launch in 0..self.launches {
            let (name, start) = (launch % self.names, self.depth + 20 * launch);
            let shapes = json!({"Input Dims": [[name + 1, 64]], "Input type": ["float"]});
            let link = json!({"correlation": launch + 1, "stream": 7, "device": 0});
            events.extend([
                slice("cpu_op", format!("aten::op_{name}"), start, 8, shapes),
                slice("cuda_runtime", "hipLaunchKernel".into(), start + 1, 4, link.clone()),
                slice("kernel", format!("void kernel<{name}>(float*)"), start + 6, 12, link),
            ]);
        }
        let text = format!(r#"{{"traceEvents": [{}]}}"#, events.join(",\n"));
        write_all(
            (0..self.ranks).map(|rank| folder.join(format!("rank{rank}.json"))),
            text.as_bytes(),
        )
    }
}
