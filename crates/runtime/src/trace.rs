//! `tickwood trace`: a dry run.

use std::io::{self, BufWriter, ErrorKind, Write};
use std::path::PathBuf;

use anyhow::Context;
use tickwood::mock::Trace;

use crate::monitoring::instantiate;
use crate::outputs::{Own, check_outputs};
use crate::{Exit, Monitoring, OrExit, Project, Result, Stop, robots_have_stopped};

/// Tick a tree on a virtual clock, and print a line of JSON for each tick
#[derive(clap::Args, Clone, Debug, Default)]
#[non_exhaustive]
pub struct DryRun {
    /// The tree file, or a folder of them
    #[arg(default_value = crate::PROJECT_FILE)]
    pub file: PathBuf,
    /// How often to tick [default: up to the last tick in the mocks' timeline]
    #[arg(long, value_name = "N", required_unless_present = "mocks")]
    pub ticks: Option<u64>,
    /// How to load the tree.
    #[command(flatten)]
    pub project: Project,
    /// Save what enters the tree from outside, for `tickwood replay`
    #[arg(long, value_name = "FILE")]
    pub record: Option<PathBuf>,
    /// Who watches the tree.
    #[command(flatten)]
    pub monitoring: Monitoring,
}

impl DryRun {
    /// Prints the ticks and the halt, or all up to an error, and then the ticks of the clean-ups.
    pub fn execute(self) -> Result {
        let Self { mut file, ticks, mut project, record, monitoring } = self;
        project.join_project(&mut file)?;
        let (document, mocks) = (project.document(&file)?, project.mocks()?);
        let (blueprint, calls) = project.load(&document, project.nodes.registry()?, &mocks)?;
        let ticks = ticks.or(mocks.timeline.last().map(|moment| moment.tick.get()));
        let ticks =
            ticks.context("--ticks is needed, since the mocks have no `@timeline`").or_refuse()?;
        let (mut tree, recorder) =
            instantiate(&document, &blueprint, record.as_deref(), true).or_refuse()?;
        project.prepare(&mut tree)?;
        let files = record.iter().chain(monitoring.files());
        check_outputs(files, project.inputs(&document), Own::Recording)?;
        // With no file to complete, a signal may end the process at once.
        let stop = (record.is_some() || monitoring.is_on()).then(Stop::of_process).transpose()?;
        stop.iter().for_each(|stop| stop.watch(&mut tree));
        // No robot moves here.
        robots_have_stopped();

        let mut trace = Trace::new(tree, &mocks, calls);
        let monitors = monitoring.attach(trace.tree_mut(), true, None)?;
        let printed = print(&mut trace, ticks);
        let interrupted = stop.filter(|stop| stop.is_requested()).map(Stop::exit);
        monitors.finish(trace.into_tree(), "")?;
        recorder.map_or(Ok(()), |recorder| recorder.finish()).or_error()?;
        match printed {
            // A reader that has seen enough, such as `head`, is no error.
            Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(Exit::Success),
            printed => {
                let result = printed.context("cannot write to standard output").or_error()?;
                result.map_err(|error| error.to_diagnostic()).or_error()?;
                Ok(interrupted.unwrap_or(Exit::Success))
            }
        }
    }
}

/// Gives the tree's first error.
fn print(trace: &mut Trace, ticks: u64) -> io::Result<tickwood::Result<()>> {
    // Not locked, since a log may go there too.
    let (mut stdout, mut result) = (BufWriter::new(io::stdout()), Ok(()));
    for record in trace.run(ticks) {
        stdout.write_all((serde_json::to_string(&record)? + "\n").as_bytes())?;
        result = result.and(record.result.map(drop));
    }
    stdout.flush().map(|()| result)
}
