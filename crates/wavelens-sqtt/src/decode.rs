//! Runs the three stages and the sinks over one engine's raw trace, as a pipeline.

use std::io::Read;
use std::path::Path;

use wavelens_code::CodeLibrary;
use wavelens_core::{AtPath, Generation};

use crate::batch::Batch;
use crate::pipeline::{self, Stage};
use crate::stitch::Stitcher;
use crate::tokens::{self, Scanner, Tokens, Window};
use crate::waves::{self, Engine, Machine};
use crate::{Error, Health, Progress, Sink, sink};

/// A wave that outlives this many instructions of all waves is handed on in pieces.
const PIECE_PERIOD: u64 = 1 << 19;

/// One view of the window, as far as it has come.
#[derive(Default)]
struct Block {
    tokens: Tokens,
    is_last: bool,
    batch: Batch,
}

/// Decodes the trace that `reader` yields into `sink`. Messages call it `path`.
///
/// A cut or corrupt trace is no error: it gives what it can, and the [`Health`] says the rest.
pub fn decode(
    path: &Path,
    reader: &mut (dyn Read + Send),
    library: &CodeLibrary,
    sink: &mut dyn Sink,
    progress: Progress<'_>,
) -> Result<Health, Error> {
    decode_in_pieces(path, Window::new(reader, progress).at(path)?, library, sink, PIECE_PERIOD)
}

fn decode_in_pieces(
    path: &Path,
    mut window: Window<'_>,
    library: &CodeLibrary,
    sink: &mut dyn Sink,
    piece_period: u64,
) -> Result<Health, Error> {
    let (header, generation) = read_header(path, window.data())?;
    let mut engine = Engine::new(generation, library, sink.wants_timelines(), piece_period);
    let (mut scanner, mut machine): (Box<dyn Scanner>, Box<dyn Machine>) = match generation {
        Generation::Gfx9 => (
            Box::new(tokens::gfx9::Scanner::new()),
            Box::new(waves::gfx9::Machine::new(&mut engine, header)),
        ),
        _ => (
            Box::new(tokens::rdna::Scanner::new(generation)),
            Box::new(waves::rdna::Machine::new(&mut engine, header)),
        ),
    };
    let (mut stitcher, mut used) = (Stitcher::new(library, generation), 0);
    let mut stages: Vec<Stage<'_, Block, Error>> = vec![
        Box::new(|block| {
            block.tokens.clear();
            (used, block.is_last) = (scanner.scan(&window, &mut block.tokens), window.is_last());
            if !block.is_last {
                window.slide(used).at(path)?;
            }
            Ok(!block.is_last)
        }),
        Box::new(move |block| {
            machine.run(block.tokens.as_slice(), block.is_last, &mut block.batch);
            Ok(true)
        }),
        Box::new(|block| {
            block.batch.waves.iter_mut().for_each(|delivery| {
                delivery.program = stitcher.stitch(&mut delivery.wave, &mut delivery.clues);
            });
            Ok(true)
        }),
    ];
    for sink in sink::parts(sink) {
        stages.push(Box::new(|block| block.batch.deliver(sink).map(|()| true)));
    }
    pipeline::run(stages)?;
    Ok(Health {
        bytes: window.offset_of(window.len()),
        cut_token_offset: (used < window.len()).then_some(window.offset_of(used)),
        trailing_zero_bytes: window.trailing_zeros,
        missing_tokens: stitcher.missing_tokens,
        ..engine.into_health()
    })
}

/// The header that `start`, the first bytes of a file, holds.
pub(crate) fn read_header(path: &Path, start: &[u8]) -> Result<(u64, Generation), Error> {
    let missing = |found| Error::NoHeader { path: path.to_owned(), found };
    let header = match start.first_chunk() {
        Some(header) => u64::from_le_bytes(*header),
        None if start.is_empty() => return Err(missing("the file is empty")),
        None => return Err(missing("the file is shorter than one")),
    };
    let found = if header == 0 { "only zeros" } else { "it matches no known GPU" };
    Ok((header, tokens::generation_of(header).ok_or_else(|| missing(found))?))
}

#[cfg(test)]
mod tests {
    use wavelens_code::Listing;
    use wavelens_core::{Cycles, Pc};

    use super::*;
    use crate::write::Simulation;
    use crate::{Collected, Program, Span, Watermark, Wave};

    /// Counts pieces, and holds each to the watermarks before it.
    struct Pieces(usize, Cycles);

    impl Sink for Pieces {
        fn wave(&mut self, wave: &Wave, _: &Program, watermark: Watermark) -> Result<(), Error> {
            assert!(wave.instructions.iter().all(|record| record.time >= self.1));
            *self = Self(self.0 + 1, self.1.max(watermark.everywhere()));
            Ok(())
        }
    }

    /// A piece may end in the middle of a span.
    fn merged(mut waves: Vec<Wave>) -> Vec<Wave> {
        for Wave { timeline, .. } in &mut waves {
            timeline.retain(|span| span.cycles > 0);
            let runs = timeline.chunk_by(|a, b| a.state == b.state);
            let whole =
                |run: &[Span]| Span { cycles: run.iter().map(|it| it.cycles).sum(), ..run[0] };
            *timeline = runs.map(whole).collect();
        }
        waves
    }

    #[test]
    fn the_pieces_of_long_waves_add_up_to_the_whole_ones() {
        let barrier = |generation| match generation {
            Generation::Gfx12 | Generation::Gfx1250 => "s_barrier_signal -1\n s_barrier_wait -1",
            _ => "s_sendmsg sendmsg(MSG_INTERRUPT)\n s_barrier",
        };
        for generation in [Generation::Gfx9, Generation::Gfx11, Generation::Gfx12] {
            let code = format!(
                "k:\n global_load_dword v1, v0, off\n v_mov_b32 v0, 0\n s_nop 0\n ds_read_b32 v2, v3\n \
                 s_waitcnt vmcnt(0)\n {}\n s_cbranch_scc1 65528\n s_endpgm",
                barrier(generation)
            );
            let listing = Listing::from_assembly(Pc::new(1, 0x100), &code);
            let (memory_cycles, loop_iterations) = (20, 3000);
            let simulation = Simulation {
                resident_workgroups: 3,
                memory_cycles,
                loop_iterations,
                ..Simulation::new(generation)
            };
            let (trace, mut library) =
                (simulation.run(&listing.functions()[0]), CodeLibrary::default());
            library.add_listing(listing);
            let [whole, cut] = [u64::MAX, 1].map(|period| {
                let mut sinks = (Collected::default(), Pieces(0, Cycles(0)));
                let mut bytes = &trace[..];
                let window = Window::new(&mut bytes, &|_| ()).unwrap();
                decode_in_pieces("k.att".as_ref(), window, &library, &mut sinks, period).unwrap();
                sinks
            });
            assert!(cut.1.0 > 3 * whole.1.0, "{generation:?}");
            assert!(merged(cut.0.waves) == merged(whole.0.waves), "{generation:?}");
        }
    }
}
