//! The subcommands. Those that run a tree are in `tickwood_runtime`, and each other has a module.

mod check;
mod completions;
mod convert;
mod interface;
mod models;
mod new;
mod schema;
mod show;

use tickwood_runtime::{
    Bench, BtActionNode, DryRun, Loaders, NavigatorNode, Nodes, PlanRun, PursuitNode, Rerun,
    Result, Run, ScenarioTests, ServeNode, Verification, View,
};

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// Time the loading and ticking of a tree
    Bench(Bench),
    /// Perform a PDDL action with a tree, as a PlanSys2 lifecycle node
    BtAction(BtActionNode),
    /// Find faults in tree files without running them
    Check(check::Args),
    /// Print the completions for your shell
    Completions(completions::Args),
    /// Print a v3 file in the v4 format, with its comments and layout
    Convert(convert::Args),
    /// Print the fields of a ROS 2 message, service or action type
    Interface(interface::Args),
    /// Print the TreeNodesModel of the registered nodes, for Groot2
    Models(models::Args),
    /// Take the place of Nav2's bt_navigator, as a lifecycle node of that name
    Navigator(NavigatorNode),
    /// Make a project, with a tree, a scenario and a property
    New(new::Args),
    /// Plan, validate and execute a PDDL task
    Plan(PlanRun),
    /// Serve the follow_path action as a ROS 2 node
    Pursuit(PursuitNode),
    /// Rerun a recording without the robot, or try an edited tree on it
    Replay(Rerun),
    /// Run a mission or a tree, on the simulator or on a robot
    Run(Run),
    /// Print an XML schema of the project's nodes, for editors
    Schema(schema::Args),
    /// Run a folder's trees as the goals of a ROS 2 action ask for them
    Serve(ServeNode),
    /// Print a tree as text, Mermaid or DOT
    Show(show::Args),
    /// Run scenario files: trees against mocks or the simulator, with expectations
    Test(ScenarioTests),
    /// Tick a tree on a virtual clock, and print a line of JSON for each tick
    Trace(DryRun),
    /// Replay a log, or watch a Groot2 publisher, in the browser
    View(View),
    /// Explore every outcome of the leaves, and prove or refute properties
    Verify(Verification),
}

impl Command {
    fn nodes(&mut self) -> Option<&mut Nodes> {
        Some(match self {
            Self::Bench(Bench { project, .. })
            | Self::Run(Run { project, .. })
            | Self::Trace(DryRun { project, .. })
            | Self::Verify(Verification { project, .. }) => &mut project.nodes,
            Self::Check(check::Args { nodes, .. })
            | Self::Models(models::Args { nodes, .. })
            | Self::Schema(schema::Args { nodes, .. })
            | Self::Test(ScenarioTests { nodes, .. }) => nodes,
            Self::BtAction(BtActionNode { server, .. })
            | Self::Navigator(NavigatorNode { server, .. })
            | Self::Serve(ServeNode { server, .. }) => &mut server.nodes,
            Self::Plan(args) => &mut args.performers.nodes,
            _ => return None,
        })
    }

    pub(crate) fn execute(mut self, loaders: Loaders) -> Result {
        if let Some(nodes) = self.nodes() {
            nodes.loaders = loaders;
        }
        match self {
            Self::Bench(args) => args.execute(),
            Self::BtAction(args) => args.execute(|_, _| ()),
            Self::Check(args) => check::execute(args),
            Self::Completions(args) => completions::execute(args),
            Self::Convert(args) => convert::execute(args),
            Self::Interface(args) => interface::execute(args),
            Self::Models(args) => models::execute(args),
            Self::New(args) => new::execute(args),
            Self::Navigator(args) => args.execute(|_, _| ()),
            Self::Plan(args) => args.execute(),
            Self::Pursuit(args) => args.execute(),
            Self::Replay(args) => args.execute(),
            Self::Run(args) => args.execute(|_, _| ()),
            Self::Schema(args) => schema::execute(args),
            Self::Serve(args) => args.execute(|_, _| ()),
            Self::Show(args) => show::execute(args),
            Self::Test(args) => args.execute(),
            Self::Trace(args) => args.execute(),
            Self::View(args) => args.execute(),
            Self::Verify(args) => args.execute(),
        }
    }
}
