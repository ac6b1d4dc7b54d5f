//! Made-up traces.

use wavelens_core::{Cycles, Gpu, Pc};
use wavelens_isa::Unit;

use crate::{Blame, Cause, Instruction, Kernel, Loop, Trace};

pub(super) const LOAD: &str = "global_load_dwordx4 v[0:3], v9, s[0:1]";
pub(super) const MFMA: &str = "v_mfma_f32_16x16x32_f16 a[0:3], v[4:7], v[4:7], a[0:3]";

/// A trace of one wave and 1,000 cycles on gfx950, put together one instruction at a time.
pub(super) struct Script(pub Trace);

impl Script {
    pub fn new() -> Self {
        let mut trace = Trace::default();
        (trace.resident_cycles, trace.wave_cycles, trace.profile.whole) = (1e3, 1e3, 1e3);
        trace.lives.add(1000);
        Self(trace)
    }

    pub fn last(&mut self) -> &mut Instruction {
        self.0.profile.instructions.last_mut().unwrap()
    }

    /// An instruction that runs ten times, and keeps its pipe busy for `cycles` in all.
    pub fn works(mut self, text: &str, cycles: f64) -> Self {
        let isa = wavelens_isa::Instruction::parse(text);
        let (kind, pc) = (isa.unit(), Pc::new(1, 8 * self.0.profile.instructions.len() as u64));
        self.0.profile.instructions.push(Instruction {
            isa,
            pc: Some(pc),
            ..Instruction::default()
        });
        (self.last().traced.totals.hits, self.last().traced.busy_cycles) = (10, cycles);
        self.0.valu_cycles += if kind == Unit::Valu { cycles } else { 0.0 };
        self
    }

    /// An instruction that stalls for `cycles`, all exposed.
    pub fn stalls(self, text: &str, cause: Cause, cycles: f64) -> Self {
        let mut script = self.works(text, 0.0);
        let line = script.last();
        (line.cost, line.traced.totals.stall) = (cycles, Cycles(cycles as i64));
        line.traced.totals.latency = line.traced.totals.stall;
        let trace = &mut script.0;
        trace.exposed_cycles += cycles;
        trace.exposed_by_cause[cause as usize] += cycles;
        trace.held_by_cause[cause as usize] += cycles;
        script
    }

    /// `access`, and a wait for it alone that begins `lead` cycles later.
    pub fn awaits(self, access: &str, lead: f64, cycles: f64) -> Self {
        let (wait, cause) = match wavelens_isa::Instruction::parse(access).unit() {
            Unit::Lds => ("s_waitcnt lgkmcnt(0)", Cause::LdsWait),
            Unit::ScalarMemory => ("s_waitcnt lgkmcnt(0)", Cause::ScalarWait),
            _ => ("s_waitcnt vmcnt(0)", Cause::GlobalWait),
        };
        let line = self.0.profile.instructions.len();
        let mut script = self.works(access, 4.0).stalls(wait, cause, cycles);
        script.last().traced.waited_for = vec![Blame {
            access: line,
            waits: 10.0,
            exposed_cycles: cycles,
            stall_cycles: cycles,
            lead_cycles: 10.0 * lead,
            operations: 10.0,
        }];
        script
    }

    pub fn times(self, count: usize, add: impl Fn(Self) -> Self) -> Self {
        (0..count).fold(self, |script, _| add(script))
    }

    /// Makes all instructions so far a loop that takes `time`.
    pub fn looped(mut self, time: f64) -> Self {
        let profile = &self.0.profile;
        let found = Loop {
            instructions: (0..profile.instructions.len()).collect(),
            depth: 1,
            iterations: Some(10),
            time,
            cost: self.0.exposed_cycles,
            matrix_pct: Some(100.0 * self.0.busy_cycles(Unit::Matrix) / time),
            ..Loop::default()
        };
        self.0.profile.loops.push(found);
        self
    }

    pub fn kernel(self) -> Kernel {
        Kernel { gpu: Gpu::named("gfx950"), trace: Some(self.0.into()), ..Kernel::default() }
    }
}
