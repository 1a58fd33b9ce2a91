//! `check`, `verify` and scenarios.

use std::path::PathBuf;

use pyo3::exceptions::{PyIndexError, PyValueError};
use pyo3::prelude::*;
use tickwood::Json;
use tickwood_check::Checker;
use tickwood_scenario::Coverage;
use tickwood_verify::{Options, Verdict, as_typed};

use crate::error::{Finding, findings, load_error, other};
use crate::registry::{MockSource, Registry, Trees};
use crate::run::seconds;
use crate::{gil, logging};

#[pyfunction]
pub(crate) fn check(registry: &Registry, trees: &Trees, given: Vec<String>) -> Vec<Finding> {
    let registry = registry.all();
    findings(given.into_iter().fold(Checker::new(&registry), Checker::given).check(&trees.0).iter())
}

/// The options of [`verify`]. Lists of values are JSON.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub(crate) struct Question {
    tree: Option<String>,
    invariants: Vec<String>,
    exclusive: Vec<Vec<String>>,
    only_after: Vec<(String, String)>,
    initial: Vec<(String, String)>,
    inputs: Vec<(String, String)>,
    outputs: Vec<(String, String)>,
    mocks: Option<MockSource>,
    restart: bool,
    max_states: Option<usize>,
    max_time: Option<f64>,
}

/// The verdict, its reason, the mocks of a counterexample as JSON, the assumptions and the warnings.
type Answer = (&'static str, String, Option<String>, Vec<String>, Vec<Finding>);

#[pyfunction]
pub(crate) fn verify(registry: &Registry, trees: &Trees, question: Question) -> PyResult<Answer> {
    let values = |lists: Vec<(String, String)>| -> PyResult<Vec<(String, Vec<Json>)>> {
        let read = |(key, list): (String, String)| Ok((key, serde_json::from_str(&list)?));
        let all: serde_json::Result<_> = lists.into_iter().map(read).collect();
        all.map_err(|why| PyValueError::new_err(why.to_string()))
    };
    let mut options = Options::default();
    let (mocks, entries) = question.mocks.map(|it| it.read()).transpose()?.unwrap_or_default();
    let entries = entries.into_iter().map(|(key, json)| (key, as_typed(&json)));
    options.initial = entries.chain(question.initial).collect();
    (options.tree, options.mocks, options.restart) = (question.tree, mocks, question.restart);
    (options.invariants, options.exclusive) = (question.invariants, question.exclusive);
    (options.inputs, options.outputs) = (values(question.inputs)?, values(question.outputs)?);
    options.only_after = question.only_after;
    options.max_states = question.max_states.unwrap_or(options.max_states);
    options.max_time = question.max_time.map_or(Ok(options.max_time), seconds)?;

    let (registry, mut signal) = (registry.all(), Ok(()));
    let report = gil::released(|| {
        tickwood_verify::verify(&registry, &trees.0, &options, |_| {
            signal = std::mem::replace(&mut signal, Ok(()))
                .and_then(|()| Python::attach(|py| py.check_signals()));
            signal.is_ok()
        })
    });
    let report = signal.and(report.map_err(load_error))?;
    let (verdict, reason, mocks) = match &report.verdict {
        Verdict::Holds => ("holds", String::new(), None),
        Verdict::Violated(run) => {
            let mocks = serde_json::to_string(&run.mocks).map_err(other)?;
            ("violated", format!("{}\n\n{run}", run.violation), Some(mocks))
        }
        Verdict::Inconclusive(doubt) => ("inconclusive", doubt.to_string(), None),
    };
    Ok((verdict, reason, mocks, report.assumptions, findings(&report.warnings)))
}

/// A scenario file.
#[pyclass(frozen, module = "tickwood._native")]
pub(crate) struct Suite(tickwood_scenario::Suite);

#[pymethods]
impl Suite {
    #[new]
    fn new(path: PathBuf) -> PyResult<Self> {
        tickwood_runtime::scenarios::read(path).map(Self).map_err(load_error)
    }

    fn names(&self) -> Vec<&str> {
        self.0.scenarios().map(|scenario| scenario.name()).collect()
    }

    /// The report, if the scenario fails.
    fn run(&self, py: Python<'_>, index: usize, registry: &Registry) -> PyResult<Option<String>> {
        let scenario = self.0.scenarios().nth(index).ok_or_else(|| PyIndexError::new_err(index))?;
        let report = scenario.run(&registry.all(), &mut Coverage::default()).map_err(load_error)?;
        logging::deliver(py)?;
        Ok((!report.passed()).then(|| report.to_string()))
    }
}
