//! Tests that run the `tickwood` binary.

mod check;
mod checkpoints;
mod clean_ups;
mod convert;
mod declared;
mod distro;
mod folders;
mod models;
mod monitoring;
mod nav2;
mod outputs;
mod plan;
mod plan_trees;
mod project;
mod readme;
mod replay;
mod reports;
mod run;
mod series;
mod show;
mod stopping;
mod stored;
mod test;
mod trace;
mod v3;
mod verify;
mod watch;

use std::process::Command;

use tempfile::TempDir;

/// A scratch folder in which `tickwood` runs.
struct Sandbox(TempDir);

/// How a run of `tickwood` ended.
#[derive(Debug)]
struct Finished {
    code: i32,
    stdout: String,
    stderr: String,
}

impl Sandbox {
    /// A folder that holds `files`, each given as its path and its text.
    fn with(files: &[(&str, &str)]) -> Self {
        let folder = TempDir::new().unwrap();
        for (name, text) in files {
            let path = folder.path().join(name);
            std::fs::create_dir_all(path.parent().unwrap()).unwrap();
            std::fs::write(path, text).unwrap();
        }
        Self(folder)
    }

    /// Runs `tickwood` with `arguments`, which are split at spaces.
    fn run(&self, arguments: &str) -> Finished {
        self.run_in("", arguments)
    }

    /// The same, with `ROS_DISTRO` set to `distro`.
    fn run_in(&self, distro: &str, arguments: &str) -> Finished {
        self.execute(distro, "", arguments)
    }

    /// Like [`Self::run`], in one of its folders.
    fn run_from(&self, folder: &str, arguments: &str) -> Finished {
        self.execute("", folder, arguments)
    }

    fn execute(&self, distro: &str, folder: &str, arguments: &str) -> Finished {
        let output = Command::new(env!("CARGO_BIN_EXE_tickwood"))
            .env("ROS_DISTRO", distro)
            .args(arguments.split(' '))
            .current_dir(self.0.path().join(folder))
            .output()
            .unwrap();
        Finished {
            code: output.status.code().expect("tickwood was killed"),
            stdout: String::from_utf8(output.stdout).unwrap(),
            stderr: String::from_utf8(output.stderr).unwrap(),
        }
    }
}
