//! The page's markup. All that came from the capture is gzipped and in base64, so none of it can be
//! taken for markup; the script puts it into text nodes only.

use std::io::{self, BufWriter, Write};

use base64::prelude::{BASE64_STANDARD, Engine};
use flate2::Compression;
use flate2::write::GzEncoder;
use serde::Serialize;

/// The policy forbids every request, and every way of turning a string into markup.
const HEAD: &str = r#"<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="generator" content="wavelens report">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline' data:; img-src data:; base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'">
<link rel="icon" href="data:,">
<title>wavelens report</title>
"#;

macro_rules! assets {
    ($folder:literal: $($name:literal)*) => {
        &[$(($name, include_str!(concat!("../page/", $folder, "/", $name)))),*]
    };
}

const STYLES: &[(&str, &str)] =
    assets!("style": "theme.css" "frame.css" "code.css" "charts.css" "pictures.css");

const MODULES: &[(&str, &str)] = assets!("src":
    "blocks.js" "causes.js" "executions.js" "panes.js"
    "code.js" "comparison.js" "counters.js" "detail.js" "dom.js" "findings.js" "flame.js"
    "format.js" "gutter.js" "kinds.js" "listing.js" "main.js" "memory.js" "model.js" "overview.js"
    "place.js" "roofline.js" "rows.js" "run.js" "source.js" "timeline.js" "unpack.js"
    "wave-data.js" "wave-paint.js" "waves.js" "widgets.js"
    "compiled.js" "finishes.js" "glossary.js" "operators.js" "phases.js" "picture.js" "steps.js"
    "wave-sums.js"
);

/// Whether a file that begins with `head` is a report.
pub fn is_report(head: &[u8]) -> bool {
    let head = String::from_utf8_lossy(&head[..head.len().min(HEAD.len())]);
    head.starts_with("<!doctype html>") && head.contains(r#"content="wavelens report""#)
}

/// `bytes` in the form that `unpack.js` reads.
pub(crate) fn pack(bytes: &[u8]) -> String {
    pack_written(|out| out.write_all(bytes))
}

/// The same for `value` as JSON.
pub(crate) fn pack_json(value: &impl Serialize) -> String {
    pack_written(|out| Ok(serde_json::to_writer(out, value)?))
}

fn pack_written(
    write: impl FnOnce(&mut BufWriter<GzEncoder<Vec<u8>>>) -> io::Result<()>,
) -> String {
    let mut out = BufWriter::new(GzEncoder::new(Vec::new(), Compression::new(3)));
    let zipped = write(&mut out).and_then(|()| out.into_inner()?.finish());
    BASE64_STANDARD
        .encode(zipped.expect("it is written to memory, and the page's keys are strings"))
}

/// Writes the page around `parts`: packed data, each with the id by which the script finds it.
pub(crate) fn write(out: &mut dyn Write, parts: &[(String, String)]) -> io::Result<()> {
    writeln!(out, "{HEAD}<style>")?;
    STYLES.iter().try_for_each(|(_, style)| out.write_all(style.as_bytes()))?;
    // An import map lets the modules import each other as they are, with no bundler.
    let imports = MODULES.iter().map(|(name, code)| {
        format!(r#""page/{name}":"data:text/javascript;base64,{}""#, BASE64_STANDARD.encode(code))
    });
    let imports = imports.collect::<Vec<_>>().join(",\n");
    writeln!(out, "</style>\n<script type=\"importmap\">{{\"imports\":{{{imports}}}}}</script>")?;
    writeln!(out, "<body>\n<noscript>This report needs JavaScript.</noscript>")?;
    for (id, packed) in parts {
        writeln!(out, r#"<script type="text/plain" id="{id}">{packed}</script>"#)?;
    }
    writeln!(out, r#"<script type="module">import "page/main.js";</script>"#)
}
