//! Cuts text into statements, and takes the comments off them.

use std::borrow::Cow;

use super::model::AssemblyError;

/// To the assembler these are comments, so reading on would count code that is switched off.
const FOR_PREPROCESSOR: [&str; 6] = ["#define", "#include", "#if", "#ifdef", "#ifndef", "#endif"];

/// One line that is not empty.
#[derive(Clone, Debug)]
pub(super) struct Statement<'a> {
    /// Its line in the file. The statements of a macro have that of its use.
    pub line: usize,
    pub text: Cow<'a, str>,
    /// What followed `;`, where compilers put an instruction's inline stack.
    pub comment: &'a str,
}

/// The first word of `text`, and the rest.
pub(super) fn split_word(text: &str) -> (&str, &str) {
    let (word, rest) = text.split_at(text.find([' ', '\t']).unwrap_or(text.len()));
    (word, rest.trim_start())
}

/// The statements of `text`, and the YAML of its metadata, in which no comment is one of ours.
pub(super) fn statements(text: &str) -> Result<(Vec<Statement<'_>>, String), AssemblyError> {
    let (mut all, mut metadata) = (Vec::new(), String::new());
    let (mut is_in_metadata, mut is_in_comment) = (false, false);
    for (raw, line) in text.trim_start_matches('\u{feff}').lines().zip(1..) {
        if is_in_metadata {
            is_in_metadata = !raw.trim_start().starts_with(".end_amdgpu_metadata");
            metadata.extend(is_in_metadata.then_some([raw, "\n"]).into_iter().flatten());
            continue;
        }
        let (text, comment) = without_comments(raw, &mut is_in_comment);
        is_in_metadata = text == ".amdgpu_metadata";
        // `#` begins a comment, or a line marker of the C preprocessor.
        if !text.is_empty() && !text.starts_with('#') {
            all.push(Statement { line, text, comment });
        } else if FOR_PREPROCESSOR.contains(&split_word(&text).0) {
            let cause =
                format!("`{text:.40}` needs the C preprocessor; give the output of `clang -E`");
            return Err(AssemblyError::at(line, cause));
        }
    }
    Ok((all, metadata))
}

fn without_comments<'a>(line: &'a str, is_in_comment: &mut bool) -> (Cow<'a, str>, &'a str) {
    let (bytes, mut kept) = (line.as_bytes(), String::new());
    let (mut at, mut from, mut is_in_string) = (0, 0, false);
    while at < bytes.len() {
        match (&bytes[at..], *is_in_comment, is_in_string) {
            ([b'*', b'/', ..], true, _) => (at, from, *is_in_comment) = (at + 1, at + 2, false),
            (_, true, _) => {}
            ([b'\\', b'"' | b'\\', ..], _, true) => at += 1,
            ([b'"', ..], ..) => is_in_string = !is_in_string,
            (_, _, true) => {}
            ([b';', ..] | [b'/', b'/', ..], ..) => break,
            ([b'/', b'*', ..], ..) => {
                kept.extend([&line[from..at], " "]);
                (at, *is_in_comment) = (at + 1, true);
            }
            _ => {}
        }
        at += 1;
    }
    let last = if *is_in_comment { "" } else { &line[from..at] };
    let text =
        if kept.is_empty() { last.trim().into() } else { (kept + last).trim().to_owned().into() };
    (text, line[at..].strip_prefix(';').unwrap_or_default().trim())
}
