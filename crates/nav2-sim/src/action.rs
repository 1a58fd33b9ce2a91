//! An action server of one goal at a time, in which a new goal replaces the old.

use std::sync::Arc;

use serde_json::json;
use tickwood::{Error, Json, Result};
use tickwood_motion::{Mission, ParameterValue, PursuitParameters, Velocity};
use tickwood_nav2_ros::{AnyAction, Fields, Layout, Stack};
use tickwood_transport::action::{ActionServer, ActiveGoal};

use crate::Robot;
use crate::drive::{Progress, Work};
use crate::faults::Fault;

/// In m/s. Nav2's trees replan at rates that suit a robot as slow as this.
const TOP_SPEED: f64 = 0.4;

pub(crate) struct Server {
    name: &'static str,
    /// The goal, the result and the feedback.
    layouts: [Layout; 3],
    pursuit: PursuitParameters,
    fault: Arc<Fault>,
    active: Option<(ActiveGoal<AnyAction>, Work)>,
    server: ActionServer<AnyAction>,
}

impl Server {
    pub(crate) fn new(
        stack: &Stack,
        mission: &Mission,
        name: &'static str,
        ros_type: &str,
        fault: Arc<Fault>,
    ) -> Result<Self> {
        let mut pursuit = mission.pursuit.clone();
        let top_speed = ParameterValue::Double(TOP_SPEED);
        pursuit.set("path.follow.velocity.max_linear", &top_speed).map_err(Error::other)?;
        let layouts: [Layout; 3] = stack.layouts(ros_type)?;
        let server = stack.bus().action_server_with(name, ros_type, &layouts[1].with(Json::Null));
        Ok(Self {
            name,
            layouts,
            pursuit,
            fault,
            active: None,
            server: server.map_err(Error::other)?,
        })
    }

    fn result(&self, fields: Json) -> Fields {
        self.layouts[1].with(fields)
    }

    fn end(&self, goal: ActiveGoal<AnyAction>, ending: Result<Json, u16>) {
        match ending {
            Ok(fields) => goal.succeed(&self.result(fields)),
            Err(code) => goal.abort(&self.result(json!({
                "error_code": code,
                "error_msg": format!("the stand-in for `{}` failed", self.name),
                "success": false,
            }))),
        }
    }

    pub(crate) fn take_goals(&mut self, robot: Robot) {
        if let Some((goal, _)) = self.active.take_if(|(goal, _)| goal.is_cancel_requested()) {
            goal.canceled(&self.result(Json::Null));
        }
        while let Some(request) = self.server.next_request() {
            let Ok(fields) = self.layouts[0].decode(request.goal().reader()) else { continue };
            let goal = request.accept();
            if let Some((replaced, _)) = self.active.take() {
                self.end(replaced, Err(0));
            }
            let start = || Work::start(self.name, &fields, robot, &self.pursuit);
            match self.fault.take().map_or_else(start, Err) {
                Ok(work) => self.active = Some((goal, work)),
                Err(code) => self.end(goal, Err(code)),
            }
        }
    }

    /// The velocity that it commands.
    pub(crate) fn step(&mut self, robot: Robot) -> Option<Velocity> {
        let (goal, mut work) = self.active.take()?;
        match work.step(robot) {
            Progress::Ended(ending) => {
                self.end(goal, ending);
                None
            }
            Progress::Going { command, feedback } => {
                if !feedback.is_null()
                    && let Err(why) = goal.publish_feedback(&self.layouts[2].with(feedback))
                {
                    log::warn!("the stand-in for `{}` gives no feedback: {why}", self.name);
                }
                self.active = Some((goal, work));
                command
            }
        }
    }
}
