#![no_main]

libfuzzer_sys::fuzz_target!(|text: &str| drop(text.parse::<wavelens_counters::CustomMetric>()));
