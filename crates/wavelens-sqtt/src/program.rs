//! The instructions that one engine's waves have reached.

use std::ops::Range;
use std::sync::Arc;

use wavelens_code::{Function, ListedInstruction};
use wavelens_core::Generation;

use crate::InstructionId;

/// The functions that waves have entered so far, with their instructions numbered in one range.
/// A copy is cheap, and stays as it is when the original grows.
#[derive(Clone)]
pub struct Program {
    generation: Generation,
    /// Each with the number of its first instruction, in the order of those numbers.
    functions: Arc<Vec<(usize, Arc<Function>)>>,
}

impl Program {
    pub(crate) fn new(generation: Generation) -> Self {
        Self { generation, functions: Arc::default() }
    }

    /// Returns the number of its first instruction.
    pub(crate) fn add(&mut self, function: Arc<Function>) -> usize {
        let first = self.instruction_count();
        Arc::make_mut(&mut self.functions).push((first, function));
        first
    }

    /// The family of the GPU that ran it.
    pub fn generation(&self) -> Generation {
        self.generation
    }

    /// The number of instructions.
    pub fn instruction_count(&self) -> usize {
        self.functions.last().map_or(0, |(first, function)| first + function.instructions.len())
    }

    /// The functions, each with the indices of its instructions.
    pub fn functions(&self) -> impl Iterator<Item = (Range<usize>, &Arc<Function>)> {
        self.functions
            .iter()
            .map(|(first, function)| (*first..first + function.instructions.len(), function))
    }

    /// The instructions from index `first` on. A sink extends its own tables with these.
    pub fn instructions_from(&self, first: usize) -> impl Iterator<Item = &ListedInstruction> {
        let functions = &self.functions[self.function_index(first).unwrap_or(0)..];
        functions.iter().flat_map(move |(at, function)| {
            function.instructions.iter().skip(first.saturating_sub(*at))
        })
    }

    /// The function that holds the instruction `id`, and that instruction.
    pub fn instruction(&self, id: InstructionId) -> Option<(&Arc<Function>, &ListedInstruction)> {
        let (first, function) = &self.functions[self.function_index(id.index())?];
        Some((function, function.instructions.get(id.index() - first)?))
    }

    fn function_index(&self, id: usize) -> Option<usize> {
        self.functions.partition_point(|(first, _)| *first <= id).checked_sub(1)
    }
}
