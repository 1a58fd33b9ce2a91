//! The trees and models of one or more files.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

use crate::v3::comparison;
use crate::{Diagnostic, Diagnostics, NodeKind, NodeModel, Span, TreeDef};

/// Items in the order of their first definition. A later one replaces its namesake.
#[derive(Clone, Debug)]
struct ById<T> {
    items: Vec<Arc<T>>,
    positions: HashMap<String, usize>,
}

impl<T> ById<T> {
    fn insert(&mut self, id: String, item: T) {
        let position = *self.positions.entry(id).or_insert(self.items.len());
        match self.items.get_mut(position) {
            Some(earlier) => *earlier = Arc::new(item),
            None => self.items.push(Arc::new(item)),
        }
    }

    fn get(&self, id: &str) -> Option<&Arc<T>> {
        self.items.get(*self.positions.get(id)?)
    }
}

impl<T> Default for ById<T> {
    fn default() -> Self {
        Self { items: Vec::new(), positions: HashMap::new() }
    }
}

/// All trees and models of one or more files, in v4 form. Clones share them.
#[derive(Clone, Debug, Default)]
pub struct Document {
    trees: ById<TreeDef>,
    node_models: ById<NodeModel>,
    subtree_models: ById<NodeModel>,
    /// The `<root>` of the first file.
    first_root: Option<Span>,
    /// That file's `main_tree_to_execute`.
    main: Option<(String, Span)>,
    pub(crate) warnings: Vec<Diagnostic>,
    pub(crate) sources: Vec<Span>,
}

impl Document {
    /// Loads an XML file or a Groot2 `.btproj`, with all that it includes.
    pub fn from_file(path: impl AsRef<Path>) -> Result<Self, Diagnostics> {
        let mut document = Self::default();
        document.add_file(path).map(|()| document)
    }

    /// Loads XML text. Its includes are relative to the working directory.
    pub fn from_text(text: &str) -> Result<Self, Diagnostics> {
        let mut document = Self::default();
        document.add_text("<text>", text).map(|()| document)
    }

    /// Adds a file and all that it includes. A tree or model replaces an earlier one of its ID.
    ///
    /// # Errors
    ///
    /// Returns every error found. The trees that have none are added all the same.
    pub fn add_file(&mut self, path: impl AsRef<Path>) -> Result<(), Diagnostics> {
        self.load(|loader| loader.file(path.as_ref(), None))
    }

    /// Like [`add_file`](Self::add_file), for text that messages call `name`. Its includes are
    /// relative to the working directory.
    pub fn add_text(&mut self, name: &str, text: &str) -> Result<(), Diagnostics> {
        let text = text.trim_start_matches('\u{FEFF}');
        self.load(|loader| loader.source(Span::new(name, text), Some(Path::new(""))))
    }

