//! Large arrays that never pass through the stack.

/// A capture may have thousands of tiny traces, for each of which an array would be copied.
pub(crate) fn boxed<T: Default, const N: usize>() -> Box<[T; N]> {
    let items = Vec::from_iter(std::iter::repeat_with(T::default).take(N));
    items.try_into().ok().expect("the length is that of the array")
}
