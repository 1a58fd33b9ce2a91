//! The control law, in a closed loop with the simulated base.

use std::f64::consts::{FRAC_PI_2, PI, TAU};
use std::time::Duration;

use tickwood_motion::{
    Abort, Base, Controller, ParameterValue, Pose, PursuitParameters, SimulatorParameters, Step,
    Velocity,
};

use crate::shapes;

const MODES: [&str; 3] = ["distance_interpolation", "velocity_ff", "bang_bang"];
const PERIOD: Duration = Duration::from_millis(10);

struct Loop {
    controller: Controller,
    base: Base,
    now: Duration,
    track: Vec<Pose>,
}

fn parameters(settings: &[(&str, &str)]) -> PursuitParameters {
    let mut parameters = PursuitParameters::default();
    for (name, value) in settings {
        let value = ParameterValue::String((*value).into());
        parameters.set(&format!("path.follow.{name}"), &value).unwrap();
    }
    parameters
}

impl Loop {
    fn new(pursuit: &[(&str, &str)], base: &[(&str, f64)]) -> Self {
        let mut simulator = SimulatorParameters::default();
        for &(name, value) in base {
            simulator.set(name, &ParameterValue::Double(value)).unwrap();
        }
        let base = Base::new(Pose::default(), simulator);
        Self {
            controller: Controller::new(parameters(pursuit)),
            base,
            now: Duration::ZERO,
            track: vec![],
        }
    }

    fn step(&mut self) -> Step {
        self.now += PERIOD;
        self.base.advance_to(self.now);
        self.track.push(self.base.pose());
        if let Some(pose) = self.base.measure() {
            self.controller.observe_pose(self.now, pose);
        }
        self.controller.observe_velocity(self.now, self.base.velocity());
        let step = self.controller.step(self.now);
        self.base.command(if let Step::Drive(command) = step { command } else { Velocity::ZERO });
        step
    }

    /// Drives `path` until the controller stops and the base has come to rest.
    fn drive(&mut self, path: &[Pose]) -> Step {
        self.controller.follow(self.now, path);
        let end = (0..6000).map(|_| self.step()).find(|step| !matches!(step, Step::Drive(_)));
        while end.is_some() && !self.base.is_at_rest() {
            self.step();
        }
        end.expect("still driving after a minute")
    }

    #[track_caller]
    fn assert_arrives(&mut self, path: &[Pose], case: &str) {
        assert_eq!(self.drive(path), Step::Arrived, "{case}");
        let (pose, end) = (self.base.pose(), path[path.len() - 1]);
        assert!(pose.distance_to(end) < 0.01, "{case}: {pose} is not at {end}");
        assert!(pose.turn_to(end).abs() < 1f64.to_radians(), "{case}: {pose} is not at {end}");
    }

    /// Drives `path` until the robot is `there`, and then halts it.
    fn halt_when(&mut self, path: &[Pose], there: impl Fn(&Self) -> bool) {
        self.controller.follow(self.now, path);
        while !there(self) {
            assert!(matches!(self.step(), Step::Drive(_)));
        }
        self.controller.cancel(self.now);
        while !self.base.is_at_rest() {
            self.step();
        }
    }

    /// The turn so far at each pose of the track.
    fn turns(&self) -> Vec<f64> {
        let mut total = 0.0;
        let steps = self.track.windows(2).map(|pair| pair[0].turn_to(pair[1]));
        steps
            .map(|step| {
                total += step;
                total
            })
            .collect()
    }

    #[track_caller]
    fn assert_turned(&self, expected: f64) {
        let turned = self.turns().pop().unwrap();
        assert!((turned - expected).abs() < 0.02, "turned {turned}, not {expected}");
    }

    /// Whether the track passes within `tolerance` of every point, in their order.
    fn visited(&self, path: &[Pose], tolerance: f64) -> bool {
        let mut track = self.track.iter().peekable();
        path.iter().all(|&point| {
            while track.next_if(|pose| pose.distance_to(point) > tolerance).is_some() {}
            track.peek().is_some()
        })
    }
}

fn drives_every_shape(mode: &str) {
    for (shape, path) in shapes::all() {
        let mut run = Loop::new(&[("stop.mode", mode)], &[]);
        run.assert_arrives(&path, shape);
        let tolerance = if shape.starts_with("off") { 0.35 } else { 0.15 };
        assert!(run.visited(&path, tolerance), "part of `{shape}` was left out");
    }
}

