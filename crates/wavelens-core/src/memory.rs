//! Keeps what has been read, for later questions about the same files.

use std::any::{Any, TypeId};
use std::collections::{BTreeMap, HashMap};
use std::fmt::{self, Debug};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

/// What an entry costs besides its value and its key.
const ENTRY_BYTES: usize = 256;

/// Values by their type and a key. Past its limit, those that were used longest ago are dropped.
///
/// The default keeps nothing and costs nothing. Clones share their values.
#[derive(Clone, Default)]
pub struct Memory {
    store: Option<Arc<Mutex<Store>>>,
    scope: u64,
}

/// The scope, the value's type, and the `Debug` form of all that the value depends on.
type Key = (u64, TypeId, Arc<str>);

struct Entry {
    value: Arc<dyn Any + Send + Sync>,
    bytes: usize,
    last_use: u64,
}

#[derive(Default)]
struct Store {
    entries: HashMap<Key, Entry>,
    by_use: BTreeMap<u64, Key>,
    clock: u64,
    bytes: usize,
    max_bytes: usize,
}

impl Store {
    fn tick(&mut self) -> u64 {
        self.clock += 1;
        self.clock
    }

    fn remove(&mut self, key: &Key) {
        if let Some(entry) = self.entries.remove(key) {
            self.by_use.remove(&entry.last_use);
            self.bytes -= entry.bytes;
        }
    }
}

impl Memory {
    /// One that keeps about `max_bytes` at most.
    pub fn new(max_bytes: usize) -> Self {
        Self {
            store: Some(Arc::new(Mutex::new(Store { max_bytes, ..Store::default() }))),
            scope: 0,
        }
    }

    /// An empty one that shares this one's limit.
    pub fn new_scope(&self) -> Self {
        Self { store: self.store.clone(), scope: self.lock().map_or(0, |mut it| it.tick()) }
    }

    /// A number that no other scope under the same limit has.
    pub fn scope(&self) -> u64 {
        self.scope
    }

    /// Whether it keeps anything.
    pub fn is_on(&self) -> bool {
        self.store.is_some()
    }

    /// What all scopes under its limit hold.
    pub fn bytes(&self) -> usize {
        self.lock().map_or(0, |store| store.bytes)
    }

    /// Drops the values of this scope.
    pub fn clear(&self) {
        let Some(mut store) = self.lock() else { return };
        let own = Vec::from_iter(store.entries.keys().filter(|it| it.0 == self.scope).cloned());
        own.iter().for_each(|key| store.remove(key));
    }

    /// The value that was put under `key`.
    pub fn get<T: Any + Send + Sync>(&self, key: impl Debug) -> Option<Arc<T>> {
        let key = self.is_on().then(|| self.key::<T>(key))?;
        let mut store = self.lock()?;
        let now = store.tick();
        let entry = store.entries.get_mut(&key)?;
        let (value, before) = (entry.value.clone(), std::mem::replace(&mut entry.last_use, now));
        let key = store.by_use.remove(&before)?;
        store.by_use.insert(now, key);
        value.downcast().ok()
    }

    /// Keeps `value`, which takes about `bytes`, unless it alone is over the limit.
    pub fn put<T: Any + Send + Sync>(&self, key: impl Debug, value: Arc<T>, bytes: usize) {
        let key = self.key::<T>(key);
        let bytes = bytes + key.2.len() + ENTRY_BYTES;
        let Some(mut store) = self.lock().filter(|store| bytes <= store.max_bytes) else { return };
        store.remove(&key);
        while store.bytes + bytes > store.max_bytes
            && let Some((_, oldest)) = store.by_use.pop_first()
        {
            store.remove(&oldest);
        }
        let last_use = store.tick();
        store.bytes += bytes;
        store.by_use.insert(last_use, key.clone());
        store.entries.insert(key, Entry { value, bytes, last_use });
    }

    /// A copy of the value under `key`, which is made first if there is none. Errors are not kept.
    pub fn get_or_make<T: Any + Clone + Send + Sync, E>(
        &self,
        key: impl Debug,
        bytes: impl FnOnce(&T) -> usize,
        make: impl FnOnce() -> Result<T, E>,
    ) -> Result<T, E> {
        if let Some(kept) = self.get::<T>(&key) {
            return Ok(T::clone(&kept));
        }
        let value = make()?;
        if self.is_on() {
            self.put(key, Arc::new(value.clone()), bytes(&value));
        }
        Ok(value)
    }

    fn key<T: Any>(&self, key: impl Debug) -> Key {
        (self.scope, TypeId::of::<T>(), format!("{key:?}").into())
    }

    fn lock(&self) -> Option<MutexGuard<'_, Store>> {
        Some(self.store.as_ref()?.lock().unwrap_or_else(PoisonError::into_inner))
    }
}

/// Always the same, so that options which hold a memory can be keys.
impl Debug for Memory {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Memory")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_value_that_was_used_longest_ago_goes_first() {
        let memory = Memory::new(25_000);
        let put = |key: u8| memory.put(key, Arc::new(key), 10_000);
        let kept = || Vec::from_iter((1..=4).filter(|key| memory.get::<u8>(key).is_some()));
        put(1);
        put(2);
        assert_eq!(memory.get(1), Some(Arc::new(1_u8)));
        put(3);
        assert_eq!(kept(), [1, 3]);
        memory.put(4, Arc::new(4_u8), 30_000);
        assert_eq!(kept(), [1, 3]);
        assert!(memory.bytes() <= 25_000);
    }

    #[test]
    fn scopes_and_types_have_keys_of_their_own() {
        let shared = Memory::new(1 << 20);
        let (first, second) = (shared.new_scope(), shared.new_scope());
        first.put("key", Arc::new(1_u8), 1);
        assert_eq!((first.get::<u16>("key"), second.get::<u8>("key")), (None, None));
        second.put("key", Arc::new(2_u8), 1);
        first.clear();
        assert_eq!((first.get::<u8>("key"), second.get("key")), (None, Some(Arc::new(2_u8))));
    }
}
