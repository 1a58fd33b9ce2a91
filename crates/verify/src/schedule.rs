//! Finds times for the ticks of a counterexample, such that the same timers expire in each.

use std::time::Duration;

use crate::zone::nanos;

/// What one tick saw of one running timer.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Sighting {
    pub(crate) started_in: usize,
    pub(crate) seen_in: usize,
    pub(crate) length: Duration,
    pub(crate) expired: bool,
}

const MILLISECOND: i128 = 1_000_000;

/// The earliest times that fit: 10 ms apart where possible, so that a timeline reads like a trace.
pub(crate) fn times(
    ticks: usize,
    sightings: &[Sighting],
    lateness: Duration,
) -> Option<Vec<Duration>> {
    let solve =
        |gap, grain, passes| earliest(ticks, sightings, nanos(lateness), gap, grain, passes);
    let times = solve(10 * MILLISECOND, MILLISECOND, 64)
        .or_else(|| solve(MILLISECOND, MILLISECOND, 64))
        .or_else(|| solve(0, MILLISECOND, 64))
        .or_else(|| solve(0, 1, ticks + 1))?;
    times.into_iter().map(|time| time.try_into().ok().map(Duration::from_nanos)).collect()
}

/// Delays ticks until every constraint holds. `grain` is how far a tick stays before a deadline.
fn earliest(
    ticks: usize,
    sightings: &[Sighting],
    lateness: i128,
    gap: i128,
    grain: i128,
    passes: usize,
) -> Option<Vec<i128>> {
    // Each says that tick `.0` comes at least `.2` after tick `.1`.
    let mut constraints: Vec<_> = (1..ticks).map(|tick| (tick, tick - 1, gap)).collect();
    for &Sighting { started_in, seen_in, length, expired } in sightings {
        let length = nanos(length);
        if expired {
            constraints.push((seen_in, started_in, length));
        }
        let latest = if expired { length + lateness } else { length - grain };
        constraints.push((started_in, seen_in, -latest));
    }
    constraints.sort_unstable_by_key(|constraint| constraint.1);
    let mut times = vec![0; ticks];
    for _ in 0..passes {
        let mut settled = true;
        for &(tick, other, distance) in &constraints {
            if times[tick] < times[other] + distance {
                times[tick] = times[other] + distance;
                settled = false;
            }
        }
        if settled {
            return Some(times);
        }
    }
    None
}
