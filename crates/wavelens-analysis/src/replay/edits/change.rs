//! An edit that has found its place, and what it may look at to find it.

use crate::Kernel;
use crate::replay::code::{Code, STRAIGHT};
use crate::replay::edit::{Edit, EditKind};
use crate::replay::forecast::{Facts, Obstacle};
use crate::replay::scene::{Request, Scene, Track};
use crate::replay::sums::{RegionSums, Use};
use crate::thresholds::LEAST_STALL_SHARE;
use crate::traffic::{Activity, Roof};

#[derive(Clone, Debug)]
pub(in crate::replay) struct Change {
    pub edit: Edit,
    pub region: usize,
    /// The one to show comes first.
    pub instructions: Vec<u32>,
    pub facts: Facts,
    pub obstacle: Option<Obstacle>,
}

/// One region of a kernel that has been replayed unedited.
#[derive(Clone, Copy)]
pub(in crate::replay) struct Site<'a> {
    pub kernel: &'a Kernel,
    pub activity: &'a Activity,
    pub code: &'a Code<'a>,
    pub scenes: &'a [Scene],
    /// By region.
    pub sums: &'a [RegionSums],
    pub roof: Option<Roof>,
    /// Whether waves that share the CU were not traced.
    pub is_partial: bool,
    pub region: usize,
}

impl Site<'_> {
    pub(super) fn is_loop(&self) -> bool {
        self.region != STRAIGHT
    }

    pub(super) fn tracks(&self) -> impl Iterator<Item = &Track> {
        self.scenes.iter().flat_map(Scene::tracks)
    }

    /// In address order, the instructions here whose requests are `wanted`.
    pub(super) fn instructions(&self, wanted: impl Fn(&Request) -> bool) -> Vec<u32> {
        let requests = self.tracks().flat_map(|track| &track.requests).filter(|it| wanted(it));
        let found = requests.map(|request| request.instruction);
        distinct(found.filter(|&index| self.code.region(index) == self.region))
    }

    pub(super) fn traced_waves(&self) -> f64 {
        self.kernel.trace.as_ref().map_or(1, |trace| trace.waves().max(1)) as f64
    }

    /// The iterations of all traced waves. Outside loops, a wave is one.
    pub(super) fn iterations(&self) -> f64 {
        let found = self.region.checked_sub(1).map(|at| &self.code.profile.loops[at]);
        found.and_then(|it| it.iterations).map_or(self.traced_waves(), |all| all.max(1) as f64)
    }

    /// `cycles` of the sampled waves here, as cycles of one wave's iteration.
    pub(super) fn per_iteration(&self, cycles: i64) -> f64 {
        let iteration = self.code.wave_cycles[self.region] / self.iterations();
        (iteration * cycles as f64 / self.sums[self.region].wave_cycles().max(1.0)).round()
    }

    pub(super) fn cycles(&self, spent: Use) -> i64 {
        self.sums[self.region].cycles[spent as usize]
    }

    /// The obstacle to curing `cycles` of the sampled waves here.
    pub(super) fn if_little(&self, cycles: i64) -> Option<Obstacle> {
        let least = LEAST_STALL_SHARE * self.sums[self.region].wave_cycles();
        ((cycles as f64) < least).then_some(Obstacle::LittleToCure)
    }

    /// The change here, unless it has no instructions.
    pub(super) fn change(
        &self,
        kind: EditKind,
        instructions: Vec<u32>,
        facts: Facts,
        obstacle: Option<Obstacle>,
    ) -> Option<Change> {
        let pc = self.code.profile.instructions[*instructions.first()? as usize].pc;
        let edit = Edit::at(kind, pc.map(|pc| pc.address));
        Some(Change { edit, region: self.region, instructions, facts, obstacle })
    }
}

impl Change {
    /// A change that names no instruction.
    pub(super) fn of_kernel(edit: Edit, facts: Facts, obstacle: Option<Obstacle>) -> Self {
        Self { edit, region: STRAIGHT, instructions: Vec::new(), facts, obstacle }
    }

    /// For each instruction of `code`, whether it is changed.
    pub fn marks(&self, code: &Code<'_>) -> Vec<bool> {
        let mut marks = vec![false; code.profile.instructions.len()];
        self.instructions.iter().for_each(|&index| marks[index as usize] = true);
        marks
    }
}

pub(super) fn distinct(instructions: impl Iterator<Item = u32>) -> Vec<u32> {
    let mut instructions = Vec::from_iter(instructions);
    instructions.sort_unstable();
    instructions.dedup();
    instructions
}
