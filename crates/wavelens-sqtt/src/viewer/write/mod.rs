//! Writes a viewer folder in a second pass, once the totals have fixed its line numbers.

mod engine;
mod items;
mod listing;
mod numbering;
mod output;
mod side_files;
mod snapshots;
mod states;
mod waves;

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::PathBuf;

use rayon::prelude::*;
use serde_json::json;
use wavelens_code::{NameTables, SourceRoots};

use self::engine::EngineWriter;
use self::items::Items;
pub(crate) use self::listing::{is_stats, write_stats};
use self::numbering::Numbering;
pub(crate) use self::output::Destination;
use self::output::Out;
use self::side_files::SideIndex;
use self::states::States;
use self::waves::{WRITERS, WaveIndex, WaveWriter};
use super::{GENERATOR, INDEX, LISTING, OCCUPANCY, REALTIME, SNAPSHOTS, VERSION};
use crate::markers::{Recorder, normalise};
use crate::{Dispatch, Error, Progress, State, Totals};

/// Whether a file of this name in a viewer folder is one that writing the folder makes.
pub(crate) fn is_folder_file(name: &str) -> bool {
    let is_numbered = |prefix| {
        name.strip_prefix(prefix)
            .is_some_and(|rest: &str| rest.starts_with(|c: char| c.is_ascii_digit()))
    };
    let is_data = name.ends_with(".json")
        && ["se", "wstates", "shaderdata_", "other_simd_se"].into_iter().any(is_numbered);
    is_data
        || is_numbered("source_")
        || [INDEX, LISTING, OCCUPANCY, REALTIME, SNAPSHOTS].contains(&name)
}

