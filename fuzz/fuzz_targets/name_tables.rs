#![no_main]

use wavelens_code::{Listing, NameTable};

// A table is a code object's section, or part of a JSON listing.
libfuzzer_sys::fuzz_target!(|text: &str| {
    if text.starts_with('{') {
        let listing = Listing::open(&wavelens_fuzz::file("code.json", text.as_bytes()));
        drop(listing.map(|listing| listing.name_tables().merged()));
    } else {
        drop(NameTable::parse(text));
    }
});
