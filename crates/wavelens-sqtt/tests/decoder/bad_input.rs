//! Damaged traces give what they can, say what is wrong, and never panic.

use std::fs;

use proptest::prelude::*;
use wavelens_core::Generation;
use wavelens_sqtt::write::{Simulation, TraceWriter};
use wavelens_sqtt::{Conversion, Totals, convert};

use crate::support::*;

fn healthy(generation: Generation) -> Vec<u8> {
    simulated(
        Simulation {
            resident_workgroups: 2,
            rounds: 2,
            loop_iterations: 4,
            ..Simulation::new(generation)
        },
        LOOP,
    )
}

/// Runs the whole conversion without writing, and returns the notes' messages by code.
fn notes_of(traces: &[Vec<u8>]) -> Vec<(&'static str, String)> {
    let folder = tempfile::tempdir().unwrap();
    write_capture(folder.path(), LOOP, traces);
    let (dispatches, mut notes) = find(folder.path());
    let out = folder.path().join("out");
    let conversion = Conversion { dry_run: true, ..crate::folders::everything(&out) };
    let own = convert(&dispatches, &conversion, &|_| (), &mut Vec::new(), |dispatch, it| {
        it.totals.notes(dispatch)
    });
    notes.extend(own.unwrap().concat());
    assert!(!out.exists());
    notes.into_iter().map(|note| (note.code, note.message)).collect()
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(150))]

    #[test]
    fn random_tokens_decode(
        generation in prop::sample::select(&GENERATIONS[..]),
        tokens in prop::collection::vec(any::<u8>(), 0..4000),
    ) {
        let mut trace = healthy(generation);
        trace.truncate(trace.len() / 2);
        trace.extend(tokens);
        prop_assert_eq!(run(&trace, &library(LOOP)).1.bytes, trace.len() as u64);
    }

    #[test]
    fn flipped_bytes_convert(
        generation in prop::sample::select(&GENERATIONS[..]),
        flips in prop::collection::vec((any::<prop::sample::Index>(), 1..=255_u8), 1..20),
    ) {
        let mut trace = healthy(generation);
        for (at, bits) in flips {
            *at.get_mut(&mut trace[8..]) ^= bits;
        }
        prop_assert!(notes_of(&[trace]).iter().all(|(code, _)| *code != "trace_skipped"));
    }
}

#[test]
fn a_healthy_trace_has_no_notes() {
    assert_eq!(notes_of(&[healthy(Generation::Gfx9)]), []);
}

#[test]
fn a_cut_gives_the_waves_so_far_the_offset_and_the_flag() {
    for generation in GENERATIONS {
        let mut trace = healthy(generation);
        trace.truncate(trace.len() * 3 / 4);
        assert!(run(&trace, &library(LOOP)).0.waves.len() > 2);
        let notes = notes_of(&[trace]);
        let (_, message) = notes.iter().find(|(code, _)| *code == "trace_cut_short").unwrap();
        assert!(message.contains("at byte ") && message.contains("--att-buffer-size"), "{message}");
    }
}

#[test]
fn a_cut_kernel_has_only_a_lower_bound_for_its_time() {
    let (folder, trace) = (tempfile::tempdir().unwrap(), healthy(Generation::Gfx9));
    write_capture(folder.path(), LOOP, &[trace[..trace.len() / 3].to_vec()]);
    let kernel = &Totals::of(&find(folder.path()).0[0], &|_| ()).unwrap().kernels[0];
    assert!(!kernel.is_whole && kernel.cycles.0 > 400);
}

#[test]
fn an_impossible_token_is_skipped_with_its_offset() {
    let mut trace = healthy(Generation::Gfx9);
    let offset = trace.len();
    let instruction_of_slot_15 = 10_u16 | 15 << 5;
    trace.extend(instruction_of_slot_15.to_le_bytes());
    let notes = notes_of(&[trace]);
    assert!(
        notes[0].0 == "trace_corrupt" && notes[0].1.contains(&format!("byte {offset}")),
        "{notes:?}"
    );
}

#[test]
fn a_header_alone_is_a_usable_trace() {
    for generation in [Generation::Gfx9, Generation::Gfx11] {
        let header = TraceWriter::new(generation, SLOT).finish()[..8].to_vec();
        assert_eq!(
            notes_of(&[header]).iter().map(|(code, _)| *code).collect::<Vec<_>>(),
            ["trace_no_waves"]
        );
    }
}

#[test]
fn engines_without_a_header_are_skipped_and_the_rest_decoded() {
    let notes = notes_of(&[vec![0; 128], vec![0; 128], Vec::new(), healthy(Generation::Gfx9)]);
    assert_eq!(notes.iter().map(|(code, _)| *code).collect::<Vec<_>>(), ["trace_skipped"; 3]);
}

#[test]
fn a_name_without_an_engine_number_is_skipped() {
    let folder = tempfile::tempdir().unwrap();
    write_capture(folder.path(), LOOP, &[healthy(Generation::Gfx9)]);
    fs::write(folder.path().join("file123.att"), healthy(Generation::Gfx9)).unwrap();
    let (dispatches, notes) = find(folder.path());
    assert_eq!((dispatches.len(), notes.len()), (1, 1));
    assert!(notes[0].message.contains("file123.att: its name has no engine number"));
}
