//! What the writer encodes, the decoder reads back, in every generation.

use proptest::prelude::*;
use wavelens_code::CodeLibrary;
use wavelens_core::{Cycles, Generation, Gpu};
use wavelens_sqtt::write::{Simulation, TraceEvent, TraceWriter};
use wavelens_sqtt::{Category, CounterSample, Realtime, Record, ShaderData, Slot, State};

use crate::support::*;

const PLAIN: [Category; 7] = [
    Category::Smem,
    Category::Salu,
    Category::Vmem,
    Category::Lds,
    Category::Valu,
    Category::BranchTaken,
    Category::BranchNotTaken,
];

fn step(generation: Generation) -> i64 {
    if generation == Generation::Gfx9 { 4 } else { 1 }
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(200))]

    #[test]
    fn instructions_keep_their_times(
        generation in prop::sample::select(&GENERATIONS[..]),
        waves in prop::collection::vec(
            prop::collection::vec((0..400_i64, 0..20_i64, prop::sample::select(&PLAIN[..])), 1..40), 1..6),
    ) {
        let (step, mut trace, mut expected) = (step(generation), launched(generation), Vec::new());
        for (instructions, index) in waves.iter().zip(0..) {
            let (slot, mut now, mut records) = (Slot { index, ..SLOT }, 40, Vec::new());
            trace.push(Cycles(now), TraceEvent::WaveStart(slot));
            for &(gap, stall, category) in instructions {
                now += step * (1 + gap);
                if stall > 0 {
                    trace.push(Cycles(now), TraceEvent::Stall(slot));
                }
                trace.push(Cycles(now + step * stall), TraceEvent::Issue(slot, category, 1));
                records.push((now, category, step * stall, step * (stall + 1)));
                now += step * stall;
            }
            trace.push(Cycles(now + step), TraceEvent::WaveEnd(slot));
            expected.push((slot, now + step, records));
        }
        let (mut decoded, health) = run(&trace.finish(), &CodeLibrary::default());
        decoded.waves.sort_by_key(|wave| wave.slot);
        let found: Vec<_> = decoded.waves.iter().map(|wave| {
            let records = wave.instructions.iter().map(|r| {
                (r.time.0, r.category, i64::from(r.stall_cycles), i64::from(r.duration_cycles))
            });
            (wave.slot, wave.end.0, records.collect::<Vec<_>>())
        }).collect();
        prop_assert_eq!(found, expected);
        prop_assert_eq!((health.unretired_waves, health.corrupt_tokens.count, health.cut_token_offset), (0, 0, None));
        for wave in &decoded.waves {
            let lived: i32 = wave.timeline.iter().map(|span| span.cycles).sum();
            prop_assert_eq!(i64::from(lived), (wave.end - wave.begin).0);
        }
    }

    #[test]
    fn side_records_keep_their_fields(
        generation in prop::sample::select(&GENERATIONS[..]),
        (cu, simd, index) in (0..8_u8, 0..4_u8, 0..10_u8),
        (time, value, ticks) in (1..1_000_000_i64, any::<u32>(), 1..1_u64 << 36),
    ) {
        let (slot, time) = (Slot { cu, simd, index }, Cycles(4 * time));
        let mut trace = launched(generation);
        trace.push(time, TraceEvent::ShaderData(slot, value));
        trace.push(time, TraceEvent::Realtime(ticks));
        let expected = [
            Record::ShaderData(ShaderData { time, value, slot, flags: 0 }),
            Record::Realtime(Realtime { time, ticks }),
        ];
        let (decoded, _) = run(&trace.finish(), &CodeLibrary::default());
        prop_assert_eq!(decoded.records.last_chunk(), Some(&expected));
    }
}

#[test]
fn a_trace_longer_than_the_read_window_loses_nothing() {
    for generation in GENERATIONS {
        let simulation = Simulation {
            resident_workgroups: 2,
            rounds: 2,
            loop_iterations: 4000,
            ..Simulation::new(generation)
        };
        let trace = simulated(simulation, LOOP);
        assert!(trace.len() > 128 << 10);
        let (decoded, health) = run(&trace, &library(LOOP));
        assert_eq!(health.missing_tokens, 0);
        for wave in &decoded.waves {
            // Later generations may add the time after `s_endpgm` as a record of its own.
            let placed =
                wave.instructions.iter().filter(|record| record.id.index() < decoded.listing.len());
            assert_eq!(placed.count(), 3 + 5 * 4000, "{generation:?}");
        }
    }
}

#[test]
fn gfx9_durations_come_from_the_delay_of_the_second_token() {
    let steps = [Category::Salu, Category::Vmem, Category::Valu]
        .map(|category| TraceEvent::Issue(SLOT, category, 16));
    let (decoded, _) = run(&one_wave(Generation::Gfx9, &steps), &CodeLibrary::default());
    assert!(decoded.waves[0].instructions.iter().all(|record| record.duration_cycles == 16));
}

/// The category and time of each record of a gfx9 wave that has these events at these times.
fn gfx9_records(events: impl IntoIterator<Item = (i64, TraceEvent)>) -> Vec<(Category, i64)> {
    let mut trace = launched(Generation::Gfx9);
    trace.push(Cycles(4), TraceEvent::WaveStart(SLOT));
    events.into_iter().for_each(|(time, event)| trace.push(Cycles(time), event));
    let (decoded, _) = run(&trace.finish(), &CodeLibrary::default());
    decoded.waves[0].instructions.iter().map(|it| (it.category, it.time.0)).collect()
}

