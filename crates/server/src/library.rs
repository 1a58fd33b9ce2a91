//! The trees of some folders, by their IDs.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use tickwood::{Diagnostic, Diagnostics, Registry};
use tickwood_xml::Folder;

use crate::{Loaded, Refusal, lock};

type Trees = BTreeMap<String, Result<Arc<Loaded>, Refusal>>;

/// Every tree of some folders, loaded. Clones are the same library.
///
/// A tree that does not load is logged and refuses its goals, and the others are served.
#[derive(Clone)]
pub struct Library {
    registry: Arc<Registry>,
    trees: Arc<Mutex<Trees>>,
}

impl Library {
    /// Loads the trees of `folders`, which find each other without includes.
    ///
    /// # Errors
    /// A folder cannot be listed, or none has a tree file.
    pub fn open(folders: Vec<PathBuf>, registry: Registry) -> Result<Self, Diagnostic> {
        let library = Self { registry: Arc::new(registry), trees: Arc::default() };
        library.reload(&folders).map(|()| library)
    }

    /// Replaces the trees of later goals with those of `folders`. An error changes nothing.
    pub fn reload(&self, folders: &[PathBuf]) -> Result<(), Diagnostic> {
        let folder = Folder::open_all(folders)?;
        folder.errors().iter().for_each(|error| log::error!("{error}"));
        let load = |id: &str| {
            let document = folder.document(id);
            let loaded = document.and_then(|it| Loaded::new(&self.registry, it, Some(id)));
            let refuse = |why| Refusal::new(format!("the tree `{id}` does not load: {why}"));
            (id.to_owned(), loaded.map_err(refuse))
        };
        let trees: Trees = folder.ids().map(load).collect();
        for refusal in trees.values().filter_map(|tree| tree.as_ref().err()) {
            log::error!("{refusal}");
        }
        *lock(&self.trees) = trees;
        Ok(())
    }

    /// Takes up the edits in `folders`. Unlike in a [reload](Self::reload), a tree that no longer
    /// loads stays as it was. It gives the IDs of the trees that have changed, and the findings.
    pub fn refresh(&self, folders: &[PathBuf]) -> (Vec<String>, Diagnostics) {
        let folder = match Folder::open_all(folders) {
            Ok(folder) => folder,
            Err(finding) => return (Vec::new(), finding.into()),
        };
        let (mut trees, mut changed) = (lock(&self.trees).clone(), Vec::new());
        let mut findings = folder.errors().clone();
        // A file that does not parse shows none of its trees.
        trees.retain(|id, _| findings.has_errors() || folder.ids().any(|known| known == id));
        for id in folder.ids() {
            let old = trees.get(id).and_then(|old| old.as_ref().ok());
            let loaded = folder.document(id).and_then(|document| match old {
                Some(old) if old.has_texts_of(&document) => Ok(None),
                _ => Loaded::new(&self.registry, document, Some(id)).map(Some),
            });
            match loaded {
                Ok(None) => {}
                Ok(Some(loaded)) => {
                    trees.insert(id.to_owned(), Ok(loaded));
                    changed.push(id.to_owned());
                }
                Err(more) => {
                    let refusal = Refusal::new(format!("the tree `{id}` does not load: {more}"));
                    trees.entry(id.to_owned()).or_insert(Err(refusal));
                    findings.extend(more);
                }
            }
        }
        *lock(&self.trees) = trees;
        (changed, findings)
    }

    /// The IDs of the trees that load, in alphabetical order.
    pub fn ids(&self) -> Vec<String> {
        let trees = lock(&self.trees);
        trees.iter().filter(|(_, tree)| tree.is_ok()).map(|(id, _)| id.clone()).collect()
    }

    /// The tree called `id`.
    pub fn get(&self, id: &str) -> Result<Arc<Loaded>, Refusal> {
        let known = lock(&self.trees).get(id).cloned();
        known.unwrap_or_else(|| {
            let (id, ids): (String, _) = (id.chars().take(200).collect(), self.ids().join(", "));
            Err(Refusal::new(format!("there is no tree `{id}`; the trees are {ids}")))
        })
    }
}
