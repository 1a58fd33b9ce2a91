//! A folder of tree files, whose trees find each other without includes.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use walkdir::{DirEntry, WalkDir};

use crate::load::is_same_place;
use crate::syntax::Xml;
use crate::{Diagnostic, Diagnostics, Document, MAX_FOLDER_ENTRIES, Span, TreeDef, file};

/// The tree files and Groot2 projects in a folder and below it.
///
/// A tree loads with the files that hold its subtrees, and the models of files that define no tree. The others
/// do not affect it, so they may be broken, or use the same IDs.
#[derive(Debug)]
pub struct Folder {
    /// What messages call it.
    name: String,
    /// Each file, as it loads on its own.
    files: BTreeMap<PathBuf, Document>,
    errors: Diagnostics,
    /// Every definition of each ID.
    trees: HashMap<String, Vec<Arc<TreeDef>>>,
}

/// Whether `path` holds XML whose outermost element is `<root>`, or was evidently meant to.
pub fn is_tree_file(path: &Path) -> bool {
    let Ok(source) = file::read(path, &mut Diagnostics::default()) else { return false };
    let text = source.text();
    text.trim_start().starts_with('<')
        && text.contains("<root")
        && Xml::parse(source.clone()).map_or(true, |xml| xml.root().name() == "root")
}

/// Build tools mark their folders, which hold copies of the sources.
fn is_passed_over(entry: &DirEntry) -> bool {
    let has = |marker| entry.file_type().is_dir() && entry.path().join(marker).exists();
    let is_hidden = entry.file_name().as_encoded_bytes().starts_with(b".");
    entry.depth() > 0 && (is_hidden || has("COLCON_IGNORE") || has("CACHEDIR.TAG"))
}

fn file_of(tree: &TreeDef) -> &Path {
    Path::new(tree.span.file())
}

fn listed(trees: &[&Arc<TreeDef>]) -> String {
    let places = trees.iter().map(|tree| format!("`{}` in {}", tree.id, tree.span.file()));
    places.collect::<Vec<_>>().join(", ")
}

fn ambiguity(trees: &[&Arc<TreeDef>]) -> Diagnostic {
    let message = format!("several trees have this ID: {}", listed(trees));
    let error = Diagnostic::error("ambiguous-tree", message).at(&trees[0].span);
    error.with_help("give each its own `ID`, or `<include>` the one that is meant")
}

impl Document {
    /// Loads `main_file`, with the files of `folders` that it needs for its subtrees and for the trees
    /// called `wanted`. Without a `main_file`, the main tree is the first of `wanted`, or else the
    /// [folders'](Folder::main_tree).
    pub fn from_folders(
        folders: &[impl AsRef<Path>],
        main_file: Option<&Path>,
        wanted: &[&str],
    ) -> Result<Self, Diagnostics> {
        let Some(main_file) = main_file else {
            let folder = Folder::open_all(folders)?;
            let tree = folder.main_tree(wanted.first().copied())?;
            return folder.load_strictly(file_of(tree), Some(&tree.id), wanted);
        };
        let alone = Self::from_file(main_file)?;
        let needed = alone.trees().flat_map(|tree| tree.calls()).chain(wanted.iter().copied());
        if needed.into_iter().all(|id| alone.tree(id).is_some()) {
            return Ok(alone);
        }
        Folder::open_all(folders)?.load_strictly(main_file, None, wanted)
    }
}

