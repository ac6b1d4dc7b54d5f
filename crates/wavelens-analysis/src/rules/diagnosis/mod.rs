//! Every cause that a rule can find, with its figures and its words. Each topic has a file, which
//! declares an enum `Diagnosis`.

mod advice;
mod any;
pub(super) mod bound;
pub(super) mod code;
pub(super) mod compiled;
pub(super) mod counted;
pub(super) mod edits;
pub(super) mod launch;
pub(super) mod run;
pub(super) mod sampled;
pub(super) mod stalls;
mod wording;

pub(super) use self::any::AnyDiagnosis;
