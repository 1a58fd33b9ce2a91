//! What nodes remember between ticks.

use std::time::Duration;

use crate::{EntryId, Json, NodeId, Object, PortValue, Status, Value};

/// Collects or restores what a node remembers between ticks, so that a tree's state can be
/// [saved](crate::Tree::snapshot), compared and brought back. [Checkpoints](crate::Checkpoints)
/// keep the same list.
///
/// A node's `state` hook lists its fields once, and that list serves both directions. Leave out
/// ports, and whatever only saves time. What is listed may depend on the fields listed before it.
/// A control or a decorator can [derive](derive@crate::Ports) the list with `#[state]`.
///
/// ```
/// # struct Patrol { lap: u32, rest_until: Option<std::time::Duration> }
/// # impl Patrol {
/// fn state(&mut self, state: &mut tickwood::State) {
///     state.field(&mut self.lap);
///     state.timer(&mut self.rest_until);
/// }
/// # }
/// ```
#[derive(Debug)]
pub struct State<'a> {
    pub(crate) status: Status,
    pub(crate) mode: Mode<'a>,
    /// Whether the tick is paused below this node.
    pub(crate) is_within_tick: bool,
    /// Whether the fields go to a checkpoint, or come from one.
    pub(crate) is_checkpoint: bool,
    /// Why a value of a checkpoint cannot be read.
    pub(crate) fault: Option<String>,
    pub(crate) said: Said,
}

#[derive(Debug)]
pub(crate) enum Mode<'a> {
    Saving(Writer),
    Restoring(Reader<'a>),
}

#[derive(Debug, Default)]
pub(crate) struct Writer {
    pub(crate) bytes: Vec<u8>,
    pub(crate) objects: Vec<Value>,
    pub(crate) timers: Vec<Duration>,
    /// Each watched entry, with the sequence number that its watcher last saw.
    pub(crate) watches: Vec<(EntryId, u64)>,
    /// The entries that a node may remove; `None` stands for any.
    pub(crate) removable: Vec<Option<EntryId>>,
}

/// What the node that is being saved has said of itself.
#[derive(Debug, Default)]
pub(crate) struct Said {
    pub(crate) ignores_own_status: bool,
    pub(crate) ignores_children: bool,
    pub(crate) has_no_locals: bool,
    pub(crate) is_unknown: bool,
}

/// Where a leaf has [paused](crate::Context::pause) the tick.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) enum Pause {
    #[default]
    None,
    At(NodeId),
    /// In a halt, or for a second time. No snapshot can tell where the tick stood.
    Lost,
}

impl Writer {
    /// Appends seven bits a byte, so that the usual small number takes one.
    pub(crate) fn number(&mut self, mut number: u128) {
        while number >= 0x80 {
            self.bytes.push(number as u8 | 0x80);
            number >>= 7;
        }
        self.bytes.push(number as u8);
    }
}

#[derive(Debug)]
pub(crate) struct Reader<'a> {
    pub(crate) bytes: &'a [u8],
    pub(crate) objects: std::slice::Iter<'a, Value>,
    pub(crate) timers: std::slice::Iter<'a, Duration>,
    pub(crate) watches: std::slice::Iter<'a, Watch>,
}

impl<'a> Reader<'a> {
    pub(crate) fn of(
        bytes: &'a [u8],
        objects: &'a [Value],
        timers: &'a [Duration],
        watches: &'a [Watch],
    ) -> Self {
        Self { bytes, objects: objects.iter(), timers: timers.iter(), watches: watches.iter() }
    }

    pub(crate) fn number(&mut self) -> u128 {
        let mut number = 0;
        for shift in (0..128).step_by(7) {
            let byte = self.bytes.split_off_first().map_or(0, |byte| *byte);
            number |= u128::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                break;
            }
        }
        number
    }
}

/// The sequence number of a watched entry, and the one that its watcher last saw.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Watch {
    pub(crate) entry: EntryId,
    pub(crate) sequence: u64,
    pub(crate) seen: u64,
}

impl Watch {
    /// For a node alone, which reads only what it saw.
    pub(crate) fn having_seen(seen: u64) -> Self {
        Self { entry: EntryId(0), sequence: 0, seen }
    }
}

impl<'a> State<'a> {
    pub(crate) fn new(mode: Mode<'a>) -> Self {
        let (status, is_within_tick, is_checkpoint, fault, said) = Default::default();
        Self { status, mode, is_within_tick, is_checkpoint, fault, said }
    }

    pub(crate) fn into_writer(self) -> Writer {
        if let Mode::Saving(writer) = self.mode { writer } else { Writer::default() }
    }

    /// The node's status. A node that starts afresh when IDLE should then forget its fields before
    /// it lists them, so that equal states look equal.
    pub fn status(&self) -> Status {
        self.status
    }

    /// Whether the listed fields are being set, and not read.
    pub fn is_restoring(&self) -> bool {
        matches!(self.mode, Mode::Restoring(_))
    }

