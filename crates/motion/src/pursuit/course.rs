//! Prepares a path for driving: thins its points, adds up its yaws, and cuts it into legs.

use std::f64::consts::PI;

use crate::Pose;
use crate::geometry::wrap;

/// A smaller change of yaw, in radians, is made in passing even if it is listed on one spot.
const LEAST_TURN: f64 = 0.2;
/// How far a turn on the spot may drift, in spacings.
const DRIFT: f64 = 5.0;
/// A half turn keeps its sign, even if rounding has made it a little more.
const HALF_TURN: f64 = PI + 0.002;

#[derive(Clone, Copy, Debug, serde::Serialize, serde::Deserialize)]
pub(super) struct Station {
    /// Its yaw is not wrapped: it counts the turns since the start of the path.
    pub(super) pose: Pose,
    /// Metres from the start of the path.
    pub(super) along: f64,
    /// The vertex at or before this station.
    pub(super) vertex: usize,
}

pub(super) struct Course {
    /// Within a leg, all but the last are `spacing` apart.
    pub(super) vertices: Vec<Station>,
    /// The last vertex of each leg. Each one-way turn on the spot is a leg of its own.
    pub(super) stops: Vec<usize>,
}

impl Course {
    /// The course over `points`, or `None` if there are none.
    pub(super) fn new(points: &[Pose], spacing: f64) -> Option<Self> {
        let points = unwrapped(points);
        let start = Station { pose: *points.first()?, along: 0.0, vertex: 0 };
        let mut course = Self { vertices: vec![start], stops: Vec::new() };
        let (mut anchor, mut index) = (0, 1);
        while let Some(&pose) = points.get(index) {
            let step = points[anchor].distance_to(pose);
            if step < spacing && (pose.theta - points[anchor].theta).abs() >= LEAST_TURN {
                index = anchor + course.push_turns(&points[anchor..], DRIFT * spacing);
                anchor = index;
            } else if step >= spacing || index + 1 == points.len() {
                course.push(pose);
                anchor = index;
            }
            index += 1;
        }
        course.end_leg();
        Some(course)
    }

    /// Adds the turns that are listed within `radius` of the first point, which is the last
    /// vertex. Returns the index of the point at which they end.
    fn push_turns(&mut self, points: &[Pose], radius: f64) -> usize {
        let spot = points.iter().take_while(|point| point.distance_to(points[0]) < radius);
        let (mut extreme, mut sense) = (0, 0.0);
        for (index, point) in spot.enumerate() {
            let turn = point.theta - points[extreme].theta;
            if turn * sense > 0.0 {
                extreme = index;
            } else if turn.abs() >= LEAST_TURN {
                if extreme > 0 {
                    self.push(points[extreme]);
                }
                self.end_leg();
                (extreme, sense) = (index, turn.signum());
            }
        }
        self.push(points[extreme]);
        self.end_leg();
        extreme
    }

    fn push(&mut self, pose: Pose) {
        let previous = self.vertices[self.vertices.len() - 1];
        let along = previous.along + previous.pose.distance_to(pose);
        self.vertices.push(Station { pose, along, vertex: previous.vertex + 1 });
    }

    fn end_leg(&mut self) {
        let last = self.vertices.len() - 1;
        if self.stops.last() != Some(&last) {
            self.stops.push(last);
        }
    }
}

/// The points with each yaw the short way round from the one before it.
fn unwrapped(points: &[Pose]) -> Vec<Pose> {
    let mut previous: Option<(f64, f64)> = None;
    let unwrap = |point: &Pose| {
        let theta = previous.map_or(point.theta, |(listed, total)| {
            let turn = point.theta - listed;
            total + if turn.abs() <= HALF_TURN { turn } else { wrap(turn) }
        });
        previous = Some((point.theta, theta));
        Pose { theta, ..*point }
    };
    points.iter().map(unwrap).collect()
}
