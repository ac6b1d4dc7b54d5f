//! The wave machine of gfx10 and later. It follows one SIMD.

mod wave;

use std::hint::cold_path;

use foldhash::HashMap;
use wavelens_core::{Cycles, Generation, Pc};

use self::wave::{LiveWave, Status};
use super::registers::message;
use super::{Engine, Machine as _, Recording};
use crate::tokens::rdna::{
    Action, Kind, Layout, Operation, Operations, PC_SLOT, SLOT_MASK, SlotFields, header,
    instruction, queued, register,
};
use crate::tokens::{Token, field};
use crate::{
    Category, Event, EventKind, OtherSimd, Queue, Realtime, Record, ShaderData, Slot, Watermark,
    accelerated,
};

const SLOTS: usize = 32;

/// How long after its end a wave can still be sent a token.
const STRAGGLER_CYCLES: i64 = 1 << 16;

/// Retired waves are looked for after this many tokens.
const TOKENS_BETWEEN_RELEASES: usize = 512;

/// The lane counts by which a start token marks the steps of a context switch.
pub(crate) const CONTEXT_SAVE: [u8; 4] = [66, 67, 70, 71];
pub(crate) const CONTEXT_RESTORE: [u8; 6] = [68, 69, 72, 73, 74, 75];
const CONTEXT_STEPS: std::ops::Range<u8> = 66..90;

pub(crate) struct Machine<'e, 'a> {
    engine: &'e mut Engine<'a>,
    layout: &'static Layout,
    header: u64,
    traced_cu: u8,
    operations: Operations,
    waves: [LiveWave; SLOTS],
    /// The slots that last sent a VALU instruction, latest first (gfx1250).
    recent: [Option<u8>; 5],
    /// The entry points of the waves that are switched out, on any compute unit.
    saved: HashMap<Slot, Pc>,
    /// The latest reading, held back in case the next one repeats it.
    reading: Option<Realtime>,
}

fn slot_of(fields: SlotFields, bits: u64) -> Slot {
    let cu = fields.shader_array.byte(bits) << 7 | fields.wgp.byte(bits);
    Slot { cu, simd: fields.simd.byte(bits), index: fields.index.byte(bits) }
}

fn traced_cu(layout: &Layout, header: u64) -> u8 {
    header::TRACED_SHADER_ARRAY.byte(header) << 7 | layout.traced_wgp.byte(header)
}

fn queue_of(bits: u64) -> Queue {
    Queue { me: queued::ME.byte(bits), pipe: queued::PIPE.byte(bits) }
}

/// How long the instruction token `bits` takes to issue.
#[inline(always)]
fn cycles_of(operation: Operation, bits: u64) -> i64 {
    i64::from(operation.cycles) << instruction::WAVE64.get(bits)
}

/// The slots whose bits are set in a token's mask.
#[inline]
fn slots_in_mask(bits: u64) -> impl Iterator<Item = u8> {
    let mut mask = SLOT_MASK.get(bits);
    std::iter::from_fn(move || {
        let slot = (mask != 0).then(|| mask.trailing_zeros() as u8);
        mask &= mask.wrapping_sub(1);
        slot
    })
}

impl<'e, 'a> Machine<'e, 'a> {
    pub fn new(engine: &'e mut Engine<'a>, header: u64) -> Self {
        let layout = Layout::of(engine.health.generation);
        Self {
            engine,
            layout,
            header,
            traced_cu: traced_cu(layout, header),
            operations: (layout.operations)(header),
            waves: std::array::from_fn(|_| LiveWave::default()),
            recent: [None; 5],
            saved: HashMap::default(),
            reading: None,
        }
    }

    #[inline(always)]
    fn take_run(&mut self, tokens: &[Token]) {
        for token in tokens {
            let (time, bits) = (token.time(), token.bits);
            if token.kind() != Kind::Instruction as u8 {
                // Three tokens in four are instructions, and the compiler should favour them.
                cold_path();
                self.take_other(*token);
                continue;
            }
            let operation = &self.operations.0[instruction::OPERATION.get(bits) as usize];
            let wave = &mut self.waves[usize::from(instruction::SLOT.byte(bits))];
            match operation.action {
                Action::Issue(category)
                    if wave.status == Status::Running && !wave.has_loaded_scale =>
                {
                    wave.issue(time, category, cycles_of(*operation, bits))
                }
                Action::OtherSimd(category) => {
                    cold_path();
                    let (time, cycles, wgp) = (Cycles(time), operation.cycles, self.traced_cu);
                    self.engine.send(Record::OtherSimd(OtherSimd { time, cycles, wgp, category }));
                }
                _ => {
                    cold_path();
                    self.instruction(time, bits, *operation)
                }
            }
        }
    }