#[test]
fn distance_interpolation_drives_every_shape_in_full() {
    drives_every_shape("distance_interpolation");
}

#[test]
fn velocity_ff_drives_every_shape_in_full() {
    drives_every_shape("velocity_ff");
}

#[test]
fn bang_bang_drives_every_shape_in_full() {
    drives_every_shape("bang_bang");
}

#[test]
fn every_mode_arrives_when_the_latency_is_misjudged() {
    let arc =
        shapes::sampled(200, |s| (2.0 * (2.0 * s).sin(), 2.0 - 2.0 * (2.0 * s).cos(), 2.0 * s));
    for mode in MODES {
        for (latency, delay, acceleration) in [
            ("0.2", 0.0, 1000.0),
            ("0.2", 0.3, 1000.0),
            ("0.2", 0.3, 1.0),
            ("0", 0.0, 1000.0),
            ("0", 0.15, 5.0),
            ("0.5", 0.15, 5.0),
        ] {
            let pursuit = [("stop.mode", mode), ("latency_compensation_sec", latency)];
            let base = [("actuator_delay_sec", delay), ("max_linear_acceleration", acceleration)];
            let case = format!("{pursuit:?} {base:?}");
            Loop::new(&pursuit, &base).assert_arrives(&shapes::straight(), &case);
            // From a bend the robot misses the end sideways, and circles it.
            Loop::new(&pursuit, &base).assert_arrives(&arc, &format!("an arc with {case}"));
        }
    }
}

#[test]
fn every_mode_arrives_despite_noise() {
    for mode in MODES {
        for seed in 0..8 {
            let noise = [
                ("noise.seed", f64::from(seed)),
                ("noise.position", 0.003),
                ("noise.yaw_deg", 0.3),
                ("noise.slip", 0.1),
            ];
            let path = shapes::sampled(30, |s| (2.0 * s, s * s, s));
            Loop::new(&[("stop.mode", mode)], &noise)
                .assert_arrives(&path, &format!("{mode} {seed}"));
        }
    }
}

#[test]
fn random_paths_arrive() {
    let mut random = fastrand::Rng::with_seed(1);
    for case in 0..60 {
        let (count, size) = (random.usize(1..7), [0.05, 0.5, 2.0][case % 3]);
        let mut within = |size: f64| (random.f64() * 2.0 - 1.0) * size;
        let path: Vec<Pose> =
            (0..count).map(|_| Pose::new(within(size), within(size), within(7.0))).collect();
        let mode = MODES[case / 3 % 3];
        Loop::new(&[("stop.mode", mode)], &[]).assert_arrives(&path, &format!("{mode} {path:?}"));
    }
}

#[test]
fn a_turn_is_driven_as_listed() {
    let wrapped = |yaw: f64| (yaw + PI).rem_euclid(TAU) - PI;
    for mode in MODES {
        for (rows, metres, turn) in [
            (17, 0.0, TAU),
            (13, 0.0, 0.75 * TAU),
            (2000, 0.0, -2.0 * TAU),
            (400, 0.04, TAU),
            (17, 0.3, TAU),
            (50, 2.0, -3.0 * TAU),
        ] {
            let path = shapes::sampled(rows, |s| (metres * s, 0.0, wrapped(turn * s)));
            let mut run = Loop::new(&[("stop.mode", mode)], &[]);
            run.assert_arrives(&path, mode);
            run.assert_turned(turn);
        }
    }
    let mut run = Loop::new(&[], &[]);
    run.assert_arrives(&[Pose::default(), Pose::new(0.0, 0.0, PI + 1e-4)], "rounded half turn");
    run.assert_turned(PI);
}

#[test]
fn a_turn_in_mid_path_is_made_on_its_spot_even_if_it_turns_back() {
    let path = [(0.0, 0.0), (2.0, 0.0), (2.0, 1.5), (2.0, -1.0), (2.0, 0.0), (4.0, 0.0)];
    for mode in MODES {
        let mut run = Loop::new(&[("stop.mode", mode)], &[]);
        run.assert_arrives(&path.map(|(x, yaw)| Pose::new(x, 0.0, yaw)), mode);
        let mut turned = run.track.iter().filter(|pose| pose.theta.abs() > 0.1);
        assert!(turned.clone().all(|pose| (pose.x - 2.0).abs() < 0.1), "{mode}");
        assert!(turned.any(|pose| pose.theta > 1.4) && turned.any(|pose| pose.theta < -0.9));
    }
}

