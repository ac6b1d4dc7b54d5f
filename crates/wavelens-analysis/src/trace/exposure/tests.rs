//! Holds the sweep to a count of every single cycle.

use proptest::prelude::*;
use wavelens_code::{CodeLibrary, Listing};
use wavelens_core::{Cycles, Generation, Pc};
use wavelens_sqtt::write::Simulation;
use wavelens_sqtt::{Category, Execution, InstructionId, Slot, decode};

use super::*;

const CODE: &str = "k:\n v_mfma_f32_4x4x1_16b_f32 a[0:3], v0, v1, a[0:3]\n v_mov_b32 v0, 0\n \
    ds_read_b32 v0, v1\n s_mov_b32 s0, 0\n s_barrier\n s_endpgm";
const CATEGORIES: [Category; 5] =
    [Category::Valu, Category::Valu, Category::Lds, Category::Salu, Category::Immediate];

/// The exposed, resident and hidden cycles of each instruction.
type Figures = [[f64; 3]; CATEGORIES.len()];

struct LastProgram(Option<Program>);

impl Sink for LastProgram {
    fn wave(&mut self, _: &Wave, program: &Program, _: Watermark) -> Result<(), Error> {
        self.0 = Some(program.clone());
        Ok(())
    }
}

/// Gives the sink each wave with its watermark.
fn swept(waves: impl IntoIterator<Item = (Wave, i64)>) -> Figures {
    let (listing, mut library) =
        (Listing::from_assembly(Pc::new(1, 0x100), CODE), CodeLibrary::default());
    let (trace, mut last) =
        (Simulation::new(Generation::Gfx9).run(&listing.functions()[0]), LastProgram(None));
    library.add_listing(listing);
    decode("k.att".as_ref(), &mut &trace[..], &library, &mut last, &|_| ()).unwrap();
    let (program, mut sink) = (last.0.unwrap(), Exposure::new(&library, true));
    for (wave, settled) in waves {
        sink.wave(&wave, &program, Watermark([Cycles(settled); 4])).unwrap();
    }
    let mut sums = vec![InstructionSums::default(); program.instruction_count()];
    sink.finish(&mut sums, &mut []);
    std::array::from_fn(|at| [sums[at].exposed, sums[at].resident, sums[at].hidden.unwrap()])
}

/// A wave that begins at `begin` and runs `(instruction, idle, stall, issue)` one after another.
fn wave(index: u8, begin: i64, steps: &[(usize, i64, i32, i32)]) -> Wave {
    let mut end = begin;
    let instructions = Vec::from_iter(steps.iter().map(|&(at, idle, stall_cycles, issue)| {
        let (time, duration_cycles) = (Cycles(end + idle), stall_cycles + issue);
        end = time.0 + i64::from(duration_cycles);
        let (id, category) = (InstructionId::new(at as u32), CATEGORIES[at]);
        Execution { time, stall_cycles, duration_cycles, id, category }
    }));
    let slot = Slot { index, ..Slot::default() };
    Wave { slot, begin: Cycles(begin), end: Cycles(end), instructions, ..Wave::default() }
}