    /// Makes a document again from the names and texts of another's [`sources`](Self::sources). It
    /// reads no file: includes are passed over. Name the tree to load, as the main one is not kept.
    pub fn from_sources<'a>(
        sources: impl IntoIterator<Item = (&'a str, &'a str)>,
    ) -> Result<Self, Diagnostics> {
        let mut document = Self::default();
        for (name, text) in sources {
            document.load(|loader| loader.source(Span::new(name, text), None))?;
        }
        Ok(document)
    }

    /// The whole text of every file, each after those that it includes.
    pub fn sources(&self) -> &[Span] {
        &self.sources
    }

    /// Adds a model, which replaces an earlier one of its ID.
    pub fn add_model(&mut self, model: NodeModel) {
        let is_subtree = model.kind == NodeKind::SubTree;
        let models = if is_subtree { &mut self.subtree_models } else { &mut self.node_models };
        models.insert(model.id.clone(), model);
    }

    /// Adds the models of `other`.
    pub fn add_models_of(&mut self, other: &Self) {
        other.models().for_each(|model| self.add_model(model.clone()));
    }

    /// Turns v3's `BlackboardCheck…` nodes into `Precondition`s, as recordings of version 1 have them.
    #[must_use]
    pub fn with_checks_as_preconditions(mut self) -> Self {
        for tree in self.trees.items.iter_mut().filter(|tree| tree.root.is_v3) {
            comparison::make_preconditions(&mut Arc::make_mut(tree).root);
        }
        self
    }

    /// Every tree, those of included files first.
    pub fn trees(&self) -> impl Iterator<Item = &Arc<TreeDef>> {
        self.trees.items.iter()
    }

    /// The tree called `id`.
    pub fn tree(&self, id: &str) -> Option<&Arc<TreeDef>> {
        self.trees.get(id)
    }

    /// The first file's `main_tree_to_execute`.
    pub fn main_tree_id(&self) -> Option<&str> {
        self.main.as_ref().map(|(id, _)| id.as_str())
    }

    /// The tree to run: `wanted`, else the first file's `main_tree_to_execute`, else the only tree.
    pub fn main_tree(&self, wanted: Option<&str>) -> Result<&Arc<TreeDef>, Diagnostic> {
        let error = match (wanted.or(self.main_tree_id()), &self.trees.items[..]) {
            (Some(id), _) => return self.tree(id).ok_or_else(|| self.unknown_tree(id, wanted)),
            (None, [only]) => return Ok(only),
            (None, []) => Diagnostic::error("no-main-tree", "there is no `<BehaviorTree>` to run"),
            (None, _) => Diagnostic::error(
                "no-main-tree",
                "there are several trees, and no `main_tree_to_execute` says which to run",
            )
            .with_help(format!("name one there or with `--tree`: {}", self.tree_list())),
        };
        Err(Diagnostic { span: self.first_root.clone(), ..error })
    }

    fn unknown_tree(&self, id: &str, wanted: Option<&str>) -> Diagnostic {
        let mut error = Diagnostic::error("unknown-tree", format!("there is no tree `{id}`"));
        error.span = self.main.as_ref().filter(|_| wanted.is_none()).map(|(_, span)| span.clone());
        error.help = self.trees().next().map(|_| format!("the trees are {}", self.tree_list()));
        error.suggesting(id, self.trees().map(|tree| tree.id.as_str()))
    }

    fn tree_list(&self) -> String {
        const SHOWN: usize = 20;
        let ids: Vec<_> = self.trees().take(SHOWN).map(|tree| format!("`{}`", tree.id)).collect();
        ids.join(", ") + if self.trees.items.len() > SHOWN { ", ..." } else { "" }
    }

    /// Every model: those of nodes, then those of subtrees.
    pub fn models(&self) -> impl Iterator<Item = &NodeModel> {
        self.node_models.items.iter().chain(&self.subtree_models.items).map(Arc::as_ref)
    }

    /// The model of the node `id` or, failing that, of the subtree `id`.
    pub fn model(&self, id: &str) -> Option<&NodeModel> {
        self.node_models.get(id).map(Arc::as_ref).or_else(|| self.subtree_model(id))
    }

    /// The model of the subtree `id`, even if a node has the same ID.
    pub fn subtree_model(&self, id: &str) -> Option<&NodeModel> {
        self.subtree_models.get(id).map(Arc::as_ref)
    }

    /// What was suspect in the files, though they loaded.
    pub fn warnings(&self) -> &[Diagnostic] {
        &self.warnings
    }

    pub(crate) fn note_file(&mut self, root: Span, main: Option<(String, Span)>) {
        if self.first_root.is_none() {
            (self.first_root, self.main) = (Some(root), main);
        }
    }

    pub(crate) fn add_tree(&mut self, tree: TreeDef) {
        self.trees.insert(tree.id.clone(), tree);
    }

    /// The ID that BehaviorTree.CPP gives to the next tree without one.
    pub(crate) fn unused_tree_id(&self) -> String {
        let mut ids = (0..=self.trees.items.len()).map(|number| format!("BehaviorTree_{number}"));
        ids.find(|id| self.tree(id).is_none()).unwrap_or_default()
    }
}