/// Writes the folder of `dispatch`. Returns the source files of this machine that it now holds.
pub(crate) fn write_folder(
    folder: &Destination,
    dispatch: &Dispatch,
    totals: &Totals,
    decode_markers: bool,
    roots: &SourceRoots,
    progress: Progress<'_>,
) -> Result<Vec<PathBuf>, Error> {
    let numbering = Numbering::new(dispatch, totals);
    let tables = totals.name_tables(dispatch);
    let is_packed = decode_markers && tables.has_packing();
    let engines = dispatch.engines.par_iter().zip(&totals.engines).map(|(engine, totals)| {
        let held = is_packed.then(Recorder::default);
        let writer = EngineWriter::new(engine.number, folder, dispatch, &numbering, totals, held)?;
        let [a, b, c, d]: [_; WRITERS as usize] =
            std::array::from_fn(|at| WaveWriter::new(folder, &numbering, engine.number, at as u8));
        let mut sinks = ((writer, States::new(folder)), ((a, b), (c, d)));
        dispatch.replay(engine, &mut sinks, progress)?;
        let ((mut writer, states), ((a, b), (c, d))) = sinks;
        writer.close()?;
        let waves = WaveIndex::from_iter([a, b, c, d].into_iter().flat_map(|it| it.index));
        Ok((writer, (states.close()?, waves)))
    });
    let engines: Vec<Result<_, Error>> = engines.collect();
    let (mut engines, (changes, waves)): (Vec<_>, (Vec<_>, Vec<_>)) =
        engines.into_iter().collect::<Result<_, _>>()?;
    if is_packed {
        write_held_markers(folder, dispatch, totals, &tables, &mut engines)?;
    }
    write_index(folder, dispatch, &engines, &waves)?;

    let (mut occupancy, mut events, mut realtime) = (Vec::new(), Vec::new(), Vec::new());
    let mut states = State::ALL.map(|state| (state, Vec::new()));
    for (engine, changes) in engines.into_iter().zip(changes) {
        occupancy.push((engine.number.to_string(), engine.occupancy));
        events.push((engine.number.to_string(), engine.events));
        realtime.extend(
            (engine.realtime.count > 0).then(|| (format!("SE{}", engine.number), engine.realtime)),
        );
        states.iter_mut().zip(changes).for_each(|((_, all), changes)| all.push(changes));
    }
    folder.write(OCCUPANCY, |out| {
        let labels: BTreeMap<_, _> = numbering.kernels.values().cloned().collect();
        write!(out, r#"{{"version":"{VERSION}","dispatches":{},"events":{{"#, json!(labels))?;
        write_lists(out, events)?;
        out.write_all(b"},")?;
        write_lists(out, occupancy)?;
        out.write_all(b"}")
    })?;
    if !realtime.is_empty() {
        let hz = totals.engines.iter().find_map(|engine| engine.health.realtime_hz).unwrap_or(0);
        folder.write(REALTIME, |out| {
            write!(
                out,
                r#"{{"metadata":{{"descriptor":"[gfx_clock, realtime_clock]","frequency":{hz}}},"#
            )?;
            write_lists(out, realtime)?;
            out.write_all(b"}")
        })?;
    }
    states
        .into_par_iter()
        .try_for_each(|(state, changes)| states::write_state(folder, state, changes))?;
    listing::write_listing(folder, totals, &tables)?;
    snapshots::write_snapshots(folder, dispatch, totals, roots)
}

fn write_held_markers(
    folder: &Destination,
    dispatch: &Dispatch,
    totals: &Totals,
    tables: &NameTables,
    engines: &mut [EngineWriter<'_>],
) -> Result<(), Error> {
    let held = engines.iter_mut().filter_map(|engine| engine.held_markers.take()).collect();
    let writers = engines.iter_mut().map(|engine| |data| engine.shader_data.push(folder, data));
    normalise(dispatch, totals, tables, held, writers.collect())?;
    engines.iter_mut().try_for_each(|engine| engine.shader_data.flush(folder))
}

/// Writes the fields `"key":[items]` of an object.
fn write_lists(out: &mut Out, lists: Vec<(String, Items<Out>)>) -> io::Result<()> {
    let mut fields = Items::new(out);
    for (key, items) in lists {
        let out = fields.next()?;
        write!(out, r#""{key}":["#)?;
        io::copy(&mut items.out.read_back()?, out)?;
        out.write_all(b"]")?;
    }
    Ok(())
}

fn write_index(
    folder: &Destination,
    dispatch: &Dispatch,
    engines: &[EngineWriter<'_>],
    waves: &[WaveIndex],
) -> Result<(), Error> {
    #[derive(serde::Serialize)]
    struct Index<'a, Waves> {
        generator: &'a str,
        version: &'a str,
        gfxip: u8,
        gfxv: &'a str,
        global_begin_time: u8,
        counter_names: &'a [String],
        wave_filenames: Waves,
        shaderdata_filenames: BTreeMap<u32, &'a SideIndex>,
        other_simd_filenames: BTreeMap<u32, &'a SideIndex>,
    }
    fn side_files<'a>(
        files: impl Iterator<Item = (u32, &'a SideIndex)>,
    ) -> BTreeMap<u32, &'a SideIndex> {
        files.filter(|(_, index)| !index.is_empty()).collect()
    }
    let mut wave_filenames: BTreeMap<u32, BTreeMap<u8, BTreeMap<u8, BTreeMap<usize, _>>>> =
        BTreeMap::new();
    for (engine, waves) in engines.iter().zip(waves) {
        for (&(simd, slot), in_slot) in waves {
            let named = |(number, &(begin, end))| {
                (number, (waves::wave_file(engine.number, simd, slot, number), begin, end))
            };
            let of_simd = wave_filenames.entry(engine.number).or_default().entry(simd).or_default();
            of_simd.insert(slot, in_slot.iter().enumerate().map(named).collect());
        }
    }
    let gfxip = dispatch.generation().major();
    let index = Index {
        generator: GENERATOR,
        version: VERSION,
        gfxip,
        gfxv: if gfxip == 9 { "vega" } else { "navi" },
        global_begin_time: 0,
        counter_names: dispatch.counter_names(),
        wave_filenames,
        shaderdata_filenames: side_files(
            engines.iter().map(|engine| (engine.number, &engine.shader_data.index)),
        ),
        other_simd_filenames: side_files(
            engines.iter().map(|engine| (engine.number, &engine.other_simd.index)),
        ),
    };
    folder.write(INDEX, |out| Ok(serde_json::to_writer(out, &index)?))
}
