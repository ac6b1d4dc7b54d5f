//! The arguments of a macro or a repeat.

const OPERATORS: &[u8] = b"+-*/%=<>&|^";

/// Splits `text` as LLVM's assembler does: at commas, and at spaces that stand beside no operator.
/// Brackets and strings stay whole. An argument between two commas may be empty.
pub(super) fn arguments(text: &str) -> Vec<&str> {
    let (text, mut all) = (text.trim(), Vec::new());
    let (bytes, mut from, mut depth, mut is_in_string) = (text.as_bytes(), 0, 0_usize, false);
    for (at, &byte) in bytes.iter().enumerate() {
        match byte {
            b'"' => is_in_string = !is_in_string,
            b'(' | b'[' if !is_in_string => depth += 1,
            b')' | b']' if !is_in_string => depth = depth.saturating_sub(1),
            _ => {}
        }
        let splits = match byte {
            _ if is_in_string || depth > 0 => false,
            b',' => true,
            // Only the first of several spaces counts, and the text begins with none.
            b' ' | b'\t' if !bytes[at - 1].is_ascii_whitespace() => {
                let next = bytes[at..].iter().find(|it| !it.is_ascii_whitespace());
                let joins = |it: &u8| *it == b',' || OPERATORS.contains(it);
                !joins(&bytes[at - 1]) && !next.is_some_and(|it| *it != b'%' && joins(it))
            }
            _ => false,
        };
        if splits {
            all.push(text[from..at].trim());
            from = at + 1;
        }
    }
    all.extend((!text.is_empty()).then(|| text[from..].trim()));
    all
}

#[cfg(test)]
mod tests {
    #[test]
    fn spaces_split_unless_an_operator_joins() {
        assert_eq!(
            super::arguments(r#"a  b + 1 , ,v[0 : 1] max(1, 2) "x, y" n = 3"#),
            ["a", "b + 1", "", "v[0 : 1]", "max(1, 2)", r#""x, y""#, "n = 3"]
        );
    }
}
