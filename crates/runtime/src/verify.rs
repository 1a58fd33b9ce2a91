//! `tickwood verify`.

use std::fmt::Display;
use std::path::PathBuf;
use std::time::Duration;

use tickwood::Json;
use tickwood_scenario::{Problem, TestCase, junit};
use tickwood_verify::{Doubt, Options, Progress, Property, Report, Verdict, verify};

use crate::outputs::{self, Own};
use crate::{Exit, OrExit, PROJECT_FILE, Project, Result, Stop, console, positive_seconds};

/// Explore every outcome of the leaves, and prove or refute properties
#[derive(clap::Args)]
pub struct Verification {
    /// The tree file, or a folder of them
    #[arg(default_value = PROJECT_FILE)]
    file: PathBuf,
    /// A script that must be true after every tick; may repeat
    #[arg(long, value_name = "SCRIPT", allow_hyphen_values = true)]
    invariant: Vec<String>,
    /// Node names or IDs that must never be active at once, even within a tick; may repeat
    #[arg(long, value_name = "A,B", value_parser = group)]
    exclusive: Vec<Names>,
    /// A must never start unless B has succeeded in this run; may repeat
    #[arg(long, value_name = "A,B", value_parser = pair)]
    only_after: Vec<(String, String)>,
    /// An entry that may be written from outside before any tick; may repeat
    #[arg(long, value_name = "KEY=V1,V2", value_parser = values)]
    input: Vec<(String, Vec<Json>)>,
    /// What leaves may write to an entry; may repeat
    #[arg(long, value_name = "KEY=V1,V2", value_parser = values)]
    output: Vec<(String, Vec<Json>)>,
    /// Let a finished tree start again
    #[arg(long)]
    restart: bool,
    /// How long after a timer's deadline the next tick comes at the latest [default: 10]
    #[arg(long, value_name = "MS")]
    lateness: Option<u32>,
    /// Write a violation to this file, as mocks for `trace`
    #[arg(long, value_name = "OUT.json")]
    counterexample: Option<PathBuf>,
    /// Write a verdict on each property as JUnit XML
    #[arg(long, value_name = "OUT.xml")]
    junit: Option<PathBuf>,
    /// Give up after this many states [default: 1000000]
    #[arg(long, value_name = "N")]
    max_states: Option<usize>,
    /// Give up after this many seconds [default: 8]
    #[arg(long, value_name = "SECONDS", value_parser = positive_seconds)]
    max_time: Option<Duration>,
    /// Give up when the states take this much memory [default: 512]
    #[arg(long, value_name = "MIB")]
    max_memory: Option<usize>,
    /// How to load the tree.
    #[command(flatten)]
    pub project: Project,
}

/// Keeps clap from reading one argument's names as several arguments.
type Names = Vec<String>;

fn group(text: &str) -> Result<Names, &'static str> {
    let names: Names = text.split(',').map(|name| name.trim().to_owned()).collect();
    match names.len() >= 2 && !names.contains(&String::new()) {
        true => Ok(names),
        false => Err("expected two or more names, separated by commas"),
    }
}

fn pair(text: &str) -> Result<(String, String), &'static str> {
    let names = group(text).ok().and_then(|names| <[String; 2]>::try_from(names).ok());
    names.map(Into::into).ok_or("expected two names, separated by a comma")
}

fn values(text: &str) -> Result<(String, Vec<Json>), &'static str> {
    let parts = text.split_once('=').filter(|(key, _)| !key.trim().is_empty());
    let (key, values) = parts.ok_or("expected KEY=V1,V2")?;
    let value = |text: &str| match serde_json::from_str(text) {
        Ok(Json::Null) | Err(_) => text.trim().into(),
        Ok(json) => json,
    };
    // The commas within a list or an object separate nothing.
    let values = match serde_json::from_str(&format!("[{values}]")) {
        Ok(Json::Array(all)) if all.iter().any(|it| it.is_array() || it.is_object()) => all,
        _ => values.split(',').map(value).collect(),
    };
    Ok((key.trim().to_owned(), values))
}

impl Verification {
    /// Adds what the command line says to `options`.
    fn extend(&self, options: &mut Options) {
        options.invariants.extend_from_slice(&self.invariant);
        options.exclusive.extend_from_slice(&self.exclusive);
        options.only_after.extend_from_slice(&self.only_after);
        for (all, given) in
            [(&mut options.inputs, &self.input), (&mut options.outputs, &self.output)]
        {
            all.retain(|(key, _)| given.iter().all(|(other, _)| other != key));
            all.extend_from_slice(given);
        }
        options.restart |= self.restart;
        let lateness = self.lateness.map(|millis| Duration::from_millis(millis.into()));
        options.lateness = lateness.unwrap_or(options.lateness);
        options.max_states = self.max_states.unwrap_or(options.max_states);
        options.max_time = self.max_time.unwrap_or(options.max_time);
        let max_memory = self.max_memory.map(|mebibytes| mebibytes.saturating_mul(1 << 20));
        options.max_memory = max_memory.unwrap_or(options.max_memory);
    }