#[test]
fn a_halted_path_resumes_where_the_robot_stands() {
    let path = shapes::corners(&[(0.0, 0.0), (2.0, 0.0), (2.0, 2.0), (0.0, 2.0)]);
    let mut run = Loop::new(&[], &[]);
    run.controller.follow(run.now, &path);
    while run.base.pose().y < 1.9 {
        run.step();
    }
    run.controller.cancel(run.now);
    assert_eq!(run.step(), Step::Idle);
    run.track.clear();
    run.assert_arrives(&path, "resumed");
    assert!(run.track.iter().all(|pose| pose.y > 1.8));
}

#[test]
fn a_path_that_ends_at_the_robot_is_driven_from_its_start() {
    for corners in [
        &[(0.0, 0.6), (3.0, 0.6), (3.0, 0.0), (0.0, 0.0)][..],
        &[(0.6, 0.0), (3.0, 0.0), (0.0, 0.0)],
        &[(0.7, 0.0), (3.0, 0.0), (3.0, 2.0), (0.0, 2.0), (0.0, 0.3)],
        &[(0.0, 0.8), (3.0, 0.8), (3.0, 0.0), (-0.7, 0.0)],
        &[(3.0, 0.0), (0.0, 0.0)],
    ] {
        let (mut run, path) = (Loop::new(&[], &[]), shapes::corners(corners));
        // A goal that is halted before it reaches the path has not begun it.
        run.halt_when(&path, |run| run.track.len() == 2);
        run.assert_arrives(&path, "fresh");
        assert!(run.visited(&path, 0.5), "{corners:?}");
    }
}

#[test]
fn a_driven_path_is_repeated_from_its_end_only_if_it_loops() {
    for (corners, loops) in [
        (&[(0.0, 0.0), (3.0, 0.0), (3.0, 0.6), (0.0, 0.6)][..], true),
        (&[(0.0, 0.0), (3.0, 0.0), (0.6, 0.0)], true),
        (&[(0.0, 0.0), (3.0, 0.0), (3.0, 1.2), (0.0, 1.2)], false),
        (&[(0.0, 0.0), (3.0, 0.0), (3.0, 3.0)], false),
        (&[(0.0, 0.0), (0.8, 0.0)], false),
    ] {
        let (mut run, path) = (Loop::new(&[], &[]), shapes::corners(corners));
        run.assert_arrives(&path, "fresh");
        for _ in 0..2 {
            run.track.clear();
            run.assert_arrives(&path, "again");
            let stayed = run.track.iter().all(|pose| pose.distance_to(path[path.len() - 1]) < 0.02);
            assert!(if loops { run.visited(&path, 0.55) } else { stayed }, "{corners:?}");
        }
        run.assert_arrives(&path[..1], "back at the start");
        run.track.clear();
        run.assert_arrives(&path, "from the start");
        assert!(run.visited(&path, 0.5), "{corners:?} from the start");
    }
}

#[test]
fn a_path_that_is_halted_on_its_way_back_is_not_driven_again() {
    let path = shapes::corners(&[(0.0, 0.0), (3.0, 0.0), (0.0, 0.0)]);
    for x in [2.0, 0.4, 0.05] {
        let mut run = Loop::new(&[], &[]);
        run.halt_when(&path, |run| run.base.velocity().vx < -0.01 && run.base.pose().x < x);
        run.track.clear();
        run.assert_arrives(&path, "resumed");
        assert!(run.track.iter().all(|pose| pose.x < x), "{x}");
    }
}

#[test]
fn a_halted_path_resumes_after_the_robot_has_backed_off() {
    let (mut run, path) = (Loop::new(&[], &[]), shapes::straight());
    run.halt_when(&path, |run| run.base.pose().x > 2.7);
    run.assert_arrives(&[Pose::new(2.9, 1.0, 0.0)], "aside");
    run.track.clear();
    run.assert_arrives(&path, "resumed");
    assert!(run.track.iter().all(|pose| pose.x > 2.0));
}

#[test]
fn a_halted_turn_is_completed_and_not_repeated() {
    let mut path = shapes::sampled(17, |s| (0.0, 0.0, TAU * s));
    path.push(Pose::new(2.0, 0.0, TAU));
    for turned in [0.5, 4.0, 6.1] {
        let mut run = Loop::new(&[], &[]);
        run.halt_when(&path, |run| run.turns().pop() > Some(turned));
        run.assert_arrives(&path, "resumed");
        run.assert_turned(TAU);
    }
}

