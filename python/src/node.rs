//! Nodes whose hooks are Python's.
//!
//! A hook returns its result, or is a generator. `tickwood._nodes` makes generators of the rest.

use std::cell::Cell;
use std::sync::Arc;

use pyo3::exceptions::{PyStopIteration, PyTypeError};
use pyo3::types::PyTuple;
use pyo3::{IntoPyObjectExt, intern, prelude::*};
use tickwood::{
    Action, Child, Context, Control, Decorator, Definition, Leaf, Outcome, Promise, Result, Setup,
    State, Status,
};

use crate::arguments::Arguments;
use crate::child::{self, Lender};
use crate::error::raised;
use crate::keep::{Keeper, Kept};
use crate::memory::Memory;
use crate::parameter::{self, Parameter};
use crate::status;

/// What `tickwood._nodes` has made of a function or a class.
#[derive(FromPyObject)]
pub(crate) struct Spec<'py> {
    kind: String,
    description: String,
    parameters: Vec<parameter::Spec<'py>>,
    function: Option<Bound<'py, PyAny>>,
    build: Bound<'py, PyAny>,
    is_generator: bool,
    runs_between_ticks: bool,
}

thread_local!(static IS_HALTING: Cell<bool> = const { Cell::new(false) });

/// Whether this thread is in a node's clean-up, which a signal should not cut short.
#[pyfunction]
pub(crate) fn is_halting() -> bool {
    IS_HALTING.get()
}

#[inline]
fn spared_if<T>(is_clean_up: bool, work: impl FnOnce() -> T) -> T {
    if !is_clean_up {
        return work();
    }
    let outer = IS_HALTING.replace(true);
    let result = work();
    IS_HALTING.set(outer);
    result
}

/// What all nodes of one ID share.
struct Template {
    parameters: Vec<Arc<Parameter>>,
    /// Gives one node's hooks: its `tick`, and its `halt` and its [`Memory`]'s pair, or `None`.
    build: Kept,
    is_action: bool,
    is_condition: bool,
    is_generator: bool,
    runs_between_ticks: bool,
}

pub(crate) fn definition(spec: Spec<'_>, keeper: &Keeper) -> PyResult<Definition> {
    let (mut parameters, mut ports) = (Vec::new(), Vec::new());
    for parameter in spec.parameters {
        let (parameter, port) = Parameter::new(parameter, keeper)?;
        parameters.push(Arc::new(parameter));
        ports.extend(port);
    }
    let (is_action, is_condition) = (spec.kind == "action", spec.kind == "condition");
    let template = Arc::new(Template {
        parameters,
        build: keeper.keep(spec.build),
        is_action,
        is_condition,
        is_generator: spec.is_generator,
        runs_between_ticks: spec.runs_between_ticks,
    });
    let build = {
        let template = Arc::clone(&template);
        move |setup: &mut Setup| Node::new(&template, setup)
    };
    let mut definition = match (spec.kind.as_str(), spec.function.map(|it| keeper.keep(it))) {
        ("control", _) => Definition::try_control(ports, build),
        ("decorator", _) => Definition::try_decorator(ports, build),
        (_, None) => Definition::try_leaf(ports, build),
        (_, Some(function)) => Definition::action(ports, move |setup| Function {
            function: Arc::clone(&function),
            arguments: Arguments::bind(&template.parameters, setup),
            is_action,
            is_clean_up: setup.node().is_in_clean_up(),
        }),
    };
    if is_condition {
        definition.as_condition().promise(Promise::NeverRunning, |_| true);
    }
    definition.description(spec.description);
    Ok(definition)
}

/// A plain function as a leaf. It has no halt hook, so it cannot be RUNNING.
struct Function {
    function: Kept,
    arguments: Arguments,
    is_action: bool,
    is_clean_up: bool,
}

impl Action for Function {
    fn tick(&mut self, cx: &mut Context) -> Result<Outcome> {
        Python::attach(|py| {
            let arguments = self.arguments.read(py, None, cx)?;
            self.arguments.gate.open(cx.now());
            let result = spared_if(self.is_clean_up, || self.function.bind(py).call1(arguments));
            self.arguments.gate.close();
            let written = self.arguments.write(cx);
            let status = result.and_then(|result| status::of_result(&result, self.is_action));
            self.arguments.gate.pass_on_reason(*status.as_ref().unwrap_or(&Status::Idle), cx);
            Outcome::try_from(status.map_err(raised).and_then(|status| written.map(|()| status))?)
        })
    }
}

/// Any other node.
struct Node {
    template: Arc<Template>,
    tick: Kept,
    halt: Option<Kept>,
    memory: Option<Memory>,
    arguments: Arguments,
    lender: Arc<Lender>,
    generator: Option<Kept>,
    /// Whether Python was called, and has neither finished nor been halted.
    is_active: bool,
}

impl Node {
    fn new(template: &Arc<Template>, setup: &mut Setup) -> Result<Self> {
        let arguments = Arguments::bind(&template.parameters, setup);
        let keeper = &arguments.gate.place.keeper;
        let hooks = Python::attach(|py| -> PyResult<_> {
            // A constructor may build trees of its own.
            let hooks = Keeper::default().building(|| template.build.bind(py).call0())?;
            let (tick, halt, memory): (_, Option<_>, Option<(_, _)>) = hooks.extract()?;
            let memory =
                memory.map(|(save, restore)| Memory::new(keeper.keep(save), keeper.keep(restore)));
            Ok((keeper.keep(tick), halt.map(|halt| keeper.keep(halt)), memory))
        });
        let (tick, halt, memory) = hooks.map_err(raised)?;
        let (template, lender) = (Arc::clone(template), Lender::new(setup.node().path()));
        Ok(Self {
            template,
            tick,
            halt,
            memory,
            arguments,
            lender,
            generator: None,
            is_active: false,
        })
    }

