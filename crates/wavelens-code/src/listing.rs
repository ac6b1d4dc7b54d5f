//! Instructions without their code object: the `code.json` that rocprofv3 writes.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::{Arc, Mutex, PoisonError};

use foldhash::HashMap;
use serde::Deserialize;
use serde::de::{self, IgnoredAny, SeqAccess, Visitor};
use wavelens_core::{Gpu, Pc};
use wavelens_inputs::{InputFile, read_text};
use wavelens_isa::{Instruction, implied_gpu};

use crate::function::LONGEST_INSTRUCTION;
use crate::name_table::StoredTables;
use crate::{Error, Function, ListedInstruction, NameTables, Source};

/// One row of `code.json`, without its totals.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct ListingRow {
    /// An instruction, or `; symbol` ahead of a function.
    pub text: String,
    /// The number that wave files refer to it by.
    pub number: u32,
    /// Its inline stack as text.
    pub source: String,
    /// Its place.
    pub pc: Pc,
}

/// A function, as AMD's Python tools list it. Their rows cannot be relied on for this: they put
/// `_` before a name, and have rows of the same form for branch targets.
#[derive(Deserialize)]
struct NamedPlace {
    name: String,
    codeobj: u64,
    address: u64,
}

impl From<NamedPlace> for ListingRow {
    fn from(NamedPlace { name, codeobj, address }: NamedPlace) -> Self {
        let (text, pc) = (format!("; {name}"), Pc::new(codeobj, address));
        Self { text, number: 0, source: String::new(), pc }
    }
}

impl ListingRow {
    fn name(&self) -> Option<&str> {
        self.text.trim_start().strip_prefix(';').map(str::trim)
    }
}

impl<'de> Deserialize<'de> for ListingRow {
    fn deserialize<D: de::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Cells;
        impl<'de> Visitor<'de> for Cells {
            type Value = ListingRow;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("a row that begins [text, _, line, source, code object, address]")
            }

            fn visit_seq<A: SeqAccess<'de>>(self, mut cells: A) -> Result<ListingRow, A::Error> {
                let short = |length| de::Error::invalid_length(length, &self);
                let text = cells.next_element()?.ok_or_else(|| short(0))?;
                cells.next_element::<IgnoredAny>()?;
                let number = cells.next_element()?.ok_or_else(|| short(2))?;
                let source: Option<String> = cells.next_element()?.ok_or_else(|| short(3))?;
                let object = cells.next_element()?.ok_or_else(|| short(4))?;
                let address = cells.next_element()?.ok_or_else(|| short(5))?;
                while cells.next_element::<IgnoredAny>()?.is_some() {}
                let pc = Pc::new(object, address);
                Ok(ListingRow { text, number, source: source.unwrap_or_default(), pc })
            }
        }
        deserializer.deserialize_seq(Cells)
    }
}

/// A table of instructions, grouped into functions.
#[derive(Clone, Debug, Default)]
pub struct Listing {
    /// In address order.
    functions: Vec<Arc<Function>>,
    numbered: BTreeMap<u32, Pc>,
    name_tables: NameTables,
}

impl Listing {
    /// Reads a `code.json`.
    pub fn open(input: impl Into<InputFile>) -> Result<Self, Error> {
        let (rows, name_tables) = Self::read(&input.into())?;
        Ok(Self { name_tables, ..Self::from_rows(rows) })
    }

    fn read(input: &InputFile) -> Result<(Vec<ListingRow>, NameTables), Error> {
        #[derive(Deserialize)]
        struct File {
            #[serde(deserialize_with = "Option::deserialize")]
            code: Option<Vec<ListingRow>>,
            kernels: Option<Vec<NamedPlace>>,
            #[serde(flatten)]
            tables: StoredTables,
        }
        let file: File = serde_json::from_str(&read_text(input)?)
            .map_err(|cause| Error::Listing { path: input.path().to_owned(), cause })?;
        let mut rows = file.code.unwrap_or_default();
        if let Some(functions) = file.kernels.filter(|functions| !functions.is_empty()) {
            rows.retain(|row| row.name().is_none());
            rows.extend(functions.into_iter().map(ListingRow::from));
        }
        Ok((rows, file.tables.into()))
    }

