//! LLVM's C API.

use std::ffi::{CStr, CString, c_char, c_int, c_uint, c_void};
use std::ptr::null_mut;

use libloading::Library;
use wavelens_core::{Generation, Gpu};

use super::decoder::{Decoder, processor};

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

/// The entry points of one LLVM.
#[derive(Clone, Copy)]
pub(super) struct Llvm {
    pub major: u32,
    pub create: Create,
    pub decode: Decode,
    pub dispose: Dispose,
}

impl Llvm {
    pub fn of(library: &'static Library) -> Result<Self, &'static str> {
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

    /// `gpu` must be one that this version knows.
    pub fn decoder(self, gpu: &Gpu, wave_size: u32) -> Option<Box<dyn Decoder>> {
        let has_two_sizes = !matches!(gpu.generation, Generation::Gfx9 | Generation::Gfx1250);
        let size = if has_two_sizes && wave_size == 64 { "+wavefrontsize64," } else { "" };
        let usual = self.context(gpu, size.trim_end_matches(','))?;
        if !matches!(gpu.generation, Generation::Gfx11 | Generation::Gfx12) || self.major < 20 {
            return Some(Box::new(usual));
        }
        Some(Box::new(WithHalves(usual, self.context(gpu, &format!("{size}+real-true16"))?)))
    }

    fn context(self, gpu: &Gpu, features: &str) -> Option<Context> {
        let (cpu, features) = (CString::new(processor(gpu)).ok()?, CString::new(features).ok()?);
        let (triple, none) = (c"amdgcn-amd-amdhsa".as_ptr(), null_mut());
        // SAFETY: the strings are terminated and outlive the call; the callbacks are optional.
        let context =
            unsafe { (self.create)(triple, cpu.as_ptr(), features.as_ptr(), none, 0, none, none) };
        (!context.is_null()).then(|| Context { llvm: self, context })
    }
}

/// Newer compilers use halves of registers, as in `v1.h`, which LLVM decodes only when asked to.
/// That changes the text of other instructions too, so the usual spelling goes first.
struct WithHalves(Context, Context);

impl Decoder for WithHalves {
    fn decode(&mut self, bytes: &[u8], address: u64) -> Option<(usize, String)> {
        self.0.decode(bytes, address).or_else(|| self.1.decode(bytes, address))
    }
}

struct Context {
    llvm: Llvm,
    context: *mut c_void,
}

// SAFETY: a context is tied to no thread, and `decode` takes `&mut self`.
unsafe impl Send for Context {}

impl Decoder for Context {
    fn decode(&mut self, bytes: &[u8], address: u64) -> Option<(usize, String)> {
        let mut text = [0_u8; 512];
        // SAFETY: both buffers are valid for the lengths given, and the context is alive.
        let size = unsafe {
            let (input, output) = (bytes.as_ptr(), text.as_mut_ptr().cast());
            (self.llvm.decode)(self.context, input, bytes.len() as u64, address, output, text.len())
        };
        let text = CStr::from_bytes_until_nul(&text).ok()?.to_string_lossy();
        (size > 0).then(|| (size, text.trim().to_owned()))
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        // SAFETY: the context came from this library and is not used again.
        unsafe { (self.llvm.dispose)(self.context) }
    }
}
