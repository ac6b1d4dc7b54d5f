//! Which engines go into the page.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use wavelens_analysis::TracedDispatch;
use wavelens_sqtt::EngineTotals;

use super::excerpt::WAVE_WEIGHT;

pub const MOST_ENGINES: usize = 24;
const MOST_ENGINES_OF_A_DISPATCH: usize = 4;

pub struct Choice {
    pub dispatch: usize,
    pub engine: usize,
    /// Its share of the page's instructions.
    pub room: u64,
}

pub fn weight(engine: &EngineTotals) -> u64 {
    engine.instructions + WAVE_WEIGHT * engine.waves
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
    let (mut choices, mut share) = (Vec::new(), 0);
    for (place, &(dispatch, engine, totals)) in busiest.iter().enumerate() {
        // Once one does not fit, none of the later ones does, and they all get the same.
        if place == 0 || weight(busiest[place - 1].2) <= share {
            share = room / (busiest.len() - place) as u64;
        }
        room -= share.min(weight(totals));
        choices.push(Choice { dispatch, engine, room: share });
    }
    let others =
        order.iter().flat_map(|&at| engines_of(at).take(MOST_ENGINES_OF_A_DISPATCH).skip(1));
    for (dispatch, engine, totals) in others {
        if weight(totals) <= room && choices.len() < MOST_ENGINES {
            choices.push(Choice { dispatch, engine, room });
            room -= weight(totals);
        }
    }
    // The sort is stable, so a dispatch's busiest engine stays its first.
    choices.sort_by_key(|choice| choice.dispatch);
    choices
}
