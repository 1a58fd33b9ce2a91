//! The caller's types.

use std::ffi::c_char;
use std::sync::{Mutex, PoisonError};

use tickwood::{ForeignType, Json, Opaque, Type, Value};
use tickwood_plugin::raw::{self, RawValue};

use crate::call::{Text, User, c_string, guarded, succeeds};

type Parser = unsafe extern "C" fn(User, *const c_char, &mut RawValue) -> *const c_char;

/// `tickwood_type`. `None` is any type.
pub(crate) type Handle = Option<&'static Type>;

static USERS: Mutex<Vec<(Type, User)>> = Mutex::new(Vec::new());

struct Described {
    name: String,
    parse: Parser,
    is_enum: bool,
    user: User,
}

impl ForeignType for Described {
    fn name(&self) -> String {
        self.name.clone()
    }

    fn parse(&self, text: &str, own: Type) -> Result<Value, String> {
        let mut value = RawValue::EMPTY;
        // SAFETY: the header's promises about a parser, whose results are copied at once.
        unsafe {
            let refusal = raw::text((self.parse)(self.user, c_string(text).as_ptr(), &mut value));
            refusal.map_or_else(|| value.copy_as(Some(own)), Err)
        }
    }

    fn convert(&self, value: &Value, _: Type) -> Option<Value> {
        value.to().ok().filter(|_| self.is_enum).map(Value::Int)
    }

    fn to_json(&self, object: &Opaque) -> Option<Json> {
        raw::object_json(object)
    }

    fn read_json(&self, json: &Json, own: Type) -> Option<Value> {
        self.parse(&format!("json:{json}"), own).ok()
    }
}

#[unsafe(no_mangle)]
extern "C" fn tickwood_type_new(
    name: Text,
    parse: Option<Parser>,
    is_enum: bool,
    user: User,
) -> Handle {
    guarded(|| {
        let name = name.get().into_owned();
        let made = match (parse, name.as_str()) {
            (Some(parse), _) => Type::foreign(Described { name, parse, is_enum, user }),
            (None, "signed char") => Type::of::<i8>(),
            (None, "unsigned char") => Type::of::<u8>(),
            (None, _) => Type::named(&name).ok_or_else(|| format!("`{name}` needs a parser"))?,
        };
        USERS.lock().unwrap_or_else(PoisonError::into_inner).push((made, user));
        Ok(Some(&*Box::leak(Box::new(made))))
    })
}

#[unsafe(no_mangle)]
extern "C" fn tickwood_type_user(wanted: Option<&Type>) -> User {
    let users = USERS.lock().unwrap_or_else(PoisonError::into_inner);
    users.iter().find(|(known, _)| Some(known) == wanted).map_or(User::NONE, |(_, user)| *user)
}

#[unsafe(no_mangle)]
extern "C" fn tickwood_type_parse(wanted: &Type, text: Text, out: &mut RawValue) -> bool {
    succeeds(|| {
        let value = wanted.convert(&Value::Text(text.get().into_owned()))?;
        if value.as_number().is_none() && value.downcast_ref::<u64>().is_none() {
            return Err("only numbers and truth values can be parsed this way".into());
        }
        *out = RawValue::lend_as_stored(&value, &mut Vec::new());
        Ok(())
    })
}
