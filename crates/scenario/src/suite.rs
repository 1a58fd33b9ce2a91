//! A scenario file, with the tree and the mission that it names.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use serde_saphyr::{Location, Spanned};
use tickwood::mock::Mocks;
use tickwood::xml::Span;
use tickwood::{Diagnostic, Diagnostics, Document, Json};
use tickwood_source::Comments;

use crate::format::{Case, File, Header, MockSpec, Setup, Table, VERSION};
use crate::simulator::{ReadMission, Simulator};

const MAX_FILE_BYTES: usize = 4 << 20;

/// The scenarios of one file.
#[derive(Debug)]
pub struct Suite {
    pub(crate) source: Source,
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

/// The text of a scenario file.
#[derive(Debug)]
pub(crate) struct Source(Span);

impl Source {
    pub(crate) fn name(&self) -> &str {
        self.0.file()
    }

    fn at(&self, location: Location) -> Span {
        // Syntax errors come with a line, but without a byte offset.
        let line_start = || {
            let lines = self.0.text().split_inclusive('\n');
            lines.take(location.line().saturating_sub(1) as usize).map(str::len).sum()
        };
        let start = location.span().byte_offset().map_or_else(line_start, |it| it as usize);
        self.0.narrow(start..start + location.span().byte_len().unwrap_or(0) as usize)
    }

    pub(crate) fn place<T>(&self, item: &Spanned<T>) -> Span {
        self.at(item.referenced)
    }

    /// An error in the way that `item` is written.
    pub(crate) fn fault<T>(&self, item: &Spanned<T>, message: impl ToString) -> Diagnostic {
        refusal(message).at(&self.place(item))
    }

    fn whole(&self, message: &str) -> Diagnostic {
        refusal(message).at(&self.0.narrow(0..0))
    }

    fn file(&self) -> Result<File, Diagnostic> {
        match self.parse::<Header>()?.version {
            Some(version) if version.value == VERSION => {}
            Some(version) => {
                let message = format!("this tickwood reads scenario files of version {VERSION}");
                return Err(self.fault(&version, message));
            }
            None => return Err(self.whole(&format!("a scenario file needs `version: {VERSION}`"))),
        }
        self.refuse_joined_pairs()?;
        self.parse()
    }

    /// YAML takes `{score:3}` for a key without a value, an expectation that always holds.
    fn refuse_joined_pairs(&self) -> Result<(), Diagnostic> {
        let text = self.0.text();
        let whole = self.parse::<Json>().unwrap_or_default();
        let Some(pair) = joined_pair(&whole) else { return Ok(()) };
        let start = text.find(pair).unwrap_or(0);
        let message = format!("`{pair}` is one word to YAML; put a plain space after the colon");
        Err(refusal(message).at(&self.0.narrow(start..start + pair.len())))
    }

    fn parse<T: DeserializeOwned>(&self) -> Result<T, Diagnostic> {
        // Otherwise a node or a text called `no` or `on` would be a truth value.
        let options = serde_saphyr::options! { strict_booleans: true, with_snippet: false };
        serde_saphyr::from_str_with_options(self.0.text(), options).map_err(|error| {
            let message = error.render_with_formatter(&serde_saphyr::UserMessageFormatter);
            let message = tickwood_source::yaml_cause(&message);
            refusal(message).at(&self.at(error.location().unwrap_or(Location::UNKNOWN)))
        })
    }
}

/// The first key that holds a colon and has no value.
fn joined_pair(json: &Json) -> Option<&str> {
    match json {
        Json::Array(items) => items.iter().find_map(joined_pair),
        Json::Object(pairs) => pairs.iter().find_map(|(key, value)| match value {
            Json::Null if key.contains(':') => Some(key.as_str()),
            value => joined_pair(value),
        }),
        _ => None,
    }
}

fn refusal(message: impl ToString) -> Diagnostic {
    Diagnostic::error("bad-scenario", message.to_string())
}

fn read(path: &Path) -> Result<String, Diagnostic> {
    let text = tickwood_source::read(path, MAX_FILE_BYTES);
    text.and_then(|text| text.strict(Comments::Hash)).map_err(|why| {
        Diagnostic::error("unreadable-file", format!("cannot read `{}`: {why}", path.display()))
    })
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
    let source = Source(Span::new(path.display().to_string(), read(path)?));
    source.refuse_joined_pairs()?;
    let (specs, entries): (Table<MockSpec>, _) = match source.parse::<Json>()? {
        whole if whole.get("scenarios").is_some() => {
            source.file().map(|file| (file.mocks, file.entries))?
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
        Self::from_text(&path, &read(path.as_ref())?)
    }

    /// Like [`Suite::from_file`], for a file that may name a `mission`.
    ///
    /// # Errors
    /// A file cannot be read, or is faulty.
    pub fn with_simulator(path: &Path, read_mission: ReadMission) -> Result<Self, Diagnostics> {
        Self::parse(path, &read(path)?, read_mission)
    }

    /// Reads `yaml` as if it were the file at `path`, to whose folder its paths are relative.
    ///
    /// # Errors
    /// As [`Suite::from_file`].
    pub fn from_text(path: impl AsRef<Path>, yaml: &str) -> Result<Self, Diagnostics> {
        Self::parse(path.as_ref(), yaml, |_, _| {
            Err("a `mission` needs the simulator: use `tickwood_runtime::scenarios`".into())
        })
    }

    // Not generic, so that the YAML parser is compiled here and not again in every caller.
    fn parse(path: &Path, yaml: &str, read_mission: ReadMission) -> Result<Self, Diagnostics> {
        let source = Source(Span::new(path.display().to_string(), yaml));
        let (file, whole) = (source.file()?, |message| source.whole(message));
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
        let load = |loaded: Result<Document, Diagnostics>, cause: &Spanned<PathBuf>| {
            loaded.map_err(|faults| {
                let place = |mut fault: Diagnostic| {
                    fault.span.get_or_insert_with(|| source.place(cause));
                    fault
                };
                faults.into_iter().map(place).collect::<Diagnostics>()
            })
        };
        let mut document = match (&file.tree, mission.as_ref().zip(file.mission.as_ref())) {
            (_, None) if file.profile.is_some() => {
                return Err(whole("`profile` needs a `mission`").into());
            }
            (Some(tree), _) if beside(tree).is_dir() => {
                load(Document::from_folder(&beside(tree), None, &mains), tree)?
            }
            (Some(tree), _) => load(Document::from_file(beside(tree)), tree)?,
            (None, Some((mission, folder))) => {
                load(Document::from_folder(&beside(folder), mission.main_file(), &mains), folder)?
            }
            (None, None) => {
                return Err(whole("a scenario file needs a `tree` or a `mission`").into());
            }
        };
        for models in &file.models {
            let models = load(Document::from_file(beside(models)), models)?;
            models.models().for_each(|it| document.add_model(it.clone()));
        }
        Ok(Self { source, file, document, mission })
    }

    /// The scenario file, and the files that hold its trees and models.
    pub fn files(&self) -> impl Iterator<Item = &Path> {
        let models = self.document.models().filter_map(|model| model.span.as_ref());
        let spans = self.document.sources().iter().chain(models);
        let names: HashSet<_> = spans.chain([&self.source.0]).map(Span::file).collect();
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
