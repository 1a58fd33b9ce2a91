//! The simulated base's physics.

use std::time::Duration;

use tickwood_motion::{Base, ParameterValue, Pose, SimulatorParameters, Velocity};

fn ms(count: u64) -> Duration {
    Duration::from_millis(count)
}

#[test]
fn a_command_takes_effect_after_the_delay_and_within_the_acceleration_limit() {
    let facing_left = Pose::new(0.0, 0.0, std::f64::consts::FRAC_PI_2);
    let mut base = Base::new(facing_left, SimulatorParameters::default());
    base.command(Velocity::new(1.0, 0.0, 0.0));
    base.advance_to(ms(150));
    assert_eq!(base.pose(), facing_left);
    assert!(!base.is_at_rest());
    base.advance_to(ms(250));
    assert!((base.velocity().vx - 0.5).abs() < 1e-9);
    base.advance_to(ms(1350));
    assert!(base.pose().distance_to(Pose::new(0.0, 1.1, 0.0)) < 1e-9, "{}", base.pose());

    base.command(Velocity::new(f64::NAN, 0.0, 0.0));
    base.advance_to(ms(1710));
    assert!(base.is_at_rest());
}

#[test]
fn noise_depends_on_the_seed_alone() {
    let measure = |seed: f64| {
        let mut parameters = SimulatorParameters::default();
        parameters.set("noise.position", &ParameterValue::Double(0.01)).unwrap();
        parameters.set("noise.seed", &ParameterValue::Double(seed)).unwrap();
        let mut base = Base::new(Pose::default(), parameters);
        (0..2000).map(|_| base.measure().unwrap().x).collect::<Vec<_>>()
    };
    assert_eq!(measure(1.0), measure(1.0));
    assert_ne!(measure(1.0), measure(2.0));
    let deviation = (measure(1.0).iter().map(|x| x * x).sum::<f64>() / 2000.0).sqrt();
    assert!((0.009..0.011).contains(&deviation), "{deviation}");
}
