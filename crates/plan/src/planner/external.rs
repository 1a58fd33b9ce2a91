//! A planner that is another program.

use std::fs::{self, File};
use std::io;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use super::interface::{Planner, PlannerError, PlanningProgress, Result, Supervisor};
use crate::pddl::{Canonical, Task, Texts, restore};
use crate::plan::Plan;
use crate::source::Source;
use crate::state::State;

const DOMAIN: &str = "{domain}";
const PROBLEM: &str = "{problem}";
const PLAN: &str = "{plan}";

/// Runs a command, without a shell, and reads the plan that it prints.
///
/// `{domain}` and `{problem}` stand for the two files, which are appended if neither is named.
/// If `{plan}` is named, the plan is read from that file instead of from standard output.
#[derive(Clone, Debug)]
pub struct ExternalPlanner {
    words: Vec<String>,
    time_limit: Duration,
}

impl ExternalPlanner {
    /// Splits `command` into words, honouring quotes.
    pub fn new(command: &str, time_limit: Duration) -> Result<Self> {
        let mut words =
            shlex::split(command).filter(|words| !words.is_empty()).ok_or_else(|| {
                PlannerError::Unusable("the planner command is empty or has an open quote".into())
            })?;
        if !command.contains(DOMAIN) && !command.contains(PROBLEM) {
            words.extend([DOMAIN.into(), PROBLEM.into()]);
        }
        Ok(Self { words, time_limit })
    }

    fn spawn(&self, folder: &Path, texts: &Texts) -> io::Result<Running> {
        let path = |name| folder.join(name).display().to_string();
        let (domain, problem, plan) = (path("domain.pddl"), path("problem.pddl"), path("plan"));
        fs::write(&domain, &texts.domain)?;
        fs::write(&problem, &texts.problem)?;
        let fill = |word: &String| {
            word.replace(DOMAIN, &domain).replace(PROBLEM, &problem).replace(PLAN, &plan)
        };
        let mut command = Command::new(&self.words[0]);
        command.args(self.words[1..].iter().map(fill)).stdin(Stdio::null());
        command.stdout(File::create(path("stdout"))?).stderr(File::create(path("stderr"))?);
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(&mut command, 0);
        command.spawn().map(Running)
    }
}

impl Planner for ExternalPlanner {
    fn plan(&mut self, task: &Task, from: &State, progress: PlanningProgress) -> Result<Plan> {
        if task.is_goal(from) {
            return Ok(Plan::default());
        }
        let program = &self.words[0];
        let unusable =
            |error| PlannerError::Unusable(format!("cannot run the planner `{program}`: {error}"));
        // The user's own text keeps their line numbers, and what only that planner makes use of.
        let is_renamed = !task.has_standard_names();
        let texts = match is_renamed {
            true => Canonical { with_metric: true, ..Canonical::default() }
                .write(task, from)
                .map_err(|error| PlannerError::Unusable(error.to_string()))?,
            false => Texts { domain: task.domain_text().into(), problem: task.problem_text(from) },
        };
        let folder = tempfile::tempdir().map_err(unusable)?;
        let mut running = self.spawn(folder.path(), &texts).map_err(unusable)?;
        let mut supervisor = Supervisor { began: Instant::now(), limit: self.time_limit, progress };
        let status = supervisor.wait(|| running.0.try_wait().transpose())?.map_err(unusable)?;
        let read = |name| {
            let restored = |it: Source| Source::new(it.0.file(), &restore(it.text()));
            Source::read(folder.path().join(name))
                .map(|it| if is_renamed { restored(it) } else { it })
        };
        let writes_file = self.words.iter().any(|word| word.contains(PLAN));
        let plan = match writes_file {
            true if !folder.path().join("plan").exists() => Plan::default(),
            true => Plan::extract(&read("plan")?)?,
            false => Plan::extract(&read("stdout")?)?,
        };
        if !plan.entries.is_empty() {
            return Ok(plan);
        }
        let printed = [read("stdout")?.text(), read("stderr")?.text()].join("\n");
        let last_words = printed.lines().rfind(|line| !line.trim().is_empty()).map(|line| {
            format!(", last printing `{}`", line.trim().chars().take(200).collect::<String>())
        });
        let last_words = last_words.unwrap_or_default();
        Err(PlannerError::NoPlan(format!("`{program}` ended with {status}{last_words}")))
    }
}

/// A planner process, which is stopped when this is dropped.
struct Running(Child);

impl Drop for Running {
    fn drop(&mut self) {
        if !matches!(self.0.try_wait(), Ok(None)) {
            return;
        }
        // Planners are often scripts, so the whole group goes.
        #[cfg(unix)]
        let _ = rustix::process::kill_process_group(
            rustix::process::Pid::from_child(&self.0),
            rustix::process::Signal::KILL,
        );
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}