#[test]
fn random_paths_with_turns_arrive_wherever_they_are_halted() {
    for seed in 0..90 {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut path = vec![Pose::new(random.f64(), 0.0, 0.0)];
        for _ in 0..random.usize(1..7) {
            let (last, size) = (path[path.len() - 1], [0.0, 0.004, 0.03, 1.5][random.usize(..4)]);
            let mut within = |size: f64| (random.f64() * 2.0 - 1.0) * size;
            path.push(Pose::new(last.x + within(size), last.y + within(size), within(4.0)));
        }
        let mut run = Loop::new(&[("stop.mode", MODES[seed as usize % 3])], &[]);
        for _ in 0..3 {
            run.controller.follow(run.now, &path);
            for _ in 0..random.usize(..400) {
                assert!(!matches!(run.step(), Step::Aborted(_)), "{seed}: {path:?}");
            }
        }
        run.assert_arrives(&path, &format!("{seed}: {path:?}"));
    }
}

#[test]
fn a_closed_path_is_driven_again_from_its_end() {
    let (mut run, path) = (Loop::new(&[], &[]), shapes::circle(1.0, 1.0));
    run.assert_arrives(&path, "first lap");
    run.track.clear();
    run.assert_arrives(&path, "second lap");
    assert!(run.visited(&path, 0.15));
}

#[test]
fn a_stale_pose_aborts_after_half_a_second() {
    let dropout = [("pose_dropout.start_sec", 1.0), ("pose_dropout.duration_sec", 100.0)];
    let mut run = Loop::new(&[], &dropout);
    assert_eq!(run.drive(&shapes::straight()), Step::Aborted(Abort::StalePose));
    assert!((1.4..1.6).contains(&run.base.pose().x), "{}", run.base.pose());
}

#[test]
fn the_robot_stands_still_until_the_first_pose() {
    let mut run = Loop::new(&[], &[("pose_dropout.duration_sec", 2.0)]);
    run.assert_arrives(&shapes::straight(), "late pose");
    assert_eq!(run.track[195], Pose::default());

    let mut run = Loop::new(&[], &[("pose_dropout.duration_sec", 100.0)]);
    assert_eq!(run.drive(&shapes::straight()), Step::Aborted(Abort::NoPose));
    assert_eq!(run.base.pose(), Pose::default());
}

#[test]
fn a_blocked_robot_aborts_but_a_brief_hold_up_does_not() {
    for mode in MODES {
        let wall = [("obstacle.x", 2.0), ("obstacle.radius", 0.5), ("noise.position", 0.002)];
        let mut run = Loop::new(&[("stop.mode", mode)], &wall);
        assert_eq!(run.drive(&shapes::straight()), Step::Aborted(Abort::Blocked));
        assert!(run.now < Duration::from_secs(6), "{:?}", run.now);

        let gate = [("obstacle.x", 2.0), ("obstacle.radius", 0.5), ("obstacle.duration_sec", 2.0)];
        Loop::new(&[("stop.mode", mode)], &gate).assert_arrives(&shapes::straight(), mode);
    }
}

#[test]
fn a_heavy_robot_comes_back_from_its_overshoot() {
    for mode in MODES {
        Loop::new(&[("stop.mode", mode)], &[("max_linear_acceleration", 0.5)])
            .assert_arrives(&shapes::straight(), mode);
    }
}

#[test]
fn an_abort_gives_the_true_reason() {
    let turning = [Pose::default(), Pose::new(3.0, 0.0, 1.0)];
    let noisy_wall = [("obstacle.x", 2.0), ("obstacle.radius", 0.5), ("noise.position", 0.02)];
    for (pursuit, base, reason) in [
        (&[("velocity.max_angular", "0")][..], &[][..], Abort::CannotTurn),
        (&[("gain.rotate", "0")], &[], Abort::CannotTurn),
        (&[("goal.dist_threshold", "0")], &[], Abort::Unsettled),
        (&[], &[("max_linear_acceleration", 0.1)], Abort::Unsettled),
        (&[], &noisy_wall, Abort::Blocked),
    ] {
        let end = Loop::new(pursuit, base).drive(&turning);
        assert_eq!(end, Step::Aborted(reason), "{pursuit:?} {base:?}");
    }
}

#[test]
fn a_robot_that_may_not_turn_drives_a_path_that_needs_no_turn() {
    Loop::new(&[("velocity.max_angular", "0")], &[("noise.yaw_deg", 0.1)])
        .assert_arrives(&shapes::straight(), "no turn");
}

