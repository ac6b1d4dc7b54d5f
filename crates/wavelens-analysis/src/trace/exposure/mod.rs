//! The sink that looks at the waves of a SIMD together. A cycle is exposed if the SIMD holds a
//! wave and nothing works.

mod account;
mod cycle_set;
mod hidden;
mod pending;
mod simd;
mod step;
#[cfg(test)]
mod tests;
mod waits;
mod window;

use std::collections::VecDeque;

use wavelens_code::CodeLibrary;
use wavelens_sqtt::{Error, Program, Record, Sink, Unfinished, Watermark, Wave};

use self::account::{CycleAccount, PARTS};
use self::pending::Share;
use self::simd::{END_OF_TIME, Simd};
use self::step::{Roles, Step};
use self::waits::Waits;
use super::CAUSES;
use super::code::Code;
use super::gathered::{InstructionSums, WaveSums};
use crate::Blame;

pub(super) struct Exposure<'a> {
    code: Code<'a>,
    hidden_latency: bool,
    /// By an instruction's place in the account.
    roles: Vec<Roles>,
    waits: Waits,
    /// The serial number and the kernel of each.
    unfinished: Unfinished<(u64, usize)>,
    waves: u64,
    simds: [Option<Box<Simd>>; 4],
    /// Records of the neighbouring SIMD, until a wave tells which SIMD is traced.
    other_simd: VecDeque<(i64, u16)>,
    account: CycleAccount,
}

impl<'a> Exposure<'a> {
    pub fn new(library: &'a CodeLibrary, hidden_latency: bool) -> Self {
        let (waits, unfinished, waves, simds, other_simd, account) = Default::default();
        let (code, roles) = (Code::new(library), vec![Roles::of(None)]);
        Self { code, hidden_latency, roles, waits, unfinished, waves, simds, other_simd, account }
    }

    /// Charges what is left, and puts the results into the sums of the `instructions` and `kernels`.
    pub fn finish(mut self, instructions: &mut [InstructionSums], kernels: &mut [WaveSums]) {
        self.simds.iter_mut().flatten().for_each(|simd| simd.fold(END_OF_TIME, &mut self.account));
        for (sums, charge) in instructions.iter_mut().zip(self.account.instructions.iter().skip(1))
        {
            (sums.exposed, sums.resident) = (charge.exposed / PARTS, charge.resident / PARTS);
            sums.hidden = self.hidden_latency.then_some(charge.hidden as f64);
        }
        for (wait, blame) in self.account.blames {
            let blame = Blame { exposed_cycles: blame.exposed_cycles / PARTS, ..blame };
            instructions[wait as usize].blames.insert(blame.access, blame);
        }
        for (sums, charge) in kernels.iter_mut().zip(self.account.kernels) {
            sums.resident = charge.resident / PARTS;
            sums.exposed = charge.exposed_by_cause.iter().sum::<f64>() / PARTS;
            sums.exposed_by_cause = charge.exposed_by_cause.map(|parts| parts / PARTS);
            (sums.held, sums.stalled_by_cause) = (charge.held_by_cause, charge.stalled_by_cause);
        }
    }
}

impl Sink for Exposure<'_> {
    fn wave(&mut self, wave: &Wave, program: &Program, settled: Watermark) -> Result<(), Error> {
        if wave.is_first_piece() && wave.instructions.is_empty() {
            return Ok(());
        }
        let Self { code, roles, account, .. } = self;
        let known = self.unfinished.resume(wave);
        let kernel = code.register(wave, program, known.map(|(_, kernel)| kernel));
        self.waves += 1;
        let serial = known.map_or(self.waves, |(serial, _)| serial);
        self.unfinished.suspend(wave, (serial, kernel));
        roles.extend(code.instructions[roles.len() - 1..].iter().map(|&it| Roles::of(Some(it))));
        account.instructions.resize_with(roles.len(), Default::default);
        account.kernels.resize_with(code.kernels.len(), Default::default);

        let at = usize::from(wave.slot.simd & 3);
        let simd = self.simds[at].get_or_insert_with(|| Box::new(Simd::new(self.hidden_latency)));
        simd.other_simd.append(&mut self.other_simd);
        let (now, pending) = (simd.now, simd.wave((wave.begin.0, serial)));
        pending.forget_past();
        (pending.kernel, pending.end) = (kernel, (!wave.piece.has_more).then_some(wave.end.0));
        let (earlier, mut stalled) = (pending.steps.len(), [0_i64; CAUSES]);
        let (roles, sums) = (&roles[..], &mut stalled);
        pending.steps.extend(wave.instructions.iter().map(move |record| {
            let entry = record.id.entry();
            let step = Step::new(record, entry, &roles[entry as usize]);
            sums[step.role.cause as usize] += step.stall();
            step
        }));
        self.waits.share_out(wave, program, |index, cause, blame| {
            let step = &mut pending.steps[earlier + index];
            stalled[std::mem::replace(&mut step.role.cause, cause) as usize] -= step.stall();
            stalled[cause as usize] += step.stall();
            let (wait, part) = (pending.first + (earlier + index) as u64, blame.waits);
            let blame = account.blame(wave.instructions[index].id.index() as u32, blame);
            pending.shares.push_back(Share { wait, blame, part });
        });
        let sums = &mut account.kernels[kernel].stalled_by_cause;
        sums.iter_mut().zip(stalled).for_each(|(sum, cycles)| *sum += cycles as f64);
        if pending.debt.is_some() {
            pending.pay_debt(now, account);
        }
        simd.fold(settled.0[at].0, account);
        Ok(())
    }

    #[inline]
    fn record(&mut self, record: Record) -> Result<(), Error> {
        if let (Record::OtherSimd(other), true) = (record, self.hidden_latency) {
            self.other_simd.push_back((other.time.0, other.cycles));
        }
        Ok(())
    }
}
