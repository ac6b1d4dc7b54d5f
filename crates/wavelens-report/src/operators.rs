//! A run's GPU time by shape, module and step, in the words of `ops` and with the figures to draw.

use std::collections::{BTreeMap, HashMap};

use schemars::JsonSchema;
use serde::Serialize;
use wavelens_api::digest::{GpuTime, millis};
use wavelens_api::ops::{OperatorTable, Row, StepPart};
use wavelens_api::report::{Grouped, Groupings, MOST_BARS};
use wavelens_core::Note;
use wavelens_output::ops::blocks;
use wavelens_output::page::Block;

const MOST_SHAPES: usize = 500;
/// A module with less of the GPU time would be too thin to see, even after a zoom.
const LEAST_MODULE_SHARE: f64 = 1e-5;

#[derive(Serialize, JsonSchema)]
pub(crate) struct Operators {
    shapes: Shapes,
    modules: Modules,
}

#[derive(Serialize, JsonSchema)]
struct Shapes {
    blocks: Vec<Block>,
    notes: Vec<Note>,
    /// One for each row of the table.
    rows: Vec<Shape>,
    memory_gbps: Option<u32>,
    /// By data type.
    matrix_gflops: BTreeMap<&'static str, f64>,
}

#[derive(Serialize, JsonSchema)]
struct Shape {
    name: String,
    /// Its costs, and the table of its kernels.
    kernels: Vec<Block>,
    dot: Option<Dot>,
}

/// A place on the roofline.
#[derive(Serialize, JsonSchema)]
struct Dot {
    flops_per_byte: f64,
    gflops: f64,
    dtype: Option<&'static str>,
    pct_of_roof: Option<f64>,
    time_pct: f64,
}

#[derive(Serialize, JsonSchema)]
struct Modules {
    blocks: Vec<Block>,
    notes: Vec<Note>,
    gpu_ms: f64,
    /// Each comes before those inside it.
    tree: Vec<Module>,
}

#[derive(Serialize, JsonSchema)]
struct Module {
    depth: usize,
    name: String,
    gpu_ms: f64,
    calls: u64,
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "StepSplits")]
pub(crate) struct Steps {
    blocks: Vec<Block>,
    /// One for each row of the table.
    rows: Vec<StepSplit>,
    /// How many there are, in the table or not.
    all: usize,
}

#[derive(Serialize, JsonSchema)]
struct StepSplit {
    name: String,
    split: GpuTime,
    parts: Vec<StepPart>,
}

impl Operators {
    /// `kernels` are the names of the page's. None if the rows would only repeat them.
    pub fn of<'a>(all: &Groupings, kernels: impl Iterator<Item = &'a str>) -> Option<Self> {
        let mut kinds = all.shapes.table.rows.iter().filter_map(|it| Some(it.shape.as_ref()?.kind));
        kinds.find(|kind| !matches!(*kind, "kernel" | "collective"))?;
        // A row does not tell which of several kernels of one name it ran.
        let mut places = HashMap::new();
        for (at, name) in kernels.enumerate() {
            places.entry(name).and_modify(|place| *place = None).or_insert(Some(at));
        }
        let shapes = Shapes::of(&all.shapes, |name| *places.get(name)?);
        Some(Self { shapes, modules: Modules::of(&all.modules) })
    }
}

impl Shapes {
    fn of(Grouped { table, notes }: &Grouped, place: impl Fn(&str) -> Option<usize>) -> Self {
        let rows = &table.rows[..MOST_SHAPES.min(table.rows.len())];
        let shape = |row: &Row| Shape {
            name: blocks::shape_name(row),
            kernels: blocks::of_shape(row, &place),
            dot: Dot::of(row, table),
        };
        let shapes = rows.iter().filter_map(|row| row.shape.as_ref());
        Self {
            blocks: blocks::of_rows(table, rows),
            notes: notes.clone(),
            rows: rows.iter().map(shape).collect(),
            memory_gbps: table.roof.map(|roof| roof.memory_gbps),
            matrix_gflops: shapes.filter_map(|it| it.dtype.zip(it.peak_gflops)).collect(),
        }
    }
}

impl Dot {
    fn of(row: &Row, all: &OperatorTable) -> Option<Self> {
        let shape = row.shape.as_ref()?;
        let flops_per_byte = shape.flops? as f64 / shape.bytes? as f64;
        Some(Self {
            flops_per_byte: flops_per_byte.is_normal().then_some(flops_per_byte)?,
            gflops: shape.tflops? * 1e3,
            dtype: shape.dtype,
            pct_of_roof: shape.pct_of_roof,
            time_pct: 100.0 * millis(row.own) / millis(all.gpu),
        })
    }
}

impl Modules {
    fn of(Grouped { table, notes }: &Grouped) -> Self {
        let (gpu_ms, folded) = (millis(table.gpu), wavelens_output::ops::fold(&table.rows));
        let tree = folded.iter().map(|it| Module {
            depth: it.depth(),
            name: it.label(),
            gpu_ms: millis(it.gpu),
            calls: it.calls,
        });
        // No module is longer than the one around it, so what is kept is still a tree.
        let tree = tree.filter(|it| it.gpu_ms >= LEAST_MODULE_SHARE * gpu_ms).collect();
        Self { blocks: blocks::of_head(table), notes: notes.clone(), gpu_ms, tree }
    }
}

impl Steps {
    /// Of more steps than the page has bars, each bar keeps its longest.
    pub fn of(table: &OperatorTable) -> Option<Self> {
        let per_bar = Some(table.rows.len().div_ceil(MOST_BARS)).filter(|&it| it > 0)?;
        let host = |row: &&Row| row.step.as_ref().map(|step| step.host);
        let longest = table.rows.chunks(per_bar).filter_map(|it| it.iter().max_by_key(host));
        let kept = Vec::from_iter(longest.cloned());
        let blocks = blocks::of_steps(table, &kept);
        let rows = kept.into_iter().map(|Row { name, step, .. }| {
            let step = step.unwrap_or_default();
            StepSplit { name, split: step.split, parts: step.parts }
        });
        Some(Self { blocks, rows: rows.collect(), all: table.rows.len() })
    }
}
