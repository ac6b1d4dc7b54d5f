//! Turns hardware counters, as `rocprof-compute profile` and `rocprofv3 --pmc` record them, into
//! metrics and a roofline.
//!
//! ```
//! use wavelens_counters::{Analysis, Catalogue, Filter, Request, Specs, Value, find_sources};
//!
//! let folder = tempfile::tempdir()?;
//! let file = folder.path().join("pmc_perf.csv");
//! std::fs::write(folder.path().join("sysinfo.csv"), "gpu_arch,cu_per_gpu\ngfx942,304\n")?;
//! std::fs::write(
//!     &file,
//!     "Kernel_Name,Start_Timestamp,End_Timestamp,TCC_HIT_sum,TCC_MISS_sum\n\
//!      gemm,0,900,70,10\n\
//!      gemm,1000,1900,5,15\n",
//! )?;
//!
//! let inventory = wavelens_inputs::Inventory::take(&[file])?;
//! let workload = find_sources(&inventory)[0].load(&Specs::default(), None)?.remove(0);
//! let kernels = workload.select(&Filter::default())?.kernels;
//! let request = Request::metrics(["l2.hit_rate", "mfma.utilization"]);
//! let analysis = Analysis::new(&workload, &Catalogue::builtin(workload.system.arch()), &request)?;
//!
//! let gemm = analysis.evaluate(&kernels[0].rows);
//! assert_eq!(gemm.get("l2.hit_rate"), Value::Number(75.0));
//! assert_eq!(gemm.get("mfma.utilization").number(), None);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod analysis;
mod as_json;
mod catalogue;
mod column;
mod error;
mod formula;
mod kernels;
mod notes;
mod read;
mod roofline;
mod rows;
mod select;
mod source;
mod system;
mod table;
mod workload;
mod yaml;

pub use analysis::{Analysis, Change, Explanation, Input, Reading, Request, Values};
pub use catalogue::{Catalogue, CustomMetric, Metric, MetricId, PERCENT_OF_PEAK, Section};
pub use error::Error;
pub use formula::{Clamping, Normalization, Value};
pub use kernels::{CountedKernel, Durations};
pub use roofline::{Ceiling, KernelRoofline, Point, Resource, Roofline};
pub use rows::Rows;
pub use select::{DispatchFilter, Filter, Selection};
pub use source::{Source, find_sources};
pub use system::{Correction, Specs, System};
pub use table::Dispatch;
pub use wavelens_inputs::CounterLayout as Layout;
pub use wavelens_inputs::rocprofv3::Launch;
pub use workload::Workload;
