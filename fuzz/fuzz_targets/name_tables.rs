#![no_main]

libfuzzer_sys::fuzz_target!(|section: &str| drop(wavelens_code::NameTable::parse(section)));
