//! Disassembly through the C API of an LLVM library that is loaded at run time.

#![allow(unsafe_code)]

mod search;

use std::ffi::{CStr, CString, c_char, c_int, c_uint, c_void};
use std::path::Path;
use std::ptr::null_mut;

use libloading::Library;
use wavelens_core::{Generation, Gpu};

use crate::Error;

type Create = unsafe extern "C" fn(
    triple: *const c_char,
    cpu: *const c_char,
    features: *const c_char,
    user_data: *mut c_void,
    tag_type: c_int,
    operand_callback: *mut c_void,
    symbol_callback: *mut c_void,
) -> *mut c_void;
type Decode = unsafe extern "C" fn(*mut c_void, *const u8, u64, u64, *mut c_char, usize) -> usize;
type Dispose = unsafe extern "C" fn(*mut c_void);
type GetVersion = unsafe extern "C" fn(*mut c_uint, *mut c_uint, *mut c_uint);

/// The entry points of one loaded library.
#[derive(Clone, Copy)]
struct Llvm {
    major: u32,
    create: Create,
    decode: Decode,
    dispose: Dispose,
}

impl Llvm {
    fn load(path: &Path) -> Result<Self, &'static str> {
        // SAFETY: loading runs the library's initialisers. The path comes from the user's
        // environment or an installation folder, never from an input.
        let library = unsafe { Library::new(path) }.map_err(|_| "does not load")?;
        // LLVM does not survive being unloaded, and the pointers below must outlive this call.
        let library: &'static Library = Box::leak(Box::new(library));
        let (mut major, mut minor, mut patch) = (0, 0, 0);
        // SAFETY: each type is the signature that LLVM's C headers give the symbol.
        unsafe {
            let version = library.get::<GetVersion>("LLVMGetVersion");
            version.map_err(|_| "is not LLVM 16 or newer")?(&mut major, &mut minor, &mut patch);
            let lacks_amdgpu = |_| "was built without the AMDGPU disassembler";
            for part in ["TargetInfo", "TargetMC", "Disassembler"] {
                let name = format!("LLVMInitializeAMDGPU{part}");
                library.get::<unsafe extern "C" fn()>(name.as_str()).map_err(lacks_amdgpu)?();
            }
            Ok(Self {
                major,
                create: *library.get("LLVMCreateDisasmCPUFeatures").map_err(lacks_amdgpu)?,
                decode: *library.get("LLVMDisasmInstruction").map_err(lacks_amdgpu)?,
                dispose: *library.get("LLVMDisasmDispose").map_err(lacks_amdgpu)?,
            })
        }
    }
}

/// A disassembler for one processor and wave size.
pub(crate) struct Disassembler {
    llvm: Llvm,
    context: *mut c_void,
}

// SAFETY: a context is tied to no thread, and `decode` takes `&mut self`.
unsafe impl Send for Disassembler {}

impl Disassembler {
    pub fn new(gpu: &Gpu, wave_size: u32) -> Result<Self, Error> {
        let unavailable =
            |found| Error::NoDisassembler { gpu: gpu.name, needs: gpu.min_llvm, found };
        // LLVM ends the process when it is given a processor that it does not know.
        let llvm = search::at_least(gpu.min_llvm).map_err(unavailable)?;
        // LLVM 21 dropped these two names. They have gfx942's encodings.
        let cpu = if matches!(gpu.name, "gfx940" | "gfx941") { "gfx942" } else { gpu.name };
        let cpu = CString::new(cpu).expect("GPU names hold no NUL");
        let has_two_sizes = !matches!(gpu.generation, Generation::Gfx9 | Generation::Gfx1250);
        let features = if has_two_sizes && wave_size == 64 { c"+wavefrontsize64" } else { c"" };
        let (triple, none) = (c"amdgcn-amd-amdhsa".as_ptr(), null_mut());
        // SAFETY: the strings are terminated and outlive the call; the callbacks are optional.
        let context =
            unsafe { (llvm.create)(triple, cpu.as_ptr(), features.as_ptr(), none, 0, none, none) };
        if context.is_null() {
            return Err(unavailable(format!("LLVM {} made no disassembler", llvm.major)));
        }
        Ok(Self { llvm, context })
    }

    /// The size and text of the instruction that `bytes` begin with, if it is a valid one.
    pub fn decode(&mut self, bytes: &[u8], address: u64) -> Option<(usize, String)> {
        let mut text = [0_u8; 512];
        // SAFETY: both buffers are valid for the lengths given, and the context is alive.
        let size = unsafe {
            let (input, output) = (bytes.as_ptr(), text.as_mut_ptr().cast());
            (self.llvm.decode)(self.context, input, bytes.len() as u64, address, output, text.len())
        };
        let text = CStr::from_bytes_until_nul(&text).ok()?.to_string_lossy();
        (1..=bytes.len()).contains(&size).then(|| (size, text.trim().to_owned()))
    }
}

impl Drop for Disassembler {
    fn drop(&mut self) {
        // SAFETY: the context came from this library and is not used again.
        unsafe { (self.llvm.dispose)(self.context) }
    }
}
