use std::io::{self, Read};

use proptest::prelude::*;
use serde_json::Value;

use super::*;

fn reader(text: &[u8], buffer: usize) -> JsonReader<'_> {
    JsonReader::with_buffer("t.json".as_ref(), text, buffer)
}

fn skip_all(text: &[u8], buffer: usize) -> Result<(), JsonError> {
    let mut json = reader(text, buffer);
    json.skip()?;
    json.end()
}

fn rebuild(cursor: &mut Cursor<'_>) -> Result<Value, Stop> {
    let text = |bytes: &[u8]| String::from_utf8(bytes.to_vec()).unwrap();
    let mut members = Vec::new();
    Ok(match cursor.peek()? {
        b'{' => {
            cursor.object(|value, key| rebuild(value).map(|it| members.push((text(key), it))))?;
            members.into_iter().collect()
        }
        b'[' => {
            cursor.array(|value| rebuild(value).map(|it| members.push((String::new(), it))))?;
            members.into_iter().map(|member| member.1).collect()
        }
        _ => match cursor.scalar()? {
            Scalar::Word(b"null") => Value::Null,
            word @ Scalar::Word(_) => word.integer().into(),
            string => text(&string.string().unwrap()).into(),
        },
    })
}

fn documents() -> impl Strategy<Value = Vec<Value>> {
    let leaf = prop_oneof![
        Just(Value::Null),
        any::<i64>().prop_map(Value::from),
        "[a-c\"\\\\\n\u{1}é😀{}]{0,40}".prop_map(Value::from),
    ];
    let value = leaf.prop_recursive(4, 24, 5, |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..5).prop_map(Value::from),
            prop::collection::vec(("[a-z]{0,9}", inner), 0..5).prop_map(Value::from_iter),
        ]
    });
    prop::collection::vec(value, 0..6)
}

