//! Values as they cross the interface.

use std::ffi::{CString, c_char};
use std::ptr::NonNull;
use std::sync::LazyLock;

use tickwood::{ForeignType, Json, Opaque, PortValue, Type, Value};

/// `TICKWOOD_BOOL`.
pub const BOOL: u32 = 1;
/// `TICKWOOD_INT`.
pub const INT: u32 = 2;
/// `TICKWOOD_REAL`.
pub const REAL: u32 = 3;
pub(crate) const TEXT: u32 = 4;
const JSON: u32 = 5;
const UINT: u32 = 6;
const BYTES: u32 = 7;
const OBJECT: u32 = 8;

/// `tickwood_value`.
#[repr(C)]
pub struct RawValue {
    kind: u32,
    integer: i64,
    real: f64,
    text: *const c_char,
}

#[repr(C)]
struct RawObject {
    retain: unsafe extern "C" fn(*const Self),
    release: unsafe extern "C" fn(*const Self),
    to_json: unsafe extern "C" fn(*const Self) -> *const c_char,
}

/// One count of an object's references.
struct Retained(NonNull<RawObject>);

// SAFETY: the header lets any thread call an object's functions.
unsafe impl Send for Retained {}
// SAFETY: as above.
unsafe impl Sync for Retained {}

impl Drop for Retained {
    fn drop(&mut self) {
        // SAFETY: the object was retained for this value.
        unsafe { (self.0.as_ref().release)(self.0.as_ptr()) };
    }
}

/// What the maker of a `tickwood_object` shows of it.
pub fn object_json(object: &Opaque) -> Option<Json> {
    let Retained(raw) = object.get()?;
    // SAFETY: the object is retained, and its text is copied at once.
    unsafe { crate::abi::text((raw.as_ref().to_json)(raw.as_ptr())) }?.parse().ok()
}

/// The type of every object that a plugin writes.
struct PluginObject;

impl ForeignType for PluginObject {
    fn name(&self) -> String {
        "plugin's object".to_owned()
    }

    fn parse(&self, _: &str, _: Type) -> Result<Value, String> {
        Err("only its plugin can make one".to_owned())
    }

    fn to_json(&self, object: &Opaque) -> Option<Json> {
        object_json(object)
    }
}

impl RawValue {
    /// No value.
    pub const EMPTY: Self = Self { kind: 0, integer: 0, real: 0.0, text: std::ptr::null() };

    /// The result is valid for as long as `texts` keeps what is added to it.
    pub(crate) fn lend(value: &Value, texts: &mut Vec<CString>) -> Result<Self, String> {
        let (kind, text) = match value {
            Value::Bool(truth) => {
                return Ok(Self { kind: BOOL, integer: (*truth).into(), ..Self::EMPTY });
            }
            Value::Int(int) => return Ok(Self { kind: INT, integer: *int, ..Self::EMPTY }),
            Value::Real(real) => return Ok(Self { kind: REAL, real: *real, ..Self::EMPTY }),
            Value::Text(text) => (TEXT, text.clone()),
            other => match other.to_json() {
                Json::String(text) => (TEXT, text),
                json => (JSON, json.to_string()),
            },
        };
        let text = CString::new(text)
            .map_err(|_| "a text with a zero byte cannot cross to or from a plugin")?;
        Ok(Self { kind, text: texts.push_mut(text).as_ptr(), ..Self::EMPTY })
    }

    /// Lends texts and objects without a copy. The result is valid for as long as `value` is, and
    /// as `texts` keeps what is added to it.
    #[inline]
    pub fn lend_as_stored(value: &Value, texts: &mut Vec<CString>) -> Self {
        let bytes = |bytes: &[u8]| {
            let (integer, text) = (bytes.len() as i64, bytes.as_ptr().cast());
            Self { kind: BYTES, integer, text, ..Self::EMPTY }
        };
        match value {
            Value::Int(int) => Self { kind: INT, integer: *int, ..Self::EMPTY },
            Value::Real(real) => Self { kind: REAL, real: *real, ..Self::EMPTY },
            Value::Text(text) => bytes(text.as_bytes()),
            _ if let Some(Retained(raw)) = value.downcast_ref().and_then(Opaque::get) => {
                Self { kind: OBJECT, text: raw.as_ptr().cast(), ..Self::EMPTY }
            }
            _ if let Some(other) = value.downcast_ref::<Vec<u8>>() => bytes(other),
            _ if let Some(large) = value.downcast_ref::<u64>() => {
                Self { kind: UINT, integer: large.cast_signed(), ..Self::EMPTY }
            }
            _ => Self::lend(value, texts).unwrap_or(Self::EMPTY),
        }
    }

    /// # Safety
    /// As [`RawValue::copy_as`].
    pub(crate) unsafe fn copy(&self) -> Result<Value, String> {
        // SAFETY: passed on to the caller.
        unsafe { self.copy_as(None) }
    }

    /// A copy. An object is retained instead, as one of `object_type`.
    ///
    /// # Errors
    /// The value breaks the header's rules in a way that can be seen.
    ///
    /// # Safety
    /// If its type uses `text`, that is null or what the header says.
    #[inline]
    pub unsafe fn copy_as(&self, object_type: Option<Type>) -> Result<Value, String> {
        static PLUGIN_OBJECT: LazyLock<Type> = LazyLock::new(|| Type::foreign(PluginObject));
        let pointer = || NonNull::new(self.text.cast_mut()).ok_or("its text is NULL");
        // SAFETY: passed on to the caller.
        let text = || unsafe { crate::abi::text(self.text) }.ok_or("its text is NULL");
        match self.kind {
            BOOL => Ok(Value::Bool(self.integer != 0)),
            INT => Ok(Value::Int(self.integer)),
            UINT => Ok(self.integer.cast_unsigned().into_value()),
            REAL => Ok(Value::Real(self.real)),
            TEXT => Ok(Value::Text(text()?)),
            JSON => Value::from_json(
                &text()?.parse().map_err(|why| format!("its JSON is broken: {why}"))?,
            ),
            BYTES => {
                let size = usize::try_from(self.integer).map_err(|_| "its size is negative")?;
                // SAFETY: passed on to the caller.
                let bytes = unsafe { std::slice::from_raw_parts(pointer()?.as_ptr().cast(), size) };
                let text = String::from_utf8(bytes.to_vec());
                Ok(text.map_or_else(|other| other.into_bytes().into_value(), Value::Text))
            }
            OBJECT => {
                let raw = pointer()?.cast::<RawObject>();
                // SAFETY: passed on to the caller.
                unsafe { (raw.as_ref().retain)(raw.as_ptr()) };
                Ok(Opaque::new(object_type.unwrap_or(*PLUGIN_OBJECT), Retained(raw)).into())
            }
            other => Err(format!("{other} is no type of value")),
        }
    }
}
