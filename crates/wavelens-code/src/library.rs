//! All the code of one profiled process.

use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use wavelens_core::{CodeObjectId, Gpu, Note, Pc};
use wavelens_inputs::InputFile;

use crate::builds::Builds;
use crate::elf::has_name_table;
use crate::{
    CodeObject, Error, Function, Listing, ListingCache, NameTable, NameTables, Resources, Symbol,
    notes,
};

/// A code object that is opened when it is first needed.
struct LazyObject {
    file: InputFile,
    opened: OnceLock<Result<CodeObject, Error>>,
    has_name_table: OnceLock<bool>,
}

impl LazyObject {
    fn new(file: InputFile) -> Self {
        Self { file, opened: OnceLock::new(), has_name_table: OnceLock::new() }
    }

    fn get(&self) -> Option<&CodeObject> {
        self.opened.get_or_init(|| CodeObject::open(&self.file)).as_ref().ok()
    }

    fn name_table(&self) -> Option<&NameTable> {
        let has_one = *self.has_name_table.get_or_init(|| has_name_table(&self.file));
        has_one.then(|| self.get()?.name_table())?
    }
}

type SpareListing = OnceLock<Result<Arc<Listing>, Error>>;

/// What stands in for missing code, once it has been held against the trace.
#[derive(Default)]
pub struct Verified {
    /// The functions that fit the trace, at their places in it.
    pub code: Listing,
    /// The GPU that they were built for.
    pub gpu: Option<&'static Gpu>,
    /// Whether the trace contradicts the object without an id, which then serves no longer.
    pub refuses_unnumbered: bool,
}

/// A traced function as the builds complete it, and what there is to say of that.
type Completed = (Arc<Function>, Option<Note>);

/// Code objects by id, and listings for the code that has none. Threads may share it.
#[derive(Default)]
pub struct CodeLibrary {
    objects: BTreeMap<CodeObjectId, LazyObject>,
    /// Stands in for every id that has no object.
    unnumbered: Option<LazyObject>,
    load_bases: BTreeMap<u64, CodeObjectId>,
    listings: Vec<Listing>,
    /// Each is opened when the objects first fail to serve.
    spare_listings: Vec<(InputFile, SpareListing)>,
    opened_spares: ListingCache,
    /// Those that came without their code object.
    name_tables: NameTables,
    functions: Mutex<HashMap<Pc, Option<Arc<Function>>>>,
    no_disassembler: OnceLock<Note>,
    builds: OnceLock<Arc<Builds>>,
    completed: Mutex<BTreeMap<Pc, Completed>>,
    verified: OnceLock<Verified>,
}

impl CodeLibrary {
    /// Adds the code object in `file`. Without an `id`, it serves any id that has no object.
    ///
    /// The profiler names code that it did not save by a URI; that gives a note and is skipped.
    pub fn add_object(
        &mut self,
        id: Option<CodeObjectId>,
        file: impl Into<InputFile>,
    ) -> Result<(), Note> {
        let file = file.into();
        let name = file.to_string();
        if name.starts_with("memory://") || name.starts_with("file://") {
            return Err(notes::object_is_uri(&name));
        }
        if !file.location().is_file() {
            return Err(notes::no_such_object(&name));
        }
        match id {
            Some(id) => self.objects.insert(id, LazyObject::new(file)),
            None => self.unnumbered.replace(LazyObject::new(file)),
        };
        Ok(())
    }

    /// Says that the object `id` was loaded at `base`, which places absolute addresses.
    pub fn add_load_base(&mut self, id: CodeObjectId, base: u64) {
        self.load_bases.insert(base, id);
    }

    /// Adds a listing. It serves code that has no object, and any code if there is no LLVM.
    pub fn add_listing(&mut self, listing: Listing) {
        self.add_name_tables(listing.name_tables().clone());
        self.listings.push(listing);
    }

    /// Adds the listing in `file`, for code whose object is missing or cannot be disassembled.
    pub fn add_spare_listing(&mut self, file: InputFile) {
        self.spare_listings.push((file, OnceLock::new()));
    }

