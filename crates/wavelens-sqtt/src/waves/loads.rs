//! Where code objects were loaded, from the markers that the profiler writes into the trace.

use std::collections::{BTreeMap, HashMap};

use wavelens_code::CodeLibrary;
use wavelens_core::{CodeObjectId, Pc};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Load {
    pub id: CodeObjectId,
    pub base: u64,
    pub size: u64,
    /// It was there before the trace began, so it also holds for waves that began before its marker.
    pub is_from_start: bool,
    /// The marker followed the enabling word. rocprofv3 leaves that word out on some engines.
    pub is_announced: bool,
}

/// The address ranges of the loaded code objects.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct LoadMap {
    current: BTreeMap<u64, Load>,
    bases: HashMap<CodeObjectId, u64>,
    from_start: BTreeMap<u64, Load>,
}

fn find(loads: &BTreeMap<u64, Load>, address: u64, needs_announcement: bool) -> Option<Pc> {
    let (_, load) = loads.range(..=address).next_back()?;
    let covers = address - load.base < load.size && (load.is_announced || !needs_announcement);
    covers.then_some(Pc { object: load.id, address: address - load.base })
}

impl LoadMap {
    /// Returns whether the object is new.
    pub(super) fn load(&mut self, load: Load) -> bool {
        let known = self.bases.get(&load.id).and_then(|base| self.current.get(base));
        if known.is_some_and(|known| known.id == load.id && known.is_announced) {
            return false;
        }
        self.bases.insert(load.id, load.base);
        self.current.insert(load.base, load);
        if load.is_from_start {
            self.from_start.insert(load.base, load);
        }
        true
    }

    /// Returns whether the object was there.
    pub(super) fn unload(&mut self, id: CodeObjectId) -> bool {
        self.bases.remove(&id).and_then(|base| self.current.remove(&base)).is_some()
    }

    /// The place of an absolute address at this point of the trace.
    #[inline]
    pub(super) fn pc(&self, address: u64) -> Pc {
        find(&self.current, address, true).unwrap_or(Pc::new(0, address))
    }

    /// `pc`, which a record gave earlier, as the markers seen since then place it.
    pub fn update(&self, pc: Pc) -> Pc {
        let is_absolute = pc.object == CodeObjectId::ABSOLUTE;
        is_absolute.then(|| find(&self.from_start, pc.address, true)).flatten().unwrap_or(pc)
    }

    /// Where `library` has the code of `pc`. If nothing else places it, unannounced markers do.
    pub fn in_library(&self, pc: Pc, library: &CodeLibrary) -> Pc {
        let pc = library.place(self.update(pc));
        if pc.object != CodeObjectId::ABSOLUTE || library.symbol_at(pc).is_some() {
            return pc;
        }
        let hinted = find(&self.current, pc.address, false)
            .or_else(|| find(&self.from_start, pc.address, false));
        hinted.filter(|&hinted| library.symbol_at(hinted).is_some()).unwrap_or(pc)
    }
}
