//! `LoopInt`, `LoopBool`, `LoopDouble` and `LoopString` run their child once for each item of a
//! list, at most one item a tick, until the child fails.
//!
//! A list is copied when the loop starts. A `VecDeque` in an entry is used up instead, so that
//! others can add to it while the loop runs.

use std::collections::VecDeque;

use crate::{
    Child, Context, Decorator, Definition, Direction, Input, Output, Port, PortValue, Result,
    State, Status, Value,
};

struct Loop<T> {
    queue: Input<Vec<T>>,
    if_empty: Input<Status>,
    value: Output<T>,
    items: Vec<T>,
    /// The place of the next of `items`, once they are copied.
    next: Option<usize>,
    child_running: bool,
}

pub(super) fn definition<T: PortValue>() -> Definition {
    let ports = vec![
        Port::of::<Input<Value>>("queue")
            .with_direction(Direction::InOut)
            .parsed_by(Vec::<T>::type_name(), |text| Vec::<T>::parse(text).map(Vec::into_value))
            .reading_only(|value| value.to::<Vec<T>>().is_ok())
            .with_description("The items, separated by `;`, or an entry that holds them."),
        Port::of::<Input<Status>>("if_empty")
            .with_default("SUCCESS")
            .with_description("The status to return when no item is left."),
        Port::of::<Output<T>>("value").with_description("The current item."),
    ];
    Definition::decorator(ports, |setup| Loop::<T> {
        queue: setup.port("queue"),
        if_empty: setup.port("if_empty"),
        value: setup.port("value"),
        items: Vec::new(),
        next: None,
        child_running: false,
    })
}

impl<T: PortValue> Loop<T> {
    /// Writes the next item to `value`, if there is one.
    fn pop(&mut self, cx: &mut Context) -> Result<bool> {
        if let Some(entry) = self.queue.entry() {
            let blackboard = cx.blackboard_mut();
            let shared = blackboard.value(entry).and_then(Value::downcast_ref::<VecDeque<T>>);
            if shared.is_some_and(VecDeque::is_empty) {
                return Ok(false);
            }
            if let Some(item) = blackboard.update(entry, VecDeque::<T>::pop_front).flatten() {
                return self.value.set(cx, item).map(|()| true);
            }
            if self.next.is_none() && blackboard.slot(entry).is_some_and(|slot| !slot.declared) {
                return Ok(false);
            }
        }
        if self.next.is_none() {
            self.items.clone_from(self.queue.get(cx)?);
        }
        let next = self.next.get_or_insert(0);
        let Some(item) = self.items.get(*next) else { return Ok(false) };
        *next += 1;
        self.value.set_from(cx, item).map(|()| true)
    }

    fn forget_if_idle(&mut self, status: Status) {
        if status == Status::Idle {
            (self.next, self.child_running) = (None, false);
        }
    }
}

impl<T: PortValue> Decorator for Loop<T> {
    fn tick(&mut self, child: &mut Child, cx: &mut Context) -> Result<Status> {
        self.forget_if_idle(cx.status());
        if !self.child_running && !self.pop(cx)? {
            return self.if_empty.get(cx).copied();
        }
        if cx.status() == Status::Idle {
            cx.mark_running();
        }
        let status = child.tick(cx)?;
        self.child_running = status == Status::Running;
        Ok(if status == Status::Failure { status } else { Status::Running })
    }

    fn state(&mut self, state: &mut State) {
        state.has_no_locals();
        self.forget_if_idle(state.status());
        state.field(&mut self.child_running);
        state.field(&mut self.next);
        if self.next.is_some() {
            state.value(&mut self.items);
        }
    }
}
