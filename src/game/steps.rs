//! A short list of positive numbers in 16 bytes, which lets an arena of any shape be `Copy`.

/// Each number is as many zeros as it has bits after its first, then a one, and then those bits.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Steps([u8; 16]);

impl Steps {
    /// Gives `None` if the numbers do not fit.
    pub fn new(numbers: impl IntoIterator<Item = u32>) -> Option<Self> {
        let (mut bits, mut len) = (0u128, 0);
        for number in numbers {
            let width = number.ilog2();
            if len + 2 * width + 1 > u128::BITS {
                return None;
            }
            bits |= (2 * u128::from(number - (1 << width)) + 1) << (len + width);
            len += 2 * width + 1;
        }
        Some(Self(bits.to_le_bytes()))
    }

    #[inline]
    pub fn iter(self) -> impl Iterator<Item = u32> + Clone {
        let mut bits = u128::from_le_bytes(self.0);
        std::iter::from_fn(move || {
            let width = (bits != 0).then(|| bits.trailing_zeros())?;
            let low = (bits >> (width + 1)) as u32 & ((1 << width) - 1);
            bits >>= 2 * width + 1;
            Some(low | 1 << width)
        })
    }
}
