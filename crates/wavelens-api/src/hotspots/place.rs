//! A place in a kernel's code, as users write it.

use std::fmt;
use std::str::FromStr;

use wavelens_analysis::{Instruction, Profile};

/// `0x1a40`, `6720` or `gemm.hip:41`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Place {
    /// The instruction that starts here.
    Address(u64),
    /// The instructions of a line, or inlined into it. The end of the file's path is enough.
    Line(String, u32),
}

impl FromStr for Place {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let place = match (text.rsplit_once(':'), text.to_lowercase().strip_prefix("0x")) {
            (Some((file, line)), _) => line.parse().map(|line| Self::Line(file.into(), line)),
            (None, Some(digits)) => u64::from_str_radix(digits, 16).map(Self::Address),
            (None, None) => text.parse().map(Self::Address),
        };
        place.map_err(|_| "write an address such as 0x1a40, or a source line such as gemm.hip:41")
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Address(address) => write!(f, "{address:#x}"),
            Self::Line(file, line) => write!(f, "{file}:{line}"),
        }
    }
}

impl Place {
    /// Those of `profile` that are at this place, with their positions.
    pub(super) fn instructions<'a>(
        &self,
        profile: &'a Profile,
    ) -> impl Iterator<Item = (usize, &'a Instruction)> {
        profile.instructions.iter().enumerate().filter(move |(_, it)| match self {
            Self::Address(address) => it.pc.is_some_and(|pc| pc.address == *address),
            Self::Line(file, line) => it.is_of_line(file, *line),
        })
    }

    /// The position of the one that loses most time, or that is most waited for.
    pub(super) fn costliest(&self, profile: &Profile) -> Option<usize> {
        let weight = |it: &Instruction| it.cost + it.traced.blamed_cycles;
        Some(self.instructions(profile).min_by(|a, b| weight(b.1).total_cmp(&weight(a.1)))?.0)
    }
}
