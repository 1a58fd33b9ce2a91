//! The six parameter services of a node, and its `/parameter_events`.

use std::collections::BTreeSet;
use std::sync::Arc;

use tickwood_transport::{Bus, Error, Guard, Qos, Service};

use super::messages::{
    DescribeParameters, Descriptor, Event, GetParameterTypes, GetParameters, ListParameters,
    ListRequest, Listing, Named, SetParameters, SetParametersAtomically, SetResult, Value,
};
use super::{ParameterError, Parameters};
use crate::lock;

/// Serves `parameters` for the node `full_name` until the guards are dropped.
pub(crate) fn serve(
    parameters: &Parameters,
    bus: &Bus,
    full_name: String,
) -> Result<Vec<Guard>, Error> {
    let server = Server { parameters, bus };
    Ok(vec![
        server.announce_changes(full_name)?,
        server.offer::<DescribeParameters>("~/describe_parameters", |all, names| {
            names.into_iter().map(|name| all.describe(name)).collect()
        })?,
        server.offer::<GetParameters>("~/get_parameters", |all, names| {
            names.iter().map(|name| Value::new(all.get(name))).collect()
        })?,
        server.offer::<GetParameterTypes>("~/get_parameter_types", |all, names| {
            names.iter().map(|name| Value::new(all.get(name)).kind).collect()
        })?,
        server.offer::<ListParameters>("~/list_parameters", |all, request| all.list(&request))?,
        server.offer::<SetParameters>("~/set_parameters", |all, values| {
            values.into_iter().map(|value| all.set_for_peer(vec![value])).collect()
        })?,
        server.offer::<SetParametersAtomically>(
            "~/set_parameters_atomically",
            Parameters::set_for_peer,
        )?,
    ])
}

struct Server<'a> {
    parameters: &'a Parameters,
    bus: &'a Bus,
}

impl Server<'_> {
    fn offer<S: Service>(
        &self,
        name: &str,
        answer: fn(&Parameters, S::Request) -> S::Response,
    ) -> Result<Guard, Error> {
        let parameters = self.parameters.clone();
        self.bus.serve::<S>(name, move |request| answer(&parameters, request))
    }

    fn announce_changes(&self, node: String) -> Result<Guard, Error> {
        let events = self.bus.publisher::<Event>("/parameter_events", Qos::DEFAULT)?;
        let (bus, slot) = (self.bus.clone(), self.parameters.announce.clone());
        *lock(&slot) = Some(Arc::new(move |changed| {
            let named = |(name, value)| Named { name, value: Value::new(Some(value)) };
            let event = Event {
                stamp: bus.now().into(),
                node: node.clone(),
                declared: Vec::new(),
                changed: changed.into_iter().map(named).collect(),
                deleted: Vec::new(),
            };
            if let Err(error) = events.publish(&event) {
                log::warn!("a parameter's change was not announced: {error}");
            }
        }));
        Ok(Guard::new(move || *lock(&slot) = None))
    }
}

impl Parameters {
    fn describe(&self, name: String) -> Descriptor {
        let Some(parameter) = self.declaration(&name) else {
            return Descriptor { name, ..Descriptor::default() };
        };
        Descriptor {
            name,
            kind: Value::new(Some(parameter.value)).kind,
            description: parameter.description,
            read_only: parameter.read_only,
            ..Descriptor::default()
        }
    }

    fn list(&self, request: &ListRequest) -> Listing {
        let is_shallow =
            |rest: &str| request.depth == 0 || rest.split('.').count() as u64 <= request.depth;
        let is_listed = |name: &&String| {
            let is_under = |prefix: &String| match name.strip_prefix(prefix) {
                Some("") => true,
                rest => rest.and_then(|rest| rest.strip_prefix('.')).is_some_and(is_shallow),
            };
            request.prefixes.iter().any(is_under) || request.prefixes.is_empty() && is_shallow(name)
        };
        let names: Vec<_> = lock(&self.declared).keys().filter(is_listed).cloned().collect();
        let parents = names.iter().filter_map(|name| Some(name.rsplit_once('.')?.0.to_owned()));
        Listing { prefixes: parents.collect::<BTreeSet<_>>().into_iter().collect(), names }
    }

    fn set_for_peer(&self, values: Vec<Named>) -> SetResult {
        let unwrap = |Named { name, value }| match value.get() {
            Some(value) => Ok((name, value)),
            None => Err(ParameterError::new(&name, "it cannot be deleted")),
        };
        let values = values.into_iter().map(unwrap).collect::<Result<_, _>>();
        match values.and_then(|values| self.set_together(values)) {
            Ok(()) => SetResult { successful: true, reason: String::new() },
            Err(error) => SetResult { successful: false, reason: error.to_string() },
        }
    }
}

#[cfg(test)]
mod tests {
    use std::task::{Poll, Waker};

    use super::*;
    use crate::{Parameter, ParameterValue};

    fn served() -> (Parameters, Bus, Vec<Guard>) {
        let (parameters, bus) = (Parameters::default(), Bus::local());
        for name in ["rate", "arm.reach", "arm.joint.limit", "armour"] {
            parameters.declare(Parameter::new(name, 1.0)).unwrap();
        }
        parameters.declare(Parameter::new("frame", "map").read_only()).unwrap();
        let guards = serve(&parameters, &bus, "/pilot".into()).unwrap();
        (parameters, bus, guards)
    }

    fn call<S: Service>(bus: &Bus, name: &str, request: S::Request) -> S::Response {
        let mut call = bus.client::<S>(name).unwrap().call(&request).unwrap();
        let Poll::Ready(Ok(response)) = call.poll(Waker::noop()) else { panic!("no response") };
        response
    }

    fn named(name: &str, value: impl Into<ParameterValue>) -> Named {
        Named { name: name.into(), value: Value::new(Some(value.into())) }
    }

    #[test]
    fn values_set_atomically_change_together_or_not_at_all() {
        let (parameters, bus, _guards) = served();
        let events = bus.inbox::<Event>("/parameter_events", Qos::DEFAULT).unwrap();
        let values = || vec![named("rate", 2.0), named("frame", "odom")];

        let result = call::<SetParametersAtomically>(&bus, "~/set_parameters_atomically", values());
        assert_eq!(result.reason, "parameter `frame`: it is read-only");
        assert_eq!(parameters.get("rate"), Some(1.0.into()));
        assert!(events.take().is_none());

        let results = call::<SetParameters>(&bus, "~/set_parameters", values());
        assert_eq!((results[0].successful, results[1].successful), (true, false));
        assert_eq!(parameters.get("rate"), Some(2.0.into()));
        assert_eq!(events.take().unwrap().changed[0].name, "rate");
    }

    #[test]
    fn a_listing_honours_prefixes_and_depth() {
        let (_, bus, _guards) = served();
        let list = |prefixes: &[&str], depth| {
            let prefixes = prefixes.iter().map(ToString::to_string).collect();
            call::<ListParameters>(&bus, "~/list_parameters", ListRequest { prefixes, depth })
        };
        assert_eq!(list(&[], 0).names.len(), 5);
        assert_eq!(list(&[], 0).prefixes, ["arm", "arm.joint"]);
        assert_eq!(list(&[], 1).names, ["armour", "frame", "rate"]);
        assert_eq!(list(&["arm"], 0).names, ["arm.joint.limit", "arm.reach"]);
        assert_eq!(list(&["arm", "rate"], 1).names, ["arm.reach", "rate"]);
    }
}
