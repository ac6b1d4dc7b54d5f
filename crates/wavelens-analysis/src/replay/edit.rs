//! An edit as `--edit` takes it: `add-stage`, `waves=4`, `remove@gemm.py:97`.

use std::fmt;
use std::str::FromStr;

use schemars::JsonSchema;
use serde::Serialize;

use crate::Instruction;

/// A kind of change to a kernel. Several are applied in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum EditKind {
    /// Some instructions cost nothing.
    Remove,
    /// Scratch accesses and their waits are gone.
    RemoveSpills,
    /// A wait's count is raised to what its consumers need.
    RelaxWait,
    /// Narrow accesses are merged.
    Widen,
    /// LDS reads are issued ahead of their use.
    PrefetchLds,
    /// Loads are issued as soon as their buffer is free.
    HoistLoads,
    /// A loop's loads are issued one iteration earlier.
    AddStage,
    /// A burst of loads is spread over the iteration.
    SpreadLoads,
    /// The waves of a SIMD are offset by one barrier.
    PingPong,
    /// A SIMD holds another number of waves.
    Waves,
    /// Work is spread evenly over the CUs.
    Balance,
    /// Round trips to global memory take a multiple of their time.
    Memory,
}

impl EditKind {
    /// Every kind.
    pub const ALL: [Self; 12] = [
        Self::Remove,
        Self::RemoveSpills,
        Self::RelaxWait,
        Self::Widen,
        Self::PrefetchLds,
        Self::HoistLoads,
        Self::AddStage,
        Self::SpreadLoads,
        Self::PingPong,
        Self::Waves,
        Self::Balance,
        Self::Memory,
    ];

    /// Its name in an edit.
    pub fn name(self) -> &'static str {
        match self {
            Self::Remove => "remove",
            Self::RemoveSpills => "remove-spills",
            Self::RelaxWait => "relax-wait",
            Self::Widen => "widen",
            Self::PrefetchLds => "prefetch-lds",
            Self::HoistLoads => "hoist-loads",
            Self::AddStage => "add-stage",
            Self::SpreadLoads => "spread-loads",
            Self::PingPong => "ping-pong",
            Self::Waves => "waves",
            Self::Balance => "balance",
            Self::Memory => "memory",
        }
    }

    /// Whether it changes the whole kernel, and so has no place.
    fn is_global(self) -> bool {
        matches!(self, Self::RemoveSpills | Self::Waves | Self::Balance | Self::Memory)
    }
}

/// The instructions that an edit names.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Place {
    /// The first address and the last.
    Addresses(u64, u64),
    /// A file's name or the end of its path, and a line.
    Line(String, u32),
}

impl Place {
    fn parse(text: &str) -> Option<Self> {
        let address = |text: &str| {
            let digits = text.strip_prefix("0x").or(text.strip_prefix("0X"))?;
            u64::from_str_radix(digits, 16).ok()
        };
        let (first, last) = text.split_once("..").unwrap_or((text, text));
        if let Some((first, last)) = address(first).zip(address(last)) {
            return (first <= last).then_some(Self::Addresses(first, last));
        }
        let (file, line) = text.rsplit_once(':').filter(|(file, _)| !file.is_empty())?;
        Some(Self::Line(file.to_owned(), line.parse().ok()?))
    }

    /// A line holds what was inlined into it too.
    pub fn holds(&self, instruction: &Instruction) -> bool {
        match self {
            Self::Addresses(first, last) => {
                instruction.pc.is_some_and(|pc| (*first..=*last).contains(&pc.address))
            }
            Self::Line(file, line) => instruction.is_of_line(file, *line),
        }
    }
}

/// A change to a kernel, as a user names it.
#[derive(Clone, Debug, PartialEq)]
pub struct Edit {
    pub(super) kind: EditKind,
    /// The waves of `waves=N`, or the factor of `memory=F`.
    pub(super) value: Option<f64>,
    pub(super) place: Option<Place>,
}

/// Why a text is no edit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum EditSyntax {
    /// No edit has its name.
    #[error("no edit has that name")]
    UnknownName,
    /// `waves` has no usable number.
    #[error("it needs a whole number of waves for each SIMD, as in waves=4")]
    BadWaves,
    /// `memory` has no usable factor.
    #[error("it needs a factor from 0 to 100 for the round trips, as in memory=0.5")]
    BadFactor,
    /// Another edit has a value.
    #[error("it takes no value")]
    NeedlessValue,
    /// What follows the `@` is no place, or `remove` has none.
    #[error("its place must be like @0x2230, @0x20e0..0x220c or @gemm.py:97")]
    BadPlace,
    /// An edit of the whole kernel has a place.
    #[error("it changes the whole kernel, and takes no place")]
    NeedlessPlace,
}

