//! A model's GPU time by operator, shape, module, line, step, phase and collective; each shape
//! against the GPU's roof; and what the step would gain from each.

mod collectives;
mod cost;
mod gains;
mod groups;
mod roof;
mod rows;
mod schedule;
mod shapes;
mod table;
mod to_trace;

pub use self::cost::Dims;
pub use self::gains::{Gain, Outlook, Subject};
pub use self::roof::{Peaks, known_gpus};
pub use self::rows::{CollectiveRow, KernelShare, ModuleRow, Row, ShapeRow, StepPart, StepRow};
pub use self::schedule::CriticalPath;
pub use self::table::{By, OperatorTable};
pub use self::to_trace::KernelToTrace;
