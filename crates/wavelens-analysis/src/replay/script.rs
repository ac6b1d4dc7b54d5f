//! Turns one sampled wave into steps, and notes what its waits show of each request.

use wavelens_isa::{Class, Counter, Effect, Unit};
use wavelens_sqtt::{Category, Execution};

use super::code::Code;
use super::scene::{Action, Flow, Pipe, Request, Route, Step, Track};
use crate::thresholds::LONGEST_NEAR_ACCESS;

/// When a step really ran. Its `lead` is all the time before `issue`, until a fit takes out what
/// other waves caused.
#[derive(Clone, Copy, Debug)]
pub(super) struct Timing {
    /// Its first attempt to issue.
    pub ready: i64,
    pub issue: i64,
}

/// What the trace shows of one request.
#[derive(Clone, Copy, Debug)]
pub(super) struct Sighting {
    pub step: usize,
    /// It was back by then.
    pub back_by: i64,
    /// Whether it was the youngest that a wait waited for.
    pub is_awaited: bool,
    /// Whether that wait stalled, and so ended just as it came back.
    pub is_exact: bool,
}

/// A track with its measured times.
#[derive(Default)]
pub(super) struct Script {
    pub simd: u8,
    pub begin: i64,
    pub end: i64,
    pub track: Track,
    /// One for each step.
    pub timings: Vec<Timing>,
    /// Likewise, when it ended.
    pub ends: Vec<i64>,
    /// One for each request.
    pub sightings: Vec<Sighting>,
    /// By counter, its requests and how many of them a wait has seen to their end.
    counted: [(Vec<u32>, usize); Counter::ALL.len()],
}

impl Script {
    pub fn new(simd: u8, begin: i64) -> Self {
        Self { simd, begin, end: begin, ..Self::default() }
    }

    pub fn add(&mut self, code: &Code<'_>, index: u32, execution: &Execution) {
        let (instruction, target) = (code.instruction(index), code.target);
        let issue = execution.issue().0.max(self.end);
        let timing = Timing { ready: execution.time.0.clamp(self.end, issue), issue };
        let end = execution.end().0.max(issue);
        let action = match (instruction.unit(), instruction.effect(target.generation)) {
            (_, Effect::Wait(counts)) => {
                return self.add_wait(code, index, (timing.ready, end), counts.iter());
            }
            (Unit::End, _) => {
                let counts = Counter::ALL.into_iter().map(|counter| (counter, 0));
                return self.add_wait(code, index, (timing.ready, end), counts);
            }
            (Unit::Barrier, _)
                if execution.category == Category::Immediate
                    && instruction.class() != Class::BarrierSignal =>
            {
                return self.push(index, Action::Barrier, Timing { issue: end, ..timing }, end);
            }
            (_, Effect::InOrder(counter) | Effect::AnyOrder(counter) | Effect::Flat(counter)) => {
                self.add_request(code, index, counter)
            }
            (Unit::Matrix, _) => Action::Work(Pipe::Matrix, instruction.pipe_cycles(target)),
            (Unit::Valu, _) => Action::Work(Pipe::Vector, cycles(end - issue)),
            _ if execution.category == Category::Salu => {
                Action::Work(Pipe::Scalar, cycles(end - issue))
            }
            _ => Action::None,
        };
        self.push(index, action, timing, end);
    }

    fn push(&mut self, instruction: u32, action: Action, timing: Timing, end: i64) {
        let (lead, busy) = (cycles(timing.issue - self.end), cycles(end - timing.issue));
        let origin = Some(self.track.steps.len() as u32);
        self.track.steps.push(Step { instruction, origin, lead, busy, action });
        self.timings.push(timing);
        self.ends.push(end);
        self.end = end;
    }

    fn add_request(&mut self, code: &Code<'_>, index: u32, counter: Counter) -> Action {
        let (instruction, number) = (code.instruction(index), self.track.requests.len() as u32);
        let route = match instruction.unit() {
            Unit::VectorMemory => Route::Global,
            Unit::Lds => Route::Lds,
            _ => Route::Scalar,
        };
        let (access, counted) = (instruction.access(), &mut self.counted[counter as usize].0);
        self.track.requests.push(Request {
            instruction: index,
            route,
            counter,
            previous: counted.last().copied(),
            bytes: access.and_then(|it| it.bytes_per_wave(code.target.wave_size)).unwrap_or(0),
            is_load: access.is_some_and(|access| access.is_load()),
            service: instruction.pipe_cycles(code.target),
            excess_service: 0,
            round_trip: 0,
            is_removed: false,
            flow: Flow::default(),
        });
        counted.push(number);
        let step = self.track.steps.len();
        self.sightings.push(Sighting {
            step,
            back_by: i64::MAX,
            is_awaited: false,
            is_exact: false,
        });
        Action::Issue(number)
    }

    fn add_wait(
        &mut self,
        code: &Code<'_>,
        index: u32,
        (ready, end): (i64, i64),
        counts: impl Iterator<Item = (Counter, u32)>,
    ) {
        let (mut targets, mut suspects) = (Vec::new(), Vec::new());
        for (counter, count) in counts {
            let (requests, seen) = &mut self.counted[counter as usize];
            let covered = &requests[..requests.len().saturating_sub(count as usize)];
            targets.extend(covered.last());
            let newly = covered.get(*seen..).unwrap_or_default();
            newly.iter().for_each(|&number| self.sightings[number as usize].back_by = end);
            suspects.extend(newly.last().map(|&number| number as usize));
            *seen = covered.len().max(*seen);
        }
        suspects.iter().for_each(|&number| self.sightings[number].is_awaited = true);
        // LDS and scalar memory ended the wait if they can have, since they issued last.
        let culprit = suspects.into_iter().max_by_key(|&number| {
            let issue = self.timings[self.sightings[number].step].issue;
            match self.track.requests[number].route {
                Route::Global => (1, issue),
                _ if end - issue <= LONGEST_NEAR_ACCESS => (2, issue),
                _ => (0, issue),
            }
        });
        let unstalled = ready + i64::from(code.turn());
        let culprit = culprit.filter(|_| end > unstalled + 1);
        culprit.into_iter().for_each(|number| self.sightings[number].is_exact = true);
        // A wait for something from before the window keeps its measured length.
        let own_end = if culprit.is_some() { unstalled } else { end };
        let (first, actions) = (self.ends.len(), targets.iter().copied().map(Action::Wait));
        for action in actions.clone().chain((actions.len() == 0).then_some(Action::None)) {
            self.push(index, action, Timing { ready, issue: own_end }, own_end);
        }
        // The stall belongs to the step that waits for the culprit.
        let stalled = targets.iter().position(|&it| Some(it as usize) == culprit).unwrap_or(0);
        self.ends[first + stalled..].fill(end);
        self.end = end;
    }
}

/// A length of time as a step holds it.
pub(super) fn cycles(length: i64) -> u32 {
    length.clamp(0, i32::MAX.into()) as u32
}
