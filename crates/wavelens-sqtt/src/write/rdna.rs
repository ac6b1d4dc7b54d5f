//! Encodes the tokens of gfx10 and later.

use wavelens_core::Generation;

use super::{Encoder, TraceEvent};
use crate::tokens::field;
use crate::tokens::rdna::{
    Action, Kind, Layout, Operations, PC_SLOT, SLOT_MASK, Shape, SlotFields, Stamp, VERSIONS,
    header, instruction, queued, register,
};
use crate::waves::rdna::{CONTEXT_RESTORE, CONTEXT_SAVE};
use crate::waves::registers::message;
use crate::{Category, Slot};

const LANES: u8 = 32;
/// FP64 takes 32 cycles, as on every gfx11.
const FP64_RATE_CODE: u8 = 6;
/// The dispatch initiator's bits for "go" and "wave32".
const DISPATCH_WAVE32: u32 = 1 | 1 << 15;

pub(super) struct Rdna {
    generation: Generation,
    layout: &'static Layout,
    operations: Operations,
    tokens: Vec<(i64, Kind, u128)>,
}

fn located(fields: SlotFields, slot: Slot) -> u64 {
    let place = fields.shader_array.put(slot.cu >> 7)
        | fields.wgp.put(slot.cu)
        | fields.simd.put(slot.simd);
    place | fields.index.put(slot.index)
}

impl Rdna {
    pub fn new(generation: Generation, traced: Slot) -> Self {
        let layout = Layout::of(generation);
        let version = VERSIONS
            .iter()
            .rfind(|(_, known)| *known == generation)
            .map_or(0, |&(version, _)| version);
        let place =
            header::TRACED_SHADER_ARRAY.put(traced.cu >> 7) | layout.traced_wgp.put(traced.cu);
        let bits = header::VERSION.put(version) | header::TRACED_SIMD.put(traced.simd) | place;
        let bits = bits | layout.silent_barrier_wait.put(true);
        let bits = bits
            | field(28, 3).put(if generation == Generation::Gfx11 { FP64_RATE_CODE } else { 0 });
        Self {
            generation,
            layout,
            operations: (layout.operations)(bits),
            tokens: vec![(0, Kind::Header, bits.into())],
        }
    }

    fn push(&mut self, time: i64, kind: Kind, bits: u64) {
        self.tokens.push((time, kind, bits.into()));
    }

    fn shape(&self, kind: Kind) -> Option<&'static Shape> {
        self.layout.all_shapes().rfind(|shape| shape.kind == kind)
    }

    fn stamp(&self, stamp: Stamp, value: u64) -> Option<u64> {
        let selector = self.layout.stamps.iter().position(|&known| known == stamp)?;
        Some(self.layout.stamp_selector.put(selector as u64) | self.layout.stamp_value.put(value))
    }

    fn operation(&mut self, time: i64, slot: Slot, action: Action, cycles: u16) {
        let is_wanted = |known| {
            known == action
                || (known, action) == (Action::RecentValu, Action::Issue(Category::Valu))
        };
        let codes = self
            .operations
            .0
            .iter()
            .zip(0_u64..)
            .filter(|(operation, _)| is_wanted(operation.action));
        let code = codes
            .min_by_key(|(operation, _)| operation.cycles.abs_diff(cycles))
            .map_or(0, |(_, code)| code);
        self.push(
            time,
            Kind::Instruction,
            self.layout.instruction_slot.put(slot.index) | self.layout.operation.put(code),
        );
    }

    fn start(&mut self, time: i64, slot: Slot, lanes: u8) {
        self.push(
            time,
            Kind::WaveStart,
            located(self.layout.start, slot) | self.layout.start_lanes.put(lanes),
        );
    }

    fn new_pc(&mut self, time: i64, slot: Slot, address: u64) {
        let fields = PC_SLOT.put(slot.index) | self.layout.pc_words.put(address >> 2);
        self.tokens.push((time, Kind::NewPc, u128::from(fields) << 8));
    }

    fn write_register(&mut self, time: i64, is_compute: bool, address: u16, data: u32) {
        let bits = register::IS_COMPUTE.put(is_compute)
            | register::ADDRESS.put(address)
            | register::DATA.put(data);
        self.push(time, Kind::Register, bits);
    }
}

