//! How ROS 2 names and types are spelled in DDS.

use tickwood_msg::Interfaces;
use tickwood_transport::Qos;

/// Deeper than ROS 2's ten, as every client's replies share one reader's history.
pub(super) const SERVICE_QOS: Qos = Qos::DEFAULT.with_depth(256);

/// One DDS topic: a ROS topic, or one direction of a service.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Channel {
    pub(super) topic: String,
    pub(super) dds_type: String,
    /// The ROS name.
    pub(super) name: String,
    ros_type: String,
    type_hash: Option<String>,
}

impl Channel {
    pub(super) fn topic(name: &str, ros_type: &str) -> Self {
        Self::new(name, dds_topic(name), ros_type, "")
    }

    /// A service's requests and its replies.
    pub(super) fn service(name: &str, ros_type: &str) -> [Self; 2] {
        [
            Self::new(name, format!("rq{name}Request"), ros_type, "_Request"),
            Self::new(name, format!("rr{name}Reply"), ros_type, "_Response"),
        ]
    }

    fn new(name: &str, topic: String, ros_type: &str, suffix: &str) -> Self {
        let (scope, short) = ros_type.rsplit_once('/').unwrap_or(("", ros_type));
        let dds_type = format!("{}::dds_::{short}{suffix}_", scope.replace('/', "::"));
        Self {
            topic,
            dds_type,
            name: name.to_owned(),
            ros_type: format!("{ros_type}{suffix}"),
            type_hash: None,
        }
    }

    /// The same with its type's hash, if the type's definition can be found.
    pub(super) fn hashed(self, interfaces: &mut Interfaces) -> Self {
        Self { type_hash: interfaces.type_hash(&self.ros_type).ok(), ..self }
    }

    /// Nodes on Cyclone DDS warn of an endpoint that has none, but not of one without a hash.
    pub(super) fn user_data(&self) -> Vec<u8> {
        self.type_hash
            .as_ref()
            .map_or("enclave=/;".into(), |hash| format!("typehash={hash};"))
            .into()
    }

    /// The name that users know: an action's own, for its hidden services and topics.
    pub(super) fn display_name(&self) -> &str {
        self.name.split_once("/_action/").map_or(&self.name, |(action, _)| action)
    }
}

/// Topics without a prefix, such as the node graph's, are hidden from users.
pub(super) fn dds_topic(name: &str) -> String {
    if name.starts_with('/') { format!("rt{name}") } else { name.to_owned() }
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
        let [_, channel] = Channel::service("/a/go/_action/send_goal", "pkg/action/Go_SendGoal");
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