    #[inline(always)]
    fn take_other(&mut self, token: Token) {
        let (time, bits) = (token.time(), token.bits);
        if token.kind() == Kind::Ready as u8 {
            for slot in slots_in_mask(bits) {
                self.waves[usize::from(slot) % SLOTS].ready(time);
            }
        } else if token.kind() == Kind::Immediate as u8 {
            self.immediate(time, self.layout.immediate_slot.byte(bits));
        } else {
            self.take_uncommon(Kind::of(token), time, bits);
        }
    }

    #[inline]
    fn running(&mut self, slot: u8) -> Option<&mut LiveWave> {
        Some(&mut self.waves[usize::from(slot) % SLOTS])
            .filter(|wave| wave.status == Status::Running)
    }

    #[inline(always)]
    fn immediate(&mut self, time: i64, slot: u8) {
        if let Some(wave) = self.running(slot) {
            wave.immediate(time);
        }
    }

    #[inline(never)]
    fn instruction(&mut self, time: i64, bits: u64, operation: Operation) {
        let (slot, action) = (instruction::SLOT.byte(bits), operation.action);
        if action == Action::RecentValu {
            self.make_most_recent(slot);
        }
        let cycles = cycles_of(operation, bits);
        let wave = &mut self.waves[usize::from(slot) % SLOTS];
        let scale = i64::from(std::mem::take(&mut wave.has_loaded_scale));
        match (wave.status, action) {
            (Status::Running, Action::Issue(category)) => {
                wave.issue(time - scale, category, cycles + scale)
            }
            (Status::Running, Action::RecentValu) => {
                wave.issue(time - scale, Category::Valu, cycles + scale)
            }
            (Status::Running, Action::Barrier) => {
                if self.engine.health.generation < Generation::Gfx12 {
                    let wave = &mut wave.recording.wave;
                    wave.barriers.push(wave.instructions.len());
                }
                wave.immediate(time);
            }
            (Status::Running, Action::Jump) => {
                wave.issue(time, Category::Salu, cycles);
                wave.await_pc();
            }
            (Status::Running, Action::LoadScale) => wave.has_loaded_scale = true,
            (Status::Running, Action::Replay) => wave.replay(),
            (Status::Running | Status::Trapped, Action::EnterTrap) => wave.enter_trap(time),
            (Status::Running | Status::Trapped, Action::LeaveTrap) => wave.leave_trap(time),
            _ => {}
        }
    }

    fn make_most_recent(&mut self, slot: u8) {
        let known = self.recent.iter().position(|recent| *recent == Some(slot));
        self.recent[..=known.unwrap_or(4)].rotate_right(1);
        self.recent[0] = Some(slot);
    }

    #[inline(never)]
    fn take_uncommon(&mut self, kind: Kind, time: i64, bits: u64) {
        match kind {
            Kind::Immediates => slots_in_mask(bits).for_each(|slot| self.immediate(time, slot)),
            Kind::RecentValu => {
                const RANK_BY_CODE: [usize; 8] = [0, 0, 1, 1, 2, 2, 3, 4];
                if let Some(slot) = self.recent[RANK_BY_CODE[field(5, 3).get(bits) as usize]] {
                    self.make_most_recent(slot);
                    self.running(slot)
                        .into_iter()
                        .for_each(|wave| wave.issue(time, Category::Valu, 1));
                }
            }
            Kind::NewPc => {
                let pc = self.engine.registers.loads.pc(self.layout.pc_words.get(bits) << 2);
                self.running(PC_SLOT.byte(bits)).into_iter().for_each(|wave| {
                    wave.recording.new_pc(pc, wave.recording.wave.instructions.len())
                });
            }
            Kind::WaveStart => self.start(time, bits),
            Kind::WaveEnd => self.end(time, slot_of(self.layout.end, bits)),
            Kind::ShaderData | Kind::ShortShaderData => self.shader_data(time, bits, kind),
            Kind::Register => self.write_register(time, bits),
            Kind::RegisterInit if queued::INIT_KIND.byte(bits) == queued::INIT_KIND_DISPATCH => {
                self.engine.dispatch(time, queue_of(bits), queued::INIT_DATA.get(bits) as u32);
            }
            Kind::Event => self.event(time, bits),
            Kind::Misc => self.misc(time, bits),
            Kind::Header if bits != self.header => {
                (self.header, self.operations) = (bits, (self.layout.operations)(bits));
                self.traced_cu = traced_cu(self.layout, bits);
            }
            Kind::Realtime | Kind::RealtimeOrRepeat => {
                self.read_clock(Realtime { time: Cycles(time), ticks: bits }, kind)
            }
            // AMD's decoder blends the two into one wrong row. Its folder then lacks both readings,
            // and a raw trace must give the same clock as its folder.
            Kind::CutRealtime => _ = self.reading.take_if(|held| bits <= held.ticks),
            Kind::Lost => self.engine.lose_tokens(time, bits),
            Kind::Reserved => self.engine.health.corrupt_tokens.add(bits),
            _ => {}
        }
    }