    /// Lets `builds` give functions the source lines and resources that they lack. Only the first
    /// call counts.
    pub fn offer_builds(&self, builds: Arc<Builds>) {
        _ = self.builds.set(builds);
    }

    /// Says what stands in for missing code. Only the first call counts.
    pub fn settle(&self, verified: Verified) {
        if verified.refuses_unnumbered {
            self.functions.lock().unwrap_or_else(PoisonError::into_inner).clear();
        }
        _ = self.verified.set(verified);
    }

    /// The file of the object without an id, unless the trace has contradicted it.
    pub fn unnumbered_file(&self) -> Option<&InputFile> {
        Some(&self.stand_in()?.file)
    }

    fn stand_in(&self) -> Option<&LazyObject> {
        self.unnumbered
            .as_ref()
            .filter(|_| self.verified.get().is_none_or(|it| !it.refuses_unnumbered))
    }

    /// Adds the names of markers, for code whose object is not here or has none.
    pub fn add_name_tables(&mut self, tables: NameTables) {
        self.name_tables.0.extend(tables.0);
    }

    /// The names of all markers. An object without an id is taken to be each of those that `ran`.
    pub fn name_tables(&self, ran: impl IntoIterator<Item = CodeObjectId>) -> NameTables {
        let is_unplaced = |id: &_| *id != CodeObjectId::ABSOLUTE && !self.objects.contains_key(id);
        let unplaced = ran.into_iter().filter(is_unplaced);
        let stand_ins = unplaced.filter_map(|id| Some((id, self.stand_in()?)));
        let objects = self.objects.iter().map(|(&id, object)| (id, object)).chain(stand_ins);
        let mut tables = self.name_tables.clone();
        tables
            .0
            .extend(objects.filter_map(|(id, object)| Some((id, object.name_table()?.clone()))));
        tables
    }

    /// Whether it has no code at all.
    pub fn is_empty(&self) -> bool {
        let mut listings = self.listings.iter().chain(self.verified.get().map(|it| &it.code));
        let lists_nothing = listings.all(|listing| listing.functions().is_empty());
        self.objects.is_empty() && self.stand_in().is_none() && lists_nothing
    }

    /// The code object numbered `id`. One that cannot be read is left to [`Self::notes`].
    pub fn object(&self, id: CodeObjectId) -> Option<&CodeObject> {
        let stand_in = self.stand_in().filter(|_| id != CodeObjectId::ABSOLUTE);
        self.objects.get(&id).or(stand_in)?.get()
    }

