//! `tickwood interface`: shows a ROS 2 type as declared leaves see it.

use tickwood_runtime::{Exit, InterfaceFolders, OrExit, ProjectOption, Result, console};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Such as geometry_msgs/msg/Twist or nav2_msgs/action/Spin
    #[arg(value_name = "TYPE")]
    name: String,
    #[command(flatten)]
    folders: InterfaceFolders,
    /// Where no folder has the type, show the layout that Nav2's nodes of this release use
    #[arg(long, value_name = "NAME")]
    distro: Option<tickwood_nav2::Distro>,
    /// Print instead, in hex, the CDR of this message, request or goal, such as 'linear: {x: 1}'
    #[arg(long, value_name = "YAML")]
    encode: Option<String>,
    /// Print instead the hash that endpoints announce, of a message or a part such as Name_Request
    #[arg(long, conflicts_with = "encode")]
    hash: bool,
    #[command(flatten)]
    project_file: ProjectOption,
}

pub(crate) fn execute(mut args: Args) -> Result {
    if let Some(project) = args.project_file.read(&[])? {
        args.folders.interfaces.extend(project.interfaces);
        args.distro = args.distro.or(project.distro);
    }
    let mut interfaces = args.folders.open()?;
    if let Some(distro) = args.distro {
        tickwood_nav2_ros::add_layouts(&mut interfaces, distro);
    }
    if args.hash {
        console::print(format_args!("{}\n", interfaces.type_hash(&args.name).or_refuse()?))?;
        return Ok(Exit::Success);
    }
    let interface = interfaces.get(&args.name).or_refuse()?;
    match &args.encode {
        None => console::print(&interface)?,
        Some(text) => {
            let sent = &interface.sections()[0];
            let bytes = sent.encode(&sent.parse(text).or_refuse()?).or_refuse()?;
            let hex: String = bytes.iter().map(|byte| format!("{byte:02x}")).collect();
            console::print(format_args!("{hex}\n"))?;
        }
    }
    Ok(Exit::Success)
}
