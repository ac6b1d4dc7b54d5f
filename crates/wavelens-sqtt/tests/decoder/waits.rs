//! Which operations each wait waited for.

use wavelens_core::Generation::{self, Gfx9, Gfx11, Gfx12};
use wavelens_sqtt::waitcnt::Tracker;
use wavelens_sqtt::write::Simulation;
use wavelens_sqtt::{Error, Program, Sink, Watermark, Wave, decode};

use crate::support::*;

/// `wait: operations`, counting lines from 1, for the first wave of `assembly`.
fn releases(generation: Generation, assembly: &str) -> Vec<String> {
    struct FirstWave(Option<Vec<String>>);
    impl Sink for FirstWave {
        fn wave(&mut self, wave: &Wave, program: &Program, _: Watermark) -> Result<(), Error> {
            let mut found = Vec::new();
            Tracker::default().walk(wave, program, |release| {
                let operations: Vec<_> =
                    release.operations.iter().map(|(number, _)| number + 1).collect();
                found.push(format!("{}: {operations:?}", release.wait + 1));
            });
            self.0.get_or_insert(found);
            Ok(())
        }
    }
    let assembly = assembly.replace(';', "\n");
    let (trace, mut sink) = (simulated(Simulation::new(generation), &assembly), FirstWave(None));
    decode("test.att".as_ref(), &mut &trace[..], &library(&assembly), &mut sink, &|_| ()).unwrap();
    sink.0.unwrap()
}

#[test]
fn a_count_leaves_the_newest_outstanding() {
    let code =
        "global_load_a; global_load_b; global_store_c; s_waitcnt vmcnt(1); s_waitcnt vmcnt(0)";
    assert_eq!(releases(Gfx9, code), ["4: [1, 2]", "5: [3]"]);
    assert_eq!(releases(Gfx11, code), ["4: [1]", "5: [2]"]);
}

#[test]
fn scalar_loads_finish_in_any_order() {
    let code = "s_buffer_load_a; ds_read_b; s_waitcnt lgkmcnt(1); s_waitcnt lgkmcnt(0)";
    assert_eq!(releases(Gfx9, code), ["4: [1, 2]"]);
}

#[test]
fn counters_are_released_in_each_generations_order() {
    let code = "global_load_a; ds_read_b; s_waitcnt vmcnt(0) lgkmcnt(0)";
    assert_eq!(releases(Gfx9, code), ["3: [2]", "3: [1]"]);
    assert_eq!(releases(Gfx11, code), ["3: [1]", "3: [2]"]);
}

#[test]
fn a_flat_access_needs_a_count_of_zero() {
    assert_eq!(
        releases(Gfx9, "flat_load_a; global_load_b; s_waitcnt vmcnt(1); s_waitcnt vmcnt(0)"),
        ["4: [1, 2]"]
    );
}

#[test]
fn the_store_counter_has_its_count_after_a_register() {
    assert_eq!(
        releases(Gfx11, "global_store_a; global_store_b; s_waitcnt_vscnt null, 0x1"),
        ["3: [1]"]
    );
}

#[test]
fn an_atomic_is_a_load_only_if_it_returns() {
    let code = "global_atomic_add v0; global_atomic_add v1, v0 glc; image_load; s_waitcnt vmcnt(0)";
    assert_eq!(releases(Gfx11, code), ["4: [2, 3]"]);
}

#[test]
fn gfx12_packs_two_counts_into_one_wait() {
    let code = "global_load_a; global_load_b; global_load_c; ds_load_d; ds_load_e; s_wait_loadcnt_dscnt 0x201";
    assert_eq!(releases(Gfx12, code), ["6: [1]", "6: [4]"]);
    assert_eq!(
        releases(Gfx12, "s_load_a; image_sample; global_store_c; s_wait_idle"),
        ["4: [2]", "4: [1]", "4: [3]"]
    );
}
