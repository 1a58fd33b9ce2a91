//! An entry's value, with the number that scripts see in it.

use std::ops::Deref;

use crate::Value;

/// Every change goes through a method, so the number always agrees with the value.
#[derive(Clone, Debug)]
pub(crate) struct Content {
    value: Option<Value>,
    number: f64,
}

impl Content {
    /// The value of a number or a truth value, and else NaN.
    #[inline(always)]
    pub(crate) fn number(&self) -> f64 {
        self.number
    }

    #[inline(always)]
    pub(crate) fn change<R>(&mut self, change: impl FnOnce(&mut Option<Value>) -> R) -> R {
        /// Acts after a panic too, which a node that fails on errors survives.
        struct Recount<'a>(&'a mut Content);

        impl Drop for Recount<'_> {
            #[inline(always)]
            fn drop(&mut self) {
                let Content { value, number } = self.0;
                *number = value.as_ref().and_then(Value::as_number).unwrap_or(f64::NAN);
            }
        }

        change(&mut Recount(self).0.value)
    }

    pub(crate) fn set(&mut self, value: Option<Value>) {
        self.change(|own| *own = value);
    }

    pub(crate) fn take(&mut self) -> Option<Value> {
        self.change(Option::take)
    }

    /// Replaces a real or a whole number by `new`, if that is of the same kind.
    #[inline(always)]
    pub(crate) fn replace_number(&mut self, new: f64) -> Option<()> {
        match &mut self.value {
            Some(Value::Real(real)) if !new.is_nan() => (*real, self.number) = (new, new),
            Some(Value::Int(int)) => (*int, self.number) = small_integer(new)?,
            _ => return None,
        }
        Some(())
    }
}

/// `number` as an integer and as a real again, if it is whole and below 2^51 in size.
#[inline(always)]
fn small_integer(number: f64) -> Option<(i64, f64)> {
    const BOUND: f64 = (1_u64 << 51) as f64;
    // Reals of this size are 1 apart, so the sum is rounded to a whole number, which its bits count.
    const SHIFT: f64 = 3.0 * BOUND;
    let shifted = number + SHIFT;
    let rounded = shifted - SHIFT;
    (number.abs() < BOUND && rounded == number)
        .then(|| (shifted.to_bits().cast_signed() - SHIFT.to_bits().cast_signed(), rounded))
}

impl Default for Content {
    fn default() -> Self {
        Self { value: None, number: f64::NAN }
    }
}

impl Deref for Content {
    type Target = Option<Value>;

    #[inline(always)]
    fn deref(&self) -> &Option<Value> {
        &self.value
    }
}

#[cfg(test)]
mod tests {
    use super::small_integer;

    #[test]
    fn only_small_whole_numbers_are_integers() {
        for int in [0, 1, -1, 12_345, (1 << 51) - 1, 1 - (1 << 51)] {
            assert_eq!(small_integer(int as f64), Some((int, int as f64)));
        }
        assert_eq!(small_integer(-0.0).map(|(_, real)| real.to_bits()), Some(0));
        for real in [0.5, -1.5, 1e-300, 2_f64.powi(51), -1e300, f64::INFINITY, f64::NAN] {
            assert_eq!(small_integer(real), None, "{real}");
        }
    }
}
