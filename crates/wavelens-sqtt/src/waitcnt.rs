//! Which memory operations each wait waited for.
//!
//! A counter is a queue: `s_waitcnt vmcnt(1)` waits for all but the newest vector operation.

use wavelens_core::Generation;
use wavelens_isa::{Counter, Effect};

use crate::{Execution, Program, Unfinished, Wave};

const COUNTERS: usize = Counter::ALL.len();

/// A queue forgets its oldest operation beyond this. Hardware counts to 63, so that one is done.
const LONGEST_QUEUE: usize = 1 << 14;

/// A queue that is full makes room for at least this many more.
const SMALLEST_ROOM: usize = 128;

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
struct Queue {
    operations: Vec<Operation>,
    /// Those ahead of this index have finished.
    first: usize,
}

impl Queue {
    #[inline(always)]
    fn push(&mut self, operation: Operation) {
        if self.operations.len() == self.operations.capacity() {
            self.make_room();
        }
        self.operations.push(operation);
    }

    #[cold]
    fn make_room(&mut self) {
        self.operations.drain(..self.oldest());
        self.operations.reserve(self.operations.len().max(SMALLEST_ROOM));
        self.first = 0;
    }

    #[inline(always)]
    fn oldest(&self) -> usize {
        self.first.max(self.operations.len().saturating_sub(LONGEST_QUEUE))
    }

    /// Takes out all but the `newest`.
    #[inline(always)]
    fn release(&mut self, newest: usize) -> &[Operation] {
        let oldest = self.oldest();
        self.first = self.operations.len().saturating_sub(newest).max(oldest);
        &self.operations[oldest..self.first]
    }

    #[inline(always)]
    fn is_empty(&self) -> bool {
        self.first == self.operations.len()
    }
}

#[derive(Default)]
struct Outstanding {
    queues: [Queue; COUNTERS],
    is_unordered: [bool; COUNTERS],
    flat_loads: Queue,
    flat_stores: Queue,
    /// Room for a release from several queues.
    joined: Vec<Operation>,
}

impl Outstanding {
    #[inline(always)]
    fn issue(&mut self, effect: Effect, operation: Operation) {
        match effect {
            Effect::None | Effect::Wait(_) => {}
            Effect::InOrder(counter) => self.queues[counter as usize].push(operation),
            Effect::Twice(counter) => {
                (0..2).for_each(|_| self.queues[counter as usize].push(operation))
            }
            Effect::AnyOrder(counter) => {
                self.queues[counter as usize].push(operation);
                self.is_unordered[counter as usize] = true;
            }
            Effect::Flat(counter) => {
                let is_store = counter == Counter::Store;
                if is_store { &mut self.flat_stores } else { &mut self.flat_loads }.push(operation);
                self.is_unordered[counter as usize] = true;
                self.is_unordered[Counter::Lds as usize] = true;
            }
        }
    }

    /// Takes out what a wait for `limit` lets finish, and says whether that was ordered.
    #[inline(always)]
    fn release(&mut self, counter: Counter, limit: u32) -> (&[Operation], bool) {
        let is_unordered = &mut self.is_unordered[counter as usize];
        // Out of order, only a count of 0 says that any particular operation has finished.
        if *is_unordered && limit > 0 {
            return (&[], false);
        }
        let is_ordered = !std::mem::take(is_unordered);
        let own = self.queues[counter as usize].release(limit as usize);
        if self.flat_loads.is_empty() && self.flat_stores.is_empty() {
            return (own, is_ordered);
        }
        self.joined.clear();
        match counter {
            Counter::Load | Counter::Lds => self.joined.extend(self.flat_loads.release(0)),
            Counter::Store => self.joined.extend(self.flat_stores.release(0)),
            _ => {}
        }
        self.joined.extend(own);
        if counter == Counter::Lds && !self.joined.is_empty() {
            self.joined.extend(self.flat_stores.release(0));
        }
        (&self.joined, is_ordered)
    }

    fn clear(&mut self) {
        let flat = [&mut self.flat_loads, &mut self.flat_stores];
        self.queues.iter_mut().chain(flat).for_each(|queue| _ = queue.release(0));
        self.is_unordered = [false; COUNTERS];
    }
}

/// The part of an instruction that has one.
enum Part {
    Issue(Effect),
    /// The counters and their limits, in the order in which the viewer's files list them.
    Wait(Vec<(Counter, u32)>),
}

impl Part {
    fn of(effect: Effect, generation: Generation) -> Option<Box<Self>> {
        Some(Box::new(match effect {
            Effect::None => return None,
            Effect::Wait(counts) if generation == Generation::Gfx9 => {
                Self::Wait(counts.iter().rev().collect())
            }
            Effect::Wait(counts) => Self::Wait(counts.iter().collect()),
            _ => Self::Issue(effect),
        }))
    }
}

/// Follows the counters through waves. One tracker serves the waves of one engine.
#[derive(Default)]
pub struct Tracker {
    /// Most instructions have none, and a pointer tells that fastest.
    parts: Vec<Option<Box<Part>>>,
    unfinished: Unfinished<Box<Outstanding>>,
    /// Empty queues that keep their room for the next wave.
    spare: Option<Box<Outstanding>>,
}

impl Tracker {
    /// Calls `on_release` for each wait of `wave` and each counter from which it took something.
    #[inline]
    pub fn walk(
        &mut self,
        wave: &Wave,
        program: &Program,
        mut on_release: impl FnMut(Release<'_>),
    ) {
        let (added, generation) =
            (program.instructions_from(self.parts.len()), program.generation());
        self.parts.extend(added.map(|it| Part::of(it.instruction.effect(generation), generation)));
        let outstanding = self.unfinished.resume(wave).or_else(|| self.spare.take());
        let (mut outstanding, parts) = (outstanding.unwrap_or_default(), &self.parts[..]);
        let mut rest = wave.instructions.iter();
        while let Some((record, part)) =
            rest.find_map(|record| Some((record, parts.get(record.id.index())?.as_deref()?)))
        {
            let index = wave.instructions.len() - rest.len() - 1;
            match part {
                Part::Issue(effect) => {
                    outstanding.issue(*effect, (wave.piece.earlier + index as u64, *record))
                }
                Part::Wait(limits) => {
                    for &(counter, limit) in limits {
                        let (operations, is_ordered) = outstanding.release(counter, limit);
                        if !operations.is_empty() {
                            on_release(Release { wait: index, counter, operations, is_ordered });
                        }
                    }
                }
            }
        }
        self.spare = self.unfinished.suspend(wave, outstanding);
        self.spare.iter_mut().for_each(|spare| spare.clear());
    }
}
