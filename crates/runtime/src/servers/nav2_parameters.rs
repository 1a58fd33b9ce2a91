//! The parameters of Nav2's `bt_navigator`.

use std::time::Duration;

use anyhow::{Context, bail};
use tickwood_nav2::Distro;
use tickwood_nav2_ros::Settings;
use tickwood_server::{Destination, NavigatorSettings};

use super::{CLIENT_LOSS, NavigatorNode};
use crate::ament;
use crate::parameters::Reader;

/// These tune what this node does not do: waiting in a tick, and introspection.
pub(super) const IGNORED: [&str; 5] = [
    "action_server_result_timeout",
    "default_cancel_timeout",
    "introspection_mode",
    "navigator_preemption_timeout",
    "service_introspection_mode",
];

/// Each navigator, its class, and the parameter and the file of its default tree.
#[rustfmt::skip]
const NAVIGATORS: [(Destination, &str, &str, &str); 2] = [
    (Destination::Pose, "NavigateToPoseNavigator", "default_nav_to_pose_bt_xml", "navigate_to_pose_w_replanning_and_recovery.xml"),
    (Destination::Poses, "NavigateThroughPosesNavigator", "default_nav_through_poses_bt_xml", "navigate_through_poses_w_replanning_and_recovery.xml"),
];

/// What the node is configured with.
pub(super) struct Configuration {
    pub(super) period: Duration,
    pub(super) abort_on_client_loss: bool,
    pub(super) plugins: Vec<String>,
    pub(super) stack: Settings,
    pub(super) navigators: Vec<NavigatorSettings>,
}

impl Configuration {
    pub(super) fn read(
        it: &mut Reader,
        distro: Distro,
        options: &NavigatorNode,
    ) -> anyhow::Result<Self> {
        let mut plugins = it.texts("plugin_lib_names", &[])?;
        plugins.retain(|name| !is_nav2s_own(name));
        let mut navigators: Vec<NavigatorSettings> = Vec::new();
        for id in it.texts("navigators", &NAVIGATORS.map(|row| row.0.action_name()))? {
            let navigator = navigator(it, &id, distro, options)?;
            if navigators.iter().any(|other| other.destination == navigator.destination) {
                bail!("`navigators` has two that serve `{}`", navigator.destination.action_name());
            }
            navigators.push(navigator);
        }
        Ok(Self {
            period: it.millis("bt_loop_duration", 10)?.max(Duration::from_millis(1)),
            abort_on_client_loss: it.flag(CLIENT_LOSS, true)?,
            stack: stack(it)?,
            plugins,
            navigators,
        })
    }
}

/// Humble's files list the libraries of Nav2's own nodes, which are built in here.
fn is_nav2s_own(library: &str) -> bool {
    library.starts_with("nav2_")
        && (library.ends_with("_bt_node") || library.ends_with("_condition"))
}

fn stack(it: &mut Reader) -> anyhow::Result<Settings> {
    let mut stack = Settings::default();
    for (name, text) in [
        ("global_frame", &mut stack.global_frame),
        ("robot_base_frame", &mut stack.robot_base_frame),
        ("odom_topic", &mut stack.odom_topic),
        ("goal_updater_topic", &mut stack.goal_updater_topic),
        ("goals_updater_topic", &mut stack.goals_updater_topic),
    ] {
        *text = it.text(name, text)?;
    }
    stack.transform_tolerance = it.seconds("transform_tolerance", stack.transform_tolerance)?;
    stack.filter_duration = it.seconds("filter_duration", stack.filter_duration)?;
    stack.goal_reached_tol = it.number("goal_reached_tol", stack.goal_reached_tol, 0.0..=1e6)?;
    // Nav2's times are short because its ticks block. Here they would only fail goals under load.
    stack.server_timeout = it.millis("default_server_timeout", 20)?.max(stack.server_timeout);
    stack.wait_for_service_timeout =
        it.millis("wait_for_service_timeout", 1000)?.max(stack.wait_for_service_timeout);
    Ok(stack)
}

fn navigator(
    it: &mut Reader,
    id: &str,
    distro: Distro,
    options: &NavigatorNode,
) -> anyhow::Result<NavigatorSettings> {
    let usual = NAVIGATORS.iter().find(|row| row.0.action_name() == id);
    let usual = usual.map(|row| format!("nav2_bt_navigator::{}", row.1)).unwrap_or_default();
    let plugin = it.text(&format!("{id}.plugin"), &usual)?;
    let class =
        plugin.strip_prefix("nav2_bt_navigator").map(|it| it.trim_start_matches([':', '/']));
    let row = NAVIGATORS.into_iter().find(|row| Some(row.1) == class);
    let (destination, _, tree_parameter, tree_file) = row.with_context(|| {
        format!("`{id}.plugin` is `{plugin}`, not one of Nav2's two navigators; `tickwood serve` serves other actions")
    })?;
    let (mut settings, action) =
        (NavigatorSettings::new(destination, distro), destination.action_name());

    let installed = ament::share_of("nav2_bt_navigator").ok().map(|it| it.join("behavior_trees"));
    let given = ament::expand(&it.text(tree_parameter, "")?).context(tree_parameter)?;
    let tree = Some(given).filter(|it| !it.as_os_str().is_empty());
    let tree = tree.or_else(|| Some(installed.as_ref()?.join(tree_file)));
    settings.default_tree = tree.unwrap_or_default().to_string_lossy().into_owned();
    for folder in it.texts("bt_search_directories", &[])? {
        match ament::expand(&folder) {
            Ok(folder) => settings.search_folders.push(folder),
            Err(why) => log::debug!("{folder} is not searched: {why}"),
        }
    }
    if settings.search_folders.is_empty() {
        settings.search_folders.extend(installed);
    }

    let goal = if destination == Destination::Pose { "goal" } else { "goals" };
    for (name, entry) in [
        (goal, &mut settings.goal_entry),
        ("path", &mut settings.path_entry),
        ("waypoint_statuses", &mut settings.statuses_entry),
        ("tracking_feedback", &mut settings.tracking_entry),
    ] {
        let own = if distro < Distro::Lyrical { String::new() } else { format!("{action}.") };
        *entry = it.text(&format!("{own}{name}_blackboard_id"), entry)?;
    }
    let (list, suffix) = match distro {
        Distro::Humble | Distro::Jazzy => ("error_code_names", ""),
        _ if it.given().any(|name| name == "error_code_names") => {
            bail!("in {distro}, `error_code_name_prefixes` takes the place of `error_code_names`")
        }
        _ => ("error_code_name_prefixes", "_error_code"),
    };
    let usual = settings.error_code_entries.iter().filter_map(|entry| entry.strip_suffix(suffix));
    let names = it.texts(list, &usual.collect::<Vec<_>>())?;
    settings.error_code_entries = names.into_iter().map(|name| name + suffix).collect();
    if distro >= Distro::Lyrical {
        let name = format!("{action}.search_window");
        settings.search_window = it.number(&name, settings.search_window, 0.0..=1e6)?;
    }
    settings.always_reload = it.flag("always_reload_bt_xml", false)?;
    settings.preempts_other = it.flag("allow_navigator_preemption", false)?;
    settings.logs_idle = it.flag("bt_log_idle_transitions", true)?;
    let port: i64 = if destination == Destination::Pose { 1667 } else { 1669 };
    let port = it.number(&format!("{action}.groot_server_port"), port, 0.0..=65_534.0)? as u16;
    let is_on = it.flag(&format!("{action}.enable_groot_monitoring"), false)?;
    settings.groot2 = options.server.groot2(options.groot_port.or(is_on.then_some(port)));
    Ok(settings)
}
