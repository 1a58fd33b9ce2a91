//! Children that can never run, counts that cannot be reached, reactive nodes that let two
//! actions overlap, and clean-ups that a halt cuts short.

use std::collections::{HashMap, HashSet};

use tickwood::xml::{Diagnostic, Document, Element, NodeKind, Span, TreeDef};
use tickwood::{Outcome, PortValue, Registry, limits};

use crate::endings::{Endings, count, result_that_moves_on};

/// What a parent needs to know of a branch.
#[derive(Clone, Copy)]
struct Summary<'d> {
    endings: Endings,
    /// A leaf in it that is, by all signs, an action that can take time.
    likely_action: Option<&'d Element>,
    /// A leaf in it that is not known to finish at once.
    possible_action: Option<&'d Element>,
    /// A node in it that needs more than one tick, by all signs.
    slow: Option<&'d Element>,
}

const UNKNOWN: Summary =
    Summary { endings: Endings::all(), likely_action: None, possible_action: None, slow: None };

/// The registered leaves that promise something about their timing, by their places.
#[derive(Default)]
pub(crate) struct Timing {
    /// They cannot be RUNNING.
    pub(crate) instant: HashSet<Span>,
    /// They can be RUNNING only until they first succeed, and so hold up nothing that has started.
    pub(crate) settling: HashSet<Span>,
}

pub(crate) fn check(document: &Document, registry: &Registry, timing: &Timing) -> Vec<Diagnostic> {
    Analysis::of(document, registry, timing).findings
}

/// Each node of `document` with each outcome that it can have, as far as the file alone tells:
/// a `ForceSuccess` cannot fail, and a user's leaf can do either.
pub fn possible_outcomes<'d>(
    document: &'d Document,
    registry: &Registry,
) -> Vec<(&'d Element, Outcome)> {
    Analysis::of(document, registry, &Timing::default()).outcomes
}

struct Analysis<'d, 'r> {
    document: &'d Document,
    registry: &'r Registry,
    timing: &'r Timing,
    trees: HashMap<&'d str, Summary<'d>>,
    findings: Vec<Diagnostic>,
    outcomes: Vec<(&'d Element, Outcome)>,
}

impl<'d, 'r> Analysis<'d, 'r> {
    /// Looks at each tree once, however often it is used.
    fn of(document: &'d Document, registry: &'r Registry, timing: &'r Timing) -> Self {
        let (trees, findings, outcomes) = Default::default();
        let mut analysis = Self { document, registry, timing, trees, findings, outcomes };
        for tree in document.trees() {
            analysis.tree(tree, 0);
        }
        analysis
    }

