use proptest::prelude::*;
use prost::Message;
use wavelens_core::Nanos;

use super::proto::*;
use crate::{Error, Options, TraceDigest, digest_trace};

const CATEGORIES: [&str; 4] = ["hip_api", "kernel_dispatch", "memory_copy", "memory_allocation"];
const ANNOTATIONS: [&str; 7] =
    ["corr_id", "tid", "agent", "src_agent", "dst_agent", "begin_ns", "end_ns"];

/// Begins and ends one slice, on a sequence that has just forgotten its names.
fn slice(
    track: u64,
    category: u64,
    name: &str,
    times: [u64; 2],
    numbers: &[(&str, u64)],
) -> [Packet; 2] {
    let interned = |texts: &[&str]| {
        (0..).zip(texts).map(|(id, &it)| Interned { id, text: it.into() }).collect()
    };
    let annotation = |&(name, number): &(&str, u64)| Annotation {
        name_id: ANNOTATIONS.iter().position(|it| *it == name).unwrap() as u64,
        unsigned: Some(number),
        ..Default::default()
    };
    let edge = |kind, at| {
        let annotations = numbers.iter().map(annotation).collect();
        let event = TrackEvent {
            kind,
            track,
            category_ids: vec![category],
            annotations,
            ..Default::default()
        };
        Packet { timestamp: Some(at), event: Some(event), ..Default::default() }
    };
    let interned = Some(InternedData {
        categories: interned(&CATEGORIES),
        names: interned(&[name]),
        annotation_names: interned(&ANNOTATIONS),
    });
    [
        Packet { interned, sequence_flags: STATE_CLEARED, ..edge(SLICE_BEGIN, times[0]) },
        edge(SLICE_END, times[1]),
    ]
}

fn trace() -> Vec<u8> {
    let main = ThreadDescriptor { pid: Some(7), tid: Some(7), name: None };
    let describe =
        |thread| Packet { track: Some(TrackDescriptor { id: 1, thread }), ..Default::default() };
    let packets = [
        [describe(Some(main)), describe(None)],
        slice(1, 0, "hipLaunchKernel", [100, 110], &[("corr_id", 1)]),
        slice(2, 0, "hipMemcpyAsync", [150, 160], &[("corr_id", 2), ("tid", 8)]),
        slice(
            3,
            1,
            "gemm [clone .kd]",
            [0, 1],
            &[("corr_id", 1), ("agent", 2), ("begin_ns", 120), ("end_ns", 170)],
        ),
        slice(4, 3, "MEMORY_ALLOCATION_ALLOCATE", [5, 6], &[("tid", 7)]),
        slice(
            3,
            2,
            "MEMORY_COPY_DEVICE_TO_HOST",
            [180, 200],
            &[("corr_id", 2), ("src_agent", 2), ("dst_agent", 0)],
        ),
    ];
    let framed =
        |packet: &Packet| [vec![PACKET_TAG], packet.encode_length_delimited_to_vec()].concat();
    packets.iter().flatten().flat_map(framed).collect()
}

fn digest(bytes: &[u8]) -> Result<TraceDigest, Error> {
    let file = tempfile::Builder::new().suffix(".pftrace").tempfile().unwrap();
    std::fs::write(&file, bytes).unwrap();
    digest_trace(file.path(), &Options::default())
}

#[test]
fn reads_kernels_copies_and_the_calls_of_every_thread() {
    let digest = digest(&trace()).unwrap();
    assert_eq!(digest.threads.iter().map(|it| &it.thread).collect::<Vec<_>>(), ["tid 7", "tid 8"]);
    let gpu = digest.gpu.unwrap();
    assert_eq!(gpu.totals.kernels.all()[0].name, "gemm");
    assert_eq!((gpu.totals.time.compute, gpu.totals.time.copy), (Nanos(50), Nanos(20)));
    assert_eq!((gpu.devices.len(), gpu.launch.linked), (1, 2));
    assert_eq!(
        digest.remarks.to_notes().iter().map(|it| it.code).collect::<Vec<_>>(),
        ["other_tracks"]
    );
}

#[test]
fn a_cut_trace_keeps_its_packets_and_a_damaged_one_names_the_place() {
    let whole = trace();
    let warnings = digest(&whole[..whole.len() - 1]).unwrap().remarks.warnings;
    assert_eq!(
        warnings.iter().map(|it| it.code).collect::<Vec<_>>(),
        ["truncated", "unclosed_begin"]
    );
    let error = digest(&[&whole[..], b"junk"].concat()).unwrap_err();
    assert!(matches!(error, Error::BadPacket { offset, .. } if offset == whole.len() as u64));
}

proptest! {
    #[test]
    fn a_changed_byte_gives_a_digest_or_a_message(place: prop::sample::Index, byte: u8) {
        let mut bytes = trace();
        *place.get_mut(&mut bytes) = byte;
        match digest(&bytes) {
            Ok(digest) => prop_assert!(digest.gpu.is_none_or(|gpu| gpu.totals.time.idle.0 >= 0)),
            Err(error) => prop_assert!(error.to_string().contains(".pftrace: at byte ")),
        }
    }
}
