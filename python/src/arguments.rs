//! One node's ports, as the arguments of its hook.

use std::sync::Arc;

use pyo3::prelude::*;
use pyo3::types::PyTuple;
use tickwood::{Context, DynamicPort, Json, Result, Setup};

use crate::error::raised;
use crate::handle::{Gate, Place, Slot};
use crate::keep::Keeper;
use crate::parameter::{Parameter, Role};

struct Argument {
    parameter: Arc<Parameter>,
    port: DynamicPort,
    /// Made at its first use.
    handle: Option<(Arc<Slot>, Py<PyAny>)>,
}

pub(crate) struct Arguments {
    arguments: Box<[Argument]>,
    pub(crate) gate: Arc<Gate>,
}

impl Arguments {
    pub(crate) fn bind(parameters: &[Arc<Parameter>], setup: &mut Setup) -> Self {
        let place = Place {
            name: setup.node().name().to_owned(),
            path: setup.node().path(),
            waker: setup.handle().waker(),
            keeper: Keeper::of_new_tree(),
        };
        let bind = |parameter: &Arc<Parameter>| Argument {
            parameter: Arc::clone(parameter),
            port: parameter.bind(setup),
            handle: None,
        };
        Self {
            arguments: parameters.iter().map(bind).collect(),
            gate: Gate::new(place.into()).into(),
        }
    }

    /// Makes the handles that were given out useless for good.
    pub(crate) fn revoke(&mut self) {
        self.gate.close();
        self.gate = Gate::new(Arc::clone(&self.gate.place)).into();
        for (slot, _) in self.arguments.iter_mut().filter_map(|it| it.handle.take()) {
            slot.fill(None);
        }
    }

    /// Reads the ports. `first` goes before them.
    #[inline]
    pub(crate) fn read<'py>(
        &mut self,
        py: Python<'py>,
        first: Option<Bound<'py, PyAny>>,
        cx: &Context,
    ) -> Result<Bound<'py, PyTuple>> {
        let read = |argument: &mut Argument| argument.read(py, &self.gate, cx);
        // The usual counts need no list in between.
        let tuple = match (first, &mut *self.arguments) {
            (None, [a]) => PyTuple::new(py, [read(a)?]),
            (None, [a, b]) => PyTuple::new(py, [read(a)?, read(b)?]),
            (None, [a, b, c]) => PyTuple::new(py, [read(a)?, read(b)?, read(c)?]),
            (first, all) => {
                let all = first.map(Ok).into_iter().chain(all.iter_mut().map(read));
                PyTuple::new(py, all.collect::<Result<Vec<_>>>()?)
            }
        };
        tuple.map_err(raised)
    }

    /// Writes what the hook has set.
    #[inline]
    pub(crate) fn write(&mut self, cx: &mut Context) -> Result<()> {
        let mut first = Ok(());
        for Argument { port, handle, .. } in &self.arguments {
            if let Some(value) = handle.as_ref().and_then(|(slot, _)| slot.take_written()) {
                first = first.and(match (value.downcast_ref(), port.entry()) {
                    (Some(null @ Json::Null), Some(entry)) => {
                        cx.blackboard_mut().set_json(entry, null)
                    }
                    _ => port.set(cx, value),
                });
            }
        }
        first
    }

    /// Brings the handles of a run up to date.
    pub(crate) fn refresh(&mut self, cx: &mut Context) -> Result<()> {
        self.write(cx)?;
        self.arguments.iter_mut().try_for_each(|argument| argument.refresh(cx))
    }
}

impl Argument {
    #[inline]
    fn read<'py>(
        &mut self,
        py: Python<'py>,
        gate: &Arc<Gate>,
        cx: &Context,
    ) -> Result<Bound<'py, PyAny>> {
        if self.parameter.role == Role::Value {
            return match (self.port.try_get(cx)?, &self.parameter.default) {
                (Some(value), _) => self.parameter.to_python(py, value).map_err(raised),
                (None, Some(default)) => Ok(default.bind(py).clone()),
                (None, None) => Err(self.port.absence(cx)),
            };
        }
        let (_, handle) = match &mut self.handle {
            Some(made) => made,
            empty => {
                let slot = Slot::new(Arc::clone(&self.parameter), Arc::clone(gate));
                let handle = slot.handle(py).map_err(raised)?;
                empty.insert((slot, handle))
            }
        };
        let handle = handle.bind(py).clone();
        self.refresh(cx).map(|()| handle)
    }

    #[inline]
    fn refresh(&mut self, cx: &Context) -> Result<()> {
        if let (Role::Input | Role::InOut, Some((slot, _))) = (self.parameter.role, &self.handle) {
            slot.fill(self.port.try_get(cx)?.cloned());
        }
        Ok(())
    }
}