    /// Lists a number, a flag or the like.
    pub fn field<T: Field>(&mut self, field: &mut T) {
        match &mut self.mode {
            Mode::Saving(writer) => writer.number(field.to_number()),
            Mode::Restoring(reader) => *field = T::from_number(reader.number()),
        }
    }

    /// Lists a field that each tick sets anew, and so matters only while a child is being ticked.
    pub fn within_tick<T: Field>(&mut self, field: &mut T) {
        if self.is_within_tick {
            self.field(field);
        }
    }

    /// Says that when a child's tick returns, this node's needs nothing but what is listed, the
    /// children's statuses and which child it was. Verification then merges equal states in the
    /// middle of a tick too, which makes it much faster.
    pub fn has_no_locals(&mut self) {
        self.said.has_no_locals = true;
    }

    /// Lists a larger value. Two are equal if their JSON forms are, and a checkpoint keeps that form.
    pub fn value<T: PortValue>(&mut self, value: &mut T) {
        match &mut self.mode {
            Mode::Saving(writer) => writer.objects.push(Value::Object(Object::new(value.clone()))),
            Mode::Restoring(reader) => {
                let saved = reader.objects.next();
                if let Some(saved) = saved.and_then(Value::downcast_ref) {
                    value.clone_from(saved);
                } else if let Some(json) = saved.and_then(Value::downcast_ref::<Json>) {
                    self.fault =
                        T::from_json(json).map(|read| *value = read).err().or(self.fault.take());
                }
            }
        }
    }

    /// Lists a deadline on the tree's clock. Verification moves it to try every timing, so the node
    /// must set it to the present plus some length, and only ever ask whether it has come.
    pub fn timer(&mut self, deadline: &mut Option<Duration>) {
        let mut is_set = deadline.is_some();
        self.field(&mut is_set);
        match &mut self.mode {
            Mode::Saving(writer) => writer.timers.extend(*deadline),
            Mode::Restoring(reader) => {
                *deadline = is_set.then(|| reader.timers.next().copied()).flatten();
            }
        }
    }

    /// Lists the [sequence number](crate::Entry::sequence) that the node last saw on `entry`. Only
    /// whether it is still the entry's is sure to be kept.
    pub fn seen(&mut self, entry: EntryId, sequence: &mut u64) {
        match &mut self.mode {
            Mode::Saving(writer) => writer.watches.push((entry, *sequence)),
            Mode::Restoring(reader) => {
                *sequence = reader.watches.next().map_or(0, |watch| watch.seen)
            }
        }
    }

    /// Says that this leaf ticks alike in every status, and that halting it does nothing.
    pub fn ignores_own_status(&mut self) {
        self.said.ignores_own_status = true;
    }

    /// Says that this node never asks for a child's status. If the child ignores it too, a snapshot
    /// has it as IDLE, so that fewer states differ.
    pub fn ignores_statuses_of_children(&mut self) {
        self.said.ignores_children = true;
    }

    /// Says that the node has state that it does not list. The tree then has no snapshot. After a
    /// resume, a node that was RUNNING starts again, with whatever it did list.
    pub fn unknown(&mut self) {
        self.said.is_unknown = true;
    }

    /// Says that the node removes `entry`, or else any entry, which restarts its sequence.
    pub(crate) fn may_unset(&mut self, entry: Option<EntryId>) {
        if let Mode::Saving(writer) = &mut self.mode {
            writer.removable.push(entry);
        }
    }
}

/// A small value that [`State::field`] takes.
pub trait Field {
    /// A number below 2¹²⁰ that no other value of this type has. Small ones take less room.
    fn to_number(&self) -> u128;

    /// The value for which [`Field::to_number`] gave `number`.
    fn from_number(number: u128) -> Self;
}

macro_rules! fields {
    ($($type:ty: |$value:ident| $to:expr, |$number:ident| $from:expr;)*) => {$(
        impl Field for $type {
            fn to_number(&self) -> u128 {
                let $value = *self;
                $to
            }

            fn from_number($number: u128) -> Self {
                $from
            }
        }
    )*};
}

fields! {
    bool: |flag| flag.into(), |number| number != 0;
    u32: |count| count.into(), |number| number as u32;
    u64: |count| count.into(), |number| number as u64;
    usize: |count| count as u128, |number| number as usize;
    i32: |int| int.cast_unsigned().into(), |number| number as i32;
    i64: |int| int.cast_unsigned().into(), |number| number as i64;
    // The low bytes of a round number are zero.
    f64: |real| real.to_bits().swap_bytes().into(), |number| f64::from_bits((number as u64).swap_bytes());
    Status: |status| status as u128, |number| Status::ALL.get(number as usize).copied().unwrap_or_default();
    Duration: |length| length.as_nanos(), |number| Duration::from_nanos_u128(number.min(Duration::MAX.as_nanos()));
}

impl<T: Field> Field for Option<T> {
    fn to_number(&self) -> u128 {
        self.as_ref().map_or(0, |value| value.to_number() + 1)
    }

    fn from_number(number: u128) -> Self {
        number.checked_sub(1).map(T::from_number)
    }
}
