//! Runs scenes: each wave takes its steps in order, and whatever is shared serves the oldest wave.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::code::Code;
use super::queue::Queue;
use super::runner::{Runner, Slowdown};
use super::scene::{Action, Route, Scene};
use super::sums::{RegionSums, Use};

/// Each pipe of each SIMD, and then each route.
const RESOURCES: usize = 4 * PIPES + Route::ALL.len();
const PIPES: usize = 3;

/// At one time, runners go first, so that a resource then chooses among all that want it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Event {
    Ready(u32),
    Freed(u32),
}

#[derive(Clone, Default)]
struct Workgroup {
    /// For each wave that has not ended, the barriers that it has reached.
    reached: Vec<i32>,
    /// The runners that stand at a barrier.
    waiting: Vec<usize>,
}

struct Run<'a> {
    code: &'a Code<'a>,
    slowdown: Slowdown,
    sums: &'a mut [RegionSums],
    runners: Vec<Runner<'a>>,
    due: BinaryHeap<Reverse<(i64, Event)>>,
    workgroups: Vec<Workgroup>,
    /// When each pipe is free.
    pipes: [i64; 4 * PIPES],
    /// For each resource, the runners that stall for it.
    stalled: [Vec<usize>; RESOURCES],
    queues: [Queue; 3],
}

/// The sums of each region over all `scenes`.
pub(super) fn run(code: &Code<'_>, scenes: &[Scene], slowdown: Slowdown) -> Vec<RegionSums> {
    let mut sums = vec![RegionSums::default(); code.region_count()];
    scenes.iter().for_each(|scene| Run::new(code, scene, slowdown, &mut sums).finish());
    sums
}

/// For each slot of `scene`, when each step of its tracks ends.
pub(super) fn step_ends(code: &Code<'_>, scene: &Scene, slowdown: Slowdown) -> Vec<Vec<i64>> {
    let mut sums = vec![RegionSums::default(); code.region_count()];
    let mut run = Run::new(code, scene, slowdown, &mut sums);
    run.runners.iter_mut().for_each(|runner| runner.ends = Some(Vec::new()));
    run.finish();
    run.runners.into_iter().filter_map(|runner| runner.ends).collect()
}

impl<'a> Run<'a> {
    fn new(
        code: &'a Code<'a>,
        scene: &'a Scene,
        slowdown: Slowdown,
        sums: &'a mut [RegionSums],
    ) -> Self {
        let count = scene.tracks().map(|track| track.workgroup as usize + 1).max().unwrap_or(0);
        let mut workgroups = vec![Workgroup::default(); count];
        for track in scene.tracks() {
            workgroups[track.workgroup as usize].reached.push(track.barriers_ahead);
        }
        let runners = scene.slots.iter().filter_map(|slot| {
            let (track, later) = slot.tracks.split_first()?;
            Some(Runner::new(slot.simd.into(), track, later, 0))
        });
        Self {
            code,
            slowdown,
            sums,
            runners: runners.collect(),
            due: BinaryHeap::new(),
            workgroups,
            pipes: Default::default(),
            stalled: Default::default(),
            queues: scene.capacities.map(Queue::new),
        }
    }

    fn finish(&mut self) {
        (0..self.runners.len()).for_each(|runner| self.resume(runner));
        loop {
            while let Some(Reverse((now, event))) = self.due.pop() {
                match event {
                    Event::Ready(runner) => self.act(runner as usize),
                    Event::Freed(resource) => self.serve_oldest(resource as usize, now),
                }
            }
            // Waves that were wrongly taken for one workgroup can wait for each other for ever.
            let now = self.runners.iter().map(|runner| runner.time).max().unwrap_or(0);
            let stuck = self.workgroups.iter_mut().flat_map(|it| std::mem::take(&mut it.waiting));
            let stuck = Vec::from_iter(stuck);
            if stuck.is_empty() {
                return;
            }
            stuck.into_iter().for_each(|runner| self.leave_barrier(runner, now));
        }
    }

    /// Takes a runner's steps up to the next that needs something shared.
    fn resume(&mut self, number: usize) {
        let runner = &mut self.runners[number];
        while let Some(step) = runner.track.steps.get(runner.at) {
            runner.time += i64::from(step.lead);
            let (time, stall) = match step.action {
                Action::None => (runner.time, Use::Own),
                Action::Wait(request) => {
                    let stall = match runner.track.requests[request as usize].route {
                        Route::Global => Use::MemoryWait,
                        Route::Lds => Use::LdsWait,
                        Route::Scalar => Use::ScalarWait,
                    };
                    (runner.time.max(runner.arrivals[request as usize]), stall)
                }
                _ => break,
            };
            runner.complete(step, time, stall, &mut self.sums[self.code.region(step.instruction)]);
        }
        self.due.push(Reverse((runner.time, Event::Ready(number as u32))));
    }

