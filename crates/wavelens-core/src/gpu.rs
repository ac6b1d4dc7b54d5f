//! The GPUs that wavelens knows, and their fixed hardware limits.

use serde::Serialize;

/// A family of GPUs with one trace format and one set of wait counters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Generation {
    /// Vega and CDNA: MI100 to MI350.
    Gfx9,
    /// RDNA 1 and 2.
    Gfx10,
    /// RDNA 3 and 3.5.
    Gfx11,
    /// RDNA 4.
    Gfx12,
    /// MI400.
    Gfx1250,
}

impl Generation {
    /// The major version, which AMD's files call `gfxip`.
    pub fn major(self) -> u8 {
        match self {
            Self::Gfx9 => 9,
            Self::Gfx10 => 10,
            Self::Gfx11 => 11,
            Self::Gfx12 | Self::Gfx1250 => 12,
        }
    }

    /// The SIMDs of a compute unit. On RDNA, two units form a workgroup processor.
    pub fn simds_per_cu(self) -> u32 {
        if self == Self::Gfx9 { 4 } else { 2 }
    }

    /// The family's usual name.
    pub fn name(self) -> &'static str {
        match self {
            Self::Gfx9 => "gfx9",
            Self::Gfx10 => "gfx10",
            Self::Gfx11 => "gfx11",
            Self::Gfx12 => "gfx12",
            Self::Gfx1250 => "gfx1250",
        }
    }
}

/// What a compute unit can hold. RDNA figures are for wave32 in workgroup-processor mode.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limits {
    /// Wave slots of one SIMD.
    pub waves_per_simd: u32,
    /// Vector registers of one SIMD lane.
    pub vgprs_per_lane: u32,
    /// Vector registers are handed out in multiples of this.
    pub vgpr_granule: u32,
    /// LDS that all resident workgroups share.
    pub lds_bytes: u32,
    /// LDS is handed out in multiples of this.
    pub lds_granule_bytes: u32,
    /// Resident workgroups of more than one wave; each needs a barrier.
    pub workgroups: u32,
}

const MI100: Limits = Limits {
    waves_per_simd: 10,
    vgprs_per_lane: 256,
    vgpr_granule: 4,
    lds_bytes: 64 << 10,
    lds_granule_bytes: 512,
    workgroups: 16,
};
const MI200: Limits = Limits { waves_per_simd: 8, vgprs_per_lane: 512, vgpr_granule: 8, ..MI100 };
const MI350: Limits = Limits { lds_bytes: 160 << 10, lds_granule_bytes: 1280, ..MI200 };
const RDNA_SMALL: Limits = Limits {
    waves_per_simd: 16,
    vgprs_per_lane: 1024,
    vgpr_granule: 16,
    lds_bytes: 128 << 10,
    lds_granule_bytes: 1024,
    workgroups: 32,
};
const RDNA_LARGE: Limits = Limits { vgprs_per_lane: 1536, vgpr_granule: 24, ..RDNA_SMALL };

/// One processor that code objects are compiled for.
#[derive(Debug, PartialEq, Eq)]
pub struct Gpu {
    /// LLVM's name, such as `gfx942`.
    pub name: &'static str,
    /// Its family.
    pub generation: Generation,
    /// The low byte of `e_flags` in its code objects.
    pub elf_machine: u8,
    /// The oldest major version of LLVM that disassembles it.
    pub min_llvm: u32,
    /// Its limits, where they are known.
    pub limits: Option<Limits>,
}

const fn gpu(
    name: &'static str,
    generation: Generation,
    elf_machine: u8,
    min_llvm: u32,
    limits: Option<Limits>,
) -> Gpu {
    Gpu { name, generation, elf_machine, min_llvm, limits }
}

