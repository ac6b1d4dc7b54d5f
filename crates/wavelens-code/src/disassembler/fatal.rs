//! Invalid encodings on which LLVM crashes instead of failing. Data between functions has them, and
//! so does a damaged file. They were found by giving random words to LLVM 16, 19 and 22.

use wavelens_core::Generation;

/// As a source operand: the value is in a further word.
const LITERAL: u32 = 0xff;
/// As a source operand: a further word selects parts of the registers.
const SDWA: u32 = 0xf9;
const FIRST_VGPR: u32 = 0x100;

/// Whether the instruction that `words` begin with is one of them.
pub(super) fn is_fatal(words: [u32; 4], generation: Generation) -> bool {
    let [first, second, third, fourth] = words;
    match generation {
        Generation::Gfx9 => has_reserved_selector(first, second) || has_long_literal(first, second),
        Generation::Gfx10 => has_reserved_selector(first, second),
        Generation::Gfx11 | Generation::Gfx12 => false,
        Generation::Gfx1250 => {
            let is_scaled = matches!(first >> 16, 0xcc35 | 0xcc3a);
            has_scalar_matrix(first, second) || is_scaled && has_scalar_matrix(third, fourth)
        }
    }
}

fn sources(second: u32) -> [u32; 3] {
    [0, 9, 18].map(|shift| second >> shift & 0x1ff)
}

fn has_reserved_selector(first: u32, second: u32) -> bool {
    const COMPARE: u32 = 0x3e;
    const ONE_SOURCE: u32 = 0x3f;
    let (kind, is_reserved) = (first >> 25, |shift: u32| second >> shift & 7 == 7);
    let in_result = kind != COMPARE && (is_reserved(8) || second >> 11 & 3 == 3);
    let in_sources = is_reserved(16) || kind != ONE_SOURCE && is_reserved(24);
    kind <= ONE_SOURCE && first & 0x1ff == SDWA && (in_result || in_sources)
}

/// On gfx9, an instruction of two words cannot have a literal.
fn has_long_literal(first: u32, second: u32) -> bool {
    const VECTOR: u32 = 0x34;
    const BUFFER: u32 = 0x38;
    const TYPED_BUFFER: u32 = 0x3a;
    // Compares, `v_readfirstlane_b32` and `v_readlane_b32`.
    let has_scalar_result = matches!(first >> 16 & 0x3ff, ..0x100 | 0x142 | 0x289);
    match first >> 26 {
        VECTOR => {
            sources(second).contains(&LITERAL) || has_scalar_result && first & 0xff == LITERAL
        }
        BUFFER | TYPED_BUFFER => second >> 24 == LITERAL,
        _ => false,
    }
}

/// The matrices of `v_wmma_f32_16x16x128_f8f6f4` must be in vector registers.
fn has_scalar_matrix(first: u32, second: u32) -> bool {
    first >> 16 == 0xcc33 && sources(second)[..2].iter().any(|&source| source < FIRST_VGPR)
}
