//! Counter samples. Hardware sends none for a period in which all four counters stayed 0.

use wavelens_core::Cycles;

use crate::tokens::Token;
use crate::tokens::gfx9::{CYCLES_PER_STEP, anywhere, counters};
use crate::waves::Engine;
use crate::{CounterSample, Record};

/// By compute unit and bank, the time of the latest sample.
#[derive(Default)]
pub(super) struct Counters([[Option<i64>; 4]; 16]);

fn send(engine: &mut Engine<'_>, time: i64, values: [u16; 4], cu: u8, bank: u8) {
    engine.send(Record::Counters(CounterSample { time: Cycles(time), values, cu, bank }))
}

impl Counters {
    pub fn sample(&mut self, token: Token, engine: &mut Engine<'_>) {
        if anywhere::SHADER_ARRAY.is_set(token.bits) {
            return;
        }
        let (cu, bank) = (anywhere::CU.byte(token.bits), counters::BANK.byte(token.bits));
        // The compute units report one after another, a step apart.
        let time = token.time() - CYCLES_PER_STEP * i64::from(cu);
        if let Some(period) = engine.registers.counter_period {
            let latest = self.0[usize::from(cu)][usize::from(bank)].replace(time);
            if latest.is_some_and(|latest| time > latest + period) {
                send(engine, time, [0; 4], cu, bank);
            }
        }
        send(engine, time, counters::VALUES.map(|value| value.get(token.bits) as u16), cu, bank)
    }

    /// Brings every counter back to 0, a period after its last sample.
    pub fn finish(&self, engine: &mut Engine<'_>) {
        let Some(period) = engine.registers.counter_period else { return };
        for (banks, cu) in self.0.iter().zip(0..) {
            for (latest, bank) in banks.iter().zip(0..) {
                if let Some(latest) = latest {
                    send(engine, latest + period, [0; 4], cu, bank);
                }
            }
        }
    }
}
