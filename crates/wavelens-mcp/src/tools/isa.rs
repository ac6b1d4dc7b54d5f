//! The tool `isa`.

use std::num::NonZeroUsize;

use anyhow::{Context, bail, ensure};
use schemars::JsonSchema;
use serde::Deserialize;
use wavelens_api::Capture;
use wavelens_api::hotspots::Place;
use wavelens_api::isa::{Function, Isa, IsaQuery, LaunchHints, ListedInstruction};
use wavelens_core::{Gpu, KernelSelector, counted};
use wavelens_output::isa;
use wavelens_output::table::Table;

use super::shared::KERNEL;
use crate::answer::answer;
use crate::call::Call;
use crate::ids::Identity;
use crate::state::State;
use crate::tool::Tool;

const DEFAULT_FUNCTIONS: usize = 20;
const DEFAULT_INSTRUCTIONS: usize = 41;

/// Judges compiled code with no GPU and no profile. Of several kernels it gives a table, worst first.
/// Of one it gives the registers, spills, LDS, occupancy limit, loops and findings, and on request
/// the assembly.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Arguments {
    /// A code object, assembly, a HIP program or library, or a folder of them such as Triton's cache.
    path: String,
    #[schemars(description = KERNEL)]
    kernel: Option<String>,
    /// Only the code for this processor, such as gfx942.
    gpu: Option<String>,
    /// List the assembly around this address, such as 0x1a40.
    around: Option<String>,
    /// List all of the kernel's assembly.
    #[serde(default)]
    listing: bool,
    /// So many kernels in the table (default 20), or instructions with `around` (default 41).
    top: Option<NonZeroUsize>,
    /// Find the loops and findings of every kernel of a large library, however long that takes.
    #[serde(default)]
    all: bool,
    /// The work-items of a workgroup, where the kernel does not fix them.
    #[schemars(range(min = 1, max = 1024))]
    workgroup_size: Option<u32>,
    /// All LDS of a workgroup, where the launch adds to the kernel's.
    lds_bytes: Option<u32>,
}

fn identity(function: &Function) -> Identity {
    let Function { name, file, gpu, address, .. } = function;
    (name.clone(), Some(format!("{file} {gpu:?} {address}")))
}

impl Tool for Arguments {
    const NAME: &str = "isa";

    fn answer(self, state: &State) -> anyhow::Result<String> {
        let choice = state.ids.choose(self.kernel.as_deref());
        let (query, capture) = (self.query(choice.selector.clone())?, state.open(&self.path, &[])?);
        let mut result = capture.isa(&query)?;
        choice.narrow(&mut result.functions, identity);
        let [function] = &mut result.functions[..] else { return Ok(self.table(result, state)) };

        let mut page = Vec::new();
        isa::write_text(&mut page, function, capture.compiled_file_count() > 1)?;
        let mut next = Vec::new();
        if self.listing || self.around.is_some() {
            let instructions = instructions_of(function, &capture, query)?;
            if self.around.is_some() {
                page.clear();
            }
            self.write_listing(&mut page, &instructions)?;
        } else if function.instruction_count.is_some() {
            let call = self.again().with("kernel", self.kernel.clone());
            let place = function.findings.iter().find_map(|it| Some(it.place.pc?.address));
            next.extend(place.map(|it| call.clone().with("around", format!("{it:#x}"))));
            next.push(call.with("listing", true));
        }
        Ok(answer(&result.notes, &String::from_utf8(page)?, &next))
    }
}

impl Arguments {
    fn query(&self, functions: KernelSelector) -> anyhow::Result<IsaQuery> {
        let gpu = |name| Gpu::named(name).context("`gpu`: give a processor such as gfx942");
        let (workgroup_size, lds_bytes) = (self.workgroup_size, self.lds_bytes);
        let is_possible = workgroup_size.is_none_or(|size| (1..=1024).contains(&size));
        ensure!(is_possible, "`workgroup_size` must be from 1 to 1024");
        Ok(IsaQuery {
            functions,
            gpu: self.gpu.as_deref().map(gpu).transpose()?,
            no_listing: true,
            is_brief: !self.all,
            launch: LaunchHints { workgroup_size, lds_bytes },
            ..IsaQuery::default()
        })
    }

    fn again(&self) -> Call {
        let call = Call::new(Self::NAME).with("path", &*self.path).with("gpu", self.gpu.clone());
        call.with("workgroup_size", self.workgroup_size).with("lds_bytes", self.lds_bytes)
    }

    fn table(&self, mut result: Isa, state: &State) -> String {
        let (all, top) = (result.functions.len(), self.top.map_or(DEFAULT_FUNCTIONS, Into::into));
        result.rank();
        result.functions.truncate(top);
        let ids = Vec::from_iter(result.functions.iter().map(|it| state.ids.of(identity(it))));
        let table =
            Table::of(&ids).text("id", |id| id).build().beside(isa::ranked_table(&result, false));
        let mut page = format!("{}, worst first. ", counted(all, "function"));
        page += "Give one's id as `kernel` for its loops, findings and assembly.\n";
        page += &table.to_text();
        page.extend((all > top).then(|| format!("  and {} more; raise `top`", all - top)));
        let first = ids.first().map(|id| self.again().with("kernel", &**id));
        answer(&result.notes, &page, first.as_slice())
    }

    fn write_listing(&self, page: &mut Vec<u8>, all: &[ListedInstruction]) -> anyhow::Result<()> {
        let Some(around) = &self.around else { return Ok(isa::write_listing(page, all)?) };
        let Ok(Place::Address(address)) = around.parse() else {
            bail!("`around`: write an address such as 0x1a40");
        };
        let at = all.iter().position(|it| it.address == address);
        let at = at.ok_or_else(|| wavelens_api::Error::NoSuchPlace(around.clone()))?;
        let count = self.top.map_or(DEFAULT_INSTRUCTIONS, Into::into);
        let rest = &all[at.saturating_sub(count / 2)..];
        let shown = &rest[..count.min(rest.len())];
        let heading = format!(
            "{} of {} around {address:#x}; raise `top` for more\n",
            shown.len(),
            counted(all.len(), "instruction")
        );
        page.extend(heading.bytes());
        Ok(isa::write_listing(page, shown)?)
    }
}

/// Lists the functions of its name one at a time, as a cache may hold thousands.
fn instructions_of(
    function: &Function,
    capture: &Capture,
    query: IsaQuery,
) -> anyhow::Result<Vec<ListedInstruction>> {
    let (mut found, functions) = (None, KernelSelector::new(&function.symbol));
    capture.stream_isa(&IsaQuery { functions, no_listing: false, ..query }, |other| {
        if identity(&other) == identity(function) {
            found = other.instructions;
        }
        Ok(())
    })?;
    found.context("it cannot be disassembled; a call without `around` and `listing` says why")
}
