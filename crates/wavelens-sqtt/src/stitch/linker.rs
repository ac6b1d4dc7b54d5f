//! Links the instructions of a program for walking, a function at a time as waves reach it.

use std::sync::Arc;

use foldhash::HashMap;
use wavelens_code::{CodeLibrary, Function};
use wavelens_core::{Generation, Pc};

use crate::token_class::{TokenClass, bit};
use crate::{Category, Execution, InstructionId, Program};

/// Ids from here on stand for places in other functions, which are looked up when reached.
const FIRST_FAR: u32 = 1 << 31;

/// What stitching needs to know of an instruction.
#[derive(Clone, Copy, Debug)]
pub(super) struct Step {
    /// The next instruction that sends a token, if a branch is not taken and if it is.
    pub successors: [InstructionId; 2],
    /// A bit for each category of record that is this instruction, with nothing more to do.
    pub plain_matches: u16,
    pub class: TokenClass,
    /// Its position in [`Linker::straight`].
    straight: u32,
}

impl Step {
    /// The instruction after it, if a record of this `category` plainly is this instruction.
    #[inline]
    pub fn next(&self, category: Category) -> Option<InstructionId> {
        let successor = self.successors[usize::from(category == Category::BranchTaken)];
        (self.plain_matches & bit(category) != 0).then_some(successor)
    }
}

pub(crate) struct Linker<'a> {
    library: &'a CodeLibrary,
    pub program: Program,
    first_ids: HashMap<Pc, usize>,
    steps: Vec<Step>,
    /// The instructions that send a token, each with the categories of record that match it and
    /// lead on to the next in this list.
    straight: Vec<(InstructionId, u16)>,
    far_places: Vec<Pc>,
    located: HashMap<Pc, InstructionId>,
}

impl<'a> Linker<'a> {
    pub fn new(library: &'a CodeLibrary, generation: Generation) -> Self {
        let (first_ids, steps, straight, far_places, located) = Default::default();
        let program = Program::new(generation);
        Self { library, program, first_ids, steps, straight, far_places, located }
    }

    #[inline]
    pub(super) fn steps(&self) -> &[Step] {
        &self.steps
    }

    /// Gives `records` their instructions from `id` on, for as long as they plainly match. Returns
    /// the first record and instruction that need more thought.
    pub(super) fn match_plainly(
        &self,
        records: &mut [Execution],
        mut id: InstructionId,
    ) -> (usize, InstructionId) {
        let mut matched = 0;
        while let Some(step) = self.steps.get(id.index()) {
            // In straight code, no step has to wait for the one before to say where it leads.
            let (straight, first) = (&self.straight[step.straight as usize..], matched);
            for (record, &(own, matches)) in records[first..].iter_mut().zip(straight) {
                if matches & bit(record.category) == 0 {
                    break;
                }
                (record.id, matched) = (own, matched + 1);
            }
            id = straight.get(matched - first).map_or(id, |&(reached, _)| reached);
            let Some(record) = records.get_mut(matched) else { break };
            let Some(next) = self.steps[id.index()].next(record.category) else { break };
            (record.id, id, matched) = (id, next, matched + 1);
        }
        (matched, id)
    }

    /// The instruction that begins at `pc`.
    pub fn id_at(&mut self, pc: Pc) -> InstructionId {
        let Some(function) = self.library.function_at(pc) else {
            return InstructionId::UNKNOWN;
        };
        let first = match self.first_ids.get(&function.start) {
            Some(&first) => first,
            None => self.add(&function),
        };
        let position = function.index_at(self.library.place(pc).address);
        position.map_or(InstructionId::UNKNOWN, |position| InstructionId((first + position) as u32))
    }

    /// The first instruction at or after `pc` that sends a token.
    pub(super) fn locate(&mut self, pc: Pc) -> InstructionId {
        if let Some(&known) = self.located.get(&pc) {
            return known;
        }
        let mut id = self.id_at(pc);
        while let Some(step) =
            self.steps.get(id.index()).filter(|step| step.class == TokenClass::Silent)
        {
            let next = step.successors[0];
            id = match self.far_place(next) {
                Some(place) => self.id_at(place),
                None => next,
            };
        }
        if id != InstructionId::UNKNOWN {
            self.located.insert(pc, id);
        }
        id
    }

    /// A successor as an instruction of this program, which it may first have to become.
    #[inline]
    pub(super) fn resolve(&mut self, successor: InstructionId) -> InstructionId {
        self.far_place(successor).map_or(successor, |place| self.locate(place))
    }

    fn far_place(&self, id: InstructionId) -> Option<Pc> {
        self.far_places.get(id.0.checked_sub(FIRST_FAR)? as usize).copied()
    }

    fn far(&mut self, place: Pc) -> InstructionId {
        self.far_places.push(place);
        InstructionId(FIRST_FAR + self.far_places.len() as u32 - 1)
    }

    fn add(&mut self, function: &Arc<Function>) -> usize {
        let (first, instructions) =
            (self.program.add(Arc::clone(function)), &function.instructions);
        let classes: Vec<_> = instructions
            .iter()
            .map(|it| TokenClass::of(&it.instruction, self.program.generation()))
            .collect();
        // For each instruction: the first that sends a token from it on, and the first after it.
        let mut landings = vec![InstructionId::UNKNOWN; instructions.len()];
        let mut nexts = landings.clone();
        for (at, listed) in instructions.iter().enumerate().rev() {
            nexts[at] = match instructions.get(at + 1) {
                Some(following) if following.pc == listed.end() => landings[at + 1],
                _ if classes[at] == TokenClass::Jump || listed.end() <= listed.pc => {
                    InstructionId::UNKNOWN
                }
                _ => self.far(listed.end()),
            };
            let own = InstructionId((first + at) as u32);
            landings[at] = if classes[at] == TokenClass::Silent { nexts[at] } else { own };
        }
        for ((listed, class), next) in instructions.iter().zip(classes).zip(nexts) {
            let taken = listed.branch_target().map_or(InstructionId::UNKNOWN, |target| {
                function
                    .index_at(target.address)
                    .map_or_else(|| self.far(target), |at| landings[at])
            });
            // Where an indirect jump leads, only the trace can say.
            let next = if class == TokenClass::Jump { InstructionId::UNKNOWN } else { next };
            let (plain_matches, straight) = (class.plain_matches(), self.straight.len() as u32);
            if class != TokenClass::Silent {
                let leads_on = if next.0 < FIRST_FAR { !bit(Category::BranchTaken) } else { 0 };
                self.straight
                    .push((InstructionId(self.steps.len() as u32), plain_matches & leads_on));
            }
            self.steps.push(Step { successors: [next, taken], plain_matches, class, straight });
        }
        self.first_ids.insert(function.start, first);
        first
    }
}
