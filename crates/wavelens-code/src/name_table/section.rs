//! Reads the text of the section.

use super::{ClockLayout, MarkerKind, MarkerName, NameTable};

/// The value of `key` among `key=value` items that are joined by `;`.
fn item<'a>(items: &'a str, key: &str) -> Option<&'a str> {
    let pairs = items.split(';').filter_map(|item| item.split_once('='));
    pairs.rev().find(|(name, _)| name.trim() == key).map(|(_, value)| value.trim())
}

fn named(kind: MarkerKind, text: &str) -> Option<MarkerName> {
    let (name, source) = text.split_once('@').unwrap_or((text, ""));
    let row = MarkerName { kind, name: name.to_owned(), source: source.to_owned(), address: 0 };
    (!name.is_empty()).then_some(row)
}

fn numbered(text: &str) -> Option<(u32, &str)> {
    let (id, rest) = text.split_once(':')?;
    Some((id.parse().ok()?, rest))
}

impl NameTable {
    /// The table in the text of a section, and the rows that could not be read.
    pub fn parse(section: &str) -> (Self, Vec<&str>) {
        let mut table = Self::default();
        let rows = section.trim_start_matches('\u{feff}').split(['\n', '\0']).map(str::trim);
        let skipped = rows.filter(|row| !row.is_empty() && table.read_row(row).is_none()).collect();
        (table, skipped)
    }

    fn read_row(&mut self, row: &str) -> Option<()> {
        let (prefix, rest) = row.split_once(':')?;
        match prefix {
            "K" => self.add(0, named(MarkerKind::Kernel, rest)?),
            "F" | "U" | "P" => {
                let (id, rest) = numbered(rest)?;
                self.add(id, named(MarkerKind::named(prefix)?, rest)?);
            }
            "W" => self.wave_size = Some(rest.parse().ok().filter(|n| matches!(n, 32 | 64))?),
            "R" => {
                let (id, items) = numbered(rest)?;
                if let Some(count) = item(items, "extra_payload_count") {
                    self.set_payload(id, count.parse().ok()?);
                }
            }
            "M" => {
                self.layout = None;
                let bits = item(rest, "shader_clock_bits").unwrap_or("0").parse().ok()?;
                if bits != 0 {
                    let shift = item(rest, "shader_clock_shift")?.parse().ok()?;
                    self.layout = Some(ClockLayout::new(bits, shift)?);
                }
            }
            _ => return None,
        }
        Some(())
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use wavelens_core::CodeObjectId;

    use super::*;
    use crate::NameTables;
    use crate::name_table::StoredTables;

    #[test]
    fn names_and_places_may_hold_colons_and_the_last_duplicate_wins() {
        let (table, skipped) =
            NameTable::parse("U:2:old\0U:2:a::b \r\nF:3:f@C:\\x@y.h:4 -> k.hip:9\nK:k\nW:64\n\0");
        assert_eq!(table.markers[&2].name, "a::b");
        assert_eq!(table.markers[&3].source, "C:\\x@y.h:4 -> k.hip:9");
        assert!(table.has_kernel("k") && table.wave_size == Some(64) && skipped.is_empty());
    }

    #[test]
    fn bad_rows_are_returned_and_the_rest_is_kept() {
        let bad = ["Q:1:new", "F:-1:f", "U:4:", "P:5:@a.h:1", "W:48", "R:1:extra_payload_count=x"];
        let text = format!("{}\nP:1:p\nR:1:future=1;extra_payload_count=2", bad.join("\n"));
        let (table, skipped) = NameTable::parse(&text);
        assert_eq!(skipped, bad);
        assert_eq!((table.markers.len(), table.payloads[&1]), (1, 2));
    }

    #[test]
    fn only_a_whole_layout_that_fits_is_packed() {
        let is_packed = |items: &str| NameTable::parse(&format!("M:{items}")).0.layout.is_some();
        let with = |b, s| is_packed(&format!("shader_clock_shift={s};shader_clock_bits={b}"));
        assert!(with(12, 4) && with(29, 3) && with(1, 0));
        assert!(!with(0, 4) && !with(30, 0) && !with(12, 21) && !with(12, -1));
        assert!(!is_packed("shader_clock_bits=12"));
    }

    proptest! {
        #[test]
        fn any_section_survives_code_json(
            section in "([FUPKRZ]:([0-9]{1,2}:)?(extra_payload_count=[0-9]|[a-c:@\"é ]{0,6})[\n\0]){0,12}",
        ) {
            let table = NameTable::parse(&section).0;
            prop_assume!(table != NameTable::default());
            let tables = NameTables([(CodeObjectId(3), table)].into());
            let json = serde_json::to_string(&tables).unwrap();
            let stored: StoredTables = serde_json::from_str(&json).unwrap();
            prop_assert_eq!(NameTables::from(stored), tables);
        }
    }
}
