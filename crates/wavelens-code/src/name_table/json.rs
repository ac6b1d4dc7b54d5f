//! Name tables as `code.json` holds them.

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};
use wavelens_core::CodeObjectId;

use super::{ClockLayout, MarkerKind, MarkerName, NameTable, NameTables};

impl MarkerKind {
    pub(super) fn named(word: &str) -> Option<Self> {
        match &*word.to_ascii_lowercase() {
            "f" | "func" | "function" => Some(Self::Function),
            "k" | "kernel" => Some(Self::Kernel),
            "u" | "user" | "user_scope" | "userscope" => Some(Self::User),
            "p" | "point" => Some(Self::Point),
            _ => None,
        }
    }
}

struct Letter(MarkerKind);

impl Serialize for Letter {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_char(match self.0 {
            MarkerKind::Function => 'F',
            MarkerKind::Kernel => 'K',
            MarkerKind::User => 'U',
            MarkerKind::Point => 'P',
        })
    }
}

/// `[code object, id, kind, name, source, address]`
#[derive(Deserialize)]
struct Cells(
    CodeObjectId,
    u32,
    String,
    String,
    #[serde(default)] Option<String>,
    #[serde(default)] Option<u64>,
);

/// Rows of a kind that is not known are left out; their ids show up as unknown when they are used.
fn known_rows<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<Row>, D::Error> {
    let rows: Vec<Cells> = or_empty(deserializer)?;
    let rows = rows.into_iter().filter_map(|Cells(object, id, kind, name, source, address)| {
        let kind = Letter(MarkerKind::named(&kind)?);
        Some((object, id, kind, name, source.unwrap_or_default(), address.unwrap_or(0)))
    });
    Ok(rows.collect())
}

fn or_empty<'de, D: Deserializer<'de>, T: de::DeserializeOwned>(
    deserializer: D,
) -> Result<Vec<T>, D::Error> {
    Option::deserialize(deserializer).map(Option::unwrap_or_default)
}

type Row = (CodeObjectId, u32, Letter, String, String, u64);

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct StoredTables {
    #[serde(skip_serializing_if = "Vec::is_empty", deserialize_with = "known_rows")]
    sqtt_funcmap: Vec<Row>,
    #[serde(skip_serializing_if = "Vec::is_empty", deserialize_with = "or_empty")]
    sqtt_funcmap_layout: Vec<(CodeObjectId, i64, i64)>,
    #[serde(skip_serializing_if = "Vec::is_empty", deserialize_with = "or_empty")]
    sqtt_funcmap_payloads: Vec<(CodeObjectId, u32, u32)>,
}

impl From<StoredTables> for NameTables {
    fn from(stored: StoredTables) -> Self {
        let mut tables = Self::default();
        for (object, id, Letter(kind), name, source, address) in stored.sqtt_funcmap {
            tables.0.entry(object).or_default().add(id, MarkerName { kind, name, source, address });
        }
        for (object, bits, shift) in stored.sqtt_funcmap_layout {
            tables.0.entry(object).or_default().layout = ClockLayout::new(bits, shift);
        }
        for (object, id, words) in stored.sqtt_funcmap_payloads {
            tables.0.entry(object).or_default().set_payload(id, words);
        }
        tables
    }
}

impl Serialize for NameTables {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut stored = StoredTables::default();
        for (&object, NameTable { kernels, markers, payloads, layout, .. }) in &self.0 {
            let rows = kernels.iter().map(|kernel| (&0, kernel)).chain(markers);
            stored.sqtt_funcmap.extend(rows.map(|(&id, row)| {
                (object, id, Letter(row.kind), row.name.clone(), row.source.clone(), row.address)
            }));
            let layout = layout.map(|layout| (object, layout.bits.into(), layout.shift.into()));
            stored.sqtt_funcmap_layout.extend(layout);
            stored.sqtt_funcmap_payloads.extend(payloads.iter().map(|(&id, &n)| (object, id, n)));
        }
        stored.serialize(serializer)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn long_kinds_short_rows_and_nulls_are_read() {
        let json = r#"{"sqtt_funcmap": [[0, 1, "User_Scope", "a"], [0, 2, "FUNC", "b", null, 64],
            [0, 3, "new", "c"]], "sqtt_funcmap_layout": [[0, 40, 4]], "sqtt_funcmap_payloads": null}"#;
        let tables = NameTables::from(serde_json::from_str::<StoredTables>(json).unwrap());
        assert_eq!(
            serde_json::to_string(&tables).unwrap(),
            r#"{"sqtt_funcmap":[[0,1,"U","a","",0],[0,2,"F","b","",64]]}"#
        );
    }
}
