//! What the wave machines of all generations do with a block of tokens.

use wavelens_core::Cycles;

use super::{Engine, Recording};
use crate::Watermark;
use crate::batch::Batch;
use crate::tokens::Token;

/// Follows the wave slots of one generation.
pub(crate) trait Machine<'a>: Send {
    fn engine(&mut self) -> &mut Engine<'a>;

    fn take(&mut self, tokens: &[Token]);

    /// Hands on what is left when the trace ends.
    fn close(&mut self);

    fn slot_count(&self) -> usize;

    /// The wave in slot `at`, if there is one.
    fn live(&mut self, at: usize) -> Option<&mut Recording>;

    /// How many records of the wave in slot `at` can leave as a piece. They are about to.
    fn release_records(&mut self, at: usize) -> usize;

    fn watermark(&self, now: Cycles) -> Watermark;

    /// Replaces `batch` by what `tokens` give.
    fn run(&mut self, tokens: &[Token], is_last: bool, batch: &mut Batch) {
        self.engine().reuse(std::mem::take(batch));
        self.take(tokens);
        match tokens.last() {
            _ if is_last => self.close(),
            Some(last) => cut_long_waves(self, Cycles(last.time())),
            None => {}
        }
        *batch = self.engine().take_batch(tokens.len(), is_last);
    }
}

/// At the end of a period, hands on a piece of each wave that has lived through all of it.
fn cut_long_waves<'a>(machine: &mut (impl Machine<'a> + ?Sized), now: Cycles) {
    let slots = 0..machine.slot_count();
    let held = slots.clone().filter_map(|at| Some(machine.live(at)?.wave.instructions.len())).sum();
    let Some(began) = machine.engine().end_period(held, now) else { return };
    for at in slots {
        if machine.live(at).is_none_or(|recording| recording.wave.begin > began) {
            continue;
        }
        let records = machine.release_records(at);
        let Some(recording) = machine.live(at) else { continue };
        let piece = (records > 0).then(|| recording.take_piece(records));
        // A wave that stands still must not hold back the watermark.
        recording.delivered_until = recording.delivered_until.max(began);
        if let Some(piece) = piece {
            let watermark = machine.watermark(now);
            machine.engine().hand_on(piece, watermark);
        }
    }
}
