//! Reads labels, directives and instructions, once macros have been expanded.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Arc;

use wavelens_core::Gpu;

use super::model::{AssemblyError, SourceLine};
use super::statements::{Statement, split_word};
use super::symbols::{Symbols, split_name};
use crate::instruction::Instruction;
use crate::operands::operands;

/// Code is aligned to 256 bytes, and data seldom to more than a page.
const LARGEST_ALIGNMENT_BITS: i64 = 12;

/// What lies in the code sections, in order.
pub(super) enum Item {
    Label(String),
    Instruction {
        line: usize,
        instruction: Instruction,
        source: Arc<[SourceLine]>,
    },
    /// Padding up to a multiple of so many bytes.
    Alignment(u64),
    /// So many bytes that are no instructions.
    Data(u64),
}

#[derive(Default)]
pub(super) struct Reader {
    pub symbols: Symbols,
    pub gpu: Option<&'static Gpu>,
    pub items: Vec<Item>,
    pub metadata: String,
    /// The labels that are known to begin a function.
    pub functions: HashSet<String>,
    /// By kernel, the expression of each field of its descriptor.
    pub descriptors: HashMap<String, BTreeMap<String, String>>,
    /// The symbols whose expressions name others that come later.
    pub deferred: Vec<(String, String)>,
    open_descriptor: Option<String>,
    is_in_data: bool,
    /// The same for the sections that `.previous` and `.popsection` go back to.
    was_in_data: bool,
    pushed: Vec<bool>,
    /// The end of a block that is passed over.
    skipping_until: Option<&'static str>,
    files: HashMap<i64, Arc<str>>,
    source: Arc<[SourceLine]>,
}

/// The label that `text` begins with, and the rest. `llvm-objdump` writes `00001600 <name>:`.
fn split_label(text: &str) -> Option<(&str, &str)> {
    let (name, rest) = match split_name(text) {
        ("", rest) => rest.strip_prefix('"')?.split_once('"')?,
        (_, rest) if rest.starts_with(" <") => rest[2..].rsplit_once('>')?,
        both => both,
    };
    Some((name, rest.trim_start().strip_prefix(':')?.trim_start()))
}

impl Reader {
    pub fn new(metadata: String, gpu: Option<&'static Gpu>) -> Self {
        Self { metadata, gpu, ..Self::default() }
    }

    pub fn take(&mut self, statement: &Statement<'_>) -> Result<(), AssemblyError> {
        let (mut text, line) = (&*statement.text, statement.line);
        if let Some(end) = self.skipping_until {
            self.skipping_until = (text != end).then_some(end);
            return Ok(());
        } else if text.contains("file format elf")
            || text.starts_with("Disassembly of ")
            || text == "..."
        {
            return Ok(());
        }
        while let Some((name, rest)) = split_label(text) {
            // `llvm-objdump --symbolize-operands` calls a branch's target `L` and a number.
            let is_local = name.strip_prefix('L').is_some_and(|it| it.parse::<u32>().is_ok());
            if text.contains(" <") && !is_local && !name.starts_with("label_") {
                self.functions.insert(name.to_owned());
            }
            self.items.extend((!self.is_in_data).then(|| Item::Label(name.to_owned())));
            text = rest;
        }
        let (word, rest) = split_name(text);
        let rest = rest.trim_start();
        match rest.strip_prefix('=') {
            _ if text.is_empty() => {}
            Some(value) => self.define(word, value),
            None if word.starts_with('.') => {
                self.directive(word, rest, statement.comment)
                    .map_err(|cause| AssemblyError::at(line, cause))?;
            }
            None if self.is_in_data => {}
            None => self.instruction(text, line)?,
        }
        Ok(())
    }

    fn instruction(&mut self, text: &str, line: usize) -> Result<(), AssemblyError> {
        let (opcode, rest) = split_word(text);
        let is_word = opcode.starts_with(|c: char| c.is_ascii_alphabetic())
            && opcode.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        let count = |brackets: [char; 2]| rest.matches(brackets).count();
        if !is_word {
            return Err(AssemblyError::at(
                line,
                format!("`{text:.60}` is no label, directive or instruction"),
            ));
        } else if count(['[', '(']) != count([']', ')']) {
            return Err(AssemblyError::at(
                line,
                format!("`{text:.60}` has a bracket without a partner"),
            ));
        }
        let instruction = Instruction::parse(&format!(
            "{} {}",
            opcode.to_ascii_lowercase(),
            self.symbols.resolve(rest)
        ));
        self.items.push(Item::Instruction { line, instruction, source: self.source.clone() });
        Ok(())
    }

    fn define(&mut self, name: &str, expression: &str) {
        match self.value(expression) {
            Some(value) => _ = self.symbols.0.insert(name.to_owned(), value),
            None => self.deferred.push((name.to_owned(), expression.to_owned())),
        }
    }

