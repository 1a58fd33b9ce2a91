//! Counts what the whole process holds, and so runs alone.
#![cfg(target_os = "linux")]

use std::alloc::System;
use std::fs;
use std::net::{TcpListener, TcpStream};
use std::time::{Duration, Instant};

use stats_alloc::{INSTRUMENTED_SYSTEM, StatsAlloc};
use tickwood::Status;
use tickwood_action::hub::{ActionExecution, Kind};
use tickwood_action::{BtAction, Performer, State, Transition};
use tickwood_monitor::LogFile;
use tickwood_transport::{Bus, Qos};

#[global_allocator]
static ALLOCATOR: &StatsAlloc<System> = &INSTRUMENTED_SYSTEM;

const WARM_UP: usize = 12;
const ACTIVATIONS: usize = 1000;
const TREE: &str = r#"<root BTCPP_format="4"><BehaviorTree ID="Main"><Sequence>
    <Switch3 variable="{arg0}" case_1="succeed" case_2="fail" case_3="err">
        <Script code="last := arg1"/> <AlwaysFailure/> <Script code="last := unset"/> <Sleep msec="3600000"/>
    </Switch3>
</Sequence></BehaviorTree></root>"#;

fn heap_bytes() -> i64 {
    let stats = ALLOCATOR.stats();
    stats.bytes_allocated as i64 - stats.bytes_deallocated as i64
}

fn threads_and_files() -> [usize; 2] {
    ["/proc/self/task", "/proc/self/fd"].map(|folder| fs::read_dir(folder).unwrap().count())
}

fn is_free(port: u16) -> bool {
    [port, port + 1].iter().all(|port| TcpListener::bind(("127.0.0.1", *port)).is_ok())
}

#[test]
fn a_thousand_monitored_activations_leave_nothing_but_their_logs() {
    let at_first = threads_and_files();
    let (folder, bus) = (tempfile::tempdir().unwrap(), Bus::local());
    // Below the ports that the system hands out, so nobody gets them between two activations.
    let port = (22_000 + std::process::id() as u16 % 2000 * 2..27_000)
        .find(|port| is_free(*port))
        .unwrap();
    let mut action = BtAction::new("work");
    let settings = action.settings_mut();
    settings.bt_xml_file = folder.path().join("work.xml");
    settings.bt_log_directory = folder.path().to_owned();
    (settings.bt_file_logging, settings.bt_minitrace_logging) = (true, true);
    (settings.enable_groot_monitoring, settings.server_port) = (true, Some(port));
    fs::write(&settings.bt_xml_file, TREE).unwrap();
    let mut performer = Performer::new(action, &bus).unwrap();
    performer.change_state(Transition::Configure).unwrap();
    let hub = bus.publisher(ActionExecution::TOPIC, Qos::DEFAULT).unwrap();

    let (mut now, mut warm_heap) = (Duration::ZERO, 0);
    for run in 0..WARM_UP + ACTIVATIONS {
        if run == WARM_UP {
            warm_heap = heap_bytes();
        }
        let arguments =
            [["succeed", "fail", "err", "hang"][run % 4].to_owned(), format!("{run:04}")];
        let mut send = |kind| {
            hub.publish(&ActionExecution::new(kind, "work", "work", &arguments)).unwrap();
            now += Duration::from_secs(1);
            performer.poll(now);
            performer.action().state()
        };
        send(Kind::Request);
        assert_eq!(send(Kind::Confirm), State::Active);
        let _groot2 = TcpStream::connect(("127.0.0.1", port)).unwrap();
        assert_eq!(send(Kind::Feedback) == State::Active, arguments[0] == "hang");
        assert_eq!(send(Kind::Cancel), State::Inactive);
        assert!(is_free(port), "run {run} keeps its ports");
    }

    let growth = heap_bytes() - warm_heap;
    println!("heap growth over {ACTIVATIONS} activations: {growth} bytes");
    assert!(
        growth < ACTIVATIONS as i64,
        "at least a byte leaks in each activation: {growth} in all"
    );
    // A thread that was joined may be listed a moment longer.
    let patience = Instant::now() + Duration::from_secs(30);
    while threads_and_files() != at_first && Instant::now() < patience {
        std::thread::sleep(Duration::from_millis(1));
    }
    assert_eq!(threads_and_files(), at_first);

    let logs: Vec<_> = fs::read_dir(folder.path().join("work"))
        .unwrap()
        .map(|file| file.unwrap().path())
        .collect();
    assert_eq!(logs.len(), 2 * (WARM_UP + ACTIVATIONS));
    for log in
        logs.iter().filter(|log| log.extension().is_some_and(|extension| extension == "btlog"))
    {
        let last = LogFile::read(log).unwrap().transitions.pop().unwrap();
        assert_eq!((last.uid, last.to), (1, Status::Idle), "{}", log.display());
    }
}
