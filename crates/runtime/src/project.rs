//! Reads a project, and loads its tree.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::Context;
use tickwood::mock::{Calls, Mocks};
use tickwood::{Blueprint, Document, Json, Registry, ScopeId, Tree};
use tickwood_motion::Mission;
use tickwood_scenario::{is_yaml, read_mocks};
use tickwood_verify::{Options, as_typed};

use crate::{Nodes, OrExit, Result, console};

/// The entry through which a mission's `state/config.yaml` reaches its tree.
pub(crate) const MOVE_INDEX: &str = "move_index";

/// How to load a tree: which one, with what nodes and mocks, and with what first entries.
#[derive(clap::Args, Clone, Debug, Default)]
#[non_exhaustive]
pub struct Project {
    /// The tree to use, if not the file's main one
    #[arg(long, value_name = "ID")]
    pub tree: Option<String>,
    /// Write a root entry before the first tick; may repeat
    #[arg(long, value_name = "KEY=VALUE", value_parser = assignment)]
    pub set: Vec<(String, String)>,
    /// The entries that neither `--set` nor the mocks give.
    #[arg(skip)]
    pub defaults: Vec<(String, Json)>,
    /// Stand in for nodes as this file of mocks, scenarios or substitution rules says
    #[arg(long, value_name = "FILE")]
    pub mocks: Option<PathBuf>,
    /// Read node models from this file too; may repeat
    #[arg(long, value_name = "FILE")]
    pub models: Vec<PathBuf>,
    /// The nodes that it may use.
    #[command(flatten)]
    pub nodes: Nodes,
}

fn assignment(text: &str) -> Result<(String, String), &'static str> {
    let (key, value) = text.split_once('=').ok_or("expected KEY=VALUE")?;
    match key.trim() {
        "" => Err("the key is missing"),
        key => Ok((key.to_owned(), value.to_owned())),
    }
}

/// Reads a tree file, or the files of a folder that its main tree, or the one called `tree`, needs.
pub fn read_trees(path: &Path, tree: Option<&str>) -> Result<Document> {
    if !path.is_dir() {
        return Document::from_file(path).or_refuse();
    }
    let mission = Mission::load(path, None).or_refuse()?;
    Document::from_folders(&[path], mission.main_file(), tree.as_slice()).or_refuse()
}

/// The mission's folder: `path`, or the one in whose `tree/` that file lies.
pub(crate) fn mission_folder(path: &Path) -> Option<PathBuf> {
    if path.is_dir() {
        return Some(path.to_owned());
    }
    let parent = path.parent()?;
    if parent.ends_with("tree") {
        return Some(folder_of(parent).to_owned());
    }
    parent.join(".").canonicalize().ok()?.ends_with("tree").then(|| parent.join(".."))
}

