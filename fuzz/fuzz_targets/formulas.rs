#![no_main]

libfuzzer_sys::fuzz_target!(|text: &str| _ = text.parse::<wavelens_counters::CustomMetric>());
