//! The LLVM that `build.rs` has linked in.

use std::ffi::{c_char, c_int, c_void};

use super::llvm::Llvm;

// The signatures are those of LLVM's C headers.
unsafe extern "C" {
    fn LLVMInitializeAMDGPUTargetInfo();
    fn LLVMInitializeAMDGPUTargetMC();
    fn LLVMInitializeAMDGPUDisassembler();
    fn LLVMCreateDisasmCPUFeatures(
        triple: *const c_char,
        cpu: *const c_char,
        features: *const c_char,
        user_data: *mut c_void,
        tag_type: c_int,
        operand_callback: *mut c_void,
        symbol_callback: *mut c_void,
    ) -> *mut c_void;
    fn LLVMDisasmInstruction(
        context: *mut c_void,
        bytes: *const u8,
        length: u64,
        address: u64,
        text: *mut c_char,
        room: usize,
    ) -> usize;
    fn LLVMDisasmDispose(context: *mut c_void);
}

/// Registers the AMDGPU target, and gives the entry points.
pub(super) fn llvm() -> Llvm {
    // SAFETY: these take nothing, and the caller holds the lock of the target registry.
    unsafe {
        LLVMInitializeAMDGPUTargetInfo();
        LLVMInitializeAMDGPUTargetMC();
        LLVMInitializeAMDGPUDisassembler();
    }
    // `LLVMGetVersion` would bring much of LLVM's compiler with it.
    let major = env!("BUILT_IN_LLVM").split('.').next().and_then(|major| major.parse().ok());
    Llvm {
        major: major.expect("llvm-config gives a version"),
        create: LLVMCreateDisasmCPUFeatures,
        decode: LLVMDisasmInstruction,
        dispose: LLVMDisasmDispose,
    }
}
