//! Logs and Groot2.

use std::net::{TcpListener, TcpStream};
use std::path::PathBuf;

use tickwood::Status;
use tickwood_action::{Error, State};
use tickwood_monitor::LogFile;

use crate::rig::{Robot, perform};

fn logs(robot: &Robot) -> Vec<PathBuf> {
    let files = std::fs::read_dir(robot.folder.path().join("mover")).into_iter().flatten();
    let mut paths: Vec<_> = files.map(|file| file.unwrap().path()).collect();
    paths.sort();
    paths
}

#[test]
fn both_logs_have_plansys2s_name_and_hold_the_halt() {
    let robot = Robot::new(r#"<Sequence><Drive to="hall"/></Sequence>"#);
    let mut action = robot.configured();
    (action.settings_mut().bt_file_logging, action.settings_mut().bt_minitrace_logging) =
        (true, true);
    action.activate(&["r2d2"]).unwrap();
    action.tick().unwrap();
    action.deactivate().unwrap();

    let [btlog, trace] = &logs(&robot)[..] else { panic!("{:?}", logs(&robot)) };
    let name = btlog.file_name().unwrap().to_str().unwrap();
    assert_eq!(name.replace(char::is_numeric, "0"), "bt_trace_0000_00_00__00_00_00.btlog");
    assert_eq!(*trace, btlog.with_extension("json"));
    let changes: Vec<_> =
        LogFile::read(btlog).unwrap().transitions.iter().map(|it| (it.uid, it.to)).collect();
    assert_eq!(
        changes,
        [(1, Status::Running), (2, Status::Running), (2, Status::Idle), (1, Status::Idle)]
    );
    assert!(std::fs::read_to_string(trace).unwrap().parse::<tickwood::Json>().is_ok());
}

#[test]
fn a_restarted_node_overwrites_no_log() {
    let robot = Robot::new("<AlwaysSuccess/>");
    for _ in 0..3 {
        let mut action = robot.configured();
        action.settings_mut().bt_file_logging = true;
        perform(&mut action, &[]);
        perform(&mut action, &[]);
    }
    assert_eq!(logs(&robot).len(), 6);
}

#[test]
fn a_folder_that_cannot_be_made_fails_only_that_activation() {
    let robot = Robot::new("<AlwaysSuccess/>");
    let mut action = robot.configured();
    action.settings_mut().bt_file_logging = true;
    std::fs::write(robot.folder.path().join("mover"), "in the way").unwrap();
    assert!(matches!(action.activate(&["r2d2"]), Err(Error::LogFolder { .. })));
    std::fs::remove_file(robot.folder.path().join("mover")).unwrap();
    assert!(perform(&mut action, &[]).0);
}

#[test]
fn groot2_is_served_only_while_active_and_a_busy_port_fails_only_that_activation() {
    let robot = Robot::new(r#"<Drive to="hall"/>"#);
    let mut action = robot.configured();
    // Below the ports that the system hands out, so no other test gets them in between.
    let pair = |port| {
        Some((
            port,
            TcpListener::bind(("127.0.0.1", port)).ok()?,
            TcpListener::bind(("127.0.0.1", port + 1)).ok()?,
        ))
    };
    let (port, squatter, _) = (21_000..22_000).find_map(pair).unwrap();
    let settings = action.settings_mut();
    (settings.enable_groot_monitoring, settings.server_port, settings.bt_file_logging) =
        (true, Some(port), true);

    assert!(action.activate(&["r2d2"]).unwrap_err().to_string().contains(&port.to_string()));
    assert_eq!((action.state(), logs(&robot).len()), (State::Inactive, 0));
    drop(squatter);
    action.activate(&["r2d2"]).unwrap();
    assert!(TcpStream::connect(("127.0.0.1", port)).is_ok());
    action.deactivate().unwrap();
    assert!(pair(port).is_some());
}
