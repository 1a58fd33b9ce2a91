//! The logs, recordings and viewer of a program that runs one tree after another.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, Mutex};

use anyhow::{Context, anyhow};
use tickwood::{Error, Observer, Tree, TreeBuilder};
use tickwood_monitor::{Logger, Viewer};
use tickwood_replay::{Recorder, Reloading};

use crate::monitoring::{instantiate, is_console, log_file};
use crate::outputs::cannot_write;
use crate::{OrExit, Reach, Result, console, lock, main_file};

/// What to keep of each tree. A file's name gets a number and a label, and replaces no other file.
#[derive(clap::Args, Clone, Debug, Default)]
#[command(next_help_heading = "Monitoring")]
#[non_exhaustive]
pub struct SeriesOptions {
    /// Log each tree to a numbered .btlog, .db3, .json or .txt file, or with `-` to standard output
    #[arg(long = "log", value_name = "FILE", value_parser = log_file())]
    pub logs: Vec<PathBuf>,
    /// Save what enters each tree from outside to a numbered file, for `tickwood replay`
    #[arg(long, value_name = "FILE")]
    pub record: Option<PathBuf>,
    /// Show the latest tree in the live viewer on this port; 0 picks a free one
    #[arg(long, value_name = "PORT")]
    pub web: Option<u16>,
    /// Who can reach the viewer.
    #[command(flatten)]
    pub reach: Reach,
}

impl SeriesOptions {
    /// Starts the viewer. On `virtual_time`, the trees wait for their files.
    pub fn open(&self, virtual_time: bool) -> Result<Arc<Series>> {
        for file in self.logs.iter().chain(&self.record).filter(|file| !is_console(file)) {
            let folder = file.with_file_name(".");
            let writable = match file.is_dir() {
                true => Err(anyhow!("it is a folder")),
                false => tempfile::tempfile_in(folder).map_err(Into::into),
            };
            writable.with_context(|| cannot_write(file)).or_refuse()?;
        }
        let viewer = self.web.map(|port| self.reach.start_viewer(port)).transpose()?;
        viewer.iter().for_each(|viewer| console::note(format_args!("viewer: {}", viewer.url())));
        let (options, viewer, last) = (self.clone(), viewer.map(Mutex::new), AtomicU32::new(0));
        let recording = Mutex::default();
        Ok(Arc::new(Series { options, virtual_time, viewer, last, recording }))
    }
}

/// Builds trees with their monitors. They share the viewer and the count.
pub struct Series {
    options: SeriesOptions,
    virtual_time: bool,
    viewer: Option<Mutex<Viewer>>,
    /// The number of the latest tree.
    last: AtomicU32,
    /// That of the latest tree, for its edits.
    recording: Mutex<Option<Reloading>>,
}

/// Completes a recording when its tree is dropped, after the last halt.
struct Recording {
    _recorder: Recorder,
}

impl Observer for Recording {
    fn outlasts_reload(&self) -> bool {
        true
    }
}

impl Series {
    pub(crate) fn latest_recording(&self) -> Option<Reloading> {
        lock(&self.recording).take()
    }

    /// Attaches the monitors anew after a reload. The logs go on in files of the next number.
    pub(crate) fn renew(&self, tree: &mut Tree) {
        let suffix = self.unused_suffix(tree.blueprint().tree_id());
        if let Err(error) = self.attach(tree, &suffix) {
            log::warn!("a monitor has ended with the reload: {error}");
        }
    }

    /// A builder that hands each tree to `prepare`. The files are called after `label`, or else
    /// after the tree's file.
    pub fn builder(
        self: &Arc<Self>,
        label: Option<&str>,
        prepare: impl Fn(&mut Tree) -> tickwood::Result<()> + Send + Sync + 'static,
    ) -> TreeBuilder {
        let (series, label) = (self.clone(), label.map(str::to_owned));
        Arc::new(move |document, blueprint, clock| {
            let stem = main_file(document).file_stem().unwrap_or_default().to_string_lossy();
            let suffix = series.unused_suffix(label.as_deref().unwrap_or(&stem));
            let file = series.options.record.as_ref().map(|file| with_suffix(file, &suffix));
            let built = instantiate(document, blueprint, file.as_deref(), series.virtual_time);
            let (tree, recorder) = built.map_err(Error::other)?;
            let mut tree = tree.with_clock(clock);
            *lock(&series.recording) = recorder.as_ref().map(Recorder::reloading);
            if let Some(_recorder) = recorder {
                tree.observe(Recording { _recorder });
            }
            prepare(&mut tree)?;
            series.attach(&mut tree, &suffix).map_err(Error::other)?;
            Ok(tree)
        })
    }

    fn unused_suffix(&self, label: &str) -> String {
        let words = label.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
        let label: String = words.collect::<Vec<_>>().join("_").chars().take(40).collect();
        let SeriesOptions { logs, record, .. } = &self.options;
        loop {
            let suffix = format!("-{:03}-{label}", self.last.fetch_add(1, Ordering::Relaxed) + 1);
            let is_unused = |file| with_suffix(file, &suffix).symlink_metadata().is_err();
            if logs.iter().chain(record).map(PathBuf::as_path).all(is_unused) {
                return suffix;
            }
        }
    }

    fn attach(&self, tree: &mut Tree, suffix: &str) -> Result<(), tickwood_monitor::Error> {
        for file in &self.options.logs {
            let logger = match is_console(file) {
                true => Logger::console(),
                false => Logger::new_file(with_suffix(file, suffix))?,
            };
            logger.wait_when_full(self.virtual_time).attach(tree)?;
        }
        if let Some(viewer) = &self.viewer {
            lock(viewer).watch(tree)?;
        }
        Ok(())
    }
}

pub(crate) fn with_suffix(file: &Path, suffix: &str) -> PathBuf {
    let mut name = file.file_stem().unwrap_or_default().to_owned();
    name.push(suffix);
    file.with_file_name(name).with_added_extension(file.extension().unwrap_or_default())
}
