//! What the trace tells of a wave besides its records.

use wavelens_core::Pc;

use crate::Execution;

/// The trace names the place of the wave's record `index`, or is about to.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Anchor {
    pub index: usize,
    pub pc: Pc,
}

#[derive(Default)]
pub(crate) struct Clues {
    pub anchors: Vec<Anchor>,
    /// Messages that were folded into the immediate at this index, in order.
    pub hidden_messages: Vec<(usize, Execution)>,
    pub barrier_wait_may_be_silent: bool,
    /// The trace did not see the wave retire.
    pub is_cut_short: bool,
}

impl Clues {
    /// Keeps those about the first so many `records`, and returns those about the rest.
    pub fn split_off(&mut self, records: usize) -> Self {
        let anchors = self.anchors.extract_if(.., |anchor| anchor.index >= records);
        let messages = self.hidden_messages.extract_if(.., |(index, _)| *index >= records);
        Self {
            anchors: anchors.map(|it| Anchor { index: it.index - records, ..it }).collect(),
            hidden_messages: messages.map(|(index, it)| (index - records, it)).collect(),
            ..*self
        }
    }

    /// Puts `earlier`, which are about so many `records`, ahead of these.
    pub(super) fn prepend(&mut self, earlier: Self, records: usize) {
        self.anchors.iter_mut().for_each(|anchor| anchor.index += records);
        self.hidden_messages.iter_mut().for_each(|(index, _)| *index += records);
        self.anchors.splice(..0, earlier.anchors);
        self.hidden_messages.splice(..0, earlier.hidden_messages);
    }
}
