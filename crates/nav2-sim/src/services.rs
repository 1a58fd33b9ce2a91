//! The services, for which the world is free of obstacles unless they are made to fail.

use std::sync::Arc;

use serde_json::json;
use tickwood::{Error, Result};
use tickwood_nav2_ros::Stack;
use tickwood_transport::raw::OnRequest;
use tickwood_transport::{Guard, cdr};

use crate::faults::Faults;

const CLEARINGS: [(&str, &str); 4] = [
    ("entirely", "ClearEntireCostmap"),
    ("around", "ClearCostmapAroundRobot"),
    ("except", "ClearCostmapExceptRegion"),
    ("around_pose", "ClearCostmapAroundPose"),
];

/// The name in a scenario, the service's name, and its type.
const OTHERS: [[&str; 3]; 4] = [
    ["is_path_valid", "is_path_valid", "nav2_msgs/srv/IsPathValid"],
    ["get_cost", "/global_costmap/get_cost_global_costmap", "nav2_msgs/srv/GetCosts"],
    ["toggle", "collision_monitor/toggle", "nav2_msgs/srv/Toggle"],
    ["reinitialize", "reinitialize_global_localization", "std_srvs/srv/Empty"],
];

pub(crate) fn serve(stack: &Stack, faults: &mut Faults) -> Result<Vec<Guard>> {
    let mut serve = |key: &'static str, name: &str, ros_type: &str| {
        let ([request, response], fault) = (stack.layouts(ros_type)?, faults.add(key));
        let on_request: OnRequest = Arc::new(move |body, respond, _| {
            let works = fault.take().is_none();
            let poses =
                request.decode(body).ok().and_then(|it| Some(it["poses"].as_array()?.len()));
            let answer = json!({
                "success": works || key != "clear_costmap",
                "is_valid": works,
                "costs": vec![if works { 0 } else { 254 }; poses.unwrap_or(0)],
            });
            let bytes = response.fit(&answer).ok().and_then(|it| cdr::to_bytes(&it).ok());
            if bytes.is_none_or(|bytes| respond(&bytes).is_err()) {
                log::warn!("the stand-in for `{key}` could not answer");
            }
        });
        stack.bus().transport().serve(name, ros_type, on_request).map_err(Error::other)
    };
    let mut guards = Vec::new();
    for costmap in ["global_costmap", "local_costmap"] {
        for (how, ros_type) in CLEARINGS {
            let name = format!("{costmap}/clear_{how}_{costmap}");
            guards.push(serve("clear_costmap", &name, &format!("nav2_msgs/srv/{ros_type}"))?);
        }
    }
    for [key, name, ros_type] in OTHERS {
        guards.push(serve(key, name, ros_type)?);
    }
    Ok(guards)
}
