//! The files of a run, as `--watch` reads them again.

use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::time::SystemTime;

use tickwood::Registry;
use tickwood::mock::Mocks;
use tickwood_motion::Mission;
use tickwood_replay::Recorder;
use tickwood_server::Loaded;

use super::Run;
use crate::watch::{Editor, FileWatch, Source};
use crate::{Result, console, lock};

/// All that it takes to load the tree of a run.
pub(super) struct Loader {
    pub(super) run: Run,
    pub(super) mission: Mission,
    pub(super) registry: Registry,
    pub(super) mocks: Mocks,
    /// The last version that has loaded.
    pub(super) latest: Arc<Mutex<Option<Arc<Loaded>>>>,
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
        let loaded = Arc::new(Loaded { document, blueprint });
        // The old version is dropped after the lock, which the tick thread takes too.
        let _old = lock(&self.latest).replace(loaded.clone());
        Ok(loaded)
    }

    /// Watches the files of `running`, which were read no earlier than `since`.
    pub(super) fn watch(
        self,
        running: &Arc<Loaded>,
        since: SystemTime,
        recorder: Option<&Recorder>,
    ) -> Result<(Editor, FileWatch)> {
        let (latest, recording) = (self.latest.clone(), recorder.map(Recorder::reloading));
        let editor = Editor::new(running, recording, move |_| lock(&latest).clone());
        Ok((editor, FileWatch::start(self, since)?))
    }
}

impl Source for Loader {
    fn files(&self) -> Vec<PathBuf> {
        let latest = lock(&self.latest).clone();
        latest.iter().flat_map(|it| it.document.sources()).map(|it| it.file().into()).collect()
    }

    fn refresh(&mut self) -> Result<()> {
        let (document, before) = (self.run.read_trees(&self.mission)?, lock(&self.latest).clone());
        if before.is_some_and(|before| before.has_texts_of(&document)) {
            console::note("nothing to reload: the files are those of the running tree");
            return Ok(());
        }
        self.load(document).map(drop)
    }
}
