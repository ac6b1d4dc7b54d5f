//! Disassembly through LLVM, built in or loaded at run time, or else through ROCm's comgr.

#![allow(unsafe_code)]

mod backend;
#[cfg(built_in_llvm)]
mod built_in;
mod comgr;
mod decoder;
mod fatal;
mod llvm;
#[cfg(test)]
mod opcodes;
mod search;

use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use wavelens_core::{GPUS, Generation, Gpu};

use self::backend::Backend;
use self::decoder::{Decoder, processor};
use crate::Error;
use crate::function::LONGEST_INSTRUCTION;

/// LLVM's target registry is not made for concurrent writes. Loading fills it, and so does comgr
/// when it makes its first decoder.
static REGISTRY: Mutex<()> = Mutex::new(());

/// A disassembler for one processor and wave size.
pub(crate) struct Disassembler {
    decoder: Box<dyn Decoder>,
    generation: Generation,
}

impl Disassembler {
    pub fn new(gpu: &Gpu, wave_size: u32) -> Result<Self, Error> {
        let lacking = |found| Error::NoDisassembler { gpu: gpu.name, needs: gpu.min_llvm, found };
        let _alone = REGISTRY.lock().unwrap_or_else(PoisonError::into_inner);
        let (_, backend) = search::covering(gpu).map_err(lacking)?;
        let made = match backend {
            Backend::Llvm(llvm) => llvm.decoder(gpu, wave_size),
            Backend::Comgr(comgr) => comgr.decoder(processor(gpu)),
        };
        let decoder =
            made.ok_or_else(|| lacking(format!("{} made no disassembler", backend.name())))?;
        Ok(Self { decoder, generation: gpu.generation })
    }

    /// The size and text of the instruction that `bytes` begin with, if it is a valid one.
    pub fn decode(&mut self, bytes: &[u8], address: u64) -> Option<(usize, String)> {
        // LLVM 22 crashes if the bytes end before an instruction's literal.
        let (mut padded, length) = ([0; LONGEST_INSTRUCTION], bytes.len().min(LONGEST_INSTRUCTION));
        padded[..length].copy_from_slice(&bytes[..length]);
        if self.generation == Generation::Gfx10 {
            name_exec_as_result(&mut padded);
        }
        let words = std::array::from_fn(|at| u32::from_le_bytes(padded.as_chunks().0[at]));
        if fatal::is_fatal(words, self.generation) {
            return None;
        }
        self.decoder.decode(&padded, address).filter(|(size, _)| (1..=length).contains(size))
    }
}

/// On gfx10, `v_cmpx` writes only EXEC. Compilers up to LLVM 15 left the unused result field of its
/// long form 0, which later ones refuse to decode.
fn name_exec_as_result(bytes: &mut [u8; LONGEST_INSTRUCTION]) {
    const LONG_COMPARE: u8 = 0xd4;
    const WRITES_EXEC: u8 = 0x10;
    const EXEC: u8 = 0x7e;
    if let [result @ 0, _, opcode, LONG_COMPARE, ..] = bytes
        && *opcode & WRITES_EXEC != 0
    {
        *result = EXEC;
    }
}

/// A library on this machine that wavelens disassembles with.
#[derive(Clone, Debug)]
pub struct FoundDisassembler {
    /// What it is, such as `LLVM 22`.
    pub name: String,
    /// Its file, unless it is built in.
    pub path: Option<PathBuf>,
    /// The processors for which it is the first choice.
    pub gpus: Vec<&'static str>,
}

/// The libraries in use, and the processors that none covers. This loads them.
pub fn find_disassemblers() -> (Vec<FoundDisassembler>, Vec<&'static str>) {
    let (mut found, mut uncovered) = (Vec::<FoundDisassembler>::new(), Vec::new());
    let _alone = REGISTRY.lock().unwrap_or_else(PoisonError::into_inner);
    for gpu in GPUS {
        let Ok((path, backend)) = search::covering(gpu) else {
            uncovered.push(gpu.name);
            continue;
        };
        match found.iter_mut().find(|known| known.path.as_deref() == path) {
            Some(known) => known.gpus.push(gpu.name),
            None => {
                let (name, path) = (backend.name(), path.map(Path::to_owned));
                found.push(FoundDisassembler { name, path, gpus: vec![gpu.name] });
            }
        }
    }
    (found, uncovered)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_compare_from_an_old_compiler_is_decoded() {
        let Ok(mut llvm) = Disassembler::new(Gpu::named("gfx1030").unwrap(), 32) else { return };
        let decoded = llvm.decode(&0x0002_1402_d4f4_0000_u64.to_le_bytes(), 0);
        assert_eq!(decoded, Some((8, "v_cmpx_gt_u64_e64 s[2:3], v[10:11]".into())));
    }
}
