//! The instructions that one engine's waves have reached, linked for walking.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use wavelens_code::{CodeLibrary, Function, Line};
use wavelens_core::{Generation, Pc};

use crate::Error;
use crate::stitch::Class;

/// The number of an instruction in a [`Program`]. Numbers differ between engines.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct LineId(u32);

impl LineId {
    /// An instruction whose place is not known.
    pub const UNKNOWN: Self = Self(u32::MAX);

    /// Numbers from here on stand for places in other functions, which are looked up when reached.
    const FIRST_FAR: u32 = 1 << 31;

    /// The line at this position.
    pub fn new(index: u32) -> Self {
        Self(index)
    }

    /// Its position in tables that have an entry for each line. [`Self::UNKNOWN`] is beyond them.
    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// What stitching needs to know of a line.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Step {
    /// The next line that sends a token, if a branch is not taken and if it is.
    pub successors: [LineId; 2],
    /// A bit for each category of record that is this line, with nothing more to do.
    pub plain_matches: u16,
    pub class: Class,
}

/// The functions that waves have entered so far, with their lines numbered in one range.
pub struct Program<'a> {
    library: &'a CodeLibrary,
    generation: Generation,
    /// Each with the number of its first line, in the order of those numbers.
    functions: Vec<(usize, Arc<Function>)>,
    first_lines: HashMap<Pc, usize>,
    steps: Vec<Step>,
    far_places: Vec<Pc>,
    located: HashMap<Pc, LineId>,
}

impl<'a> Program<'a> {
    pub(crate) fn new(library: &'a CodeLibrary, generation: Generation) -> Self {
        Self {
            library,
            generation,
            functions: Vec::new(),
            first_lines: HashMap::new(),
            steps: Vec::new(),
            far_places: Vec::new(),
            located: HashMap::new(),
        }
    }

    /// The family of the GPU that ran it.
    pub fn generation(&self) -> Generation {
        self.generation
    }

    /// The number of lines.
    pub fn line_count(&self) -> usize {
        self.steps.len()
    }

    /// The functions, each with the indices of its lines.
    pub fn functions(&self) -> impl Iterator<Item = (Range<usize>, &Arc<Function>)> {
        self.functions
            .iter()
            .map(|(first, function)| (*first..first + function.lines.len(), function))
    }

    /// The lines from index `first` on. A sink extends its own tables with these.
    pub fn lines_from(&self, first: usize) -> impl Iterator<Item = &Line> {
        let functions = &self.functions[self.function_index(first).unwrap_or(0)..];
        functions
            .iter()
            .flat_map(move |(at, function)| function.lines.iter().skip(first.saturating_sub(*at)))
    }

    /// The function that holds the line `id`, and that line.
    pub fn line(&self, id: LineId) -> Option<(&Arc<Function>, &Line)> {
        let (first, function) = &self.functions[self.function_index(id.index())?];
        Some((function, function.lines.get(id.index() - first)?))
    }

    fn function_index(&self, line: usize) -> Option<usize> {
        self.functions.partition_point(|(first, _)| *first <= line).checked_sub(1)
    }

    #[inline]
    pub(crate) fn steps(&self) -> &[Step] {
        &self.steps
    }

    /// The line that begins at `pc`.
    pub(crate) fn line_at(&mut self, pc: Pc) -> Result<LineId, Error> {
        let Some(function) = self.library.function_at(pc)? else {
            return Ok(LineId::UNKNOWN);
        };
        let first = match self.first_lines.get(&function.start) {
            Some(&first) => first,
            None => self.add(Arc::clone(&function)),
        };
        let position = function.line_at(self.library.place(pc).address);
        Ok(position.map_or(LineId::UNKNOWN, |position| LineId((first + position) as u32)))
    }

    /// The first line at or after `pc` that sends a token.
    pub(crate) fn locate(&mut self, pc: Pc) -> Result<LineId, Error> {
        if let Some(&known) = self.located.get(&pc) {
            return Ok(known);
        }
        let mut line = self.line_at(pc)?;
        while let Some(step) =
            self.steps.get(line.index()).filter(|step| step.class == Class::Silent)
        {
            let next = step.successors[0];
            line = match self.far_place(next) {
                Some(place) => self.line_at(place)?,
                None => next,
            };
        }
        if line != LineId::UNKNOWN {
            self.located.insert(pc, line);
        }
        Ok(line)
    }

    /// A successor as a line of this program, which it may first have to become.
    #[inline]
    pub(crate) fn resolve(&mut self, successor: LineId) -> Result<LineId, Error> {
        self.far_place(successor).map_or(Ok(successor), |place| self.locate(place))
    }

    fn far_place(&self, id: LineId) -> Option<Pc> {
        self.far_places.get(id.0.checked_sub(LineId::FIRST_FAR)? as usize).copied()
    }

    fn far(&mut self, place: Pc) -> LineId {
        self.far_places.push(place);
        LineId(LineId::FIRST_FAR + self.far_places.len() as u32 - 1)
    }

    fn add(&mut self, function: Arc<Function>) -> usize {
        let (first, lines) = (self.steps.len(), &function.lines);
        let classes: Vec<_> =
            lines.iter().map(|line| Class::of(line.mnemonic(), self.generation)).collect();
        // For each line: the first that sends a token from it on, and the first after it.
        let mut landings = vec![LineId::UNKNOWN; lines.len()];
        let mut nexts = landings.clone();
        for (at, line) in lines.iter().enumerate().rev() {
            nexts[at] = match lines.get(at + 1) {
                Some(following) if following.pc == line.end() => landings[at + 1],
                _ if classes[at] == Class::Jump || line.end() <= line.pc => LineId::UNKNOWN,
                _ => self.far(line.end()),
            };
            let own = LineId((first + at) as u32);
            landings[at] = if classes[at] == Class::Silent { nexts[at] } else { own };
        }
        for ((line, class), next) in lines.iter().zip(classes).zip(nexts) {
            let taken = line.branch_target().map_or(LineId::UNKNOWN, |target| {
                function.line_at(target.address).map_or_else(|| self.far(target), |at| landings[at])
            });
            // Where an indirect jump leads, only the trace can say.
            let next = if class == Class::Jump { LineId::UNKNOWN } else { next };
            self.steps.push(Step {
                successors: [next, taken],
                plain_matches: class.plain_matches(),
                class,
            });
        }
        self.first_lines.insert(function.start, first);
        self.functions.push((first, function));
        first
    }
}
