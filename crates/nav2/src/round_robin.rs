//! Ticks children until one succeeds, and starts its next run at the child after that one.
//!
//! Up to Kilted, the first child follows the last. From Lyrical on, the end of the last child fails
//! the node, even if that child succeeded, unless `wrap_around` is true.

use tickwood::{
    Child, Context, Control, Definition, Diagnostic, Document, Input, NodeInfo, Port, Result,
    State, Status,
};

use crate::distro::{Distro, WRAP_AROUND, too_new, warning};

struct RoundRobin {
    /// `None` if it always wraps.
    wrap_around: Option<Input<bool>>,
    current: usize,
    failures: usize,
    /// In this tick.
    wraps: bool,
    skipped: usize,
}

pub(crate) fn definition() -> Definition {
    let port = Port::of::<Input<bool>>(WRAP_AROUND).with_default("false").with_description(
        "Whether the first child follows the last. Before Lyrical there is no port, and it does.",
    );
    let mut definition = Definition::control(vec![port], |setup| {
        let node = setup.node();
        let has_port = gives_port(node) || Distro::of(node).is_none_or(|it| it >= Distro::Lyrical);
        RoundRobin {
            wrap_around: has_port.then(|| setup.port(WRAP_AROUND)),
            current: 0,
            failures: 0,
            wraps: false,
            skipped: 0,
        }
    });
    definition.by_distro(check);
    definition
}

fn gives_port(node: NodeInfo<'_>) -> bool {
    node.attributes().iter().any(|it| it.name == WRAP_AROUND && !it.value.trim().is_empty())
}

/// Refuses the nodes whose rule neither the chosen release nor the files tell.
fn check(nodes: &[NodeInfo<'_>], document: &Document) -> Vec<Diagnostic> {
    let elements = document.trees().flat_map(|tree| tree.root.walk());
    let is_newest =
        elements.filter(|it| it.id == "RoundRobin").any(|it| it.attribute(WRAP_AROUND).is_some());
    let check = |&node: &NodeInfo<'_>| {
        if gives_port(node) {
            return too_new(node, WRAP_AROUND);
        }
        // Just one of the two signs must be there: together they contradict each other.
        if Distro::chosen(node).is_some() || node.is_v3() != is_newest {
            return None;
        }
        let message = format!(
            "`RoundRobin`{} depends on Nav2's release: after its last child it goes on with the \
             first up to kilted, but fails from lyrical on",
            if node.name() == node.id() { String::new() } else { format!(" `{}`", node.name()) },
        );
        let finding = match node.distro() {
            Some(unknown) => {
                warning(node, format!("{message}, and `{unknown}` is no known release"))
            }
            None => Diagnostic::error("nav2-release", message).at(node.span()),
        };
        Some(finding.with_help("give `--distro humble|jazzy|kilted|lyrical`, or set ROS_DISTRO"))
    };
    nodes.iter().filter_map(check).collect()
}

impl Control for RoundRobin {
    fn tick(&mut self, children: &mut [Child], cx: &mut Context) -> Result<Status> {
        self.wraps = match &mut self.wrap_around {
            Some(port) => port.try_get(cx)? == Some(&true),
            None => true,
        };
        cx.mark_running();
        self.skipped = 0;
        while self.failures + self.skipped < children.len() {
            let status = children[self.current].tick(cx)?;
            match status {
                Status::Running => return Ok(status),
                Status::Failure => self.failures += 1,
                Status::Skipped => self.skipped += 1,
                _ => {}
            }
            self.current = (self.current + 1) % children.len();
            if self.current == 0 && !self.wraps {
                break;
            }
            if status == Status::Success {
                self.failures = 0;
                return Child::halt_all(children, cx).map(|()| status);
            }
        }
        self.halt(children, cx)?;
        Child::halt_all(children, cx)?;
        Ok(if self.skipped == children.len() { Status::Skipped } else { Status::Failure })
    }

    fn halt(&mut self, _: &mut [Child], _: &mut Context) -> Result<()> {
        (self.current, self.failures) = (0, 0);
        Ok(())
    }

    fn state(&mut self, state: &mut State) {
        state.has_no_locals();
        state.field(&mut self.current);
        state.field(&mut self.failures);
        state.within_tick(&mut self.wraps);
        state.within_tick(&mut self.skipped);
    }
}
