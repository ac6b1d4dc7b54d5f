//! The bytes that a kernel's traced waves ask for, and how near that is to what memory can give.

mod activity;
mod contention;
mod device;
mod figures;

pub use self::activity::Finish;
pub(crate) use self::activity::{Activity, ActivitySink};
pub(crate) use self::contention::{MemoryLoad, SUSTAINED_SHARE, stretch};
pub use self::device::Device;
pub(crate) use self::figures::Flight;
pub use self::figures::{Roof, Traffic};
