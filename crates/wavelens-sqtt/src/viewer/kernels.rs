//! Turns the kernel numbers of `occupancy.json` back into entry points.

use std::collections::{BTreeMap, HashMap};

use wavelens_code::Listing;
use wavelens_core::Pc;

use super::events::Entry;

/// Gives a place to kernels that the folder names but does not list.
const UNLISTED_OBJECT: u64 = u64::MAX;

#[derive(Default)]
pub(crate) struct Kernels {
    entries: HashMap<u32, Pc>,
    /// The number of each entry point, and its symbol if the folder gives one.
    by_entry: HashMap<Pc, (u32, Option<String>)>,
}

/// The place in a label such as `3 / 0x1700`.
fn place(label: &str) -> Option<Pc> {
    let (object, address) = label.split_once(" / 0x")?;
    Some(Pc::new(object.parse().ok()?, u64::from_str_radix(address, 16).ok()?))
}

impl Kernels {
    pub(super) fn new<'a>(
        labels: BTreeMap<u32, String>,
        listing: &Listing,
        events: impl Iterator<Item = &'a Entry>,
    ) -> Self {
        let functions = listing.functions().iter();
        let listed: HashMap<_, _> =
            functions.filter_map(|f| Some((f.symbol.as_deref()?, f.start))).collect();
        let launched: HashMap<_, _> = events.filter_map(Entry::kernel).collect();
        let mut uses: HashMap<&str, u32> = HashMap::new();
        labels.values().for_each(|label| *uses.entry(label).or_default() += 1);

        let mut kernels = Self::default();
        for (&number, label) in labels.iter().filter(|(_, label)| !label.is_empty()) {
            // Code objects can have kernels of one name, which only their launches tell apart.
            let by_launch = launched.get(&number).filter(|_| uses[label.as_str()] > 1);
            let known = place(label).or(by_launch.or(listed.get(label.as_str())).copied());
            let entry = known.unwrap_or(Pc::new(UNLISTED_OBJECT, number.into()));
            kernels.entries.insert(number, entry);
            let symbol = place(label).is_none().then(|| label.clone());
            kernels.by_entry.entry(entry).or_insert((number, symbol));
        }
        kernels
    }

    /// The entry point of the kernel `number`; all zero if it is unknown.
    pub(super) fn entry(&self, number: u32) -> Pc {
        self.entries.get(&number).copied().unwrap_or_default()
    }

    /// The entry points of all its kernels.
    pub fn entries(&self) -> impl Iterator<Item = Pc> {
        self.by_entry.keys().copied()
    }

    pub fn number_at(&self, entry: Pc) -> Option<u32> {
        self.by_entry.get(&entry).map(|&(number, _)| number)
    }

    /// This also knows the kernels whose waves were counted but not traced.
    pub fn symbol_at(&self, entry: Pc) -> Option<&str> {
        self.by_entry.get(&entry)?.1.as_deref()
    }
}
