//! The files of a run, as `--watch` reads them again.

use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::SystemTime;

use tickwood::Registry;
use tickwood::mock::Mocks;
use tickwood_motion::Mission;
use tickwood_replay::Recorder;
use tickwood_server::Loaded;

use super::Run;
use crate::watch::{Editor, FileWatch, Source};
use crate::{Result, console};

/// All that it takes to load the tree of a run.
pub(super) struct Loader {
    pub(super) run: Run,
    pub(super) mission: Mission,
    pub(super) registry: Registry,
    pub(super) mocks: Mocks,
}

impl Loader {
    /// Loads the tree, and prints its warnings.
    pub(super) fn load(&self, document: tickwood::Document) -> Result<Arc<Loaded>> {
        let (blueprint, _) =
            self.run.project.load(&document, self.registry.clone(), &self.mocks)?;
        // A robot's own server may have paths that the folder lacks.
        if !self.run.ros || !self.mission.paths.files().is_empty() {
            console::report(&self.mission.paths.check(&blueprint));
        }
        Ok(Arc::new(Loaded { document, blueprint }))
    }

    /// Watches the files of `running`, which were read no earlier than `since`.
    pub(super) fn watch(
        self,
        running: &Arc<Loaded>,
        since: SystemTime,
        recorder: Option<&Recorder>,
    ) -> Result<(Editor, FileWatch)> {
        let latest = Latest(Arc::new(Mutex::new(running.clone())));
        let files = FileWatch::start(Files { loader: self, latest: latest.clone() }, since)?;
        Ok((
            Editor::new(running, recorder.map(Recorder::reloading), move |_| Some(latest.get())),
            files,
        ))
    }
}

#[derive(Clone)]
struct Latest(Arc<Mutex<Arc<Loaded>>>);

impl Latest {
    fn get(&self) -> Arc<Loaded> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }
}

struct Files {
    loader: Loader,
    latest: Latest,
}

impl Source for Files {
    fn files(&self) -> Vec<PathBuf> {
        self.latest.get().document.sources().iter().map(|source| source.file().into()).collect()
    }

    fn refresh(&mut self) -> Result<()> {
        let (document, before) =
            (self.loader.run.read_trees(&self.loader.mission)?, self.latest.get());
        if before.has_texts_of(&document) {
            console::note("nothing to reload: the files are those of the running tree");
        } else {
            let loaded = self.loader.load(document)?;
            *self.latest.0.lock().unwrap_or_else(PoisonError::into_inner) = loaded;
        }
        Ok(())
    }
}
