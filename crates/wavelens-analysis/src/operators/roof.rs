//! The least time in which a GPU can do some work.

use schemars::JsonSchema;
use serde::Serialize;
use wavelens_core::{GPUS, Generation, Gpu, Product};
use wavelens_timeline::GpuProperties;

use super::cost::Cost;

/// A product's memory may be reported this much smaller or larger than it is sold as.
const MEMORY_TOLERANCE: f64 = 0.1;

/// The GPU whose data sheet gives the roofs.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, JsonSchema)]
pub struct Peaks {
    /// Such as `MI300X`.
    pub name: &'static str,
    /// Such as `gfx942`.
    pub processor: &'static str,
    /// Its compute units; fewer than the product's in a partition.
    pub compute_units: u32,
    /// Its highest clock.
    pub peak_mhz: u32,
    /// The theoretical peak of its memory, in GB/s.
    pub memory_gbps: u32,
    /// Whether the trace did not name the product, so that it was told from its processor and sizes.
    pub is_inferred: bool,
}

fn products() -> impl Iterator<Item = &'static Product> {
    GPUS.iter().flat_map(Gpu::products)
}

/// The names that [`Peaks::named`] knows.
pub fn known_gpus() -> Vec<&'static str> {
    products().map(|product| product.name).collect()
}

/// Only letters and digits, in lower case.
fn plain(name: &str) -> String {
    name.to_ascii_lowercase().replace(|it: char| !it.is_ascii_alphanumeric(), "")
}

impl Peaks {
    fn of(product: &Product) -> Self {
        let &Product { gpu: processor, name, compute_units, peak_mhz, memory_gbps, .. } = product;
        Self { name, processor, compute_units, peak_mhz, memory_gbps, is_inferred: false }
    }

    /// The product that `name` holds, or the most usual product of the processor `name`.
    pub fn named(name: &str) -> Option<Self> {
        let name = plain(name);
        let held =
            products().filter(|it| name.contains(&plain(it.name))).max_by_key(|it| it.name.len());
        held.or_else(|| Gpu::named(&name)?.products().next()).map(Self::of)
    }

    pub(super) fn of_trace(gpu: &GpuProperties) -> Option<Self> {
        let units = |processor| {
            let in_pairs = Gpu::named(processor)?.generation != Generation::Gfx9;
            u32::try_from(gpu.multiprocessors?)
                .ok()?
                .checked_mul(1 + u32::from(in_pairs))
                .filter(|&it| it > 0)
        };
        let roof = Self::named(&gpu.name).or_else(|| {
            let (major, minor) = gpu.version.filter(|_| !gpu.name.contains("NVIDIA"))?;
            let family = format!("gfx{major}{minor}");
            let fits = |it: &&Product| {
                it.gpu.starts_with(&family) && units(it.gpu) == Some(it.compute_units)
            };
            let has_memory = |it: &&Product| {
                let share =
                    gpu.memory_bytes.unwrap_or(0) as f64 / (u64::from(it.memory_gib) << 30) as f64;
                (share - 1.0).abs() < MEMORY_TOLERANCE
            };
            let product =
                products().filter(fits).find(has_memory).or_else(|| products().find(fits))?;
            Some(Self { is_inferred: true, ..Self::of(product) })
        })?;
        let compute_units =
            units(roof.processor).map_or(roof.compute_units, |it| it.min(roof.compute_units));
        Some(Self { compute_units, ..roof })
    }

    /// The GFLOP/s of its matrix pipes for the type of a call, if it has such a peak.
    pub(super) fn matrix_gflops(&self, cost: &Cost) -> Option<f64> {
        let precision = cost.data_type.precision.filter(|_| cost.is_matrix)?;
        let per_cycle = Gpu::named(self.processor)?.dense_flops_per_cycle(precision)?;
        Some(f64::from(per_cycle) * f64::from(self.compute_units) * f64::from(self.peak_mhz) / 1e3)
    }

    /// The least nanoseconds for one call, and whether it is the FLOPs that need them. `None` if
    /// this GPU has no matrix peak for the call's type.
    pub(super) fn least_time(&self, cost: &Cost) -> Option<(f64, bool)> {
        let moving = cost.bytes as f64 / f64::from(self.memory_gbps);
        if !cost.is_matrix {
            return Some((moving, false));
        }
        let computing = cost.flops? as f64 / self.matrix_gflops(cost)?;
        Some((moving.max(computing), computing > moving))
    }
}
