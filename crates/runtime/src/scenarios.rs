//! Scenario files, with the simulated robot for those that name a `mission`.

use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Context;
use tickwood::{Blackboard, Diagnostics, Document, Registry};
use tickwood_motion::{Mission, ParameterValue, Pose, SimulatedRobot};
use tickwood_nav2_sim::StandIns;
use tickwood_scenario::{Coverage, Robot, Scenario, Simulator, Suite, is_yaml};

use crate::nodes::distro_of;
use crate::project::MOVE_INDEX;
use crate::{Failure, OrExit, PROJECT_FILE, ProjectFile, Result};

/// Like [`Suite::from_file`], for a file that may name a `mission`.
pub fn read(path: impl AsRef<Path>) -> Result<Suite, Diagnostics> {
    Suite::with_simulator(path.as_ref(), |folder, profile| {
        Ok(Box::new(Simulated(Mission::load(folder, profile)?, Vec::new())))
    })
}

/// Like [`tickwood_scenario::assert_passes`], for a file that may name a `mission`.
#[track_caller]
pub fn assert_passes(path: impl AsRef<Path>, registry: &Registry) -> Coverage {
    tickwood_scenario::assert_suite_passes(read(path), registry)
}

/// Reads scenario files, and those in folders. A folder with `scenarios/` stands for that alone, and
/// a path that names the `project` for its scenarios. The project's models describe the nodes.
pub fn read_all(paths: &[PathBuf], project: Option<&ProjectFile>) -> Result<Vec<Suite>> {
    let meant = |path: &PathBuf| match project.filter(|project| project.is_named_by(path)) {
        Some(project) => project.scenarios.clone(),
        None => vec![path.clone()],
    };
    let mut files = Vec::new();
    for path in paths.iter().flat_map(meant) {
        let found = if path.is_dir() { files_in(&path) } else { Ok(vec![path.clone()]) };
        let found =
            found.with_context(|| format!("cannot search `{}`", path.display())).or_refuse()?;
        if found.is_empty() {
            return Err(Failure::refusal(format!("`{}` holds no scenario files", path.display())));
        }
        files.extend(found);
    }
    let mut suites = all_or_faults(files.iter().map(read))?;
    for file in project.iter().flat_map(|project| project.models.iter().rev()) {
        for model in Document::from_file(file).or_refuse()?.models() {
            suites.iter_mut().for_each(|suite| suite.add_model(model));
        }
    }
    Ok(suites)
}

fn files_in(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let own = folder.join("scenarios");
    let mut entries: Vec<_> =
        if own.is_dir() { &own } else { folder }.read_dir()?.collect::<io::Result<_>>()?;
    entries.retain(|entry| !entry.file_name().to_string_lossy().starts_with('.'));
    entries.sort_by_key(|entry| entry.file_name());
    let mut files = Vec::new();
    for entry in entries {
        match entry.path() {
            below if entry.file_type()?.is_dir() => files.extend(files_in(&below)?),
            file if file.with_extension("yaml").ends_with(PROJECT_FILE) => {}
            file => files.extend(is_yaml(&file).then_some(file)),
        }
    }
    Ok(files)
}

/// Makes sure that all of `scenarios` can run, before any does. It gives their warnings.
pub fn check_all(scenarios: &[Scenario], registry: &Registry) -> Result<Diagnostics> {
    let warnings = all_or_faults(scenarios.iter().map(|scenario| scenario.check(registry)))?;
    Ok(warnings.into_iter().flatten().collect::<Diagnostics>().without_repeats())
}

fn all_or_faults<T>(results: impl Iterator<Item = Result<T, Diagnostics>>) -> Result<Vec<T>> {
    let mut faults = Diagnostics::default();
    let values = results.filter_map(|it| it.map_err(|more| faults.extend(more)).ok()).collect();
    if faults.is_empty() { Ok(values) } else { Err(faults.without_repeats()).or_refuse() }
}

type Error = Box<dyn std::error::Error + Send + Sync>;

/// The mission, and the failures of Nav2's servers.
#[derive(Clone, Debug)]
struct Simulated(Mission, Vec<(String, f64)>);

impl Simulator for Simulated {
    fn main_file(&self) -> Option<&Path> {
        self.0.main_file()
    }

    fn warnings(&self) -> &[String] {
        &self.0.warnings
    }

    fn prepare(&self, blackboard: &mut Blackboard) -> tickwood::Result<()> {
        blackboard.set(MOVE_INDEX, self.0.move_index)
    }

    fn with_parameter(&self, name: &str, value: f64) -> Result<Box<dyn Simulator>, Error> {
        let mut changed = self.clone();
        match StandIns::is_setting(name) {
            true => changed.1.push((name.to_owned(), value)),
            false => changed.0.simulator.set(name, &ParameterValue::Double(value))?,
        }
        Ok(Box::new(changed))
    }

    fn robot(&self, registry: &mut Registry) -> Result<Box<dyn Robot>, Error> {
        let robot = SimulatedRobot::new(&self.0)?;
        robot.register(registry);
        let stand_ins = distro_of(registry).map(|distro| StandIns::new(distro, &self.0, &robot));
        let mut stand_ins = stand_ins.transpose()?;
        for (name, value) in &self.1 {
            let no_distro = || format!("`{name}` needs `--distro`, or ROS_DISTRO");
            stand_ins.as_mut().ok_or_else(no_distro)?.set(name, *value)?;
        }
        stand_ins.iter().for_each(|it| it.stack().register(registry));
        Ok(Box::new(Driven(robot, stand_ins)))
    }
}

struct Driven(SimulatedRobot, Option<StandIns>);

impl Robot for Driven {
    fn advance_to(&mut self, now: Duration) {
        self.0.advance_to(now);
        self.1.iter_mut().for_each(|it| it.advance_to(now, &self.0));
    }

    fn settle(&mut self) -> ([f64; 3], bool) {
        self.1.iter_mut().for_each(|it| it.settle(&self.0));
        self.0.settle(drop);
        let Pose { x, y, theta } = self.0.pose();
        ([x, y, theta], self.0.is_at_rest())
    }
}