impl Folder {
    /// Reads every tree file of these folders, as one.
    ///
    /// # Errors
    /// One cannot be listed, or none has a tree file.
    pub fn open_all(paths: &[impl AsRef<Path>]) -> Result<Self, Diagnostic> {
        let names: Vec<_> = paths.iter().map(|path| path.as_ref().to_string_lossy()).collect();
        let name = names.join("`, `");
        let refusal = |code, why: &dyn std::fmt::Display| {
            Diagnostic::error(code, format!("cannot load the folder `{name}`: {why}"))
        };
        let (files, errors, trees) = Default::default();
        let mut folder = Self { name: name.clone(), files, errors, trees };
        let entries = paths.iter().flat_map(|path| {
            let entries = WalkDir::new(path).sort_by_file_name().into_iter();
            entries.filter_entry(|entry| !is_passed_over(entry))
        });
        for (count, entry) in entries.enumerate() {
            if count > MAX_FOLDER_ENTRIES {
                let why = format!("it is past the limit of {MAX_FOLDER_ENTRIES} files");
                return Err(refusal("limit", &why));
            }
            let file = entry.map_err(|why| refusal("unreadable-file", &why))?.into_path();
            let extension = file.extension().unwrap_or_default().to_ascii_lowercase();
            if (extension == "xml" || extension == "btproj")
                && file.is_file()
                && is_tree_file(&file)
            {
                folder.add(file);
            }
        }
        match folder.files.is_empty() {
            true => Err(refusal("no-main-tree", &"it holds no tree file, such as `tree/main.xml`")),
            false => Ok(folder),
        }
    }

    fn add(&mut self, file: PathBuf) {
        let mut document = Document::default();
        self.errors.extend(document.add_file(&file).err().into_iter().flatten());
        for tree in document.trees() {
            let known = self.trees.entry(tree.id.clone()).or_default();
            if !known.iter().any(|other| is_same_place(&other.span, &tree.span)) {
                known.push(Arc::clone(tree));
            }
        }
        self.files.insert(file, document);
    }

    /// The tree called `wanted`; else the one that a `main_tree_to_execute` names; else, or among
    /// several of those, the one that no tree calls.
    ///
    /// # Errors
    /// There is not just one such tree. A file that does not load may hold another.
    pub fn main_tree(&self, wanted: Option<&str>) -> Result<&Arc<TreeDef>, Diagnostics> {
        let mut trees: Vec<_> = self.trees.values().flatten().collect();
        trees.sort_by_key(|tree| (tree.span.file(), tree.span.range().start));
        if let Some(id) = wanted {
            return self.only(id)?.ok_or_else(|| {
                let message = format!("there is no tree `{id}` in `{}`", self.name);
                let error = Diagnostic::error("unknown-tree", message)
                    .with_help(format!("the trees are {}", listed(&trees)))
                    .suggesting(id, self.trees.keys().map(String::as_str));
                self.errors_about(id).chain([error]).collect()
            });
        }
        if !self.errors.is_empty() {
            return Err(self.errors.clone());
        }
        let named: HashSet<_> = self.files.values().filter_map(Document::main_tree_id).collect();
        let called: HashSet<_> = trees.iter().flat_map(|tree| tree.calls()).collect();
        trees.retain(|tree| named.is_empty() || named.contains(tree.id.as_str()));
        let outermost = trees.iter().copied().filter(|tree| !called.contains(tree.id.as_str()));
        match (&trees[..], &outermost.collect::<Vec<_>>()[..]) {
            ([only], _) | (_, [only]) => Ok(only),
            _ => {
                let message = format!("`{}` has no one main tree", self.name);
                let help = format!("name a file, or a tree with `--tree`: {}", listed(&trees));
                let mut error = Diagnostic::error("no-main-tree", message);
                error.help = (!trees.is_empty()).then_some(help);
                Err(error.into())
            }
        }
    }

    /// The definition of `id`, unless several compete.
    fn only(&self, id: &str) -> Result<Option<&Arc<TreeDef>>, Diagnostic> {
        let definitions: Vec<_> = self.trees.get(id).into_iter().flatten().collect();
        match definitions[..] {
            [] | [_] => Ok(definitions.first().copied()),
            _ => Err(ambiguity(&definitions)),
        }
    }

    /// The errors of the files that may have been meant to define `id`.
    fn errors_about(&self, id: &str) -> impl Iterator<Item = Diagnostic> {
        let mentions = move |span: &Span| span.file_text().contains(id);
        self.errors.iter().filter(move |error| error.span.as_ref().is_some_and(mentions)).cloned()
    }

