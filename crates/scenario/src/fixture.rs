//! Everything that a scenario needs, built and checked before the first tick.

use std::collections::HashSet;
use std::sync::Arc;

use serde_saphyr::Spanned;
use tickwood::mock::Mocks;
use tickwood::{
    Assertion, Blackboard, Diagnostic, Diagnostics, Json, NodeInfo, Registry, ScopeId, Status,
    Tree, TreeBuilder, VirtualClock,
};

use crate::always::Always;
use crate::format::{Millis, MockSpec, Pattern, Table};
use crate::{Robot, Scenario};

const DEFAULT_LIMIT: Millis = Millis(10 * 60 * 1000);
const MAX_LIMIT: Millis = Millis(24 * 60 * 60 * 1000);

pub(crate) struct Fixture<'s> {
    pub(crate) scenario: Scenario<'s>,
    pub(crate) tree: Tree,
    pub(crate) robot: Option<Box<dyn Robot>>,
    pub(crate) limit: Millis,
    pub(crate) always: Option<Always>,
    pub(crate) at_end: Option<Assertion>,
    pub(crate) warnings: Vec<Diagnostic>,
}

impl<'s> Fixture<'s> {
    pub(crate) fn new(
        scenario: Scenario<'s>,
        registry: &Registry,
        builder: Option<&TreeBuilder>,
    ) -> Result<Self, Diagnostics> {
        let Scenario { suite, case } = scenario;
        let mut registry = registry.clone();
        let robot = scenario.robot(&mut registry)?;
        let mut mocked = registry.clone();
        let mut mocks = Mocks::new();
        mocks.extend(scenario.mocks().map(|(key, mock)| (key, mock.value.0.clone())));
        mocks.register(&mut mocked, &suite.document).map_err(|it| scenario.at_its_mock(it))?;
        let main = case.main.as_deref().or(suite.file.main.as_deref());
        let blueprint = mocked.load(&suite.document, main).map_err(|it| scenario.explain(it))?;
        let mut tree = match builder {
            Some(build) => build(&suite.document, &blueprint, Arc::new(VirtualClock::new()))
                .map_err(|why| suite.source.fault(&case.name, why))?,
            None => blueprint.instantiate().with_clock(VirtualClock::new()),
        };

        let mut warnings = blueprint.warnings().to_vec();
        let ignored = suite.mission.iter().flat_map(|mission| mission.warnings());
        warnings.extend(ignored.map(|text| Diagnostic::warning("ignored-parameter", text)));
        let unused = mocks.unused(&blueprint, &suite.document, &registry);
        warnings.extend(unused.into_iter().map(|warning| scenario.at_its_mock(warning)));
        warnings.extend(scenario.strays(&tree));

        let blackboard = tree.blackboard_mut();
        if let Some(mission) = &suite.mission {
            mission.prepare(blackboard).map_err(|why| suite.source.fault(&case.name, why))?;
        }
        let shared = suite.file.entries.iter().filter(|(key, _)| !case.entries.contains_key(*key));
        scenario.write(shared.chain(&case.entries), blackboard)?;
        let mut rehearsal = blackboard.clone();
        case.writes.iter().try_for_each(|write| scenario.write(&write.set, &mut rehearsal))?;

        let mut compile = |script: &Spanned<String>| {
            let compiled = Assertion::compile(&script.value, blackboard);
            compiled.map_err(|why| suite.source.fault(script, format!("in a script: {why}")))
        };
        let always = case.expect.always.as_ref().map(&mut compile).transpose()?.map(Always::new);
        let at_end = case.expect.script.as_ref().map(&mut compile).transpose()?;
        let faults = scenario.faulty_expectations(&tree);
        if !faults.is_empty() {
            return Err(faults);
        }
        let limit = case.limit.as_ref().map_or(DEFAULT_LIMIT, |limit| limit.value);
        Ok(Self { scenario, tree, robot, limit, always, at_end, warnings })
    }
}

