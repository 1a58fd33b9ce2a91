//! Planar poses and velocities.

use std::f64::consts::{PI, TAU};
use std::fmt;
use std::ops::{Add, Mul, Sub};
use std::str::FromStr;

use tickwood::{Json, PortValue};

/// A position in metres and a heading in radians, in the map frame.
///
/// As text, a pose is `x;y` or `x;y;theta`.
#[derive(Clone, Copy, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Pose {
    /// Metres along the map's x axis.
    pub x: f64,
    /// Metres along the map's y axis.
    pub y: f64,
    /// Radians, anticlockwise from the x axis.
    pub theta: f64,
}

impl Pose {
    /// The pose at `x`, `y` with heading `theta`.
    pub const fn new(x: f64, y: f64, theta: f64) -> Self {
        Self { x, y, theta }
    }

    /// The planar distance to `other`.
    #[inline]
    pub fn distance_to(self, other: Self) -> f64 {
        (other.position() - self.position()).norm()
    }

    /// The shortest signed turn from this heading to that of `other`.
    pub fn turn_to(self, other: Self) -> f64 {
        wrap(other.theta - self.theta)
    }

    pub(crate) fn is_finite(self) -> bool {
        self.x.is_finite() && self.y.is_finite() && self.theta.is_finite()
    }

    #[inline]
    pub(crate) fn position(self) -> Vector {
        Vector { x: self.x, y: self.y }
    }

    /// Where `velocity`, held for `seconds`, leads.
    pub(crate) fn advanced(self, velocity: Velocity, seconds: f64) -> Self {
        let turn = velocity.omega * seconds;
        let step = velocity.linear().rotated(self.theta + turn / 2.0) * seconds;
        Self::new(self.x + step.x, self.y + step.y, wrap(self.theta + turn))
    }

    /// The pose a `share` of the way to `other`. Neither yaw is wrapped.
    pub(crate) fn towards(self, other: Self, share: f64) -> Self {
        let at = self.position() + (other.position() - self.position()) * share;
        Self::new(at.x, at.y, self.theta + (other.theta - self.theta) * share)
    }
}

/// Text that is not a [`Pose`].
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("expected a pose of finite numbers, written `x;y` or `x;y;theta`")]
#[non_exhaustive]
pub struct ParsePoseError;

impl FromStr for Pose {
    type Err = ParsePoseError;

    fn from_str(text: &str) -> Result<Self, ParsePoseError> {
        let mut numbers = text.split(';').map(|part| part.trim().parse::<f64>());
        let pose = match (numbers.next(), numbers.next(), numbers.next(), numbers.next()) {
            (Some(Ok(x)), Some(Ok(y)), None, None) => Self::new(x, y, 0.0),
            (Some(Ok(x)), Some(Ok(y)), Some(Ok(theta)), None) => Self::new(x, y, theta),
            _ => return Err(ParsePoseError),
        };
        if pose.is_finite() { Ok(pose) } else { Err(ParsePoseError) }
    }
}

impl PortValue for Pose {
    fn parse(text: &str) -> Result<Self, String> {
        text.parse().map_err(|error: ParsePoseError| error.to_string())
    }

    fn to_json(&self) -> Json {
        self.to_string().into()
    }
}

impl fmt::Display for Pose {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{};{};{}", self.x, self.y, self.theta)
    }
}

/// The velocity of a holonomic base, in its own frame.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Velocity {
    /// Metres per second, forwards.
    pub vx: f64,
    /// Metres per second, to the left.
    pub vy: f64,
    /// Radians per second, anticlockwise.
    pub omega: f64,
}

impl Velocity {
    /// Standing still.
    pub const ZERO: Self = Self::new(0.0, 0.0, 0.0);

    /// The velocity with these components.
    pub const fn new(vx: f64, vy: f64, omega: f64) -> Self {
        Self { vx, vy, omega }
    }

    /// Metres per second over the ground.
    pub fn speed(self) -> f64 {
        self.linear().norm()
    }

    pub(crate) fn is_finite(self) -> bool {
        self.speed().is_finite() && self.omega.is_finite()
    }

    pub(crate) fn linear(self) -> Vector {
        Vector { x: self.vx, y: self.vy }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Vector {
    pub(crate) x: f64,
    pub(crate) y: f64,
}

impl Vector {
    #[inline]
    pub(crate) fn dot(self, other: Self) -> f64 {
        self.x * other.x + self.y * other.y
    }

    #[inline]
    pub(crate) fn norm(self) -> f64 {
        self.dot(self).sqrt()
    }

    pub(crate) fn rotated(self, angle: f64) -> Self {
        let (sin, cos) = angle.sin_cos();
        Self { x: cos * self.x - sin * self.y, y: sin * self.x + cos * self.y }
    }

    /// The same direction with another length; zero stays zero.
    pub(crate) fn with_norm(self, length: f64) -> Self {
        let norm = self.norm();
        if norm > 0.0 { self * (length / norm) } else { self }
    }
}

impl Add for Vector {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self { x: self.x + other.x, y: self.y + other.y }
    }
}

impl Sub for Vector {
    type Output = Self;

    #[inline]
    fn sub(self, other: Self) -> Self {
        Self { x: self.x - other.x, y: self.y - other.y }
    }
}

impl Mul<f64> for Vector {
    type Output = Self;

    fn mul(self, factor: f64) -> Self {
        Self { x: self.x * factor, y: self.y * factor }
    }
}

/// The same angle in [-π, π].
pub(crate) fn wrap(angle: f64) -> f64 {
    if angle.abs() <= PI { angle } else { (angle + PI).rem_euclid(TAU) - PI }
}
