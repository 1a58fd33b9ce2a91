//! `tickwood show`.

use std::path::PathBuf;

use tickwood_check::{Drawing, Notation};
use tickwood_runtime::{
    DistroOption, Exit, OrExit, PROJECT_FILE, ProjectOption, Result, console, read_trees,
};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The tree file, Groot2 project or folder, then any files that hold its subtrees
    #[arg(value_name = "FILE", default_value = PROJECT_FILE)]
    files: Vec<PathBuf>,
    /// The tree to show [default: the main tree; as text, every tree if there is none]
    #[arg(long, value_name = "ID")]
    tree: Option<String>,
    /// The notation
    #[arg(long, default_value = "text", ignore_case = true, value_parser = Notation::ALL.map(|it| it.0))]
    format: String,
    /// Show each subtree as a single node
    #[arg(long)]
    collapse: bool,
    #[command(flatten)]
    _release: DistroOption,
    #[command(flatten)]
    project_file: ProjectOption,
}

pub(crate) fn execute(mut args: Args) -> Result {
    if let Some(project) = args.project_file.read(&args.files[..1])? {
        project.choose_tree(&mut args.files[0], &mut args.tree);
    }
    let mut document =
        read_trees(&args.files[0], args.tree.as_deref().filter(|_| args.files.len() == 1))?;
    for file in &args.files[1..] {
        document.add_file(file).or_refuse()?;
    }
    console::report(document.warnings());
    let notation = Notation::named(&args.format).unwrap_or_default();
    let has_no_main =
        args.tree.is_none() && document.main_tree_id().is_none() && document.trees().count() > 1;
    let (trees, collapse) = if has_no_main && notation == Notation::Text {
        (document.trees().collect(), true)
    } else {
        (vec![document.main_tree(args.tree.as_deref()).or_refuse()?], args.collapse)
    };

    for (index, tree) in trees.into_iter().enumerate() {
        let drawing = Drawing::new(&document, tree, notation, !collapse).or_refuse()?;
        console::print(format_args!("{}{drawing}", if index == 0 { "" } else { "\n" }))?;
    }
    Ok(Exit::Success)
}