impl Scenario<'_> {
    fn robot(self, registry: &mut Registry) -> Result<Option<Box<dyn Robot>>, Diagnostic> {
        let Self { suite, case } = self;
        let Some(mission) = &suite.mission else {
            let (expect, source) = (&case.expect, &suite.source);
            let needs_robot = (case.simulator.values().next().map(|it| source.place(it)))
                .or(expect.pose.as_ref().map(|it| source.place(it)))
                .or(expect.at_rest.as_ref().map(|it| source.place(it)));
            let fault =
                source.fault(&case.name, "there is no robot, as the file names no `mission`");
            return needs_robot.map_or(Ok(None), |place| Err(fault.at(&place)));
        };
        let mut changed = None;
        for (name, value) in &case.simulator {
            let set = changed.as_ref().unwrap_or(mission).with_parameter(name, value.value);
            changed = Some(set.map_err(|why| suite.source.fault(value, why))?);
        }
        let robot = changed.as_ref().unwrap_or(mission).robot(registry);
        robot.map(Some).map_err(|why| suite.source.fault(&case.name, why))
    }

    /// The file's, and then its own.
    fn mocks(&self) -> impl DoubleEndedIterator<Item = (&String, &Spanned<MockSpec>)> {
        self.suite.file.mocks.iter().chain(&self.case.mocks)
    }

    /// Points a finding at the mock that it names.
    fn at_its_mock(self, finding: Diagnostic) -> Diagnostic {
        let Self { suite, case } = self;
        match self.mocks().rfind(|(key, _)| finding.message.starts_with(&format!("mock `{key}`"))) {
            Some((_, mock)) => finding.at(&suite.source.place(mock)),
            None if finding.span.is_some() => finding,
            None => finding.at(&suite.source.place(&case.name)),
        }
    }

    fn explain(self, faults: Diagnostics) -> Diagnostics {
        let explain = |mut fault: Diagnostic| {
            if fault.code == "unknown-node" {
                fault.help.get_or_insert_with(|| format!("add it to `mocks` in {}", self.file()));
            }

            fault
        };
        self.suite.source.blame(&self.case.name, faults.into_iter().map(explain).collect())
    }

    pub(crate) fn write<'t>(
        self,
        entries: impl IntoIterator<Item = (&'t String, &'t Spanned<Json>)>,
        blackboard: &mut Blackboard,
    ) -> Result<(), Diagnostic> {
        entries.into_iter().try_for_each(|(key, value)| {
            let written = blackboard.set_from_file(key, &value.value);
            written.map_err(|why| self.suite.source.fault(value, why))
        })
    }

    /// Warnings about the scenario's own entries and mocks that the tree has no use for.
    fn strays(self, tree: &Tree) -> Vec<Diagnostic> {
        let Self { suite, case } = self;
        let (blackboard, expect) = (tree.blackboard(), &case.expect);
        let keys =
            || blackboard.entries().filter(|it| it.scope() == ScopeId::ROOT).map(|it| it.key());
        let written = case.writes.iter().map(|write| &write.set).chain([&case.entries]);
        let unset = expect.entries.iter().filter(|(_, expected)| expected.value.is_null());
        let entries = written.flat_map(Table::iter).chain(unset);
        let mut warnings: Vec<_> = entries
            .filter(|(key, _)| blackboard.find(ScopeId::ROOT, key).is_none())
            .map(|(key, value)| {
                Diagnostic::warning("unused-entry", format!("no node uses the entry `{key}`"))
                    .at(&suite.source.place(value))
                    .suggesting(key, keys())
            })
            .collect();

        // `Mocks::unused` has the IDs that no tree has. These are in a tree that does not run here.
        let ids: HashSet<_> = tree.blueprint().nodes().map(NodeInfo::id).collect();
        let elements = || suite.document.trees().flat_map(|tree| tree.root.walk());
        let is_elsewhere = |id: &str| !ids.contains(id) && elements().any(|it| it.id == id);
        warnings.extend(case.mocks.iter().filter(|(id, _)| is_elsewhere(id)).map(|(id, mock)| {
            Diagnostic::warning("unused-mock", format!("no node that can run has the ID `{id}`"))
                .at(&suite.source.place(mock))
        }));
        warnings
    }

    /// What could never be met, or never be broken.
    fn faulty_expectations(self, tree: &Tree) -> Diagnostics {
        let (source, expect) = (&self.suite.source, &self.case.expect);
        let too_long = self.case.limit.iter().filter(|limit| limit.value > MAX_LIMIT);
        let message = format!("the limit can be at most {MAX_LIMIT}, a day");
        let mut faults: Diagnostics = too_long.map(|limit| source.fault(limit, &message)).collect();
        match &expect.status {
            Some(status) if expect.error.is_some() => {
                faults.push(source.fault(status, "a run that ends in an `error` has no `status`"));
            }
            Some(status) if status.value == Status::Idle => {
                faults.push(source.fault(status, "a tree cannot return IDLE"));
            }
            _ => {}
        }
        let uncounted = expect.order.iter().chain(&expect.never).map(|pattern| (pattern, false));
        for (pattern, counts) in uncounted.chain(expect.count.iter().map(|it| (it, true))) {
            if pattern.value.times.is_some() != counts {
                let message = "each event under `count`, and no other, has `times`";
                faults.push(source.fault(pattern, message));
            }
            faults.extend(self.unmatchable(pattern, tree));
        }
        faults
    }

    fn unmatchable(self, pattern: &Spanned<Pattern>, tree: &Tree) -> Option<Diagnostic> {
        let Pattern { node: wanted, inputs, .. } = &pattern.value;
        let fault = |message: String| self.suite.source.fault(pattern, message);
        let nodes = || tree.blueprint().nodes();
        let meant: Vec<_> = nodes().filter(|&node| node.is_called(wanted)).collect();
        if meant.is_empty() {
            let names = nodes().flat_map(|node| [node.name(), node.id()]);
            let message = format!("no node has the name, ID or path `{wanted}`");
            return Some(fault(message).suggesting(wanted, names));
        }
        let ports =
            || meant.iter().flat_map(|&node| crate::recorder::inputs(node)).map(|it| it.name());
        let stray = inputs.keys().find(|input| ports().all(|port| port != *input))?;
        Some(fault(format!("`{wanted}` has no input `{stray}`")).suggesting(stray, ports()))
    }
}
