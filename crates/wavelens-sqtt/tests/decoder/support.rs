use std::fs;
use std::path::Path;

use wavelens_code::{CodeLibrary, Listing};
use wavelens_core::{CodeObjectId, Cycles, Generation, Note, Pc};
use wavelens_sqtt::write::{Simulation, TraceEvent, TraceWriter};
use wavelens_sqtt::{Collected, Dispatch, Health, Slot, decode, find_dispatches};

pub const GENERATIONS: [Generation; 5] = [
    Generation::Gfx9,
    Generation::Gfx10,
    Generation::Gfx11,
    Generation::Gfx12,
    Generation::Gfx1250,
];
pub const BASE: u64 = 0x7f00_0000_0000;
pub const START: Pc = Pc::new(3, 0x100);
pub const SLOT: Slot = Slot { cu: 2, simd: 1, index: 3 };

pub const LOOP: &str = "
    copy:
    s_load_dword s0, s[0:1], 0x0 // copy.hip:3
    s_waitcnt lgkmcnt(0)
    global_load_dword v1, v0, s[0:1] // load.h:7 -> copy.hip:5
    s_waitcnt vmcnt(0)
    v_add_u32 v0, 4, v0
    s_barrier
    s_cbranch_scc1 65531
    s_endpgm";

pub fn library(assembly: &str) -> CodeLibrary {
    let mut library = CodeLibrary::default();
    library.add_listing(Listing::from_assembly(START, assembly));
    library
}

/// A trace in which the code is loaded and its kernel launched.
pub fn launched(generation: Generation) -> TraceWriter {
    let mut trace = TraceWriter::new(generation, SLOT);
    trace.push(Cycles(0), TraceEvent::Load { id: CodeObjectId(3), base: BASE, bytes: 0x1000 });
    trace.push(
        Cycles(0),
        TraceEvent::Launch { entry: BASE + START.address, workgroup_size: 64, resources: [0; 2] },
    );
    trace
}

/// One wave that starts at cycle 100 and does one of `steps` every 100 cycles.
pub fn one_wave(generation: Generation, steps: &[TraceEvent]) -> Vec<u8> {
    let mut trace = launched(generation);
    let all = [TraceEvent::WaveStart(SLOT)]
        .into_iter()
        .chain(steps.iter().copied())
        .chain([TraceEvent::WaveEnd(SLOT)]);
    all.zip(1..).for_each(|(event, step)| trace.push(Cycles(100 * step), event));
    trace.finish()
}

pub fn simulated(simulation: Simulation, assembly: &str) -> Vec<u8> {
    simulation.run(&Listing::from_assembly(START, assembly).functions()[0])
}

pub fn run(trace: &[u8], library: &CodeLibrary) -> (Collected, Health) {
    let mut collected = Collected::default();
    let health =
        decode("test.att".as_ref(), &mut &trace[..], library, &mut collected, &|_| ()).unwrap();
    (collected, health)
}

/// The mnemonic of each instruction of the first wave, or `?`.
pub fn mnemonics(collected: &Collected) -> Vec<&str> {
    let lines = collected.waves[0]
        .instructions
        .iter()
        .map(|record| collected.listing.get(record.id.index()));
    lines.map(|line| line.map_or("?", |line| line.instruction.opcode())).collect()
}

/// Writes a capture with a `code.json` for `assembly`, and one engine for each of `traces`.
pub fn write_capture(folder: &Path, assembly: &str, traces: &[Vec<u8>]) {
    fs::create_dir_all(folder).unwrap();
    let listing = Listing::from_assembly(START, assembly);
    let mut rows = Vec::new();
    for function in listing.functions() {
        let name = (format!("; {}", function.name()), String::new(), function.start);
        let lines = function
            .instructions
            .iter()
            .map(|it| (it.text().to_owned(), it.source.to_string(), it.pc));
        for (text, source, pc) in [name].into_iter().chain(lines) {
            rows.push((text, 0, rows.len(), source, pc.object, pc.address));
        }
    }
    fs::write(folder.join("code.json"), serde_json::json!({ "code": rows }).to_string()).unwrap();
    for (engine, trace) in traces.iter().enumerate() {
        fs::write(folder.join(format!("my_run_9_shader_engine_{engine}_4.att")), trace).unwrap();
    }
}

pub fn find(folder: &Path) -> (Vec<Dispatch>, Vec<Note>) {
    let mut notes = Vec::new();
    let inventory = wavelens_inputs::Inventory::take(&[folder]).unwrap();
    (find_dispatches(&inventory, &mut notes), notes)
}