    fn act(&mut self, number: usize) {
        let runner = &self.runners[number];
        let Some(step) = runner.track.steps.get(runner.at) else { return self.retire(number) };
        let (now, request) = (runner.time, runner.track.issued_by(step));
        let resource = match (step.action, request) {
            (Action::Barrier, _) => return self.reach_barrier(number),
            (Action::Work(pipe, _), _) => runner.simd * PIPES + pipe as usize,
            (_, Some(request)) => 4 * PIPES + request.route as usize,
            (_, None) => return self.issue(number, now),
        };
        if self.stalled[resource].is_empty() {
            let free = self.free(resource);
            if free <= now {
                return self.issue(number, now);
            }
            self.due.push(Reverse((free, Event::Freed(resource as u32))));
        }
        self.stalled[resource].push(number);
    }

    fn free(&self, resource: usize) -> i64 {
        let admission = || self.queues[resource - 4 * PIPES].admission();
        self.pipes.get(resource).copied().unwrap_or_else(admission)
    }

    fn serve_oldest(&mut self, resource: usize, now: i64) {
        let stalled = &mut self.stalled[resource];
        let oldest = (0..stalled.len()).min_by_key(|&at| self.runners[stalled[at]].track.launch);
        if let Some(runner) = oldest.map(|at| stalled.remove(at)) {
            self.issue(runner, now);
        }
        if !self.stalled[resource].is_empty() {
            self.due.push(Reverse((self.free(resource).max(now), Event::Freed(resource as u32))));
        }
    }

    /// A runner's step gets its pipe, or its entry in a queue.
    fn issue(&mut self, number: usize, now: i64) {
        let runner = &mut self.runners[number];
        let step = &runner.track.steps[runner.at];
        let (sums, mut stall) = (&mut self.sums[self.code.region(step.instruction)], Use::Pipe);
        if let Action::Work(pipe, hold) = step.action {
            self.pipes[runner.simd * PIPES + pipe as usize] = now + i64::from(hold);
            sums.pipe_cycles[pipe as usize] += i64::from(hold);
        } else if let Action::Issue(issued) = step.action {
            let request = &runner.track.requests[issued as usize];
            let queue = &mut self.queues[request.route as usize];
            runner.send(issued as usize, now, (queue, self.slowdown), sums);
            stall = if request.route == Route::Global { Use::MemoryIssue } else { Use::LdsIssue };
        }
        runner.complete(step, now, stall, sums);
        self.resume(number);
    }

    fn reach_barrier(&mut self, number: usize) {
        let runner = &mut self.runners[number];
        let workgroup = &mut self.workgroups[runner.track.workgroup as usize];
        let own = workgroup.reached.iter_mut().find(|count| **count == runner.barriers);
        own.into_iter().for_each(|count| *count += 1);
        runner.barriers += 1;
        workgroup.waiting.push(number);
        let (workgroup, now) = (runner.track.workgroup, runner.time);
        self.open_barrier(workgroup, now);
    }

    fn open_barrier(&mut self, workgroup: u32, now: i64) {
        let Workgroup { reached, waiting } = &mut self.workgroups[workgroup as usize];
        let least = reached.iter().min().copied().unwrap_or(i32::MAX);
        let open = waiting.extract_if(.., |&mut runner| self.runners[runner].barriers <= least);
        Vec::from_iter(open).into_iter().for_each(|runner| self.leave_barrier(runner, now));
    }

    fn leave_barrier(&mut self, number: usize, now: i64) {
        let runner = &mut self.runners[number];
        let step = &runner.track.steps[runner.at];
        let sums = &mut self.sums[self.code.region(step.instruction)];
        runner.complete(step, now.max(runner.time), Use::Barrier, sums);
        self.resume(number);
    }

    /// A wave that ends is no longer waited for, and makes room for the next.
    fn retire(&mut self, number: usize) {
        let Runner { simd, track, later, time, barriers, .. } = self.runners[number];
        let reached = &mut self.workgroups[track.workgroup as usize].reached;
        reached.iter().position(|&count| count == barriers).map(|at| reached.swap_remove(at));
        self.open_barrier(track.workgroup, time);
        if let Some((next, later)) = later.split_first() {
            let ends = self.runners[number].ends.take();
            self.runners[number] = Runner::new(simd, next, later, time);
            self.runners[number].ends = ends;
            self.resume(number);
        }
    }
}
