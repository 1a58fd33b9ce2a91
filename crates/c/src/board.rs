//! Blackboards, and scripts on them.

use std::collections::HashMap;
use std::ffi::c_char;
use std::time::Duration;

use tickwood::{Blackboard, Entry, Json, Script, SharedBlackboard, Type, Value};
use tickwood_plugin::raw::{RawValue, nanoseconds};

use crate::call::{Fallible, Text, User, answers, frees, makes, succeeds};
use crate::types::Handle;

#[repr(C)]
struct Key {
    name: Text,
    number: u32,
}

#[repr(C)]
struct RawEntry<'a> {
    value: RawValue,
    sequence: u64,
    stamp_ns: u64,
    value_type: Option<&'a Type>,
}

#[repr(C)]
struct Write<'a> {
    value: RawValue,
    value_type: Handle,
    fixes_type: bool,
    stamp_ns: u64,
    if_sequence: Option<&'a u64>,
}

type Reader = extern "C" fn(User, &RawEntry);

impl Key {
    #[inline]
    fn find<'a>(&self, entries: &'a Blackboard) -> Option<Entry<'a>> {
        match self.name.optional() {
            Some(name) => entries.find(entries.scope(), &name),
            None => entries.entry_at(self.number),
        }
    }
}

#[unsafe(no_mangle)]
extern "C" fn tickwood_board_new(
    parent: Option<&SharedBlackboard>,
) -> Option<Box<SharedBlackboard>> {
    makes(|| Ok(parent.map_or_else(|| Ok(SharedBlackboard::new()), |outer| outer.child(false))?))
}

#[unsafe(no_mangle)]
extern "C" fn tickwood_board_free(board: Option<Box<SharedBlackboard>>) {
    frees(board);
}

#[unsafe(no_mangle)]
extern "C" fn tickwood_board_autoremap(
    board: &SharedBlackboard,
    parent: Option<&SharedBlackboard>,
) -> bool {
    succeeds(|| {
        board.lock()?.autoremap(board.scope(), parent.map(SharedBlackboard::scope));
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn tickwood_board_remap(
    board: &SharedBlackboard,
    key: Text,
    parent: &SharedBlackboard,
    parent_key: Text,
) -> bool {
    succeeds(|| {
        let mut entries = board.lock()?;
        let entry = entries.entry_id(parent.scope(), &parent_key.get());
        entries.remap(board.scope(), &key.get(), entry);
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn tickwood_board_resolve(
    board: &SharedBlackboard,
    key: Text,
    number: &mut u32,
) -> bool {
    succeeds(|| {
        *number = board.lock()?.entry_id(board.scope(), &key.get()).index().try_into()?;
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn tickwood_board_read(
    board: &SharedBlackboard,
    key: Key,
    reader: Reader,
    user: User,
) -> bool {
    let read = |entries: &mut Blackboard| {
        if let Some(entry) = key.find(entries).filter(|entry| entry.is_declared()) {
            let mut texts = Vec::new();
            let lend = |value| RawValue::lend_as_stored(value, &mut texts);
            let value = entry.value().map_or(RawValue::EMPTY, lend);
            let (sequence, stamp_ns) = (entry.sequence(), nanoseconds(entry.stamp()));
            let fixed = entry.value_type();
            reader(user, &RawEntry { value, sequence, stamp_ns, value_type: fixed.as_ref() });
        }
    };
    succeeds(|| Ok(board.briefly(read)?))
}

#[unsafe(no_mangle)]
extern "C" fn tickwood_board_write(board: &SharedBlackboard, key: Key, write: &Write) -> bool {
    succeeds(|| {
        let value_type = write.value_type.copied();
        // SAFETY: the header's promises about values.
        let mut value = unsafe { write.value.copy_as(value_type) }?;
        let may_be_parsed = matches!(value, Value::Text(_));
        // An object's destructor may use the blackboard, so it runs once the entries are free.
        let object = |value: &&Value| matches!(value, Value::Object(_));
        let mut objects = (Some(&value).filter(object).cloned(), None);
        let mut store = |entries: &mut Blackboard| -> Fallible {
            let id = match key.name.optional() {
                Some(name) => entries.entry_id(board.scope(), &name),
                None => key.find(entries).ok_or("there is no entry of that number")?.id(),
            };
            let before = entries.entry(id);
            objects.1 = before.and_then(Entry::value).filter(object).cloned();
            if write.if_sequence.is_some_and(|&seen| before.map(Entry::sequence) != Some(seen)) {
                return Ok(());
            }
            if write.stamp_ns != 0 {
                entries.set_time(Duration::from_nanos(write.stamp_ns));
            }
            let value = std::mem::replace(&mut value, Value::Bool(false));
            Ok(entries.set_as(id, value, value_type.filter(|_| write.fixes_type))?)
        };
        // A parser is the user's code.
        if may_be_parsed { store(&mut *board.lock()?) } else { board.briefly(store)? }
    })
}

#[unsafe(no_mangle)]
extern "C" fn tickwood_board_declare(board: &SharedBlackboard, key: Text, fixed: Handle) -> bool {
    succeeds(|| {
        let mut entries = board.lock()?;
        let entry = entries.entry_id(board.scope(), &key.get());
        entries.declare(entry, fixed.copied());
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn tickwood_board_unset(board: &SharedBlackboard, key: Text) -> bool {
    succeeds(|| {
        // As in a write, it is dropped once the entries are free.
        let _removed;
        let mut entries = board.lock()?;
        let own = entries.find(board.scope(), &key.get());
        let Some(entry) = own.filter(|entry| entry.scope() == board.scope()) else { return Ok(()) };
        _removed = entry.value().cloned();
        let id = entry.id();
        entries.unset(id);
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn tickwood_board_keys(board: &SharedBlackboard) -> *const c_char {
    answers(|| {
        let entries = board.lock()?;
        let own = |entry: &Entry| entry.scope() == board.scope() && entry.is_declared();
        Ok(entries.entries().filter(own).map(Entry::key).collect::<Json>())
    })
}

#[unsafe(no_mangle)]
extern "C" fn tickwood_script_check(script: Text) -> bool {
    succeeds(|| Ok(Script::validate(&script.get())?))
}

#[unsafe(no_mangle)]
extern "C" fn tickwood_script_run(
    board: &SharedBlackboard,
    script: Text,
    enums: Text,
    reader: Reader,
    user: User,
) -> bool {
    succeeds(|| {
        let mut entries = board.lock()?;
        entries.set_enums(serde_json::from_str::<HashMap<_, _>>(&enums.get())?);
        let script = Script::compile(&script.get(), &mut entries, board.scope())?;
        let (result, mut texts) = (script.evaluate(&mut entries)?, Vec::new());
        let value = RawValue::lend_as_stored(&result, &mut texts);
        reader(user, &RawEntry { value, sequence: 0, stamp_ns: 0, value_type: None });
        Ok(())
    })
}
