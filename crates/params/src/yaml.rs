//! YAML as a tree that keeps repeated keys, their order and their lines.

use std::fmt;

use serde::de::{Deserialize, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_saphyr::options::{DuplicateKeyPolicy, NonFiniteFloatPolicy};
use serde_saphyr::{Spanned, UserMessageFormatter};

use crate::{Error, NoValue, ParameterValue};

pub(crate) enum Yaml {
    Leaf(Result<ParameterValue, NoValue>),
    Map(Vec<(Spanned<String>, Yaml)>),
}

/// The documents of `text`, without the empty ones.
pub(crate) fn parse(text: &str) -> Result<Vec<Yaml>, Error> {
    let options = serde_saphyr::options! {
        duplicate_keys: DuplicateKeyPolicy::PassThrough,
        non_finite_float_policy: NonFiniteFloatPolicy::PassThrough,
        with_snippet: false,
    };
    serde_saphyr::from_multiple_with_options(text, options).map_err(|error| {
        let message = error.render_with_formatter(&UserMessageFormatter);
        let message = tickwood_source::yaml_cause(&message).to_owned();
        Error::Syntax { line: error.location().map(|at| at.line()), message }
    })
}

fn list(items: Vec<Yaml>) -> Result<ParameterValue, NoValue> {
    fn all<T>(items: &[ParameterValue], get: fn(&ParameterValue) -> Option<T>) -> Option<Vec<T>> {
        items.iter().map(get).collect()
    }
    let items = items.into_iter().map(|item| match item {
        Yaml::Leaf(value) => value,
        Yaml::Map(_) => Err(NoValue::MixedList),
    });
    let items = items.collect::<Result<Vec<_>, _>>()?;
    (all(&items, |value| value.as_str().map(str::to_owned)).map(ParameterValue::StringArray))
        .or_else(|| all(&items, ParameterValue::as_bool).map(ParameterValue::BoolArray))
        .or_else(|| all(&items, ParameterValue::as_i64).map(ParameterValue::IntegerArray))
        .or_else(|| all(&items, ParameterValue::as_f64).map(ParameterValue::DoubleArray))
        .ok_or(NoValue::MixedList)
}

impl<'de> Deserialize<'de> for Yaml {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(YamlVisitor)
    }
}

struct YamlVisitor;

impl<'de> Visitor<'de> for YamlVisitor {
    type Value = Yaml;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("a parameter value")
    }

    fn visit_unit<E>(self) -> Result<Yaml, E> {
        Ok(Yaml::Leaf(Err(NoValue::Blank)))
    }

    fn visit_none<E>(self) -> Result<Yaml, E> {
        Ok(Yaml::Leaf(Err(NoValue::Blank)))
    }

    fn visit_bool<E>(self, value: bool) -> Result<Yaml, E> {
        Ok(Yaml::Leaf(Ok(value.into())))
    }

    fn visit_i64<E>(self, value: i64) -> Result<Yaml, E> {
        Ok(Yaml::Leaf(Ok(value.into())))
    }

    fn visit_u64<E>(self, value: u64) -> Result<Yaml, E> {
        Ok(Yaml::Leaf(Ok(i64::try_from(value).map_or((value as f64).into(), Into::into))))
    }

    fn visit_f64<E>(self, value: f64) -> Result<Yaml, E> {
        Ok(Yaml::Leaf(Ok(value.into())))
    }

    fn visit_str<E>(self, value: &str) -> Result<Yaml, E> {
        let is_damaged = value.contains(char::REPLACEMENT_CHARACTER);
        Ok(Yaml::Leaf(if is_damaged { Err(NoValue::Encoding) } else { Ok(value.into()) }))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut sequence: A) -> Result<Yaml, A::Error> {
        let items = std::iter::from_fn(|| sequence.next_element().transpose());
        Ok(Yaml::Leaf(list(items.collect::<Result<_, _>>()?)))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Yaml, A::Error> {
        std::iter::from_fn(|| map.next_entry().transpose()).collect::<Result<_, _>>().map(Yaml::Map)
    }
}
