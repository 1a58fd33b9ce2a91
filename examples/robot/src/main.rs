//! A robot program: the options of `tickwood run`, and one node of its own.

use tickwood::{Condition, Context, Input, Ports, Result};
use tickwood_runtime::{Exit, Run};

#[derive(Ports)]
struct BatteryOk {
    charge: Input<f64>,
}

impl Condition for BatteryOk {
    fn check(&mut self, cx: &mut Context) -> Result<bool> {
        Ok(*self.charge.get(cx)? > 0.2)
    }
}

fn main() -> Exit {
    tickwood_runtime::main(|| {
        Run::from_command_line().execute(|registry, _bus| {
            registry.add_condition::<BatteryOk>("BatteryOk");
        })
    })
}
