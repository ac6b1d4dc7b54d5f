//! The wave machine of gfx9. It follows all four SIMDs of one compute unit.

mod counters;
mod pending;
mod wave;

use std::hint::cold_path;

use wavelens_core::{Cycles, Pc};

use self::counters::Counters;
use self::wave::{LiveWave, Status};
pub(crate) use self::wave::{OPERATIONS, Operation, report_delay};
use super::registers::{compute, message};
use super::{Engine, Machine as _, Recording};
use crate::boxed::boxed;
use crate::tokens::Token;
use crate::tokens::gfx9::{Kind, SLOTS_PER_SIMD, anywhere, header, issue, misc, register, traced};
use crate::{EventKind, Queue, Realtime, Record, ShaderData, Slot, Watermark, accelerated};

/// The slots that four bits can name.
const SLOT_STRIDE: usize = 16;
pub(crate) const INITIAL_PHASE: u8 = 15;
const LANES_OF_A_WAVE: u8 = 64;

pub(crate) struct Machine<'e, 'a> {
    engine: &'e mut Engine<'a>,
    traced_cu: u8,
    waves: Box<[LiveWave; 4 * SLOT_STRIDE]>,
    phase: u8,
    counters: Counters,
}

#[inline]
fn position(simd: u8, index: u8) -> usize {
    usize::from(simd & 3) * SLOT_STRIDE + usize::from(index & 15)
}

#[inline(always)]
fn issue(waves: &mut [LiveWave; 4 * SLOT_STRIDE], token: Token) {
    let waves =
        &mut waves.as_chunks_mut::<SLOT_STRIDE>().0[usize::from(issue::SIMD.byte(token.bits))];
    let mut statuses = issue::STATUSES.get(token.bits) as u32;
    while statuses != 0 {
        let shift = statuses.trailing_zeros() & !1;
        let (wave, status) = (&mut waves[shift as usize / 2], statuses >> shift & 3);
        statuses &= !(3 << shift);
        match status as u8 {
            _ if wave.status != Status::Running => cold_path(),
            issue::IMMEDIATE => wave.immediate(token.time()),
            status => wave.attempt(token.time(), status == issue::ISSUED),
        }
    }
}

fn slot_of(bits: u64) -> Slot {
    Slot {
        cu: anywhere::CU.byte(bits),
        simd: anywhere::SIMD.byte(bits),
        index: anywhere::SLOT.byte(bits),
    }
}

impl<'e, 'a> Machine<'e, 'a> {
    pub fn new(engine: &'e mut Engine<'a>, header: u64) -> Self {
        Self {
            engine,
            traced_cu: header::TRACED_CU.byte(header),
            waves: boxed(),
            phase: INITIAL_PHASE,
            counters: Counters::default(),
        }
    }

