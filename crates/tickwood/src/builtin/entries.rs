//! `SetBlackboard` writes a text, or a copy of an entry, to an entry. `UnsetBlackboard` removes one.

use crate::{
    Action, Context, Definition, Direction, EntryName, Input, Outcome, Port, Ports, Result, Setup,
    State, Value,
};

#[derive(Ports)]
pub(super) struct SetBlackboard {
    /// The text to write, or the `{key}` of the entry to copy.
    value: Input<Value>,
    /// The key to write. `{k}` means the key that stands in the entry `k`.
    output_key: EntryName,
}

impl Action for SetBlackboard {
    #[inline]
    fn tick(&mut self, cx: &mut Context) -> Result<Outcome> {
        let key = self.output_key.key(cx)?;
        let source = self.value.entry().and_then(|entry| cx.blackboard().slot(entry));
        let (fixed, empty) = source
            .map_or((None, false), |slot| (slot.fixed, slot.declared && slot.value.is_none()));
        if empty {
            cx.blackboard_mut().slot_mut(key.entry)?.declare(fixed);
            return Ok(Outcome::Failure);
        }
        let value = self.value.get(cx)?;
        cx.blackboard_mut().store_copy(key, value, fixed)?;
        Ok(Outcome::Success)
    }

    fn state(&mut self, _: &mut State) {}
}

struct UnsetBlackboard {
    key: EntryName,
    /// The key as a text, if it stands in an entry.
    spelled: Option<Input<String>>,
    written_as_global: bool,
}

impl UnsetBlackboard {
    fn bind(setup: &mut Setup) -> Self {
        let key: EntryName = setup.port("key");
        let mut attributes = setup.node().attributes().iter();
        Self {
            spelled: key.fixed_entry().is_none().then(|| setup.port("key")),
            written_as_global: attributes
                .any(|given| given.name == "key" && given.value.starts_with('@')),
            key,
        }
    }
}

pub(super) fn unset_definition() -> Definition {
    let port = Port::of::<EntryName>("key")
        .with_direction(Direction::Input)
        .with_description("The key to remove. One that is remapped or starts with `@` stays.");
    Definition::action(vec![port], UnsetBlackboard::bind)
}

impl Action for UnsetBlackboard {
    fn tick(&mut self, cx: &mut Context) -> Result<Outcome> {
        let key = self.key.key(cx)?;
        let is_global = match &mut self.spelled {
            Some(spelled) => spelled.get(cx)?.starts_with('@'),
            None => self.written_as_global,
        };
        // Unset ignores remapping, as in BehaviorTree.CPP: the parent's entry survives.
        if key.direct && !is_global {
            cx.blackboard_mut().unset(key.entry);
        }
        Ok(Outcome::Success)
    }

    fn state(&mut self, state: &mut State) {
        state.may_unset(self.key.fixed_entry());
    }
}
