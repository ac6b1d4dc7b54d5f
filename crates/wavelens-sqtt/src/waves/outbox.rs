//! Spreads bursts of waves over the blocks that follow.
//!
//! Waves tend to end together, and long ones are all cut at once. In one block they would keep a
//! single sink busy while the other threads had nothing to do.

use std::collections::VecDeque;

use crate::batch::Delivery;

/// So many instructions may go on at once, so a short trace is never held up.
const BURST: i64 = 1 << 16;

/// With more than this many waiting, they go on regardless.
const MOST_WAITING: usize = 1 << 20;

#[derive(Default)]
pub(super) struct Outbox {
    waiting: VecDeque<Delivery>,
    /// Their instructions.
    weight: usize,
    /// The instructions that have gone on beyond what the tokens so far have paid for.
    debt: i64,
}

/// A wave with no instructions counts too.
fn weight(delivery: &Delivery) -> usize {
    delivery.wave.instructions.len() + 1
}

impl Outbox {
    /// Replaces the `waves` of a block by those that are due. An instruction may go on for each of
    /// its `tokens`, which is faster than they come.
    pub fn pace(&mut self, waves: &mut Vec<Delivery>, tokens: usize, is_last: bool) {
        self.weight += waves.iter().map(weight).sum::<usize>();
        self.debt = (self.debt - tokens as i64).max(0);
        let earlier = self.waiting.len();
        self.waiting.extend(waves.drain(..));
        while (is_last || self.debt < BURST || self.weight > MOST_WAITING)
            && let Some(mut due) = self.waiting.pop_front()
        {
            (self.weight, self.debt) =
                (self.weight - weight(&due), self.debt + weight(&due) as i64);
            if waves.len() < earlier {
                due.records_before = 0;
            }
            waves.push(due);
        }
    }
}

#[cfg(test)]
mod tests {
    use wavelens_core::Cycles;

    use super::*;
    use crate::{Category, Execution, Watermark, Wave};

    fn burst(waves: i64, length: usize) -> Vec<Delivery> {
        let delivery = |number| {
            let instructions = vec![Execution::new(0, Category::Valu, 0, 1); length];
            let wave = Wave { begin: Cycles(number), instructions, ..Wave::default() };
            let (watermark, clues) = (Watermark([Cycles(0); 4]), Default::default());
            Delivery { wave, watermark, records_before: 7, clues, program: None }
        };
        (0..waves).map(delivery).collect()
    }

    #[test]
    fn a_burst_goes_on_in_order_as_tokens_come_and_all_of_it_by_the_end() {
        let (mut outbox, mut waves) = (Outbox::default(), burst(5, 40_000));
        let due =
            [(0, false), (10_000, false), (10_000, false), (0, true)].map(|(tokens, is_last)| {
                outbox.pace(&mut waves, tokens, is_last);
                Vec::from_iter(waves.drain(..).map(|it| (it.wave.begin.0, it.records_before)))
            });
        assert_eq!(due, [vec![(0, 7), (1, 7)], vec![], vec![(2, 0)], vec![(3, 0), (4, 0)]]);
    }
}
