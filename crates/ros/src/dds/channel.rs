//! How ROS 2 names and types are spelled in DDS.

/// One DDS topic: a ROS topic, or one direction of a service.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Channel {
    pub(super) topic: String,
    pub(super) dds_type: String,
    /// The ROS name.
    pub(super) name: String,
}

impl Channel {
    pub(super) fn topic(name: &str, ros_type: &str) -> Self {
        // The node graph's topic is the only one that ROS 2 leaves without a prefix.
        let topic = if name.starts_with('/') { format!("rt{name}") } else { name.to_owned() };
        Self::new(name, topic, ros_type, "")
    }

    pub(super) fn requests(name: &str, ros_type: &str) -> Self {
        Self::new(name, format!("rq{name}Request"), ros_type, "_Request")
    }

    pub(super) fn replies(name: &str, ros_type: &str) -> Self {
        Self::new(name, format!("rr{name}Reply"), ros_type, "_Response")
    }

    fn new(name: &str, topic: String, ros_type: &str, suffix: &str) -> Self {
        let (scope, short) = ros_type.rsplit_once('/').unwrap_or(("", ros_type));
        let dds_type = format!("{}::dds_::{short}{suffix}_", scope.replace('/', "::"));
        Self { topic, dds_type, name: name.to_owned() }
    }

    /// The name that users know: an action's own, for its hidden services and topics.
    pub(super) fn display_name(&self) -> &str {
        self.name.split_once("/_action/").map_or(&self.name, |(action, _)| action)
    }
}

/// The ROS type that users know a DDS type by: the service or action, not one of its parts.
pub(super) fn display_type(dds_type: &str) -> String {
    let Some((scope, short)) = dds_type.split_once("::dds_::") else { return dds_type.to_owned() };
    let parts = ["_", "_Request", "_Response", "_SendGoal", "_GetResult", "_FeedbackMessage"];
    let short = parts.iter().fold(short, |short, part| short.strip_suffix(part).unwrap_or(short));
    format!("{}/{short}", scope.replace("::", "/"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_action_service_is_spelled_as_ros_spells_it() {
        let channel = Channel::replies("/a/go/_action/send_goal", "pkg/action/Go_SendGoal");
        assert_eq!(channel.topic, "rr/a/go/_action/send_goalReply");
        assert_eq!(channel.dds_type, "pkg::action::dds_::Go_SendGoal_Response_");
        assert_eq!(channel.display_name(), "/a/go");
        assert_eq!(display_type(&channel.dds_type), "pkg/action/Go");
    }

    #[test]
    fn a_topic_is_spelled_as_ros_spells_it() {
        let channel = Channel::topic("/cmd_vel", "geometry_msgs/msg/Twist");
        assert_eq!(channel.topic, "rt/cmd_vel");
        assert_eq!(channel.dds_type, "geometry_msgs::msg::dds_::Twist_");
        assert_eq!(display_type("HelloWorld"), "HelloWorld");
    }
}