impl Encoder for Rdna {
    fn encode(&mut self, time: i64, event: TraceEvent) {
        let layout = self.layout;
        match event {
            TraceEvent::WaveStart(slot) => self.start(time, slot, LANES),
            TraceEvent::WaveEnd(slot) => self.push(time, Kind::WaveEnd, located(layout.end, slot)),
            TraceEvent::Stall(slot) => {
                let lag = i64::from(self.generation < Generation::Gfx12);
                self.push(time + lag, Kind::Ready, SLOT_MASK.put(1_u32 << slot.index));
            }
            TraceEvent::Issue(slot, Category::Valu, 1) if self.shape(Kind::Valu).is_some() => {
                self.push(time, Kind::Valu, instruction::SLOT.put(slot.index));
            }
            TraceEvent::Issue(slot, category, cycles) => {
                self.operation(time, slot, Action::Issue(category), cycles)
            }
            TraceEvent::Jump(slot, address) => {
                self.operation(time, slot, Action::Jump, 1);
                self.new_pc(time, slot, address);
            }
            TraceEvent::Immediate(slot) => {
                self.push(time, Kind::Immediate, layout.immediate_slot.put(slot.index))
            }
            TraceEvent::BarrierArrival(slot) => self.operation(time, slot, Action::Barrier, 1),
            TraceEvent::SwitchOut(slot) => {
                self.push(time, Kind::Misc, layout.misc_flags.put(true));
                self.start(time, slot, CONTEXT_SAVE[0]);
            }
            TraceEvent::SwitchIn(slot, address) => {
                self.start(time, slot, CONTEXT_RESTORE[0]);
                self.operation(time, slot, Action::LeaveTrap, 1);
                self.new_pc(time, slot, address);
            }
            TraceEvent::ShaderData(slot, word) => {
                self.push(
                    time,
                    Kind::ShaderData,
                    located(layout.data_slot, slot) | field(layout.data_at, 32).put(word),
                );
            }
            TraceEvent::Realtime(ticks) => {
                self.push(time, Kind::Timestamp, self.stamp(Stamp::Realtime, ticks).unwrap_or(0))
            }
            TraceEvent::Loss => match self.stamp(Stamp::DelayAfterLoss, 0) {
                Some(bits) => self.push(time, Kind::Timestamp, bits),
                None => self.push(time, Kind::Misc, layout.misc_lost.put(true)),
            },
            TraceEvent::Counters(..)
            | TraceEvent::Load { .. }
            | TraceEvent::Launch { .. }
            | TraceEvent::RealtimeRate(_) => {}
        }
    }

    fn write_message(&mut self, time: i64, word: u32) {
        self.write_register(time, self.layout.markers_are_compute_writes, message::REGISTER, word);
    }

    fn write_compute(&mut self, time: i64, address: u16, data: u32) {
        self.write_register(time, true, address, data);
    }

    fn dispatch(&mut self, time: i64) {
        let bits = queued::INIT_KIND.put(queued::INIT_KIND_DISPATCH)
            | queued::INIT_DATA.put(DISPATCH_WAVE32);
        self.push(time, Kind::RegisterInit, bits);
    }

    fn finish(mut self: Box<Self>) -> Vec<u8> {
        self.tokens.sort_by_key(|&(time, ..)| time);
        let mut nibbles = Vec::new();
        let mut write = |shape: &Shape, bits: u128| {
            let token = bits | u128::from(shape.pattern);
            nibbles.extend((0..shape.bits).step_by(4).map(|at| (token >> at) as u8 & 15));
        };
        let timestamp = self.shape(Kind::Timestamp).expect("every generation has timestamps");
        let short_delay =
            self.layout.all_shapes().rfind(|shape| shape.kind == Kind::Filler && shape.bias > 0);
        let short_delay = short_delay.expect("every generation has a short time token");
        let mut now = 0;
        for &(time, kind, bits) in &self.tokens {
            let shape = self.shape(kind).expect("only kinds with a shape are pushed");
            let mut delta = (time - now) as u64;
            if delta > shape.delta.largest {
                match delta
                    .checked_sub(short_delay.bias.into())
                    .filter(|&rest| rest <= short_delay.delta.largest)
                {
                    Some(rest) => write(short_delay, short_delay.delta.put(rest).into()),
                    None => write(timestamp, self.stamp(Stamp::Delay, delta).unwrap_or(0).into()),
                }
                delta = 0;
            }
            write(shape, bits | u128::from(shape.delta.put(delta)));
            now = time;
        }
        nibbles.chunks(2).map(|pair| pair[0] | pair.get(1).map_or(0, |high| high << 4)).collect()
    }
}
