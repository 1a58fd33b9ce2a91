//! The options and steps that every command which loads a tree shares.

use std::path::{Path, PathBuf};

use anyhow::Context;
use tickwood::{Blueprint, Document, Registry, Tree};

use crate::exit::{CommandResult, OrExit};
use crate::output;

#[derive(clap::Args)]
pub(crate) struct TreeArgs {
    /// The tree to use, if not the file's main one
    #[arg(long, value_name = "ID")]
    pub(crate) tree: Option<String>,
    /// Write a root entry before the first tick; may repeat
    #[arg(long, value_name = "KEY=VALUE", value_parser = assignment)]
    pub(crate) set: Vec<(String, String)>,
    /// Read node models from this file too; may repeat
    #[arg(long, value_name = "FILE")]
    pub(crate) models: Vec<PathBuf>,
}

fn assignment(text: &str) -> Result<(String, String), &'static str> {
    let (key, value) = text.split_once('=').ok_or("expected KEY=VALUE")?;
    match key.trim() {
        "" => Err("the key is missing"),
        key => Ok((key.to_owned(), value.to_owned())),
    }
}

/// The nodes that every command knows. Mission leaves in it reach no robot; `run` replaces them.
pub(crate) fn registry() -> Registry {
    Registry::new()
}

impl TreeArgs {
    /// Reads `path`, its includes and the models.
    pub(crate) fn document(&self, path: &Path) -> CommandResult<Document> {
        let mut document = Document::from_file(path).or_refuse()?;
        for file in &self.models {
            for model in Document::from_file(file).or_refuse()?.models() {
                document.add_model(model.clone());
            }
        }
        Ok(document)
    }

    /// Loads the chosen tree and prints its warnings.
    pub(crate) fn load(&self, document: &Document, registry: Registry) -> CommandResult<Blueprint> {
        let blueprint = registry.load(document, self.tree.as_deref()).or_refuse()?;
        output::report(blueprint.warnings());
        Ok(blueprint)
    }

    /// Writes the `--set` entries.
    pub(crate) fn prepare(&self, tree: &mut Tree) -> CommandResult<()> {
        self.set.iter().try_for_each(|(key, value)| {
            let written = tree.blackboard_mut().set_text(key, value);
            written.with_context(|| format!("--set {key}={value}")).or_refuse()
        })
    }
}