#[test]
fn errors_give_the_byte_offset() {
    for (text, message) in [
        (r#"{"a": [1, 2 3]}"#, "at byte 12: expected a comma or a closing bracket"),
        (r#"{"a" 1}"#, "at byte 5: expected a colon"),
        (r#"{"a": 1, b: 2}"#, "at byte 9: expected a key"),
        (r#"[1,,2]"#, "at byte 3: expected a value"),
        (r#"{} {}"#, "at byte 3: expected the end of the file"),
        (r#"{"a": "b"#, "at byte 8: the file ends early"),
    ] {
        for buffer in [1, 64] {
            let error = skip_all(text.as_bytes(), buffer).unwrap_err().to_string();
            assert!(error.starts_with(&format!("t.json: {message}")), "{error}");
        }
    }
}

#[test]
fn a_byte_order_mark_is_skipped_and_counted_in_offsets() {
    assert_eq!(skip_all("\u{feff}[1 2]".as_bytes(), 64).unwrap_err().offset, 6);
}

#[test]
fn nesting_and_size_have_limits() {
    let nested = |depth: usize| "[".repeat(depth) + &"]".repeat(depth);
    for buffer in [8, 4096] {
        skip_all(nested(128).as_bytes(), buffer).unwrap();
        let error = skip_all(nested(100_000).as_bytes(), buffer).unwrap_err();
        assert!(matches!(error, JsonError { offset: 128, cause: JsonFault::TooDeep, .. }));
    }
    let endless = b"[\"".chain(io::repeat(b'a'));
    let error = JsonReader::new("t.json".as_ref(), endless).skip().unwrap_err();
    assert!(matches!(error, JsonError { offset: 1, cause: JsonFault::TooLong, .. }));
}

#[test]
fn what_has_one_reading_is_accepted() {
    skip_all(b"{\"a\": [NaN, -inf,], \"b\": \"\xff\t\\q\",}", 4).unwrap();
    let escaped = Scalar::Escaped(br"\u00e9\ud83d\ude00\ud83d C:\q\u12\/");
    assert_eq!(*escaped.string().unwrap(), *"é😀\u{fffd} C:\\q\\u12/".as_bytes());
}

proptest! {
    #[test]
    fn reads_what_serde_json_wrote(values in documents(), buffer in 1..200_usize) {
        let text = serde_json::to_vec_pretty(&values).unwrap();
        let mut read = Vec::new();
        reader(&text, buffer).records(|value| rebuild(value).map(|it| read.push(it))).unwrap();
        prop_assert_eq!(read, values);
        prop_assert!(skip_all(&text, buffer).is_ok());
    }

    #[test]
    fn a_cut_file_gives_only_whole_records(values in documents(), cut: prop::sample::Index) {
        let text = serde_json::to_vec(&values).unwrap();
        let mut read = Vec::new();
        let mut json = reader(&text[..cut.index(text.len())], 16);
        let error = json.records(|value| rebuild(value).map(|it| read.push(it))).unwrap_err();
        prop_assert!(error.is_cut_short());
        prop_assert!(values.starts_with(&read));
    }

    #[test]
    fn the_buffer_size_never_changes_the_outcome(text in r#"[\[\]{}",:\\ a1]{0,30}"#) {
        let outcome = |buffer| skip_all(text.as_bytes(), buffer).map_err(|it| it.to_string());
        prop_assert_eq!(outcome(1), outcome(64));
    }
}

#[test]
fn a_whole_number_may_be_written_as_a_float_that_holds_it_exactly() {
    let texts = ["6.3857982592e+13", "7.00", "-1E3", "1.5", "1.8446744073709552e+19", "null"];
    let numbers = texts.map(|text| Scalar::Word(text.as_bytes()).integer());
    assert_eq!(numbers, [Some(63_857_982_592_000), Some(7), Some(-1000), None, None, None]);
    assert_eq!(Scalar::String(b"1e3").unsigned(), None);
}

fn triples(text: &str, buffer: usize, most: usize) -> Result<Vec<[i64; 3]>, JsonError> {
    let (mut json, mut all) = (reader(text.as_bytes(), buffer), Vec::new());
    let mut has_more = json.enter(b'[')?;
    while has_more {
        let limit = all.len() + most;
        has_more = json.integer_rows(&mut all, limit, Ok)?;
        assert!(all.len() <= limit);
    }
    json.end().map(|()| all)
}

#[test]
fn a_row_that_is_not_of_whole_numbers_is_an_error_wherever_it_stands() {
    let good = "[1234567,2,3],".repeat(30);
    for bad in ["[1,2]", "[1,2.5,3]", "[1,,3]", "[1,2 2,3]", "7", "[99999999999999999999,2,3]"] {
        assert!(triples(&format!("[{good}{bad},{good}]"), 4096, 99).is_err(), "{bad}");
    }
}

#[test]
fn a_table_whose_brackets_do_not_pair_is_an_error() {
    for text in [r#"{"a":[[1,2],[3,"b":[]}"#, r#"{"a":[[1,2]]],"b":[]}"#, r#"{"a":[[1,2],[3"#] {
        assert!(reader(text.as_bytes(), 64).object(|json, _| json.skip_table()).is_err(), "{text}");
    }
}

proptest! {
    #[test]
    fn rows_of_numbers_are_read_in_any_layout(
        rows in prop::collection::vec(prop::array::uniform3((any::<i64>(), 0..64_u32)), 0..60),
        is_signed: bool,
        buffer in 1..2000_usize,
        most in 1..80_usize,
    ) {
        let cell = |(bits, shift): (i64, u32)| if is_signed { bits } else { bits & i64::MAX } >> shift;
        let rows = Vec::from_iter(rows.into_iter().map(|row| row.map(cell)));
        let (compact, pretty) = (serde_json::to_string(&rows)?, serde_json::to_string_pretty(&rows)?);
        for text in [compact.replace(',', ", "), compact.replace("],", ",\"new\"],"), compact, pretty] {
            prop_assert_eq!(&triples(&text, buffer, most)?, &rows);
        }
    }

    #[test]
    fn any_value_can_be_skipped_as_a_table(values in documents(), buffer in 1..200_usize) {
        let text = serde_json::json!({"a": values, "b": [[1, [2]], []], "c": values.first()}).to_string();
        let (mut json, mut keys) = (reader(text.as_bytes(), buffer), String::new());
        json.object(|json, key| {
            keys += key;
            json.skip_table()
        })?;
        json.end()?;
        prop_assert_eq!(keys, "abc");
    }
}
