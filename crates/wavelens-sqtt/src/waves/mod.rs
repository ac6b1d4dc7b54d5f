//! The second stage: tokens to waves and other records. gfx9 has one machine, and the later
//! generations share another.

mod engine;
pub(crate) mod gfx9;
mod loads;
mod machine;
mod outbox;
pub(crate) mod rdna;
mod recording;
pub(crate) mod registers;

pub(crate) use self::engine::Engine;
pub use self::loads::LoadMap;
pub(crate) use self::machine::Machine;
pub(crate) use self::recording::Recording;
