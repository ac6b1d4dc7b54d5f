use super::made_up::{LOAD_AND_USE, MadeUp, assert_near, predict};
use crate::Activity::{self, *};
use crate::{Extent, Kernel, Lanes, Picture, Replay};

fn picture(kernel: &Kernel, edit: &str) -> Picture {
    Replay::of(kernel).unwrap().picture(&predict(kernel, edit).0).unwrap()
}

fn parts(lanes: &Lanes) -> Vec<(Activity, i64, bool)> {
    lanes.slots[0].iter().map(|it| (it.activity, it.end - it.begin, it.is_changed)).collect()
}

#[test]
fn an_iteration_ran_as_it_was_written_and_is_replayed_without_its_wait() {
    let body = LOAD_AND_USE.replace("@196", "\n v_mul_f32 v10, v9, v9 @992");
    let picture = picture(&MadeUp::new(&body).kernel(), "hoist-loads");
    assert_eq!((picture.extent, picture.chosen_from), (Extent::Iteration, 49));
    let branch = (AddressArithmetic, 4, false);
    assert_eq!(
        parts(&picture.ran),
        [(VectorWork, 996, false), branch, (Loads, 4, true), (MemoryWait, 796, false)]
    );
    assert_eq!(picture.ran.slots[0][0].line, 3, "the longer of the two vector instructions");
    assert_eq!((picture.ran.cycles, picture.replayed.cycles), (1800, 1008));
    assert_eq!(parts(&picture.replayed).last(), Some(&(MemoryWait, 4, false)));
}

#[test]
fn one_more_wave_gets_a_lane_of_its_own() {
    let kernel = MadeUp { rounds: 8, ..MadeUp::new(LOAD_AND_USE) }.kernel();
    let Picture { ran, replayed, .. } = picture(&kernel, "waves=2");
    assert_eq!((ran.slots.len(), replayed.slots.len()), (1, 2));
    assert_near(replayed.cycles as f64, 1000.0);
}

#[test]
fn without_a_loop_it_is_the_whole_wave() {
    let kernel = MadeUp { iterations: 1, rounds: 4, ..MadeUp::new(LOAD_AND_USE) }.kernel();
    let Picture { extent, chosen_from, ran, replayed } = picture(&kernel, "memory=0.5");
    assert_eq!((extent, chosen_from), (Extent::Life, 4));
    assert_near((ran.cycles - replayed.cycles) as f64, 400.0);
}
