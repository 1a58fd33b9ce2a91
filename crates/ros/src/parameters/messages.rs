//! The layouts of `rcl_interfaces`, which are the same from Humble to Kilted.

use serde::{Deserialize, Serialize};
use tickwood_transport::msgs::Time;
use tickwood_transport::{Message, Service};

use super::ParameterValue;

/// `ParameterValue`: a tag, and a field for every type.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Value {
    pub(super) kind: u8,
    bool: bool,
    integer: i64,
    double: f64,
    string: String,
    bytes: Vec<u8>,
    bools: Vec<bool>,
    integers: Vec<i64>,
    doubles: Vec<f64>,
    strings: Vec<String>,
}

impl Value {
    pub(super) fn new(value: Option<ParameterValue>) -> Self {
        let unset = Self::default();
        match value {
            None => unset,
            Some(ParameterValue::Bool(bool)) => Self { kind: 1, bool, ..unset },
            Some(ParameterValue::Integer(integer)) => Self { kind: 2, integer, ..unset },
            Some(ParameterValue::Double(double)) => Self { kind: 3, double, ..unset },
            Some(ParameterValue::String(string)) => Self { kind: 4, string, ..unset },
            Some(ParameterValue::ByteArray(bytes)) => Self { kind: 5, bytes, ..unset },
            Some(ParameterValue::BoolArray(bools)) => Self { kind: 6, bools, ..unset },
            Some(ParameterValue::IntegerArray(integers)) => Self { kind: 7, integers, ..unset },
            Some(ParameterValue::DoubleArray(doubles)) => Self { kind: 8, doubles, ..unset },
            Some(ParameterValue::StringArray(strings)) => Self { kind: 9, strings, ..unset },
        }
    }

    pub(super) fn get(self) -> Option<ParameterValue> {
        Some(match self.kind {
            1 => self.bool.into(),
            2 => self.integer.into(),
            3 => self.double.into(),
            4 => self.string.into(),
            5 => self.bytes.into(),
            6 => self.bools.into(),
            7 => self.integers.into(),
            8 => self.doubles.into(),
            9 => self.strings.into(),
            _ => return None,
        })
    }
}

/// `Parameter`.
#[derive(Serialize, Deserialize)]
pub(super) struct Named {
    pub(super) name: String,
    pub(super) value: Value,
}

/// `SetParametersResult`.
#[derive(Serialize, Deserialize)]
pub(super) struct SetResult {
    pub(super) successful: bool,
    pub(super) reason: String,
}

/// `ParameterDescriptor`.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Descriptor {
    pub(super) name: String,
    pub(super) kind: u8,
    pub(super) description: String,
    pub(super) additional_constraints: String,
    pub(super) read_only: bool,
    pub(super) dynamic_typing: bool,
    pub(super) floating_point_range: Vec<[f64; 3]>,
    pub(super) integer_range: Vec<(i64, i64, u64)>,
}

/// The request of `ListParameters`.
#[derive(Serialize, Deserialize)]
pub(super) struct ListRequest {
    pub(super) prefixes: Vec<String>,
    /// How many dotted parts a name may have below its prefix; zero means any number.
    pub(super) depth: u64,
}

/// `ListParametersResult`.
#[derive(Serialize, Deserialize)]
pub(super) struct Listing {
    pub(super) names: Vec<String>,
    pub(super) prefixes: Vec<String>,
}

/// `ParameterEvent`.
#[derive(Serialize, Deserialize)]
pub(super) struct Event {
    pub(super) stamp: Time,
    pub(super) node: String,
    pub(super) declared: Vec<Named>,
    pub(super) changed: Vec<Named>,
    pub(super) deleted: Vec<Named>,
}

impl Message for Event {
    const TYPE: &'static str = "rcl_interfaces/msg/ParameterEvent";
}

macro_rules! services {
    ($($name:ident: $request:ty => $response:ty;)*) => {$(
        pub(super) struct $name;

        impl Service for $name {
            const TYPE: &'static str = concat!("rcl_interfaces/srv/", stringify!($name));
            type Request = $request;
            type Response = $response;
        }
    )*};
}

services! {
    DescribeParameters: Vec<String> => Vec<Descriptor>;
    GetParameters: Vec<String> => Vec<Value>;
    GetParameterTypes: Vec<String> => Vec<u8>;
    ListParameters: ListRequest => Listing;
    SetParameters: Vec<Named> => Vec<SetResult>;
    SetParametersAtomically: Vec<Named> => SetResult;
}
