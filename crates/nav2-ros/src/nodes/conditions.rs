//! The conditions on error codes, time, distance and frames.

use std::sync::Arc;
use std::time::Duration;

use tickwood::{Context, Error, Result, Status};

use super::table::{BASE_FRAME, GLOBAL_FRAME, Nodes};
use crate::io::Io;
use crate::ports::{Kind, input};
use crate::{Path, PoseStamped};

/// For each server, the error codes that clearing a costmap or moving the robot may cure.
#[rustfmt::skip]
const CURABLE: [(&str, &str, &[u16]); 4] = [
    ("WouldAControllerRecoveryHelp", "jkl", &[100, 104, 105, 106]),
    ("WouldAPlannerRecoveryHelp", "jkl", &[200, 207, 208, 300, 307, 308]),
    ("WouldARouteRecoveryHelp", "kl", &[400, 404, 405]),
    ("WouldASmootherRecoveryHelp", "jkl", &[500, 502, 503, 504]),
];

#[rustfmt::skip]
pub(super) fn add_to(nodes: &mut Nodes) {
    use Kind::{Bool, Code, Ints, Message, Pose, Real, Text};
    let code = input("error_code", Code, "The error code that an action gave.");
    nodes.condition(("AreErrorCodesPresent", "jkl", "Succeeds if the error code is one of those listed.", &[
        code, input("error_codes_to_check", Ints, "The codes, with `;` between them."),
    ]), |io: &Io, cx: &mut Context| {
        Ok(io.get::<Vec<i32>>("error_codes_to_check", cx)?.contains(&io.get("error_code", cx)?))
    });
    for (id, releases, curable) in CURABLE {
        nodes.condition((id, releases, "Succeeds if a recovery may cure this error of that server.", &[
            code, input("error_codes_to_check", Ints, "Has no effect."),
        ]), move |io: &Io, cx: &mut Context| Ok(curable.contains(&io.get("error_code", cx)?)));
    }
    nodes.condition(("InitialPoseReceived", "hjkl", "Succeeds if the robot has been given its initial pose.", &[
        input("initial_pose_received", Bool, "The flag, if not `{initial_pose_received}`.").only("jkl"),
    ]), |io: &Io, cx: &mut Context| {
        io.raw_or_entry("initial_pose_received", cx).map_or(Ok(false), |it| it.to().map_err(Error::other))
    });
    let seconds = input("seconds", Real, "The period, in seconds.").or("1.0");
    let mut since = Duration::ZERO;
    nodes.condition(("TimeExpired", "hjkl", "Succeeds once a period, counted from its start.", &[
        seconds,
    ]), move |io: &Io, cx: &mut Context| {
        let starts = cx.status() == Status::Idle;
        if starts {
            since = cx.now();
        }
        Ok(!starts && has_expired(&mut since, io, cx)?)
    });
    let mut last = None;
    nodes.condition(("PathExpiringTimer", "hjkl", "Succeeds once a period while the path stays the same.", &[
        seconds, input("path", Kind::Path, "The path to watch."),
    ]), move |io: &Io, cx: &mut Context| has_path_expired(&mut last, io, cx));
    let mut start = PoseStamped::default();
    nodes.condition(("DistanceTraveled", "hjkl", "Succeeds each time that the robot is this far from where it last did.", &[
        input("distance", Real, "The distance, in metres.").or("1.0"), GLOBAL_FRAME, BASE_FRAME,
    ]), move |io: &Io, cx: &mut Context| has_travelled(&mut start, io, cx));
    nodes.condition(("ArePosesNear", "jkl", "Succeeds if two poses are near each other on the ground.", &[
        input("ref_pose", Pose, "One pose."),
        input("target_pose", Pose, "The other."),
        input("tolerance", Real, "How near, in metres.").or("0.5"), GLOBAL_FRAME,
    ]), are_near);
    let mut was_found = false;
    nodes.condition(("TransformAvailable", "hjkl", "Succeeds from the time that two frames are connected.", &[
        input("child", Text, "One frame."), input("parent", Text, "The other."),
    ]), move |io: &Io, cx: &mut Context| {
        let frames = io.text("child", cx)?.zip(io.text("parent", cx)?);
        let (child, parent) = frames.ok_or_else(|| Error::other("give both `child` and `parent`"))?;
        was_found = was_found || io.stack.transforms()?.pose_of(&child, &parent).is_some();
        Ok(was_found)
    });
    nodes.condition(("IsWithinPathTrackingBounds", "l", "Fails if the robot has strayed from its path.", &[
        input("max_error_left", Real, "How far it may be to the left, in metres.").or("0.5"),
        input("max_error_right", Real, "How far it may be to the right, in metres.").or("0.5"),
        input("max_error_heading", Real, "How far it may be turned, in radians.").or("3.14"),
        input("tracking_feedback", Message("nav2_msgs::msg::TrackingFeedback"), "What `FollowPath` gives."),
    ]), is_on_track);
}

/// Starts the next period if this one is over.
fn has_expired(since: &mut Duration, io: &Io, cx: &Context) -> Result<bool> {
    let is_over = cx.now().saturating_sub(*since).as_secs_f64() >= io.real("seconds", cx)?;
    if is_over {
        *since = cx.now();
    }
    Ok(is_over)
}

fn has_path_expired(
    last: &mut Option<(Arc<Path>, Duration)>,
    io: &Io,
    cx: &Context,
) -> Result<bool> {
    let path = io.path("path", cx)?;
    let Some((known, since)) = last else {
        *last = Some((path, cx.now()));
        return Ok(false);
    };
    if *known != path {
        (*known, *since) = (path, cx.now());
    }
    has_expired(since, io, cx)
}

fn has_travelled(start: &mut PoseStamped, io: &Io, cx: &Context) -> Result<bool> {
    let Some(robot) = io.robot(cx)? else { return Ok(false) };
    let starts = cx.status() == Status::Idle;
    let is_far = !starts && robot.distance_to(start) >= io.real("distance", cx)?;
    if starts || is_far {
        *start = robot;
    }
    Ok(is_far)
}

fn are_near(io: &Io, cx: &mut Context) -> Result<bool> {
    let (one, other) = (io.pose("ref_pose", cx)?, io.pose("target_pose", cx)?);
    let distance = if one.header.frame_id == other.header.frame_id {
        Some(one.distance_to(&other))
    } else {
        let (frame, transforms) = (io.global_frame(cx)?, io.stack.transforms()?);
        let both = transforms.transform(&one, &frame).zip(transforms.transform(&other, &frame));
        both.map(|(one, other)| one.distance_to(&other))
    };
    let tolerance = io.real("tolerance", cx)?.abs();
    Ok(distance.is_some_and(|distance| distance <= tolerance))
}

fn is_on_track(io: &Io, cx: &mut Context) -> Result<bool> {
    let Some(feedback) = io.json("tracking_feedback", cx)? else { return Ok(true) };
    // An error that is no number is out of any bounds.
    let error = |name| feedback.get(name).map_or(0.0, |it| it.as_f64().unwrap_or(f64::NAN));
    let (aside, turned) = (error("position_tracking_error"), error("heading_tracking_error"));
    let bound = io.real(if aside >= 0.0 { "max_error_left" } else { "max_error_right" }, cx)?;
    Ok(aside.abs() <= bound.abs() && turned.abs() <= io.real("max_error_heading", cx)?.abs())
}
