//! What an instruction does to the wait counters, told from its text.

use wavelens_core::Generation;

/// A hardware counter of outstanding operations, in the order in which a wait looks at them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Counter {
    /// `bvhcnt`: ray tracing.
    Bvh,
    /// `expcnt`: exports and parameter loads.
    Export,
    /// `samplecnt`: image samples.
    Sample,
    /// gfx12's `kmcnt`: scalar memory and messages.
    Scalar,
    /// `vscnt` or `storecnt`: vector stores.
    Store,
    /// `vmcnt` or `loadcnt`: vector loads, and on gfx9 stores too.
    Load,
    /// `tensorcnt`.
    Tensor,
    /// `asynccnt`.
    Async,
    /// `lgkmcnt` or `dscnt`: LDS, and before gfx12 scalar memory and messages too.
    Lds,
}

pub(super) const COUNTERS: usize = Counter::Lds as usize + 1;

const NAMES: [(&str, Counter); 12] = [
    ("bvhcnt", Counter::Bvh),
    ("expcnt", Counter::Export),
    ("samplecnt", Counter::Sample),
    ("kmcnt", Counter::Scalar),
    ("vscnt", Counter::Store),
    ("storecnt", Counter::Store),
    ("vmcnt", Counter::Load),
    ("loadcnt", Counter::Load),
    ("tensorcnt", Counter::Tensor),
    ("asynccnt", Counter::Async),
    ("lgkmcnt", Counter::Lds),
    ("dscnt", Counter::Lds),
];

/// An instruction's part in waiting.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Effect {
    /// None.
    None,
    /// It stays outstanding, and finishes in order with the others of its counter.
    InOrder(Counter),
    /// It stays outstanding, and may overtake the others of its counter.
    AnyOrder(Counter),
    /// A message with a reply, which counts twice.
    Twice(Counter),
    /// A flat access, which counts in [`Counter::Lds`] and in this counter, in any order.
    Flat(Counter),
    /// It waits until each counter is down to its number.
    Wait(Vec<(Counter, u32)>),
}

impl Effect {
    /// The effect of the instruction `text`.
    pub fn of(text: &str, generation: Generation) -> Self {
        let mnemonic = text.split_ascii_whitespace().next().unwrap_or_default();
        let starts = |prefixes: &[&str]| prefixes.iter().any(|prefix| mnemonic.starts_with(prefix));
        let holds = |parts: &[&str]| parts.iter().any(|part| mnemonic.contains(part));
        let is_gfx12 = generation >= Generation::Gfx12;
        let scalar = if is_gfx12 { Counter::Scalar } else { Counter::Lds };
        let returns = text.contains(" glc") || text.contains("RETURN");
        let writes = holds(&["store"]) || holds(&["atomic"]) && !returns || starts(&["global_wb"]);
        let vector =
            if writes && generation > Generation::Gfx9 { Counter::Store } else { Counter::Load };
        match () {
            () if starts(&["v_"]) || holds(&["_prefetch_"]) => Self::None,
            () if starts(&["s_wait"]) => Self::wait(mnemonic, text, generation),
            () if starts(&["s_sendmsg_rtn"]) && generation > Generation::Gfx9 => {
                Self::Twice(scalar)
            }
            () if starts(&["s_sendmsg"]) => Self::InOrder(scalar),
            () if starts(&["s_load", "s_store", "s_buffer", "s_atomic", "s_scratch"]) => {
                Self::AnyOrder(scalar)
            }
            () if starts(&["s_memtime", "s_memrealtime"]) => Self::AnyOrder(scalar),
            () if is_gfx12 && starts(&["image_bvh"]) => Self::InOrder(Counter::Bvh),
            () if is_gfx12 && starts(&["image_sample", "image_gather", "image_msaa"]) => {
                Self::InOrder(Counter::Sample)
            }
            () if starts(&["tensor_"]) => Self::InOrder(Counter::Tensor),
            () if holds(&["_load_async_", "_store_async_"]) => Self::InOrder(Counter::Async),
            () if starts(&["exp", "lds_", "ds_param_load", "ds_direct"]) => {
                Self::InOrder(Counter::Export)
            }
            () if starts(&["ds_"]) => Self::InOrder(Counter::Lds),
            () if starts(&["flat_"]) => Self::Flat(vector),
            () if starts(&["global_", "buffer_", "tbuffer_", "scratch_", "image_", "cluster_"]) => {
                Self::InOrder(vector)
            }
            () => Self::None,
        }
    }

    fn wait(mnemonic: &str, text: &str, generation: Generation) -> Self {
        let named =
            NAMES.iter().filter_map(|&(name, counter)| Some((counter, text.split_once(name)?.1)));
        let mut limits: Vec<_> =
            named.map(|(counter, after)| (counter, first_number(after))).collect();
        match &mut limits[..] {
            _ if mnemonic == "s_wait_idle" => {
                limits = NAMES.iter().map(|&(_, counter)| (counter, 0)).collect()
            }
            // `s_wait_loadcnt_dscnt 0x0201` packs both counts into one number.
            [(_, vector), (_, lds)] if mnemonic.ends_with("cnt_dscnt") => {
                (*vector, *lds) = (*lds >> 8 & 0x3f, *lds & 0x3f);
            }
            _ => {}
        }
        limits.dedup();
        if generation == Generation::Gfx9 {
            limits.reverse();
        }
        if limits.is_empty() { Self::None } else { Self::Wait(limits) }
    }
}

/// The first word that is a number, as in `(3) lgkmcnt(0)` or ` null, 0x1`. Otherwise 0.
fn first_number(text: &str) -> u32 {
    let number = |word: &str| match word.strip_prefix("0x") {
        Some(digits) => u32::from_str_radix(digits, 16).ok(),
        None => word.parse().ok(),
    };
    text.split(|c: char| !c.is_ascii_alphanumeric()).find_map(number).unwrap_or(0)
}
