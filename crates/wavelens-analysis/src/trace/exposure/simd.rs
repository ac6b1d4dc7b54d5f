//! Sweeps over the time of one SIMD as it settles, a window at a time.

use std::collections::{BTreeMap, VecDeque};

use super::account::CycleAccount;
use super::cycle_set::WINDOW;
use super::pending::PendingWave;
use super::step::Step;
use super::window::Window;

/// No time in a trace is further from 0.
pub(super) const END_OF_TIME: i64 = 1 << 56;

/// No SIMD holds so many waves. Damaged times can say so, and each would be looked at in every window.
const MOST_WAVES: usize = 256;

/// How many emptied lists of steps are kept for later waves.
const MOST_SPARES: usize = 16;
/// A list with room for more steps than this is freed instead.
const LARGEST_SPARE: usize = 1 << 15;

/// A wave's launch and its serial number.
pub(super) type WaveKey = (i64, u64);

pub(super) struct Simd {
    /// Everything before this has been charged.
    pub now: i64,
    waiting: BTreeMap<WaveKey, PendingWave>,
    begun: Vec<PendingWave>,
    /// The room of waves that are over, which saves asking the system for fresh memory.
    spare: Vec<Vec<Step>>,
    /// The time and cycles of the neighbouring SIMD's memory instructions, in order.
    pub other_simd: VecDeque<(i64, u16)>,
    window: Window,
}

impl Simd {
    pub fn new(hidden_latency: bool) -> Self {
        let (waiting, begun, spare, other_simd, mut window): (_, _, _, _, Window) =
            Default::default();
        window.covers = hidden_latency.then(Box::default);
        Self { now: -END_OF_TIME, waiting, begun, spare, other_simd, window }
    }

    /// The wave with this key, which is added if it is new.
    pub fn wave(&mut self, key @ (_, serial): WaveKey) -> &mut PendingWave {
        let begun = self.begun.iter_mut().find(|wave| wave.serial == serial);
        let new = || PendingWave {
            serial,
            steps: self.spare.pop().unwrap_or_default(),
            ..PendingWave::default()
        };
        begun.unwrap_or_else(|| self.waiting.entry(key).or_insert_with(new))
    }

    /// Charges the time up to `settled`, but for the last part of a window.
    pub fn fold(&mut self, settled: i64, account: &mut CycleAccount) {
        while let Some(end) = self.next_end(settled.min(END_OF_TIME)) {
            let other_simd = std::iter::from_fn(|| self.other_simd.pop_front_if(|it| it.0 < end));
            self.window.charge(self.now..end, &mut self.begun, other_simd, account);
            self.now = end;
            for PendingWave { mut steps, .. } in self.begun.extract_if(.., |wave| wave.is_over(end))
            {
                steps.clear();
                let has_room = self.spare.len() < MOST_SPARES && steps.capacity() <= LARGEST_SPARE;
                self.spare.extend(has_room.then_some(steps));
            }
        }
    }

    /// The end of the next window, unless that is after `settled`.
    fn next_end(&mut self, settled: i64) -> Option<i64> {
        let (now, full) = (self.now, self.now + WINDOW as i64);
        while let Some(first) = self.waiting.first_entry().filter(|first| first.key().0 <= now) {
            let has_room = self.begun.len() < MOST_WAVES;
            self.begun
                .extend(Some(first.remove()).filter(|wave| has_room && !wave.steps.is_empty()));
        }
        let ends = self.begun.iter().filter_map(|wave| wave.end.filter(|&end| end > now));
        let launch = self.waiting.first_key_value().map_or(i64::MAX, |(key, _)| key.0);
        let turnover = ends.fold(launch, i64::min);
        let end = turnover.min(full);
        if end > settled {
            return None;
        }
        // While nothing changes, one window can be of any length.
        let backlog = self.window.covers.as_ref().and_then(|covers| covers.least_backlog());
        let others = [backlog.map(|cycles| now + cycles), self.other_simd.front().map(|it| it.0)];
        let mut change = others.into_iter().flatten().fold(turnover.min(settled), i64::min);
        for wave in &self.begun {
            if change > full {
                change = change.min(wave.next_change(now, full));
            }
        }
        Some(change.max(end))
    }
}
