//! Gives instructions their addresses, branches their targets, and cuts the code into functions.

use std::collections::HashMap;
use std::sync::Arc;

use wavelens_core::{Generation, Gpu};

use super::expand::Expander;
use super::model::{Assembly, AssemblyError, AssemblyFunction, AssemblyInstruction};
use super::reader::{Item, Reader};
use super::statements::statements;
use super::symbols::Symbols;
use crate::class::Class;
use crate::instruction::{Instruction, implied_generation, implied_gpu};

/// A kernel's register counts name those of its callees, so they take a few rounds to settle.
const SETTLING_ROUNDS: usize = 8;

impl Assembly {
    /// Reads `text`. Unless that names its processor, it is for `gpu`.
    pub fn parse(text: &str, gpu: Option<&'static Gpu>) -> Result<Self, AssemblyError> {
        Self::parse_including(text, gpu, &|name| Err(format!("there is no file `{name:.60}`")))
    }

    /// The same, where `include` gives the text of each file that it names, or the reason for none.
    pub fn parse_including(
        text: &str,
        gpu: Option<&'static Gpu>,
        include: &dyn Fn(&str) -> Result<String, String>,
    ) -> Result<Self, AssemblyError> {
        let (statements, metadata) = statements(text)?;
        let mut reader = Reader::new(metadata, gpu);
        Expander::new(&mut reader, include).run(&statements, 0)?;
        drop(statements);
        let code = reader.items.iter().filter_map(|item| match item {
            Item::Instruction { instruction, .. } => Some(instruction),
            _ => None,
        });
        let gpu = reader.gpu.or_else(|| implied_gpu(code.clone()));
        let generation = gpu.map_or_else(|| implied_generation(code), |gpu| gpu.generation);
        let metadata = std::mem::take(&mut reader.metadata);
        let mut assembly = Self { gpu, metadata, ..Self::default() };
        let (labels, references) = assembly.place(&mut reader, generation);
        assembly.link(&labels, references)?;
        assembly.functions.retain(|function| !function.instructions.is_empty());
        assembly.describe(reader);
        Ok(assembly)
    }

    /// Returns the addresses of each label, and the instructions that name one.
    fn place(&mut self, reader: &mut Reader, generation: Generation) -> (Labels, Vec<Reference>) {
        let (mut labels, mut references) = (Labels::new(), Vec::new());
        let (mut address, mut padding) = (0_u64, 0..0);
        let open = |name| AssemblyFunction { name, instructions: Vec::new(), descriptor: None };
        let (mut function, nop) = (open(None), Instruction::parse("s_nop 0"));
        for item in std::mem::take(&mut reader.items) {
            match item {
                Item::Label(name) => {
                    let is_first = function.name.is_none() && function.instructions.is_empty();
                    if reader.functions.contains(&name) || is_first && !name.starts_with(".L") {
                        self.functions
                            .push(std::mem::replace(&mut function, open(Some(name.clone()))));
                        padding = 0..0;
                    }
                    labels.entry(name).or_default().push(address);
                }
                Item::Alignment(bytes) => {
                    padding = address..address.next_multiple_of(bytes);
                    address = padding.end;
                }
                Item::Data(bytes) => (address, padding) = (address + bytes, 0..0),
                Item::Instruction { line, instruction, source } => {
                    // The assembler pads with `s_nop`, which runs where it lies inside a function.
                    let filler = |address| AssemblyInstruction {
                        address,
                        size: 4,
                        instruction: nop.clone(),
                        source: Arc::default(),
                    };
                    function
                        .instructions
                        .extend(std::mem::take(&mut padding).step_by(4).map(filler));
                    if !instruction.class().is_known() {
                        self.unknown_opcodes.entry(instruction.opcode().to_owned()).or_insert(line);
                    }
                    let is_unlinked = instruction.class() == Class::Branch
                        && instruction.target_offset().is_none();
                    if is_unlinked || instruction.operand_text().contains("(.L") {
                        references.push((line, self.functions.len(), function.instructions.len()));
                    }
                    let size = instruction.size(generation);
                    function.instructions.push(AssemblyInstruction {
                        address,
                        size,
                        instruction,
                        source,
                    });
                    address += u64::from(size);
                }
            }
        }
        self.functions.push(function);
        (labels, references)
    }

    fn link(&mut self, labels: &Labels, references: Vec<Reference>) -> Result<(), AssemblyError> {
        let addresses =
            Symbols(labels.iter().map(|(name, at)| (name.clone(), at[0] as i64)).collect());
        for (line, function, index) in references {
            let AssemblyInstruction { address, instruction, .. } =
                &mut self.functions[function].instructions[index];
            let operands = instruction.operand_text();
            if instruction.class() != Class::Branch {
                // A long branch adds the distance between two labels to the program counter.
                *instruction = Instruction::parse(&format!(
                    "{} {}",
                    instruction.opcode(),
                    addresses.resolve(operands)
                ));
            } else if let Some(target) = label_address(labels, operands, *address) {
                instruction.lead_to(target.wrapping_sub(*address) as i64);
            } else if !operands.contains('[') && !instruction.opcode().contains("join") {
                return Err(AssemblyError::at(
                    line,
                    format!("`{:.60}` names no label of this file", instruction.text()),
                ));
            }
        }
        Ok(())
    }

    fn describe(&mut self, Reader { mut symbols, descriptors, deferred, .. }: Reader) {
        for _ in 0..SETTLING_ROUNDS {
            for (name, expression) in &deferred {
                let value = symbols.evaluate(expression);
                symbols.0.extend(value.map(|value| (name.clone(), value)));
            }
        }
        for function in &mut self.functions {
            let fields = function.name.as_ref().and_then(|name| descriptors.get(name));
            let value = |(name, expression): (&String, &String)| {
                Some((name.clone(), symbols.evaluate(expression)?))
            };
            function.descriptor = fields.map(|fields| fields.iter().filter_map(value).collect());
        }
    }
}

/// The addresses of each label. Only a number can label several.
type Labels = HashMap<String, Vec<u64>>;
/// An instruction's line, its function, and its index there.
type Reference = (usize, usize, usize);

/// `1b` is the nearest label `1` before `from`, and `1f` the nearest after it.
fn label_address(labels: &Labels, name: &str, from: u64) -> Option<u64> {
    if let Some(addresses) = labels.get(name.trim_matches(['"', '<', '>'])) {
        return addresses.first().copied();
    }
    let addresses = labels.get(name.strip_suffix(['b', 'f'])?)?;
    let after = addresses.partition_point(|&address| address <= from);
    addresses.get(after.checked_sub(usize::from(name.ends_with('b')))?).copied()
}
