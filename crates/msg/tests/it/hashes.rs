//! Type hashes. The expected ones are those of ROS 2 Jazzy's generator.

use crate::folder;

#[test]
fn every_kind_of_wire_type_has_the_hash_that_ros_gives_it() {
    let action = "int32 order\n---\nint32[] sequence\n---\nint32[] sequence";
    let (_folder, mut interfaces) = folder(&[("test_msgs/action/Fibonacci.action", action)]);
    for (name, start) in [
        ("geometry_msgs/msg/Twist", "9c45bf16fe0983d8"),
        ("nav_msgs/msg/Path", "1957a5bb3cee5da6"),
        ("std_srvs/srv/Empty_Request", "458eaf200a3f63d9"),
        ("rcl_interfaces/srv/GetParameters_Response", "9fa773b46e39cc5d"),
        ("rcl_interfaces/srv/DescribeParameters_Response", "ad6747319613c613"),
        ("test_msgs/action/Fibonacci_SendGoal_Request", "dfe75c73dc2c090c"),
        ("test_msgs/action/Fibonacci_SendGoal_Response", "1e7e84f7edf1fb02"),
        ("test_msgs/action/Fibonacci_GetResult_Request", "c65e93c4c4328d7f"),
        ("test_msgs/action/Fibonacci_GetResult_Response", "ef88159d47a3d21d"),
        ("test_msgs/action/Fibonacci_FeedbackMessage", "37487bae8cea3583"),
    ] {
        let hash = interfaces.type_hash(name).unwrap();
        assert!(hash.starts_with(&format!("RIHS01_{start}")), "{name}: {hash}");
    }
}

#[test]
fn a_whole_service_or_an_unknown_type_has_no_hash() {
    let (_folder, mut interfaces) = folder(&[("demo/msg/M.msg", "")]);
    for name in ["std_srvs/srv/Empty", "demo/msg/M_Request", "demo/msg/Other", "", "é_"] {
        assert!(interfaces.type_hash(name).is_err(), "{name}");
    }
}
