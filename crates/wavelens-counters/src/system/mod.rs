//! The GPU and host that a workload ran on, under the names of rocprof-compute's `sysinfo.csv`.

mod family;
mod read;
mod repair;

use std::str::FromStr;

use serde::{Serialize, Serializer};
use wavelens_core::Note;

pub(crate) use self::family::Family;
pub(crate) use self::read::{Agent, read_agents, read_measured_peaks, read_sysinfo};
use crate::Error;

const MEMORY_CHANNELS: &str = "num_memory_channels";

/// The properties that formulas divide or multiply by. No GPU has 0 of any of them.
const QUANTITIES: [&str; 17] = [
    "cu_per_gpu",
    "simd_per_cu",
    "se_per_gpu",
    "sqc_per_gpu",
    "pipes_per_gpu",
    "wave_size",
    "max_waves_per_cu",
    "lds_banks_per_cu",
    "total_l2_chan",
    "num_xcd",
    "max_sclk",
    "max_mclk",
    "cur_sclk",
    "cur_mclk",
    "hbm_bw",
    "l2_banks",
    MEMORY_CHANNELS,
];

/// What to do with the recorded description of the system.
#[derive(Clone, Debug, Default)]
pub struct Specs {
    /// Values that win over both the recorded and the repaired ones.
    pub corrections: Vec<Correction>,
    /// Repair nothing, so as to reproduce rocprof-compute's numbers.
    pub as_recorded: bool,
}

/// A property and its true value, written `num_xcd:8`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Correction {
    name: String,
    value: String,
}

impl FromStr for Correction {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (name, value) =
            text.split_once([':', '=']).ok_or("write NAME:VALUE, as in num_xcd:8")?;
        let (name, value) = (canonical(name.trim()), value.trim().to_owned());
        if QUANTITIES.contains(&name.as_str()) && !number(&value).is_some_and(|n| n > 0.0) {
            return Err(format!("{name} must be a number above 0"));
        }
        Ok(Self { name, value })
    }
}

/// Named properties such as `gpu_arch`, `cu_per_gpu` and `max_sclk` (MHz). Any may be absent.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct System {
    properties: Vec<(String, String)>,
}

fn canonical(name: &str) -> String {
    let name = name.to_ascii_lowercase().replace([' ', '-'], "_");
    if name == "num_hbm_channels" { MEMORY_CHANNELS.into() } else { name }
}

fn number(text: &str) -> Option<f64> {
    text.parse().ok().filter(|number: &f64| number.is_finite())
}

impl System {
    /// A GPU of which only the architecture is known.
    pub fn of_arch(arch: &str) -> Self {
        Self::of_agent(|property| (property == "name").then(|| arch.to_owned()))
    }

    /// Every property that has a value, in the order of the file.
    pub fn properties(&self) -> impl Iterator<Item = (&str, &str)> {
        self.properties.iter().map(|(name, value)| (name.as_str(), value.as_str()))
    }

    /// The property `name` as text.
    pub fn text(&self, name: &str) -> Option<&str> {
        let name = canonical(name);
        self.properties().find(|(own, _)| *own == name).map(|(_, value)| value)
    }

    /// The property `name` as a number.
    pub fn number(&self, name: &str) -> Option<f64> {
        self.text(name).and_then(number)
    }

    /// The architecture, such as `gfx942`.
    pub fn arch(&self) -> Option<&str> {
        self.text("gpu_arch")
    }

    fn set(&mut self, name: &str, value: impl ToString) {
        let (name, mut value) = (canonical(name), value.to_string());
        if name == "gpu_arch" {
            value = value.split(':').next().unwrap_or_default().to_ascii_lowercase();
        }
        match self.properties.iter_mut().find(|(own, _)| *own == name) {
            Some((_, old)) => *old = value,
            None => self.properties.push((name, value)),
        }
    }

    fn remove(&mut self, name: &str) {
        self.properties.retain(|(own, _)| own != name);
    }

    /// The system that formulas see: corrected, completed and, unless `specs` forbid it, repaired.
    pub(crate) fn settle(mut self, specs: &Specs, notes: &mut Vec<Note>) -> Result<Self, Error> {
        let is_given = |name: &str| specs.corrections.iter().any(|given| given.name == name);
        if is_given("hbm_bw") {
            self.remove(MEMORY_CHANNELS);
        }
        for Correction { name, value } in &specs.corrections {
            let is_known = name == "gpu_arch" || QUANTITIES.contains(&name.as_str());
            if !is_known && self.text(name).is_none() {
                let known = format!("gpu_arch, {}", QUANTITIES.join(", "));
                return Err(Error::UnknownSpec { name: name.clone(), known });
            }
            self.set(name, value);
        }
        if let (None, Some(bandwidth), Some(clock)) =
            (self.text(MEMORY_CHANNELS), self.number("hbm_bw"), self.number("max_mclk"))
            && clock > 0.0
        {
            self.set(MEMORY_CHANNELS, repair::tidy(bandwidth * 1000.0 / 32.0 / clock));
        }
        if !specs.as_recorded {
            repair::repair(&mut self, &is_given, notes);
        }
        Ok(self)
    }
}

/// A map, with numbers as numbers.
impl Serialize for System {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.properties().map(|(name, text)| {
            let number =
                serde_json::Number::from_str(text).ok().filter(|_| !name.ends_with("version"));
            (name, number.map_or_else(|| text.into(), serde_json::Value::Number))
        }))
    }
}
