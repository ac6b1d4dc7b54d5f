//! What a replay runs: waves as steps with their own costs, and nothing that they waited for.

use std::sync::Arc;

use wavelens_isa::Counter;

/// A pipe that the waves of a SIMD share.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Pipe {
    Matrix,
    Vector,
    Scalar,
}

/// A way to memory that the waves of a CU share.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Route {
    Global,
    Lds,
    Scalar,
}

impl Route {
    pub const ALL: [Self; 3] = [Self::Global, Self::Lds, Self::Scalar];
}

/// What a step needs beyond its own cycles.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Action {
    None,
    /// It holds a pipe for so many cycles.
    Work(Pipe, u32),
    /// It issues the wave's request with this number.
    Issue(u32),
    /// It waits for that request, and for all that its counter counted before it.
    Wait(u32),
    /// It waits until each wave of the workgroup has reached as many barriers.
    Barrier,
}

/// One execution of an instruction. A wait on two counters is two steps.
#[derive(Clone, Copy, Debug)]
pub(super) struct Step {
    /// An index into the profile's instructions.
    pub instruction: u32,
    /// Its position before any edit. A step that an edit added has none.
    pub origin: Option<u32>,
    /// Its own cycles before its action, and after it.
    pub lead: u32,
    pub busy: u32,
    pub action: Action,
}

impl Step {
    /// A step that an edit adds at `instruction`.
    pub fn added(instruction: u32, action: Action) -> Self {
        Self { instruction, origin: None, lead: 0, busy: 0, action }
    }

    pub fn own_cycles(&self) -> u64 {
        u64::from(self.lead) + u64::from(self.busy)
    }
}

/// One access by one wave. Steps are named by their origin.
#[derive(Clone, Copy, Debug)]
pub(super) struct Request {
    pub instruction: u32,
    pub route: Route,
    pub counter: Counter,
    /// The request that the same counter counted before it.
    pub previous: Option<u32>,
    pub bytes: u32,
    pub is_load: bool,
    /// The cycles for which it holds its route before it sets out, and how many of them its bytes
    /// do not explain.
    pub service: u32,
    pub excess_service: u32,
    /// The cycles from then until it is back.
    pub round_trip: u32,
    /// An edit took it out, so it is back as soon as those before it are.
    pub is_removed: bool,
    pub flow: Flow,
}

/// What ties a load to its place among the steps.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Flow {
    /// The step after which all loaded values that its address needs are there.
    pub address_ready: Option<u32>,
    /// The last step to read what an earlier load of its kind left in its registers.
    pub registers_free: Option<u32>,
    /// The first step to need its result.
    pub first_use: Option<u32>,
}

/// One execution of a wait that drains loads before they are needed.
#[derive(Clone, Copy, Debug)]
pub(super) struct Drain {
    /// The origin of its step.
    pub wait: u32,
    /// How many of the youngest that it waits for are such loads.
    pub loads: u32,
}

/// One wave, or the part of it that was sampled.
#[derive(Clone, Debug, Default)]
pub(super) struct Track {
    pub steps: Vec<Step>,
    pub requests: Vec<Request>,
    pub drains: Vec<Drain>,
    /// The cycles from the end of the track before it in its slot, or from the start of the scene.
    pub delay: i64,
    /// When its wave was really launched, which is its priority.
    pub launch: i64,
    /// Its measured length.
    pub cycles: i64,
    /// For each origin, when its step really ended.
    pub measured_ends: Arc<[i64]>,
    /// Tracks with the same number meet at barriers.
    pub workgroup: u32,
    /// The barriers by which it is ahead of its workgroup's first track as the scene begins.
    pub barriers_ahead: i32,
}

impl Track {
    /// For each origin, the position that its step now has.
    pub fn positions(&self) -> Vec<usize> {
        let mut positions = vec![0; self.steps.len()];
        for (at, step) in self.steps.iter().enumerate() {
            step.origin.into_iter().for_each(|origin| positions[origin as usize] = at);
        }
        positions
    }

    /// The request that `step` issues, unless it was removed.
    pub fn issued_by(&self, step: &Step) -> Option<&Request> {
        let Action::Issue(number) = step.action else { return None };
        Some(&self.requests[number as usize]).filter(|request| !request.is_removed)
    }