    fn directive(&mut self, word: &str, rest: &str, comment: &str) -> Result<(), String> {
        let (first, others) = rest.split_once(',').unwrap_or((rest, ""));
        let first = first.trim().trim_matches('"');
        let number = |text| self.symbols.evaluate(text);
        let item = match word {
            ".p2align" | ".p2alignl" => number(first)
                .map(|bits| Item::Alignment(1 << bits.clamp(0, LARGEST_ALIGNMENT_BITS))),
            ".align" | ".balign" => number(first)
                .map(|bytes| Item::Alignment(bytes.clamp(1, 1 << LARGEST_ALIGNMENT_BITS) as u64)),
            ".long" | ".int" => Some(Item::Data(4 * operands(rest).count() as u64)),
            ".quad" => Some(Item::Data(8 * operands(rest).count() as u64)),
            ".fill" => {
                let size = operands(others).next().and_then(number).unwrap_or(1);
                number(first)
                    .map(|count| Item::Data(u64::from(count as u16) * u64::from(size as u8)))
            }
            _ => None,
        };
        self.items.extend(item.filter(|_| !self.is_in_data));
        match word {
            ".set" | ".equ" | ".equiv" => self.define(first, others),
            ".text" | ".data" | ".rodata" | ".bss" => self.enter(word != ".text"),
            ".section" => self.enter(!first.starts_with(".text")),
            ".pushsection" => {
                self.pushed.push(self.is_in_data);
                self.enter(!first.starts_with(".text"));
            }
            ".popsection" => self.is_in_data = self.pushed.pop().unwrap_or(self.is_in_data),
            ".previous" => self.enter(self.was_in_data),
            ".error" | ".err" => {
                return Err(format!("the file refuses to be assembled: {rest:.100}"));
            }
            ".type" if others.contains("function") => _ = self.functions.insert(first.to_owned()),
            ".globl" | ".global" | ".amdgpu_hsa_kernel" => {
                _ = self.functions.insert(first.to_owned())
            }
            ".size" if !self.is_in_data => self.source = Arc::default(),
            ".amdgcn_target" => self.target(first)?,
            ".amdhsa_kernel" => {
                self.functions.insert(first.to_owned());
                self.descriptors.insert(first.to_owned(), BTreeMap::new());
                self.open_descriptor = Some(first.to_owned());
            }
            ".end_amdhsa_kernel" => self.open_descriptor = None,
            ".amd_kernel_code_t" => self.skipping_until = Some(".end_amd_kernel_code_t"),
            ".file" => self.file(rest),
            ".loc" => self.locate(rest, comment),
            ".incbin" if !self.is_in_data => {
                return Err(
                    "`.incbin` is not followed; assemble the file, and give the object".into()
                );
            }
            _ => {
                let descriptor =
                    self.open_descriptor.as_ref().and_then(|it| self.descriptors.get_mut(it));
                if let (Some(descriptor), Some(field)) = (descriptor, word.strip_prefix(".amdhsa_"))
                {
                    descriptor.insert(field.to_owned(), rest.to_owned());
                }
            }
        }
        Ok(())
    }

    fn enter(&mut self, is_data: bool) {
        self.was_in_data = std::mem::replace(&mut self.is_in_data, is_data);
    }

    /// The value of an expression, which may ask which GPU it is assembled for.
    pub fn value(&mut self, text: &str) -> Option<i64> {
        let version =
            self.gpu.filter(|_| text.contains("_generation_") || text.contains("_version_"));
        // As in `gfx90a`, the last two digits are hexadecimal.
        let digits = version.and_then(|gpu| gpu.name.strip_prefix("gfx"));
        if let Some((major, rest)) = digits.map(|it| it.split_at(it.len() - 2)) {
            for (names, digits, radix) in [
                ([".amdgcn.gfx_generation_number", ".option.machine_version_major"], major, 10),
                ([".amdgcn.gfx_generation_minor", ".option.machine_version_minor"], &rest[..1], 16),
                (
                    [".amdgcn.gfx_generation_stepping", ".option.machine_version_stepping"],
                    &rest[1..],
                    16,
                ),
            ] {
                let value = i64::from_str_radix(digits, radix).ok()?;
                self.symbols.0.extend(names.map(|name| (name.to_owned(), value)));
            }
        }
        self.symbols.evaluate(text)
    }

    /// `amdgcn-amd-amdhsa--gfx942:xnack-`
    fn target(&mut self, triple: &str) -> Result<(), String> {
        let name = triple.find("gfx").and_then(|at| triple[at..].split([':', '+']).next());
        let unknown = || format!("`{triple:.60}` names no GPU that wavelens knows");
        self.gpu = Some(name.and_then(Gpu::named).ok_or_else(unknown)?);
        Ok(())
    }

    /// `.file 1 "folder" "name"`, or with the whole path in one string.
    fn file(&mut self, text: &str) {
        let Some(number) = self.symbols.evaluate(split_word(text).0) else { return };
        let mut strings = text.split('"').skip(1).step_by(2);
        let path = match (strings.next().unwrap_or_default(), strings.next()) {
            (folder, Some(name)) if !name.starts_with('/') && !folder.is_empty() => {
                format!("{folder}/{name}")
            }
            (path, name) => name.unwrap_or(path).to_owned(),
        };
        self.files.insert(number, path.into());
    }

    /// `.loc 1 7 3 ; dot.h:7:3 @[ gemm.hip:41:9 ]`, whose comment has the rest of the inline stack.
    fn locate(&mut self, text: &str, comment: &str) {
        let mut numbers = text.split_ascii_whitespace().map_while(|it| it.parse::<u32>().ok());
        let file = numbers.next().and_then(|number| self.files.get(&number.into()));
        let own = file.cloned().zip(numbers.next()).map(|(file, line)| SourceLine { file, line });
        let callers = comment.split("@[ ").skip(1).filter_map(|place| {
            let (place, _column) = place.trim_end_matches([' ', ']']).rsplit_once(':')?;
            let (name, line) = place.rsplit_once(':')?;
            let whole = self.files.values().filter(|path| path.ends_with(name)).min();
            Some(SourceLine {
                file: whole.cloned().unwrap_or_else(|| name.into()),
                line: line.parse().ok()?,
            })
        });
        let source = Vec::from_iter(own.into_iter().chain(callers));
        if *self.source != *source {
            self.source = source.into();
        }
    }
}
