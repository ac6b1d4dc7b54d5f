//! Compiled functions: resources, occupancy, loops, findings and listing.

use std::collections::HashMap;
use std::io::{self, Write};

use wavelens_api::isa::{
    CompiledLoop, Function, Isa, Limiter, ListedInstruction, LoopLimiter, NextStep, Occupancy,
    Resources,
};
use wavelens_api::schema::VERSION;
use wavelens_api::{Frame, Source};
use wavelens_core::counted;
use wavelens_core::number::grouped;

use crate::escape::terminal;
use crate::names::{ShortNames, place_words};
use crate::page::{Markup, Page};

use crate::table::Table;

const NAME_WIDTH: usize = 40;

/// `4 of 8 waves per SIMD, limited by VGPRs; 8 fewer VGPRs would allow 5`
pub(crate) fn occupancy_limit(occupancy: &Occupancy, is_exact: bool) -> String {
    let mut text =
        String::from(if is_exact { "" } else { "at most " }) + &occupancy_sentence(occupancy);
    text.extend(occupancy.next_step.iter().map(|step| format!("; {}", next_step_sentence(step))));
    text
}

fn occupancy_sentence(occupancy: &Occupancy) -> String {
    let waves =
        format!("{} of {} waves per SIMD", occupancy.waves_per_simd, occupancy.max_waves_per_simd);
    if occupancy.waves_per_simd == f64::from(occupancy.max_waves_per_simd) {
        return waves;
    }
    let limiters: Vec<_> = occupancy.limiters.iter().copied().map(Limiter::name).collect();
    format!("{waves}, limited by {}", limiters.join(" and "))
}

fn next_step_sentence(step: &NextStep) -> String {
    let fewer = |count: u32, what| (count > 0).then(|| counted(grouped(count), what));
    let savings = [
        fewer(step.fewer_vgprs, "fewer VGPR"),
        fewer(step.fewer_sgprs, "fewer SGPR"),
        fewer(step.fewer_lds_bytes, "fewer LDS byte"),
    ];
    format!(
        "{} would allow {}",
        savings.into_iter().flatten().collect::<Vec<_>>().join(" and "),
        step.waves_per_simd
    )
}

fn registers(kernel: &Resources) -> String {
    let mut text = counted(kernel.vgprs, "VGPR");
    text.extend(
        kernel
            .agprs
            .filter(|&agprs| agprs > 0)
            .map(|agprs| format!(" ({})", counted(agprs, "AGPR"))),
    );
    text.extend(kernel.sgprs.map(|sgprs| format!(", {}", counted(sgprs, "SGPR"))));
    text + &match (kernel.vgpr_spills, kernel.sgpr_spills) {
        (Some(0), Some(0)) => "; no spills".into(),
        (Some(vgprs), Some(sgprs)) => {
            format!("; {} and {} spilled", counted(vgprs, "VGPR"), counted(sgprs, "SGPR"))
        }
        _ => "; spills not recorded".into(),
    }
}

fn write_resources(page: &mut Page, function: &Function, kernel: &Resources) {
    page.field("registers", &registers(kernel));
    let lds = function.lds_bytes.map(|bytes| format!("{} bytes per workgroup", grouped(bytes)));
    page.field(
        "LDS",
        lds.as_deref().unwrap_or("unknown, as the launch sets it (give --lds-bytes)"),
    );
    let stack = if kernel.has_dynamic_stack { ", and a stack of unknown size" } else { "" };
    page.field("scratch", &format!("{} bytes per work-item{stack}", grouped(kernel.scratch_bytes)));
    if let Some(size) = function.workgroup_size {
        let is_assumed = function.is_workgroup_size_assumed;
        let assumed = if is_assumed { " (assumed; give --workgroup-size)" } else { "" };
        let (lanes, waves) = (kernel.wave_size, counted(size.div_ceil(kernel.wave_size), "wave"));
        page.field("workgroup", &format!("{size} work-items in {waves} of {lanes}{assumed}"));
    }
    let occupancy = function.occupancy.as_ref().map(|it| occupancy_limit(it, lds.is_some()));
    page.field("occupancy", occupancy.as_deref().unwrap_or("not known for this GPU"));
}

fn least_cycles(found: &CompiledLoop) -> String {
    let limiter = match found.limiter {
        LoopLimiter::Matrix => "matrix",
        LoopLimiter::Valu => "vector",
        LoopLimiter::Issue => "issue",
    };
    format!("{} ({limiter})", grouped(found.min_cycles))
}

fn loop_table(loops: &[CompiledLoop]) -> Table {
    let indent = |it: &CompiledLoop| ". ".repeat(it.depth as usize - 1);
    Table::of(loops)
        .text("addresses", |it| format!("{}{:#x}-{:#x}", indent(it), it.begin, it.end))
        .number("instructions", |it| it.instructions)
        .number("matrix", |it| it.matrix_instructions)
        .number("vector", |it| it.vector_instructions)
        .number("memory", |it| it.memory_instructions)
        .number("LDS", |it| it.lds_instructions)
        .number("global B", |it| grouped(it.global_bytes))
        .number("LDS B", |it| grouped(it.lds_bytes))
        .text("least cycles", least_cycles)
        .build()
}

