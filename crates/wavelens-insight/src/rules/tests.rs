//! Each rule where it fires, and a near miss where it does not.
