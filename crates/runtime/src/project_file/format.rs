//! A project file, as it is written.

use std::collections::BTreeMap;
use std::fmt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::Deserialize;
use serde::de::value::SeqAccessDeserializer;
use serde::de::{Deserializer, Error, SeqAccess, Visitor};
use serde_saphyr::Spanned;
use tickwood::{Diagnostic, Json};
use tickwood_scenario::YamlFile;
use tickwood_verify::Options;

use super::ProjectFile;
use crate::project::folder_of;

const VERSION: u32 = 1;

/// A key that is missing and one without a value are both `None`.
type Key<T> = Option<Spanned<T>>;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    #[serde(rename = "version")]
    _version: u32,
    trees: Key<String>,
    main: Option<String>,
    scenarios: Key<List>,
    models: Key<List>,
    ros_nodes: Key<List>,
    interfaces: Key<List>,
    plugins: Option<List>,
    distro: Key<String>,
    given: Option<List>,
    entries: Option<BTreeMap<String, Json>>,
    verify: Option<Verify>,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields, expecting = "properties, such as `exclusive: [[Dock, Patrol]]`")]
struct Verify {
    invariant: Option<List>,
    exclusive: Option<Vec<Spanned<List>>>,
    only_after: Option<Vec<Spanned<List>>>,
    input: Option<BTreeMap<String, Spanned<Json>>>,
    output: Option<BTreeMap<String, Spanned<Json>>>,
    mocks: Key<String>,
    restart: Option<bool>,
    lateness: Option<u32>,
    max_states: Option<usize>,
    max_time: Key<f64>,
    max_memory: Option<usize>,
}

/// A list of texts, or a single one.
#[derive(Default)]
struct List(Vec<String>);

impl<'de> Deserialize<'de> for List {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Either;

        impl<'de> Visitor<'de> for Either {
            type Value = List;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("a text, or a list of texts")
            }

            fn visit_str<E: Error>(self, text: &str) -> Result<List, E> {
                Ok(List(vec![text.to_owned()]))
            }

            fn visit_seq<A: SeqAccess<'de>>(self, items: A) -> Result<List, A::Error> {
                Vec::deserialize(SeqAccessDeserializer::new(items)).map(List)
            }
        }

        deserializer.deserialize_any(Either)
    }
}

impl List {
    /// Its items, which may also be separated by commas, as in an option.
    fn names(&self) -> Vec<String> {
        self.0.iter().flat_map(|item| item.split(',')).map(|name| name.trim().to_owned()).collect()
    }
}

type Result<T, E = Diagnostic> = std::result::Result<T, E>;

/// The file, and the folder from which its paths lead.
struct Reader<'a> {
    yaml: YamlFile,
    folder: &'a Path,
}

pub(super) fn read(path: &Path) -> Result<ProjectFile> {
    let folder = path.parent().unwrap_or(path);
    let reader = Reader { yaml: YamlFile::read(path, "bad-project")?, folder };
    let file: File = reader.yaml.versioned("project", VERSION)?;
    let verify = file.verify.unwrap_or_default();
    let distro = file.distro.map(|it| it.value.parse().map_err(|why| reader.yaml.fault(&it, why)));
    let trees = match reader.path(&file.trees)? {
        None => folder_of(path).to_owned(),
        // A mission's paths and parameters lie beside its `tree/`.
        Some(trees) if trees.is_dir() && trees.ends_with("tree") => folder_of(&trees).to_owned(),
        Some(trees) => trees,
    };
    let scenarios = Some(reader.paths(&file.scenarios)?).filter(|paths| !paths.is_empty());
    Ok(ProjectFile {
        path: path.to_owned(),
        trees,
        main: file.main,
        scenarios: scenarios.unwrap_or_else(|| vec![folder.join("scenarios")]),
        models: reader.paths(&file.models)?,
        ros_nodes: reader.paths(&file.ros_nodes)?,
        interfaces: reader.paths(&file.interfaces)?,
        plugins: file.plugins.into_iter().flat_map(|it| it.0).map(|it| reader.plugin(it)).collect(),
        distro: distro.transpose()?,
        given: file.given.unwrap_or_default().names(),
        entries: file.entries.into_iter().flatten().collect(),
        verify_mocks: reader.path(&verify.mocks)?,
        verify: reader.options(verify)?,
    })
}

impl Reader<'_> {
    fn existing<T>(&self, name: &str, key: &Spanned<T>) -> Result<PathBuf> {
        // As in an `<include>`, Windows' separator works too.
        let path = self.folder.join(name.replace('\\', "/"));
        let fault = |why| self.yaml.fault(key, format!("cannot read `{}`: {why}", path.display()));
        path.metadata().map_err(fault)?;
        Ok(path)
    }

    fn path(&self, key: &Key<String>) -> Result<Option<PathBuf>> {
        key.as_ref().map(|key| self.existing(&key.value, key)).transpose()
    }

    fn paths(&self, key: &Key<List>) -> Result<Vec<PathBuf>> {
        let Some(key) = key else { return Ok(Vec::new()) };
        key.value.0.iter().map(|name| self.existing(name, key)).collect()
    }

    /// A bare name that is no file here is left to the loader, which searches for it.
    fn plugin(&self, name: String) -> String {
        let path = self.folder.join(&name);
        let is_file = Path::new(&name).extension().is_some() && path.is_file();
        if is_file || name.contains('/') { path.display().to_string() } else { name }
    }

    fn options(&self, verify: Verify) -> Result<Options> {
        let mut options = Options::default();
        options.invariants = verify.invariant.unwrap_or_default().0;
        for group in verify.exclusive.iter().flatten() {
            let names = Some(group.value.names()).filter(|names| names.len() >= 2);
            let message = "each item needs two or more names, as in `exclusive: [[Dock, Patrol]]`";
            options.exclusive.push(names.ok_or_else(|| self.yaml.fault(group, message))?);
        }
        for pair in verify.only_after.iter().flatten() {
            let names = <[String; 2]>::try_from(pair.value.names());
            let message = "each item needs two names, as in `only_after: [[Pick, Approach]]`";
            options.only_after.push(names.map_err(|_| self.yaml.fault(pair, message))?.into());
        }
        (options.inputs, options.outputs) =
            (self.values(verify.input)?, self.values(verify.output)?);
        options.restart = verify.restart.unwrap_or(options.restart);
        let lateness = verify.lateness.map(|millis| Duration::from_millis(millis.into()));
        options.lateness = lateness.unwrap_or(options.lateness);
        options.max_states = verify.max_states.unwrap_or(options.max_states);
        let max_memory = verify.max_memory.map(|mebibytes| mebibytes.saturating_mul(1 << 20));
        options.max_memory = max_memory.unwrap_or(options.max_memory);
        if let Some(seconds) = &verify.max_time {
            let time = crate::positive_seconds(&seconds.value.to_string());
            options.max_time = time.map_err(|why| self.yaml.fault(seconds, why))?;
        }
        Ok(options)
    }

    /// `mode: 1, 2` is one text to YAML, so only a list will do.
    fn values(
        &self,
        table: Option<BTreeMap<String, Spanned<Json>>>,
    ) -> Result<Vec<(String, Vec<Json>)>> {
        let read = |(key, values): (String, Spanned<Json>)| match &values.value {
            Json::Array(items) if !items.is_empty() => Ok((key, items.clone())),
            _ => Err(self.yaml.fault(&values, "expected a list of values, such as `[0.1, 0.9]`")),
        };
        table.into_iter().flatten().map(read).collect()
    }
}
