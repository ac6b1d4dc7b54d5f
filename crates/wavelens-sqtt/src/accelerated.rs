//! Lets a hot loop use instructions that the program as a whole cannot count on.

/// Runs `work`, of which there is a second build for x86-64 processors since about 2013. Counting
/// bits is one instruction there, and a dozen otherwise.
///
/// Only what is inlined into `work` gains, so mark it and its callees `#[inline(always)]`.
#[inline(always)]
pub fn accelerated<T>(work: impl FnOnce() -> T) -> T {
    #[cfg(target_arch = "x86_64")]
    {
        use std::arch::is_x86_feature_detected as has;
        use std::sync::LazyLock;

        static HAS_ALL: LazyLock<bool> = LazyLock::new(|| {
            has!("avx2") && has!("bmi1") && has!("bmi2") && has!("lzcnt") && has!("popcnt")
        });

        #[target_feature(enable = "avx2,bmi1,bmi2,lzcnt,popcnt")]
        fn second_build<T>(work: impl FnOnce() -> T) -> T {
            work()
        }

        if *HAS_ALL {
            #[allow(unsafe_code)]
            // SAFETY: the processor has all that this build needs.
            return unsafe { second_build(work) };
        }
    }
    work()
}
