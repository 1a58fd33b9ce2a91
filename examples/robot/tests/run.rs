//! Runs the program on the simulator.

use std::process::Command;

#[test]
fn it_patrols_only_with_charge_and_leaves_a_log_and_a_recording() {
    let robot = std::env::current_exe().unwrap().with_file_name("../examples/robot");
    for (charge, code, ending) in
        [(0.9, 0, "SUCCESS after 1.50 s"), (0.1, 1, "FAILURE after 0.00 s")]
    {
        let folder = tempfile::tempdir().unwrap();
        let output = Command::new(&robot)
            .arg(concat!(env!("CARGO_MANIFEST_DIR"), "/patrol.xml"))
            .args(format!("--fast --set charge={charge} --log log.txt --record run.rec").split(' '))
            .current_dir(&folder)
            .output()
            .unwrap();
        assert_eq!(output.status.code(), Some(code), "{output:?}");
        assert!(String::from_utf8_lossy(&output.stdout).contains(ending), "{output:?}");
        for file in ["log.txt", "run.rec"] {
            let saved = std::fs::read(folder.path().join(file)).unwrap();
            assert!(String::from_utf8_lossy(&saved).contains("BatteryOk"), "{file}");
        }
    }
}
