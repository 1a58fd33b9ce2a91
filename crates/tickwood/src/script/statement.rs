//! Statements that run without building values or errors.

use std::hint::cold_path;

use super::{
    expr::{Binary, number_of},
    predicate::Predicate,
    term::Number,
};
use crate::{Blackboard, EntryId};

pub(crate) trait Statement: Send + Sync + 'static {
    /// Runs it, and gives its value. With `None` it has written nothing, and the
    /// caller starts over with the general evaluator, which defines the language.
    fn run(&self, blackboard: &mut Blackboard) -> Option<f64>;
}

impl<P: Predicate> Statement for P {
    #[inline(always)]
    fn run(&self, blackboard: &mut Blackboard) -> Option<f64> {
        self.check(&blackboard.slots).map(number_of)
    }
}

#[derive(Clone, Copy)]
pub(super) struct Target {
    pub(super) entry: EntryId,
    /// The operator of `+=` or its like.
    pub(super) update: Option<Binary>,
}

/// An assignment to an entry that holds a number.
#[derive(Clone, Copy)]
pub(crate) struct Assign<N> {
    pub(super) to: Target,
    pub(super) value: N,
}

impl<N: Number> Statement for Assign<N> {
    #[inline(always)]
    fn run(&self, blackboard: &mut Blackboard) -> Option<f64> {
        let value = self.value.number(&blackboard.slots);
        let slot = blackboard.slots.get_mut(self.to.entry.index())?;
        let new = match self.to.update {
            None => value,
            Some(Binary::Add) => slot.value.number() + value,
            Some(operator) => {
                cold_path();
                operator.arithmetic(slot.value.number(), value)?
            }
        };
        slot.value.replace_number(new)?;
        slot.touch(self.to.entry, &mut blackboard.writes);
        Some(new)
    }
}
