//! The quick way to an entry that holds a number or a truth value, which is most of a leaf's time.
//! Nothing here can panic.

use std::mem::ManuallyDrop;

use tickwood::{SharedBlackboard, Type, Value};
use tickwood_plugin::raw::{BOOL, INT, REAL};

/// `tickwood_scalar`.
#[derive(Default)]
#[repr(C)]
struct Scalar {
    kind: u32,
    bits: u64,
}

#[unsafe(no_mangle)]
extern "C" fn tickwood_board_try_get(board: &SharedBlackboard, number: u32) -> Scalar {
    let scalar = board.if_free(|entries| match entries.value_at(number) {
        Some(Value::Real(real)) => Scalar { kind: REAL, bits: real.to_bits() },
        Some(Value::Int(int)) => Scalar { kind: INT, bits: int.cast_unsigned() },
        Some(Value::Bool(truth)) => Scalar { kind: BOOL, bits: (*truth).into() },
        _ => Scalar::default(),
    });
    scalar.unwrap_or_default()
}

#[unsafe(no_mangle)]
extern "C" fn tickwood_board_try_set(
    board: &SharedBlackboard,
    number: u32,
    scalar: Scalar,
    from: &Type,
) -> bool {
    let value = ManuallyDrop::new(match scalar.kind {
        REAL => Value::Real(f64::from_bits(scalar.bits)),
        INT => Value::Int(scalar.bits.cast_signed()),
        BOOL => Value::Bool(scalar.bits != 0),
        _ => return false,
    });
    board.if_free(|entries| entries.replace_at(number, &value, *from)) == Some(true)
}
