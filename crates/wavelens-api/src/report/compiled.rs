//! Code that never ran. A study lets its listings go, so those of the page are read again.

use std::collections::HashMap;
use std::sync::Arc;

use wavelens_analysis::{CompiledLoop, Instruction, Kernel, Loop, Profile};
use wavelens_code::{Depth, Inspection, LaunchHints, compiled_files, read_modules};

use crate::Capture;
use crate::isa::Function;

/// Finds the code of each of `kernels`, and hands `take` its key, what `isa` says of it, and its
/// listing as a profile without costs.
pub fn read(
    capture: &Capture,
    kernels: Vec<(usize, &Kernel)>,
    mut take: impl FnMut(usize, Function, Profile),
) {
    let mut wanted = HashMap::<_, Vec<_>>::new();
    kernels.into_iter().for_each(|it| wanted.entry(it.1.symbol.clone()).or_default().push(it));
    for file in compiled_files(&capture.inventory) {
        if wanted.is_empty() {
            return;
        }
        // The study has a note for each file that cannot be read.
        let _ = read_modules(file, None, |module| {
            for entry in &module.entries {
                let Some(builds) = wanted.get_mut(&entry.symbol) else { continue };
                let is_this = |(_, kernel): &mut (usize, &Kernel)| {
                    let resources = kernel.code.as_ref().and_then(|it| it.resources.as_ref());
                    (kernel.gpu, resources) == (module.target.gpu, entry.kernel.as_ref())
                };
                let Some((key, _)) = builds.extract_if(.., is_this).next() else { continue };
                if builds.is_empty() {
                    wanted.remove(&entry.symbol);
                }
                let inspection =
                    Inspection::new(&module, entry, LaunchHints::default(), Depth::SourceLines);
                let Some(code) = inspection.function.clone() else { continue };
                let function = Function::inspected(&module, entry, inspection, false);
                let profile = without_costs(&code, &function.loops);
                take(key, function, profile);
            }
            Ok::<_, wavelens_code::Error>(())
        });
    }
}

fn without_costs(code: &wavelens_code::Function, loops: &[CompiledLoop]) -> Profile {
    let name = Arc::<str>::from(code.name());
    let instructions = code.instructions.iter().map(|it| Instruction {
        pc: Some(it.pc),
        isa: it.instruction.clone(),
        source: it.source.clone(),
        function: name.clone(),
        ..Instruction::default()
    });
    let loops = loops.iter().filter_map(|it| {
        let instructions = (code.index_at(it.begin)?..=code.index_at(it.end)?).collect();
        Some(Loop { instructions, depth: it.depth, ..Loop::default() })
    });
    Profile { instructions: instructions.collect(), loops: loops.collect(), ..Profile::default() }
}
