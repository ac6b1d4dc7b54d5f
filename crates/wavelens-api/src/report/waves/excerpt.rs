//! Keeps the waves of an engine that fit into the page, without knowing how many will come.
//!
//! That is all of them, or else neighbours from about the middle, where the GPU is in its steady
//! state. Waves are laid end to end in the order in which they finish, and a window of that line
//! is kept each time that its length has doubled. The one nearest to the middle is taken at the end.

use std::collections::VecDeque;

use wavelens_core::Cycles;
use wavelens_sqtt::{Slot, Unfinished, Wave};

use super::columns::Columns;

/// A wave's own entry takes about as much room as this many instructions.
pub const WAVE_WEIGHT: u64 = 16;
/// Long waves are cut short, so that about this many fit side by side.
const FEWEST_WAVES: u64 = 32;

pub struct KeptWave {
    pub slot: Slot,
    pub begin: Cycles,
    pub end: Cycles,
    /// All its instructions, kept or not.
    pub length: u64,
    pub columns: Columns,
    /// Where it ends on the line.
    reach: u64,
}

/// Everything counts instructions, and [`WAVE_WEIGHT`] more for each wave.
pub struct Excerpt {
    room: u64,
    waves: u64,
    weight: u64,
    /// The length of the line, on which a wave takes no more than it would if it were cut short.
    reach: u64,
    kept: VecDeque<KeptWave>,
    unfinished: Unfinished<Columns>,
}

impl Excerpt {
    pub fn new(room: u64) -> Self {
        let (waves, weight, reach, kept, unfinished) = Default::default();
        Self { room, waves, weight, reach, kept, unfinished }
    }

    /// The most instructions that are kept of a wave. It only falls as waves come.
    fn longest_wave(&self) -> u64 {
        let share = (self.room / self.waves.clamp(1, FEWEST_WAVES)).max(1);
        if self.weight <= self.room { u64::MAX } else { share }
    }

    /// The latest start of a window that is not after `place`. At first one may start anywhere.
    fn window_start(&self, place: u64) -> u64 {
        match place.checked_div(self.room) {
            Some(rooms @ 2..) => self.room << rooms.ilog2(),
            _ => place,
        }
    }

    /// Lays a wave of this `length` on the line. Returns whether a window has a part of it.
    fn lay(&mut self, length: u64) -> bool {
        let begin = self.reach;
        self.reach += length.min(self.room / FEWEST_WAVES) + WAVE_WEIGHT;
        // No window that starts before a third of the line can be nearest to its middle.
        let earliest = self.reach.saturating_sub(self.room) / 3;
        while self.kept.pop_front_if(|kept| kept.reach <= earliest).is_some() {}
        self.room > 0 && begin < self.window_start(self.reach - 1) + self.room
    }

    pub fn add(&mut self, wave: &Wave) {
        let (added, is_first) = (wave.instructions.len() as u64, wave.is_first_piece());
        let length = wave.piece.earlier + added;
        let mut columns = self.unfinished.resume(wave).unwrap_or_else(|| Columns::new(wave.begin));
        if length == 0 {
            return;
        }
        self.waves += u64::from(is_first);
        self.weight += added + WAVE_WEIGHT * u64::from(is_first);
        if !wave.piece.has_more && !self.lay(length) {
            return;
        }
        let wanted = added.min(self.longest_wave().saturating_sub(columns.count));
        columns.add(&wave.instructions[..wanted as usize]);
        if let Some(columns) = self.unfinished.suspend(wave, columns) {
            let (&Wave { slot, begin, end, .. }, reach) = (wave, self.reach);
            self.kept.push_back(KeptWave { slot, begin, end, length, columns, reach });
        }
    }

    pub fn finish(self) -> impl Iterator<Item = KeptWave> {
        let (longest, middle) = (self.longest_wave(), self.reach.saturating_sub(self.room) / 2);
        let earlier = self.window_start(middle);
        let start = if middle - earlier <= earlier / 2 { earlier } else { 2 * earlier };
        // The wave in which the window starts belongs to it, so that it is never empty.
        let (waves, mut room) =
            (self.kept.into_iter().filter(move |it| it.reach > start), self.room);
        waves.map_while(move |mut kept| {
            kept.columns.truncate(longest);
            let left = room.saturating_sub(kept.columns.count + WAVE_WEIGHT);
            (std::mem::replace(&mut room, left) > 0).then_some(kept)
        })
    }
}

#[cfg(test)]
mod tests {
    use wavelens_sqtt::{Category, Execution, InstructionId, Piece};

    use super::*;

    fn wave(number: i64, length: usize) -> Wave {
        let (time, id, category) = (Cycles(number), InstructionId::new(300), Category::Valu);
        let record = Execution { time, stall_cycles: 200, duration_cycles: 204, id, category };
        Wave { begin: time, instructions: vec![record; length], ..Wave::default() }
    }

    /// The number of each kept wave, and how much of it is kept.
    fn kept(excerpt: Excerpt) -> Vec<(i64, u64)> {
        let of_wave = |it: KeptWave| {
            let numbers =
                |column: &Vec<u8>| column.iter().filter(|&&byte| byte < 0x80).count() as u64;
            assert!(it.columns.bytes.iter().all(|column| numbers(column) == it.columns.count));
            (it.begin.0, it.columns.count)
        };
        excerpt.finish().map(of_wave).collect()
    }

    fn kept_of(waves: i64, length: usize, room: u64) -> Vec<(i64, u64)> {
        let mut excerpt = Excerpt::new(room);
        for number in 0..waves {
            excerpt.add(&wave(number, length));
            assert!(excerpt.kept.len() as u64 <= 4 * room / WAVE_WEIGHT + 4);
        }
        kept(excerpt)
    }

    #[test]
    fn what_fits_is_kept_whole() {
        assert_eq!(kept_of(2, 484, 1000), [(0, 484), (1, 484)]);
        assert_eq!(kept_of(2, 484, 0), []);
    }

    #[test]
    fn neighbours_come_from_about_the_middle_of_any_number_of_waves() {
        for waves in (51..2000).step_by(13) {
            let kept = kept_of(waves, 4, 1000);
            let (first, spare) = (kept[0].0, waves - 50);
            assert_eq!(kept, Vec::from_iter((first..first + 50).map(|number| (number, 4))));
            assert!((spare / 3..=spare * 2 / 3).contains(&first), "{first} of {waves}");
        }
        assert_eq!(kept_of(1000, 4, 5).len(), 1);
    }

    #[test]
    fn long_waves_share_the_room() {
        assert_eq!(kept_of(2, 1500, 2000), [(0, 1000), (1, 1000)]);
        let mut excerpt = Excerpt::new(4000);
        for earlier in [0, 900, 1800] {
            for index in 0..4 {
                let piece = Piece { earlier, has_more: earlier < 1800, ..Piece::default() };
                excerpt.add(&Wave {
                    slot: Slot { index, ..Slot::default() },
                    piece,
                    ..wave(index.into(), 900)
                });
            }
        }
        assert_eq!(kept(excerpt), [(0, 1000), (1, 1000), (2, 1000), (3, 1000)]);
    }
}
