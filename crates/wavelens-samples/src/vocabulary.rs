//! The hardware's names for stall reasons and instruction types.

use std::sync::Arc;

use serde::{Serialize, Serializer};

/// An enum of the profiler's, in its order, that also keeps names which are newer than this code.
macro_rules! open_enum {
    ($(#[$doc:meta])* $kind:ident, $prefix:literal { $($variant:ident $name:literal $meaning:literal,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum $kind {
            $(#[doc = $meaning] $variant,)*
            /// A name or number that is not known here.
            Unknown(Arc<str>),
        }

        impl $kind {
            /// The value with this number in the profiler's enum.
            pub fn numbered(number: usize) -> Self {
                let known = [$(Self::$variant),*].into_iter().nth(number);
                known.unwrap_or_else(|| Self::Unknown(number.to_string().into()))
            }

            /// Reads a name, with or without the profiler's prefix, or a number.
            pub fn parse(text: &[u8]) -> Option<Self> {
                let name = text.strip_prefix($prefix.as_bytes()).unwrap_or(text);
                $(if name == $name.as_bytes() {
                    return Some(Self::$variant);
                })*
                let name = String::from_utf8_lossy(name);
                if name.bytes().any(|byte| byte.is_ascii_lowercase()) {
                    return Self::parse(name.to_ascii_uppercase().as_bytes());
                }
                let named = || (!name.is_empty()).then(|| Self::Unknown(name.as_ref().into()));
                name.parse().ok().map(Self::numbered).or_else(named)
            }

            /// The profiler's name, without its prefix.
            pub fn name(&self) -> &str {
                match self {
                    $(Self::$variant => $name,)*
                    Self::Unknown(name) => name,
                }
            }

            /// A few plain words.
            pub fn label(&self) -> &str {
                match self {
                    $(Self::$variant => $meaning,)*
                    Self::Unknown(name) => name,
                }
            }
        }

        impl Serialize for $kind {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.serialize_str(self.name())
            }
        }
    };
}

open_enum! {
    /// Why a wave did not issue.
    StallReason, "ROCPROFILER_PC_SAMPLING_INSTRUCTION_NOT_ISSUED_REASON_" {
        None "NONE" "no reason given",
        NoInstructionAvailable "NO_INSTRUCTION_AVAILABLE" "instruction fetch",
        AluDependency "ALU_DEPENDENCY" "dependency",
        Waitcnt "WAITCNT" "memory wait",
        InternalInstruction "INTERNAL_INSTRUCTION" "no-op",
        BarrierWait "BARRIER_WAIT" "barrier",
        ArbiterNotWin "ARBITER_NOT_WIN" "pipe taken",
        ArbiterWinExStall "ARBITER_WIN_EX_STALL" "pipe full",
        OtherWait "OTHER_WAIT" "other wait",
        SleepWait "SLEEP_WAIT" "sleep",
    }
}

impl StallReason {
    /// What the wave was doing, and what to try about it.
    pub fn explanation(&self) -> Option<(&'static str, &'static str)> {
        Some(match self {
            Self::None | Self::Unknown(_) => return None,
            Self::NoInstructionAvailable => {
                ("its next instruction had not arrived", "unroll less, branch less")
            }
            Self::AluDependency => {
                ("it needed an earlier result, or hit a hazard", "interleave independent work")
            }
            Self::Waitcnt => {
                ("an earlier load or store was not done", "load sooner, reuse data, add waves")
            }
            Self::InternalInstruction => {
                ("it was in s_nop or the like", "put useful work into hazard gaps")
            }
            Self::BarrierWait => {
                ("its workgroup had not caught up", "even out the waves, drop barriers")
            }
            Self::ArbiterNotWin => {
                ("another wave got the pipe", "load that pipe less; more waves won't help")
            }
            Self::ArbiterWinExStall => {
                ("the pipe could take no more", "spread out matrix, math or memory work")
            }
            Self::OtherWait => ("it waited on a page fault or the like", "check page migration"),
            Self::SleepWait => ("it was in s_sleep", "look at spin loops"),
        })
    }
}

open_enum! {
    /// The kind of instruction that a wave issued.
    InstructionType, "ROCPROFILER_PC_SAMPLING_INSTRUCTION_TYPE_" {
        None "NONE" "no type given",
        Valu "VALU" "vector arithmetic",
        Matrix "MATRIX" "matrix multiply",
        Scalar "SCALAR" "scalar",
        Tex "TEX" "buffer access",
        Lds "LDS" "LDS access",
        LdsDirect "LDS_DIRECT" "direct LDS read",
        Flat "FLAT" "global or flat access",
        Export "EXPORT" "graphics export",
        Message "MESSAGE" "message",
        Barrier "BARRIER" "barrier",
        BranchNotTaken "BRANCH_NOT_TAKEN" "branch not taken",
        BranchTaken "BRANCH_TAKEN" "branch taken",
        Jump "JUMP" "call or return",
        Other "OTHER" "other",
        NoInst "NO_INST" "nothing issued",
        DualValu "DUAL_VALU" "dual vector arithmetic",
    }
}
