//! The picture of a run.

use std::time::Duration;

use tickwood_motion::{Event, Mission, Plot, Pose, SimulatedRobot};

use crate::{rig, shapes};

fn drawn(path: Vec<Pose>) -> String {
    let mut mission = Mission::default();
    mission.paths.insert(0, path);
    let (mut robot, mut plot) = (SimulatedRobot::new(&mission).unwrap(), Plot::new(&mission));
    let mut rig = rig(robot.bus(), r#"<FollowPath path_index="0"/>"#);
    rig.tick();
    robot.advance_watched(Duration::from_secs(8), |event| {
        if let Event::Sample(sample) = event {
            plot.record(&sample);
        }
    });
    plot.to_svg().unwrap()
}

#[test]
fn a_dense_path_gives_a_small_picture_with_all_three_charts() {
    let svg = drawn(shapes::sampled(100_000, |s| (3.0 * s, (3.0 * s).sin(), 0.0)));
    for title in ["driven track", "Final approach: speed", "Final approach: distance"] {
        assert!(svg.contains(title), "{title}");
    }
    assert!(svg.len() < 30_000, "{} bytes", svg.len());
}

#[test]
fn degenerate_missions_are_drawn_too() {
    let paths = [vec![], vec![Pose::default()], vec![Pose::new(1e8, -1e8, 1e8)]];
    let unmoved = Plot::new(&Mission::default()).to_svg().unwrap();
    for svg in paths.map(drawn).into_iter().chain([unmoved]) {
        assert!(svg.trim_end().ends_with("</svg>") && !svg.contains("NaN"));
    }
}
