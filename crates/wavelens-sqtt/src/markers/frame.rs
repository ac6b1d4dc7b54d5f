//! Tells each word's wave, and whether it is a marker or a part of one's payload.

use std::io;

use foldhash::HashMap;
use wavelens_code::ClockLayout;

use super::kernels::{Kernels, Marker, UNKNOWN_KERNEL};
use super::log::{Entry, Log};
use crate::{ShaderData, Slot};

/// A marker word in the plain layout.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Word(pub u32);

impl Word {
    const BARE_EXIT: Self = Self(1);

    pub fn id(self) -> u32 {
        self.0 >> 2
    }

    pub fn exits(self) -> bool {
        self.0 & 1 != 0
    }

    pub fn enters(self) -> bool {
        self.0 & 2 != 0
    }
}

/// The shader clock, as a wave read it when it issued a marker.
#[derive(Clone, Copy)]
pub(super) struct Stamp {
    pub layout: ClockLayout,
    pub clock: i64,
}

#[derive(Clone, Copy)]
pub(super) enum Role<'a> {
    Header {
        word: Word,
        marker: Option<&'a Marker>,
        /// Set if the time may be corrected.
        stamp: Option<Stamp>,
    },
    Payload {
        is_last: bool,
    },
    TrapHandler,
}

/// A word, with what its place in the trace says about it.
pub(super) struct Framed<'a> {
    pub data: ShaderData,
    /// Its position among the engine's words.
    pub number: i64,
    pub role: Role<'a>,
    /// How many waves had its slot before its own.
    pub instance: u64,
    /// A position in [`Kernels::all`].
    pub kernel: usize,
    /// Whether its wave's launch came before it and names a code object with a table.
    pub is_certain: bool,
}

struct SlotState {
    launches: u64,
    kernel: usize,
    pending_payload: u32,
}

/// One engine's log, with the kernel behind each of its entry points.
pub(super) struct Engine {
    pub number: u32,
    pub log: Log,
    pub kernels: Vec<usize>,
}

impl Engine {
    /// Goes through its words in order of arrival.
    pub fn for_each_word<'a>(
        &mut self,
        kernels: &'a Kernels,
        mut take: impl FnMut(Framed<'a>) -> io::Result<()>,
    ) -> io::Result<()> {
        let vacant = |kernel| SlotState { launches: 0, kernel, pending_payload: 0 };
        // A word that is ahead of its slot's first launch belongs to that wave.
        let firsts = self.log.first_launches.iter();
        let mut slots: HashMap<Slot, SlotState> =
            firsts.map(|(&slot, &(_, entry))| (slot, vacant(self.kernels[entry]))).collect();
        self.log.for_each(|entry| match entry {
            Entry::Launch { slot, entry_point } => {
                let state = slots.entry(slot).or_insert(vacant(UNKNOWN_KERNEL));
                (state.launches, state.kernel) = (state.launches + 1, self.kernels[entry_point]);
                Ok(())
            }
            Entry::Word { data, number } => {
                let state = slots.entry(data.slot).or_insert(vacant(UNKNOWN_KERNEL));
                take(Framed {
                    data,
                    number,
                    role: state.role_of(data, kernels),
                    instance: state.launches.saturating_sub(1),
                    kernel: state.kernel,
                    is_certain: state.launches > 0
                        && kernels.all[state.kernel].0.code_object.is_some(),
                })
            }
        })
    }
}

impl SlotState {
    #[inline(always)]
    fn role_of<'a>(&mut self, data: ShaderData, kernels: &'a Kernels) -> Role<'a> {
        if data.flags & ShaderData::PRIVILEGED != 0 {
            return Role::TrapHandler;
        }
        if self.pending_payload > 0 {
            self.pending_payload -= 1;
            return Role::Payload { is_last: self.pending_payload == 0 };
        }
        let dictionary = kernels.dictionary(self.kernel);
        let layout = dictionary.layout.filter(|_| data.flags & ShaderData::IMMEDIATE == 0);
        let packed = layout.and_then(|layout| {
            let (word, clock) = layout.unpack(data.value);
            let (word, stamp) = (Word(word), Stamp { layout, clock });
            let marker = dictionary.markers.get(&word.id());
            // Any other word is the user's own, and has no clock in it.
            (marker.is_some() || word == Word::BARE_EXIT).then_some((word, marker, Some(stamp)))
        });
        let plain = Word(data.value);
        let (word, marker, stamp) =
            packed.unwrap_or_else(|| (plain, dictionary.markers.get(&plain.id()), None));
        self.pending_payload = marker.map_or(0, |marker| marker.payload_words);
        Role::Header { word, marker, stamp: stamp.filter(|_| !dictionary.has_payloads) }
    }
}
