//! A tree's whole state between two ticks.

use std::{
    hash::{Hash, Hasher},
    time::Duration,
};

use crate::{
    Blackboard, Error, Field, Result, State, Status, Tree, Value,
    blackboard::Slot,
    node::{Mode, Reader, Watch, Writer},
    value::Type,
};

/// The statuses, memories and entries of a tree between two ticks. Trees of one blueprint with
/// equal snapshots behave alike from then on. The entries' stamps are left out.
#[derive(Clone, Debug, PartialEq)]
pub struct Snapshot {
    bytes: Box<[u8]>,
    objects: Box<[Value]>,
    types: Box<[Type]>,
    watches: Box<[Watch]>,
    timers: Box<[Duration]>,
}

// Reals are among the bytes, and objects compare by their JSON, so NaN equals itself.
impl Eq for Snapshot {}

impl Hash for Snapshot {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        (&self.bytes, &self.watches, &self.timers).hash(hasher);
    }
}

impl Snapshot {
    /// The deadline of each timer that is set, in document order.
    pub fn timers(&self) -> &[Duration] {
        &self.timers
    }

    /// The deadlines, to move them.
    pub fn timers_mut(&mut self) -> &mut [Duration] {
        &mut self.timers
    }

    /// Roughly how much memory it takes.
    pub fn size_in_bytes(&self) -> usize {
        let objects = self.objects.iter().map(|object| 64 + object.to_string().len());
        let lists =
            size_of_val(&*self.types) + size_of_val(&*self.watches) + size_of_val(&*self.timers);
        size_of::<Self>() + self.bytes.len() + lists + objects.sum::<usize>()
    }
}

impl Tree {
    /// Saves the state of every node, and every entry.
    ///
    /// # Errors
    /// A node does not list its [`State`].
    pub fn snapshot(&mut self) -> Result<Snapshot> {
        let mut state = State { status: Status::Idle, mode: Mode::Saving(Writer::default()) };
        let mut opaque = None;
        self.root.visit(&mut |child| {
            let mut status = child.status();
            state.field(&mut status);
            state.status = status;
            child.node.state(&mut state);
            if matches!(&state.mode, Mode::Saving(writer) if writer.incomplete) {
                opaque.get_or_insert(child.header.uid);
            }
        });
        match state.mode {
            Mode::Saving(writer) if opaque.is_none() => Ok(with_entries(writer, self.blackboard())),
            _ => {
                let error = Error::other("the node does not list its state");
                Err(self.runtime.place(error, opaque.unwrap_or(self.root.header.uid)))
            }
        }
    }

    /// Makes the tree what it was at `snapshot`, which must be of a tree of the same blueprint. No
    /// node is halted, and no observer is told.
    pub fn restore(&mut self, snapshot: &Snapshot) {
        let reader = Reader {
            bytes: &snapshot.bytes,
            objects: snapshot.objects.iter(),
            timers: snapshot.timers.iter(),
            watches: snapshot.watches.iter(),
        };
        let mut state = State { status: Status::Idle, mode: Mode::Restoring(reader) };
        self.root.visit(&mut |child| {
            state.field(&mut child.header.status);
            state.status = child.status();
            child.node.state(&mut state);
        });
        let slots = &mut self.runtime.blackboard.slots;
        if let Mode::Restoring(reader) = &mut state.mode {
            slots.iter_mut().for_each(|slot| read_entry(reader, &snapshot.types, slot));
        }
        for watch in &snapshot.watches {
            if let Some(slot) = slots.get_mut(watch.entry.index()) {
                slot.version = slot.version.max(watch.sequence);
                slot.born = slot.version - watch.sequence;
            }
        }
        (self.ticked, self.unfinished) = (true, self.status() == Status::Running);
    }
}

const EMPTY: u128 = 0;
const REAL: u128 = 1;
const INT: u128 = 2;
const BOOL: u128 = 3;
const TEXT: u128 = 4;
const OBJECT: u128 = 5;

fn with_entries(mut writer: Writer, blackboard: &Blackboard) -> Snapshot {
    let mut types = Vec::new();
    // A key that was first named in a state since undone must leave no trace.
    let used = blackboard.slots.iter().rposition(|slot| slot.declared).map_or(0, |last| last + 1);
    for slot in &blackboard.slots[..used] {
        let fixed = slot.fixed.map(|fixed| {
            types.iter().position(|&known| known == fixed).unwrap_or_else(|| {
                types.push(fixed);
                types.len() - 1
            })
        });
        let (tag, number) = match &slot.value {
            None => (EMPTY, None),
            Some(Value::Real(real)) => (REAL, Some(real.to_number())),
            Some(Value::Int(int)) => (INT, Some(int.to_number())),
            Some(Value::Bool(truth)) => (BOOL, Some(truth.to_number())),
            Some(Value::Text(text)) => (TEXT, Some(text.len().to_number())),
            Some(Value::Object(_)) => (OBJECT, None),
        };
        writer.number(fixed.to_number() << 4 | u128::from(slot.declared) << 3 | tag);
        number.into_iter().for_each(|number| writer.number(number));
        match &slot.value {
            Some(Value::Text(text)) => writer.bytes.extend(text.as_bytes()),
            Some(object @ Value::Object(_)) => writer.objects.push(object.clone()),
            _ => {}
        }
    }
    let watches = writer.watches.iter().map(|&(entry, seen)| {
        let sequence = blackboard.slot(entry).map_or(0, |slot| slot.version - slot.born);
        // A sequence that only grows never comes back to what was seen, so its size is no matter.
        if writer.removable.iter().any(|removable| removable.is_none_or(|named| named == entry)) {
            Watch { entry, sequence, seen }
        } else {
            Watch { entry, sequence: 1, seen: (seen == sequence).into() }
        }
    });
    Snapshot {
        watches: watches.collect(),
        bytes: writer.bytes.into(),
        objects: writer.objects.into(),
        types: types.into(),
        timers: writer.timers.into(),
    }
}

fn read_entry(reader: &mut Reader<'_>, types: &[Type], slot: &mut Slot) {
    let header = reader.number();
    slot.declared = header & 8 != 0;
    slot.fixed = Option::<usize>::from_number(header >> 4).and_then(|at| types.get(at).copied());
    slot.value = match header & 7 {
        EMPTY if slot.value.is_none() => return,
        REAL => Some(Value::Real(Field::from_number(reader.number()))),
        INT => Some(Value::Int(Field::from_number(reader.number()))),
        BOOL => Some(Value::Bool(Field::from_number(reader.number()))),
        TEXT => {
            let length = usize::from_number(reader.number());
            let text = reader.bytes.split_off(..length).unwrap_or_default();
            if matches!(&slot.value, Some(Value::Text(same)) if same.as_bytes() == text) {
                return;
            }
            Some(Value::Text(String::from_utf8_lossy(text).into_owned()))
        }
        OBJECT => reader.objects.next().cloned(),
        _ => None,
    };
    slot.version += 1;
}
