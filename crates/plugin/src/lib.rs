//! Nodes in shared libraries, behind the C interface of `include/tickwood_plugin.h`.
//!
//! A program loads them with [`register`]. A library in Rust offers them with [`export!`].

#![allow(unsafe_code, reason = "this crate is the boundary to foreign code")]
#![deny(clippy::undocumented_unsafe_blocks)]

mod abi;
mod error;
mod guest;
mod host;
mod library;
mod loaders;
mod value;

use std::collections::BTreeMap;

pub use error::{Error, ErrorKind};
pub use loaders::{LoadError, Loaders};
use tickwood::Registry;

/// Loads plugins, and adds their nodes to `registry`: all of them, or after an error none.
///
/// `dock` means `libdock.so` on the library search path, as in PlanSys2. A name with a `/` is a
/// path. A node may replace a registered one, but neither a built-in one nor another plugin's.
///
/// A plugin's code runs with all the rights of the process, and is never unloaded.
///
/// # Errors
/// The first plugin that is missing, is no tickwood plugin, or has another version of the interface.
pub fn register(registry: &mut Registry, names: &[impl AsRef<str>]) -> Result<(), Error> {
    let built_in = Registry::new();
    let mut tables = Vec::new();
    let mut nodes = BTreeMap::new();
    let mut enums = BTreeMap::new();
    for name in names.iter().map(AsRef::as_ref) {
        let refuse = |kind| Error { name: name.to_owned(), kind };
        let (table, extension) = library::open(name).map_err(refuse)?;
        if tables.iter().any(|known| std::ptr::eq(*known, table)) {
            continue;
        }
        tables.push(table);
        let invalid = |fault: String| refuse(ErrorKind::Invalid(fault));
        let named = host::enums(extension);
        for (word, value) in named.ok_or_else(|| invalid("its table of enums has a NULL".into()))? {
            if let Some((other, known)) = enums.insert(word.clone(), (name, value))
                && known != value
            {
                return Err(invalid(format!(
                    "its enum `{word}` is {value}, but {known} in plugin `{other}`"
                )));
            }
        }
        for (id, definition) in host::definitions(table, extension).map_err(refuse)? {
            let clash = |owner| invalid(format!("its node `{id}` is {owner}"));
            if built_in.get(&id).is_some_and(|it| !it.is_giving_way()) {
                return Err(clash("built in".to_owned()));
            }
            if let Some((other, _)) = nodes.insert(id.clone(), (name, definition)) {
                return Err(clash(format!("already defined by plugin `{other}`")));
            }
        }
    }
    for (id, (_, definition)) in nodes {
        registry.add(&id, definition);
    }
    for (word, (_, value)) in enums {
        registry.add_enum(&word, value);
    }
    Ok(())
}

/// Makes a `cdylib` a plugin. The argument is a function that adds nodes to a registry, just as
/// for static use.
///
/// ```
/// use tickwood::{Outcome, Registry};
///
/// fn register(registry: &mut Registry) {
///     registry.add_fn("Wave", |()| Ok(Outcome::Success));
/// }
///
/// tickwood_plugin::export!(register);
/// ```
#[macro_export]
macro_rules! export {
    ($register:expr) => {
        #[doc(hidden)]
        #[unsafe(no_mangle)]
        pub extern "C" fn tickwood_plugin_entry() -> &'static $crate::__private::ExtendedPlugin {
            static PLUGIN: ::std::sync::OnceLock<&$crate::__private::ExtendedPlugin> =
                ::std::sync::OnceLock::new();
            PLUGIN.get_or_init(|| $crate::__private::describe($register))
        }
    };
}

/// The parts of the interface that `include/tickwood.h`, the interface for hosts, shares with it.
pub mod raw {
    pub use crate::abi::{Node, StateHooks, nanoseconds, text};
    pub use crate::host::named_definition;
    pub use crate::value::{BOOL, INT, REAL, RawValue, object_json};
}

#[doc(hidden)]
pub mod __private {
    pub use crate::abi::ExtendedPlugin;
    pub use crate::guest::describe;
}
