//! Explores every run of a tree, on the engine that will run it.
//!
//! Leaves that reach outside the tree are replaced by stand-ins that try every result. All other
//! nodes are the real ones: their states are saved and restored as [`tickwood::Snapshot`]s.
//!
//! ```
//! use tickwood::{Document, Registry};
//! use tickwood_verify::{Options, Verdict, verify};
//!
//! let document = Document::from_text(
//!     r#"<root BTCPP_format="4"><BehaviorTree><Parallel><Drive/><Lift/></Parallel></BehaviorTree></root>"#,
//! )?;
//! let mut options = Options::default();
//! options.exclusive.push(vec!["Drive".into(), "Lift".into()]);
//! let report = verify(&Registry::new(), &document, &options, |_| true)?;
//! assert!(matches!(report.verdict, Verdict::Violated(_)));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod attempt;
mod counterexample;
mod environment;
mod explore;
mod graph;
mod leaf_model;
mod midway;
mod monitor;
mod options;
mod property;
mod report;
mod runners;
mod schedule;
mod shapes;
mod stand_in;
mod subject;
mod trail;
mod usage;
mod warnings;
mod zone;

pub use counterexample::Counterexample;
pub use options::{Options, as_typed};
pub use property::Property;
pub use report::{Doubt, Progress, Report, Verdict, Violation};
use tickwood::{Diagnostics, Document, Registry};

use explore::{Ending, Explorer};
use leaf_model::Found;
use subject::Subject;

/// Explores a tree of `document`, breadth first, until it has seen every state, found a violation
/// or reached a bound. It calls `progress` now and then, and stops if that returns `false`.
///
/// # Errors
/// The tree does not load, has a control or decorator whose behaviour is unknown, or lacks a node
/// or an entry that `options` names.
pub fn verify(
    registry: &Registry,
    document: &Document,
    options: &Options,
    mut progress: impl FnMut(Progress) -> bool,
) -> Result<Report, Diagnostics> {
    let subject = Subject::load(registry, document, options)?;
    let mut explorer = Explorer::new(&subject, &mut progress)?;
    let ending = explorer.run();
    let mut warnings = subject.blueprint.warnings().to_vec();
    warnings.extend(options.mocks.unused(&subject.blueprint, document, registry));
    let Found { guessed, unknowns, .. } = &subject.environment.found;
    let verdict = match ending {
        Ending::Violated(path) => match Counterexample::replay(&subject, &path) {
            Some(counterexample) => Verdict::Violated(Box::new(counterexample)),
            None => Verdict::Inconclusive(Doubt::NoReplay),
        },
        Ending::Stopped(doubt) => Verdict::Inconclusive(doubt),
        Ending::Complete if !guessed.is_empty() => {
            Verdict::Inconclusive(Doubt::GuessedValues(guessed.iter().cloned().collect()))
        }
        Ending::Complete if !unknowns.is_empty() => {
            Verdict::Inconclusive(Doubt::Unexplored(unknowns.iter().cloned().collect()))
        }
        Ending::Complete => {
            warnings.extend(warnings::find(&subject, &mut explorer));
            match explorer.monitor().never_checked() {
                Some(invariant) => Verdict::Inconclusive(Doubt::NeverChecked(invariant)),
                None => Verdict::Holds,
            }
        }
    };
    warnings.extend(warnings::about_assumptions(&subject, &verdict));
    Ok(Report {
        verdict,
        assumptions: subject.assumptions(),
        warnings,
        explored: explorer.progress(),
    })
}
