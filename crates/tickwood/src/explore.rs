//! What a verifier needs to explore a tree: snapshots of its whole state, and pauses within a tick.

use std::{
    hash::{Hash, Hasher},
    time::Duration,
};

use crate::{
    Blackboard, Child, Context, EntryId, Error, ErrorKind, Field, NodeId, NodeInfo, Result, State,
    Status, Tree, Value,
    blackboard::Slot,
    state::{Mode, Pause, Reader, Watch, Writer},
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

impl Context<'_> {
    /// An error that ends the tick at this leaf, for a tool that explores a tree. Like any other it
    /// halts the tree, unless that [allows pauses](crate::Tree::allowing_pauses). Then a
    /// [snapshot](crate::Tree::snapshot) tells where the tick stood, and only
    /// [`Tree::restore`](crate::Tree::restore) makes the tree fit to tick again.
    pub fn pause(&mut self) -> Error {
        self.runtime.pause = match self.runtime.pause {
            Pause::None => Pause::At(self.header.uid),
            _ => Pause::Lost,
        };
        ErrorKind::Paused.into()
    }
}

impl Tree {
    /// Lets a leaf [pause](crate::Context::pause) a tick without halting the tree. That leaves its
    /// running nodes running, so it is only for trees whose leaves are stand-ins.
    #[must_use]
    pub fn allowing_pauses(mut self) -> Self {
        self.runtime.is_explored = true;
        self
    }

    /// Saves the state of every node, and every entry. After a [pause](crate::Context::pause) the
    /// snapshot also has the place in the tick; it can then be compared. It can be restored and
    /// ticked only if the nodes above the leaf [resume there](crate::Promise::ResumesAtChild).
    ///
    /// # Errors
    /// A node does not list its [`State`], or one above a pause may [have locals](State::has_no_locals).
    pub fn snapshot(&mut self) -> Result<Snapshot> {
        let bytes = Vec::with_capacity(2 * self.blueprint().nodes().len() + 64);
        let mut writer = Writer { bytes, ..Writer::default() };
        let paused = match self.runtime.pause {
            Pause::None => None,
            Pause::At(leaf) => Some(self.runtime.structure.info(leaf)),
            Pause::Lost => return Err(Error::other("the tick was paused in a halt")),
        };
        writer.number(paused.map_or(0, |leaf| leaf.uid().get().into()));
        writer.number(self.ending.to_number());
        let mut above = ancestors(paused);
        let mut state = State::new(Mode::Saving(writer));
        match (save(&mut self.root, false, &mut above, &mut state), state.mode) {
            (Ok(()), Mode::Saving(writer)) => Ok(with_entries(writer, self.blackboard())),
            (opaque, _) => {
                let error = Error::other("the node does not list its state");
                Err(self.runtime.place(error, opaque.err().unwrap_or(NodeId::ROOT)))
            }
        }
    }

    /// Makes the tree what it was at `snapshot`, which must be of a tree of the same blueprint. No
    /// node is halted, and no observer is told.
    pub fn restore(&mut self, snapshot: &Snapshot) {
        self.runtime.pause = Pause::None;
        let mut reader =
            Reader::of(&snapshot.bytes, &snapshot.objects, &snapshot.timers, &snapshot.watches);
        let mut above = ancestors(self.blueprint.node(Field::from_number(reader.number())));
        self.ending = Field::from_number(reader.number());
        let mut state = State::new(Mode::Restoring(reader));
        restore(&mut self.root, &mut above, &mut state);
        let Blackboard { slots, writes, .. } = &mut self.runtime.blackboard;
        if let Mode::Restoring(reader) = &mut state.mode {
            for (slot, entry) in slots.iter_mut().zip((0..).map(EntryId)) {
                if read_entry(reader, &snapshot.types, slot) {
                    slot.touch(entry, writes);
                }
            }
        }
        for watch in &snapshot.watches {
            if let Some(slot) = slots.get_mut(watch.entry.index()) {
                slot.version = slot.version.max(watch.sequence);
                slot.born = slot.version - watch.sequence;
            }
        }
        self.find_clean_ups();
        (self.ticked, self.unfinished) = (true, self.status() == Status::Running);
    }
}

/// Outermost last.
fn ancestors(node: Option<NodeInfo<'_>>) -> Vec<NodeId> {
    std::iter::successors(node, |node| node.parent()).skip(1).map(NodeInfo::uid).collect()
}

