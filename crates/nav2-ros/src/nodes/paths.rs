//! The nodes that cut, join and measure paths.

use std::sync::Arc;

use tickwood::{Context, Result};
use tickwood_nav2::Distro;
use tickwood_transport::msgs::Header;

use super::table::{BASE_FRAME, GLOBAL_FRAME, Nodes};
use crate::io::Io;
use crate::ports::{Kind, input, output};
use crate::{Path, PoseStamped};

#[rustfmt::skip]
pub(super) fn add_to(nodes: &mut Nodes) {
    use Kind::{Int, Path, Pose, Real, Text};
    let given = input("input_path", Path, "The whole path.");
    let made = output("output_path", Path, "The new path.");
    let search = input("max_robot_pose_search_dist", Real, "How far past its last place to seek the robot on the path, in metres.");
    nodes.action(("TruncatePath", "hjkl", "Cuts the end off a path, which then faces the old end.", &[
        given, made,
        input("distance", Real, "How much to cut off, in metres.").or("1.0"),
    ]), truncate);
    let mut place = Place::default();
    nodes.action(("TruncatePathLocal", "hjkl", "Keeps the part of a path that is around the robot.", &[
        given, made, search.or("inf"), BASE_FRAME.only("l"),
        input("distance_forward", Real, "How much to keep ahead, in metres.").or("8.0"),
        input("distance_backward", Real, "How much to keep behind, in metres.").or("4.0"),
        input("robot_frame", Text, "The robot's own frame.").or("base_link").only("hjk"),
        input("transform_tolerance", Real, "Has no effect: the latest transform counts.").or("0.2"),
        input("pose", Pose, "A pose to use in the place of the robot's."),
        input("angular_distance_weight", Real, "How many metres a radian counts for in the search.").or("0.0"),
    ]), move |io: &Io, cx: &mut Context| truncate_locally(&mut place, io, cx));
    nodes.action(("ConcatenatePaths", "jkl", "Joins two paths, and fails if both are empty.", &[
        input("input_path1", Path, "The first part."),
        input("input_path2", Path, "The second part."),
        made,
    ]), concatenate);
    nodes.action(("GetPoseFromPath", "jkl", "Picks one pose of a path.", &[
        input("path", Path, "The path."),
        input("index", Int, "Which pose: 0 is the first, and -1 the last.").or("0"),
        output("pose", Pose, "That pose."),
    ]), pick);
    let mut place = Place::default();
    nodes.condition(("IsGoalNearby", "l", "Succeeds if little of the path is left.", &[
        input("path", Path, "The path that the robot follows."),
        input("proximity_threshold", Real, "The length below which the goal is near, in metres.").or("1.0"),
        search.or("-1.0"), GLOBAL_FRAME, BASE_FRAME,
    ]), move |io: &Io, cx: &mut Context| is_goal_nearby(&mut place, io, cx));
}

/// How many of `poses` lie within `limit` along them. The first always does.
fn within<'a>(poses: impl Iterator<Item = &'a PoseStamped>, limit: f64) -> usize {
    let (mut travelled, mut last) = (0.0, None);
    let is_near = |pose: &&'a PoseStamped| {
        last.replace(*pose).is_none_or(|last| {
            travelled += pose.distance_to(last);
            travelled <= limit
        })
    };
    poses.take_while(is_near).count()
}

/// Where on its path the robot was last found.
#[derive(Clone, Default)]
struct Place {
    path: Arc<Path>,
    index: usize,
}

impl Place {
    /// The nearest pose; of equals, the last. With a `reach` it looks only that far past the last one.
    fn find(
        &mut self,
        path: &Arc<Path>,
        reach: Option<f64>,
        distance: impl Fn(&PoseStamped) -> f64,
    ) -> usize {
        if reach.is_none() || !(Arc::ptr_eq(path, &self.path) || *path == self.path) {
            (self.path, self.index) = (path.clone(), 0);
        }
        let rest = &path.poses[self.index..];
        let count = reach.map_or(rest.len(), |reach| within(rest.iter(), reach));
        let distances = rest[..count].iter().map(distance).enumerate().rev();
        self.index += distances.min_by(|a, b| a.1.total_cmp(&b.1)).map_or(0, |nearest| nearest.0);
        self.index
    }
}

