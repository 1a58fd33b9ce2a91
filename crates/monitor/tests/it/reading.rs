//! Logs that are cut, damaged, or no logs.

use std::fs;
use std::path::Path;
use std::time::Duration;

use tempfile::tempdir;
use tickwood_monitor::{LogFile, Logger};

use crate::{HANG, READABLE, tree};

fn record(path: &Path) -> Vec<u8> {
    let (mut tree, _) = tree(&format!("<Sequence><AlwaysSuccess/>{HANG}</Sequence>"));
    Logger::file(path).unwrap().attach(&mut tree).unwrap();
    tree.run(Duration::from_millis(100)).unwrap();
    drop(tree);
    fs::read(path).unwrap()
}

#[test]
fn a_btlog_cut_anywhere_reads_up_to_its_last_whole_record() {
    let folder = tempdir().unwrap();
    let path = folder.path().join("run.btlog");
    let bytes = record(&path);
    let whole = LogFile::read(&path).unwrap().transitions;
    assert_eq!(whole.last().unwrap().time, Duration::from_secs(1));
    let header = bytes.len() - 9 * whole.len();
    for len in 0..bytes.len() {
        fs::write(&path, &bytes[..len]).unwrap();
        let read = LogFile::read(&path).ok().map(|log| (log.transitions, log.truncated));
        let expected =
            len.checked_sub(header).map(|rest| (whole[..rest / 9].to_vec(), rest % 9 != 0));
        assert_eq!(read, expected, "cut at {len}");
    }
}

#[test]
fn a_damaged_log_gives_an_error_or_transitions_of_its_own_nodes() {
    let folder = tempdir().unwrap();
    let mut random = fastrand::Rng::with_seed(18);
    for extension in READABLE {
        let path = folder.path().join("run").with_extension(extension);
        let bytes = record(&path);
        let in_use: Vec<_> = (0..bytes.len()).filter(|&at| bytes[at] != 0).collect();
        for _ in 0..400 {
            let mut damaged = bytes.clone();
            (0..3).for_each(|_| damaged[in_use[random.usize(..in_use.len())]] = random.u8(..));
            fs::write(&path, damaged).unwrap();
            match LogFile::read(&path) {
                Ok(log) => {
                    assert!(log.transitions.iter().all(|step| log.outline.node(step.uid).is_some()))
                }
                Err(error) => assert!(error.to_string().contains("run."), "{error}"),
            }
        }
    }
}

#[cfg(feature = "sqlite")]
#[test]
fn of_several_sessions_the_last_is_read_unless_another_is_asked_for() {
    let folder = tempdir().unwrap();
    let path = folder.path().join("run.db3");
    record(&path);
    let append = "INSERT INTO Definitions (date, xml_tree) SELECT date, xml_tree FROM Definitions;
                  INSERT INTO Transitions VALUES (7, 2, 1, 0, 1, '')";
    rusqlite::Connection::open(&path).unwrap().execute_batch(append).unwrap();
    let last = LogFile::read(&path).unwrap();
    assert_eq!((last.sessions, last.transitions.len()), (2, 1));
    assert_eq!(LogFile::read_session(&path, 1).unwrap().transitions.len(), 8);
    let error = LogFile::read_session(&path, 3).unwrap_err().to_string();
    assert!(error.ends_with("there is no session 3; the log has 2"), "{error}");
}