    fn tree(&mut self, tree: &'d TreeDef, depth: usize) -> Summary<'d> {
        if let Some(&summary) = self.trees.get(tree.id.as_str()) {
            return summary;
        }
        // The engine reports cycles and trees that are too deep. Here they only must not recurse.
        if depth > limits::DEPTH {
            return UNKNOWN;
        }
        self.trees.insert(&tree.id, UNKNOWN);
        let summary = self.node(&tree.root, depth);
        self.trees.insert(&tree.id, summary);
        summary
    }

    fn node(&mut self, node: &'d Element, depth: usize) -> Summary<'d> {
        let summary = if node.kind == Some(NodeKind::SubTree) {
            self.document.tree(&node.id).map_or(UNKNOWN, |tree| self.tree(tree, depth + 1))
        } else if node.children.is_empty() {
            self.leaf(node)
        } else {
            let mut children = Vec::with_capacity(node.children.len());
            for child in &node.children {
                children.push(self.node(child, depth + 1));
            }
            self.branch(node, &children)
        };
        let endings = summary.endings.with_preconditions(node);
        self.outcomes.extend(endings.outcomes().map(|outcome| (node, outcome)));
        Summary { endings, ..summary }
    }

    fn leaf(&self, leaf: &'d Element) -> Summary<'d> {
        let (kind, is_instant) = if self.registry.get(&leaf.id).is_some() {
            (Some(NodeKind::Action), self.timing.instant.contains(&leaf.span))
        } else {
            let kind = self.document.model(&leaf.id).map(|model| model.kind).or(leaf.kind);
            (kind, kind == Some(NodeKind::Condition) || is_named_as_instant(&leaf.id))
        };
        let possible_action = (!is_instant).then_some(leaf);
        let likely_action = possible_action.filter(|_| kind == Some(NodeKind::Action));
        let slow = likely_action;
        let likely_action = likely_action.filter(|_| !self.timing.settling.contains(&leaf.span));
        Summary { endings: Endings::of(leaf, &[]), likely_action, possible_action, slow }
    }

    fn branch(&mut self, node: &'d Element, children: &[Summary<'d>]) -> Summary<'d> {
        let endings: Vec<_> = children.iter().map(|child| child.endings).collect();
        self.findings.extend(unreachable_child(node, &endings));
        self.findings.extend(impossible_counts(node));
        self.findings.extend(overlap(node, children));
        self.findings.extend(cut_short(node, children));
        self.findings.extend(endless_clean_up(node, &endings));
        // Where nothing says what a leaf is, conditions come first and the action last.
        let last = children[1..].last().and_then(|child| child.possible_action);
        let last = last.filter(|leaf| !self.timing.settling.contains(&leaf.span));
        let yields = match node.id.as_str() {
            "AsyncSequence" | "AsyncFallback" | "SequenceWithMemory" => children.len() > 1,
            id => id == "Delay",
        };
        Summary {
            endings: Endings::of(node, &endings),
            likely_action: children.iter().rev().find_map(|child| child.likely_action).or(last),
            possible_action: children.iter().rev().find_map(|child| child.possible_action),
            slow: children.iter().find_map(|child| child.slow).or(yields.then_some(node)),
        }
    }
}

/// Models call every node with an effect an action, so the name is the only sign of a quick one.
fn is_named_as_instant(id: &str) -> bool {
    const PREFIXES: [&str; 8] = ["Are", "Check", "Get", "Has", "Is", "Log", "Print", "Set"];
    let starts_with_word = |word| {
        id.strip_prefix(word).is_some_and(|rest: &str| !rest.starts_with(char::is_lowercase))
    };
    id.ends_with("Condition") || PREFIXES.into_iter().any(starts_with_word)
}

fn unreachable_child(node: &Element, children: &[Endings]) -> Option<Diagnostic> {
    let never_gives = |index: usize, result: Endings| {
        let verb = if result == Endings::SUCCESS { "succeeds" } else { "fails" };
        let cause = &node.children[index];
        let reason = || format!("`{}` on line {} never {verb}", cause.id, cause.span.line());
        (!children[index].can_pass(result)).then(reason)
    };
    let (index, reason) = match node.id.as_str() {
        "IfThenElse" | "WhileDoElse" => [(1, Endings::SUCCESS), (2, Endings::FAILURE)]
            .into_iter()
            .find_map(|(index, result)| Some((index, never_gives(0, result)?)))?,
        "RecoveryNode" => (1, never_gives(0, Endings::FAILURE)?),
        id if count(node) == Some(0) => (0, format!("`{id}` runs it 0 times")),
        id => {
            let result = result_that_moves_on(id)?;
            (0..children.len()).find_map(|index| Some((index + 1, never_gives(index, result)?)))?
        }
    };
    let child = node.children.get(index)?;
    let has_followers = result_that_moves_on(&node.id).is_some() && index + 1 < children.len();
    let followers = if has_followers { " and the nodes after it" } else { "" };
    let message = format!("`{}`{followers} can never run: {reason}", child.id);
    Some(Diagnostic::warning("unreachable", message).at(&child.span))
}

/// Such a tree loads, as it does in BehaviorTree.CPP, and runs until it reaches the node.
fn impossible_counts(node: &Element) -> impl Iterator<Item = Diagnostic> {
    let ports: &[&str] = match node.id.as_str() {
        "Parallel" => &["success_count", "failure_count"],
        "ParallelAll" => &["max_failures"],
        _ => &[],
    };
    ports.iter().filter_map(|port| {
        let (wanted, children) = (node.attribute(port)?.value.trim(), node.children.len());
        (wanted.parse::<usize>().ok()? > children).then(|| {
            let message = format!("`{port}` is {wanted}, but `{}` has only {children}", node.id);
            let help = "ticking it is an error; -1 stands for all of its children";
            Diagnostic::warning("impossible-count", message).at(&node.span).with_help(help)
        })
    })
}

/// A reactive node halts a later child only after an earlier one has returned `RUNNING`.
fn overlap(node: &Element, children: &[Summary]) -> Option<Diagnostic> {
    if !matches!(node.id.as_str(), "ReactiveSequence" | "ReactiveFallback") {
        return None;
    }
    let mut rest = children.iter();
    let starts = rest.find_map(|child| child.likely_action)?;
    let runs = rest.rev().find_map(|child| child.possible_action)?;
    let (starts, runs) = (describe(starts, node), describe(runs, node));
    let message = format!("`{}` can start {starts} before it halts {runs}", node.id);
    let help = "both are then active for a moment; if they must not be, choose between them with \
                `WhileDoElse`, which halts first";
    Some(Diagnostic::warning("reactive-overlap", message).at(&node.span).with_help(help))
}

/// A halt gives the handler of a `TryCatch` one tick, and then halts it too.
fn cut_short(node: &Element, children: &[Summary]) -> Option<Diagnostic> {
    let port = node.attribute("catch_on_halt").filter(|_| node.id == "TryCatch")?;
    let is_off = port.value.trim().is_empty() || bool::parse(&port.value) == Ok(false);
    let slow = describe(children.last()?.slow.filter(|_| !is_off)?, node);
    let message = format!("a halt gives the handler one tick, in which {slow} cannot finish");
    let help = "it is started and halted at once; `Finally` lets a clean-up take many ticks";
    Some(Diagnostic::warning("cleanup-cut-short", message).at(&node.span).with_help(help))
}

/// Only a halt starts the timeout, so after work that has finished nothing would end it.
fn endless_clean_up(node: &Element, children: &[Endings]) -> Option<Diagnostic> {
    let ("Finally", [_, Endings::NEVER]) = (node.id.as_str(), children) else { return None };
    let clean_up = &node.children[1];
    let message = format!("the clean-up `{}` never ends", clean_up.id);
    let help = "the second child is the clean-up; `timeout` ends it only after a halt";
    Some(Diagnostic::warning("cleanup-never-ends", message).at(&clean_up.span).with_help(help))
}

/// Names `node` and its place, in a finding about `subject`.
fn describe(node: &Element, subject: &Element) -> String {
    let name = node.name();
    match (node.span.file(), node.span.line()) {
        (file, line) if file == subject.span.file() => format!("`{name}` (line {line})"),
        (file, line) => format!("`{name}` ({file}:{line})"),
    }
}
