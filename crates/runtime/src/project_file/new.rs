//! `tickwood new`: a first project.

use std::fs::{self, File};
use std::io::Write;
use std::path::Path;

use anyhow::Context;

use super::PROJECT_FILE;
use crate::{Failure, OrExit, Result};

const FILES: [(&str, &str); 5] = [
    (PROJECT_FILE, include_str!("template/project.yaml")),
    ("tree/main.xml", include_str!("template/main.xml")),
    ("path/trajectory/0.csv", "x,y,theta\n0,0,0\n2,0,0\n2,1,1.57\n"),
    ("path/trajectory/1.csv", "x,y,theta\n2,1,1.57\n0,0,0\n"),
    ("scenarios/main.yaml", include_str!("template/scenarios.yaml")),
];

/// Makes a project with a tree, two paths, a scenario and a property, and gives its files' names.
/// The `folder` may exist, but none of those files may.
pub fn create_project(folder: &Path) -> Result<[&'static str; FILES.len()]> {
    let names = FILES.map(|(name, _)| name);
    let other_spelling = folder.join(PROJECT_FILE).with_extension("yml");
    let mut paths = names.iter().map(|name| folder.join(name)).chain([other_spelling]);
    if let Some(taken) = paths.find(|path| path.symlink_metadata().is_ok()) {
        let why = format!("`{}` exists already; name another folder", taken.display());
        return Err(Failure::refusal(why));
    }
    let made = fs::create_dir_all(folder);
    made.with_context(|| format!("cannot make the folder `{}`", folder.display())).or_refuse()?;
    for (name, text) in FILES {
        let path = folder.join(name);
        let written = fs::create_dir_all(path.parent().unwrap_or(folder))
            .and_then(|()| File::create_new(&path)?.write_all(text.as_bytes()));
        written.with_context(|| format!("cannot write `{}`", path.display())).or_error()?;
    }
    Ok(names)
}
