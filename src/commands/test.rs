//! `tickwood test`.

use std::collections::HashSet;
use std::fs::File;
use std::io::{self, BufWriter};
use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::{Context, anyhow};
use tickwood::{Diagnostics, Document, Registry};
use tickwood_runtime::{
    Exit, Nodes, OrExit, PROJECT_FILE, Result, SeriesOptions, console, outputs, scenarios,
};
use tickwood_scenario::{Coverage, Report, Scenario, Suite, is_yaml};

#[derive(clap::Args)]
// A scenario is over before anyone could look at it.
#[command(mut_args(|arg| match arg.get_id().as_str() {
    "web" | "bind" | "web_hosts" => arg.hide(true),
    _ => arg,
}))]
pub(crate) struct Args {
    /// Scenario files, or folders of them; a folder with `scenarios/` stands for that alone
    #[arg(value_name = "PATH", default_value = PROJECT_FILE)]
    paths: Vec<PathBuf>,
    /// Run only the scenarios whose name holds this text
    #[arg(long, value_name = "TEXT", default_value = "", hide_default_value = true)]
    filter: String,
    /// Show the timelines of the scenarios that pass too
    #[arg(long)]
    timeline: bool,
    /// Write the results as JUnit XML
    #[arg(long, value_name = "OUT.xml")]
    junit: Option<PathBuf>,
    /// List the nodes that never ran, succeeded or failed
    #[arg(long)]
    coverage: bool,
    /// Fail if a smaller share of the nodes ran
    #[arg(long, value_name = "PERCENT", value_parser = percentage)]
    min_coverage: Option<f64>,
    /// Fail if a smaller share of the nodes' possible outcomes was seen
    #[arg(long, value_name = "PERCENT", value_parser = percentage)]
    min_outcome_coverage: Option<f64>,
    #[command(flatten)]
    pub(super) nodes: Nodes,
    #[command(flatten)]
    monitoring: SeriesOptions,
}

fn percentage(text: &str) -> Result<f64, &'static str> {
    let number = text.trim_end_matches('%').parse().ok();
    number.filter(|it| (0.0..=100.0).contains(it)).ok_or("expected a number from 0 to 100")
}

pub(crate) fn execute(mut args: Args) -> Result {
    if args.monitoring.web.is_some() {
        return Err(anyhow!("`--web` cannot be used with `test`; use `--log` or `--record`"))
            .or_refuse();
    }
    let project = args.nodes.join_project(&args.paths)?;
    if let Some(project) = &project {
        let meant = |path: PathBuf| match project.is_named_by(&path) {
            true => project.scenarios.clone(),
            false => vec![path],
        };
        args.paths = args.paths.drain(..).flat_map(meant).collect();
    }
    let (started, registry) = (Instant::now(), args.nodes.registry()?);
    let mut suites = read(&args.paths)?;
    for file in project.iter().flat_map(|project| project.models.iter().rev()) {
        for model in Document::from_file(file).or_refuse()?.models() {
            suites.iter_mut().for_each(|suite| suite.add_model(model));
        }
    }
    let all = suites.iter().flat_map(Suite::scenarios);
    let (chosen, filtered): (Vec<_>, Vec<_>) = all.partition(|it| it.name().contains(&args.filter));
    if chosen.is_empty() {
        return Err(anyhow!("no scenario's name holds `{}`", args.filter)).or_refuse();
    }
    check(&chosen, &registry)?;
    outputs::check_outputs(&args.junit, suites.iter().flat_map(Suite::files)).or_refuse()?;
    let series = args.monitoring.open(true)?;

    let plural = if chosen.len() == 1 { "" } else { "s" };
    console::print(format_args!("running {} scenario{plural}\n", chosen.len()))?;
    let (mut coverage, mut reports) = (Coverage::default(), Vec::new());
    for scenario in chosen {
        let builder = series.builder(Some(scenario.name()), |_| Ok(()));
        let report = scenario.run_with(&registry, Some(&builder), &mut coverage).or_error()?;
        let verdict = if report.passed() { "ok" } else { "FAILED" };
        console::print(format_args!("test {}: {} ... {verdict}\n", report.file, report.name))?;
        reports.push(report);
    }
    if let Some(path) = &args.junit {
        let write = |file| tickwood_scenario::junit(&reports, BufWriter::new(file));
        let written = File::create(path).and_then(write);
        written.with_context(|| format!("cannot write `{}`", path.display())).or_error()?;
    }

    let (passed, failed): (Vec<_>, Vec<_>) = reports.iter().partition(|report| report.passed());
    print_reports("successes", if args.timeline { &passed } else { &[] })?;
    print_reports("failures", &failed)?;
    let is_ok = print_coverage(&args, &coverage)? && failed.is_empty();
    console::print(format_args!(
        "test result: {}. {} passed; {} failed; {} filtered out; finished in {:.2}s\n",
        if is_ok { "ok" } else { "FAILED" },
        passed.len(),
        failed.len(),
        filtered.len(),
        started.elapsed().as_secs_f64(),
    ))?;
    Ok(if is_ok { Exit::Success } else { Exit::Failed })
}