/// Every known processor.
pub static GPUS: &[Gpu] = {
    use Generation::{Gfx9, Gfx10, Gfx11, Gfx12, Gfx1250};
    &[
        gpu("gfx900", Gfx9, 0x2c, 16, None),
        gpu("gfx902", Gfx9, 0x2d, 16, None),
        gpu("gfx904", Gfx9, 0x2e, 16, None),
        gpu("gfx906", Gfx9, 0x2f, 16, None),
        gpu("gfx908", Gfx9, 0x30, 16, Some(MI100)),
        gpu("gfx909", Gfx9, 0x31, 16, None),
        gpu("gfx90a", Gfx9, 0x3f, 16, Some(MI200)),
        gpu("gfx90c", Gfx9, 0x32, 16, None),
        gpu("gfx940", Gfx9, 0x40, 17, Some(MI200)),
        gpu("gfx941", Gfx9, 0x4b, 17, Some(MI200)),
        gpu("gfx942", Gfx9, 0x4c, 17, Some(MI200)),
        gpu("gfx950", Gfx9, 0x4f, 20, Some(MI350)),
        gpu("gfx9-generic", Gfx9, 0x51, 19, None),
        gpu("gfx9-4-generic", Gfx9, 0x5f, 20, None),
        gpu("gfx1010", Gfx10, 0x33, 16, None),
        gpu("gfx1011", Gfx10, 0x34, 16, None),
        gpu("gfx1012", Gfx10, 0x35, 16, None),
        gpu("gfx1013", Gfx10, 0x42, 16, None),
        gpu("gfx1030", Gfx10, 0x36, 16, Some(RDNA_SMALL)),
        gpu("gfx1031", Gfx10, 0x37, 16, Some(RDNA_SMALL)),
        gpu("gfx1032", Gfx10, 0x38, 16, Some(RDNA_SMALL)),
        gpu("gfx1033", Gfx10, 0x39, 16, Some(RDNA_SMALL)),
        gpu("gfx1034", Gfx10, 0x3e, 16, Some(RDNA_SMALL)),
        gpu("gfx1035", Gfx10, 0x3d, 16, Some(RDNA_SMALL)),
        gpu("gfx1036", Gfx10, 0x45, 16, Some(RDNA_SMALL)),
        gpu("gfx10-1-generic", Gfx10, 0x52, 19, None),
        gpu("gfx10-3-generic", Gfx10, 0x53, 19, Some(RDNA_SMALL)),
        gpu("gfx1100", Gfx11, 0x41, 16, Some(RDNA_LARGE)),
        gpu("gfx1101", Gfx11, 0x46, 16, Some(RDNA_LARGE)),
        gpu("gfx1102", Gfx11, 0x47, 16, Some(RDNA_SMALL)),
        gpu("gfx1103", Gfx11, 0x44, 16, Some(RDNA_SMALL)),
        gpu("gfx1150", Gfx11, 0x43, 18, Some(RDNA_SMALL)),
        gpu("gfx1151", Gfx11, 0x4a, 18, Some(RDNA_LARGE)),
        gpu("gfx1152", Gfx11, 0x55, 19, Some(RDNA_SMALL)),
        gpu("gfx1153", Gfx11, 0x58, 20, Some(RDNA_SMALL)),
        gpu("gfx11-generic", Gfx11, 0x54, 19, None),
        gpu("gfx1200", Gfx12, 0x48, 19, Some(RDNA_LARGE)),
        gpu("gfx1201", Gfx12, 0x4e, 19, Some(RDNA_LARGE)),
        gpu("gfx12-generic", Gfx12, 0x59, 19, Some(RDNA_LARGE)),
        gpu("gfx1250", Gfx1250, 0x49, 22, None),
        gpu("gfx1251", Gfx1250, 0x5a, 22, None),
    ]
};

impl Gpu {
    /// The processor that LLVM calls `name`.
    pub fn named(name: &str) -> Option<&'static Self> {
        GPUS.iter().find(|gpu| gpu.name == name)
    }

    /// The processor that an ELF header's `e_flags` name.
    pub fn of_elf_flags(flags: u32) -> Option<&'static Self> {
        GPUS.iter().find(|gpu| u32::from(gpu.elf_machine) == flags & 0xff)
    }

    /// The vector registers in one block of a kernel descriptor or a dispatch's register write.
    pub fn vgprs_per_block(&self, wave_size: u32) -> u32 {
        match (self.generation, self.limits) {
            (Generation::Gfx9, Some(limits)) => limits.vgpr_granule,
            (Generation::Gfx9, None) if self.name == "gfx9-4-generic" => 8,
            (Generation::Gfx1250, _) => 16,
            _ if wave_size == 32 => 8,
            _ => 4,
        }
    }

    /// The LDS in one block of a dispatch's register write.
    pub fn lds_bytes_per_block(&self) -> u32 {
        match (self.generation, self.limits) {
            (Generation::Gfx9, Some(limits)) => limits.lds_granule_bytes,
            (Generation::Gfx1250, _) => 1024,
            _ => 512,
        }
    }
}
