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
/// How far a halted robot may coast along the path, in lookaheads.
const COASTING: f64 = 8.0;

/// How the last goal on a route ended.
#[derive(Clone, Copy, Debug, serde::Serialize, serde::Deserialize)]
pub(super) enum Bookmark {
    GivenUp { leg: usize, progress: Station, yaw: f64 },
    Arrived,
}

/// A way of joining a path that its author is unlikely to have meant.
#[derive(Clone, Copy)]
pub(super) enum Detour {
    /// This many metres are left out.
    Skips(f64),
    /// The robot is at the end, and first drives this far to the start.
    Returns(f64),
    /// The robot is still at the end of a path that it has driven, and stays there.
    Stays,
}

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
    /// Whether the robot has been on the path, in this goal or in one that it resumes.
    is_begun: bool,
}

impl Route {
    /// The route over `points`, or `None` if there are none.
    pub(super) fn new(points: &[Pose], lookahead: f64) -> Option<Self> {
        let Course { vertices, stops } = Course::new(points, lookahead * SPACING)?;
        let (progress, yaw) = (vertices[0], vertices[0].pose.theta);
        Some(Self {
            vertices,
            stops,
            lookahead,
            leg: 0,
            progress,
            horizon: 0.0,
            yaw,
            is_begun: false,
        })
    }

    /// Joins a path that has not been begun. It is never left out whole.
    pub(super) fn begin(&mut self, robot: Pose) -> Option<Detour> {
        let (entry, to_start) = (self.entry(robot), robot.distance_to(self.vertices[0].pose));
        let leaves_little = self.terminus().along - entry.along <= self.lookahead;
        let is_near_start = to_start <= WINDOW * self.lookahead;
        if is_near_start && (leaves_little || entry.along > 2.0 * WINDOW * self.lookahead) {
            return None;
        }
        if leaves_little {
            return (entry.along > self.lookahead).then_some(Detour::Returns(to_start));
        }
        self.join(entry);
        (entry.along > self.lookahead).then_some(Detour::Skips(entry.along))
    }

    /// Joins the path where the robot stands, on the pass and in the turn that it was given up in.
    pub(super) fn resume(&mut self, robot: Pose, bookmark: Bookmark) -> Option<Detour> {
        let Bookmark::GivenUp { leg, progress, yaw } = bookmark else { return self.repeat(robot) };
        // It may come from a file.
        if self.stops.get(leg).is_none_or(|&stop| stop < progress.vertex) {
            return self.begin(robot);
        }
        let reached = progress.along + COASTING * self.lookahead;
        let is_near = |station: Station| robot.distance_to(station.pose) <= self.lookahead;
        let is_back_at_start = is_near(self.vertices[0]) && !is_near(progress);
        let onward = || self.passes(robot, progress, reached);
        let has_stayed = !is_back_at_start && onward().any(is_near);
        let stayed_at = earliest(onward(), robot, self.lookahead / 2.0).filter(|_| has_stayed);
        let entry = stayed_at.unwrap_or_else(|| self.entry(robot));
        if !has_stayed && entry.along > reached {
            return self.begin(robot);
        }
        self.join(entry);
        if has_stayed && self.leg <= leg {
            (self.leg, self.yaw) = (leg, yaw);
        }
        self.is_begun = true;
        None
    }

    /// Joins a path that was driven to its end. A retry must not send the robot from there to the
    /// start, across ground that no path covers, so only a loop is driven again.
    fn repeat(&mut self, robot: Pose) -> Option<Detour> {
        let end = self.terminus();
        if robot.distance_to(end.pose) > self.lookahead {
            return self.begin(robot);
        }
        let gap = end.pose.distance_to(self.vertices[0].pose);
        let is_loop = gap <= (end.along / 2.0).clamp(self.lookahead, WINDOW * self.lookahead);
        if is_loop {
            return None;
        }
        self.join(end);
        self.is_begun = true;
        Some(Detour::Stays)
    }

    pub(super) fn bookmark(&self) -> Option<Bookmark> {
        let Self { leg, progress, yaw, .. } = *self;
        self.is_begun.then_some(Bookmark::GivenUp { leg, progress, yaw })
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
        let nearest = self.nearest(robot);
        // A robot on its way to the path makes no progress along it.
        if robot.distance_to(nearest.pose) <= self.lookahead {
            (self.progress, self.is_begun) = (nearest, true);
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

    fn terminus(&self) -> Station {
        self.vertices[self.vertices.len() - 1]
    }

    fn join(&mut self, entry: Station) {
        let is_behind =
            |&stop: &usize| stop < entry.vertex || self.vertices[stop].along < entry.along;
        self.leg = self.stops.partition_point(is_behind).min(self.stops.len() - 1);
        (self.progress, self.horizon, self.yaw) = (entry, entry.along, entry.pose.theta);
    }

    /// Where to join the path: at its start, unless the robot is clearly further along.
    fn entry(&self, robot: Pose) -> Station {
        let (start, end) = (self.vertices[0], self.terminus());
        let is_near = |station: Station| robot.distance_to(station.pose) <= self.lookahead;
        let passes = self.passes(robot, start, end.along);
        let is_closed = start.pose.distance_to(end.pose) <= self.lookahead;
        if is_near(start) || (is_closed && !passes.clone().any(is_near)) {
            return start;
        }
        let slack = if is_closed { self.lookahead } else { self.lookahead / 2.0 };
        earliest(passes, robot, slack).unwrap_or(start)
    }

    /// The places at which `robot` could join, from `from` to `until` metres, in whichever leg.
    fn passes(
        &self,
        robot: Pose,
        from: Station,
        until: f64,
    ) -> impl Iterator<Item = Station> + Clone {
        let onward = projections(&self.vertices[from.vertex..], robot, from.along, until);
        // A turn on the spot has no length, so projecting on it would pass it.
        let is_at_stop = self.stops.binary_search(&from.vertex).is_ok()
            && from.along == self.vertices[from.vertex].along;
        is_at_stop.then_some(from).into_iter().chain(onward)
    }

    fn nearest(&self, robot: Pose) -> Station {
        let leg = &self.vertices[self.progress.vertex..=self.stops[self.leg]];
        let stations = projections(leg, robot, self.progress.along, self.horizon);
        let stations = stations.map(|s| (robot.distance_to(s.pose), s));
        stations.min_by(|a, b| a.0.total_cmp(&b.0)).map_or(self.progress, |(_, station)| station)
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

/// The point closest to `robot` on each segment, between `since` and `until` metres.
fn projections(
    vertices: &[Station],
    robot: Pose,
    since: f64,
    until: f64,
) -> impl Iterator<Item = Station> + Clone {
    vertices.windows(2).take_while(move |ends| ends[0].along <= until).map(move |ends| {
        let (from, to) = (ends[0], ends[1]);
        let along = from.along + direction(from, to).dot(robot.position() - from.pose.position());
        between(from, to, along.min(until).max(since))
    })
}

/// The first station within `slack` of being the closest, so that no pass is left out.
fn earliest(
    mut stations: impl Iterator<Item = Station> + Clone,
    robot: Pose,
    slack: f64,
) -> Option<Station> {
    let distance = |station: Station| robot.distance_to(station.pose);
    let closest = stations.clone().map(distance).reduce(f64::min)?;
    stations.find(|&station| distance(station) <= closest + slack)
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
