//! The cost of one control step on short, long and dense paths, as ratios within one run.

use std::hint::black_box;
use std::time::{Duration, Instant};

use tickwood_motion::{Controller, Pose, PursuitParameters, Step};

const STEPS: u32 = 900;
const ROUNDS: u32 = 50;

fn wave(x: f64) -> Pose {
    Pose::new(x, x.sin(), 0.0)
}

/// Nanoseconds per step, in the best round, over the first nine metres of a wave.
fn measure(points: u32, spacing: f64) -> f64 {
    let path: Vec<Pose> = (0..points).map(|i| wave(f64::from(i) * spacing)).collect();
    let round = |_| {
        let mut controller = Controller::new(PursuitParameters::default());
        controller.follow(Duration::ZERO, &path);
        let mut step = |i: u32| {
            let now = Duration::from_millis(10) * i;
            controller.observe_pose(now, wave(f64::from(i) * 0.01));
            assert!(matches!(black_box(controller.step(now)), Step::Drive(_)));
        };
        // The first step joins the path, which reads all of it once.
        step(0);
        let start = Instant::now();
        (1..=STEPS).for_each(step);
        start.elapsed().as_secs_f64() * 1e9 / f64::from(STEPS)
    };
    (0..ROUNDS).map(round).fold(f64::INFINITY, f64::min)
}

fn main() {
    let short = measure(1_000, 0.01);
    println!("  1,000 points over 10 m: {short:6.0} ns per step");
    for (length, spacing) in [("1 km", 0.01), ("10 m", 0.0001)] {
        let cost = measure(100_000, spacing);
        println!("100,000 points over {length}: {cost:6.0} ns per step, {:.2} times", cost / short);
    }
}
