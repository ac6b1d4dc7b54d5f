//! Cuts a long answer into parts, between its sections where it can.

use std::num::NonZeroUsize;

use anyhow::ensure;
use schemars::JsonSchema;
use serde::Deserialize;

const DEFAULT_BYTES: usize = 8000;
const LEAST_BYTES: usize = 1000;
/// What the last line of a part takes at most.
const FOOTER_BYTES: usize = 200;
const ELLIPSIS: &str = "…";

#[derive(Deserialize, JsonSchema)]
pub struct Part {
    /// The most bytes of the answer. Default 8000.
    #[schemars(range(min = LEAST_BYTES))]
    max_bytes: Option<usize>,
    /// Where to go on, as the end of a cut answer says.
    from_line: Option<NonZeroUsize>,
}

impl Part {
    /// Whether `argument` is one of its own.
    pub fn takes(argument: &str) -> bool {
        matches!(argument, "max_bytes" | "from_line")
    }

    /// As much of an error as the default size has room for.
    pub fn start_of(text: &str) -> String {
        clipped(text.trim_end(), DEFAULT_BYTES)
    }

    /// This part of `text`. If more follows, its last line says how to get that.
    pub fn of(&self, text: &str) -> anyhow::Result<String> {
        let max_bytes = self.max_bytes.unwrap_or(DEFAULT_BYTES);
        ensure!(max_bytes >= LEAST_BYTES, "`max_bytes` must be at least {LEAST_BYTES}");
        let (text, first) = (text.trim_end(), self.from_line.map_or(0, |line| line.get() - 1));
        if first == 0 && text.len() <= max_bytes {
            return Ok(text.to_owned());
        }
        let lines = Vec::from_iter(text.lines());
        ensure!(first < lines.len(), "`from_line`: the answer has only {} lines", lines.len());

        let room = max_bytes - FOOTER_BYTES;
        let mut part = section_head(&lines[..first], room / 8);
        let (mut end, mut last_gap) = (first, None);
        for line in &lines[first..] {
            let line = clipped(line, room / 2);
            if part.len() + line.len() >= room {
                // A whole section is worth more than a third of the room.
                if let Some((gap, length)) = last_gap.filter(|&(_, length)| length > room * 2 / 3) {
                    end = gap;
                    part.truncate(length);
                }
                break;
            }
            part.extend([&line, "\n"]);
            end += 1;
            last_gap = line.is_empty().then_some((end, part.len())).or(last_gap);
        }
        part.truncate(part.trim_end().len());
        if end < lines.len() {
            let kilobytes =
                lines[end..].iter().map(|it| it.len() + 1).sum::<usize>().div_ceil(1000);
            let (next, all) = (end + 1, lines.len());
            part += &format!(
                "\n\nLeft out: lines {next} to {all} ({kilobytes} KB). For those, repeat this call \
                 with \"from_line\": {next}, or with a larger \"max_bytes\"."
            );
        }
        Ok(part)
    }
}

/// The start of the section in which `earlier` ends, so that a table that goes on has its headings.
fn section_head(earlier: &[&str], line_bytes: usize) -> String {
    let section = earlier.rsplit(|line| line.is_empty()).next().unwrap_or_default();
    let has_title = section.first().is_some_and(|line| !line.starts_with(' '));
    let head = section.iter().take(1 + usize::from(has_title)).map(|it| clipped(it, line_bytes));
    let gap = (!section.is_empty()).then(|| ELLIPSIS.to_owned());
    head.chain(gap).map(|line| line + "\n").collect()
}

fn clipped(text: &str, bytes: usize) -> String {
    if text.len() <= bytes {
        return text.to_owned();
    }
    text[..text.floor_char_boundary(bytes - ELLIPSIS.len())].to_owned() + ELLIPSIS
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn parts(text: &str, max_bytes: usize) -> Vec<String> {
        let part = |from_line| Part { max_bytes: Some(max_bytes), from_line }.of(text).unwrap();
        let next =
            |last: &String| last.split_once("\"from_line\": ")?.1.split(',').next()?.parse().ok();
        std::iter::successors(Some(part(None)), |last| Some(part(Some(next(last)?)))).collect()
    }

    #[test]
    fn a_cut_falls_between_sections_and_a_table_goes_on_under_its_headings() {
        let rows = |count| "  1234567\n".repeat(count);
        let parts = parts(&format!("First\n{}\nSecond\n  heading\n{}", rows(60), rows(100)), 1000);
        assert!(
            parts[0]
                .starts_with(&format!("First\n{}\nLeft out: lines 63 to 164 (2 KB).", rows(60)))
        );
        assert!(parts[1].starts_with("Second\n  heading\n  1234567"));
        assert!(parts[2].starts_with("Second\n  heading\n…\n  1234567"));
        assert_eq!(parts.len(), 3);
    }

    proptest! {
        #![proptest_config(ProptestConfig::with_cases(64))]
        #[test]
        fn parts_keep_to_their_size_and_lose_no_line(
            widths in prop::collection::vec(prop_oneof![3 => Just(0), 9 => 1..60_usize, 1 => 300..900_usize], 1..200),
            max_bytes in LEAST_BYTES..3000,
        ) {
            let line = |(at, &width)| if width == 0 { "\n".into() } else { format!("<{at}>{}\n", "é".repeat(width)) };
            let parts = parts(&String::from_iter(widths.iter().enumerate().map(line)), max_bytes);
            prop_assert!(parts.iter().all(|part| part.len() <= max_bytes));
            let all = parts.concat();
            for at in (0..widths.len()).filter(|&at| widths[at] > 0) {
                let start = format!("<{at}>");
                prop_assert!(all.contains(&start));
            }
        }
    }
}
