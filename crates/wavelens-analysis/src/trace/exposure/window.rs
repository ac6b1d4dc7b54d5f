//! Charges the waves of one SIMD for one window of time, in which none begins or ends.
//!
//! All waves first mark the cycles in which they work. A wave's time is then a chain of stretches,
//! one for each instruction, and the unmarked cycles of a stretch are exposed.

use std::ops::Range;

use wavelens_sqtt::accelerated;

use super::account::{CycleAccount, PARTS};
use super::cycle_set::{CycleSet, WINDOW};
use super::hidden::{Covers, Pipe};
use super::pending::{Debt, PendingWave};
use crate::trace::{CAUSES, Cause};

/// A window, or a longer time in which nothing changes. That counts as one cycle, repeated.
#[derive(Clone, Copy)]
struct Frame {
    begin: i64,
    cycles: usize,
    repeats: i64,
    /// The parts that each resident wave is charged for one of those cycles.
    parts: f64,
}

impl Frame {
    #[inline(always)]
    fn cycle(&self, time: i64) -> usize {
        (time - self.begin).max(0).min(self.cycles as i64) as usize
    }
}

#[derive(Default)]
pub(super) struct Window {
    work: CycleSet,
    /// By cause, when it held a wave.
    held: [CycleSet; CAUSES],
    /// A bit for each of those sets that is not empty.
    causes: u16,
    pub covers: Option<Box<Covers>>,
    /// The steps of each wave that reach into it.
    seen: Vec<Range<usize>>,
    /// The exposed cycles of each such step of one wave.
    exposed: Vec<u16>,
}

impl Window {
    /// `other_simd` is the memory work of the neighbouring SIMD that comes in this `time`.
    pub fn charge(
        &mut self,
        time: Range<i64>,
        waves: &mut [PendingWave],
        other_simd: impl Iterator<Item = (i64, u16)>,
        account: &mut CycleAccount,
    ) {
        let (begin, length) = (time.start, time.end - time.start);
        let (cycles, repeats) =
            if length > WINDOW as i64 { (1, length) } else { (length as usize, 1) };
        let mut resident = waves.iter().filter(|wave| wave.is_resident(begin));
        let (count, kernel) =
            (resident.clone().count(), resident.next_back().map(|wave| wave.kernel));
        let frame =
            Frame { begin, cycles, repeats, parts: repeats as f64 * (PARTS / count.max(1) as f64) };

        self.work.clear(cycles);
        if let Some(covers) = &mut self.covers {
            covers.begin(cycles, length);
            for (time, work) in other_simd.filter(|&(time, _)| time >= begin) {
                covers.add(Pipe::Memory, frame.cycle(time), work.into(), cycles);
            }
        }
        self.seen.clear();
        self.seen.extend(waves.iter().map(|wave| wave.steps_before(time.end)));
        accelerated(
            #[inline(always)]
            || self.charge_waves(frame, waves, account),
        );
        for (wave, seen) in waves.iter_mut().zip(&self.seen) {
            wave.advance(seen.clone(), time.end);
        }
        let causes = std::mem::take(&mut self.causes);
        for (cause, held) in self.held.iter_mut().enumerate().filter(|it| causes >> it.0 & 1 == 1) {
            let exposed = f64::from(held.count_without(&self.work, cycles)) * repeats as f64;
            kernel.iter().for_each(|&at| account.kernels[at].held_by_cause[cause] += exposed);
            held.clear(cycles);
        }
    }

