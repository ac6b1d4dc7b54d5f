//! What the wave machines of all generations share: registers, occupancy, and handing waves on.

use wavelens_code::CodeLibrary;
use wavelens_core::{Cycles, Generation, Pc};

use super::Recording;
use super::outbox::Outbox;
use super::registers::Registers;
use crate::batch::{Batch, Delivery};
use crate::stitch::Clues;
use crate::{Event, EventKind, Health, Occupancy, Queue, Record, Slot, Watermark, Wave};

/// The room for instructions that is kept from finished waves for new ones.
const MOST_SPARE_RECORDS: usize = 1 << 19;

pub(crate) struct Engine<'a> {
    library: &'a CodeLibrary,
    pub(super) registers: Registers,
    /// The entry point of the wave in each slot of each compute unit.
    residents: Vec<Option<Pc>>,
    pub health: Health,
    pub(super) wants_timelines: bool,
    batch: Batch,
    outbox: Outbox,
    /// Finished waves whose buffers can serve again, and how many instructions they have room for.
    spare: (Vec<Wave>, usize),
    /// The instructions that have been handed on.
    handed_on: u64,
    /// A period lasts for this many instructions. Waves that outlive one are cut at its end.
    piece_period: u64,
    /// The count of instructions and the time at which the present period began.
    period_began: (u64, Cycles),
}

fn position(slot: Slot) -> usize {
    let cu = usize::from(slot.cu >> 7) << 4 | usize::from(slot.cu & 15);
    cu << 7 | usize::from(slot.simd & 3) << 5 | usize::from(slot.index & 31)
}

impl<'a> Engine<'a> {
    pub fn new(
        generation: Generation,
        library: &'a CodeLibrary,
        wants_timelines: bool,
        piece_period: u64,
    ) -> Self {
        let (registers, batch, outbox, spare, handed_on, period_began) = Default::default();
        Self {
            library,
            registers,
            residents: Vec::new(),
            health: Health::new(generation),
            wants_timelines,
            batch,
            outbox,
            spare,
            handed_on,
            piece_period,
            period_began,
        }
    }

    pub fn into_health(self) -> Health {
        Health {
            unretired_waves: self.residents.iter().flatten().count() as u64,
            realtime_hz: self.registers.realtime_hz,
            loads: self.registers.loads,
            ..self.health
        }
    }

    #[inline]
    pub(super) fn send(&mut self, record: Record) {
        self.batch.records.push(record);
    }

    pub(super) fn event(&mut self, time: i64, kind: EventKind) {
        self.send(Record::Event(Event {
            time: Cycles(time),
            kind,
            queue: Queue::default(),
            payload: 0,
        }))
    }

    pub(super) fn lose_tokens(&mut self, time: i64, offset: u64) {
        self.health.losses.add(offset);
        self.event(time, EventKind::PacketLoss)
    }

    pub(super) fn has_lost_tokens(&self) -> bool {
        self.health.losses.count > 0
    }

    pub(super) fn write_message(&mut self, time: i64, queue: Queue, word: u32) {
        let Some((kind, id)) = self.registers.write_message(queue, word) else { return };
        self.send(Record::Event(Event { time: Cycles(time), kind, queue, payload: id.0 }))
    }

    pub(super) fn dispatch(&mut self, time: i64, queue: Queue, initiator: u32) {
        self.batch
            .records
            .extend(self.registers.launch(Cycles(time), queue, initiator).map(Record::Launch));
    }

    #[inline]
    pub(super) fn resident(&mut self, slot: Slot) -> &mut Option<Pc> {
        if self.residents.len() <= position(slot) {
            self.residents.resize(position(slot) + 1, None);
        }
        &mut self.residents[position(slot)]
    }

    pub(super) fn occupancy(&mut self, time: i64, slot: Slot, is_launch: bool, entry: Pc) {
        self.send(Record::Occupancy(Occupancy { time: Cycles(time), slot, is_launch, entry }))
    }

    pub(super) fn launch_wave(&mut self, time: i64, slot: Slot, entry: Pc) {
        // The end of the wave before must have been among the lost tokens.
        if let Some(earlier) = self.resident(slot).replace(entry).filter(|_| self.has_lost_tokens())
        {
            self.occupancy(time - 1, slot, false, earlier);
        }
        self.occupancy(time, slot, true, entry)
    }

    pub(super) fn retire_wave(&mut self, time: i64, slot: Slot) {
        match self.resident(slot).take() {
            Some(entry) => self.occupancy(time, slot, false, entry),
            // Its launch was lost, and could have been at any time.
            None if self.has_lost_tokens() => {}
            None => {
                self.send(Record::EarlierLaunch(slot));
                // On gfx9, AMD's decoder gives such a wave no length.
                let time = if self.health.generation == Generation::Gfx9 { 0 } else { time };
                self.occupancy(time, slot, false, Pc::default())
            }
        }
    }

    /// Takes over the room of a batch that the sinks have seen.
    pub(super) fn reuse(&mut self, mut batch: Batch) {
        let (waves, room) = &mut self.spare;
        for Delivery { wave, .. } in batch.waves.drain(..) {
            if *room + wave.instructions.capacity() < MOST_SPARE_RECORDS {
                *room += wave.instructions.capacity() + 1;
                waves.push(wave);
            }
        }
        batch.records.clear();
        self.batch = batch;
    }

    /// What goes on to the sinks after a block of so many `tokens`.
    pub(super) fn take_batch(&mut self, tokens: usize, is_last: bool) -> Batch {
        self.outbox.pace(&mut self.batch.waves, tokens, is_last);
        std::mem::take(&mut self.batch)
    }

    /// Ends the period if, with the `held` instructions of live waves, it has had enough. Returns
    /// when it began.
    pub(super) fn end_period(&mut self, held: usize, now: Cycles) -> Option<Cycles> {
        let count = self.handed_on + held as u64;
        let is_over = count.saturating_sub(self.period_began.0) >= self.piece_period;
        is_over.then(|| std::mem::replace(&mut self.period_began, (count, now)).1)
    }

    /// Hands on the rest of a wave.
    pub(super) fn finish(
        &mut self,
        recording: &mut Recording,
        has_retired: bool,
        watermark: Watermark,
    ) {
        let spare = self.spare.0.pop().inspect(|it| self.spare.1 -= it.instructions.capacity() + 1);
        let wave = std::mem::replace(&mut recording.wave, spare.unwrap_or_default());
        let clues = Clues { is_cut_short: !has_retired, ..std::mem::take(&mut recording.clues) };
        self.hand_on((wave, clues), watermark);
    }

    pub(super) fn hand_on(&mut self, (wave, mut clues): (Wave, Clues), watermark: Watermark) {
        for anchor in clues.anchors.iter_mut().filter(|anchor| anchor.pc != Pc::default()) {
            anchor.pc = self.registers.loads.in_library(anchor.pc, self.library);
        }
        self.handed_on += wave.instructions.len() as u64;
        let records_before = self.batch.records.len();
        self.batch.waves.push(Delivery { wave, watermark, records_before, clues, program: None });
    }
}