    /// Prints the verdict, and writes the files that were asked for.
    pub fn execute(self) -> Result {
        let (mut project, mut file) = (self.project.clone(), self.file.clone());
        let (document, options) = project.verification(&mut file, |it| self.extend(it))?;
        let files = self.counterexample.iter().chain(&self.junit);
        let new_files: Vec<_> = files.clone().filter(|path| !path.exists()).collect();
        let checked = outputs::check_outputs(files, project.inputs(&document), Own::Counterexample);
        // The check has made the files, which should exist only if there is something to say.
        new_files.into_iter().for_each(|path| drop(std::fs::remove_file(path)));
        checked?;
        let registry = project.nodes.registry()?;

        let stop = Stop::of_process()?;
        let mut shown = 0;
        let show = |progress: Progress| {
            if progress.elapsed.as_secs() > shown {
                shown = progress.elapsed.as_secs();
                console::note(format_args!("exploring: {}", extent(progress)));
            }
            !stop.is_requested()
        };
        let report = verify(&registry, &document, &options, show).or_refuse()?;
        console::report(&report.warnings);
        console::print(describe(&report, &options))?;
        if let (Verdict::Violated(run), Some(path)) = (&report.verdict, &self.counterexample) {
            outputs::write(path, &(serde_json::to_string_pretty(&run.mocks).or_error()? + "\n"))?;
        }
        if let Some(path) = &self.junit {
            let tree = document.main_tree(options.tree.as_deref()).or_error()?;
            let share = report.explored.elapsed / options.properties().count() as u32;
            let mut cases = Vec::new();
            for property in options.properties() {
                let alone = matches!(report.verdict, Verdict::Violated(_)).then(|| {
                    property.verify_alone(&registry, &document, &options, |_| !stop.is_requested())
                });
                let alone = alone.transpose().or_error()?;
                cases.push(TestCase {
                    suite: format!("{}: {}", tree.span.file(), tree.id),
                    name: property.to_string(),
                    elapsed: alone.as_ref().map_or(share, |it| it.explored.elapsed),
                    problem: problem(property, alone.as_ref().unwrap_or(&report), &options),
                });
            }
            outputs::write(path, &junit(&cases))?;
        }
        Ok(match report.verdict {
            Verdict::Holds => Exit::Success,
            Verdict::Violated(_) => Exit::Failed,
            Verdict::Inconclusive(Doubt::Stopped) => Exit::Interrupted,
            Verdict::Inconclusive(_) => Exit::Inconclusive,
        })
    }
}

fn problem(property: Property, report: &Report, options: &Options) -> Option<Problem> {
    let is_undecided = !property.is_refuted_by(&report.verdict);
    let message = match &report.verdict {
        Verdict::Holds => return None,
        Verdict::Violated(_) if is_undecided => "inconclusive: a run-time error comes first".into(),
        Verdict::Violated(run) => run.violation.to_string(),
        Verdict::Inconclusive(doubt) => format!("inconclusive: {doubt}"),
    };
    Some(Problem { is_undecided, message, details: describe(report, options) })
}

fn extent(Progress { states, depth, elapsed, .. }: Progress) -> String {
    let plural = |count| if count == 1 { "" } else { "s" };
    let seconds = elapsed.as_secs_f64();
    format!("{states} state{}, {depth} tick{} deep, {seconds:.2} s", plural(states), plural(depth))
}

fn describe(report: &Report, options: &Options) -> String {
    let extent = extent(report.explored);
    let text = match &report.verdict {
        Verdict::Violated(run) => return format!("violated: {}\n\n{run}", run.violation),
        Verdict::Inconclusive(doubt) => {
            format!("inconclusive: {doubt} ({extent})\n{}", remedy(doubt))
        }
        Verdict::Holds => {
            format!("holds in every run ({extent}):\n{}", bullets(options.properties()))
        }
    };
    format!("{text}assuming that:\n{}", bullets(&report.assumptions))
}

fn bullets(lines: impl IntoIterator<Item: Display>) -> String {
    lines.into_iter().map(|line| format!("  - {line}\n")).collect()
}

fn remedy(doubt: &Doubt) -> String {
    let raise = |option| format!("help: raise {option}, or bound any entry that grows for ever\n");
    match doubt {
        Doubt::States => raise("--max-states"),
        Doubt::Time => raise("--max-time"),
        Doubt::Memory => raise("--max-memory"),
        Doubt::GuessedValues(_) => "help: declare the values with --output KEY=V1,V2\n".to_owned(),
        Doubt::Unexplored(_) => "help: give the ports' directions with --models, declare what is \
            written with --output KEY=V1,V2, or load or mock the subtree\n"
            .to_owned(),
        _ => String::new(),
    }
}
