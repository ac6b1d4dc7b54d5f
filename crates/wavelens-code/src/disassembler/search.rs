//! Finds a library to disassemble with. It never looks in an input folder or the current one.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::{LazyLock, OnceLock};

use wavelens_core::Gpu;

use super::backend::Backend;

const LLVM: &str = "libLLVM[.-]*";
const COMGR: &str = "libamd_comgr.so*";
/// Where `pip install rocm` puts it.
const ROCM_WHEEL: &str = "/lib/python3*/site-packages/_rocm_sdk_core";
const SYSTEM_FOLDERS: [&str; 7] = [
    "lib/*-linux-gnu",
    "lib64",
    "lib",
    "lib/llvm*/lib",
    "lib/llvm/*/lib64",
    "lib64/llvm*/lib*",
    "local/lib",
];

struct Candidate {
    path: PathBuf,
    loaded: OnceLock<Result<Backend, String>>,
}

static CANDIDATES: LazyLock<Vec<Candidate>> = LazyLock::new(|| {
    let paths = paths(|name| env::var_os(name));
    paths.into_iter().map(|path| Candidate { path, loaded: OnceLock::new() }).collect()
});

/// The first library that knows `gpu`, with its file unless it is built in; or else what was found
/// in its place.
pub(super) fn covering(gpu: &Gpu) -> Result<(Option<&'static Path>, &'static Backend), String> {
    let mut rejected = Vec::new();
    #[cfg(built_in_llvm)]
    if chosen(|name| env::var_os(name)).is_none() {
        static BUILT_IN: LazyLock<Backend> =
            LazyLock::new(|| Backend::Llvm(super::built_in::llvm()));
        if BUILT_IN.covers(gpu) {
            return Ok((None, &BUILT_IN));
        }
        rejected.push(format!("the built-in one is {}", BUILT_IN.name()));
    }
    for Candidate { path, loaded } in CANDIDATES.iter() {
        let reason = match major_in_name(path).filter(|&major| major < gpu.min_llvm) {
            Some(major) => format!("is LLVM {major}"),
            None => match loaded.get_or_init(|| Backend::load(path)) {
                Ok(backend) if backend.covers(gpu) => return Ok((Some(path), backend)),
                Ok(backend) => format!("is {}", backend.name()),
                Err(reason) => reason.clone(),
            },
        };
        rejected.push(format!("{} {reason}", path.display()));
    }
    Err(if rejected.is_empty() { "none was found".into() } else { rejected.join(" and ") })
}

/// The library that the user wants in place of any other.
fn chosen(variable: impl Fn(&str) -> Option<OsString>) -> Option<PathBuf> {
    variable("WAVELENS_LLVM").filter(|path| !path.is_empty()).map(PathBuf::from)
}

/// `WAVELENS_LLVM` alone if it is set; else the LLVM of ROCm, the system and rustup, each
/// newest first, and last the comgr of ROCm and the system. `variable` reads the environment.
fn paths(variable: impl Fn(&str) -> Option<OsString>) -> Vec<PathBuf> {
    if let Some(chosen) = chosen(&variable) {
        return vec![chosen];
    }
    let under = |name, rest: &str| {
        let root = PathBuf::from(variable(name)?);
        root.is_absolute().then(|| glob::Pattern::escape(&root.to_string_lossy()) + rest)
    };
    let fixed = |pattern: &str| Some(pattern.to_owned());
    let rocm = [
        under("ROCM_PATH", ""),
        fixed("/opt/rocm"),
        fixed("/opt/rocm-*"),
        under("VIRTUAL_ENV", ROCM_WHEEL),
        under("CONDA_PREFIX", ROCM_WHEEL),
    ];
    let system = [fixed("/usr"), fixed("/opt/homebrew/opt/llvm*"), under("CONDA_PREFIX", "")];
    let rustup = [under("RUSTUP_HOME", "").or_else(|| under("HOME", "/.rustup"))];
    let places: [(&[_], &[_], _); _] = [
        (&rocm, &["lib/llvm/lib", "llvm/lib"], LLVM),
        (&system, &SYSTEM_FOLDERS, LLVM),
        (&rustup, &["toolchains/*/lib"], LLVM),
        (&rocm, &["lib"], COMGR),
        (&system, &SYSTEM_FOLDERS, COMGR),
    ];
    let found = places.into_iter().flat_map(|(roots, folders, name)| {
        roots.iter().flatten().flat_map(move |root| libraries_in(root, folders, name))
    });
    let mut seen = HashSet::new();
    found.filter(|path| seen.insert(path.clone())).collect()
}

/// `root`, `folders` and `name` are patterns.
fn libraries_in(root: &str, folders: &[&str], name: &str) -> Vec<PathBuf> {
    // rustup keeps a one-line linker script beside the library, under a library's name.
    const SMALLEST_LIBRARY: u64 = 1 << 20;
    let pattern = |folder| format!("{root}/{folder}/{name}");
    let matches = folders.iter().filter_map(|folder| glob::glob(&pattern(folder)).ok()).flatten();
    let mut found: Vec<PathBuf> =
        matches.filter_map(|path| path.ok()?.canonicalize().ok()).collect();
    found.retain(|path| path.metadata().is_ok_and(|file| file.len() >= SMALLEST_LIBRARY));
    found.sort_by_cached_key(|path| (Reverse(major_in_name(path)), path.clone()));
    found
}

/// The version in `libLLVM-18.so.1` or `libLLVM.so.22.1`, which spares loading an old library.
fn major_in_name(path: &Path) -> Option<u32> {
    let name = path.file_name()?.to_str()?;
    let version = name.strip_prefix("libLLVM-").or_else(|| name.strip_prefix("libLLVM.so."))?;
    version.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rocm_is_found_in_the_active_python_environment() {
        let environment = tempfile::Builder::new().prefix("[a]").tempdir().unwrap();
        let folder = environment.path().join("lib/python3.12/site-packages/_rocm_sdk_core/lib");
        std::fs::create_dir_all(&folder).unwrap();
        let comgr = folder.canonicalize().unwrap().join("libamd_comgr.so.3");
        std::fs::File::create(&comgr).unwrap().set_len(1 << 20).unwrap();
        let found = paths(|name| (name == "VIRTUAL_ENV").then(|| environment.path().into()));
        assert!(found.contains(&comgr));
    }

    #[test]
    fn versions_are_read_from_both_naming_schemes() {
        let major = |name: &str| major_in_name(Path::new(name));
        assert_eq!(major("/usr/lib/libLLVM-14.so.1"), Some(14));
        assert_eq!(major("libLLVM.so.22.1-rust-1.95.0-stable"), Some(22));
        assert_eq!(major("libLLVM.dylib"), None);
    }
}