    /// Documents that together hold every file, each with its errors: one for each file that no other
    /// file needs.
    pub fn documents(&self) -> Vec<(Document, Diagnostics)> {
        let real = |file: &Path| file.canonicalize().unwrap_or_else(|_| file.to_owned());
        let mut needed = HashSet::new();
        for caller in self.trees.values().flatten() {
            let callees = caller.calls().filter_map(|id| self.only(id).ok().flatten());
            let files = callees.map(|tree| file_of(tree)).filter(|&file| file != file_of(caller));
            needed.extend(files.map(real));
        }
        let mut files: Vec<_> = self.files.iter().collect();
        files.sort_by_cached_key(|(file, it)| {
            (needed.contains(&real(file)), Reverse(it.sources().len()))
        });
        let (mut covered, mut documents) = (HashSet::new(), Vec::new());
        for (file, alone) in files {
            if !covered.contains(&real(file)) {
                let every: Vec<_> = alone.trees().map(|tree| tree.id.as_str()).collect();
                let (document, errors) = self.load(file, None, &every);
                covered.extend(document.sources().iter().map(|it| real(Path::new(it.file()))));
                documents.push((document, errors));
            }
        }
        documents
    }

    /// The IDs of its trees, in no order.
    pub fn ids(&self) -> impl Iterator<Item = &str> {
        self.trees.keys().map(String::as_str)
    }

    /// The errors of its files, each loaded on its own.
    pub fn errors(&self) -> &Diagnostics {
        &self.errors
    }

    /// Loads the tree `id` as the main one, with the files that it needs.
    pub fn document(&self, id: &str) -> Result<Document, Diagnostics> {
        self.load_strictly(file_of(self.main_tree(Some(id))?), Some(id), &[])
    }

    /// Its tree files.
    pub fn files(&self) -> impl Iterator<Item = &PathBuf> {
        self.files.keys()
    }

    fn load_strictly(
        &self,
        start: &Path,
        main: Option<&str>,
        wanted: &[&str],
    ) -> Result<Document, Diagnostics> {
        let (document, errors) = self.load(start, main, wanted);
        if errors.is_empty() { Ok(document) } else { Err(errors.without_repeats()) }
    }

    /// Loads `start` as if it included the files that its main tree and the `wanted` ones need.
    fn load(&self, start: &Path, main: Option<&str>, wanted: &[&str]) -> (Document, Diagnostics) {
        let (mut alone, mut errors) = (Document::default(), Diagnostics::default());
        // Its errors come again below.
        let _ = alone.add_file(start);
        let only = || alone.main_tree(None).ok().map(|tree| tree.id.as_str());
        let main = main.or(alone.main_tree_id()).or_else(only);

        let mut pending: Vec<_> =
            wanted.iter().copied().chain(main).map(|id| (id, start)).collect();
        let (mut seen, mut meant, mut others) = (HashSet::new(), Vec::new(), BTreeSet::new());
        while let Some((id, caller)) = pending.pop() {
            if !seen.insert((id, caller)) {
                continue;
            }
            let is_own = alone.tree(id).is_some();
            let near = alone.tree(id).or_else(|| self.files.get(caller)?.tree(id));
            match near.map_or_else(|| self.only(id), |tree| Ok(Some(tree))) {
                Ok(Some(tree)) => {
                    others.extend((!is_own).then(|| file_of(tree)));
                    pending.extend(tree.calls().map(|id| (id, file_of(tree))));
                    meant.push(tree);
                }
                Ok(None) => errors.extend(self.errors_about(id)),
                Err(error) => errors.push(error),
            }
        }

        let mut document = Document::default();
        for (file, models) in &self.files {
            if models.trees().all(|tree| file_of(tree) != file) {
                document.add_models_of(models);
            }
        }
        if let Some(place) = alone.sources().last().map(|source| source.narrow(0..0)) {
            document.note_file(place.clone(), main.map(|id| (id.to_owned(), place)));
        }
        let files = others.into_iter().chain([start]);
        let loaded = document.load(|loader| files.for_each(|file| loader.file(file, None)));
        errors.extend(loaded.err().into_iter().flatten());
        // A document has one tree of each ID, so one file must not replace what another calls.
        for tree in meant {
            let rival = document.tree(&tree.id).filter(|it| !is_same_place(&it.span, &tree.span));
            errors.extend(rival.map(|rival| ambiguity(&[tree, rival])));
        }
        (document, errors)
    }
}
