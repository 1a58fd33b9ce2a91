//! The properties of a verification, and a verdict on each.

use std::fmt;

use tickwood::{Diagnostics, Document, Registry};

use crate::{Options, Progress, Report, Verdict, Violation, verify};

/// One thing that [`Options`] ask to be proved. It displays as a sentence.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Property<'o> {
    /// No tick and no halt raises an error. This is always asked.
    NoError,
    /// One of [`Options::invariants`].
    Invariant(&'o str),
    /// One of [`Options::exclusive`].
    Exclusive(&'o [String]),
    /// One of [`Options::only_after`].
    OnlyAfter(&'o str, &'o str),
}

impl Options {
    /// Every property that is asked.
    pub fn properties(&self) -> impl Iterator<Item = Property<'_>> {
        let invariants = self.invariants.iter().map(|script| Property::Invariant(script));
        let exclusive = self.exclusive.iter().map(|names| Property::Exclusive(names));
        let ordered =
            self.only_after.iter().map(|(node, needed)| Property::OnlyAfter(node, needed));
        [Property::NoError].into_iter().chain(invariants).chain(exclusive).chain(ordered)
    }
}

impl Property<'_> {
    /// Like [`verify`], without the other properties of `options`. A search ends at its first
    /// violation, so this is how to learn whether the others hold.
    ///
    /// # Errors
    /// Those of [`verify`].
    pub fn verify_alone(
        self,
        registry: &Registry,
        document: &Document,
        options: &Options,
        progress: impl FnMut(Progress) -> bool,
    ) -> Result<Report, Diagnostics> {
        let (invariants, exclusive, only_after) = Default::default();
        let mut alone = Options { invariants, exclusive, only_after, ..options.clone() };
        match self {
            Self::NoError => {}
            Self::Invariant(script) => alone.invariants.push(script.into()),
            Self::Exclusive(names) => alone.exclusive.push(names.into()),
            Self::OnlyAfter(node, needed) => alone.only_after.push((node.into(), needed.into())),
        }
        verify(registry, document, &alone, progress)
    }

    /// Whether the `verdict` of [`Property::verify_alone`] refutes it. A run-time error ends the
    /// search for any property, but refutes only [`Property::NoError`].
    pub fn is_refuted_by(self, verdict: &Verdict) -> bool {
        matches!(verdict, Verdict::Violated(run)
            if self == Self::NoError || !matches!(run.violation, Violation::Error(_)))
    }
}

impl fmt::Display for Property<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NoError => f.write_str("there is no run-time error"),
            Self::Invariant(script) => write!(f, "`{script}` is true after every tick"),
            Self::Exclusive(names) => {
                write!(f, "no two of `{}` are active at once", names.join("`, `"))
            }
            Self::OnlyAfter(node, needed) => {
                write!(f, "`{node}` starts only after `{needed}` has succeeded")
            }
        }
    }
}
