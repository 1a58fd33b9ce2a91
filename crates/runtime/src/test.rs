//! `tickwood test`.

use std::path::PathBuf;
use std::time::Instant;

use tickwood_scenario::{Coverage, Report, Suite, TestCase, junit};

use crate::outputs::{self, Own};
use crate::{
    Exit, Failure, Nodes, OrExit, PROJECT_FILE, Result, SeriesOptions, console, scenarios,
};

/// Run scenario files
#[derive(clap::Args)]
// A scenario is over before anyone could look at it.
#[command(mut_args(|arg| match arg.get_id().as_str() {
    "web" | "bind" | "web_hosts" => arg.hide(true),
    _ => arg,
}))]
pub struct ScenarioTests {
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
    /// The nodes that the trees may use.
    #[command(flatten)]
    pub nodes: Nodes,
    #[command(flatten)]
    monitoring: SeriesOptions,
}

fn percentage(text: &str) -> Result<f64, &'static str> {
    let number = text.trim_end_matches('%').parse().ok();
    number.filter(|it| (0.0..=100.0).contains(it)).ok_or("expected a number from 0 to 100")
}

impl ScenarioTests {
    /// Prints a verdict on each scenario, and the coverage.
    pub fn execute(mut self) -> Result {
        if self.monitoring.web.is_some() {
            let why = "`--web` cannot be used with `test`; use `--log` or `--record`";
            return Err(Failure::refusal(why));
        }
        let project = self.nodes.join_project(&self.paths)?;
        let (started, registry) = (Instant::now(), self.nodes.registry()?);
        let suites = scenarios::read_all(&self.paths, project.as_ref())?;
        let all = suites.iter().flat_map(Suite::scenarios);
        let (chosen, filtered): (Vec<_>, Vec<_>) =
            all.partition(|it| it.name().contains(&self.filter));
        if chosen.is_empty() {
            return Err(Failure::refusal(format!("no scenario's name holds `{}`", self.filter)));
        }
        console::report(&scenarios::check_all(&chosen, &registry)?);
        outputs::check_outputs(&self.junit, suites.iter().flat_map(Suite::files), Own::Nothing)?;
        let series = self.monitoring.open(true)?;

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
        if let Some(path) = &self.junit {
            outputs::write(path, &junit(&Vec::from_iter(reports.iter().map(TestCase::from))))?;
        }

        let (passed, failed): (Vec<_>, Vec<_>) = reports.iter().partition(|report| report.passed());
        print_reports("successes", if self.timeline { &passed } else { &[] })?;
        print_reports("failures", &failed)?;
        let is_ok = print_coverage(&self, &coverage)? && failed.is_empty();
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
}

fn print_reports(title: &str, reports: &[&Report]) -> Result<()> {
    if !reports.is_empty() {
        console::print(format_args!("\n{title}:\n"))?;
    }
    reports.iter().try_for_each(|report| console::print(format_args!("\n{report}")))
}

/// Tells whether the thresholds are met.
fn print_coverage(args: &ScenarioTests, coverage: &Coverage) -> Result<bool> {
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