    /// The request that `step` waits for.
    pub fn awaited_by(&self, step: &Step) -> Option<&Request> {
        let Action::Wait(number) = step.action else { return None };
        Some(&self.requests[number as usize])
    }

    /// For each position, the cycles of the wave's own work before it.
    pub fn own_clock(&self) -> Vec<u64> {
        let (mut time, mut matrix_free) = (0, 0);
        let times = self.steps.iter().map(|step| {
            let before = time;
            time += u64::from(step.lead);
            if let Action::Work(Pipe::Matrix, hold) = step.action {
                time = time.max(matrix_free);
                matrix_free = time + u64::from(hold);
            }
            time += u64::from(step.busy);
            before
        });
        times.collect()
    }

    /// Makes the step at `at` cost nothing.
    pub fn remove(&mut self, at: usize) {
        let step = &mut self.steps[at];
        (step.lead, step.busy) = (0, 0);
        match step.action {
            Action::Issue(number) => self.requests[number as usize].is_removed = true,
            _ => step.action = Action::None,
        }
    }

    /// The moves that bring each load as near to its wished position as its address allows. The
    /// loads stay in their order.
    pub fn earlier_moves(&self, wishes: Vec<(usize, usize)>) -> Vec<(usize, usize)> {
        let (positions, mut earliest) = (self.positions(), 0);
        let moves = wishes.into_iter().map(|(from, wish)| {
            let ready = self.issued_by(&self.steps[from]).and_then(|it| it.flow.address_ready);
            let ready = ready.map_or(0, |origin| positions[origin as usize] + 1);
            earliest = earliest.max(wish).max(ready).min(from);
            (from, earliest)
        });
        moves.collect()
    }

    /// Takes out the steps at the positions `taken`, and puts each of `placed` before the step at
    /// its position.
    pub fn rearrange(&mut self, taken: &[usize], mut placed: Vec<(usize, Step)>) {
        let mut stays = vec![true; self.steps.len()];
        taken.iter().for_each(|&at| stays[at] = false);
        placed.sort_by_key(|&(at, _)| at);
        let mut placed = placed.into_iter().peekable();
        let mut steps = Vec::with_capacity(self.steps.len() + placed.len());
        for (at, step) in self.steps.iter().enumerate() {
            while let Some((_, step)) = placed.next_if(|&(before, _)| before <= at) {
                steps.push(step);
            }
            steps.extend(stays[at].then_some(*step));
        }
        steps.extend(placed.map(|(_, step)| step));
        self.steps = steps;
    }

    /// Moves the step at the first position of each pair before the step at the second.
    pub fn move_steps(&mut self, moves: &[(usize, usize)]) {
        let taken = Vec::from_iter(moves.iter().map(|&(from, _)| from));
        self.rearrange(&taken, moves.iter().map(|&(from, to)| (to, self.steps[from])).collect());
    }
}

/// A wave slot of a SIMD, with the waves that follow one another in it.
#[derive(Clone, Debug, Default)]
pub(super) struct Slot {
    pub simd: u8,
    pub tracks: Vec<Track>,
}

/// What limits a route.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Capacity {
    /// The requests that may wait to set out before one stalls at issue.
    pub queue: Option<usize>,
    /// The bytes that may be in flight.
    pub bytes: Option<u32>,
}

/// One window of a sample.
#[derive(Clone, Debug, Default)]
pub(super) struct Scene {
    pub slots: Vec<Slot>,
    /// By [`Route`].
    pub capacities: [Capacity; 3],
}

impl Scene {
    pub fn tracks(&self) -> impl Iterator<Item = &Track> {
        self.slots.iter().flat_map(|slot| &slot.tracks)
    }

    pub fn tracks_mut(&mut self) -> impl Iterator<Item = &mut Track> {
        self.slots.iter_mut().flat_map(|slot| &mut slot.tracks)
    }

    /// The most slots that one SIMD uses.
    pub fn waves_per_simd(&self) -> usize {
        let slots_of = |simd| self.slots.iter().filter(|slot| slot.simd == simd).count();
        (0..4).map(slots_of).max().unwrap_or(0)
    }
}
