//! Ports that carry scripts.

use std::hint::cold_path;

use super::{Input, Port, PortField, Role, Setup};
use crate::{
    Context, Direction, ErrorKind, Result, Script,
    node::{Header, Runtime},
    script::Plain,
    structure::Bound,
};

/// A port that holds a script. A literal is compiled at load, and the text of an entry whenever it
/// has changed.
#[derive(Debug)]
pub struct Code(Source);

#[derive(Debug)]
enum Source {
    Literal(Script),
    Entry(Box<FromEntry>),
}

#[derive(Debug)]
struct FromEntry {
    text: Input<String>,
    compiled: Option<Script>,
}

impl FromEntry {
    #[inline(never)]
    fn script(&mut self, runtime: &mut Runtime, header: &mut Header) -> Result<&Script> {
        let cx = &mut Context::new(runtime, header);
        let text = self.text.get(cx)?;
        let script = match self.compiled.take().filter(|script| script.text() == text) {
            Some(unchanged) => unchanged,
            None => {
                let scope = cx.node().scope();
                Script::compile(text, cx.blackboard_mut(), scope)
                    .map_err(|why| crate::Error::from(ErrorKind::Syntax(why)).in_script(text))?
            }
        };
        Ok(self.compiled.insert(script))
    }
}

impl Code {
    #[inline(always)]
    fn script(&mut self, cx: &mut Context) -> Result<&Script> {
        match &mut self.0 {
            Source::Literal(script) => Ok(script),
            Source::Entry(entry) => {
                cold_path();
                entry.script(cx.runtime, cx.header)
            }
        }
    }

    /// Runs the script for its assignments.
    ///
    /// # Errors
    /// The port cannot be read, or the script does not parse or fails.
    #[inline(always)]
    pub fn run(&mut self, cx: &mut Context) -> Result<()> {
        self.script(cx)?.run(cx.blackboard_mut())
    }

    /// Runs the script, and tells whether its last statement is true.
    ///
    /// # Errors
    /// As [`Code::run`].
    #[inline(always)]
    pub fn holds(&mut self, cx: &mut Context) -> Result<bool> {
        self.script(cx)?.holds(cx.blackboard_mut())
    }

    pub(crate) fn plain(&self) -> Option<&Plain> {
        if let Source::Literal(script) = &self.0 { script.plain() } else { None }
    }
}

impl PortField for Code {
    fn port(name: &str) -> Port {
        Port { role: Role::Code, ..Port::typed::<String>(name, Direction::Input) }
    }

    fn bind(setup: &mut Setup, name: &str) -> Self {
        Self(match setup.bound(name).1 {
            Bound::Script(script) => Source::Literal(script.clone()),
            _ => Source::Entry(Box::new(FromEntry { text: setup.port(name), compiled: None })),
        })
    }
}