#[test]
fn gfx9_immediates_keep_their_place_behind_issues_whose_tokens_are_late() {
    let (slow, wait) =
        (|category| TraceEvent::Issue(SLOT, category, 400), TraceEvent::Immediate(SLOT));
    let events = [
        (100, slow(Category::Vmem)),
        (120, wait),
        (140, wait),
        (160, slow(Category::Lds)),
        (180, wait),
    ];
    assert_eq!(
        gfx9_records(events),
        [
            (Category::Vmem, 100),
            (Category::Immediate, 120),
            (Category::Immediate, 124),
            (Category::Lds, 160),
            (Category::Immediate, 180)
        ]
    );
}

#[test]
fn gfx9_gives_up_on_issues_that_too_much_has_piled_up_behind() {
    let slow = TraceEvent::Issue(SLOT, Category::Vmem, 8000);
    let issues = gfx9_records((0..40).map(|at| (100 + 4 * at, slow)));
    let unknown = issues.iter().take_while(|it| it.0 == Category::Unknown).count();
    assert_eq!((issues.len(), unknown, issues[39]), (40, 9, (Category::Vmem, 256)));
    let waits = (1..300).map(|at| (100 + 4 * at, TraceEvent::Immediate(SLOT)));
    let records = gfx9_records([(100, slow)].into_iter().chain(waits));
    assert_eq!((records.len(), records[0]), (300, (Category::Unknown, 100)));
}

#[test]
fn gfx9_barrier_and_end_are_one_record_each() {
    let message = TraceEvent::Issue(SLOT, Category::Message, 4);
    let steps =
        [TraceEvent::Issue(SLOT, Category::Salu, 4), message, TraceEvent::Immediate(SLOT), message];
    let (decoded, _) = run(&one_wave(Generation::Gfx9, &steps), &CodeLibrary::default());
    let wave = &decoded.waves[0];
    let records: Vec<_> =
        wave.instructions.iter().map(|r| (r.time.0, r.category, r.duration_cycles)).collect();
    assert_eq!(
        records,
        [(200, Category::Salu, 4), (300, Category::Immediate, 104), (404, Category::Message, 100)]
    );
    let ending: Vec<_> =
        wave.timeline.iter().rev().take(2).map(|span| (span.state, span.cycles)).collect();
    assert_eq!((wave.end, ending), (Cycles(600), vec![(State::Idle, 96), (State::Waiting, 100)]));
}

#[test]
fn gfx9_takes_the_time_of_a_reset_from_the_timestamp_after_it() {
    let reset = (1_u16 << 13).to_le_bytes();
    let stamp = |cycles: u64| (1 | cycles << 16).to_le_bytes();
    let shader_data = [12, 0, 0, 0, 0, 0];
    let mut trace = TraceWriter::new(Generation::Gfx9, SLOT).finish();
    trace.extend(
        [&reset[..], &stamp(5000), &reset, &shader_data, &stamp(9004), &shader_data].concat(),
    );
    let (decoded, _) = run(&trace, &CodeLibrary::default());
    assert!(
        matches!(decoded.records[..], [Record::ShaderData(a), Record::ShaderData(b)] if [a.time.0, b.time.0] == [4000; 2])
    );
}

#[test]
fn before_gfx12_a_ready_token_overtakes_its_cycle() {
    let mut trace = launched(Generation::Gfx11);
    trace.push(Cycles(10), TraceEvent::WaveStart(SLOT));
    trace.push(Cycles(20), TraceEvent::Issue(SLOT, Category::Valu, 1));
    trace.push(Cycles(19), TraceEvent::Stall(SLOT));
    let first = run(&trace.finish(), &CodeLibrary::default()).0.waves[0].instructions[0];
    assert_eq!((first.time, first.stall_cycles), (Cycles(19), 1));
}

#[test]
fn gfx1250_names_waves_by_how_recently_they_issued() {
    let (a, b) = (Slot { index: 1, ..SLOT }, Slot { index: 2, ..SLOT });
    let mut trace = launched(Generation::Gfx1250);
    for slot in [a, b] {
        trace.push(Cycles(10), TraceEvent::WaveStart(slot));
        trace.push(Cycles(20), TraceEvent::Issue(slot, Category::Valu, 1));
    }
    let mut trace = trace.finish();
    // The second latest wave after 2 cycles, which is `a`; then the latest after 1, `a` again.
    trace.extend([0b0101_0011, 0b0000_0011]);
    let times = |wave: &wavelens_sqtt::Wave| {
        wave.instructions.iter().map(|record| record.time.0).collect::<Vec<_>>()
    };
    assert_eq!(
        run(&trace, &CodeLibrary::default()).0.waves.iter().map(times).collect::<Vec<_>>(),
        [vec![20, 22, 23], vec![20]]
    );
}

#[test]
fn counters_and_launch_registers_are_reported() {
    let mut trace = launched(Generation::Gfx9);
    trace.push(Cycles(400), TraceEvent::Counters(1, [1, 0, 8191, 7]));
    trace.push(
        Cycles(800),
        TraceEvent::Launch { entry: BASE + 0x200, workgroup_size: 256, resources: [15, 29 << 15] },
    );
    let (decoded, _) = run(&trace.finish(), &CodeLibrary::default());
    let [.., Record::Counters(sample), Record::Launch(launch)] = decoded.records[..] else {
        panic!("{decoded:?}")
    };
    assert_eq!(
        sample,
        CounterSample { time: Cycles(400), values: [1, 0, 8191, 7], cu: SLOT.cu, bank: 1 }
    );
    let gpu = Gpu::named("gfx950").unwrap();
    assert_eq!((launch.entry, launch.workgroup_size()), (START.offset(0x100), 256));
    assert_eq!((launch.vgprs(gpu), launch.lds_bytes(gpu)), (128, 29 * 1280));
}
