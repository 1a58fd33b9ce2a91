//! `serve --watch`: edits reach later goals, and the one that is running.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::SystemTime;

use tickwood_server::{Editors, Library};
use tickwood_xml::Folder;

use super::Host;
use crate::watch::{Editor, FileWatch, Source};
use crate::{OrExit, Result, console};

struct Folders {
    folders: Vec<PathBuf>,
    library: Library,
}

impl Source for Folders {
    /// The folders are among them, since a new file changes its folder.
    fn files(&self) -> Vec<PathBuf> {
        let mut files = self.folders.clone();
        for file in Folder::open_all(&self.folders).iter().flat_map(Folder::files) {
            files.extend(file.ancestors().take(2).map(PathBuf::from));
        }
        for tree in self.library.ids().iter().filter_map(|id| self.library.get(id).ok()) {
            files.extend(tree.document.sources().iter().map(|source| source.file().into()));
        }
        files.sort();
        files.dedup();
        files
    }

    fn refresh(&mut self) -> Result<()> {
        let (changed, findings) = self.library.refresh(&self.folders);
        if !changed.is_empty() {
            console::note(format_args!("new goals get the edited {}", changed.join(", ")));
        }
        if findings.has_errors() { Err(findings).or_refuse() } else { Ok(()) }
    }
}

/// Keeps `library`, which was read from `folders` no earlier than `since`, and its running trees up
/// to date, for as long as the result exists.
pub(super) fn watch(
    host: &Host,
    library: &Library,
    folders: Vec<PathBuf>,
    since: SystemTime,
) -> Result<Editors> {
    let files = FileWatch::start(Folders { folders, library: library.clone() }, since)?;
    let (library, series, stop) = (library.clone(), host.series.clone(), host.stop);
    Ok(Arc::new(move |running| {
        let (_alive, library, series) = (&files, library.clone(), series.clone());
        let latest = move |tree: &tickwood::Tree| library.get(tree.blueprint().tree_id()).ok();
        let mut editor = Editor::new(running, series.latest_recording(), latest);
        Box::new(move |tree, renew_groot2| {
            editor.apply(tree, stop, |tree, reloaded| {
                renew_groot2(tree, reloaded);
                series.renew(tree);
            })
        })
    }))
}
