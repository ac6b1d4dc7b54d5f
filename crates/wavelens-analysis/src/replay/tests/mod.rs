//! Made-up kernels whose times are written out, so that each gain can be worked out by hand.

mod edits;
mod limits;
mod made_up;
mod pictures;
