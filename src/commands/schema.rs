//! `tickwood schema`.

use std::path::PathBuf;

use tickwood::Document;
use tickwood::xml::Folder;
use tickwood_runtime::{Exit, Nodes, OrExit, Result, console, hidden_models, release_models};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Tree files or folders whose TreeNodesModel describes your own nodes [default: the project's]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    pub(super) nodes: Nodes,
}

pub(crate) fn execute(Args { mut paths, mut nodes }: Args) -> Result {
    if let Some(project) = nodes.join_project(&paths)? {
        paths.extend(paths.is_empty().then(|| project.path.clone()));
        let trees = paths.iter().map(|path| project.trees_at(path).to_owned());
        paths = trees.chain(project.models.iter().cloned()).collect();
    }
    let registry = nodes.registry()?;
    let mut models = [release_models(&registry), hidden_models(&registry)].concat();
    for path in &paths {
        // A tree that is being edited may be broken, and its models still count.
        let documents = match path.is_dir() {
            true => {
                Folder::open(path).or_refuse()?.documents().into_iter().map(|it| it.0).collect()
            }
            false => vec![Document::from_file(path).or_refuse()?],
        };
        models.extend(documents.iter().flat_map(Document::models).cloned());
    }
    console::print(tickwood_check::xml_schema(&models))?;
    Ok(Exit::Success)
}
