#![no_main]

libfuzzer_sys::fuzz_target!(|trace: &[u8]| wavelens_fuzz::decode_with(trace, None));