    /// The slot `index` of the traced SIMD.
    fn traced(&self, index: u8) -> Slot {
        Slot { cu: self.traced_cu, simd: header::TRACED_SIMD.byte(self.header), index }
    }

    /// Begins a wave in `slot` of the traced SIMD, after handing on the one that was there.
    fn begin(&mut self, time: i64, slot: Slot, entry: Pc) {
        self.finish(slot.index.into(), time);
        let wave = &mut self.waves[usize::from(slot.index)];
        wave.begin(slot, time, entry, self.engine.wants_timelines);
        wave.recording.clues.barrier_wait_may_be_silent =
            self.layout.silent_barrier_wait.is_set(self.header);
    }

    fn start(&mut self, time: i64, bits: u64) {
        let (slot, lanes) = (slot_of(self.layout.start, bits), self.layout.start_lanes.byte(bits));
        if CONTEXT_SAVE.contains(&lanes) {
            return self.save(time, slot);
        } else if CONTEXT_RESTORE.contains(&lanes) {
            return self.restore(time, slot);
        } else if CONTEXT_STEPS.contains(&lanes) {
            return;
        }
        let queue =
            Queue { me: self.layout.start_me.byte(bits), pipe: self.layout.start_pipe.byte(bits) };
        let entry = self.engine.registers.entry(queue);
        if slot == self.traced(slot.index) {
            self.begin(time, slot, entry);
        }
        self.engine.launch_wave(time, slot, entry)
    }

    fn save(&mut self, time: i64, slot: Slot) {
        let is_traced = slot == self.traced(slot.index);
        let wave = &mut self.waves[usize::from(slot.index)];
        if is_traced && wave.status != Status::Vacant {
            wave.enter_trap(time);
        }
        let Some(entry) = *self.engine.resident(slot) else { return };
        self.saved.insert(slot, entry);
        self.engine.occupancy(time, slot, false, entry)
    }

    fn restore(&mut self, time: i64, slot: Slot) {
        if slot == self.traced(slot.index) {
            let at = usize::from(slot.index);
            if self.waves[at].status == Status::Vacant || self.waves[at].has_retired {
                self.begin(time, slot, Pc::default());
            }
            self.waves[at].prolong_trap(time);
            self.waves[at].status = Status::Trapped;
        }
        let entry = self.saved.remove(&slot).unwrap_or_default();
        *self.engine.resident(slot) = Some(entry);
        self.engine.occupancy(time, slot, true, entry)
    }

    fn end(&mut self, time: i64, slot: Slot) {
        let is_traced = slot == self.traced(slot.index);
        let wave = &mut self.waves[usize::from(slot.index)];
        if is_traced && wave.status != Status::Vacant && !wave.has_retired {
            wave.retire(time);
        }
        self.engine.retire_wave(time, slot)
    }

    fn shader_data(&mut self, time: i64, bits: u64, kind: Kind) {
        let layout = self.layout;
        if layout.data_is_mask.is_set(bits) {
            return;
        }
        let (width, mut flags) =
            if kind == Kind::ShaderData { (32, 0) } else { (8, ShaderData::IMMEDIATE) };
        if field(layout.data_at + width, layout.data_privilege_bits).is_set(bits) {
            flags |= ShaderData::PRIVILEGED;
        }
        let (value, slot) =
            (field(layout.data_at, width).get(bits) as u32, slot_of(layout.data_slot, bits));
        self.engine.send(Record::ShaderData(ShaderData { time: Cycles(time), value, slot, flags }))
    }

