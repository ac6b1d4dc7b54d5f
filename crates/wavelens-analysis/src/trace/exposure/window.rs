//! Charges the waves of one SIMD for one window of time, in which none begins or ends.
//!
//! All waves first mark the cycles in which they work. A wave's time is then a chain of stretches,
//! one for each instruction, and the unmarked cycles of a stretch are exposed.

use std::ops::Range;

use wavelens_sqtt::accelerated;

use super::account::{Charge, CycleAccount, PARTS};
use super::cycle_set::{CycleSet, WINDOW};
use super::hidden::{Covers, Pipe};
use super::pending::{Debt, PendingWave};
use super::step::Moments;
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
    /// Those of the steps that are seen, one wave after the other.
    moments: Vec<Moments>,
    /// The exposed cycles of each such step of one wave.
    exposed: Vec<i32>,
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

        // Each pass is a function of its own, so that its loop has all the registers.
        accelerated(
            #[inline(always)]
            || self.mark_work(frame, waves),
        );
        accelerated(
            #[inline(always)]
            || {
                let mut first = 0;
                for (at, wave) in waves.iter_mut().enumerate() {
                    let seen = self.seen[at].clone();
                    first += seen.len();
                    if wave.is_resident(begin) {
                        self.charge_wave(frame, wave, first - seen.len(), seen, account);
                    }
                }
            },
        );
        if let Some(covers) = self.covers.as_deref_mut() {
            accelerated(
                #[inline(always)]
                || cover(frame, covers, waves, &self.seen, other_simd),
            );
            let charges = &mut account.instructions[..];
            accelerated(
                #[inline(always)]
                || charge_hidden(frame, covers, waves, (&self.seen, &self.moments), charges),
            );
        }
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
    fn mark_work(&mut self, frame: Frame, waves: &[PendingWave]) {
        let (work, end) = (&mut self.work, frame.begin + frame.cycles as i64 * frame.repeats);
        // A local list keeps its length in a register.
        let mut all = std::mem::take(&mut self.moments);
        all.clear();
        work.clear(frame.cycles);
        self.seen.clear();
        for wave in waves {
            self.seen.push(wave.visit_steps_before(
                end,
                #[inline(always)]
                |step| {
                    let moments = step.moments(frame.begin, frame.cycles);
                    all.push(moments);
                    work.insert(moments.issue, moments.work_end);
                },
            ));
        }
        self.moments = all;
        self.work.count(frame.cycles);
    }

    /// The wave's moments begin at the index `first`.
    #[inline(always)]
    fn charge_wave(
        &mut self,
        frame: Frame,
        wave: &mut PendingWave,
        first: usize,
        seen: Range<usize>,
        account: &mut CycleAccount,
    ) {
        let Self { work, held, causes, exposed: by_step, moments, .. } = self;
        let (kernel, charges) = (&mut account.kernels[wave.kernel], &mut account.instructions[..]);
        let steps = &wave.steps[seen.clone()];
        let last = &steps[steps.len() - 1];
        // What is left after the last step is its own, unless another piece is still to come.
        let is_parked = wave.end.is_none()
            && seen.end == wave.steps.len()
            && last.end() < frame.begin + frame.cycles as i64;
        // A cycle, and a count that rises by one with each exposed cycle before it.
        let point = |cycle: usize| (cycle, cycle + work.onward(cycle));
        let (mut done, mut run, mut cause) = (point(0), point(0), steps[0].role.cause);
        let mut end_run = |cause: Cause, from: (usize, usize), until: (usize, usize)| {
            held[cause as usize].insert(from.0, until.0);
            *causes |= 1 << cause as usize;
            kernel.exposed_by_cause[cause as usize] +=
                (until.1 - from.1) as i32 as f64 * frame.parts;
        };
        by_step.resize(by_step.len().max(steps.len()), 0);
        let mut charge = |entry: u32, from: (usize, usize), until: usize| {
            let (until, charge) = (point(until), &mut charges[entry as usize]);
            let (exposed, resident) = ((until.1 - from.1) as i32, (until.0 - from.0) as i32);
            charge.exposed += f64::from(exposed) * frame.parts;
            charge.resident += f64::from(resident) * frame.parts;
            (until, exposed)
        };
        for ((step, moments), exposed) in
            steps.iter().zip(&moments[first..]).zip(by_step.iter_mut())
        {
            if step.role.cause != cause {
                std::hint::cold_path();
                end_run(cause, run, done);
                (run, cause) = (done, step.role.cause);
            }
            (done, *exposed) = charge(step.entry, done, moments.end.max(done.0));
        }
        if is_parked {
            let Debt { charge, held } = wave.debt.get_or_insert_default();
            let exposed = (point(frame.cycles).1 - done.1) as f64;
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

/// Queues the work of the steps that are `seen`, and of the `other_simd`, for their pipes.
#[inline(always)]
fn cover(
    frame: Frame,
    covers: &mut Covers,
    waves: &[PendingWave],
    seen: &[Range<usize>],
    other_simd: impl Iterator<Item = (i64, u16)>,
) {
    covers.begin(frame.cycles, frame.cycles as i64 * frame.repeats);
    for (time, work) in other_simd.filter(|&(time, _)| time >= frame.begin) {
        covers.add(
            Pipe::Memory,
            ((time - frame.begin) as usize).min(frame.cycles),
            work.into(),
            frame.cycles,
        );
    }
    for (wave, seen) in waves.iter().zip(seen) {
        for step in &wave.steps[seen.clone()] {
            let issue = (step.issue() - frame.begin) as usize;
            if issue < frame.cycles {
                covers.add(step.role.pipe, issue, step.issuing(), frame.cycles);
            }
        }
    }
    covers.close(frame.cycles);
}

#[inline(always)]
fn charge_hidden(
    frame: Frame,
    covers: &Covers,
    waves: &mut [PendingWave],
    (seen, mut moments): (&[Range<usize>], &[Moments]),
    charges: &mut [Charge],
) {
    for (wave, seen) in waves.iter_mut().zip(seen) {
        let (mut done, own) = (0, moments.split_off(..seen.len()).unwrap_or_default());
        for (step, moments) in wave.steps[seen.clone()].iter_mut().zip(own) {
            let times = [moments.begin.min(done), moments.issue, moments.end];
            done = done.max(moments.end);
            let hidden = covers.hidden(step.role.pipe, times, frame.repeats, &mut step.lead);
            charges[step.entry as usize].hidden += hidden;
        }
        if let Some(debt) = &mut wave.debt {
            let rest = [done, frame.cycles, frame.cycles];
            debt.charge.hidden += covers.hidden(Pipe::None, rest, frame.repeats, &mut 0);
        }
    }
}
