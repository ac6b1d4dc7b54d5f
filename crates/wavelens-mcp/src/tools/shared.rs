//! Arguments and sections that several tools have.

use std::num::NonZeroUsize;

use wavelens_api::Selection;
use wavelens_output::names::title;
use wavelens_output::page::{Length, Page};

use crate::call::Call;
use crate::ids::Choice;

pub const KERNEL: &str =
    "A kernel's id from an earlier answer, or a part of its name, in which * is any text.";
pub const DISPATCH: &str = "Only the dispatch with this number.";
pub const MORE_PATHS: &str = "Further paths to read with it, such as its code objects.";
pub const COMMUNICATION: &str = "Count kernels whose names hold one of these as communication too.";
pub const STEP: &str = "How the names of the ranges that mark steps start. Default ProfilerStep#.";

const OTHERS_SHOWN: usize = 8;
const NAME_WIDTH: usize = 80;

pub fn selection(choice: &Choice, dispatch: Option<u64>) -> Selection {
    Selection { kernels: choice.selector.clone(), dispatch, ..Selection::default() }
}

pub fn length(all: bool, top: Option<NonZeroUsize>) -> Length {
    let otherwise = if all { Length::Everything } else { Length::OneScreen };
    top.map_or(otherwise, |top| Length::Top(top.get()))
}

/// A call of `tool` on the same capture and dispatch.
pub fn call_on(
    tool: &'static str,
    path: &str,
    more_paths: &[String],
    dispatch: Option<u64>,
) -> Call {
    Call::new(tool).with("path", path).with("more_paths", more_paths).with("dispatch", dispatch)
}

/// Names the first of the kernels that a page has only counted.
pub fn name_others<'a>(page: &mut Page, others: impl Iterator<Item = (&'a str, Option<&'a str>)>) {
    for (name, variant) in others.take(OTHERS_SHOWN) {
        page.line(&title(name, variant, NAME_WIDTH));
    }
}