/// One row for each function. `is_whole` keeps names and paths at their full length.
pub fn ranked_table(isa: &Isa, is_whole: bool) -> Table {
    // A file for each GPU, as `hipcc --save-temps` leaves them, says no more than the GPU does.
    let mut files = HashMap::new();
    let has_files =
        isa.functions.iter().any(|it| *files.entry(it.gpu).or_insert(&it.file) != &it.file);
    let mut names = ShortNames::default();
    let file = |it: &Function| {
        // Triton's folders have long hashes for names, and the files in them the kernel's.
        let mut parts = it.file.rsplit(['/', '\\']);
        let name = parts.next().filter(|name| !name.starts_with(&format!("{}.", it.name)));
        let short = name.or(parts.next()).unwrap_or(&it.file);
        if is_whole { it.file.clone() } else { short.chars().take(12).collect() }
    };
    Table::of(&isa.functions)
        .text("function", |it| {
            if is_whole { it.name.clone() } else { names.shorten(&it.name, NAME_WIDTH) }
        })
        .when(has_files || is_whole, |table| table.text("in", file))
        .when(isa.gpu.is_none() || is_whole, |table| table.text("GPU", |it| it.gpu))
        .number("VGPRs", |it| it.kernel.as_ref().map(|it| it.vgprs))
        .number("spills", |it| it.kernel.as_ref().and_then(|it| it.vgpr_spills))
        .number("LDS", |it| it.lds_bytes)
        .number("waves", |it| it.occupancy.as_ref().map(|it| it.waves_per_simd))
        .number("cycles", |it| it.main_loop.map(|at| it.loops[at].min_cycles))
        .text("findings", |it| {
            let unknown = it.instruction_count.is_none().then_some("(not disassembled)");
            Vec::from_iter(it.findings.iter().map(|it| it.rule).chain(unknown)).join(" ")
        })
        .build()
}

/// The size, the resources and the loops of `function`.
pub fn describe(page: &mut Page, function: &Function, with_file: bool) {
    let kind = if function.kernel.is_some() { "kernel" } else { "function" };
    let gpu = function.gpu.unwrap_or("GPU not known");
    let size = function.instruction_count.map(|it| counted(grouped(it as u64), "instruction"));
    let size = size.as_deref().unwrap_or("not disassembled,");
    page.field(kind, &format!("{gpu}, {size} at {:#x}", function.address));
    function.kernel.iter().for_each(|kernel| write_resources(page, function, kernel));
    if with_file {
        page.verbatim("file", &function.file);
    }
    page.section("Loops, for one wave's iteration", &loop_table(&function.loops));
}

/// One function for a terminal.
pub fn write_text(out: &mut dyn Write, function: &Function, with_file: bool) -> io::Result<()> {
    let mut page = Page::new(Markup::Text);
    page.title(&function.name);
    describe(&mut page, function, with_file);
    for finding in &function.findings {
        page.heading(&format!("{}: {}", finding.rule, finding.title));
        place_words(&finding.place).iter().for_each(|place| page.field("at", place));
        page.field("seen", &finding.message);
        page.field("try", &finding.advice);
    }
    page.gap();
    page.write(out)?;
    function.instructions.iter().try_for_each(|instructions| write_listing(out, instructions))
}

/// Instructions for a terminal. A source line is shown where it changes.
pub fn write_listing(out: &mut dyn Write, instructions: &[ListedInstruction]) -> io::Result<()> {
    let mut shown = &Source::default();
    for ListedInstruction { address, text, target, source, .. } in instructions {
        if std::mem::replace(&mut shown, source) != source && !source.frames().is_empty() {
            let stack = Vec::from_iter(source.frames().iter().map(Frame::short)).join(" -> ");
            writeln!(out, "  ; {}", terminal(&stack))?;
        }
        let target = target.map(|target| format!("  ; to {target:#x}")).unwrap_or_default();
        writeln!(out, "  {address:#8x}  {}{target}", terminal(text))?;
    }
    writeln!(out)
}

/// One row for each instruction of `function`.
pub fn csv_table(function: &Function) -> Table {
    Table::of(function.instructions.iter().flatten())
        .text("symbol", |_| function.symbol.as_ref())
        .number("address", |it| it.address)
        .text("instruction", |it| &it.text)
        .text("source", |it| it.source.to_string())
        .build()
}

/// Writes the JSON of a result a function at a time, as a library's may not fit in memory.
#[derive(Default)]
pub struct JsonStream {
    has_begun: bool,
}

impl JsonStream {
    /// Adds a function.
    pub fn push(&mut self, out: &mut dyn Write, function: &Function) -> io::Result<()> {
        match std::mem::replace(&mut self.has_begun, true) {
            false => write!(out, "{{\n  \"schema\": {VERSION},\n  \"functions\": [")?,
            true => write!(out, ",")?,
        }
        let text = serde_json::to_string_pretty(function)?;
        text.lines().try_for_each(|line| {
            out.write_all(b"\n    ").and_then(|()| out.write_all(line.as_bytes()))
        })
    }

    /// Adds the rest of the result, after at least one function.
    pub fn finish(self, out: &mut dyn Write, rest: &Isa) -> io::Result<()> {
        let mut rest = serde_json::to_value(rest)?;
        rest.as_object_mut().and_then(|keys| keys.remove("functions"));
        writeln!(out, "\n  ],{}", &serde_json::to_string_pretty(&rest)?[1..])
    }
}
