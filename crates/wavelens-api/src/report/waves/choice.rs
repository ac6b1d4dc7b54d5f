//! Which engines and waves go into the page.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use wavelens_analysis::TracedDispatch;
use wavelens_sqtt::EngineTotals;

const MOST_ENGINES: usize = 24;
const MOST_ENGINES_OF_A_DISPATCH: usize = 4;
/// A wave's own entry takes about as much room as this many instructions.
pub const WAVE_WEIGHT: u64 = 16;
/// Long waves are cut short, so that about this many fit side by side.
const FEWEST_WAVES: u64 = 32;

/// A run of waves in the order in which they finish, so that neighbours are seen together.
/// Everything counts instructions, and [`WAVE_WEIGHT`] more for each wave.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Window {
    /// What to pass over before the first wave.
    pub skip: u64,
    pub room: u64,
    pub longest_wave: u64,
}

pub struct Choice {
    pub dispatch: usize,
    pub engine: usize,
    pub window: Window,
}

fn weight(engine: &EngineTotals) -> u64 {
    engine.instructions + WAVE_WEIGHT * engine.waves
}

impl Window {
    /// All of an engine if it fits; else its middle, where the GPU is in its steady state.
    fn of(weight: u64, waves: u64, room: u64) -> Self {
        if weight <= room {
            return Self { skip: 0, room, longest_wave: u64::MAX };
        }
        let longest_wave = (room / waves.clamp(1, FEWEST_WAVES)).max(1);
        let mean = weight / waves.max(1);
        let fitting = room / mean.clamp(1, longest_wave);
        Self { skip: waves.saturating_sub(fitting) / 2 * mean, room, longest_wave }
    }
}

/// The dispatches to show: the longest of each kernel first, then the others by length.
fn ranked(dispatches: &[TracedDispatch]) -> Vec<usize> {
    let longest = |at: usize| dispatches[at].kernels.first();
    let mut order: Vec<_> = (0..dispatches.len()).collect();
    order.sort_by_key(|&at| Reverse(longest(at).map(|it| it.cycles)));
    let mut seen = BTreeSet::new();
    let (first, repeats): (Vec<_>, Vec<_>) =
        order.iter().partition(|&&at| seen.insert(longest(at).map(|it| it.id)));
    first.into_iter().chain(repeats).take(MOST_ENGINES).collect()
}

/// Each dispatch gets its busiest engine, and further whole ones while there is room.
pub fn choose(dispatches: &[TracedDispatch], mut room: u64) -> Vec<Choice> {
    let engines_of = |dispatch: usize| {
        let mut engines: Vec<_> = dispatches[dispatch].totals.engines.iter().enumerate().collect();
        engines.sort_by_key(|(_, engine)| Reverse((weight(engine), engine.health.bytes)));
        engines.into_iter().map(move |(engine, totals)| (dispatch, engine, totals))
    };
    let order = ranked(dispatches);
    let mut busiest: Vec<_> = order.iter().filter_map(|&at| engines_of(at).next()).collect();
    // Small ones first, so that what they leave of their shares goes to the large ones.
    busiest.sort_by_key(|(.., totals)| weight(totals));
    let mut choices = Vec::new();
    for (place, &(dispatch, engine, totals)) in busiest.iter().enumerate() {
        let share = room / (busiest.len() - place) as u64;
        room -= share.min(weight(totals));
        let window = Window::of(weight(totals), totals.waves, share);
        choices.push(Choice { dispatch, engine, window });
    }
    let others =
        order.iter().flat_map(|&at| engines_of(at).take(MOST_ENGINES_OF_A_DISPATCH).skip(1));
    for (dispatch, engine, totals) in others {
        if weight(totals) <= room && choices.len() < MOST_ENGINES {
            let window = Window::of(weight(totals), totals.waves, room);
            choices.push(Choice { dispatch, engine, window });
            room -= weight(totals);
        }
    }
    // The sort is stable, so a dispatch's busiest engine stays its first.
    choices.sort_by_key(|choice| choice.dispatch);
    choices
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_window_is_the_whole_or_the_middle_or_the_start_of_long_waves() {
        assert_eq!(
            Window::of(900, 9, 1000),
            Window { skip: 0, room: 1000, longest_wave: u64::MAX }
        );
        let middle = Window::of(100_000, 1000, 10_000);
        assert_eq!((middle.skip, middle.longest_wave), (45_000, 312));
        let persistent = Window::of(8_000_000, 8, 1000);
        assert_eq!((persistent.skip, persistent.longest_wave), (0, 125));
    }
}
