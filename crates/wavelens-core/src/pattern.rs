//! How every command chooses kernels by name.

/// Whether `name` holds `pattern`, in which `*` stands for any text.
pub fn name_matches(pattern: &str, name: &str) -> bool {
    let rest_after = |rest: &'_ str, part: &str| rest.find(part).map(|at| at + part.len());
    pattern.split('*').try_fold(0, |at, part| Some(at + rest_after(&name[at..], part)?)).is_some()
}

#[cfg(test)]
mod tests {
    use super::name_matches;

    #[test]
    fn parts_must_come_in_order() {
        assert!(name_matches("gemm*half", "void gemm<64, half>()") && name_matches("", "any"));
        assert!(!name_matches("half*gemm", "void gemm<64, half>()"));
    }
}
