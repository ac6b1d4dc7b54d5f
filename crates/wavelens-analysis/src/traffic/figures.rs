//! Bytes a cycle, bandwidth, and the roof that they are at.

use schemars::JsonSchema;
use serde::Serialize;
use wavelens_core::Generation;
use wavelens_isa::{Instruction, Space, Target, Unit};

use super::activity::Activity;
use super::contention::{MemoryLoad, SUSTAINED_SHARE, load_at};
use super::device::Device;
use crate::thresholds::{DRAM_ROOF_SHARE, IN_FLIGHT_ROOF_SHARE};

/// A limit on bandwidth that no schedule can lift.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Roof {
    /// The GPU's HBM or other DRAM.
    Dram,
    /// The bytes that a compute unit can have in flight.
    InFlight,
}

/// What the waits of a sample of waves show of their loads.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Flight {
    /// The mean round trip of a byte.
    pub round_trip_cycles: f64,
    /// What a CU can have in flight, where that is known.
    pub capacity_bytes: Option<f64>,
}

/// The vector memory traffic of a kernel's traced waves.
///
/// These are bytes requested, with every lane counted: a trace shows neither masks nor cache hits.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, JsonSchema)]
pub struct Traffic {
    /// Loads and stores, over the time in which the traced CU held the kernel's waves.
    pub bytes_per_cycle_per_cu: f64,
    /// That for all CUs that ran it. It needs the clock and the kind of GPU.
    pub gbps: Option<f64>,
    /// The theoretical peak of the GPU's DRAM.
    pub peak_gbps: Option<f64>,
    /// An estimate of the share of that peak that is used, unless caches seem to serve it all.
    pub dram_pct: Option<f64>,
    /// The mean bytes of loads that a CU has in flight.
    pub in_flight_bytes: Option<f64>,
    /// The mean round trip of a load. It is unknown if waves hardly ever wait for one.
    pub round_trip_cycles: Option<f64>,
    /// The shader clock, if the trace has readings of real time.
    pub clock_mhz: Option<f64>,
    /// The roof that the kernel is at, if any.
    pub roof: Option<Roof>,
    #[serde(skip)]
    pub(crate) load: MemoryLoad,
}

#[derive(Default)]
struct Bytes {
    all: f64,
    loaded: f64,
    scratch: f64,
    non_temporal: f64,
    has_matrix_work: bool,
}

impl Bytes {
    /// None if a descriptor decides the width of an access that ran.
    fn of<'a>(ran: impl Iterator<Item = (&'a Instruction, u64)>, lanes: u32) -> Option<Self> {
        let mut sums = Self::default();
        for (instruction, hits) in ran.filter(|&(_, hits)| hits > 0) {
            sums.has_matrix_work |= instruction.unit() == Unit::Matrix;
            let is_vector = instruction.unit() == Unit::VectorMemory;
            let Some(access) = instruction.access().filter(|_| is_vector) else { continue };
            let bytes = f64::from(access.bytes_per_wave(lanes)?) * hits as f64;
            let bytes_if = |condition: bool| if condition { bytes } else { 0.0 };
            sums.all += bytes;
            sums.loaded += bytes_if(access.is_load());
            sums.scratch += bytes_if(access.space == Space::Scratch);
            sums.non_temporal += bytes_if(access.cache.is_non_temporal);
        }
        Some(sums)
    }

    /// `asked` is the share of DRAM's peak that all the bytes would take, and `stretch` is the round
    /// trip over that of an idle GPU.
    fn memory_load(&self, asked: f64, stretch: Option<f64>) -> MemoryLoad {
        let share = |bytes: f64| (asked * bytes / self.all.max(1.0)).min(SUSTAINED_SHARE);
        let most = share(self.all - self.scratch);
        let least = share(self.non_temporal).min(most);
        let likely = match stretch {
            // Matrix work reuses its operands, so only a slow round trip shows that they miss.
            Some(stretch) if self.has_matrix_work || stretch < 1.0 => load_at(stretch),
            None if self.has_matrix_work => least,
            _ => most,
        };
        // Either bound needs every unmarked byte to hit, or every one to miss, which is rare.
        let likely = likely.clamp(least, most);
        MemoryLoad { least: least.midpoint(likely), likely, most: most.midpoint(likely) }
    }
}

