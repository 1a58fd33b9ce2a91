//! A scenario file, with the tree and the mission that it names.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use serde_saphyr::Spanned;
use tickwood::mock::Mocks;
use tickwood::xml::{NodeModel, Span};
use tickwood::{Diagnostic, Diagnostics, Document, Json};

use crate::format::{Case, File, MockSpec, Setup, Table, VERSION};
use crate::simulator::{ReadMission, Simulator};
use crate::yaml::YamlFile;

/// The code of the faults in a scenario file.
const FAULT: &str = "bad-scenario";

const NO_SIMULATOR: ReadMission =
    |_, _| Err("a `mission` needs the simulator: use `tickwood_runtime::scenarios`".into());

/// The scenarios of one file.
#[derive(Debug)]
pub struct Suite {
    pub(crate) source: YamlFile,
    pub(crate) file: File,
    pub(crate) document: Document,
    pub(crate) mission: Option<Box<dyn Simulator>>,
}

/// One scenario of a [`Suite`].
#[derive(Clone, Copy, Debug)]
pub struct Scenario<'s> {
    pub(crate) suite: &'s Suite,
    pub(crate) case: &'s Case,
}

/// Reads mocks from a file of any format: a mocks file, substitution rules or, if it is named as
/// YAML, a scenario's `mocks` on their own or a whole scenario file. The last also gives its
/// `entries`, on which its mocks may rely. What only one of its scenarios sets is left out.
///
/// # Errors
/// The file cannot be read, or is faulty.
pub fn read_mocks(path: &Path) -> Result<(Mocks, Vec<(String, Json)>), Diagnostic> {
    if !is_yaml(path) {
        return Ok((Mocks::from_file(path)?, Vec::new()));
    }
    let source = YamlFile::read(path, FAULT)?;
    source.refuse_joined_pairs()?;
    let (specs, entries): (Table<MockSpec>, _) = match source.parse::<Json>()? {
        whole if whole.get("scenarios").is_some() => {
            source.versioned("scenario", VERSION).map(|file: File| (file.mocks, file.entries))?
        }
        whole if whole.get("mocks").is_some() => {
            source.parse().map(|setup: Setup| (setup.mocks, setup.entries))?
        }
        _ => (source.parse()?, Table::new()),
    };
    let mut mocks = Mocks::new();
    mocks.extend(specs.into_iter().map(|(key, spec)| (key, spec.value.0)));
    if mocks.is_empty() {
        return Err(source.whole("the file has no mocks that all its scenarios share"));
    }
    Ok((mocks, entries.into_iter().map(|(key, entry)| (key, entry.value)).collect()))
}

/// Whether `path` is named as a YAML file.
pub fn is_yaml(path: &Path) -> bool {
    path.extension()
        .is_some_and(|it| it.eq_ignore_ascii_case("yaml") || it.eq_ignore_ascii_case("yml"))
}

impl Suite {
    /// Reads a scenario file, and the files that it names.
    ///
    /// # Errors
    /// One of them cannot be read, or is faulty, or the file names a `mission`.
    pub fn from_file(path: impl AsRef<Path>) -> Result<Self, Diagnostics> {
        Self::with_simulator(path.as_ref(), NO_SIMULATOR)
    }

    /// Like [`Suite::from_file`], for a file that may name a `mission`.
    ///
    /// # Errors
    /// A file cannot be read, or is faulty.
    pub fn with_simulator(path: &Path, read_mission: ReadMission) -> Result<Self, Diagnostics> {
        Self::parse(path, YamlFile::read(path, FAULT)?, read_mission)
    }

    /// Reads `yaml` as if it were the file at `path`, to whose folder its paths are relative.
    ///
    /// # Errors
    /// As [`Suite::from_file`].
    pub fn from_text(path: impl AsRef<Path>, yaml: &str) -> Result<Self, Diagnostics> {
        Self::parse(path.as_ref(), YamlFile::new(path.as_ref(), yaml, FAULT), NO_SIMULATOR)
    }

    // Not generic, so that the YAML parser is compiled here and not again in every caller.
    fn parse(
        path: &Path,
        source: YamlFile,
        read_mission: ReadMission,
    ) -> Result<Self, Diagnostics> {
        let file: File = source.versioned("scenario", VERSION)?;
        let whole = |message| source.whole(message);
        let mut names = HashSet::new();
        if let Some(case) = file.scenarios.iter().find(|case| !names.insert(&case.name.value)) {
            return Err(source.fault(&case.name, "an earlier scenario has this name").into());
        }
        if file.scenarios.is_empty() {
            return Err(whole("the file has no scenarios").into());
        }

        let beside = |named: &Spanned<PathBuf>| path.parent().unwrap_or(path).join(&named.value);
        let mission = file.mission.as_ref().map(|folder| {
            let mission = read_mission(&beside(folder), file.profile.as_deref());
            mission.map_err(|why| source.fault(folder, why))
        });
        let mission = mission.transpose()?;
        let mains = file.scenarios.iter().map(|case| &case.main);
        let mains: Vec<_> =
            [&file.main].into_iter().chain(mains).flatten().map(String::as_str).collect();
        if file.profile.is_some() && mission.is_none() {
            return Err(whole("`profile` needs a `mission`").into());
        }
        let named = file.tree.as_ref().or(file.mission.as_ref());
        let named = named.ok_or_else(|| whole("a scenario file needs a `tree` or a `mission`"))?;
        let main_file =
            mission.as_ref().filter(|_| file.tree.is_none()).and_then(|it| it.main_file());
        let mut document = match beside(named) {
            folder if folder.is_dir() => Document::from_folders(&[folder], main_file, &mains),
            file => Document::from_file(file),
        }
        .map_err(|faults| source.blame(named, faults))?;
        for models in &file.models {
            let read = Document::from_file(beside(models));
            document.add_models_of(&read.map_err(|it| source.blame(models, it))?);
        }
        Ok(Self { source, file, document, mission })
    }

    /// Describes a node, unless the suite's own files do.
    pub fn add_model(&mut self, model: &NodeModel) {
        if self.document.model(&model.id).is_none() {
            self.document.add_model(model.clone());
        }
    }

    /// The scenario file, and the files that hold its trees and models.
    pub fn files(&self) -> impl Iterator<Item = &Path> {
        let models = self.document.models().filter_map(|model| model.span.as_ref());
        let spans = self.document.sources().iter().chain(models);
        let names: HashSet<_> = spans.map(Span::file).chain([self.source.name()]).collect();
        names.into_iter().map(Path::new)
    }

    /// The scenarios, in the order written.
    pub fn scenarios(&self) -> impl Iterator<Item = Scenario<'_>> {
        self.file.scenarios.iter().map(|case| Scenario { suite: self, case })
    }
}

impl<'s> Scenario<'s> {
    /// Its name, which is unique in its file.
    pub fn name(self) -> &'s str {
        &self.case.name.value
    }

    /// The name of its file.
    pub fn file(self) -> &'s str {
        self.suite.source.name()
    }
}
