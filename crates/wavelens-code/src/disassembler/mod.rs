//! Disassembly through a library that is loaded at run time: LLVM's, or else ROCm's comgr.

#![allow(unsafe_code)]

mod comgr;
mod llvm;
mod search;

use std::path::{Path, PathBuf};

use wavelens_core::{GPUS, Gpu};

use self::comgr::Comgr;
use self::llvm::Llvm;
use crate::Error;

/// A disassembler for one processor and wave size.
pub(crate) trait Disassembler: Send {
    /// The size and text of the instruction that `bytes` begin with, if it is a valid one.
    fn decode(&mut self, bytes: &[u8], address: u64) -> Option<(usize, String)>;
}

/// A loaded library.
enum Backend {
    Llvm(Llvm),
    Comgr(Comgr),
}

impl Backend {
    fn load(path: &Path) -> Result<Self, &'static str> {
        // SAFETY: loading runs the library's initialisers. The path comes from the user's
        // environment or an installation folder, never from an input.
        let library = unsafe { libloading::Library::new(path) }.map_err(|_| "does not load")?;
        // LLVM does not survive being unloaded, and its entry points must outlive this call.
        let library = Box::leak(Box::new(library));
        match Comgr::of(library) {
            Some(comgr) => Ok(Self::Comgr(comgr)),
            None => Llvm::of(library).map(Self::Llvm),
        }
    }

    fn name(&self) -> String {
        match self {
            Self::Llvm(llvm) => format!("LLVM {}", llvm.major),
            Self::Comgr(comgr) => format!("comgr {}.{}", comgr.version.0, comgr.version.1),
        }
    }

    /// LLVM ends the process when it is given a processor that it does not know.
    fn covers(&self, gpu: &Gpu) -> bool {
        match self {
            Self::Llvm(llvm) => llvm.major >= gpu.min_llvm,
            Self::Comgr(comgr) => comgr.knows(processor(gpu)),
        }
    }
}

/// LLVM 21 dropped gfx940 and gfx941. They have gfx942's encodings.
fn processor(gpu: &Gpu) -> &'static str {
    if matches!(gpu.name, "gfx940" | "gfx941") { "gfx942" } else { gpu.name }
}

pub(crate) fn new(gpu: &Gpu, wave_size: u32) -> Result<Box<dyn Disassembler>, Error> {
    let unavailable = |found| Error::NoDisassembler { gpu: gpu.name, needs: gpu.min_llvm, found };
    let (_, backend) = search::covering(gpu).map_err(unavailable)?;
    let made = match backend {
        Backend::Llvm(llvm) => llvm.disassembler(gpu, wave_size),
        Backend::Comgr(comgr) => comgr.disassembler(processor(gpu)),
    };
    made.ok_or_else(|| unavailable(format!("{} made no disassembler", backend.name())))
}

/// A library on this machine that wavelens disassembles with.
#[derive(Clone, Debug)]
pub struct FoundDisassembler {
    /// What it is, such as `LLVM 22`.
    pub name: String,
    /// Its file.
    pub path: PathBuf,
    /// The processors for which it is the first choice.
    pub gpus: Vec<&'static str>,
}

/// The libraries in use, and the processors that none covers. This loads them.
pub fn find_disassemblers() -> (Vec<FoundDisassembler>, Vec<&'static str>) {
    let (mut found, mut uncovered) = (Vec::<FoundDisassembler>::new(), Vec::new());
    for gpu in GPUS {
        let Ok((path, backend)) = search::covering(gpu) else {
            uncovered.push(gpu.name);
            continue;
        };
        match found.iter_mut().find(|known| known.path == path) {
            Some(known) => known.gpus.push(gpu.name),
            None => {
                let (name, path) = (backend.name(), path.to_owned());
                found.push(FoundDisassembler { name, path, gpus: vec![gpu.name] });
            }
        }
    }
    (found, uncovered)
}