impl Traffic {
    /// `ran` has each instruction with its executions by `traced_waves` waves.
    pub(crate) fn of<'a>(
        ran: impl Iterator<Item = (&'a Instruction, u64)>,
        traced_waves: u64,
        activity: &Activity,
        (target, device): (Target, Option<Device>),
        flight: Option<Flight>,
    ) -> Option<Self> {
        if activity.has_losses || activity.traced_cycles <= 0.0 || traced_waves == 0 {
            return None;
        }
        let bytes = Bytes::of(ran, target.wave_size)?;
        // RDNA traces one SIMD of a workgroup processor, which is two CUs.
        let units = if target.generation == Generation::Gfx9 { 1.0 } else { 2.0 };
        let all_waves = (activity.launched_waves as f64 / traced_waves as f64).max(1.0);
        let rate = |bytes: f64| bytes * all_waves / units / activity.traced_cycles;
        let gbps_at = |device: Device, mhz: f64| {
            let traced_units = f64::from(activity.engines) * device.units_per_engine;
            let used = (units * activity.finishes.len() as f64 / traced_units).min(1.0);
            rate(bytes.all) * used * device.compute_units * mhz / 1e3
        };
        let round_trip_cycles = flight.map(|flight| flight.round_trip_cycles);
        let load = device.map(|device| {
            let gbps = gbps_at(device, activity.clock_mhz.unwrap_or(device.peak_mhz));
            let idle = f64::from(target.paths().round_trip_cycles);
            bytes.memory_load(gbps / device.memory_gbps, round_trip_cycles.map(|it| it / idle))
        });
        let in_flight_bytes = round_trip_cycles.map(|cycles| cycles * rate(bytes.loaded));
        let capacity = flight.and_then(|flight| flight.capacity_bytes);
        // Stores take room too, until they are acknowledged.
        let filled = round_trip_cycles
            .zip(capacity)
            .map_or(0.0, |(trip, most)| trip * rate(bytes.all) / most);
        Some(Self {
            bytes_per_cycle_per_cu: rate(bytes.all),
            gbps: device.zip(activity.clock_mhz).map(|(device, mhz)| gbps_at(device, mhz)),
            peak_gbps: device.map(|device| device.memory_gbps),
            dram_pct: load.map(|load| 100.0 * load.likely).filter(|&pct| pct >= 1.0),
            in_flight_bytes,
            round_trip_cycles,
            clock_mhz: activity.clock_mhz,
            roof: Roof::at(load.map_or(0.0, |load| load.likely), filled),
            load: load.unwrap_or_default(),
        })
    }
}

impl Roof {
    /// The roof at these shares of DRAM's peak and of what a CU can have in flight.
    pub(crate) fn at(dram_share: f64, in_flight_share: f64) -> Option<Self> {
        let at_dram = (dram_share >= DRAM_ROOF_SHARE).then_some(Self::Dram);
        at_dram.or((in_flight_share >= IN_FLIGHT_ROOF_SHARE).then_some(Self::InFlight))
    }
}

#[cfg(test)]
mod tests {
    use wavelens_core::Gpu;

    use super::*;

    const LOAD: &str = "global_load_dwordx4 v[0:3], v8, s[0:1]";
    const MFMA: &str = "v_mfma_f32_16x16x32_f16 a[0:3], v[4:7], v[4:7], a[0:3]";

    /// Each of `code` runs 12 times in 1,024 cycles on every CU of an MI355X at 2 GHz. One load
    /// then asks for 6,144 of 8,000 GB/s.
    fn traffic(code: &[&str], round_trip_cycles: f64) -> (Option<f64>, Option<Roof>) {
        let gpu = Gpu::named("gfx950").unwrap();
        let activity = Activity {
            finishes: vec![crate::Finish { cycles: wavelens_core::Cycles(1024), waves: 1 }; 8],
            engines: 1,
            traced_cycles: 1024.0,
            clock_mhz: Some(2000.0),
            ..Activity::default()
        };
        let code = Vec::from_iter(code.iter().map(|text| Instruction::parse(text)));
        let flight = Flight { round_trip_cycles, capacity_bytes: Some(32_768.0) };
        let (ran, hardware) =
            (code.iter().map(|it| (it, 12)), (gpu.into(), Device::of(gpu, None, None)));
        let traffic = Traffic::of(ran, 1, &activity, hardware, Some(flight)).unwrap();
        (traffic.dram_pct.map(f64::round), traffic.roof)
    }

    #[test]
    fn round_trips_reuse_and_cache_bits_tell_what_dram_serves() {
        assert_eq!(traffic(&[LOAD], 2000.0), (Some(77.0), Some(Roof::Dram)));
        assert_eq!(traffic(&[LOAD], 400.0), (None, None));
        assert_eq!(traffic(&[LOAD, MFMA], 1500.0), (Some(50.0), None));
        assert_eq!(traffic(&[&format!("{LOAD} nt"), MFMA], 1500.0), (Some(77.0), Some(Roof::Dram)));
        assert_eq!(traffic(&[LOAD, LOAD, LOAD, MFMA], 900.0), (None, Some(Roof::InFlight)));
    }
}
