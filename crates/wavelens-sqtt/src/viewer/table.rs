//! The tables of numbers that make up most of a folder, read as streams.

use wavelens_core::Cycles;
use wavelens_inputs::InputFile;
use wavelens_inputs::json::{JsonError, JsonReader};
use wavelens_inputs::stream::Reading;

use super::json::Time;
use crate::{Category, Error};

/// The rows that are read before any is handed on.
const BATCH_ROWS: usize = 4096;

/// A cell as the type that its column has.
#[inline]
pub(super) fn cell<T: TryFrom<i64>>(value: i64) -> Result<T, String> {
    T::try_from(value).map_err(|_| out_of_range(value))
}

#[cold]
fn out_of_range(value: i64) -> String {
    format!("`{value}` is out of the range of its column")
}

#[inline]
pub(super) fn time(value: i64) -> Result<Cycles, String> {
    Ok(Time::try_from(value)?.0)
}

#[inline]
pub(super) fn category(value: i64) -> Result<Category, String> {
    let known = Category::ALL.get(usize::from(cell::<u8>(value)?));
    Ok(known.copied().unwrap_or(Category::Unknown))
}

/// The whole number that comes next, as `convert` takes it.
pub(super) fn number<T>(
    json: &mut JsonReader<'_>,
    convert: impl Fn(i64) -> Result<T, String>,
) -> Result<T, JsonError> {
    let value = json.record(|text| Ok(text.scalar()?.integer()))?;
    value
        .ok_or_else(|| "expected a whole number".into())
        .and_then(convert)
        .map_err(|it| json.invalid(it))
}

pub(super) fn missing(json: &JsonReader<'_>, key: &str) -> JsonError {
    json.invalid(format!("missing field `{key}`"))
}

/// Steps into a list or an object, unless it is `null`, which rocprofv3 writes for an empty one.
pub(super) fn enter(json: &mut JsonReader<'_>, opener: u8) -> Result<bool, JsonError> {
    match json.peek()? {
        first if first == opener || first == b'n' => json.enter(opener),
        _ => Err(json.invalid(format!("expected `{}`", char::from(opener)))),
    }
}

/// Opens a file that is one object, and steps into that.
pub(super) fn open_object(file: &InputFile) -> Result<JsonReader<'static>, Error> {
    let mut json = JsonReader::open(file, &Reading::default())?;
    if json.enter(b'{')? { Ok(json) } else { Err(json.invalid("expected an object").into()) }
}

/// Hands `take` each row of the table that comes next.
pub(super) fn each_row<const N: usize, T>(
    json: &mut JsonReader<'_>,
    convert: impl Fn([i64; N]) -> Result<T, String>,
    mut take: impl FnMut(T) -> Result<(), Error>,
) -> Result<(), Error> {
    let (mut rows, mut has_more) = (Vec::new(), enter(json, b'[')?);
    while has_more {
        has_more = json.integer_rows(&mut rows, BATCH_ROWS, &convert)?;
        rows.drain(..).try_for_each(&mut take)?;
    }
    Ok(())
}

/// Has `read` take the value of `key` in `file`. It is an error if that `is_needed` and not there.
pub(super) fn read_field(
    file: &InputFile,
    (key, mut is_needed): (&str, bool),
    mut read: impl FnMut(&mut JsonReader<'_>) -> Result<(), Error>,
) -> Result<(), Error> {
    let mut json = open_object(file)?;
    while let Some(found) = json.next_key()? {
        is_needed &= found != key;
        if found == key { read(&mut json)? } else { json.skip_table()? }
    }
    Ok(if is_needed { Err(missing(&json, key)) } else { json.end() }?)
}