    /// Takes tokens for as long as they are issues, or instructions of running waves. Returns the rest.
    #[inline(always)]
    fn take_common<'t>(&mut self, tokens: &'t [Token]) -> &'t [Token] {
        let (waves, phase, mut rest) = (&mut *self.waves, &mut self.phase, tokens.iter());
        while let Some(token) = rest.next() {
            if token.kind() == Kind::Issue as u8 {
                issue(waves, *token);
            } else {
                let wave = &mut waves[traced::SIMD_AND_SLOT.get(token.bits) as usize];
                if token.kind() != Kind::Instruction as u8 || wave.status != Status::Running {
                    return &tokens[tokens.len() - rest.len() - 1..];
                }
                wave.instruction(token.time(), traced::OPERATION.byte(token.bits), phase);
            }
        }
        &[]
    }

    #[inline(never)]
    fn take_uncommon(&mut self, token: Token) {
        let (kind, bits, time) = (Kind::of(token), token.bits, token.time());
        let slot = match kind {
            Kind::Instruction | Kind::NewPc => Slot {
                cu: self.traced_cu,
                simd: traced::SIMD.byte(bits),
                index: traced::SLOT.byte(bits),
            },
            _ => slot_of(bits),
        };
        let wave = &mut self.waves[position(slot.simd, slot.index)];
        match kind {
            Kind::Instruction => {
                match (wave.status, OPERATIONS[usize::from(traced::OPERATION.byte(bits))]) {
                    // Its start came before the trace, or was lost.
                    (Status::Vacant, _) => {
                        wave.begin(slot, time, Pc::default(), self.engine.wants_timelines)
                    }
                    (Status::AwaitingPc, Operation::Jump) => wave.resume(time),
                    _ => {}
                }
            }
            Kind::NewPc if wave.status == Status::Running => {
                let pc = self.engine.registers.loads.pc(traced::PC_WORDS.get(bits) << 2);
                wave.recording.new_pc(pc, wave.next_index());
            }
            Kind::WaveStart => self.start(token, slot),
            Kind::WaveEnd => self.end(token, slot),
            Kind::ShaderData => {
                let value = anywhere::DATA.get(bits) as u32;
                self.engine.send(Record::ShaderData(ShaderData {
                    time: Cycles(time),
                    value,
                    slot,
                    flags: 0,
                }));
            }
            Kind::Counters => self.counters.sample(token, self.engine),
            Kind::Misc => self.misc(token),
            Kind::Lost => self.engine.lose_tokens(time, bits),
            Kind::Corrupt => self.engine.health.corrupt_tokens.add(bits),
            Kind::Register | Kind::ComputeRegister | Kind::PrivateComputeRegister => {
                self.write_register(token)
            }
            _ => {}
        }
    }

    fn is_traced(&self, token: Token, slot: Slot) -> bool {
        slot.cu == self.traced_cu && !anywhere::SHADER_ARRAY.is_set(token.bits)
    }

    fn start(&mut self, token: Token, slot: Slot) {
        let queue =
            Queue { me: anywhere::ME.byte(token.bits), pipe: anywhere::PIPE.byte(token.bits) };
        let entry = self.engine.registers.entry(queue);
        if self.is_traced(token, slot) {
            let at = position(slot.simd, slot.index);
            if anywhere::LANES.byte(token.bits) > LANES_OF_A_WAVE {
                self.step_context_switch(at, token.time());
                return;
            }
            if self.waves[at].status != Status::Vacant && self.engine.has_lost_tokens() {
                self.finish(at, token.time(), false);
            }
            if self.waves[at].status == Status::Vacant {
                self.waves[at].begin(slot, token.time(), entry, self.engine.wants_timelines);
            }
        }
        // A context switch elsewhere repeats the start of a wave that is already counted.
        if self.engine.resident(slot).is_some() && !self.engine.has_lost_tokens() {
            *self.engine.resident(slot) = Some(entry);
            return;
        }
        self.engine.launch_wave(token.time(), slot, entry)
    }

    fn step_context_switch(&mut self, at: usize, time: i64) {
        let wave = &mut self.waves[at];
        match wave.status {
            Status::ToldToSave => wave.switch_out(time),
            Status::Saved => wave.status = Status::AwaitingPc,
            _ => {}
        }
    }

    fn end(&mut self, token: Token, slot: Slot) {
        if self.is_traced(token, slot) {
            let at = position(slot.simd, slot.index);
            match self.waves[at].status {
                Status::Running => {
                    self.waves[at].retire(token.time());
                    self.finish(at, token.time(), true);
                }
                Status::Vacant if self.engine.resident(slot).is_some() => {}
                // Saving a wave ends it, but it will be back.
                _ => return,
            }
        }
        self.engine.retire_wave(token.time(), slot)
    }

    fn misc(&mut self, token: Token) {
        let kind = match misc::WHAT.byte(token.bits) {
            misc::STALL_BEGIN => EventKind::TraceStallBegin,
            misc::STALL_END => EventKind::TraceStallEnd,
            misc::SAVE_CONTEXT => {
                let live = self.waves.iter_mut().filter(|wave| wave.status != Status::Vacant);
                live.for_each(|wave| wave.status = Status::ToldToSave);
                EventKind::SaveContext
            }
            _ => return,
        };
        self.engine.event(token.time(), kind)
    }

    fn write_register(&mut self, token: Token) {
        let (bits, time) = (token.bits, token.time());
        let queue = Queue { me: 1 - register::NOT_ME.byte(bits), pipe: register::PIPE.byte(bits) };
        if Kind::of(token) != Kind::Register {
            let (address, data) = (
                register::COMPUTE_ADDRESS.get(bits) as u16,
                register::COMPUTE_DATA.get(bits) as u32,
            );
            self.engine.registers.write_compute(queue, address, data);
            if address == compute::DISPATCH_INITIATOR {
                self.engine.dispatch(time, queue, data);
            }
            return;
        }
        let word = register::DATA.get(bits) as u32;
        match register::ADDRESS.get(bits) as u16 {
            message::REGISTER => self.engine.write_message(time, queue, word),
            message::CLOCK_REGISTER => {
                if let Some(ticks) = self.engine.registers.write_clock(word) {
                    self.engine.send(Record::Realtime(Realtime { time: Cycles(time), ticks }));
                }
            }
            _ => {}
        }
    }

    fn finish(&mut self, at: usize, now: i64, has_retired: bool) {
        self.waves[at].vacate(has_retired);
        let watermark = self.watermark(Cycles(now));
        self.engine.finish(&mut self.waves[at].recording, has_retired, watermark)
    }
}

impl<'a> super::Machine<'a> for Machine<'_, 'a> {
    fn engine(&mut self) -> &mut Engine<'a> {
        self.engine
    }

    fn take(&mut self, mut tokens: &[Token]) {
        while let [uncommon, rest @ ..] = accelerated(
            #[inline(always)]
            || self.take_common(tokens),
        ) {
            self.take_uncommon(*uncommon);
            tokens = rest;
        }
    }

    fn close(&mut self) {
        self.counters.finish(self.engine);
        for at in 0..self.waves.len() {
            if self.waves[at].status != Status::Vacant {
                self.finish(at, i64::MAX, false);
            }
        }
    }

    fn slot_count(&self) -> usize {
        self.waves.len()
    }

    fn live(&mut self, at: usize) -> Option<&mut Recording> {
        let wave = &mut self.waves[at];
        (wave.status != Status::Vacant).then_some(&mut wave.recording)
    }

    fn release_records(&mut self, at: usize) -> usize {
        self.waves[at].release_records()
    }

    fn watermark(&self, now: Cycles) -> Watermark {
        Watermark(std::array::from_fn(|simd| {
            let slots = self.waves[simd * SLOT_STRIDE..][..usize::from(SLOTS_PER_SIMD)].iter();
            let live = slots.filter(|wave| wave.status != Status::Vacant);
            live.map(|wave| wave.recording.delivered_until).fold(now, Cycles::min)
        }))
    }
}