    /// Runs Python code with working handles, and writes its outputs.
    fn call<T>(
        &mut self,
        children: &mut [Child],
        cx: &mut Context,
        hook: impl FnOnce() -> PyResult<T>,
    ) -> Result<T> {
        self.arguments.gate.open(cx.now());
        let is_clean_up = cx.node().is_in_clean_up();
        let result = self.lender.lend(children, cx, || spared_if(is_clean_up, hook));
        if !self.template.runs_between_ticks {
            self.arguments.gate.close();
        }
        let written = self.arguments.write(cx);
        let result = result?.map_err(raised)?;
        written.map(|()| result)
    }

    fn step(&mut self, children: &mut [Child], cx: &mut Context) -> Result<Status> {
        self.memory.as_mut().map_or(Ok(()), Memory::check)?;
        let status = Python::attach(|py| {
            let is_action = self.template.is_action;
            let generator = if let Some(generator) = self.generator.clone() {
                self.arguments.refresh(cx)?;
                generator
            } else {
                let first = self.child_handles(py, children.len(), cx).map_err(raised)?;
                let (arguments, tick) = (self.arguments.read(py, first, cx)?, self.tick.clone());
                self.is_active = true;
                let result = self.call(children, cx, || tick.bind(py).call1(arguments))?;
                if !self.template.is_generator {
                    return status::of_result(&result, is_action).map_err(raised);
                }
                self.generator.insert(self.arguments.gate.place.keeper.keep(result)).clone()
            };
            let status = self.call(children, cx, || resume(generator.bind(py), is_action))?;
            Ok(status.unwrap_or(Status::Running))
        })?;
        if self.template.is_condition {
            Outcome::try_from(status)?;
        }
        if status != Status::Running && status != Status::Idle {
            self.arguments.gate.pass_on_reason(status, cx);
            Python::attach(|_| self.end());
            Child::halt_all(children, cx)?;
        }
        Ok(status)
    }

    fn child_handles<'py>(
        &self,
        py: Python<'py>,
        count: usize,
        cx: &Context,
    ) -> PyResult<Option<Bound<'py, PyAny>>> {
        let child = |index| child::Child { lender: Arc::clone(&self.lender), index };
        match cx.node().kind() {
            tickwood::NodeKind::Control => {
                PyTuple::new(py, (0..count).map(child))?.into_bound_py_any(py).map(Some)
            }
            tickwood::NodeKind::Decorator => child(0).into_bound_py_any(py).map(Some),
            _ => Ok(None),
        }
    }

    fn end(&mut self) {
        (self.is_active, self.generator) = (false, None);
        self.arguments.revoke();
    }
}

/// The generator's result, once it has one.
fn resume(generator: &Bound<'_, PyAny>, is_action: bool) -> PyResult<Option<Status>> {
    let py = generator.py();
    match generator.call_method0(intern!(py, "__next__")) {
        Ok(it) if it.is_none() || status::of_member(&it)? == Some(Status::Running) => Ok(None),
        Ok(it) => Err(PyTypeError::new_err(format!(
            "the node yielded {:.80}, but each `yield` is RUNNING; give a result with `return`",
            it.repr()?.to_string()
        ))),
        Err(end) if end.is_instance_of::<PyStopIteration>(py) => {
            match status::of_result(&end.value(py).getattr(intern!(py, "value"))?, is_action)? {
                Status::Running => {
                    Err(PyTypeError::new_err("the node has ended, but with RUNNING"))
                }
                status => Ok(Some(status)),
            }
        }
        Err(error) => Err(error),
    }
}

impl Leaf for Node {
    fn tick(&mut self, cx: &mut Context) -> Result<Status> {
        // Like a `StatefulAction`, a finished generator starts again only after a reset.
        if self.template.is_generator && cx.status().is_finished() {
            return Ok(cx.status());
        }
        self.step(&mut [], cx)
    }

    fn halt(&mut self, cx: &mut Context) -> Result<()> {
        Control::halt(self, &mut [], cx)
    }

    fn state(&mut self, state: &mut State) {
        Control::state(self, state);
    }
}

impl Control for Node {
    fn tick(&mut self, children: &mut [Child], cx: &mut Context) -> Result<Status> {
        cx.mark_running();
        let status = self.step(children, cx)?;
        if status == Status::Skipped {
            cx.set_status(Status::Idle);
        }
        Ok(status)
    }

    fn halt(&mut self, children: &mut [Child], cx: &mut Context) -> Result<()> {
        if !self.is_active {
            return Ok(());
        }
        self.arguments.gate.note_halt();
        let stop = |py: Python<'_>| {
            let closed = self.generator.take().map_or(Ok(()), |generator| {
                let close = || generator.call_method0(py, intern!(py, "close")).map(drop);
                self.call(children, cx, close)
            });
            let halted = (self.halt.clone())
                .map_or(Ok(()), |halt| self.call(children, cx, || halt.call0(py).map(drop)));
            self.end();
            closed.and(halted)
        };
        spared_if(true, || Python::attach(stop))
    }

    /// A generator cannot be saved, so after a resume every node starts again.
    fn state(&mut self, state: &mut State) {
        self.memory.iter_mut().for_each(|memory| memory.list(state));
        state.unknown();
    }
}

impl Decorator for Node {
    fn tick(&mut self, child: &mut Child, cx: &mut Context) -> Result<Status> {
        Control::tick(self, std::slice::from_mut(child), cx)
    }

    fn halt(&mut self, child: &mut Child, cx: &mut Context) -> Result<()> {
        Control::halt(self, std::slice::from_mut(child), cx)
    }

    fn state(&mut self, state: &mut State) {
        Control::state(self, state);
    }
}