/// Splits `children` into rows of stateless leaves, which are copied in one go, and single others.
fn rows(children: &mut [Child]) -> impl Iterator<Item = &mut [Child]> {
    children.chunk_by_mut(|one, next| one.header.is_stateless && next.header.is_stateless)
}

/// Saves `child` and all below it, or names a node that has unknown state. `above_pause` holds
/// the nodes in whose ticks the pause lies, outermost last.
fn save(
    child: &mut Child,
    parent_ignores_it: bool,
    above_pause: &mut Vec<NodeId>,
    state: &mut State,
) -> Result<(), NodeId> {
    let Mode::Saving(writer) = &mut state.mode else { return Ok(()) };
    let place = writer.bytes.len();
    writer.bytes.push(child.status() as u8);
    state.is_within_tick = above_pause.pop_if(|uid| *uid == child.header.uid).is_some();
    state.status = child.status();
    child.node.state(state);
    let said = std::mem::take(&mut state.said);
    if said.is_unknown || state.is_within_tick && !said.has_no_locals {
        return Err(child.header.uid);
    }
    if parent_ignores_it
        && said.ignores_own_status
        && !child.has_guards()
        && let Mode::Saving(writer) = &mut state.mode
    {
        writer.bytes[place] = Status::Idle as u8;
    }
    for row in rows(child.node.children()) {
        if row[0].header.is_stateless
            && !said.ignores_children
            && let Mode::Saving(writer) = &mut state.mode
        {
            writer.bytes.extend(row.iter().map(|leaf| leaf.status() as u8));
        } else {
            row.iter_mut()
                .try_for_each(|it| save(it, said.ignores_children, above_pause, state))?;
        }
    }
    Ok(())
}

/// Reads what [`save`] wrote.
fn restore(child: &mut Child, above_pause: &mut Vec<NodeId>, state: &mut State) {
    state.field(&mut child.header.status);
    state.is_within_tick = above_pause.pop_if(|uid| *uid == child.header.uid).is_some();
    state.status = child.status();
    child.node.state(state);
    for row in rows(child.node.children()) {
        if row[0].header.is_stateless
            && let Mode::Restoring(reader) = &mut state.mode
        {
            let statuses = reader.bytes.split_off(..row.len()).unwrap_or_default();
            for (leaf, &status) in row.iter_mut().zip(statuses) {
                leaf.header.status = Field::from_number(status.into());
            }
        } else {
            restore(&mut row[0], above_pause, state);
        }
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
        let (tag, number) = match &*slot.value {
            None => (EMPTY, None),
            Some(Value::Real(real)) => (REAL, Some(real.to_number())),
            Some(Value::Int(int)) => (INT, Some(int.to_number())),
            Some(Value::Bool(truth)) => (BOOL, Some(truth.to_number())),
            Some(Value::Text(text)) => (TEXT, Some(text.len().to_number())),
            Some(Value::Object(_)) => (OBJECT, None),
        };
        writer.number(fixed.to_number() << 4 | u128::from(slot.declared) << 3 | tag);
        number.into_iter().for_each(|number| writer.number(number));
        match &*slot.value {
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

/// Tells whether the value may have changed.
fn read_entry(reader: &mut Reader<'_>, types: &[Type], slot: &mut Slot) -> bool {
    let header = reader.number();
    slot.declared = header & 8 != 0;
    slot.fixed = Option::<usize>::from_number(header >> 4).and_then(|at| types.get(at).copied());
    let value = match header & 7 {
        EMPTY if slot.value.is_none() => return false,
        REAL => Some(Value::Real(Field::from_number(reader.number()))),
        INT => Some(Value::Int(Field::from_number(reader.number()))),
        BOOL => Some(Value::Bool(Field::from_number(reader.number()))),
        TEXT => {
            let length = usize::from_number(reader.number());
            let text = reader.bytes.split_off(..length).unwrap_or_default();
            if matches!(&*slot.value, Some(Value::Text(same)) if same.as_bytes() == text) {
                return false;
            }
            Some(Value::Text(String::from_utf8_lossy(text).into_owned()))
        }
        OBJECT => reader.objects.next().cloned(),
        _ => None,
    };
    slot.value.set(value);
    true
}
