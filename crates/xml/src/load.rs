//! Adds a file, and all that it includes, to a document.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use crate::file::{self, TreeFile};
use crate::syntax::Tag;
use crate::{Diagnostic, Diagnostics, Document, MAX_INCLUDE_DEPTH, Span, TreeDef, model};

pub(crate) struct Loader<'d> {
    document: &'d mut Document,
    findings: Diagnostics,
    /// The files being loaded, outermost first, by their real paths.
    chain: Vec<PathBuf>,
    /// A file that several others include is loaded once.
    loaded: HashSet<PathBuf>,
}

impl Document {
    pub(crate) fn load(&mut self, start: impl FnOnce(&mut Loader)) -> Result<(), Diagnostics> {
        let (findings, chain, loaded) = Default::default();
        let mut loader = Loader { document: self, findings, chain, loaded };
        start(&mut loader);
        let (errors, warnings): (Diagnostics, _) =
            loader.findings.into_iter().partition(Diagnostic::is_error);
        self.warnings.extend(warnings);
        if errors.is_empty() { Ok(()) } else { Err(errors) }
    }
}

impl Loader<'_> {
    /// Loads `path`, to which the include at `cause` led, if any did.
    pub(crate) fn file(&mut self, path: &Path, cause: Option<&Span>) {
        // A pipe has no real path, but can be read.
        let real_path = path.canonicalize().unwrap_or_else(|_| path.to_owned());
        let error = if self.chain.contains(&real_path) {
            let message = format!("include cycle: `{}` ends up including itself", path.display());
            Diagnostic::error("include-cycle", message)
        } else if self.chain.len() > MAX_INCLUDE_DEPTH {
            let message = format!("limit exceeded: includes deeper than {MAX_INCLUDE_DEPTH} files");
            Diagnostic::error("limit", message)
        } else if !self.loaded.insert(real_path.clone()) {
            return;
        } else {
            match file::read(path, &mut self.findings) {
                Ok(source) => {
                    self.chain.push(real_path);
                    self.source(source, Some(path.parent().unwrap_or(path)));
                    self.chain.pop();
                    return;
                }
                Err(error) => file::unreadable(path, &error),
            }
        };
        self.findings.push(Diagnostic { span: cause.cloned(), ..error });
    }

    /// Loads a text whose relative includes start from `folder`. Without one, it has none.
    pub(crate) fn source(&mut self, source: Span, folder: Option<&Path>) {
        let Some(file) = TreeFile::parse(source.clone(), &mut self.findings) else { return };
        let root = file.root();
        self.document.note_file(root.span(), root.identifier("main_tree_to_execute"));
        for include in root.children_named("include") {
            let Some(folder) = folder else { break };
            match resolve(include, folder) {
                Ok((path, span)) => self.file(&path, Some(&span)),
                Err(error) => self.findings.push(error),
            }
        }
        self.document.sources.push(source);
        for tag in root.children_named("TreeNodesModel").flat_map(Tag::children) {
            if let Some(model) = model::read(tag, &mut self.findings) {
                self.document.add_model(model);
            }
        }
        let trees = root.children_named("BehaviorTree");
        let is_alone = trees.clone().count() == 1;
        for tag in trees {
            self.tree(&file, tag, is_alone);
        }
    }

    fn tree(&mut self, file: &TreeFile, tag: Tag, is_alone: bool) {
        let span = tag.span();
        let id = match tag.identifier("ID") {
            Some((id, _)) => id,
            None if is_alone => self.document.unused_tree_id(),
            None => {
                let message =
                    "`<BehaviorTree>` needs the attribute `ID` in a file of several trees";
                return self.findings.push(Diagnostic::error("missing-id", message).at(&span));
            }
        };
        let Some(root) = file.tree_root(tag, &id, &mut self.findings) else { return };
        if let Some(earlier) =
            self.document.tree(&id).filter(|earlier| !is_same_place(&earlier.span, &span))
        {
            let message = format!("this tree `{id}` replaces the one at {}", earlier.span);
            let warning = Diagnostic::warning("duplicate-tree", message).at(&span);
            self.findings.push(warning.with_help("give each tree its own `ID`"));
        }
        self.document.add_tree(TreeDef { id, root, span });
    }
}

/// One file can be reached under several names.
pub(crate) fn is_same_place(a: &Span, b: &Span) -> bool {
    a.range() == b.range() && a.file_text() == b.file_text()
}

/// The file that an `<include>` means, and where it says so.
fn resolve(include: Tag, folder: &Path) -> Result<(PathBuf, Span), Diagnostic> {
    let Some((path, span)) = include.identifier("path") else {
        let message = "`<include>` needs the attribute `path`";
        return Err(Diagnostic::error("bad-include", message).at(&include.span()));
    };
    // Groot2 on Windows saves its own separator.
    let path = PathBuf::from(path.replace('\\', "/"));
    let base = match include.identifier("ros_pkg").filter(|_| path.is_relative()) {
        None => folder.to_owned(),
        Some((package, span)) => share_folder(&package).ok_or_else(|| {
            Diagnostic::error("bad-include", format!("the ROS package `{package}` was not found"))
                .at(&span)
                .with_help("source the workspace's `setup.bash`, which sets AMENT_PREFIX_PATH")
        })?,
    };
    Ok((base.join(path).components().collect(), span))
}

/// The folder `share/PACKAGE` of the first ROS installation in `AMENT_PREFIX_PATH` that has it.
pub fn share_folder(package: &str) -> Option<PathBuf> {
    std::env::split_paths(&std::env::var_os("AMENT_PREFIX_PATH")?)
        .filter(|prefix| !prefix.as_os_str().is_empty())
        .map(|prefix| prefix.join("share").join(package))
        .find(|folder| folder.is_dir())
}
