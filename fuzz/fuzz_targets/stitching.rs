#![no_main]

// An input is a listing, a NUL, and a trace.
libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    if let Some(end) = input.iter().position(|&byte| byte == 0) {
        let assembly = String::from_utf8_lossy(&input[..end]);
        wavelens_fuzz::decode_with(&input[end + 1..], Some(&assembly));
    }
});
