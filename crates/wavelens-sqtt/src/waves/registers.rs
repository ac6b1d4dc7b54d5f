//! Follows the register writes in a trace: kernel launches, and the profiler's own messages.

use wavelens_core::{CodeObjectId, Cycles, Pc};

use super::loads::{Load, LoadMap};
use crate::tokens::{Field, field};
use crate::{EventKind, Launch, Queue};

/// Compute registers, numbered from the first of their block.
pub(crate) mod compute {
    pub const DISPATCH_INITIATOR: u16 = 0x00;
    pub const WORKGROUP_X: u16 = 0x07;
    pub const WORKGROUP_Z: u16 = 0x09;
    pub const PROGRAM_LOW: u16 = 0x0c;
    pub const PROGRAM_HIGH: u16 = 0x0d;
    pub const RESOURCES_1: u16 = 0x12;
    pub const RESOURCES_2: u16 = 0x13;
}

/// The profiler's messages. Each is a header word, and for code objects one more word of data.
pub(crate) mod message {
    use super::{Field, field};

    pub const REGISTER: u16 = 0xc342;
    /// gfx9 has no real-time tokens, so three words follow a [`CLOCK`] header in this register.
    pub const CLOCK_REGISTER: u16 = 0xc343;
    /// `\0ROC`: what follows in the register is the profiler's.
    pub const ENABLE: u32 = 0x434f_5200;

    pub const OPCODE: Field = field(0, 8);
    pub const PART: Field = field(8, 4);
    pub const VALUE: Field = field(12, 20);

    pub const CODE_OBJECT: u8 = 4;
    pub const CLOCK: u8 = 5;
    pub const AGENT: u8 = 6;

    pub const AGENT_REALTIME_KHZ: u8 = 0;
    pub const AGENT_COUNTER_PERIOD: u8 = 1;

    /// The parts of a code-object marker. [`TAIL`] applies the others.
    pub const TAIL: usize = 0;
    pub const SIZE: [usize; 2] = [1, 4];
    pub const BASE: [usize; 2] = [2, 3];
    pub const ID: [usize; 2] = [5, 6];
    pub const PARTS: usize = 7;

    pub const TAIL_IS_UNLOAD: Field = field(0, 1);
    pub const TAIL_IS_FROM_START: Field = field(1, 1);
    pub const TAIL_SHORT_ID: Field = field(2, 30);
}

fn joined(low: u32, high: u32) -> u64 {
    u64::from(high) << 32 | u64::from(low)
}

#[derive(Clone, Copy, Default)]
struct QueueRegisters {
    program: [u32; 2],
    workgroup: [u16; 3],
    resources: [u32; 2],
    marker: [u32; message::PARTS],
}

#[derive(Default)]
pub(super) struct Registers {
    queues: [[QueueRegisters; 4]; 2],
    is_enabled: bool,
    /// The part of a marker that the next word is.
    awaited_part: Option<usize>,
    clock_words: Option<Vec<u32>>,
    pub loads: LoadMap,
    pub realtime_hz: Option<u64>,
    pub counter_period: Option<i64>,
}

impl Registers {
    fn of(&mut self, queue: Queue) -> &mut QueueRegisters {
        &mut self.queues[usize::from(queue.me & 1)][usize::from(queue.pipe & 3)]
    }

    pub fn write_compute(&mut self, queue: Queue, address: u16, data: u32) {
        let registers = self.of(queue);
        match address {
            compute::WORKGROUP_X..=compute::WORKGROUP_Z => {
                registers.workgroup[usize::from(address - compute::WORKGROUP_X)] = data as u16;
            }
            compute::PROGRAM_LOW => registers.program[0] = data,
            compute::PROGRAM_HIGH => registers.program[1] = data,
            compute::RESOURCES_1 => registers.resources[0] = data,
            compute::RESOURCES_2 => registers.resources[1] = data,
            _ => {}
        }
    }

    /// Where the waves of `queue` now begin.
    pub fn entry(&mut self, queue: Queue) -> Pc {
        const ADDRESS_BITS: u64 = (1 << 48) - 1;
        let [low, high] = self.of(queue).program;
        self.loads.pc(joined(low, high) << 8 & ADDRESS_BITS)
    }

    /// The launch that writing `initiator` to the dispatch initiator begins, if it begins one.
    pub fn launch(&mut self, time: Cycles, queue: Queue, initiator: u32) -> Option<Launch> {
        let QueueRegisters { workgroup, resources, .. } = *self.of(queue);
        let wave_size = if initiator >> 15 & 1 == 1 { 32 } else { 64 };
        let entry = self.entry(queue);
        (initiator & 1 == 1).then_some(Launch {
            time,
            queue,
            entry,
            workgroup,
            wave_size,
            resources,
        })
    }

    /// Takes a word of [`message::REGISTER`]. Returns the load or unload that it completes.
    pub fn write_message(&mut self, queue: Queue, word: u32) -> Option<(EventKind, CodeObjectId)> {
        if word == message::ENABLE && !self.is_enabled {
            (self.is_enabled, self.awaited_part) = (true, None);
        } else if let Some(part) = self.awaited_part.take() {
            self.of(queue).marker[part] = word;
            return (part == message::TAIL).then(|| self.apply_marker(queue)).flatten();
        } else {
            self.read_header(word.into());
        }
        None
    }

    fn read_header(&mut self, word: u64) {
        let (part, value) = (message::PART.byte(word), message::VALUE.get(word));
        match (message::OPCODE.byte(word), part) {
            (message::CODE_OBJECT, _) if value == 0 && usize::from(part) < message::PARTS => {
                self.awaited_part = Some(part.into());
            }
            _ if !self.is_enabled => {}
            (message::AGENT, message::AGENT_REALTIME_KHZ) => self.realtime_hz = Some(value * 1000),
            (message::AGENT, message::AGENT_COUNTER_PERIOD) => {
                self.counter_period = Some(value as i64).filter(|&period| period > 0);
            }
            _ => {}
        }
    }

    fn apply_marker(&mut self, queue: Queue) -> Option<(EventKind, CodeObjectId)> {
        let marker = self.of(queue).marker;
        let wide = |[low, high]: [usize; 2]| joined(marker[low], marker[high]);
        let tail = u64::from(marker[message::TAIL]);
        let short_id = message::TAIL_SHORT_ID.get(tail);
        let id = CodeObjectId(if short_id == 0 { wide(message::ID) } else { short_id });
        let (kind, is_news) = if message::TAIL_IS_UNLOAD.is_set(tail) {
            (EventKind::CodeObjectUnload, self.loads.unload(id))
        } else {
            let load = Load {
                id,
                base: wide(message::BASE),
                size: wide(message::SIZE),
                is_from_start: message::TAIL_IS_FROM_START.is_set(tail),
                is_announced: self.is_enabled,
            };
            (EventKind::CodeObjectLoad, self.loads.load(load))
        };
        (is_news && self.is_enabled).then_some((kind, id))
    }

    /// Takes a word of [`message::CLOCK_REGISTER`]. Returns the reading that it completes.
    pub fn write_clock(&mut self, word: u32) -> Option<u64> {
        let Some(words) = &mut self.clock_words else {
            self.clock_words =
                (self.is_enabled && word == u32::from(message::CLOCK)).then(Vec::new);
            return None;
        };
        words.push(word);
        let &[low, high, latest_low] = &words[..] else { return None };
        self.clock_words = None;
        // The low word is read again at the end, and may have wrapped in between.
        Some(joined(latest_low, high.wrapping_add(u32::from(latest_low < low))))
    }
}