fn collect(folder: &Path, files: &mut Vec<PathBuf>) -> io::Result<()> {
    let scenarios = folder.join("scenarios");
    let folder = if scenarios.is_dir() { &scenarios } else { folder };
    let mut entries = folder.read_dir()?.collect::<io::Result<Vec<_>>>()?;
    entries.retain(|entry| !entry.file_name().to_string_lossy().starts_with('.'));
    entries.sort_by_key(|entry| entry.file_name());
    for entry in entries {
        if entry.file_type()?.is_dir() {
            collect(&entry.path(), files)?;
        } else if is_yaml(&entry.path())
            && !entry.path().with_extension("yaml").ends_with(PROJECT_FILE)
        {
            files.push(entry.path());
        }
    }
    Ok(())
}

fn read(paths: &[PathBuf]) -> Result<Vec<Suite>> {
    let mut files = Vec::new();
    for path in paths {
        let earlier = files.len();
        if path.is_dir() {
            let searched = collect(path, &mut files);
            searched.with_context(|| format!("cannot search `{}`", path.display())).or_refuse()?;
        } else {
            files.push(path.clone());
        }
        if files.len() == earlier {
            return Err(anyhow!("`{}` holds no scenario files", path.display())).or_refuse();
        }
    }
    all_or_faults(files.iter().map(scenarios::read))
}

/// Refuses to run any scenario unless all can run.
fn check(scenarios: &[Scenario], registry: &Registry) -> Result<()> {
    let warnings = all_or_faults(scenarios.iter().map(|scenario| scenario.check(registry)))?;
    let mut seen = HashSet::new();
    console::report(warnings.iter().flatten().filter(|&warning| seen.insert(warning)));
    Ok(())
}

fn all_or_faults<T>(results: impl Iterator<Item = Result<T, Diagnostics>>) -> Result<Vec<T>> {
    let (mut values, mut faults, mut seen) = (Vec::new(), Diagnostics::default(), HashSet::new());
    for result in results {
        match result {
            Ok(value) => values.push(value),
            Err(more) => faults.extend(more.into_iter().filter(|fault| seen.insert(fault.clone()))),
        }
    }
    if faults.is_empty() { Ok(values) } else { Err(faults).or_refuse() }
}

fn print_reports(title: &str, reports: &[&Report]) -> Result<()> {
    if !reports.is_empty() {
        console::print(format_args!("\n{title}:\n"))?;
    }
    reports.iter().try_for_each(|report| console::print(format_args!("\n{report}")))
}

/// Tells whether the thresholds are met.
fn print_coverage(args: &Args, coverage: &Coverage) -> Result<bool> {
    let (nodes, outcomes) = (coverage.nodes(), coverage.outcomes());
    let thresholds =
        [("node", nodes, args.min_coverage), ("outcome", outcomes, args.min_outcome_coverage)];
    let missed: String = thresholds
        .into_iter()
        .filter_map(|(what, share, least)| {
            let least = least.filter(|&least| share.percent() < least)?;
            Some(format!("{what} coverage is below {least}%\n"))
        })
        .collect();
    let gaps =
        if args.coverage || !missed.is_empty() { coverage.to_string() } else { String::new() };
    console::print(format_args!("\n{gaps}coverage: nodes {nodes}, outcomes {outcomes}\n{missed}"))?;
    Ok(missed.is_empty())
}