    /// The processor that the code at `pc` was built for, as far as that can be told.
    pub fn gpu_at(&self, pc: Pc) -> Option<&'static Gpu> {
        let object = self.object(self.place(pc).object);
        let built_for = object.map(CodeObject::gpu).or_else(|| self.verified.get()?.gpu);
        built_for.or_else(|| self.listings.iter().find_map(Listing::gpu))
    }

    /// `pc` as an object and an ELF address, if it is absolute and a load base covers it.
    pub fn place(&self, pc: Pc) -> Pc {
        let placed = || {
            let (base, &object) = self.load_bases.range(..=pc.address).next_back()?;
            let address = pc.address - base;
            self.object(object)?.symbol_at(address).map(|_| Pc { object, address })
        };
        if pc.object == CodeObjectId::ABSOLUTE { placed().unwrap_or(pc) } else { pc }
    }

    /// The start and the mangled name of the function that holds `pc`. Nothing is disassembled.
    pub fn symbol_at(&self, pc: Pc) -> Option<(Pc, Option<&str>)> {
        let pc = self.place(pc);
        match self.in_object(pc) {
            Some((_, symbol)) => {
                Some((Pc { address: symbol.address, ..pc }, symbol.name.as_deref()))
            }
            None => {
                self.in_listing(pc).map(|function| (function.start, function.symbol.as_deref()))
            }
        }
    }

    /// The function that holds `pc`, disassembled on the first call. If there is neither a
    /// disassembler nor a listing for it, that is left to [`Self::notes`].
    pub fn function_at(&self, pc: Pc) -> Option<Arc<Function>> {
        let own = self.own_function_at(pc)?;
        let Some(builds) = self.builds.get().filter(|_| self.in_verified(pc).is_none()) else {
            return Some(own);
        };
        let mut completed = self.completed.lock().unwrap_or_else(PoisonError::into_inner);
        let (function, _) = completed.entry(own.start).or_insert_with(|| {
            let (function, note) = builds.complete(&own).unzip();
            (function.flatten().map_or(own, Arc::new), note)
        });
        Some(Arc::clone(function))
    }

    /// What the kernel at `pc` needs to run, if its object or its build is at hand.
    pub fn resources_at(&self, pc: Pc) -> Option<Resources> {
        match self.in_object(pc) {
            Some((object, symbol)) => object.kernel(symbol).cloned(),
            None => self.function_at(pc)?.kernel.clone(),
        }
    }

    fn own_function_at(&self, pc: Pc) -> Option<Arc<Function>> {
        let pc = self.place(pc);
        let Some((object, symbol)) = self.in_object(pc) else {
            return self.in_listing(pc).cloned();
        };
        let start = Pc { address: symbol.address, ..pc };
        let make = || match object.disassemble(pc.object, symbol) {
            Ok(function) => Some(function),
            Err(error) => {
                let Some(listed) = self.in_listing(start).filter(|listed| listed.start == start)
                else {
                    self.no_disassembler.get_or_init(|| notes::no_disassembler(&error));
                    return None;
                };
                Some(object.function(pc.object, symbol, listed.instructions.clone()))
            }
        };
        let mut functions = self.functions.lock().unwrap_or_else(PoisonError::into_inner);
        functions.entry(start).or_insert_with(|| make().map(Arc::new)).clone()
    }

    /// Whether some code that was asked for could not be disassembled.
    pub fn lacks_disassembler(&self) -> bool {
        self.no_disassembler.get().is_some()
    }

    /// What was wrong with the files that have been opened so far.
    pub fn notes(&self) -> Vec<Note> {
        let opened = self.objects.values().chain(&self.unnumbered).filter_map(|o| o.opened.get());
        let notes = opened.flat_map(|object| match object {
            Ok(object) => object.notes().to_vec(),
            Err(error) => vec![notes::code_object_skipped(error)],
        });
        let unusable =
            self.spare_listings.iter().filter_map(|(_, opened)| opened.get()?.as_ref().err());
        let skipped = unusable.map(|error| notes::code_file_skipped(error));
        let completed = self.completed.lock().unwrap_or_else(PoisonError::into_inner);
        let of_builds = self.builds.get().into_iter().flat_map(|builds| builds.notes());
        let of_builds = of_builds.chain(completed.values().filter_map(|(_, note)| note.as_ref()));
        notes
            .chain(skipped)
            .chain(self.no_disassembler.get().into_iter().chain(of_builds).cloned())
            .collect()
    }

    fn in_verified(&self, pc: Pc) -> Option<&Arc<Function>> {
        self.verified.get()?.code.function_at(pc)
    }

    fn in_object(&self, pc: Pc) -> Option<(&CodeObject, &Symbol)> {
        let object = self.object(pc.object)?;
        Some((object, object.symbol_at(pc.address)?))
    }

    fn in_listing(&self, pc: Pc) -> Option<&Arc<Function>> {
        if let Some(function) = self.in_verified(pc) {
            return Some(function);
        }
        // An absolute address is better placed in an object, which knows its function.
        let spares = self.spare_listings.iter().filter(|_| pc.object != CodeObjectId::ABSOLUTE);
        let spares =
            spares.flat_map(|(file, opened)| opened.get_or_init(|| self.opened_spares.open(file)));
        self.listings
            .iter()
            .chain(spares.map(Arc::as_ref))
            .find_map(|listing| listing.function_at(pc))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn uris_and_missing_files_are_skipped_with_a_note() {
        let mut library = CodeLibrary::default();
        for name in [
            "memory://7#offset=0x1000&size=64",
            "file:///bin/sh",
            "file:///a&offset=1&size=2",
            "gone.out",
        ] {
            let note = library.add_object(Some(CodeObjectId(1)), name).unwrap_err();
            assert!(note.message.starts_with(name), "{note:?}");
        }
        assert!(library.is_empty());
    }
}
