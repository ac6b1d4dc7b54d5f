//! Runs the stages of a job side by side, each on a different block of its data.
//!
//! Every stage sees every block, one at a time and in order, so the result is the same at any
//! thread count. No thread belongs to a stage or waits for one. A thread runs whichever stage has
//! a block, and returns to the pool when none has.

use std::collections::VecDeque;
use std::sync::{Mutex, MutexGuard, PoisonError};

use rayon::Scope;

/// The blocks that may be under way. They even out stages whose pace varies.
const BLOCKS: usize = 32;

/// Waking a thread takes as long as a block does, so one is called only for this many.
const BLOCKS_WORTH_A_THREAD: usize = BLOCKS / 4;

/// Works on a block. The first stage fills it anew, and says whether more will follow. What the
/// others say is ignored.
pub(crate) type Stage<'a, B, E> = Box<dyn FnMut(&mut B) -> Result<bool, E> + Send + 'a>;

struct Station<'a, B, E> {
    /// It is out while a thread runs it.
    stage: Option<Stage<'a, B, E>>,
    blocks: VecDeque<B>,
    is_closed: bool,
}

impl<B, E> Station<'_, B, E> {
    fn backlog(&self) -> usize {
        if self.stage.is_none() || self.is_closed { 0 } else { self.blocks.len() }
    }
}

struct State<'a, B, E> {
    stations: Vec<Station<'a, B, E>>,
    /// A thread has been called and has not come yet.
    is_calling: bool,
    outcome: Result<(), E>,
}

impl<B, E> State<'_, B, E> {
    /// A thread alone takes one block through all stages, which keeps the block in its cache.
    /// With others at work it stays with its stage, so that the slowest stage never rests.
    fn choose(&self, last: Option<usize>) -> Option<usize> {
        let has_company = self.stations.iter().any(|it| it.stage.is_none());
        let same = last.filter(|&last| has_company && self.stations[last].backlog() > 0);
        same.or_else(|| self.stations.iter().rposition(|it| it.backlog() > 0))
    }

    fn pass_on(&mut self, from: usize, block: B, outcome: Result<bool, E>) {
        match outcome {
            Ok(has_more) => {
                self.stations[from].is_closed |= from == 0 && !has_more;
                match self.stations.get_mut(from + 1) {
                    Some(next) => next.blocks.push_back(block),
                    None => self.stations[0].blocks.push_front(block),
                }
            }
            Err(_) if self.stations[from].is_closed => {}
            // Later stages go on with earlier blocks, so the error that stands is the earliest.
            Err(error) => {
                self.stations[..=from].iter_mut().for_each(|it| it.is_closed = true);
                self.outcome = Err(error);
            }
        }
    }
}

fn lock<T>(state: &Mutex<T>) -> MutexGuard<'_, T> {
    state.lock().unwrap_or_else(PoisonError::into_inner)
}

fn work<'s, B: Send, E: Send>(shared: &'s Mutex<State<'_, B, E>>, scope: &Scope<'s>) {
    let (mut state, mut last) = (lock(shared), None);
    state.is_calling = false;
    while let Some(at) = state.choose(last) {
        let station = &mut state.stations[at];
        let taken = station.stage.take().zip(station.blocks.pop_front());
        let (mut stage, mut block) = taken.expect("the station has a backlog");
        let calls = !state.is_calling
            && state.stations.iter().any(|it| it.backlog() >= BLOCKS_WORTH_A_THREAD);
        state.is_calling |= calls;
        drop(state);
        if calls {
            scope.spawn(move |scope| work(shared, scope));
        }
        let outcome = stage(&mut block);
        (state, last) = (lock(shared), Some(at));
        state.stations[at].stage = Some(stage);
        state.pass_on(at, block, outcome);
    }
}

/// Passes blocks through `stages` until the first has no more, or one fails.
pub(crate) fn run<B: Default + Send, E: Send>(stages: Vec<Stage<'_, B, E>>) -> Result<(), E> {
    let station = |stage| Station { stage: Some(stage), blocks: VecDeque::new(), is_closed: false };
    let mut stations = Vec::from_iter(stages.into_iter().map(station));
    stations[0].blocks.resize_with(BLOCKS, B::default);
    let shared = Mutex::new(State { stations, is_calling: false, outcome: Ok(()) });
    rayon::in_place_scope(|scope| work(&shared, scope));
    shared.into_inner().unwrap_or_else(PoisonError::into_inner).outcome
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Counts to 1,000, doubles, and collects. The stages fail at the given numbers.
    fn doubled(threads: usize, failures: [u32; 2]) -> (Vec<u32>, Result<(), u32>) {
        let (mut next, mut seen) = (0, Vec::new());
        let check =
            |number, stage: usize| if number == failures[stage] { Err(number) } else { Ok(()) };
        let stages: Vec<Stage<'_, u32, u32>> = vec![
            Box::new(|block| {
                (*block, next) = (next, next + 1);
                check(*block, 0).map(|()| next < 1000)
            }),
            Box::new(|block| {
                check(*block, 1)?;
                *block *= 2;
                Ok(true)
            }),
            Box::new(|block| {
                seen.push(*block);
                Ok(true)
            }),
        ];
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        let outcome = pool.install(|| run(stages));
        (seen, outcome)
    }

    #[test]
    fn blocks_keep_their_order_and_the_earliest_error_stands() {
        let up_to = |end: u32| Vec::from_iter((0..end).map(|number| 2 * number));
        for threads in [1, 2, 5] {
            assert_eq!(doubled(threads, [u32::MAX; 2]), (up_to(1000), Ok(())));
            assert_eq!(doubled(threads, [503, 500]), (up_to(500), Err(500)));
            assert_eq!(doubled(threads, [500, 503]), (up_to(500), Err(500)));
        }
    }
}
