//! Reads up to eight digits at once, for the readers of CSV and JSON.

const ONES: u64 = 0x0101_0101_0101_0101;

/// The number that the last `length` of `eight` little-endian bytes spell, if they are digits.
#[inline(always)]
pub(crate) fn last_digits(eight: u64, length: usize) -> Option<i64> {
    let digits = (eight ^ (0x30 * ONES)) & u64::MAX << (64 - 8 * length);
    if (digits | digits.wrapping_add(0x76 * ONES)) & (0x80 * ONES) != 0 {
        return None;
    }
    // Each product joins neighbours: digits into pairs, pairs into fours, fours into the whole.
    let pairs = (digits.wrapping_mul(10 << 8 | 1) >> 8) & 0x00ff_00ff_00ff_00ff;
    let fours = (pairs.wrapping_mul(100 << 16 | 1) >> 16) & 0x0000_ffff_0000_ffff;
    Some((fours.wrapping_mul(10_000 << 32 | 1) >> 32) as i64)
}
