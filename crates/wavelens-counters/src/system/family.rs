//! The groups of architectures that share their counters.

/// The Instinct families are in order of age, which the catalogue's `@gfx90a+` relies on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Family {
    Gfx908,
    Gfx90a,
    Gfx94x,
    Gfx950,
    Gfx115x,
}

impl Family {
    pub fn of(arch: &str) -> Option<Self> {
        Some(match arch {
            "gfx908" => Self::Gfx908,
            "gfx90a" => Self::Gfx90a,
            "gfx940" | "gfx941" | "gfx942" | "gfx94x" => Self::Gfx94x,
            "gfx950" => Self::Gfx950,
            "gfx1150" | "gfx1151" | "gfx1152" | "gfx1153" | "gfx115x" => Self::Gfx115x,
            _ => return None,
        })
    }
}
