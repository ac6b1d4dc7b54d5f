//! A column of text as an Arrow dictionary array.
//!
//! Arrow's own builder would hash and compare the text of every row, and a kernel's name can take
//! kilobytes. Shared text is known here by its address.

use std::sync::Arc;

use arrow_array::builder::StringBuilder;
use arrow_array::types::UInt32Type;
use arrow_array::{DictionaryArray, UInt32Array};
use foldhash::HashMap;

#[derive(Default)]
pub(super) struct Texts {
    indices: Vec<u32>,
    dictionary: StringBuilder,
    by_text: HashMap<Box<str>, u32>,
    /// Holding the text keeps its address from being used again.
    by_address: HashMap<usize, (u32, Arc<str>)>,
}

impl Texts {
    /// Returns the size of the dictionary.
    pub fn push(&mut self, text: &str) -> usize {
        let index = self.index_of(text);
        self.indices.push(index);
        self.dictionary.values_slice().len()
    }

    /// As [`Self::push`].
    #[inline]
    pub fn push_shared(&mut self, text: &Arc<str>) -> usize {
        let known = self.by_address.get(&text.as_ptr().addr()).map(|&(index, _)| index);
        let index = known.unwrap_or_else(|| self.remember_address(text));
        self.indices.push(index);
        self.dictionary.values_slice().len()
    }

    #[cold]
    fn remember_address(&mut self, text: &Arc<str>) -> u32 {
        let index = self.index_of(text);
        self.by_address.insert(text.as_ptr().addr(), (index, Arc::clone(text)));
        index
    }

    fn index_of(&mut self, text: &str) -> u32 {
        self.by_text.get(text).copied().unwrap_or_else(|| {
            let index = self.by_text.len() as u32;
            self.by_text.insert(text.into(), index);
            self.dictionary.append_value(text);
            index
        })
    }

    /// Hands over the rows, with a null for each level of 0, and forgets them.
    pub fn take(&mut self, levels: Option<&[i16]>) -> DictionaryArray<UInt32Type> {
        let mut indices = self.indices.drain(..);
        let keys: UInt32Array = match levels {
            Some(levels) => {
                levels.iter().map(|&level| if level == 0 { None } else { indices.next() }).collect()
            }
            None => Vec::from_iter(indices).into(),
        };
        self.by_text.clear();
        self.by_address.clear();
        DictionaryArray::new(keys, Arc::new(self.dictionary.finish()))
    }
}