    fn read_clock(&mut self, new: Realtime, kind: Kind) {
        match self.reading.replace(new) {
            Some(old)
                if kind == Kind::RealtimeOrRepeat
                    && (new.time <= old.time || new.ticks <= old.ticks) =>
            {
                self.reading = Some(Realtime {
                    time: Cycles(old.time.0.midpoint(new.time.0)),
                    ticks: old.ticks.midpoint(new.ticks),
                });
            }
            old => old.into_iter().for_each(|old| self.engine.send(Record::Realtime(old))),
        }
    }

    fn write_register(&mut self, time: i64, bits: u64) {
        let queue = Queue { me: register::ME.byte(bits), pipe: register::PIPE.byte(bits) };
        let (address, data) = (register::ADDRESS.get(bits) as u16, register::DATA.get(bits) as u32);
        let is_compute = register::IS_COMPUTE.is_set(bits);
        if is_compute {
            self.engine.registers.write_compute(queue, address, data);
        }
        if address == message::REGISTER && (!is_compute || self.layout.markers_are_compute_writes) {
            self.engine.write_message(time, queue, data);
        }
    }

    fn event(&mut self, time: i64, bits: u64) {
        let kind = match queued::EVENT.byte(bits) {
            0x04 | 0x06 | 0x14 | 0x16 => EventKind::CacheFlush,
            0x07 => EventKind::PartialFlush,
            0x28 => EventKind::BottomOfPipe,
            0x36 => EventKind::TraceFlush,
            _ => return,
        };
        self.engine.send(Record::Event(Event {
            time: Cycles(time),
            kind,
            queue: queue_of(bits),
            payload: 0,
        }))
    }

    fn misc(&mut self, time: i64, bits: u64) {
        let flags = self.layout.misc_flags.get(bits);
        if flags & 1 == 1 {
            let running = self.waves.iter_mut().filter(|wave| wave.status == Status::Running);
            running.for_each(|wave| wave.status = Status::Trapped);
        }
        let kinds = [EventKind::SaveContext, EventKind::TraceStallBegin, EventKind::TraceStallEnd];
        let flagged = kinds.into_iter().enumerate().filter(|(bit, _)| flags >> bit & 1 == 1);
        flagged.for_each(|(_, kind)| self.engine.event(time, kind))
    }

    /// Hands on retired waves whose slot stays empty, so that they do not hold back `Watermark`.
    fn release_retired(&mut self, now: i64) {
        for at in 0..SLOTS {
            let wave = &self.waves[at];
            if wave.has_retired && now - wave.recording.wave.end.0 > STRAGGLER_CYCLES {
                self.finish(at, now);
            }
        }
    }

    fn finish(&mut self, at: usize, now: i64) {
        if std::mem::take(&mut self.waves[at].status) == Status::Vacant {
            return;
        }
        let (watermark, wave) = (self.watermark(Cycles(now)), &mut self.waves[at]);
        self.engine.finish(&mut wave.recording, std::mem::take(&mut wave.has_retired), watermark)
    }
}

impl<'a> super::Machine<'a> for Machine<'_, 'a> {
    fn engine(&mut self) -> &mut Engine<'a> {
        self.engine
    }

    fn take(&mut self, tokens: &[Token]) {
        for run in tokens.chunks(TOKENS_BETWEEN_RELEASES) {
            accelerated(
                #[inline(always)]
                || self.take_run(run),
            );
            self.release_retired(run[run.len() - 1].time());
        }
    }

    fn close(&mut self) {
        self.reading.iter().for_each(|&last| self.engine.send(Record::Realtime(last)));
        (0..SLOTS).for_each(|at| self.finish(at, i64::MAX))
    }

    fn slot_count(&self) -> usize {
        SLOTS
    }

    fn live(&mut self, at: usize) -> Option<&mut Recording> {
        let wave = &mut self.waves[at];
        (wave.status != Status::Vacant).then_some(&mut wave.recording)
    }

    fn release_records(&mut self, at: usize) -> usize {
        self.waves[at].recording.settled_records()
    }

    fn watermark(&self, now: Cycles) -> Watermark {
        let live = self.waves.iter().filter(|wave| wave.status != Status::Vacant);
        Watermark([live.map(|wave| wave.recording.delivered_until).fold(now, Cycles::min); 4])
    }
}
