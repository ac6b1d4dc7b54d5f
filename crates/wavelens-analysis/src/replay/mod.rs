//! Predicts what an edit to a kernel would gain, by timing its traced waves again.
//!
//! `sampler` keeps a bounded `sample` of one CU's waves. `stage` turns that into scenes, in which
//! `fit` has split each measured time into a step's own cost and what it waited for. One of the
//! `edits` changes the scenes, `run` works out the waits again, and `scale` takes the result from
//! one CU to the whole kernel.

mod breakdown;
mod calibrate;
mod code;
mod dataflow;
mod edit;
mod edits;
mod fit;
mod forecast;
mod model;
mod picture;
mod predict;
mod queue;
mod run;
mod runner;
mod sample;
mod sampler;
mod scale;
mod scene;
mod script;
mod stage;
mod sums;
#[cfg(test)]
mod tests;

pub use self::edit::{Edit, EditKind, EditSyntax};
pub use self::forecast::{
    Breakdown, Combination, Facts, Forecast, Limit, Obstacle, Prediction, Speedup, Withheld,
};
pub use self::picture::{Extent, Lanes, Picture, Segment};
pub use self::predict::Replay;
pub(crate) use self::predict::predict;
pub(crate) use self::sample::Sample;
pub(crate) use self::sampler::{Sampler, Samples};
