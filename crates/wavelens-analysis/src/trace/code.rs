//! What the analyses of an engine need to know of its instructions and kernels.

use std::ops::Range;
use std::sync::Arc;

use wavelens_code::{CodeLibrary, Function};
use wavelens_core::Pc;
use wavelens_isa::{Target, Unit};
use wavelens_sqtt::{Program, Wave};

#[derive(Clone, Copy)]
pub(super) struct Facts {
    pub unit: Unit,
    pub matrix_cycles: u8,
}

pub(super) struct Code<'a> {
    library: &'a CodeLibrary,
    /// By the engine's instruction ids.
    pub instructions: Vec<Facts>,
    /// Each function with its instructions and the kernel that first reached it.
    pub functions: Vec<(Range<usize>, Arc<Function>, usize)>,
    /// The start of each kernel's function, or none for waves without code.
    pub kernels: Vec<Option<Pc>>,
}

impl<'a> Code<'a> {
    pub fn new(library: &'a CodeLibrary) -> Self {
        let (instructions, functions, kernels) = Default::default();
        Self { library, instructions, functions, kernels }
    }

    /// The number of the kernel that `wave` runs, which also gets the functions that are new. For a
    /// later piece that number is `known`.
    pub fn register(&mut self, wave: &Wave, program: &Program, known: Option<usize>) -> usize {
        let kernel = known.unwrap_or_else(|| {
            let first = wave.instructions.first().and_then(|first| program.instruction(first.id));
            let start = first.map(|(function, _)| function.start);
            self.kernels.iter().rposition(|known| *known == start).unwrap_or_else(|| {
                self.kernels.push(start);
                self.kernels.len() - 1
            })
        });
        if self.instructions.len() == program.instruction_count() {
            return kernel;
        }
        for (range, function) in program.functions().skip(self.functions.len()) {
            let target = Target::new(program.generation(), self.library.gpu_at(function.start));
            self.instructions.extend(function.instructions.iter().map(|it| Facts {
                unit: it.instruction.unit(),
                matrix_cycles: it.instruction.matrix_cycles(target).unwrap_or(0) as u8,
            }));
            self.functions.push((range, Arc::clone(function), kernel));
        }
        kernel
    }
}