    #[inline(always)]
    fn charge_waves(
        &mut self,
        frame: Frame,
        waves: &mut [PendingWave],
        account: &mut CycleAccount,
    ) {
        for (wave, seen) in waves.iter().zip(&self.seen) {
            let steps = &wave.steps[seen.clone()];
            for step in steps {
                self.work.insert(frame.cycle(step.issue()), frame.cycle(step.work_end()));
            }
            let Some(covers) = &mut self.covers else { continue };
            for step in steps {
                let issue = (step.issue() - frame.begin) as usize;
                if issue < frame.cycles {
                    covers.add(step.role.pipe, issue, step.issuing as usize, frame.cycles);
                }
            }
        }
        self.work.count(frame.cycles);
        self.covers.iter_mut().for_each(|covers| covers.close(frame.cycles));
        for (at, wave) in waves.iter_mut().enumerate() {
            let seen = self.seen[at].clone();
            if wave.is_resident(frame.begin) {
                self.charge_wave(frame, wave, seen.clone(), account);
            }
            let Some(covers) = &self.covers else { continue };
            let (mut done, charges) = (0, &mut account.instructions[..]);
            for step in &mut wave.steps[seen] {
                let (from, end) = (frame.cycle(step.time).min(done), frame.cycle(step.end()));
                let times = [from, frame.cycle(step.issue()), end];
                charges[step.entry as usize].hidden +=
                    covers.hidden(step.role.pipe, times, frame.repeats, &mut step.lead);
                done = done.max(end);
            }
            if let Some(debt) = &mut wave.debt {
                let rest = [done, frame.cycles, frame.cycles];
                debt.charge.hidden += covers.hidden(Pipe::None, rest, frame.repeats, &mut 0);
            }
        }
    }

    #[inline(always)]
    fn charge_wave(
        &mut self,
        frame: Frame,
        wave: &mut PendingWave,
        seen: Range<usize>,
        account: &mut CycleAccount,
    ) {
        let Self { work, held, causes, exposed: by_step, .. } = self;
        let (kernel, charges) = (&mut account.kernels[wave.kernel], &mut account.instructions[..]);
        let steps = &wave.steps[seen.clone()];
        let last = steps[steps.len() - 1];
        // What is left after the last step is its own, unless another piece is still to come.
        let is_parked = wave.end.is_none()
            && seen.end == wave.steps.len()
            && last.end() < frame.begin + frame.cycles as i64;
        // Each is a cycle, and the exposed cycles before it.
        let (mut done, mut run, mut cause) = ((0, 0), (0, 0), steps[0].role.cause);
        let mut end_run = |cause: Cause, from: (usize, usize), until: (usize, usize)| {
            held[cause as usize].insert(from.0, until.0);
            *causes |= 1 << cause as usize;
            kernel.exposed_by_cause[cause as usize] +=
                (until.1 - from.1) as i32 as f64 * frame.parts;
        };
        by_step.resize(by_step.len().max(steps.len()), 0);
        let mut charge = |entry: u32, from: (usize, usize), until: usize| {
            let (until, charge) =
                ((until, until - work.before(until)), &mut charges[entry as usize]);
            charge.exposed += (until.1 - from.1) as i32 as f64 * frame.parts;
            charge.resident += (until.0 - from.0) as i32 as f64 * frame.parts;
            (until, (until.1 - from.1) as u16)
        };
        for (step, exposed) in steps.iter().zip(by_step.iter_mut()) {
            if step.role.cause != cause {
                end_run(cause, run, done);
                (run, cause) = (done, step.role.cause);
            }
            (done, *exposed) = charge(step.entry, done, frame.cycle(step.end()).max(done.0));
        }
        if is_parked {
            let Debt { charge, held } = wave.debt.get_or_insert_default();
            let exposed = (frame.cycles - work.before(frame.cycles) - done.1) as f64;
            charge.exposed += exposed * frame.parts;
            charge.resident += (frame.cycles - done.0) as f64 * frame.parts;
            *held += exposed * frame.repeats as f64;
        } else {
            let exposed;
            (done, exposed) = charge(last.entry, done, frame.cycles);
            by_step[steps.len() - 1] += exposed;
        }
        end_run(cause, run, done);
        kernel.resident += frame.cycles as f64 * frame.parts;
        let first = wave.first + seen.start as u64;
        let shares = wave.shares.iter().skip_while(|share| share.wait < first);
        for share in shares.take_while(|share| share.wait < first + steps.len() as u64) {
            let exposed = f64::from(by_step[(share.wait - first) as usize]) * frame.parts;
            account.blames[share.blame as usize].1.exposed_cycles += share.part * exposed;
        }
    }
}