fn truncate(io: &Io, cx: &mut Context) -> Result<bool> {
    let mut path = Arc::unwrap_or_clone(io.path("input_path", cx)?);
    let distance = io.real("distance", cx)?;
    if let Some(end) = path.poses.last().cloned() {
        while path.poses.len() > 2
            && path.poses.pop_if(|last| last.distance_to(&end) < distance).is_some()
        {}
        if let Some(last) = path.poses.last_mut() {
            let (from, to) = (last.pose.position, end.pose.position);
            let yaw = Some((to.y - from.y).atan2(to.x - from.x)).filter(|yaw| yaw.is_finite());
            last.pose.orientation =
                PoseStamped::planar("", 0.0, 0.0, yaw.unwrap_or(0.0)).pose.orientation;
        }
    }
    io.set_message("output_path", cx, path).map(|()| true)
}

fn truncate_locally(place: &mut Place, io: &Io, cx: &mut Context) -> Result<bool> {
    let path = io.path("input_path", cx)?;
    let robot = match io.message("pose", cx)? {
        Some(given) => Some(Arc::unwrap_or_clone(given)),
        None => io.robot_in(&path.header.frame_id, cx)?,
    };
    let Some(robot) = robot else { return Ok(false) };
    let mut poses = Vec::new();
    if !path.poses.is_empty() {
        let weight = io.real("angular_distance_weight", cx)?;
        let reach = Some(io.real("max_robot_pose_search_dist", cx)?).filter(|it| it.is_finite());
        let distance = |it: &PoseStamped| robot.distance_to(it).hypot(weight * robot.angle_to(it));
        let at = place.find(&path, reach, distance);
        let forward = match io.real("distance_forward", cx)? {
            forward if forward < 0.0 && io.distro() >= Distro::Lyrical => f64::MAX,
            forward => forward,
        };
        let ahead = within(path.poses[at..].iter(), forward);
        let behind = within(path.poses[..=at].iter().rev(), io.real("distance_backward", cx)?);
        poses = path.poses[at + 1 - behind..at + ahead].to_vec();
    }
    io.set_message("output_path", cx, Path { header: path.header.clone(), poses }).map(|()| true)
}

fn concatenate(io: &Io, cx: &mut Context) -> Result<bool> {
    let (first, second) = (io.path("input_path1", cx)?, io.path("input_path2", cx)?);
    let poses = [&first.poses[..], &second.poses].concat();
    if poses.is_empty() {
        return Ok(false);
    }
    let header = if first.header == Header::default() { &second.header } else { &first.header };
    io.set_message("output_path", cx, Path { header: header.clone(), poses }).map(|()| true)
}

fn pick(io: &Io, cx: &mut Context) -> Result<bool> {
    let (path, index) = (io.path("path", cx)?, io.get::<i32>("index", cx)? as isize);
    let index = if index < 0 { path.poses.len() } else { 0 }.checked_add_signed(index);
    let Some(mut pose) = index.and_then(|index| path.poses.get(index)).cloned() else {
        return Ok(false);
    };
    if pose.header.frame_id.is_empty() {
        pose.header.frame_id.clone_from(&path.header.frame_id);
    }
    io.set_message("pose", cx, pose).map(|()| true)
}

fn is_goal_nearby(place: &mut Place, io: &Io, cx: &mut Context) -> Result<bool> {
    let (path, transforms) = (io.path("path", cx)?, io.stack.transforms()?);
    let robot = io.robot(cx)?.and_then(|it| transforms.transform(&it, &path.header.frame_id));
    let Some(robot) = robot.filter(|_| !path.poses.is_empty()) else { return Ok(false) };
    let reach = Some(io.real("max_robot_pose_search_dist", cx)?).filter(|reach| *reach >= 0.0);
    let at = place.find(&path, reach, |pose| robot.distance_to(pose));
    Ok(path.length_from(at) < io.real("proximity_threshold", cx)?)
}
