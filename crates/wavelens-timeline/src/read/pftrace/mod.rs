//! Perfetto traces as rocprofv3 writes them.

mod packets;
mod proto;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::path::Path;

use foldhash::HashMap;
use wavelens_core::Nanos;
use wavelens_inputs::stream::Reading;

use self::proto::{Annotation, Interned, Packet, TrackEvent};
use super::feed::{Feed, Record, agent_label};
use super::pairing::{Edge, pair};
use crate::Error;
use crate::event::{Correlation, Lane, Span, Thread};
use crate::names::{NameId, Names};
use crate::remarks::{BAD_EVENT, OTHER_TRACKS, TRUNCATED, Tally};

pub(super) fn read(path: &Path, reading: &Reading, feed: &mut Feed<'_>) -> Result<(), Error> {
    let mut trace = Trace::default();
    if !packets::for_each(path, reading, |packet| trace.add(packet, feed.tally))? {
        feed.tally.count(TRUNCATED);
    }
    let latest = trace.edges.values().flatten().map(|edge| edge.at).max().unwrap_or_default();
    for (track, edges) in std::mem::take(&mut trace.edges) {
        let mut slices = Vec::new();
        pair(edges, latest, feed.tally, |begin, span| slices.push((begin, span)));
        // Back to file order, which settles ties in nesting.
        slices.sort_unstable_by_key(|(begin, _)| *begin);
        for (begin, span) in slices {
            trace.emit(track, &trace.begins[begin], span, feed);
        }
    }
    Ok(())
}

#[derive(Default)]
struct Trace {
    names: Names,
    sequences: HashMap<u32, Sequence>,
    threads: HashMap<u64, Thread>,
    /// Of the first thread described.
    pid: Option<i64>,
    begins: Vec<Begin>,
    /// By track, with places in `begins`.
    edges: BTreeMap<u64, Vec<Edge<usize>>>,
}

/// The names that a sequence of packets has given numbers.
#[derive(Default)]
struct Sequence {
    categories: HashMap<u64, Vec<u8>>,
    names: HashMap<u64, Vec<u8>>,
    annotation_names: HashMap<u64, Vec<u8>>,
}

#[derive(Clone, Copy, Default)]
enum Role {
    Kernel,
    Copy,
    Call,
    #[default]
    Other,
}

#[derive(Default)]
struct Begin {
    role: Role,
    name: Option<NameId>,
    start: Option<i64>,
    end: Option<i64>,
    correlation: Option<Correlation>,
    tid: Option<i64>,
    lane: Lane,
    /// Of a kernel, or the destination of a copy.
    agent: Option<NameId>,
    source_agent: Option<NameId>,
}

impl Trace {
    fn add(&mut self, packet: Packet, tally: &mut Tally) {
        let sequence = self.sequences.entry(packet.sequence).or_default();
        if packet.sequence_flags & proto::STATE_CLEARED != 0 {
            *sequence = Sequence::default();
        }
        if let Some(interned) = packet.interned {
            let pairs = |list: Vec<Interned>| list.into_iter().map(|it| (it.id, it.text));
            sequence.categories.extend(pairs(interned.categories));
            sequence.names.extend(pairs(interned.names));
            sequence.annotation_names.extend(pairs(interned.annotation_names));
        }
        if let Some((track, Some(thread))) = packet.track.map(|it| (it.id, it.thread)) {
            self.pid = self.pid.or(thread.pid);
            let name = thread.name.map(|name| tally.text(&name).into_owned());
            self.threads.insert(track, Thread { name, ..Thread::numbered(thread.pid, thread.tid) });
        }
        let is_edge = |it: &TrackEvent| matches!(it.kind, proto::SLICE_BEGIN | proto::SLICE_END);
        let Some(event) = packet.event.filter(is_edge) else { return };
        let Some(at) = packet.timestamp.and_then(|it| it.try_into().ok()).map(Nanos) else {
            return tally.count(BAD_EVENT);
        };
        let begin = (event.kind == proto::SLICE_BEGIN).then(|| {
            self.begins.push(sequence.begin(&event, &mut self.names, tally));
            self.begins.len() - 1
        });
        self.edges.entry(event.track).or_default().push(Edge { at, begin });
    }

    fn emit(&self, track: u64, begin: &Begin, span: Span, feed: &mut Feed<'_>) {
        let record = Record {
            name: begin.name.map(|name| self.names[name].as_bytes()),
            start: begin.start.or(Some(span.start.0)),
            end: begin.end.or(Some(span.end.0)),
            correlation: begin.correlation,
        };
        let label = |agent: Option<NameId>| agent.map_or("GPU", |name| &self.names[name]);
        match (begin.role, self.threads.get(&track), begin.tid) {
            (Role::Kernel, ..) => feed.kernel(record, label(begin.agent), begin.lane),
            (Role::Copy, ..) => feed.copy(record, label(begin.source_agent), label(begin.agent)),
            (_, Some(thread), _) => feed.call(record, thread),
            // rocprofv3 describes only the main thread as a thread; the others' tracks are plain.
            (Role::Call, None, tid @ Some(_)) => {
                feed.call(record, &Thread::numbered(self.pid, tid))
            }
            _ => feed.tally.count(OTHER_TRACKS),
        }
    }
}

impl Sequence {
    fn begin(&self, event: &TrackEvent, names: &mut Names, tally: &mut Tally) -> Begin {
        let category = event.category_ids.first().and_then(|id| self.categories.get(id));
        let role = match category.map_or(&[][..], Vec::as_slice) {
            b"kernel_dispatch" => Role::Kernel,
            b"memory_copy" => Role::Copy,
            other if other.ends_with(b"_api") => Role::Call,
            _ => Role::Other,
        };
        let name = event.name.as_ref().or_else(|| self.names.get(&event.name_id));
        let name = name.map(|name| names.intern(&tally.text(name)));
        let mut begin = Begin { role, name, ..Begin::default() };
        for Annotation { name_id, unsigned, signed, text } in &event.annotations {
            let number = unsigned.map(u64::cast_signed).or(*signed);
            let mut agent = || match text {
                Some(text) => Some(names.intern(&tally.text(text))),
                None => Some(names.intern(&agent_label(number))),
            };
            match self.annotation_names.get(name_id).map_or(&[][..], Vec::as_slice) {
                b"begin_ns" => begin.start = number,
                b"end_ns" => begin.end = number,
                b"corr_id" => begin.correlation = Correlation::new(number.map(i64::cast_unsigned)),
                b"tid" => begin.tid = number,
                b"queue" => begin.lane.queue = number,
                b"stream_ID" => begin.lane.stream = number,
                b"agent" | b"dst_agent" => begin.agent = agent(),
                b"src_agent" => begin.source_agent = agent(),
                _ => {}
            }
        }
        begin
    }
}
