//! `tickwood plan`: plans, validates and executes a PDDL task.

mod performers;
mod progress;

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::anyhow;
use tickwood_motion::Pose;
use tickwood_plan::MissionError::{Invalid, Planner as Planning};
use tickwood_plan::PlannerError::{NoPlan, Unusable};
use tickwood_plan::{
    Debrief, EmbeddedPlanner, ExternalPlanner, Mission, Outcome, Plan, Planner, Source, Task,
    ValidPlan, Validator,
};

pub use self::performers::{AnyPerformers, PerformerOptions};
use self::progress::Progress;
use crate::outputs::{Own, check_outputs, write};
use crate::{Exit, OrExit, Result, console, positive_seconds, robots_have_stopped};

const OTHER_PLANNER: &str = "The built-in planner misses some plans. If the goal can be reached, give a \
                             plan with --plan FILE, or another planner with --planner COMMAND.";

/// Plan, validate and execute a PDDL task
#[derive(clap::Args)]
pub struct PlanRun {
    /// The PDDL domain
    domain: PathBuf,
    /// The PDDL problem
    problem: PathBuf,
    /// Execute this plan, in POPF's text form, instead of searching for one
    #[arg(long, value_name = "FILE")]
    plan: Option<PathBuf>,
    /// Accept a plan file whose durations differ from the domain's, such as a measured one
    #[arg(long, requires = "plan")]
    any_duration: bool,
    /// Plan with this command; {domain}, {problem} and {plan} stand for files
    #[arg(long, value_name = "COMMAND")]
    planner: Option<String>,
    /// Stop a planner after this long
    #[arg(long, value_name = "SECONDS", default_value = "60", value_parser = positive_seconds)]
    time_limit: Duration,
    /// Print the validated plan, and execute nothing
    #[arg(long, conflicts_with_all = ["executed", "gantt"])]
    dry_run: bool,
    /// After a failure, plan again from the state reached, at most N times
    #[arg(long, value_name = "N", default_value_t = 0)]
    replan: usize,
    /// Fail a step that runs for longer than this
    #[arg(long, value_name = "SECONDS", value_parser = positive_seconds)]
    step_timeout: Option<Duration>,
    /// Write the schedule as it really ran, in plan text form
    #[arg(long, value_name = "OUT.txt")]
    executed: Option<PathBuf>,
    /// Draw the schedule as it really ran
    #[arg(long, value_name = "OUT.svg")]
    gantt: Option<PathBuf>,
    /// Show no progress
    #[arg(long, short)]
    quiet: bool,
    /// Who performs the steps.
    #[command(flatten)]
    pub performers: PerformerOptions,
}

impl PlanRun {
    /// Prints the schedule as it really ran.
    pub fn execute(mut self) -> Result {
        let task = Task::read(&self.domain, &self.problem).or_refuse()?;
        let mut planner: Box<dyn Planner> = match &self.planner {
            Some(command) => Box::new(ExternalPlanner::new(command, self.time_limit).or_refuse()?),
            None => Box::new(EmbeddedPlanner::new(self.time_limit)),
        };
        let mut performers = self.performers.open(&task, self.dry_run, |_, _| ())?;
        let mut mission = Mission::new(&task, planner.as_mut(), self.performers.pace())
            .replans(self.replan)
            .learning(performers.knowledge.clone())
            .step_timeout(self.step_timeout);
        let mut progress = Progress::new(self.quiet)?;

        let plan = match &self.plan {
            Some(file) => read_plan(&task, file, !self.any_duration).or_refuse()?,
            None => match mission.plan(task.initial_state(), &mut progress) {
                Ok(plan) => plan,
                Err(error @ (Planning(Unusable(_)) | Invalid(_))) => return Err(error).or_refuse(),
                Err(error) => {
                    let exit = progress.give_up(&error);
                    if let (Planning(NoPlan(_)), None) = (error, self.planner) {
                        console::note(OTHER_PLANNER);
                    }
                    return Ok(exit);
                }
            },
        };
        performers.check(&plan)?;
        if self.dry_run {
            console::print(&plan)?;
            return Ok(Exit::Success);
        }

        let inputs = [&self.domain, &self.problem].into_iter().chain(&self.plan);
        check_outputs(&self.executed, inputs.clone(), Own::Schedule)?;
        check_outputs(&self.gantt, inputs.chain(&self.executed), Own::Nothing)?;
        let planned = plan.makespan();
        let debrief = mission.execute(plan, performers.as_dyn(), &mut progress);
        let pose = performers.finish();

        let exit = debrief.result.as_ref().map_or_else(|e| progress.give_up(e), |()| Exit::Success);
        let schedule = &debrief.schedule;
        let executed = self.executed.iter().try_for_each(|it| write(it, &schedule.to_string()));
        let drawn = self.gantt.iter().try_for_each(|it| write(it, &schedule.gantt(task.name())));
        robots_have_stopped();
        console::print(summary(&debrief, planned, pose))?;
        executed.and(drawn).and(Ok(exit))
    }
}

fn read_plan(task: &Task, file: &Path, check_durations: bool) -> anyhow::Result<ValidPlan> {
    let plan = Plan::parse(&Source::read(file)?)?;
    let validated = Validator::new(task).check_durations(check_durations).validate(&plan);
    validated.map_err(|invalid| anyhow!("{}: {invalid}", file.display()))
}

/// The schedule, with the verdict and any state to report as comments, so it is still plan text.
fn summary(debrief: &Debrief, planned: Duration, pose: Option<Pose>) -> String {
    let Debrief { schedule, state, replans, .. } = debrief;
    let done = schedule.records().iter().filter(|step| step.outcome == Outcome::Succeeded).count();
    let verdict = if debrief.result.is_ok() { "goal reached" } else { "goal not reached" };
    let mut text = format!(
        "{schedule}; {verdict}: {done} steps done in {:.3} s (planned {:.3} s), {replans} replans\n",
        schedule.makespan().as_secs_f64(),
        planned.as_secs_f64(),
    );
    if let Some(Pose { x, y, theta }) = pose {
        // Adding zero turns -0 into 0.
        let [x, y, theta] = [x, y, theta].map(|value| (value * 1e3).round() / 1e3 + 0.0);
        text += &format!("; the simulated robot is at {x:.3}, {y:.3}, {theta:.3}\n");
    }
    if debrief.result.is_err() {
        text += "; state:\n";
        text.extend(state.to_string().lines().map(|line| format!(";   {line}\n")));
    }
    text
}
