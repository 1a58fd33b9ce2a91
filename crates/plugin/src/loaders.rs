//! Plugins that are not shared libraries.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use tickwood::Registry;

use crate::{Error, ErrorKind};

/// Why a loader refused a file.
pub type LoadError = Box<dyn std::error::Error + Send + Sync>;
type Loader = Arc<dyn Fn(&mut Registry, &Path) -> Result<(), LoadError> + Send + Sync>;

/// The kinds of plugin that a program can load: shared libraries, and those that it adds.
#[derive(Clone, Default)]
pub struct Loaders(BTreeMap<String, Loader>);

impl Loaders {
    /// Has `load` add the nodes of the files with this extension, such as `py`.
    #[must_use]
    pub fn with(
        mut self,
        extension: &str,
        load: impl Fn(&mut Registry, &Path) -> Result<(), LoadError> + Send + Sync + 'static,
    ) -> Self {
        self.0.insert(extension.to_lowercase(), Arc::new(load));
        self
    }

    /// Like [`register`](crate::register). The shared libraries come first, and then the other files.
    ///
    /// # Errors
    /// The first plugin that is refused.
    pub fn register(
        &self,
        registry: &mut Registry,
        names: &[impl AsRef<str>],
    ) -> Result<(), Error> {
        let (mut libraries, mut files) = (Vec::new(), Vec::new());
        for name in names.iter().map(AsRef::as_ref) {
            let extension = Path::new(name).extension().unwrap_or_default().to_string_lossy();
            let refuse = |kind| Err(Error { name: name.to_owned(), kind });
            match self.0.get(&extension.to_lowercase()) {
                Some(_) if !Path::new(name).is_file() => return refuse(ErrorKind::NoSuchFile),
                Some(load) => files.push((name, load)),
                None if extension.eq_ignore_ascii_case("py") => return refuse(ErrorKind::Python),
                None => libraries.push(name),
            }
        }
        let mut grown = registry.clone();
        crate::register(&mut grown, &libraries)?;
        for (name, load) in files {
            load(&mut grown, Path::new(name)).map_err(|why| Error {
                name: name.to_owned(),
                kind: ErrorKind::Unloadable(why.to_string()),
            })?;
        }
        *registry = grown;
        Ok(())
    }
}

impl std::fmt::Debug for Loaders {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_set().entries(self.0.keys()).finish()
    }
}
