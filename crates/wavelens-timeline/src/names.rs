//! Stores each distinct name once.

use std::ops::Index;

use foldhash::HashMap;
use wavelens_inputs::InputFile;

/// Stands for one of the names of a trace.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct NameId(pub(crate) u32);

impl NameId {
    pub(crate) fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Names {
    ids: HashMap<Box<[u8]>, NameId>,
    texts: Vec<Box<str>>,
}

impl Names {
    /// About how much memory they take.
    pub fn bytes(&self) -> usize {
        self.texts.iter().map(|text| 2 * (text.len() + 32)).sum()
    }

    pub fn intern(&mut self, name: &str) -> NameId {
        self.find(name.as_bytes()).unwrap_or_else(|| {
            let id = NameId(self.texts.len() as u32);
            self.ids.insert(name.as_bytes().into(), id);
            self.texts.push(name.into());
            id
        })
    }

    /// Takes bytes, so that a name seen before need not be checked for UTF-8 again.
    #[inline]
    pub fn find(&self, name: &[u8]) -> Option<NameId> {
        self.ids.get(name).copied()
    }

    /// Every name, in the order of [`NameId::index`].
    pub fn iter(&self) -> impl ExactSizeIterator<Item = &str> {
        self.texts.iter().map(|text| &**text)
    }
}

impl Index<NameId> for Names {
    type Output = str;

    fn index(&self, id: NameId) -> &str {
        &self.texts[id.index()]
    }
}

/// The last part of `path`, as results and notes show it.
pub(crate) fn file_name(file: &InputFile) -> String {
    file.path().file_name().unwrap_or_default().to_string_lossy().into_owned()
}