    /// Builds a listing from rows in any order. Of rows with one address, the last stays.
    pub fn from_rows(rows: impl IntoIterator<Item = ListingRow>) -> Self {
        let mut listing = Self::default();
        let (mut names, mut instructions) = (BTreeMap::new(), BTreeMap::new());
        for row in rows {
            if let Some(name) = row.name() {
                names.insert(row.pc, name.to_owned());
            } else if row.pc != Pc::default() {
                listing.numbered.insert(row.number, row.pc);
                instructions.insert(row.pc, row);
            }
        }
        let mut functions: Vec<Function> = Vec::new();
        let mut rows = instructions.into_values().peekable();
        while let Some(ListingRow { text, source, pc, .. }) = rows.next() {
            let next = rows.peek().map(|next| next.pc).filter(|next| next.object == pc.object);
            let gap = next.map(|next| next.address - pc.address);
            // A wider gap is missing code.
            let size = gap.filter(|&gap| gap <= LONGEST_INSTRUCTION as u64).unwrap_or(4) as u8;
            let (instruction, source) = (Instruction::parse(&text), Source::parse(&source));
            let listed = ListedInstruction { pc, size, instruction, source };
            let head = names.range(Pc { address: 0, ..pc }..=pc).next_back();
            match functions.last_mut() {
                Some(open)
                    if open.start.object == pc.object
                        && head.is_none_or(|(at, _)| *at == open.start) =>
                {
                    open.instructions.push(listed);
                }
                _ => functions.push(Function {
                    start: head.map_or(pc, |(at, _)| *at),
                    symbol: head.map(|(_, name)| name.clone()),
                    instructions: vec![listed],
                    kernel: None,
                }),
            }
        }
        listing.functions = functions.into_iter().map(Arc::new).collect();
        listing
    }

    /// A listing of these `functions`. Of those that start at one place, the first stays.
    pub fn of_functions(mut functions: Vec<Arc<Function>>) -> Self {
        functions.sort_by_key(|function| function.start);
        functions.dedup_by_key(|function| function.start);
        Self { functions, ..Self::default() }
    }

    /// Builds a listing from assembly text, four bytes an instruction from `start` on.
    ///
    /// A line `name:` begins a function, and `// file:line` after an instruction is its source.
    pub fn from_assembly(start: Pc, assembly: &str) -> Self {
        let mut pc = start;
        let lines = assembly.lines().map(str::trim).filter(|line| !line.is_empty());
        Self::from_rows(lines.zip(0..).map(|(line, number)| {
            let (text, source) = line.split_once("// ").unwrap_or((line, ""));
            let mut row =
                ListingRow { text: text.to_owned(), number, source: source.to_owned(), pc };
            match text.strip_suffix(':') {
                Some(name) => row.text = format!("; {name}"),
                None => pc = pc.offset(4),
            }
            row
        }))
    }

    /// Its functions, in address order.
    pub fn functions(&self) -> &[Arc<Function>] {
        &self.functions
    }

    /// The names of the markers in its code objects.
    pub fn name_tables(&self) -> &NameTables {
        &self.name_tables
    }

    /// The function that holds `pc`.
    pub fn function_at(&self, pc: Pc) -> Option<&Arc<Function>> {
        let after = self.functions.partition_point(|function| function.start <= pc);
        let reaches = |function: &&Arc<Function>| {
            function.instructions.last().is_some_and(|last| pc < last.end())
        };
        self.functions[..after].last().filter(reaches)
    }

    /// The place of the instruction whose row has this `number`.
    pub fn numbered(&self, number: u32) -> Option<Pc> {
        self.numbered.get(&number).copied()
    }

    /// The processor, if an instruction gives it away. A listing does not name it.
    pub fn gpu(&self) -> Option<&'static Gpu> {
        let listed = self.functions.iter().flat_map(|function| &function.instructions);
        implied_gpu(listed.map(|it| &it.instruction))
    }
}

/// Opens listings, and gives those that differ only in their totals as one. A capture has a listing
/// for each dispatch, and most of them repeat. Threads may share it.
#[derive(Default)]
pub struct ListingCache(Mutex<HashMap<Vec<ListingRow>, Vec<Arc<Listing>>>>);

