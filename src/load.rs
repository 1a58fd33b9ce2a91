//! The options and steps that every command which loads a tree shares.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use anyhow::Context;
use tickwood::mock::{Calls, Mocks};
use tickwood::{Blueprint, Document, Json, Registry, ScopeId, Tree};
use tickwood_motion::Mission;
use tickwood_plugin::Loaders;
use tickwood_scenario::{is_yaml, read_mocks};
use tickwood_transport::Bus;

use crate::declared::DeclaredLeaves;
use crate::exit::{CommandResult, OrExit};
use crate::output;

/// Those of the front end that this process is.
pub(crate) static LOADERS: OnceLock<Loaders> = OnceLock::new();

pub(crate) fn loaders() -> Loaders {
    LOADERS.get().cloned().unwrap_or_default()
}

#[derive(clap::Args)]
pub(crate) struct TreeArgs {
    /// The tree to use, if not the file's main one
    #[arg(long, value_name = "ID")]
    pub(crate) tree: Option<String>,
    /// Write a root entry before the first tick; may repeat
    #[arg(long, value_name = "KEY=VALUE", value_parser = assignment)]
    pub(crate) set: Vec<(String, String)>,
    /// Stand in for nodes as this file of mocks, scenarios or substitution rules says
    #[arg(long, value_name = "FILE")]
    pub(crate) mocks: Option<PathBuf>,
    /// Read node models from this file too; may repeat
    #[arg(long, value_name = "FILE")]
    pub(crate) models: Vec<PathBuf>,
    #[command(flatten)]
    pub(crate) plugins: Plugins,
}

#[derive(clap::Args)]
pub(crate) struct Plugins {
    /// Load leaves from this shared library: a path, or NAME for libNAME.so; may repeat
    #[arg(long, value_name = "NAME")]
    plugin: Vec<String>,
    #[command(flatten)]
    pub(crate) declared: DeclaredLeaves,
}

impl Plugins {
    /// Adds the plugins' leaves and the declared ones, which reach no server.
    pub(crate) fn register(&self, registry: &mut Registry) -> CommandResult<()> {
        self.register_on(registry, &Bus::local())
    }

    fn register_on(&self, registry: &mut Registry, bus: &Bus) -> CommandResult<()> {
        loaders().register(registry, &self.plugin).or_refuse()?;
        self.declared.register(registry, bus)
    }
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
    let mut registry = Registry::new();
    tickwood_nav2::register(&mut registry);
    tickwood_motion::register(&mut registry, &Bus::local());
    registry
}

/// Reads a tree file, or the files of a folder that its main tree, or the one called `tree`, needs.
pub(crate) fn document(path: &Path, tree: Option<&str>) -> CommandResult<Document> {
    if !path.is_dir() {
        return Document::from_file(path).or_refuse();
    }
    project(path, &Mission::load(path, None).or_refuse()?, tree)
}

/// Like [`document`], for a folder that was read as `mission`.
pub(crate) fn project(
    path: &Path,
    mission: &Mission,
    tree: Option<&str>,
) -> CommandResult<Document> {
    Document::from_folder(path, mission.main_file(), tree.as_slice()).or_refuse()
}

/// The file that was loaded first, and includes or needs the others.
pub(crate) fn main_file(document: &Document) -> &Path {
    Path::new(document.sources().last().map_or("", |source| source.file()))
}

impl TreeArgs {
    /// Reads the trees of `path`, and the models.
    pub(crate) fn document(&self, path: &Path) -> CommandResult<Document> {
        self.with_models(document(path, self.tree.as_deref())?)
    }

    /// Adds the models to `document`.
    pub(crate) fn with_models(&self, mut document: Document) -> CommandResult<Document> {
        for file in &self.models {
            for model in Document::from_file(file).or_refuse()?.models() {
                document.add_model(model.clone());
            }
        }
        Ok(document)
    }

    /// Reads the mocks.
    pub(crate) fn mocks(&self) -> CommandResult<Mocks> {
        let read = self.mocks.as_deref().map(read_mocks).transpose().or_refuse()?;
        Ok(read.map(|(mocks, _)| mocks).unwrap_or_default())
    }

    /// The entries of a scenario file that gives the mocks, unless `--set` gives them.
    pub(crate) fn mocked_entries(&self) -> CommandResult<Vec<(String, Json)>> {
        let file = self.mocks.as_deref().filter(|file| is_yaml(file));
        let (_, mut entries) = file.map(read_mocks).transpose().or_refuse()?.unwrap_or_default();
        entries.retain(|(key, _)| self.set.iter().all(|(given, _)| given != key));
        Ok(entries)
    }

    /// Loads the chosen tree, with the mocks in place, and prints its warnings.
    pub(crate) fn load(&self, document: &Document, registry: Registry) -> CommandResult<Blueprint> {
        self.load_on(document, registry, &Bus::local())
    }

    /// Like [`Self::load`], with declared leaves that talk over `bus`.
    pub(crate) fn load_on(
        &self,
        document: &Document,
        mut registry: Registry,
        bus: &Bus,
    ) -> CommandResult<Blueprint> {
        let mocks = self.mocks()?;
        if !mocks.timeline.is_empty() {
            log::warn!("only `trace` follows the `@timeline` of a mocks file");
        }
        self.plugins.register_on(&mut registry, bus)?;
        Ok(self.load_mocked(document, registry, &mocks)?.0)
    }

    /// Like [`Self::load`], for a command that has read the mocks and wants their calls.
    pub(crate) fn load_with(
        &self,
        document: &Document,
        mut registry: Registry,
        mocks: &Mocks,
    ) -> CommandResult<(Blueprint, Calls)> {
        self.plugins.register(&mut registry)?;
        self.load_mocked(document, registry, mocks)
    }

    fn load_mocked(
        &self,
        document: &Document,
        mut registry: Registry,
        mocks: &Mocks,
    ) -> CommandResult<(Blueprint, Calls)> {
        let unmocked = (!mocks.is_empty()).then(|| registry.clone());
        let calls = mocks.register(&mut registry, document).or_refuse()?;
        let blueprint = registry.load(document, self.tree.as_deref()).or_refuse()?;
        let unused = unmocked.map(|unmocked| mocks.unused(&blueprint, document, &unmocked));
        output::report(blueprint.warnings().iter().chain(unused.iter().flatten()));
        Ok((blueprint, calls))
    }

    /// Writes the entries of `--mocks` and `--set`.
    pub(crate) fn prepare(&self, tree: &mut Tree) -> CommandResult<()> {
        for (key, value) in self.mocked_entries()? {
            let entry = tree.blackboard_mut().entry_id(ScopeId::ROOT, &key);
            tree.blackboard_mut().set_json(entry, &value).context("--mocks").or_refuse()?;
        }
        self.set.iter().try_for_each(|(key, value)| {
            let written = tree.blackboard_mut().set_text(key, value);
            written.with_context(|| format!("--set {key}={value}")).or_refuse()
        })
    }
}
