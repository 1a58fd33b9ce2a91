//! The ROS 2 parameters of a BT action, and the settings that they stand for.

use std::sync::Arc;
use std::time::Duration;

use tickwood_action::{Inbox, Settings};
use tickwood_ros::{Parameter, ParameterError, ParameterValue, Parameters};

use crate::parameters::leftovers;

/// Stores a value, which has the type of its default, or says why it cannot.
type Store = fn(&mut Settings, &ParameterValue) -> Result<(), String>;

/// Humble's parameters for Groot 1. Its files should still work.
const OBSOLETE: [&str; 2] = ["publisher_port", "max_msgs_per_second"];

macro_rules! declarations {
    ($($name:ident = $default:expr, $read:expr, $description:literal;)*) => {
        [$({
            let store: Store = |settings, value| $read(value).map(|value| settings.$name = value);
            (stringify!($name), Parameter::new(stringify!($name), $default).description($description), store)
        }),*]
    };
}

/// Declares every parameter, and hands its first value and each later one to `performer`.
pub(super) fn declare(
    parameters: &Parameters,
    performer: &Arc<Inbox>,
) -> Result<(), ParameterError> {
    let default = Settings::default();
    let millis = |time: Duration| time.as_millis() as i64;
    let declarations = declarations! {
        action_name = "", text, "The PDDL action to perform";
        bt_xml_file = "", text, "The tree, read anew for each activation";
        plugins = Vec::<String>::new(), names, "Libraries of leaves, by name or path";
        specialized_arguments = Vec::<String>::new(), texts, "The arguments that a request must have; an empty one matches any";
        rate = default.rate, rate, "Ticks per second";
        bt_file_logging = false, flag, "Write a .btlog file for each activation";
        bt_minitrace_logging = false, flag, "Write a Chrome trace for each activation";
        bt_log_directory = &*default.bt_log_directory.to_string_lossy(), text, "Where the node's folder of logs goes";
        enable_groot_monitoring = false, flag, "Serve Groot2 while active";
        server_port = -1_i64, port, "Groot2's port; it takes the next one too";
        server_address = default.server_address.to_string(), text, "The IP address at which Groot2 is served";
        halt_on_executor_loss = true, flag, "Halt a step when the executor that ordered it is gone";
        bond_heartbeat_period = default.bond_heartbeat_period.as_secs_f64(), seconds, "Seconds between the heartbeats to a lifecycle manager; 0 for none";
        server_timeout = millis(default.server_timeout), time, "Milliseconds that ROS leaves wait for an answer";
        wait_for_service_timeout = millis(default.wait_for_service_timeout), time, "Milliseconds that ROS leaves wait for a server";
    };
    let own = declarations.each_ref().map(|(name, ..)| *name);
    for (_, parameter, store) in declarations {
        let performer = performer.clone();
        let hand_on = move |value: &ParameterValue| {
            let value = value.clone();
            // The check has accepted the value already.
            performer.change_settings(move |settings| _ = store(settings, &value));
        };
        let parameter = parameter.check(move |value| store(&mut Settings::default(), value));
        let first = parameters.declare(parameter.on_change(hand_on.clone()))?;
        hand_on(&first);
    }
    let entries = leftovers(parameters, &own, &OBSOLETE)?;
    performer.change_settings(|settings| settings.entries = entries);
    Ok(())
}

fn text<T: std::str::FromStr<Err: ToString>>(value: &ParameterValue) -> Result<T, String> {
    value.to_string().parse().map_err(|why: T::Err| why.to_string())
}

fn flag(value: &ParameterValue) -> Result<bool, String> {
    Ok(value.as_bool() == Some(true))
}

fn texts(value: &ParameterValue) -> Result<Vec<String>, String> {
    Ok(value.as_strings().unwrap_or_default().to_vec())
}

/// ROS cannot read an empty list from a file, so people write `[""]`.
fn names(value: &ParameterValue) -> Result<Vec<String>, String> {
    Ok(texts(value)?.into_iter().filter(|name| !name.is_empty()).collect())
}

fn rate(value: &ParameterValue) -> Result<f64, String> {
    let rate = value.as_f64().filter(|rate| Settings::RATES.contains(rate));
    rate.ok_or_else(|| {
        format!("it must be from {} to {} Hz", Settings::RATES.start(), Settings::RATES.end())
    })
}

fn port(value: &ParameterValue) -> Result<Option<u16>, String> {
    match value.as_i64().unwrap_or_default() {
        ..=0 => Ok(None),
        port @ 1..65535 => Ok(Some(port as u16)),
        _ => Err("it must be at most 65534, as Groot2 takes the next port too".to_owned()),
    }
}

fn seconds(value: &ParameterValue) -> Result<Duration, String> {
    let time = value.as_f64().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    time.ok_or_else(|| "it must be 0 or more seconds".to_owned())
}

fn time(value: &ParameterValue) -> Result<Duration, String> {
    let millis = value.as_i64().and_then(|millis| u32::try_from(millis).ok());
    millis
        .map(|millis| Duration::from_millis(millis.into()))
        .ok_or_else(|| format!("it must be from 0 to {} ms", u32::MAX))
}
