//! Finds a library to disassemble with. It never looks in an input folder or the current one.

use std::cmp::Reverse;
use std::env;
use std::path::{Path, PathBuf};
use std::sync::{LazyLock, Mutex, OnceLock, PoisonError};

use wavelens_core::Gpu;

use super::Backend;

const LLVM: &str = "libLLVM[.-]*";
const COMGR: &str = "libamd_comgr.so*";

struct Candidate {
    path: PathBuf,
    loaded: OnceLock<Result<Backend, &'static str>>,
}

static CANDIDATES: LazyLock<Vec<Candidate>> = LazyLock::new(|| {
    paths().into_iter().map(|path| Candidate { path, loaded: OnceLock::new() }).collect()
});

/// LLVM's target registry is not made for concurrent writes.
static LOADING: Mutex<()> = Mutex::new(());

/// The first library that knows `gpu`, or else what was found in its place.
pub(super) fn covering(gpu: &Gpu) -> Result<(&'static Path, &'static Backend), String> {
    let (mut rejected, _loading) =
        (Vec::new(), LOADING.lock().unwrap_or_else(PoisonError::into_inner));
    for Candidate { path, loaded } in CANDIDATES.iter() {
        let reason = match major_in_name(path).filter(|&major| major < gpu.min_llvm) {
            Some(major) => format!("is LLVM {major}"),
            None => match loaded.get_or_init(|| Backend::load(path)) {
                Ok(backend) if backend.covers(gpu) => return Ok((path, backend)),
                Ok(backend) => format!("is {}", backend.name()),
                Err(reason) => (*reason).to_owned(),
            },
        };
        rejected.push(format!("{} {reason}", path.display()));
    }
    Err(if rejected.is_empty() { "none was found".into() } else { rejected.join(" and ") })
}

/// `WAVELENS_LLVM` alone if it is set; else the LLVM of ROCm, the system and rustup, each
/// newest first, and last the comgr of ROCm and the system.
fn paths() -> Vec<PathBuf> {
    if let Some(chosen) = env::var_os("WAVELENS_LLVM").filter(|path| !path.is_empty()) {
        return vec![chosen.into()];
    }
    let from_env = |name| env::var_os(name).map(PathBuf::from).filter(|path| path.is_absolute());
    let rocm = from_env("ROCM_PATH").unwrap_or_else(|| "/opt/rocm".into());
    let rustup = from_env("RUSTUP_HOME").or_else(|| Some(from_env("HOME")?.join(".rustup")));
    let system = ["lib/*-linux-gnu", "lib64", "lib", "lib/llvm*/lib", "local/lib"];
    let mut places = vec![
        (rocm.clone(), &["lib/llvm/lib", "llvm/lib"][..], LLVM),
        ("/usr".into(), &system, LLVM),
        ("/opt/homebrew/opt".into(), &["llvm*/lib"], LLVM),
    ];
    places.extend(rustup.map(|home| (home, &["toolchains/*/lib"][..], LLVM)));
    places.extend([(rocm, &["lib"][..], COMGR), ("/usr".into(), &system, COMGR)]);
    places.iter().flat_map(|(root, folders, name)| libraries_in(root, folders, name)).collect()
}

fn libraries_in(root: &Path, folders: &[&str], name: &str) -> Vec<PathBuf> {
    // rustup keeps a one-line linker script beside the library, under a library's name.
    const SMALLEST_LIBRARY: u64 = 1 << 20;
    let root = glob::Pattern::escape(&root.to_string_lossy());
    let pattern = |folder| format!("{root}/{folder}/{name}");
    let matches = folders.iter().filter_map(|folder| glob::glob(&pattern(folder)).ok()).flatten();
    let mut found: Vec<PathBuf> =
        matches.filter_map(|path| path.ok()?.canonicalize().ok()).collect();
    found.retain(|path| path.metadata().is_ok_and(|file| file.len() >= SMALLEST_LIBRARY));
    found.sort_by_cached_key(|path| (Reverse(major_in_name(path)), path.clone()));
    found.dedup();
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
    fn versions_are_read_from_both_naming_schemes() {
        let major = |name: &str| major_in_name(Path::new(name));
        assert_eq!(major("/usr/lib/libLLVM-14.so.1"), Some(14));
        assert_eq!(major("libLLVM.so.22.1-rust-1.95.0-stable"), Some(22));
        assert_eq!(major("libLLVM.dylib"), None);
    }
}
