//! Keeps what the simulated robot did: its poses, its plot and its goals.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use anyhow::Context;
use tickwood_motion::{Event, Mission, Paths, Plot, Pose, Sample};

use super::summary::Goals;
use crate::exit::{OrExit, Result};
use crate::monitoring::Monitors;
use crate::outputs::cannot_write;

pub(super) struct Track {
    pub(super) monitors: Monitors,
    paths: Paths,
    pub(super) pose: Option<Pose>,
    pub(super) goals: Goals,
    /// A full disk must not end the mission, so the first error waits here.
    poses: Option<(PathBuf, io::Result<BufWriter<File>>)>,
    plot: Option<(PathBuf, Plot)>,
}

impl Track {
    pub(super) fn new(
        mission: &Mission,
        monitors: Monitors,
        poses: Option<&Path>,
        plot: Option<&Path>,
    ) -> Result<Self> {
        let open = |path: &Path| {
            let file = File::create(path).map(BufWriter::new);
            let file = file.and_then(|mut file| writeln!(file, "t,x,y,theta").map(|()| file));
            file.with_context(|| cannot_write(path)).map(|file| (path.to_owned(), Ok(file)))
        };
        Ok(Self {
            monitors,
            paths: mission.paths.clone(),
            pose: None,
            goals: Goals::default(),
            poses: poses.map(open).transpose().or_refuse()?,
            plot: plot.map(|path| (path.to_owned(), Plot::new(mission))),
        })
    }

    pub(super) fn see(&mut self, event: Event) {
        match event {
            Event::Sample(sample) => self.see_sample(&sample),
            Event::Goal(report) => {
                let end = self.paths.get(report.path).and_then(<[Pose]>::last).copied();
                self.goals.add(report, self.pose.zip(end));
            }
            _ => {}
        }
    }

    fn see_sample(&mut self, sample: &Sample) {
        let (time, Pose { x, y, theta }) = (sample.time.as_secs_f64(), sample.pose);
        self.pose = Some(sample.pose);
        self.monitors.show_pose(sample.time, sample.pose);
        if let Some((_, state)) = &mut self.poses
            && let Ok(file) = state
            && let Err(error) = writeln!(file, "{time:.4},{x:.6},{y:.6},{theta:.6}")
        {
            *state = Err(error);
        }
        if let Some((_, plot)) = &mut self.plot {
            plot.record(sample);
        }
    }

    /// Completes both files, even if one of them fails.
    pub(super) fn save(&mut self) -> anyhow::Result<()> {
        let poses = self.poses.take().map_or(Ok(()), |(path, file)| {
            file.and_then(|mut file| file.flush()).with_context(|| cannot_write(&path))
        });
        let plot = self.plot.take().map_or(Ok(()), |(path, plot)| {
            plot.to_svg().and_then(|svg| fs::write(&path, svg)).with_context(|| cannot_write(&path))
        });
        poses.and(plot)
    }
}
