//! Captures that keep what they have read, and queries that are cancelled.

use std::fs;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use serde::Serialize;
use tempfile::TempDir;
use wavelens_api::att::Conversion;
use wavelens_api::hotspots::{By, HotspotsQuery};
use wavelens_api::report::ReportQuery;
use wavelens_api::whatif::WhatIfQuery;
use wavelens_api::{Cache, Cancellation, Capture, Error, Selection, cancellable};
use wavelens_core::{KernelSelector, Progress};

const TRACE: &str = "simulated_1_shader_engine_0_1.att";
const SECOND_TRACE: &str = "simulated_1_shader_engine_0_2.att";

/// Counts the bytes that are read, and cancels at the first.
#[derive(Debug, Default)]
struct Meter(AtomicU64, Cancellation);

impl Progress for Meter {
    fn announce(&self, _: u64) {}

    fn advance(&self, bytes: u64) {
        self.0.fetch_add(bytes, Ordering::Relaxed);
        self.1.cancel();
    }
}

fn two_dispatches() -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    wavelens_api::write_example(folder.path()).unwrap();
    fs::copy(folder.path().join(TRACE), folder.path().join(SECOND_TRACE)).unwrap();
    folder
}

/// The bytes that `query` reads. Its answer must be that of a capture which keeps nothing.
fn read_by<T: Serialize>(
    cache: &Cache,
    path: &Path,
    query: impl Fn(&Capture) -> Result<T, Error>,
) -> u64 {
    let json = |capture| serde_json::to_string(&query(&capture).unwrap()).unwrap();
    let meter = Arc::new(Meter::default());
    let kept = json(cache.open([path]).unwrap().watched_by(meter.clone()));
    assert_eq!(kept, json(Capture::open([path]).unwrap()));
    meter.0.load(Ordering::Relaxed)
}

fn summary(capture: &Capture) -> Result<impl Serialize + use<>, Error> {
    capture.summary(&Selection::default())
}

#[test]
fn other_questions_and_narrower_selections_decode_nothing() {
    let (folder, cache) = (two_dispatches(), Cache::default());
    let path = folder.path();
    assert!(read_by(&cache, path, |it| it.hotspots(&HotspotsQuery::default())) > 0);
    let one_dispatch = Selection { dispatch: Some(2), ..Selection::default() };
    let one_kernel = Selection { kernels: KernelSelector::new(["gemm"]), ..Selection::default() };
    for selection in [Selection::default(), one_dispatch, one_kernel] {
        assert_eq!(read_by(&cache, path, |it| it.summary(&selection)), 0);
        for by in [By::Instruction, By::Line, By::Loop] {
            let query = HotspotsQuery { by, selection: selection.clone(), ..Default::default() };
            assert_eq!(read_by(&cache, path, |it| it.hotspots(&query)), 0);
        }
        let query = WhatIfQuery { selection, edits: Vec::new() };
        assert_eq!(read_by(&cache, path, |it| it.whatif(&query)), 0);
    }
}

#[test]
fn the_note_on_a_damaged_code_object_is_kept() {
    let (folder, cache) = (two_dispatches(), Cache::default());
    fs::write(folder.path().join("simulated_gfx942_code_object_id_1.out"), b"\x7fELF").unwrap();
    assert!(read_by(&cache, folder.path(), summary) > 0);
    read_by(&cache, folder.path(), |it| it.whatif(&WhatIfQuery::default()));
}

#[test]
fn files_that_change_appear_or_go_are_noticed() {
    let (folder, cache) = (two_dispatches(), Cache::default());
    let (path, second) = (folder.path(), folder.path().join(SECOND_TRACE));
    let trace = fs::read(&second).unwrap();
    assert!(read_by(&cache, path, summary) > 0);
    fs::write(path.join("report.html"), "").unwrap();
    assert_eq!(read_by(&cache, path, summary), 0);
    fs::write(&second, &trace[..trace.len() / 2]).unwrap();
    assert!(read_by(&cache, path, summary) > 0);
    fs::remove_file(&second).unwrap();
    assert!(read_by(&cache, path, summary) > 0);
    fs::write(&second, &trace).unwrap();
    assert!(read_by(&cache, path, summary) > 0);
}

#[test]
fn a_small_cache_stays_within_its_limit_and_reads_again() {
    let (folder, cache) = (two_dispatches(), Cache::new(1_000));
    assert!(read_by(&cache, folder.path(), summary) > 0);
    assert!(read_by(&cache, folder.path(), summary) > 0);
    assert!(cache.bytes() <= 1_000);
}

#[test]
fn a_cancelled_query_leaves_no_output_and_the_capture_usable() {
    let (folder, out, cache) = (two_dispatches(), tempfile::tempdir().unwrap(), Cache::default());
    let conversion = Conversion {
        out: out.path().to_owned(),
        json: true,
        csv: true,
        base_name: None,
        decode_markers: true,
        source_roots: Vec::new(),
        dry_run: false,
    };
    let cancelled = |query: &(dyn Fn(&Capture) + Sync)| {
        let meter = Arc::new(Meter::default());
        let capture = cache.open([folder.path()]).unwrap().watched_by(meter.clone());
        matches!(cancellable(&meter.1, None, || query(&capture)), Err(Error::Cancelled))
    };
    assert!(cancelled(&|it| _ = it.att(&conversion, 0)));
    assert_eq!(fs::read_dir(out.path()).unwrap().count(), 0);
    assert!(cancelled(&|it| _ = summary(it)));
    assert!(read_by(&cache, folder.path(), summary) > 0);
}

/// A capture that keeps its analysis must decode again for the waves, and must get the same ones.
#[test]
fn a_report_reads_a_trace_once_and_has_the_same_waves_when_it_comes_second() {
    let (folder, cache) = (two_dispatches(), Cache::default());
    let (path, whole) = (folder.path(), 2 * fs::metadata(folder.path().join(TRACE)).unwrap().len());
    let reads = [3000, 20_000, 2_000_000].map(|wave_instructions| {
        read_by(&cache, path, |capture| {
            let report =
                capture.report(&ReportQuery { wave_instructions, ..Default::default() }, None)?;
            Ok((Vec::from_iter(report.waves().map(<[u8]>::to_vec)), report))
        })
    });
    // The demo's markers take a pass of their own.
    assert_eq!(reads, [2 * whole; 3]);
}
