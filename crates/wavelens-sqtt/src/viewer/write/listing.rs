//! The listing with its totals: `code.json` and the stats CSV.

use std::io::{self, Write};

use wavelens_code::NameTables;
use wavelens_core::{Pc, spreadsheet_text};

use super::items::Items;
use super::output::Destination;
use crate::viewer::{LISTING, VERSION};
use crate::{Error, InstructionTotals, Totals};

const STATS_HEADER: [&str; 8] =
    ["CodeObj", "Vaddr", "Instruction", "Hitcount", "Latency", "Stall", "Idle", "Source"];

struct Row {
    pc: Pc,
    text: String,
    source: String,
    totals: InstructionTotals,
}

fn rows(totals: &Totals) -> impl Iterator<Item = Row> {
    totals.functions.iter().flat_map(|ran| {
        let (function, name) = (&ran.function, ran.function.name());
        let text = format!("; {}", function.symbol.as_ref().unwrap_or(&name));
        let heading =
            Row { pc: function.start, text, source: name, totals: InstructionTotals::default() };
        let instructions =
            function.instructions.iter().zip(&ran.instructions).map(|(listed, &totals)| Row {
                pc: listed.pc,
                text: listed.text().to_owned(),
                source: listed.source.to_string(),
                totals,
            });
        std::iter::once(heading).chain(instructions)
    })
}

pub(super) fn write_listing(
    folder: &Destination,
    totals: &Totals,
    tables: &NameTables,
) -> Result<(), Error> {
    folder.write(LISTING, |out| {
        out.write_all(br#"{"code":["#)?;
        let mut items = Items::new(&mut *out);
        for (number, Row { pc, text, source, totals }) in rows(totals).enumerate() {
            let InstructionTotals { hits, latency, stall, idle } = totals;
            let cells =
                (text, 0, number, source, pc.object, pc.address, hits, latency, stall, idle);
            serde_json::to_writer(items.next()?, &cells)?;
        }
        let header = "ISA, _, LineNumber, Source, Codeobj, Vaddr, Hit, Latency, Stall, Idle";
        write!(out, r#"],"header":"{header}","version":"{VERSION}""#)?;
        for (key, rows) in serde_json::to_value(tables)?.as_object().into_iter().flatten() {
            write!(out, r#","{key}":{rows}"#)?;
        }
        out.write_all(b"}")
    })
}

/// Whether a file that starts with `head` is a stats CSV.
pub(crate) fn is_stats(head: &[u8]) -> bool {
    head.starts_with(format!("\"{}\"\n", STATS_HEADER.join("\",\"")).as_bytes())
}

pub(crate) fn write_stats(
    destination: &Destination,
    name: &str,
    totals: &Totals,
) -> Result<(), Error> {
    destination.write(name, |out| -> io::Result<()> {
        let mut csv =
            csv::WriterBuilder::new().quote_style(csv::QuoteStyle::NonNumeric).from_writer(out);
        csv.write_record(STATS_HEADER)?;
        for Row { pc, text, source, totals: InstructionTotals { hits, latency, stall, idle } } in
            rows(totals)
        {
            let (text, source) = (spreadsheet_text(&text), spreadsheet_text(&source));
            csv.serialize((pc.object, pc.address, text, hits, latency, stall, idle, source))?;
        }
        csv.flush()
    })
}