impl FromStr for Edit {
    type Err = EditSyntax;

    fn from_str(text: &str) -> Result<Self, EditSyntax> {
        fn split(text: &str, mark: char) -> (&str, Option<&str>) {
            text.split_once(mark).map_or((text, None), |(head, tail)| (head, Some(tail.trim())))
        }
        let (head, place) = split(text, '@');
        let (name, value) = split(head, '=');
        let name = name.trim().to_ascii_lowercase().replace('_', "-");
        let kind = EditKind::ALL.into_iter().find(|kind| kind.name() == name);
        let kind = kind.ok_or(EditSyntax::UnknownName)?;
        let number = value.and_then(|value| value.parse::<f64>().ok());
        let value = match kind {
            EditKind::Waves => {
                let is_count = |waves: &f64| (1.0..=64.0).contains(waves) && waves.fract() == 0.0;
                Some(number.filter(is_count).ok_or(EditSyntax::BadWaves)?)
            }
            EditKind::Memory => {
                Some(number.filter(|it| (0.0..=100.0).contains(it)).ok_or(EditSyntax::BadFactor)?)
            }
            _ if value.is_some() => return Err(EditSyntax::NeedlessValue),
            _ => None,
        };
        let place = match place {
            Some(_) if kind.is_global() => return Err(EditSyntax::NeedlessPlace),
            Some(place) => Some(Place::parse(place).ok_or(EditSyntax::BadPlace)?),
            None if kind == EditKind::Remove => return Err(EditSyntax::BadPlace),
            None => None,
        };
        Ok(Self { kind, value, place })
    }
}

impl Edit {
    /// Why it may not apply to a kernel.
    pub fn needs(&self) -> &'static str {
        match self.kind {
            EditKind::Remove => "no instruction there ran",
            EditKind::RemoveSpills => "no scratch access ran",
            EditKind::RelaxWait => "no wait there drains loads before they are needed",
            EditKind::Widen => "there are no narrow accesses to merge",
            EditKind::PrefetchLds => "there are no LDS reads",
            EditKind::HoistLoads => "no load there can issue earlier",
            EditKind::AddStage => "it needs a loop with loads",
            EditKind::SpreadLoads => "it needs a loop with several loads, and a trace of all SIMDs",
            EditKind::PingPong => {
                "it needs a loop with a barrier that two waves of a SIMD reach in step, and a \
                 trace of all SIMDs"
            }
            EditKind::Waves => {
                "it needs whole workgroups that fit a SIMD's slots, and a trace of all SIMDs"
            }
            EditKind::Balance => "it needs a whole trace of several CUs",
            EditKind::Memory => "nothing can be replayed",
        }
    }
    /// An edit of this kind, at `address` unless it changes the whole kernel.
    pub(super) fn at(kind: EditKind, address: Option<u64>) -> Self {
        let address = address.filter(|_| !kind.is_global());
        Self { kind, value: None, place: address.map(|it| Place::Addresses(it, it)) }
    }
}

impl fmt::Display for Edit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.kind.name())?;
        self.value.iter().try_for_each(|value| write!(f, "={value}"))?;
        match &self.place {
            Some(Place::Addresses(first, last)) if first == last => write!(f, "@{first:#x}"),
            Some(Place::Addresses(first, last)) => write!(f, "@{first:#x}..{last:#x}"),
            Some(Place::Line(file, line)) => write!(f, "@{file}:{line}"),
            None => Ok(()),
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn each_fault_of_an_edit_is_named() {
        use EditSyntax::*;
        for (text, fault) in [
            ("faster", UnknownName),
            ("waves", BadWaves),
            ("waves=2.5", BadWaves),
            ("memory=-1", BadFactor),
            ("memory=NaN", BadFactor),
            ("widen=2", NeedlessValue),
            ("remove", BadPlace),
            ("remove@0x30..0x20", BadPlace),
            ("remove@2230", BadPlace),
            ("balance@0x10", NeedlessPlace),
        ] {
            assert_eq!(text.parse::<Edit>(), Err(fault), "{text}");
        }
        let edit: Edit = " Relax_Wait@0X22A0".parse().unwrap();
        assert_eq!(edit.to_string(), "relax-wait@0x22a0");
    }

    proptest! {
        #[test]
        fn an_edit_survives_its_text(text in "(remove|waves=|memory=|widen)[0-9.]{0,3}(@(0x)?[0-9aé.:/x]{0,9})?") {
            if let Ok(edit) = text.parse::<Edit>() {
                prop_assert_eq!(edit.to_string().parse(), Ok(edit));
            }
        }
    }
}