fn counted(waves: &[Wave]) -> Figures {
    let records = || waves.iter().flat_map(|wave| &wave.instructions);
    let issuing = |record: &Execution| record.issue().0 as usize..record.end().0 as usize;
    let length = waves.iter().map(|wave| wave.end.0 as usize).max().unwrap();
    let (mut works, mut resident, mut arriving) =
        (vec![false; length], vec![0.0; length], vec![[0; 4]; length]);
    for record in records().filter(|record| record.category != Category::Immediate) {
        works[issuing(record)].fill(true);
        arriving[issuing(record).start][record.id.index()] += issuing(record).len();
        arriving[issuing(record).start][1] +=
            usize::from(record.id.index() == 0) * 3 * issuing(record).len() / 4;
    }
    waves
        .iter()
        .flat_map(|wave| wave.begin.0..wave.end.0)
        .for_each(|time| resident[time as usize] += 1.0);
    let mut queued = [0; 4];
    let busy = Vec::from_iter(arriving.iter().map(|new| {
        [0, 1, 2, 3].map(|pipe| {
            let work = queued[pipe] + new[pipe];
            queued[pipe] = work.saturating_sub(1);
            work > 0
        })
    }));
    let mut figures = Figures::default();
    for wave in waves {
        let mut done = wave.begin.0 as usize;
        for record in &wave.instructions {
            let (at, std::ops::Range { start: issue, end }) = (record.id.index(), issuing(record));
            let covered = |pipes: &[usize], until: usize| {
                (done..until).filter(|&time| pipes.iter().any(|&pipe| busy[time][pipe])).count()
            };
            figures[at][0] += (done..end)
                .filter(|&time| !works[time])
                .map(|time| 1.0 / resident[time])
                .sum::<f64>();
            figures[at][1] += (done..end).map(|time| 1.0 / resident[time]).sum::<f64>();
            figures[at][2] += match at {
                0 => covered(&[1], issue).max(covered(&[0], issue)),
                1 => covered(&[1], issue).max(covered(&[0], end)),
                2 => covered(&[0, 1], end).max(covered(&[2], issue)),
                3 => covered(&[0, 1, 2], end).max(covered(&[3], issue)),
                _ => covered(&[0, 1, 2, 3], end),
            } as f64;
            done = end;
        }
    }
    figures
}

fn agree(found: Figures, expected: Figures) -> bool {
    found.as_flattened().iter().zip(expected.as_flattened()).all(|(a, b)| (a - b).abs() < 1e-3)
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(40))]

    #[test]
    fn windows_and_pieces_give_what_single_cycles_give(
        waves in prop::collection::vec((0..9000_i64, prop::collection::vec((
            0..CATEGORIES.len(),
            prop_oneof![20 => 0..4_i64, 1 => 0..12_000_i64],
            prop_oneof![20 => 0..30, 1 => 0..12_000],
            prop_oneof![40 => 8..80, 1 => 8..12_000],
        ), 2..60)), 1..6),
    ) {
        let waves = Vec::from_iter((0..).zip(&waves).map(|(slot, (begin, steps))| wave(slot, *begin, steps)));
        prop_assert!(agree(swept(waves.iter().map(|wave| (wave.clone(), 0))), counted(&waves)));

        let (mut heads, mut tails) = (waves.clone(), Vec::new());
        tails.extend(heads.iter_mut().map(|head| head.split_off(head.instructions.len() / 2, 0)));
        let settled = heads.iter().map(|head| head.instructions.last().unwrap().time.0).min().unwrap();
        let last = heads.pop().map(|head| (head, settled));
        let pieces = heads.into_iter().map(|it| (it, 0)).chain(last).chain(tails.into_iter().map(|it| (it, 0)));
        prop_assert!(agree(swept(pieces), counted(&waves)));
    }
}

#[test]
fn a_wave_that_stands_still_need_not_hold_back_the_sweep() {
    let worker = wave(1, 0, &[(1, 30, 0, 10); 1000]);
    let mut parked = wave(0, 0, &[(3, 0, 0, 8), (4, 0, 50_000, 8), (1, 0, 0, 8)]);
    let expected = counted(&[parked.clone(), worker.clone()]);
    let rest = parked.split_off(1, 0);
    assert!(agree(swept([(parked, 0), (worker, 45_000), (rest, 45_000)]), expected));
}

#[test]
fn work_hides_the_latency_of_pipes_of_lower_priority() {
    let waves = [
        wave(0, 0, &[(0, 0, 0, 16)]),
        wave(1, 0, &[(1, 4, 8, 8), (4, 0, 10, 0)]),
        wave(2, 0, &[(2, 22, 0, 4)]),
    ];
    let hidden = swept(waves.map(|wave| (wave, 0))).map(|[.., hidden]| hidden);
    assert_eq!(hidden, [0.0, 16.0, 20.0, 0.0, 4.0]);
}
