//! `tickwood check`.

use std::path::PathBuf;

use anyhow::Context;
use tickwood::{Diagnostic, Document};
use tickwood_check::Checker;
use tickwood_runtime::{Exit, Nodes, OrExit, PROJECT_FILE, Result, console};

/// How many findings are shown as text.
const SHOWN: usize = 1000;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Tree files, Groot2 projects or folders, each checked on its own
    #[arg(value_name = "PATH", default_value = PROJECT_FILE)]
    files: Vec<PathBuf>,
    /// A file whose TreeNodesModel describes your own nodes; may repeat
    #[arg(long, value_name = "FILE")]
    models: Vec<PathBuf>,
    /// Root entries that the program which runs the tree writes; may repeat
    #[arg(long, value_name = "KEY", value_delimiter = ',')]
    given: Vec<String>,
    /// Load all files as one project, so that each finds its subtrees in the others
    #[arg(long)]
    together: bool,
    /// Fail on warnings too
    #[arg(long)]
    strict: bool,
    /// How to print the findings: as text on standard error, or as JSON or SARIF on standard output
    #[arg(long, value_enum, default_value_t = Format::Text, ignore_case = true)]
    format: Format,
    /// Short for `--format json`
    #[arg(long, conflicts_with = "format")]
    json: bool,
    #[command(flatten)]
    pub(super) nodes: Nodes,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Format {
    Text,
    Json,
    Sarif,
}

pub(crate) fn execute(mut args: Args) -> Result {
    if let Some(project) = args.nodes.join_project(&args.files)? {
        args.files = project.all_trees_at(&args.files);
        args.models.splice(..0, project.models);
        args.given.extend(project.given);
        args.given.extend(project.entries.into_iter().map(|(key, _)| key));
    }
    for file in &args.files {
        file.metadata().with_context(|| format!("cannot read `{}`", file.display())).or_refuse()?;
    }
    let mut models = Document::default();
    for file in &args.models {
        models.add_file(file).or_refuse()?;
    }
    let registry = args.nodes.registry()?;
    let checker = args.given.iter().fold(Checker::new(&registry), Checker::given);

    let (findings, count) = checker.check_paths(&args.files, &models, args.together).or_refuse()?;

    let errors = findings.iter().filter(|finding| finding.is_error()).count();
    let warnings = findings.len() - errors;
    if args.format == Format::Sarif {
        let here = std::env::current_dir().unwrap_or_default();
        console::print(format_args!("{:#}\n", tickwood_check::sarif(&findings, &here)))?;
    } else if args.json || args.format == Format::Json {
        let json = serde_json::to_string_pretty(&findings).or_error()?;
        console::print(format_args!("{json}\n"))?;
    } else {
        report(findings.to_vec());
        let counts = [(count, "file"), (errors, "error"), (warnings, "warning")];
        let [files, errors, warnings] =
            counts.map(|(n, noun)| format!("{n} {noun}{}", if n == 1 { "" } else { "s" }));
        console::print(format_args!("checked {files}: {errors}, {warnings}\n"))?;
    }
    Ok(if errors > 0 || (args.strict && warnings > 0) { Exit::Failed } else { Exit::Success })
}

fn report(mut findings: Vec<Diagnostic>) {
    let hidden = findings.len().saturating_sub(SHOWN);
    if hidden > 0 {
        findings.sort_by_key(|finding| !finding.is_error());
    }
    console::report(findings.iter().take(SHOWN));
    if hidden > 0 {
        console::note(format_args!(
            "{hidden} more findings are not shown; `--format json` lists them all"
        ));
    }
}
