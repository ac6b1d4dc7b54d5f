//! The forms of JSON that a folder's files share.

use std::collections::BTreeMap;
use std::fmt;
use std::marker::PhantomData;
use std::path::PathBuf;

use serde::de::value::SeqAccessDeserializer;
use serde::de::{self, DeserializeOwned, IgnoredAny, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::value::RawValue;
use wavelens_core::Cycles;
use wavelens_inputs::{InputFile, read_text};

use crate::Error;
use crate::records::LATEST_TIME;

pub(crate) fn read_json<T: DeserializeOwned>(file: &InputFile) -> Result<T, Error> {
    serde_json::from_str(&read_text(file)?)
        .map_err(|cause| Error::Json { path: file.path().to_owned(), cause })
}

/// A time that is safe to compute with.
#[derive(Clone, Copy, Deserialize, Serialize)]
#[serde(try_from = "i64")]
pub(super) struct Time(pub Cycles);

impl TryFrom<i64> for Time {
    type Error = &'static str;

    #[inline]
    fn try_from(time: i64) -> Result<Self, Self::Error> {
        (-LATEST_TIME..=LATEST_TIME)
            .contains(&time)
            .then_some(Self(Cycles(time)))
            .ok_or("a time beyond 2^53 cycles")
    }
}

/// The first cells of a row, as the tuple `T`. New versions of the format add cells at the end.
pub(super) struct Row<T>(pub T);

impl<'de, T: Deserialize<'de>> Deserialize<'de> for Row<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Cells<T>(PhantomData<T>);
        impl<'de, T: Deserialize<'de>> Visitor<'de> for Cells<T> {
            type Value = T;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("a row")
            }

            fn visit_seq<A: SeqAccess<'de>>(self, mut cells: A) -> Result<T, A::Error> {
                let first = T::deserialize(SeqAccessDeserializer::new(&mut cells))?;
                while cells.next_element::<IgnoredAny>()?.is_some() {}
                Ok(first)
            }
        }
        deserializer.deserialize_seq(Cells(PhantomData)).map(Self)
    }
}

/// A JSON object whose values differ in type by key.
#[derive(Default)]
pub(super) struct Fields {
    path: PathBuf,
    raw: BTreeMap<String, Box<RawValue>>,
}

impl Fields {
    /// A file that is not there has no fields.
    pub fn read(file: Option<InputFile>) -> Result<Self, Error> {
        let Some(file) = file else { return Ok(Self::default()) };
        Ok(Self { raw: read_json(&file)?, path: file.path().to_owned() })
    }

    pub fn get<T: DeserializeOwned + Default>(&self, key: &str) -> Result<T, Error> {
        let parsed = self.raw.get(key).map_or(Ok(None), |raw| serde_json::from_str(raw.get()));
        parsed.map(Option::unwrap_or_default).map_err(|cause| Error::Json {
            path: self.path.clone(),
            cause: de::Error::custom(format!("under \"{key}\": {cause}")),
        })
    }

    /// The keys that are `prefix` and an engine's number.
    pub fn engines(&self, prefix: &str) -> impl Iterator<Item = (u32, &str)> {
        let keys = self.raw.keys();
        keys.filter_map(move |key| Some((key.strip_prefix(prefix)?.parse().ok()?, key.as_str())))
    }
}
