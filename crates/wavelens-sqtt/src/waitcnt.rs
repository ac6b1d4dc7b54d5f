//! Which memory operations each wait waited for.
//!
//! A counter is a queue: `s_waitcnt vmcnt(1)` waits for all but the newest vector operation.

use std::collections::VecDeque;

use wavelens_core::Generation;
use wavelens_isa::{Counter, Effect};

use crate::{Execution, Program, Unfinished, Wave};

const COUNTERS: usize = Counter::ALL.len();

/// A queue forgets its oldest operation beyond this. Hardware counts to 63, so that one is done.
const LONGEST_QUEUE: usize = 1 << 14;

/// A memory operation, and its number among the instructions of the whole wave.
pub type Operation = (u64, Execution);

/// One wait saw these operations of one counter to their end.
#[derive(Clone, Copy, Debug)]
pub struct Release<'a> {
    /// The wait, as an index into the instructions of the piece.
    pub wait: usize,
    /// The counter.
    pub counter: Counter,
    /// The operations: flat accesses first, then the others, oldest first.
    pub operations: &'a [Operation],
    /// Whether they finish in the order of their issue, so that the newest one ended the wait.
    pub is_ordered: bool,
}

#[derive(Default)]
struct Queue(VecDeque<Operation>);

impl Queue {
    #[inline]
    fn push(&mut self, operation: Operation) {
        if self.0.len() == LONGEST_QUEUE {
            self.0.pop_front();
        }
        self.0.push_back(operation);
    }

    /// Moves all but the `newest` into `released`.
    #[inline]
    fn release(&mut self, newest: usize, released: &mut Vec<Operation>) {
        for _ in newest..self.0.len() {
            if let Some(operation) = self.0.pop_front() {
                released.push(operation);
            }
        }
    }
}

#[derive(Default)]
struct Outstanding {
    queues: [Queue; COUNTERS],
    is_unordered: [bool; COUNTERS],
    flat_loads: Queue,
    flat_stores: Queue,
}

impl Outstanding {
    /// Moves what a wait for `limit` lets finish into `released`. Returns whether it was ordered.
    fn release(&mut self, counter: Counter, limit: u32, released: &mut Vec<Operation>) -> bool {
        let is_unordered = &mut self.is_unordered[counter as usize];
        // Out of order, only a count of 0 says that any particular operation has finished.
        if *is_unordered && limit > 0 {
            return false;
        }
        match counter {
            Counter::Load | Counter::Lds => self.flat_loads.release(0, released),
            Counter::Store => self.flat_stores.release(0, released),
            _ => {}
        }
        self.queues[counter as usize].release(limit as usize, released);
        if counter == Counter::Lds && !released.is_empty() {
            self.flat_stores.release(0, released);
        }
        !std::mem::take(is_unordered)
    }

    fn cleared(mut self) -> Self {
        let flat = [&mut self.flat_loads, &mut self.flat_stores];
        self.queues.iter_mut().chain(flat).for_each(|queue| queue.0.clear());
        Self { is_unordered: [false; COUNTERS], ..self }
    }
}

/// Follows the counters through waves. One tracker serves the waves of one engine.
#[derive(Default)]
pub struct Tracker {
    effects: Vec<Effect>,
    released: Vec<Operation>,
    unfinished: Unfinished<Outstanding>,
    /// Empty queues that keep their room for the next wave.
    spare: Option<Outstanding>,
}

impl Tracker {
    /// Calls `on_release` for each wait of `wave` and each counter from which it took something.
    pub fn walk(
        &mut self,
        wave: &Wave,
        program: &Program,
        mut on_release: impl FnMut(Release<'_>),
    ) {
        let added = program.instructions_from(self.effects.len());
        self.effects.extend(added.map(|it| it.instruction.effect(program.generation())));
        // The viewer's files list a wait's counters in this order.
        let mut order = Counter::ALL;
        if program.generation() == Generation::Gfx9 {
            order.reverse();
        }
        let outstanding = self.unfinished.resume(wave).or_else(|| self.spare.take());
        let mut outstanding = outstanding.unwrap_or_default();
        for (index, record) in wave.instructions.iter().enumerate() {
            let operation = || (wave.piece.earlier + index as u64, *record);
            match *self.effects.get(record.id.index()).unwrap_or(&Effect::None) {
                Effect::None => {}
                Effect::InOrder(counter) => outstanding.queues[counter as usize].push(operation()),
                Effect::Twice(counter) => {
                    (0..2).for_each(|_| outstanding.queues[counter as usize].push(operation()))
                }
                Effect::AnyOrder(counter) => {
                    outstanding.queues[counter as usize].push(operation());
                    outstanding.is_unordered[counter as usize] = true;
                }
                Effect::Flat(counter) => {
                    let is_store = counter == Counter::Store;
                    if is_store {
                        &mut outstanding.flat_stores
                    } else {
                        &mut outstanding.flat_loads
                    }
                    .push(operation());
                    outstanding.is_unordered[counter as usize] = true;
                    outstanding.is_unordered[Counter::Lds as usize] = true;
                }
                Effect::Wait(counts) => {
                    for (counter, limit) in
                        order.into_iter().filter_map(|it| Some((it, counts.get(it)?)))
                    {
                        self.released.clear();
                        let is_ordered = outstanding.release(counter, limit, &mut self.released);
                        if !self.released.is_empty() {
                            on_release(Release {
                                wait: index,
                                counter,
                                operations: &self.released,
                                is_ordered,
                            });
                        }
                    }
                }
            }
        }
        self.spare = self.unfinished.suspend(wave, outstanding).map(Outstanding::cleared);
    }
}
