//! `tickwood verify`.

use std::fmt::Write;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::Context;
use tickwood::Json;
use tickwood_motion::Mission;
use tickwood_runtime::{Exit, OrExit, Project, Result, Stop, console, outputs, positive_seconds};
use tickwood_verify::{Doubt, Options, Progress, Report, Verdict, verify};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The tree file, or a folder of them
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
    /// How long after a timer's deadline the next tick comes at the latest
    #[arg(long, value_name = "MS", default_value_t = Options::default().lateness.as_millis() as u32)]
    lateness: u32,
    /// Write a violation to this file, as mocks for `trace`
    #[arg(long, value_name = "OUT.json")]
    counterexample: Option<PathBuf>,
    /// Give up after this many states
    #[arg(long, value_name = "N", default_value_t = Options::default().max_states)]
    max_states: usize,
    /// Give up after this many seconds
    #[arg(long, value_name = "SECONDS", default_value = "8", value_parser = positive_seconds)]
    max_time: Duration,
    /// Give up when the states take this much memory
    #[arg(long, value_name = "MIB", default_value_t = Options::default().max_memory >> 20)]
    max_memory: usize,
    #[command(flatten)]
    pub(super) project: Project,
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
    Ok((key.trim().to_owned(), values.split(',').map(value).collect()))
}

pub(crate) fn execute(args: Args) -> Result {
    let document = args.project.document(&args.file)?;
    let inputs = args.project.inputs(&document);
    let new_file = args.counterexample.as_ref().filter(|path| !path.exists());
    let own = Some(outputs::Kind::Counterexample);
    outputs::check_outputs_replacing(&args.counterexample, inputs, own).or_refuse()?;
    // The check has made the file, which should exist only if there is a violation.
    new_file.map_or(Ok(()), std::fs::remove_file).or_refuse()?;
    let registry = args.project.nodes.registry()?;
    let mut options = Options::default();
    options.mocks = args.project.untimed_mocks()?;
    let as_text = |(key, value): (String, Json)| match value {
        Json::String(text) => (key, text),
        other => (key, other.to_string()),
    };
    options.initial = args.project.mocked_entries()?.into_iter().map(as_text).collect();
    options.initial.extend(args.project.set);
    // A run of the mission starts with this entry too.
    let inputs = args.input.iter().map(|(key, _)| key);
    let is_given =
        options.initial.iter().map(|(key, _)| key).chain(inputs).any(|key| key == "move_index");
    let is_used = || document.sources().iter().any(|source| source.text().contains("move_index"));
    if args.file.is_dir() && !is_given && is_used() {
        let first = Mission::load(&args.file, None).or_refuse()?.move_index;
        options.initial.push(("move_index".into(), first.to_string()));
    }
    options.tree = args.project.tree;
    (options.invariants, options.exclusive) = (args.invariant, args.exclusive);
    (options.only_after, options.restart) = (args.only_after, args.restart);
    (options.inputs, options.outputs) = (args.input, args.output);
    options.lateness = Duration::from_millis(args.lateness.into());
    (options.max_states, options.max_time) = (args.max_states, args.max_time);
    options.max_memory = args.max_memory.saturating_mul(1 << 20);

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
    if let (Verdict::Violated(counterexample), Some(path)) = (&report.verdict, &args.counterexample)
    {
        let json = serde_json::to_string_pretty(&counterexample.mocks).or_error()?;
        let written = std::fs::write(path, json + "\n");
        written.with_context(|| format!("cannot write `{}`", path.display())).or_error()?;
    }
    Ok(match report.verdict {
        Verdict::Holds => Exit::Success,
        Verdict::Violated(_) => Exit::Failed,
        Verdict::Inconclusive(Doubt::Stopped) => Exit::Interrupted,
        Verdict::Inconclusive(_) => Exit::Inconclusive,
    })
}

fn extent(Progress { states, depth, elapsed, .. }: Progress) -> String {
    let plural = |count| if count == 1 { "" } else { "s" };
    let seconds = elapsed.as_secs_f64();
    format!("{states} state{}, {depth} tick{} deep, {seconds:.2} s", plural(states), plural(depth))
}

fn describe(report: &Report, options: &Options) -> String {
    let extent = extent(report.explored);
    let mut text = match &report.verdict {
        Verdict::Violated(run) => return format!("violated: {}\n\n{run}", run.violation),
        Verdict::Inconclusive(doubt) => {
            format!("inconclusive: {doubt} ({extent})\n{}", remedy(doubt))
        }
        Verdict::Holds => {
            format!("holds in every run ({extent}):\n{}", bullets(properties(options)))
        }
    };
    let _ = write!(text, "assuming that:\n{}", bullets(report.assumptions.clone()));
    text
}

fn properties(options: &Options) -> Vec<String> {
    let mut properties = vec!["there is no run-time error".to_owned()];
    properties.extend(
        options.invariants.iter().map(|script| format!("`{script}` is true after every tick")),
    );
    properties.extend(
        options
            .exclusive
            .iter()
            .map(|names| format!("no two of `{}` are active at once", names.join("`, `"))),
    );
    properties.extend(
        options
            .only_after
            .iter()
            .map(|(node, needed)| format!("`{node}` starts only after `{needed}` has succeeded")),
    );
    properties
}

fn bullets(lines: Vec<String>) -> String {
    lines.into_iter().flat_map(|line| ["  - ".to_owned(), line, "\n".to_owned()]).collect()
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
