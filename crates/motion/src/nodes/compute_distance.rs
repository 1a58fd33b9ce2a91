//! A synchronous action with ports of a user's own type, [`Pose`], and an output.

use tickwood::{Action, Context, Input, OrFail, Outcome, Output, Ports, Result, State};

use crate::Pose;

#[derive(Ports)]
pub(super) struct ComputeDistance {
    /// One pose, as `x;y` or `x;y;theta`.
    pose_a: Input<Pose>,
    /// The other pose.
    pose_b: Input<Pose>,
    /// The planar distance between them, in metres.
    distance: Output<f64>,
}

impl Action for ComputeDistance {
    #[inline]
    fn tick(&mut self, cx: &mut Context) -> Result<Outcome> {
        let (a, b) = (self.pose_a.get(cx).or_fail()?, self.pose_b.get(cx).or_fail()?);
        let (east, north) = (b.x - a.x, b.y - a.y);
        self.distance.set(cx, (east * east + north * north).sqrt())?;
        Ok(Outcome::Success)
    }

    /// It remembers nothing between ticks.
    fn state(&mut self, _: &mut State) {}
}
