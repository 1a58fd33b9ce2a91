//! From nodes and files to a blueprint.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use pyo3::exceptions::PyValueError;
use pyo3::{PyTraverseError, PyVisit, prelude::*};
use tickwood::mock::Mocks;
use tickwood::{Definition, Document, Json, NodeInfo};
use tickwood_check::{Drawing, Notation};
use tickwood_runtime::{Nodes, read_trees};

use crate::error::{Finding, LoadError, failure, findings, load_error};
use crate::keep::{Keeper, lock};
use crate::ros::RosNode;
use crate::{logging, node};

/// The trees of a text, a file or a folder.
#[pyclass(frozen, module = "tickwood._native")]
pub(crate) struct Trees(pub(crate) Document);

#[pymethods]
impl Trees {
    #[staticmethod]
    fn from_text(xml: &str) -> PyResult<Self> {
        Document::from_text(xml).map(Self).map_err(load_error)
    }

    #[staticmethod]
    fn from_path(path: PathBuf, tree: Option<&str>) -> PyResult<Self> {
        read_trees(&path, tree).map(Self).map_err(failure)
    }
}

/// Mocks as Python gives them.
#[derive(FromPyObject)]
pub(crate) enum MockSource {
    Json(String),
    File(PathBuf),
}

impl MockSource {
    /// The mocks, and the first entries that a scenario file gives.
    pub(crate) fn read(&self) -> PyResult<(Mocks, Vec<(String, Json)>)> {
        match self {
            Self::File(path) => tickwood_scenario::read_mocks(path).map_err(load_error),
            Self::Json(text) => (text.parse().map(|mocks| (mocks, Vec::new())))
                .map_err(|why| LoadError::new_err(format!("cannot read the mocks: {why}"))),
        }
    }
}

#[pyclass(frozen, module = "tickwood._native")]
pub(crate) struct Registry {
    base: tickwood::Registry,
    own: Mutex<BTreeMap<String, Definition>>,
    keeper: Keeper,
    ros: Option<Py<RosNode>>,
}

impl Registry {
    /// Adds the Python nodes.
    pub(crate) fn add_to(&self, registry: &mut tickwood::Registry) {
        for (id, definition) in lock(&self.own).clone() {
            registry.add(&id, definition);
        }
    }

    pub(crate) fn all(&self) -> tickwood::Registry {
        let mut all = self.base.clone();
        self.add_to(&mut all);
        all
    }
}

#[pymethods]
impl Registry {
    #[new]
    fn new(
        distro: Option<&str>,
        plugins: Vec<String>,
        ros_nodes: Vec<PathBuf>,
        interfaces: Vec<PathBuf>,
        ros: Option<Py<RosNode>>,
    ) -> PyResult<Self> {
        logging::start();
        let mut nodes = Nodes::default();
        (nodes.plugin, nodes.ros_nodes, nodes.folders.interfaces) =
            (plugins, ros_nodes, interfaces);
        let distro = distro.map(str::parse).transpose();
        nodes.release.distro = distro.map_err(PyValueError::new_err::<&str>)?;
        let base =
            ros.as_ref().map_or_else(|| nodes.registry(), |it| nodes.registry_on(&it.get().bus));
        Ok(Self {
            base: base.map_err(failure)?,
            own: Mutex::default(),
            keeper: Keeper::default(),
            ros,
        })
    }

    fn add(&self, id: String, node: node::Spec<'_>) -> PyResult<()> {
        let definition = node::definition(node, &self.keeper)?;
        let _replaced = lock(&self.own).insert(id, definition);
        Ok(())
    }

    fn ids(&self) -> Vec<String> {
        self.all().ids().map(str::to_owned).collect()
    }

    fn models(&self) -> String {
        let own = lock(&self.own);
        tickwood::xml::write_models(&Vec::from_iter(own.iter().map(|(id, it)| it.model(id))))
    }

    fn load(
        this: Py<Self>,
        trees: &Trees,
        tree: Option<&str>,
        mocks: Option<MockSource>,
    ) -> PyResult<Blueprint> {
        let (document, unmocked) = (trees.0.clone(), this.get().all());
        let (mocks, first_entries) = mocks.map(|it| it.read()).transpose()?.unwrap_or_default();
        if !mocks.timeline.is_empty() {
            log::warn!("only `tickwood trace` follows the `@timeline` of mocks");
        }
        let mut registry = unmocked.clone();
        mocks.register(&mut registry, &document).map_err(load_error)?;
        let blueprint = registry.load(&document, tree).map_err(load_error)?;
        let unused = mocks.unused(&blueprint, &document, &unmocked);
        let warnings = findings(blueprint.warnings().iter().chain(&unused));
        Ok(Blueprint { blueprint, document, first_entries, warnings, registry: this })
    }

    fn __traverse__(&self, visit: PyVisit<'_>) -> Result<(), PyTraverseError> {
        self.keeper.traverse(&visit)
    }
}

#[pyclass(frozen, module = "tickwood._native")]
pub(crate) struct Blueprint {
    pub(crate) blueprint: tickwood::Blueprint,
    pub(crate) document: Document,
    pub(crate) first_entries: Vec<(String, Json)>,
    #[pyo3(get)]
    warnings: Vec<Finding>,
    registry: Py<Registry>,
}

impl Blueprint {
    pub(crate) fn ros(&self) -> Option<&RosNode> {
        self.registry.get().ros.as_ref().map(Py::get)
    }

    /// The files that no log may replace.
    pub(crate) fn files(&self) -> impl Iterator<Item = &Path> {
        self.document.sources().iter().map(|source| Path::new(source.file()))
    }
}

#[pymethods]
impl Blueprint {
    /// Each node's ID, name, path and parent, in document order.
    fn nodes(&self) -> Vec<(&str, &str, String, Option<usize>)> {
        let parent = |node: NodeInfo| node.parent().map(|parent| parent.uid().index());
        self.blueprint.nodes().map(|it| (it.id(), it.name(), it.path(), parent(it))).collect()
    }

    fn draw(&self, notation: &str) -> PyResult<String> {
        let unknown = || PyValueError::new_err("the notation is text, mermaid or dot");
        let notation = Notation::named(notation).ok_or_else(unknown)?;
        let tree = self.document.main_tree(Some(self.blueprint.tree_id())).map_err(load_error)?;
        Ok(Drawing::new(&self.document, tree, notation, true).map_err(load_error)?.to_string())
    }

    fn __traverse__(&self, visit: PyVisit<'_>) -> Result<(), PyTraverseError> {
        visit.call(&self.registry)
    }
}
