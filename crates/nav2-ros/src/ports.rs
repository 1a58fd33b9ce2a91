//! Ports as rows of a table.

use std::time::Duration;

use tickwood::{Input, Json, Output, Port, PortValue, Value};
use tickwood_nav2::Distro;

use crate::data::{self, Stored};
use crate::layouts::is_among;
use crate::{Path, PoseStamped};

/// What a port carries.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Kind {
    Bool,
    Int,
    Code,
    Real,
    Text,
    Millis,
    Ints,
    Texts,
    Pose,
    /// A plain list of poses in every release.
    Poses,
    Goals,
    Path,
    /// Any other message, with its type's name.
    Message(&'static str),
}

impl Kind {
    /// Its C++ name, as Groot2 shows it.
    fn name(self, distro: Distro) -> &'static str {
        match self {
            Self::Bool => "bool",
            Self::Int => "int",
            Self::Code => "uint16_t",
            Self::Real => "double",
            Self::Text => "std::string",
            Self::Millis => "std::chrono::milliseconds",
            Self::Ints => "std::vector<int>",
            Self::Texts => "std::vector<std::string>",
            Self::Pose => "geometry_msgs::msg::PoseStamped",
            Self::Goals if distro >= Distro::Kilted => "nav_msgs::msg::Goals",
            Self::Goals | Self::Poses => "std::vector<geometry_msgs::msg::PoseStamped>",
            Self::Path => "nav_msgs::msg::Path",
            Self::Message(name) => name,
        }
    }

    /// `value` in the form in which this crate's nodes write it.
    pub(crate) fn convert(self, value: &Value) -> Result<Value, String> {
        fn to<T: PortValue>(value: &Value) -> Result<Value, String> {
            value.to::<T>().map(T::into_value)
        }
        match (self, value) {
            (Self::Bool, _) => to::<bool>(value),
            (Self::Int, _) => to::<i32>(value),
            (Self::Code, _) => to::<u16>(value),
            (Self::Real, _) => to::<f64>(value),
            (Self::Text, _) => to::<String>(value),
            (Self::Millis, _) => to::<Duration>(value),
            (Self::Ints, _) => to::<Vec<i32>>(value),
            (Self::Texts, _) => to::<Vec<String>>(value),
            (Self::Pose, _) => data::read(value).map(|it| Stored::entry(PoseStamped::clone(&it))),
            (Self::Poses, _) => data::read_goals(value).map(|it| Stored::entry(it.goals)),
            (Self::Goals, _) => data::read_goals(value).map(Stored::entry),
            (Self::Path, _) => data::read::<Path>(value).map(Stored::shared),
            (Self::Message(_), Value::Text(text)) => {
                let json = serde_json::from_str::<Json>(text.strip_prefix("json:").unwrap_or(text));
                json.map(Json::into_value).map_err(|_| "expected `json:…`".into())
            }
            (Self::Message(_), _) => Ok(value.clone()),
        }
    }
}

/// When an output of an action gets its field.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum When {
    Success,
    /// From the result on success; it is emptied on any other ending.
    SuccessOrEmpty,
    SuccessOrAbort,
    /// From each feedback; it is emptied at the end.
    Feedback,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct PortRow {
    pub(crate) name: &'static str,
    pub(crate) kind: Kind,
    /// `None` for an input.
    pub(crate) written: Option<When>,
    /// The dotted path of its field in a goal, request or result. Empty if it has none.
    pub(crate) field: &'static str,
    pub(crate) is_required: bool,
    default: Option<&'static str>,
    releases: &'static str,
    about: &'static str,
}

pub(crate) const fn input(name: &'static str, kind: Kind, about: &'static str) -> PortRow {
    let (written, default, releases) = (None, None, "hjkl");
    PortRow { name, kind, written, field: name, is_required: false, default, releases, about }
}

pub(crate) const fn output(name: &'static str, kind: Kind, about: &'static str) -> PortRow {
    input(name, kind, about).when(When::Success)
}

impl PortRow {
    pub(crate) const fn or(self, default: &'static str) -> Self {
        Self { default: Some(default), ..self }
    }

    pub(crate) const fn field(self, field: &'static str) -> Self {
        Self { field, ..self }
    }

    /// Only the releases with these initials have it.
    pub(crate) const fn only(self, releases: &'static str) -> Self {
        Self { releases, ..self }
    }

    pub(crate) const fn required(self) -> Self {
        Self { is_required: true, ..self }
    }

    pub(crate) const fn when(self, when: When) -> Self {
        Self { written: Some(when), ..self }
    }

    pub(crate) fn is_in(&self, distro: Distro) -> bool {
        is_among(distro, self.releases)
    }

    /// Ports fix no type for their entries, so that declared leaves and mocks can share them.
    pub(crate) fn port(&self, distro: Distro) -> Port {
        let kind = self.kind;
        let port = match self.written {
            Some(When::Feedback) => Port::of::<Output<Value>>(self.name).sometimes_written(),
            Some(_) => Port::of::<Output<Value>>(self.name),
            None if self.is_required => Port::of::<Input<Value>>(self.name),
            None => Port::of::<Option<Input<Value>>>(self.name),
        };
        let parse = move |text: &str| kind.convert(&Value::Text(text.to_owned()));
        let port = port.parsed_by(kind.name(distro), parse).with_description(self.about);
        self.default.into_iter().fold(port, Port::with_default)
    }
}
