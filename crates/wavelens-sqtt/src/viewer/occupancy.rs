//! Reads `occupancy.json`, which holds the launches and retirements of all engines.

use std::collections::BTreeMap;

use serde::de::DeserializeOwned;
use wavelens_core::Cycles;
use wavelens_inputs::InputFile;
use wavelens_inputs::json::{Cursor, JsonError, JsonReader};

use super::events::Entry;
use super::table::{cell, each_row, enter, open_object, time};
use crate::{Error, Slot};

/// A launch or a retirement.
pub(super) struct Change {
    pub time: Cycles,
    pub slot: Slot,
    pub is_launch: bool,
    /// The kernel's number in the folder.
    pub kernel: u32,
}

/// All of the file but its rows, which are read when their engine is.
#[derive(Default)]
pub(super) struct Outline {
    /// The name or the place of each kernel, by its number.
    pub labels: BTreeMap<u32, String>,
    /// By engine.
    pub events: BTreeMap<u32, Vec<Entry>>,
    /// By engine, where its rows begin.
    pub offsets: BTreeMap<u32, u64>,
}

impl Outline {
    /// Also checks the rows.
    pub fn read(file: &InputFile) -> Result<Self, Error> {
        let (mut json, mut outline) = (open_object(file)?, Self::default());
        while let Some(key) = json.next_key()? {
            match (&*key, key.parse()) {
                ("dispatches", _) => outline.labels = small_value(&mut json, &key)?,
                ("events", _) => outline.read_events(&mut json)?,
                (_, Ok(engine)) => {
                    outline.offsets.insert(engine, json.offset());
                    each_row(&mut json, change, |_| Ok(()))?;
                }
                _ => json.skip()?,
            }
        }
        json.end()?;
        Ok(outline)
    }

    fn read_events(&mut self, json: &mut JsonReader<'_>) -> Result<(), JsonError> {
        let is_object = enter(json, b'{')?;
        while is_object && let Some(key) = json.next_key()? {
            let engine = key.parse().map_err(|_| json.invalid("expected an engine's number"))?;
            self.events.insert(engine, small_value(json, "events")?);
        }
        Ok(())
    }
}

fn small_value<T: DeserializeOwned + Default>(
    json: &mut JsonReader<'_>,
    key: &str,
) -> Result<T, JsonError> {
    let parsed = json.record(|text| Ok(serde_json::from_slice(text.with_text(Cursor::skip)?)))?;
    parsed
        .map(Option::unwrap_or_default)
        .map_err(|it| json.invalid(format!("under \"{key}\": {it}")))
}

/// Hands `take` the rows at one of the offsets of the file's [`Outline`].
pub(super) fn each_change(
    file: &InputFile,
    offset: u64,
    take: impl FnMut(Change) -> Result<(), Error>,
) -> Result<(), Error> {
    each_row(&mut JsonReader::open_at(file, offset)?, change, take)
}

#[inline(always)]
fn change([at, cu, simd, index, is_launch, kernel]: [i64; 6]) -> Result<Change, String> {
    Ok(Change {
        time: time(at)?,
        slot: Slot { cu: cell(cu)?, simd: cell(simd)?, index: cell(index)? },
        is_launch: cell::<u8>(is_launch)? != 0,
        kernel: cell(kernel)?,
    })
}
