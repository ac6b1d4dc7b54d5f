//! The one rule that every CSV writer shares.

use std::borrow::Cow;

/// `text` for a CSV cell. A spreadsheet would run a cell that starts like a formula, so such text
/// gets a leading apostrophe.
pub fn spreadsheet_text(text: &str) -> Cow<'_, str> {
    if text.starts_with(['=', '+', '-', '@', '\t', '\r']) {
        Cow::Owned(format!("'{text}"))
    } else {
        Cow::Borrowed(text)
    }
}
