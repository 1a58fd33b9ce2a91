//! A path as a polyline, and the robot's progress along it.
//!
//! Progress only moves forward, and only as far as the last lookahead point, so crossings and
//! closed paths cannot make it jump. Each update visits a bounded stretch of the polyline.

use super::course::{Course, Station};
use crate::Pose;
use crate::geometry::{Vector, wrap};

/// Points closer together than this share of the lookahead add cost but no shape.
const SPACING: f64 = 0.02;
/// A path has turned back once it has returned by this share of the lookahead.
const RETURN: f64 = 0.04;
/// The stretch examined on either side of the robot, in lookaheads.
const WINDOW: f64 = 2.0;
/// The least share of the lookahead that is kept in a tight loop.
const LEAST_REACH: f64 = 0.25;

/// What the control law needs to know about the path.
pub(super) struct Guidance {
    pub(super) nearest: Pose,
    pub(super) lookahead: Pose,
    /// The turn that is due, which may be more than a half turn.
    pub(super) yaw_error: f64,
    /// The lookahead point is the leg's last.
    pub(super) finishing: bool,
    /// Metres still to drive in this leg, the way back to the path included.
    pub(super) remaining: f64,
    /// The distance to a point ahead at which the path turns back.
    pub(super) turnaround: Option<f64>,
}

pub(super) struct Route {
    vertices: Vec<Station>,
    stops: Vec<usize>,
    lookahead: f64,
    leg: usize,
    progress: Station,
    /// How far along the last lookahead point was.
    horizon: f64,
    /// The robot's yaw, counting turns as the vertices do.
    yaw: f64,
}

impl Route {
    /// The route over `points` for a robot at `robot`, or `None` if there are no points.
    pub(super) fn new(points: &[Pose], robot: Pose, lookahead: f64) -> Option<Self> {
        let Course { vertices, stops } = Course::new(points, lookahead * SPACING)?;
        let progress = vertices[0];
        let mut route =
            Self { vertices, stops, lookahead, leg: 0, progress, horizon: 0.0, yaw: 0.0 };
        route.join(route.entry(robot));
        Some(route)
    }

    /// Metres of the path that lie behind the robot.
    pub(super) fn passed(&self) -> f64 {
        self.progress.along
    }

    /// The end of the present leg.
    pub(super) fn end(&self) -> Pose {
        self.last().pose
    }

    pub(super) fn is_last_leg(&self) -> bool {
        self.leg + 1 == self.stops.len()
    }

    /// Whether the leg only brings the robot to a turn with which the path begins.
    pub(super) fn is_lead_in(&self) -> bool {
        self.stops[self.leg] == 0
    }

    pub(super) fn next_leg(&mut self) {
        self.progress = self.last();
        self.horizon = self.progress.along;
        self.leg = (self.leg + 1).min(self.stops.len() - 1);
    }

    pub(super) fn update(&mut self, robot: Pose) -> Guidance {
        self.yaw += wrap(robot.theta - self.yaw);
        let nearest = self.nearest(robot, self.horizon, self.stops[self.leg]);
        // A robot on its way to the path makes no progress along it.
        if robot.distance_to(nearest.pose) <= self.lookahead {
            self.progress = nearest;
        }
        let (mut target, turns_back) = self.look_ahead(robot, self.lookahead);
        let turnaround = turns_back.then(|| robot.distance_to(target.pose));
        let reach = self.reach().hypot(robot.distance_to(self.progress.pose));
        if reach < self.lookahead {
            target = self.look_ahead(robot, reach).0;
        }
        self.horizon = target.along;

        let finishing = target.vertex == self.last().vertex;
        let remaining = robot.distance_to(target.pose) + (self.last().along - target.along);
        let (nearest, lookahead) = (self.progress.pose, target.pose);
        let yaw_error = if finishing { lookahead.theta } else { nearest.theta } - self.yaw;
        Guidance { nearest, lookahead, yaw_error, finishing, remaining, turnaround }
    }

    fn last(&self) -> Station {
        self.vertices[self.stops[self.leg]]
    }

    fn join(&mut self, entry: Station) {
        let is_behind =
            |&stop: &usize| stop < entry.vertex || self.vertices[stop].along < entry.along;
        self.leg = self.stops.partition_point(is_behind).min(self.stops.len() - 1);
        (self.progress, self.horizon, self.yaw) = (entry, entry.along, entry.pose.theta);
    }

