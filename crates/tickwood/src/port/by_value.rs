//! Ports as plain structs, for closures and `async` actions.

use super::{Port, Setup};
use crate::{Context, Outcome, Result};

/// A struct whose fields are read from input ports. Derive it: see
/// [`Inputs`](derive@crate::Inputs). `()` has no ports.
pub trait Inputs: Sized + 'static {
    /// The ports of one node.
    type Bound: Send + 'static;

    /// The declarations.
    fn ports() -> Vec<Port>;

    /// Finds the ports of one node.
    fn bind(setup: &mut Setup) -> Self::Bound;

    /// Reads them all.
    ///
    /// # Errors
    /// As [`Input::get`](crate::Input::get).
    fn read(bound: &mut Self::Bound, cx: &Context) -> Result<Self>;
}

impl Inputs for () {
    type Bound = ();

    fn ports() -> Vec<Port> {
        Vec::new()
    }

    fn bind(_: &mut Setup) {}

    fn read((): &mut (), _: &Context) -> Result<()> {
        Ok(())
    }
}

/// How a closure or an `async` action ends: in an [`Outcome`]; in a struct that derives
/// [`Outputs`](derive@crate::Outputs), which is SUCCESS and goes to output ports; or in an `Option`
/// of one, where `None` is FAILURE.
pub trait Outputs: Sized + 'static {
    /// The ports of one node.
    type Bound: Send + 'static;

    /// The declarations.
    fn ports() -> Vec<Port>;

    /// Finds the ports of one node.
    fn bind(setup: &mut Setup) -> Self::Bound;

    /// Writes them all, and tells how the node ends.
    ///
    /// # Errors
    /// As [`Output::set`](crate::Output::set).
    fn write(self, bound: &Self::Bound, cx: &mut Context) -> Result<Outcome>;
}

impl Outputs for Outcome {
    type Bound = ();

    fn ports() -> Vec<Port> {
        Vec::new()
    }

    fn bind(_: &mut Setup) {}

    fn write(self, (): &(), _: &mut Context) -> Result<Outcome> {
        Ok(self)
    }
}

impl<O: Outputs> Outputs for Option<O> {
    type Bound = O::Bound;

    fn ports() -> Vec<Port> {
        O::ports()
    }

    fn bind(setup: &mut Setup) -> O::Bound {
        O::bind(setup)
    }

    fn write(self, bound: &O::Bound, cx: &mut Context) -> Result<Outcome> {
        self.map_or(Ok(Outcome::Failure), |outputs| outputs.write(bound, cx))
    }
}
