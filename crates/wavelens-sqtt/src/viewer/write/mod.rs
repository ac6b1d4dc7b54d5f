//! Writes a viewer folder while its trace is decoded.

mod engine;
mod items;
mod listing;
mod numbering;
mod occupancy;
mod output;
mod side_files;
mod snapshots;
mod states;
mod waves;

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::PathBuf;

use rayon::prelude::*;
use wavelens_code::{NameTables, SourceRoots};

use self::engine::EngineWriter;
use self::items::Items;
pub(crate) use self::listing::{is_stats, write_stats};
use self::numbering::Rows;
use self::occupancy::write_occupancy;
pub(crate) use self::output::Destination;
use self::output::Out;
use self::side_files::{SideFiles, SideIndex};
use self::states::States;
use self::waves::{WaveFiles, WaveIndex};
use super::{GENERATOR, INDEX, LISTING, OCCUPANCY, REALTIME, SNAPSHOTS, VERSION};
use crate::markers::{Recorder, normalise};
use crate::{Dispatch, EngineFile, Error, Progress, State, Tally, Totals, collect_in_order};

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

/// Writes the folder of `dispatch`. Returns its totals, and the source files of this machine that
/// the folder now holds.
pub(crate) fn write_folder(
    folder: &Destination,
    dispatch: &Dispatch,
    decode_markers: bool,
    roots: &SourceRoots,
    progress: Progress<'_>,
) -> Result<(Totals, Vec<PathBuf>), Error> {
    let (tallies, mut engines, changes, waves): (Vec<_>, Vec<_>, Vec<_>, Vec<_>) =
        collect_in_order(dispatch.engines.par_iter().map(|engine| {
            let (mut tally, mut writer) = (Tally::default(), EngineWriter::new(folder, engine));
            let (mut states, mut waves) =
                (States::new(folder), WaveFiles::new(folder, engine.number, None));
            let mut sinks = ((&mut tally, &mut writer), (&mut states, waves.sink()));
            let health = dispatch.replay(engine, &mut sinks, progress)?;
            writer.close()?;
            Ok::<_, Error>(((tally, health), writer, states.close()?, waves))
        }))?;
    let totals = Totals::new(dispatch, tallies);
    let (rows, tables) = (Rows::of(&totals), totals.name_tables(dispatch));
    let waves = dispatch.engines.par_iter().zip(waves).map(|(engine, waves)| {
        if waves.has_guessed(&rows) {
            Ok(waves.into_index())
        } else {
            rewrite_waves(folder, dispatch, engine, &rows)
        }
    });
    let waves: Vec<_> = collect_in_order(waves)?;
    if decode_markers && tables.has_packing() {
        rewrite_markers(folder, dispatch, &totals, &tables, &mut engines)?;
    }
    write_index(folder, dispatch, &engines, &waves)?;

    let (occupancy, realtime): (Vec<_>, Vec<_>) = engines
        .into_iter()
        .map(|engine| (engine.occupancy, (engine.number, engine.realtime)))
        .unzip();
    let mut states = State::ALL.map(|state| (state, Vec::new()));
    for changes in changes {
        states.iter_mut().zip(changes).for_each(|((_, all), changes)| all.push(changes));
    }
    let (states, others) = rayon::join(
        || {
            states
                .into_par_iter()
                .try_for_each(|(state, all)| states::write_state(folder, state, all))
        },
        || {
            write_occupancy(folder, dispatch, &totals, occupancy)?;
            write_realtime(folder, &totals, realtime)
        },
    );
    others.and(states)?;
    listing::write_listing(folder, &totals, &tables)?;
    let copied = snapshots::write_snapshots(folder, dispatch, &totals, roots)?;
    Ok((totals, copied))
}

fn rewrite_waves(
    folder: &Destination,
    dispatch: &Dispatch,
    engine: &EngineFile,
    rows: &Rows,
) -> Result<WaveIndex, Error> {
    let mut waves = WaveFiles::new(folder, engine.number, Some(rows));
    dispatch.replay(engine, waves.sink(), &|_| ())?;
    Ok(waves.into_index())
}

/// Replaces packed words, which have been written as they came, by as many plain ones.
fn rewrite_markers(
    folder: &Destination,
    dispatch: &Dispatch,
    totals: &Totals,
    tables: &NameTables,
    engines: &mut [EngineWriter<'_>],
) -> Result<(), Error> {
    let recorders = collect_in_order(dispatch.engines.par_iter().map(|engine| {
        let mut recorder = Recorder::default();
        dispatch.replay_records(engine, &mut recorder, &|_| ()).map(|_| recorder)
    }))?;
    let writers = engines.iter_mut().map(|engine| {
        engine.shader_data = SideFiles::new(engine.number);
        |data| engine.shader_data.push(folder, data)
    });
    normalise(dispatch, totals, tables, recorders, writers.collect())?;
    engines.iter_mut().try_for_each(|engine| engine.shader_data.flush(folder))
}

fn write_realtime(
    folder: &Destination,
    totals: &Totals,
    mut engines: Vec<(u32, Items<Out>)>,
) -> Result<(), Error> {
    engines.retain(|(_, readings)| readings.count > 0);
    if engines.is_empty() {
        return Ok(());
    }
    let hz = totals.engines.iter().find_map(|engine| engine.health.realtime_hz).unwrap_or(0);
    folder.write(REALTIME, |out| {
        write!(
            out,
            r#"{{"metadata":{{"descriptor":"[gfx_clock, realtime_clock]","frequency":{hz}}},"#
        )?;
        let mut fields = Items::new(&mut *out);
        for (number, readings) in engines {
            let copy = |out: &mut Out| io::copy(&mut readings.out.read_back()?, out).map(drop);
            fields.list(format_args!("SE{number}"), copy)?;
        }
        out.write_all(b"}")
    })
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
