//! The digest of a timeline as one page of Markdown.

mod gaps;
mod gpu;
mod head;
mod host;
mod intervals;
mod ranks;
mod styled;

use wavelens_api::digest::{Digest, Format, Options, RanksDigest, TraceDigest};

pub use self::gaps::gap_table;
use self::styled::{Style, Styled};

/// With the default options, a page of a GPU program stays within this.
const PAGE_BYTES: usize = 10_000;
/// Names get the first of these widths with which the page fits.
const NAME_WIDTHS: [usize; 5] = [84, 64, 48, 32, 12];

/// The page for `digest`, which was made with `options`.
pub fn markdown(digest: &Digest, options: &Options) -> String {
    match digest {
        Digest::Intervals(digest) => {
            Styled::render(Style::Frames, |it| intervals::write(it, digest))
        }
        Digest::Trace(digest) if digest.format == Format::Frames => {
            Styled::render(Style::Frames, |out| frame_trace(out, digest))
        }
        Digest::Trace(digest) => fitted(options, |out| trace(out, digest, options.top)),
        Digest::Ranks(digest) => fitted(options, |out| several(out, digest, options.top)),
    }
}

fn fitted(options: &Options, write: impl Fn(&mut Styled)) -> String {
    let defaults = Options::default();
    let may_grow = options.top > defaults.top || options.frames > defaults.frames;
    let mut text = String::new();
    for name_width in NAME_WIDTHS {
        text = Styled::render(Style::Compact { name_width }, &write);
        if may_grow || text.len() <= PAGE_BYTES {
            break;
        }
    }
    text
}

fn frame_trace(out: &mut Styled, digest: &TraceDigest) {
    head::frame_trace(out, digest);
    out.warnings(&digest.state.warnings);
    host::sections(out, digest, usize::MAX);
    host::stacks(out, digest.stacks.as_ref());
    out.notes(&digest.state.notes);
}

fn trace(out: &mut Styled, digest: &TraceDigest, top: usize) {
    head::verdict(out, digest);
    out.warnings(&digest.state.warnings);
    if !digest.is_empty() {
        head::extent(out, digest);
    }
    if let Some(gpu) = &digest.gpu {
        gpu::split(out, &gpu.totals, gpu.devices.len());
        gpu::launches_and_devices(out, gpu, top);
        gpu::kernels(out, &gpu.totals);
        gpu::operators(out, gpu);
        gpu::gaps(out, gpu);
    }
    host::sections(out, digest, top);
    host::stacks(out, digest.stacks.as_ref());
    out.notes(&[&digest.state.notes, digest.left_out.note().as_slice()].concat());
}

fn several(out: &mut Styled, digest: &RanksDigest, top: usize) {
    ranks::verdict(out, digest);
    let state = digest.state_with_ranks();
    out.warnings(&state.warnings);
    ranks::table(out, digest, top);
    if let Some(totals) = &digest.gpu {
        let gpus = digest.ranks.iter().filter_map(|rank| rank.digest.gpu.as_ref());
        gpu::split(out, totals, gpus.map(|gpu| gpu.devices.len()).sum());
        gpu::kernels(out, totals);
    }
    host::stacks(out, digest.stacks.as_ref());
    out.notes(&[&state.notes, digest.left_out.note().as_slice()].concat());
}