#[test]
fn a_slow_robot_is_not_taken_for_blocked() {
    let path = [Pose::new(0.03, 0.0, 0.0)];
    Loop::new(&[("velocity.max_linear", "0.002")], &[]).assert_arrives(&path, "slow");
    Loop::new(&[("gain.rotate", "0.1")], &[])
        .assert_arrives(&[Pose::new(0.0, 0.0, 0.5)], "slow turn");
}

#[test]
fn a_speed_limit_of_zero_pauses_the_path() {
    let mut run = Loop::new(&[("velocity.max_linear", "0")], &[]);
    run.controller.follow(run.now, &shapes::straight());
    assert!((0..1000).all(|_| run.step() == Step::Drive(Velocity::ZERO)));
    let name = "path.follow.velocity.max_linear";
    run.controller.set_parameter(name, &ParameterValue::Double(0.4)).unwrap();
    assert_eq!(run.step(), Step::Drive(Velocity::new(0.4, 0.0, 0.0)));
}

#[test]
fn only_run_time_parameters_change_and_only_to_valid_values() {
    let mut controller = Controller::new(PursuitParameters::default());
    for name in PursuitParameters::RUN_TIME {
        assert!(controller.set_parameter(name, &ParameterValue::Double(0.0)).is_ok());
        for bad in [-1.0, f64::NAN, f64::INFINITY] {
            assert!(controller.set_parameter(name, &ParameterValue::Double(bad)).is_err());
        }
    }
    let fixed = controller.set_parameter("path.follow.gain.rotate", &ParameterValue::Double(2.0));
    assert!(fixed.unwrap_err().to_string().contains("start-up"));
}

#[test]
fn a_path_without_usable_points_aborts() {
    for path in [&[][..], &[Pose::default(), Pose::new(f64::NAN, 0.0, 0.0)]] {
        assert_eq!(Loop::new(&[], &[]).drive(path), Step::Aborted(Abort::BadPath));
    }
}

/// The first command for a robot at `robot` beside the straight path.
fn first_command(settings: &[(&str, &str)], robot: Pose) -> Velocity {
    first_command_on(&shapes::straight(), settings, robot)
}

fn first_command_on(path: &[Pose], settings: &[(&str, &str)], robot: Pose) -> Velocity {
    let mut controller = Controller::new(parameters(settings));
    controller.observe_pose(Duration::ZERO, robot);
    controller.follow(Duration::ZERO, path);
    match controller.step(Duration::ZERO) {
        Step::Drive(command) => command,
        other => panic!("{other:?}"),
    }
}

#[track_caller]
fn assert_near(command: Velocity, expected: [f64; 3]) {
    let actual = [command.vx, command.vy, command.omega];
    assert!(actual.iter().zip(expected).all(|(a, e)| (a - e).abs() < 1e-4), "{command:?}");
}

#[test]
fn the_lateral_gain_scales_the_part_towards_the_path() {
    // The lookahead point is 0.4 ahead and 0.3 aside; half of the 0.3 is kept.
    let norm = 0.4f64.hypot(0.15);
    assert_near(first_command(&[], Pose::new(0.0, 0.3, 0.0)), [0.4 / norm, -0.15 / norm, 0.0]);
}

#[test]
fn a_clamped_turn_slows_the_translation() {
    let robot = Pose::new(0.0, 0.0, FRAC_PI_2);
    assert_near(first_command(&[], robot), [0.0, -1.0, -robot.theta]);
    let limited = first_command(&[("velocity.max_angular", "0.5")], robot);
    assert_near(limited, [0.0, -0.5 / robot.theta, -0.5]);
}

#[test]
fn each_stop_mode_has_its_speed_profile() {
    let speed = |mode, left: f64| {
        let path = shapes::corners(&[(0.0, 0.0), (left, 0.0)]);
        first_command_on(&path, &[("stop.mode", mode)], Pose::default())
    };
    assert_near(speed("distance_interpolation", 0.11), [1.0, 0.0, 0.0]);
    assert_near(speed("distance_interpolation", 0.05), [0.525, 0.0, 0.0]);
    assert_near(speed("velocity_ff", 0.18), [0.6, 0.0, 0.0]);
    assert_near(speed("bang_bang", 1.1), [1.0, 0.0, 0.0]);
    assert_near(speed("bang_bang", 0.2), [0.5, 0.0, 0.0]);
}
