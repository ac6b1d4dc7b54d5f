//! Tells from the start of a file whether it is worth reading.

use std::path::Path;

use wavelens_inputs::json::{JsonError, JsonReader};
use wavelens_inputs::rocprofv3::{ResultsVisitor, TOP_KEY, walk_processes};
use wavelens_inputs::stream::Reading;

use super::SAMPLE_SECTIONS;
use super::tables::INSTRUCTIONS;

/// Whether `path` is a results file, or `None` if even its start is not sound JSON.
pub(crate) fn is_results(path: &Path) -> Option<bool> {
    let mut json = JsonReader::open(path, &Reading::default()).ok()?;
    match json.peek().ok()? {
        b'{' => {}
        b'[' => return Some(false),
        _ => return None,
    }
    let mut answer = None;
    let outcome = json.object(|json, key| {
        answer = Some(key == TOP_KEY);
        Err(json.halt())
    });
    answer.or(outcome.ok().map(|()| false))
}

/// Whether the results file at `path` has samples. The table of sampled instructions precedes the
/// records, so a large timeline is not read through.
pub(crate) fn announces_samples(path: &Path) -> bool {
    let mut probe = Probe::default();
    if let Ok(mut json) = JsonReader::open(path, &Reading::default()) {
        // The walk ends in a halt or a fault; either way the probe has its answer.
        let _ = json.object(|json, _| walk_processes(json, &mut probe));
    }
    probe.has_samples
}

/// Past this offset, records that no instruction table has announced are not searched.
const SEARCHED_BYTES: u64 = 4 << 20;

#[derive(Default)]
struct Probe {
    has_samples: bool,
    has_seen_strings: bool,
}

impl ResultsVisitor for Probe {
    fn section(&mut self, name: &str, json: &mut JsonReader<'_>) -> Result<(), JsonError> {
        self.has_seen_strings |= name.starts_with("strings.");
        if name == INSTRUCTIONS || SAMPLE_SECTIONS.contains(&name) {
            json.array(|json| {
                self.has_samples = true;
                Err(json.halt())
            })
        } else if self.has_seen_strings && name.contains("_records.") {
            json.array(
                |json| if json.offset() > SEARCHED_BYTES { Err(json.halt()) } else { Ok(()) },
            )
        } else {
            Ok(())
        }
    }

    fn end_of_process(&mut self) {
        self.has_seen_strings = false;
    }
}
