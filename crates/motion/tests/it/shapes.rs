//! Paths that are hard to follow. All are driven from the origin.

use std::f64::consts::{PI, TAU};

use tickwood_motion::Pose;

pub(crate) fn sampled(count: u32, at: impl Fn(f64) -> (f64, f64, f64)) -> Vec<Pose> {
    let share = |i| f64::from(i) / f64::from(count - 1);
    (0..count).map(|i| at(share(i))).map(|(x, y, theta)| Pose::new(x, y, theta)).collect()
}

pub(crate) fn corners(points: &[(f64, f64)]) -> Vec<Pose> {
    points.iter().map(|&(x, y)| Pose::new(x, y, 0.0)).collect()
}

pub(crate) fn straight() -> Vec<Pose> {
    sampled(61, |s| (3.0 * s, 0.0, 0.0))
}

pub(crate) fn circle(radius: f64, laps: f64) -> Vec<Pose> {
    sampled(300, |s| {
        (radius * (laps * TAU * s).sin(), radius * (1.0 - (laps * TAU * s).cos()), 0.0)
    })
}

pub(crate) fn all() -> Vec<(&'static str, Vec<Pose>)> {
    let jitter = |s: f64| 0.004 * (s * 7919.0).sin();
    vec![
        ("straight", straight()),
        ("two points", corners(&[(0.0, 0.0), (3.0, 1.0)])),
        ("dense", sampled(20_000, |s| (3.0 * s, (3.0 * s).sin(), s))),
        ("jittery", sampled(1_000, |s| (3.0 * s + jitter(s), jitter(s * 1.3), 0.0))),
        ("curved", sampled(80, |s| (2.0 * (s * PI).sin(), 2.0 - 2.0 * (s * PI).cos(), s * PI))),
        ("closed", circle(1.0, 1.0)),
        ("small loop", circle(0.3, 1.0)),
        ("two laps", circle(0.6, 2.0)),
        ("square", corners(&[(0.0, 0.0), (2.0, 0.0), (2.0, 2.0), (0.0, 2.0), (0.0, 0.0)])),
        ("figure eight", sampled(200, |s| (2.0 * (TAU * s).sin(), (2.0 * TAU * s).sin(), 0.0))),
        ("crossing", corners(&[(0.0, 0.0), (3.0, 0.0), (3.0, 1.5), (1.5, 1.5), (1.5, -1.5)])),
        ("out and back", corners(&[(0.0, 0.0), (2.0, 0.0), (0.0, 0.0)])),
        ("dense out and back", sampled(201, |s| (2.0 - (4.0 * s - 2.0).abs(), 0.0, 0.0))),
        ("short out and back", corners(&[(0.0, 0.0), (0.4, 0.0), (0.0, 0.0)])),
        ("hairpin", corners(&[(0.0, 0.0), (2.0, 0.0), (2.0, 0.2), (0.0, 0.2)])),
        ("zigzag", corners(&[(0.0, 0.0), (2.0, 0.3), (0.0, 0.6), (2.0, 0.9)])),
        ("one point", vec![Pose::new(1.0, -1.0, 1.0)]),
        ("one near point", vec![Pose::new(0.03, 0.0, 0.0)]),
        ("already there", vec![Pose::default()]),
        ("turn on the spot", vec![Pose::default(), Pose::new(0.0, 0.0, PI)]),
        (
            "repeated points",
            corners(&[(0.0, 0.0), (0.0, 0.0), (1.0, 0.0), (1.0, 0.0), (1.0, 1.0), (1.0, 1.0)]),
        ),
        ("yaw past pi", sampled(100, |s| (5.0 * s, 0.0, 4.5 * s))),
        ("off the path", sampled(50, |s| (1.0 + 2.0 * s, 2.0, 0.0))),
        (
            "off a closed path",
            corners(&[(2.0, 1.0), (2.0, 3.0), (0.0, 3.0), (0.0, 1.0), (2.0, 1.0)]),
        ),
    ]
}
