//! Publishes one velocity. The generic publisher leaf sends the zero that ends it.

use tickwood::{Context, Error, Input, Ports, Result};
use tickwood_leaves::PublisherLeaf;
use tickwood_transport::msgs::Twist;

use crate::Velocity;

#[derive(Ports)]
pub(super) struct PublishVelocity {
    /// Metres per second, forwards.
    #[port(default = 0)]
    linear_x: Input<f64>,
    /// Radians per second, anticlockwise.
    #[port(default = 0)]
    angular_z: Input<f64>,
}

impl PublisherLeaf for PublishVelocity {
    type Message = Twist;

    fn message(&mut self, cx: &mut Context) -> Result<Twist> {
        let velocity = Velocity::new(*self.linear_x.get(cx)?, 0.0, *self.angular_z.get(cx)?);
        if !velocity.is_finite() {
            return Err(Error::other("`linear_x` and `angular_z` must be finite"));
        }
        Ok(velocity.into())
    }
}
