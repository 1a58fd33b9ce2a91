//! Checks of options that several commands have.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, bail};

pub(crate) fn positive_seconds(text: &str) -> Result<Duration, &'static str> {
    let duration = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    duration.filter(|duration| !duration.is_zero()).ok_or("expected a positive number of seconds")
}

/// Makes sure, before anything moves, that the results can be saved and replace no input.
pub(crate) fn check_outputs<'a>(
    outputs: impl IntoIterator<Item = &'a PathBuf>,
    inputs: impl IntoIterator<Item = impl AsRef<Path>>,
) -> anyhow::Result<()> {
    let inputs = inputs.into_iter().filter_map(|path| path.as_ref().canonicalize().ok());
    let mut taken: Vec<_> = inputs.collect();
    for path in outputs {
        let opened = File::options().append(true).create(true).open(path);
        opened.with_context(|| format!("cannot write {}", path.display()))?;
        let Ok(file) = path.canonicalize() else { continue };
        if file.is_file() && taken.contains(&file) {
            bail!(
                "{} is also an input or another output, and would be overwritten",
                path.display()
            );
        }
        taken.push(file);
    }
    Ok(())
}
