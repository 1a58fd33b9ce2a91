//! The fields and items of a value.

use super::{PortValue, Value};
use crate::{Json, error::excerpt};

/// What a script or a loop asks of a value: `goals[0].x` is `Item(0, &Field("x", &Whole))`.
///
/// A type answers in [`PortValue::query`], usually through [`Query::of_list`] or [`Query::of_fields`].
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Query<'a> {
    /// The value itself.
    Whole,
    /// How many items a list has.
    Length,
    /// All items of a list, as a `Vec<Value>`.
    Items,
    /// Something of the field that has this name.
    Field(&'a str, &'a Query<'a>),
    /// Something of the item at this place. The first is 0, and the last is also -1.
    Item(i64, &'a Query<'a>),
}

type Answer = Result<Value, String>;

impl<'a> Query<'a> {
    /// Answers for a list of `length` items. `item` answers for the one at a place below that.
    ///
    /// # Errors
    /// Says which part is missing.
    pub fn of_list(self, length: usize, item: impl Fn(usize, Query<'_>) -> Answer) -> Answer {
        let (place, rest) = match self {
            Self::Length => return Ok(Value::Int(length as i64)),
            Self::Whole | Self::Items => {
                let items = (0..length).map(|place| item(place, Query::Whole));
                return items.collect::<Result<Vec<_>, _>>().map(Vec::into_value);
            }
            Self::Item(place, rest) => (place, rest),
            // `SetBlackboard` stores numbers as text.
            Self::Field(name, rest) => match name.trim().parse() {
                Ok(place) => (place, rest),
                Err(_) => return Err(format!("a list has no field `{}`", excerpt(name))),
            },
        };
        let from_start = if place < 0 { place + length as i64 } else { place };
        match usize::try_from(from_start) {
            Ok(place) if place < length => item(place, *rest),
            _ => Err(format!("there is no item {place} in a list of {length}")),
        }
    }

    /// Answers for a value that has these `fields`. `field` answers for one of them.
    ///
    /// # Errors
    /// Says which part is missing.
    pub fn of_fields<'n, T>(
        self,
        fields: impl Iterator<Item = (&'n str, T)> + Clone,
        field: impl Fn(T, Query<'_>) -> Answer,
    ) -> Answer {
        let names = || {
            let names: Vec<_> = fields.clone().map(|(name, _)| name).collect();
            if names.is_empty() { "none".to_owned() } else { excerpt(&names.join(", ")) }
        };
        match self {
            Self::Field(name, rest) => match fields.clone().find(|(own, _)| *own == name) {
                Some((_, found)) => field(found, *rest),
                None => Err(format!("there is no field `{}` among {}", excerpt(name), names())),
            },
            Self::Whole => {
                let member = |(name, it)| Ok((name, field(it, Query::Whole)?.to_json()));
                fields.map(member).collect::<Result<Json, String>>().map(Json::into_value)
            }
            _ => Err(format!("expected a list, but found the fields {}", names())),
        }
    }

    pub(super) fn of_json(self, json: &Json) -> Answer {
        match (json, self) {
            (_, Self::Whole) => Value::from_json(json),
            (Json::Array(items), _) => {
                self.of_list(items.len(), |place, rest| rest.of_json(&items[place]))
            }
            (Json::Object(members), _) => self.of_fields(
                members.iter().map(|(name, member)| (name.as_str(), member)),
                |member, rest| rest.of_json(member),
            ),
            (scalar, _) => self.of_scalar(&Value::from_json(scalar)?),
        }
    }

    /// Only a text that is JSON has parts.
    pub(super) fn of_scalar(self, scalar: &Value) -> Answer {
        let text = scalar.downcast_ref::<String>().map(|text| text.trim_start());
        let json = text.filter(|text| text.starts_with(['[', '{']) || text.starts_with("json:"));
        match (self, json.map(Json::parse)) {
            (Self::Whole, _) => Ok(scalar.clone()),
            (_, Some(Ok(json))) => self.of_json(&json),
            (_, Some(Err(why))) => Err(format!("{} is no JSON: {why}", scalar.describe())),
            (Self::Field(name, _), None) => {
                Err(format!("{} has no field `{}`", scalar.describe(), excerpt(name)))
            }
            (_, None) => Err(format!("{} is no list", scalar.describe())),
        }
    }
}
