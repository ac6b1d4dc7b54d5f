//! The fields of Perfetto's messages that rocprofv3's slices need. Text is bytes, since it need
//! not be UTF-8.

use prost::Message;

/// The field number and wire type of a packet in a trace.
pub(super) const PACKET_TAG: u8 = 1 << 3 | 2;
pub(super) const SLICE_BEGIN: i32 = 1;
pub(super) const SLICE_END: i32 = 2;
/// In `sequence_flags`: the sequence's interned names no longer hold.
pub(super) const STATE_CLEARED: u32 = 1;
/// From this id on, a clock is the writer's own, and may count in steps from packet to packet.
pub(super) const FIRST_PRIVATE_CLOCK: u32 = 64;

#[derive(Message)]
pub(super) struct Packet {
    #[prost(uint64, optional, tag = "8")]
    pub timestamp: Option<u64>,
    #[prost(uint32, tag = "10")]
    pub sequence: u32,
    #[prost(message, optional, tag = "11")]
    pub event: Option<TrackEvent>,
    #[prost(message, optional, tag = "12")]
    pub interned: Option<InternedData>,
    #[prost(uint32, tag = "13")]
    pub sequence_flags: u32,
    #[prost(message, optional, tag = "33")]
    pub config: Option<()>,
    #[prost(message, optional, tag = "35")]
    pub stats: Option<TraceStats>,
    #[prost(bytes = "vec", tag = "50")]
    pub deflated_packets: Vec<u8>,
    #[prost(uint32, optional, tag = "58")]
    pub clock: Option<u32>,
    #[prost(message, optional, tag = "59")]
    pub defaults: Option<PacketDefaults>,
    #[prost(message, optional, tag = "60")]
    pub track: Option<TrackDescriptor>,
    #[prost(bytes = "vec", tag = "133")]
    pub zstd_packets: Vec<u8>,
}

#[derive(Message)]
pub(super) struct PacketDefaults {
    #[prost(message, optional, tag = "11")]
    pub event: Option<EventDefaults>,
    #[prost(uint32, tag = "58")]
    pub clock: u32,
}

#[derive(Message)]
pub(super) struct EventDefaults {
    #[prost(uint64, tag = "11")]
    pub track: u64,
}

#[derive(Message)]
pub(super) struct TraceStats {
    #[prost(message, repeated, tag = "1")]
    pub buffers: Vec<BufferStats>,
}

#[derive(Message)]
pub(super) struct BufferStats {
    #[prost(uint64, tag = "3")]
    pub chunks_overwritten: u64,
    #[prost(uint64, tag = "18")]
    pub chunks_discarded: u64,
}

#[derive(Message)]
pub(super) struct TrackEvent {
    #[prost(uint64, repeated, packed = "false", tag = "3")]
    pub category_ids: Vec<u64>,
    #[prost(message, repeated, tag = "4")]
    pub annotations: Vec<Annotation>,
    #[prost(int32, tag = "9")]
    pub kind: i32,
    #[prost(uint64, tag = "10")]
    pub name_id: u64,
    #[prost(uint64, optional, tag = "11")]
    pub track: Option<u64>,
    #[prost(bytes = "vec", repeated, tag = "22")]
    pub categories: Vec<Vec<u8>>,
    #[prost(bytes = "vec", optional, tag = "23")]
    pub name: Option<Vec<u8>>,
}

#[derive(Message)]
pub(super) struct Annotation {
    #[prost(uint64, tag = "1")]
    pub name_id: u64,
    #[prost(uint64, optional, tag = "3")]
    pub unsigned: Option<u64>,
    #[prost(int64, optional, tag = "4")]
    pub signed: Option<i64>,
    #[prost(bytes = "vec", optional, tag = "6")]
    pub text: Option<Vec<u8>>,
    #[prost(bytes = "vec", optional, tag = "10")]
    pub name: Option<Vec<u8>>,
}

#[derive(Message)]
pub(super) struct InternedData {
    #[prost(message, repeated, tag = "1")]
    pub categories: Vec<Interned>,
    #[prost(message, repeated, tag = "2")]
    pub names: Vec<Interned>,
    #[prost(message, repeated, tag = "3")]
    pub annotation_names: Vec<Interned>,
}

#[derive(Message)]
pub(super) struct Interned {
    #[prost(uint64, tag = "1")]
    pub id: u64,
    #[prost(bytes = "vec", tag = "2")]
    pub text: Vec<u8>,
}

#[derive(Message)]
pub(super) struct TrackDescriptor {
    #[prost(uint64, tag = "1")]
    pub id: u64,
    #[prost(message, optional, tag = "3")]
    pub process: Option<ProcessDescriptor>,
    #[prost(message, optional, tag = "4")]
    pub thread: Option<ThreadDescriptor>,
    #[prost(uint64, optional, tag = "5")]
    pub parent: Option<u64>,
}

#[derive(Message)]
pub(super) struct ProcessDescriptor {
    #[prost(int64, optional, tag = "1")]
    pub pid: Option<i64>,
}

#[derive(Message)]
pub(super) struct ThreadDescriptor {
    #[prost(int64, optional, tag = "1")]
    pub pid: Option<i64>,
    #[prost(int64, optional, tag = "2")]
    pub tid: Option<i64>,
    #[prost(bytes = "vec", optional, tag = "5")]
    pub name: Option<Vec<u8>>,
}
