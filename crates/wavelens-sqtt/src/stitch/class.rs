//! Which token an instruction sends, told from its mnemonic.

use wavelens_core::Generation;

use crate::Category;

/// A kind of instruction, as far as the trace can tell kinds apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Class {
    /// Sends no token.
    Silent,
    Smem,
    Salu,
    Vmem,
    Flat,
    Lds,
    Valu,
    Bvh,
    /// `ds_bvh_*`, which gfx11 reports as LDS and gfx12 as ray tracing.
    LdsBvh,
    Immediate,
    /// `s_waitcnt*`.
    Wait,
    /// On gfx9, sends a message that an immediate after it would hide.
    Message,
    /// gfx12's `s_barrier_wait`, which may send no token.
    BarrierWait,
    /// gfx950's `v_mfma_scale_*`: two instructions under one token.
    ScaledMatrix,
    Branch,
    /// A call, a return or another jump whose target a later token gives.
    Jump,
}

/// The first entry with a matching prefix decides.
const BY_PREFIX: &[(Class, &[&str])] = &[
    (Class::ScaledMatrix, &["v_mfma_scale_"]),
    (Class::Valu, &["v_"]),
    (Class::Silent, &["s_delay", "s_wait_alu", "s_wait_dep", "s_set_vgpr", "buffer_nop"]),
    (Class::Wait, &["s_waitcnt"]),
    (Class::BarrierWait, &["s_barrier_wait"]),
    (Class::Branch, &["s_branch", "s_cbranch"]),
    (Class::Jump, &["s_setpc", "s_swappc", "s_set_pc", "s_swap_pc", "s_add_pc", "s_call", "s_rfe"]),
    (Class::Message, &["s_sendmsg", "s_ttrace", "s_wakeup"]),
    (Class::Salu, &["s_setprio_inc"]),
    (
        Class::Immediate,
        &["s_wait", "s_nop", "s_barrier", "s_endpgm", "s_clause", "s_sleep", "s_trap"],
    ),
    (Class::Immediate, &["s_setprio", "s_sethalt", "s_setkill", "s_setvskip", "s_set_inst"]),
    (Class::Immediate, &["s_inst_prefetch", "s_icache_inv", "s_version", "s_monitor"]),
    (Class::Immediate, &["s_incperf", "s_decperf"]),
    (Class::Smem, &["s_load", "s_store", "s_buffer", "s_atomic", "s_scratch", "s_dcache"]),
    (Class::Smem, &["s_atc", "s_prefetch", "s_memtime", "s_memrealtime", "s_gl1_inv"]),
    (Class::Salu, &["s_"]),
    (Class::Bvh, &["image_bvh"]),
    (Class::Vmem, &["global_", "buffer_", "tbuffer_", "scratch_", "image_"]),
    (Class::Vmem, &["cluster_", "tensor_", "dds_"]),
    (Class::Flat, &["flat_"]),
    (Class::LdsBvh, &["ds_bvh"]),
    (Class::Lds, &["ds_", "lds_"]),
];

#[inline]
pub(crate) const fn bit(category: Category) -> u16 {
    1 << category as u8
}

impl Class {
    pub fn of(mnemonic: &str, generation: Generation) -> Self {
        let matching =
            |prefixes: &[&str]| prefixes.iter().any(|prefix| mnemonic.starts_with(prefix));
        match BY_PREFIX.iter().find(|(_, prefixes)| matching(prefixes)) {
            Some((Self::Message, _)) if generation != Generation::Gfx9 => Self::Immediate,
            Some(&(class, _)) => class,
            None => Self::Silent,
        }
    }

    /// The category that an instruction of this class usually has.
    pub fn category(self) -> Category {
        match self {
            Self::Silent => Category::Unknown,
            Self::Smem => Category::Smem,
            Self::Salu | Self::Jump => Category::Salu,
            Self::Vmem => Category::Vmem,
            Self::Flat => Category::Flat,
            Self::Lds | Self::LdsBvh => Category::Lds,
            Self::Valu | Self::ScaledMatrix => Category::Valu,
            Self::Bvh => Category::Bvh,
            Self::Immediate | Self::Wait | Self::BarrierWait => Category::Immediate,
            Self::Message => Category::Message,
            Self::Branch => Category::BranchNotTaken,
        }
    }

    /// The categories of record that match it with no further work, a [`bit`] for each.
    pub fn plain_matches(self) -> u16 {
        let also = match self {
            Self::Silent | Self::ScaledMatrix | Self::BarrierWait => return 0,
            Self::Vmem => Category::Flat,
            Self::LdsBvh => Category::Bvh,
            Self::Immediate | Self::Wait => Category::Message,
            Self::Branch => Category::BranchTaken,
            _ => self.category(),
        };
        bit(self.category()) | bit(also)
    }

    /// Whether RDNA may send an immediate in its place, as it does when no lane is active.
    pub fn can_be_skipped(self) -> bool {
        matches!(self, Self::Valu | Self::Vmem | Self::Flat | Self::Lds | Self::LdsBvh | Self::Smem)
    }
}