    /// Where to join the path: at its start, unless the robot is clearly further along, as after
    /// a halt. Of several passes, the earliest wins, so that no part is left out.
    fn entry(&self, robot: Pose) -> Station {
        let (start, end) = (self.vertices[0], self.vertices[self.vertices.len() - 1]);
        let distance = |station: &Station| robot.distance_to(station.pose);
        let closest = distance(&self.nearest(robot, end.along, end.vertex));
        let is_closed = start.pose.distance_to(end.pose) <= self.lookahead;
        let is_off_path = closest > self.lookahead;
        if distance(&start) <= self.lookahead || (is_closed && is_off_path) {
            return start;
        }
        let slack = if is_closed { self.lookahead } else { self.lookahead / 2.0 };
        self.projections(robot, end.along, end.vertex)
            .find(|s| distance(s) <= closest + slack)
            .unwrap_or(start)
    }

    fn nearest(&self, robot: Pose, until: f64, last: usize) -> Station {
        let stations = self.projections(robot, until, last).map(|s| (robot.distance_to(s.pose), s));
        stations.min_by(|a, b| a.0.total_cmp(&b.0)).map_or(self.progress, |(_, station)| station)
    }

    /// The point closest to `robot` on each segment from the progress so far to `until` metres,
    /// and to the vertex `last` at most.
    fn projections(&self, robot: Pose, until: f64, last: usize) -> impl Iterator<Item = Station> {
        let segments = self.vertices[self.progress.vertex..=last].windows(2);
        segments.take_while(move |ends| ends[0].along <= until).map(move |ends| {
            let (from, to) = (ends[0], ends[1]);
            let along =
                from.along + direction(from, to).dot(robot.position() - from.pose.position());
            between(from, to, along.min(until).max(self.progress.along))
        })
    }

    /// The first point ahead that is `reach` from the robot. If the path turns back before that,
    /// the point where it does, and `true`.
    fn look_ahead(&self, robot: Pose, reach: f64) -> (Station, bool) {
        let origin = self.progress;
        if robot.distance_to(origin.pose) >= reach {
            return (origin, false);
        }
        let (mut from, mut farthest, mut extent) = (origin, origin, 0.0);
        for &vertex in self.vertices[origin.vertex..=self.stops[self.leg]].iter().skip(1) {
            let leaves = robot.distance_to(vertex.pose) >= reach;
            let to = if leaves { crossing(from, vertex, robot, reach) } else { vertex };
            let foot = direction(from, to).dot(origin.pose.position() - from.pose.position());
            let closest = origin.pose.distance_to(between(from, to, from.along + foot).pose);
            if closest < extent - self.lookahead * RETURN {
                return (farthest, true);
            }
            if leaves || to.along - origin.along > 2.0 * WINDOW * self.lookahead {
                return (to, false);
            }
            if origin.pose.distance_to(to.pose) > extent {
                (farthest, extent) = (to, origin.pose.distance_to(to.pose));
            }
            from = to;
        }
        (from, false)
    }

    /// The lookahead, shortened where the path bends. At full length it cuts a corner by over
    /// half of itself, and misses a loop of its own radius altogether.
    fn reach(&self) -> f64 {
        let span = WINDOW * self.lookahead;
        let (behind, ahead) = (self.nearby(-span), self.nearby(span));
        let arc = ahead.along - behind.along;
        let straightness = if arc > 0.0 { behind.pose.distance_to(ahead.pose) / arc } else { 1.0 };
        self.lookahead * straightness.powi(3).clamp(LEAST_REACH, 1.0)
    }

    /// The point `offset` metres along from the progress so far, within the window.
    fn nearby(&self, offset: f64) -> Station {
        const VERTICES: usize = (WINDOW / SPACING) as usize + 2;
        let leg_start = self.leg.checked_sub(1).map_or(0, |previous| self.stops[previous]);
        let first = self.progress.vertex.saturating_sub(VERTICES).max(leg_start);
        let window = &self.vertices[first..=self.stops[self.leg].min(first + 2 * VERTICES)];
        let along = self.progress.along + offset;
        let next = window.partition_point(|vertex| vertex.along <= along);
        between(window[next.saturating_sub(1)], window[next.min(window.len() - 1)], along)
    }
}

fn direction(from: Station, to: Station) -> Vector {
    (to.pose.position() - from.pose.position()).with_norm(1.0)
}

/// The point of a segment that is nearest to `along` metres from the start of the path.
fn between(from: Station, to: Station, along: f64) -> Station {
    if along >= to.along {
        to
    } else if along > from.along {
        let share = (along - from.along) / (to.along - from.along);
        Station { pose: from.pose.towards(to.pose, share), along, vertex: from.vertex }
    } else {
        from
    }
}

/// Where the segment leaves the circle of `radius` around `robot`.
fn crossing(inside: Station, outside: Station, robot: Pose, radius: f64) -> Station {
    let offset = robot.position() - inside.pose.position();
    let foot = direction(inside, outside).dot(offset);
    let half_chord = (radius * radius - offset.dot(offset) + foot * foot).max(0.0).sqrt();
    between(inside, outside, inside.along + foot + half_chord)
}
