//! Gives viewer folders their code. Those with the same listing share one library.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rayon::prelude::*;
use wavelens_code::{CodeLibrary, Listing, ListingCache, NameTables};
use wavelens_core::Note;
use wavelens_inputs::InputFile;

use super::code::{is_code, name_tables};
use crate::viewer::Folder;

pub(super) struct Libraries<'a> {
    /// The code that lies beside no trace.
    loose: &'a [InputFile],
    /// By listing, and by the folder that gave the names of markers if the listing has none.
    known: BTreeMap<(*const Listing, Option<PathBuf>), Arc<CodeLibrary>>,
}

impl<'a> Libraries<'a> {
    pub fn new(loose: &'a [InputFile]) -> Self {
        Self { loose, known: BTreeMap::new() }
    }

    /// The library of `folder`, which is loaded and really lies in `above`.
    pub fn of(&mut self, folder: &Folder, above: &Path, notes: &mut Vec<Note>) -> Arc<CodeLibrary> {
        let (listing, files) = (folder.listing(), &folder.files);
        let lacks_names = folder.has_shader_data() && listing.name_tables().0.is_empty();
        let own = lacks_names.then(|| name_tables(&files.files(is_code), notes)).flatten();
        let place =
            lacks_names.then(|| if own.is_some() { files.location() } else { above }.into());
        let library = self.known.entry((Arc::as_ptr(listing), place)).or_insert_with(|| {
            let elsewhere = || -> Option<NameTables> {
                let above = files.parent().map(|above| above.files(is_code)).unwrap_or_default();
                [&above, self.loose].into_iter().find_map(|files| name_tables(files, notes))
            };
            let mut library = CodeLibrary::default();
            library.add_listing(Listing::clone(listing));
            let names = lacks_names.then(|| own.or_else(elsewhere)).flatten();
            library.add_name_tables(names.unwrap_or_default());
            Arc::new(library)
        });
        Arc::clone(library)
    }
}

/// `files` without those that list the same code as an earlier one.
pub(super) fn distinct_listings(mut files: Vec<InputFile>) -> Vec<InputFile> {
    if files.len() > 1 {
        let (cache, mut seen) = (ListingCache::default(), HashSet::new());
        let opened: Vec<_> = files.par_iter().map(|file| cache.open(file).ok()).collect();
        let mut opened = opened.iter();
        files.retain(|_| {
            opened.next().and_then(Option::as_ref).is_none_or(|it| seen.insert(Arc::as_ptr(it)))
        });
    }
    files
}
