//! The files of a viewer folder, by name.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

pub(super) struct Files {
    folder: PathBuf,
    by_lowercase_name: OnceLock<HashMap<String, PathBuf>>,
}

impl Files {
    pub fn new(folder: &Path) -> Self {
        let folder = if folder.as_os_str().is_empty() { Path::new(".") } else { folder };
        Self { folder: folder.to_owned(), by_lowercase_name: OnceLock::new() }
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// The regular file `name`, in any letter case. A name that leads out of the folder has none.
    pub fn get(&self, name: &str) -> Option<PathBuf> {
        let exact = self.folder.join(name);
        if Path::new(name).file_name() == Some(name.as_ref()) && exact.is_file() {
            return Some(exact);
        }
        let all = self.by_lowercase_name.get_or_init(|| {
            let entries = fs::read_dir(&self.folder).into_iter().flatten().flatten();
            entries.map(|at| (at.file_name().to_string_lossy().to_lowercase(), at.path())).collect()
        });
        all.get(&name.to_lowercase()).filter(|path| path.is_file()).cloned()
    }
}