impl ListingCache {
    /// As [`Listing::open`].
    pub fn open(&self, input: &InputFile) -> Result<Arc<Listing>, Error> {
        let (rows, name_tables) = Listing::read(input)?;
        let lock = || self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let find = |alike: &Vec<Arc<Listing>>| {
            alike.iter().find(|it| it.name_tables == name_tables).cloned()
        };
        if let Some(known) = lock().get(&rows).and_then(find) {
            return Ok(known);
        }
        let new = Listing { name_tables: name_tables.clone(), ..Listing::from_rows(rows.clone()) };
        let mut known = lock();
        let alike = known.entry(rows).or_default();
        Ok(find(alike).unwrap_or_else(|| Arc::clone(alike.push_mut(Arc::new(new)))))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(json: &str) -> Listing {
        Listing::from_rows(serde_json::from_str::<Vec<ListingRow>>(json).unwrap())
    }

    #[test]
    fn an_instruction_reaches_to_the_next_row() {
        let listing = parse(
            r#"[[" ; k", 0, 0, "k", 2, 256], ["s_load_", 0, 1, "a.py:3", 2, 256, 9, 9],
                ["v_", 0, 2, null, 2, 264], ["s_endpgm", 0, 3, "", 2, 400, 1, 1, 1, 1]]"#,
        );
        let function = listing.function_at(Pc::new(2, 264)).unwrap();
        assert_eq!(
            function.instructions.iter().map(|line| line.size).collect::<Vec<_>>(),
            [8, 4, 4]
        );
        assert_eq!(function.instructions[0].source.to_string(), "a.py:3");
        assert_eq!((listing.numbered(0), listing.numbered(2)), (None, Some(Pc::new(2, 264))));
        assert!(listing.function_at(Pc::new(2, 404)).is_none());
        assert!(listing.function_at(Pc::new(3, 256)).is_none());
    }

    #[test]
    fn absolute_addresses_take_a_name_and_the_last_duplicate_stays() {
        let listing = parse(
            r#"[["; k", 0, 0, "", 0, 4096], ["s_nop 0", 0, 1, "", 0, 4096], ["s_nop 1", 0, 2, "", 0, 4096]]"#,
        );
        let function = listing.function_at(Pc::new(0, 4096)).unwrap();
        assert_eq!((function.name(), function.instructions.len()), ("k".into(), 1));
        assert_eq!(function.instructions[0].text(), "s_nop 1");
    }

    #[test]
    fn each_name_and_each_object_begins_a_function() {
        let listing = parse(
            r#"[["s_nop 0", 0, 1, "", 1, 8], ["; b", 0, 2, "", 1, 12], ["s_nop 0", 0, 3, "", 1, 12],
                ["s_nop 0", 0, 4, "", 2, 16]]"#,
        );
        let names: Vec<_> = listing.functions().iter().map(|function| function.name()).collect();
        assert_eq!(names, ["1 / 0x8", "b", "2 / 0x10"]);
    }

    #[test]
    fn a_list_of_functions_overrules_the_rows_of_names_and_labels() {
        let file = tempfile::NamedTempFile::new().unwrap();
        let json = r#"{"kernels": [{"address": 8, "codeobj": 1, "name": "gemm"}], "code": [
            ["; _gemm", 0, 1, "gemm", 1, 8], ["; _label_a", 0, 2, "", 1, 8], ["s_nop 0", 0, 3, "", 1, 8],
            ["; _label_b", 0, 4, "", 1, 12], ["s_branch 65535", 0, 5, "", 1, 12]]}"#;
        std::fs::write(&file, json).unwrap();
        let listing = Listing::open(file.path()).unwrap();
        let [function] = listing.functions() else { panic!("{listing:?}") };
        assert_eq!((function.name(), function.instructions.len()), ("gemm".into(), 2));
    }

    #[test]
    fn gfx950_is_known_by_its_instructions() {
        let gpu = |text| Listing::from_assembly(Pc::new(1, 0), text).gpu().map(|gpu| gpu.name);
        assert_eq!(gpu("s_waitcnt vmcnt(0)\nv_mfma_scale_f32_16x16x128_f8f6f4"), Some("gfx950"));
        assert_eq!(gpu("s_waitcnt vmcnt(0)\nv_mfma_f32_16x16x16_f16"), None);
    }
}