/// The folder that holds `file`.
pub(crate) fn folder_of(file: &Path) -> &Path {
    file.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// Reads a mission's folder, and warns of the settings that have no effect.
pub(crate) fn read_mission(folder: &Path, profile: Option<&str>) -> Result<Mission> {
    let mission = Mission::load(folder, profile).or_refuse()?;
    mission.warnings.iter().for_each(|warning| log::warn!("{warning}"));
    Ok(mission)
}

/// Writes a mission's `move_index`, if the tree uses it, and then `entries`.
pub(crate) fn write_entries(
    tree: &mut Tree,
    move_index: Option<&str>,
    entries: &[(String, Json)],
) -> anyhow::Result<()> {
    let blackboard = tree.blackboard_mut();
    if let Some(index) = move_index.filter(|_| blackboard.find(ScopeId::ROOT, MOVE_INDEX).is_some())
    {
        blackboard.set_text(MOVE_INDEX, index).context("the mission's `move_index`")?;
    }
    entries.iter().try_for_each(|(key, value)| {
        blackboard.set_from_file(key, value).with_context(|| format!("the entry `{key}`"))
    })
}

/// The file that was loaded first, and includes or needs the others.
pub fn main_file(document: &Document) -> &Path {
    Path::new(document.sources().last().map_or("", |source| source.file()))
}

impl Project {
    /// Reads the trees of `path`, and the models.
    pub fn document(&self, path: &Path) -> Result<Document> {
        self.with_models(read_trees(path, self.tree.as_deref())?)
    }

    /// Adds the models to `document`.
    pub(crate) fn with_models(&self, mut document: Document) -> Result<Document> {
        for file in &self.models {
            document.add_models_of(&Document::from_file(file).or_refuse()?);
        }
        Ok(document)
    }

    /// Reads the mocks.
    pub fn mocks(&self) -> Result<Mocks> {
        let read = self.mocks.as_deref().map(read_mocks).transpose().or_refuse()?;
        Ok(read.map(|(mocks, _)| mocks).unwrap_or_default())
    }

    /// The entries of a scenario file that gives the mocks, and the defaults, unless `--set` gives them.
    fn entries(&self) -> Result<Vec<(String, Json)>> {
        let file = self.mocks.as_deref().filter(|file| is_yaml(file));
        let (_, mocked) = file.map(read_mocks).transpose().or_refuse()?.unwrap_or_default();
        let mut entries: BTreeMap<_, _> = self.defaults.iter().cloned().chain(mocked).collect();
        entries.retain(|key, _| self.set.iter().all(|(given, _)| given != key));
        Ok(entries.into_iter().collect())
    }

    /// The mocks, for a command that does not follow their `@timeline`.
    pub fn untimed_mocks(&self) -> Result<Mocks> {
        let mocks = self.mocks()?;
        if !mocks.timeline.is_empty() {
            log::warn!("only `trace` follows the `@timeline` of a mocks file");
        }
        Ok(mocks)
    }

    /// Loads the chosen tree, with `mocks` in place, and prints its warnings.
    pub fn load(
        &self,
        document: &Document,
        mut registry: Registry,
        mocks: &Mocks,
    ) -> Result<(Blueprint, Calls)> {
        let unmocked = (!mocks.is_empty()).then(|| registry.clone());
        let calls = mocks.register(&mut registry, document).or_refuse()?;
        let blueprint = registry.load(document, self.tree.as_deref()).or_refuse()?;
        let unused = unmocked.map(|unmocked| mocks.unused(&blueprint, document, &unmocked));
        console::report(blueprint.warnings().iter().chain(unused.iter().flatten()));
        Ok((blueprint, calls))
    }

    /// Reads the trees of `path`, and what to verify of them: the project file's options, as `adjust`
    /// changes them, with the mocks and the first entries that a run would have.
    pub(crate) fn verification(
        &mut self,
        path: &mut PathBuf,
        adjust: impl FnOnce(&mut Options),
    ) -> Result<(Document, Options)> {
        let mut options = Options::default();
        match self.join_project(path)? {
            Some(file) if file.is_main_tree(path, self.tree.as_deref()) => {
                (options, self.mocks) = (file.verify, self.mocks.take().or(file.verify_mocks));
            }
            Some(file) => console::note(format_args!(
                "note: `verify` in {} is left out, as it is about another tree",
                file.path.display()
            )),
            None => {}
        }
        let document = self.document(path)?;
        adjust(&mut options);
        (options.tree, options.mocks) = (self.tree.clone(), self.untimed_mocks()?);
        let entries = self.entries()?.into_iter().map(|(key, value)| (key, as_typed(&value)));
        options.initial = entries.chain(self.set.clone()).collect();

        let inputs = options.inputs.iter().map(|(key, _)| key);
        let mut given = options.initial.iter().map(|(key, _)| key).chain(inputs);
        if given.all(|key| key != MOVE_INDEX)
            && document.sources().iter().any(|source| source.text().contains(MOVE_INDEX))
            && let Some(folder) = mission_folder(path)
        {
            let first = Mission::load(&folder, None).or_refuse()?.move_index;
            options.initial.push((MOVE_INDEX.into(), first.to_string()));
        }
        Ok((document, options))
    }

    /// The files that no output may replace.
    pub fn inputs<'a>(&'a self, document: &'a Document) -> impl Iterator<Item = &'a Path> {
        let trees = document.sources().iter().map(|source| Path::new(source.file()));
        let others = self.models.iter().chain(&self.mocks).chain(&self.nodes.ros_nodes);
        trees.chain(others.map(PathBuf::as_path))
    }

    /// Writes the entries of the project file, `--mocks` and `--set`.
    pub fn prepare(&self, tree: &mut Tree) -> Result<()> {
        write_entries(tree, None, &self.entries()?).or_refuse()?;
        self.set.iter().try_for_each(|(key, value)| {
            let written = tree.blackboard_mut().set_text(key, value);
            written.with_context(|| format!("--set {key}={value}")).or_refuse()
        })
    }
}
