#![no_main]

libfuzzer_sys::fuzz_target!(|section: &str| _ = wavelens_code::NameTable::parse(section));
