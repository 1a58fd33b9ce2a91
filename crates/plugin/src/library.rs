//! Finds a plugin's library, and opens it.

use std::env;
use std::env::consts::DLL_SUFFIX;
use std::error::Error as _;
use std::path::{Path, PathBuf};

use libloading::Library;

use crate::error::SEARCH_PATH;
use crate::{ErrorKind, abi};

/// What plugins for BehaviorTree.CPP and for BehaviorTree.ROS2 export.
const CPP_ENTRIES: [&str; 2] = ["BT_RegisterNodesFromPlugin", "BT_RegisterRosNodeFromPlugin"];

/// Opens a library for good: unloading code whose threads may still run is never safe.
pub(crate) fn open(
    name: &str,
) -> Result<(&'static abi::Plugin, Option<&'static abi::Extension>), ErrorKind> {
    let file = locate(name)?;
    // SAFETY: this runs the library's initialisers. Naming a plugin is trusting its code.
    let library = unsafe { Library::new(&file) }.map_err(|error| explain(&file, &error))?;
    let library = std::mem::ManuallyDrop::new(library);

    // SAFETY: the header gives the entry this signature.
    let Ok(entry) =
        (unsafe { library.get::<unsafe extern "C" fn() -> *const abi::Plugin>(abi::ENTRY) })
    else {
        // SAFETY: the symbol is not used.
        let is_cpp =
            CPP_ENTRIES.iter().any(|entry| unsafe { library.get::<*const ()>(*entry) }.is_ok());
        return Err(if is_cpp {
            ErrorKind::BehaviorTreeCpp(file)
        } else {
            ErrorKind::NoEntry(file)
        });
    };
    // SAFETY: the entry has no preconditions.
    let plugin = unsafe { entry() };
    if plugin.is_null() {
        return Err(ErrorKind::Invalid("`tickwood_plugin_entry` returned NULL".to_owned()));
    }
    // SAFETY: every version of the table starts with its version.
    match unsafe { plugin.cast::<u32>().read() } {
        // SAFETY: the table has our layout, and lasts as long as its library.
        abi::VERSION => Ok((unsafe { &*plugin }, None)),
        // SAFETY: as above, and both parts are aligned as pointers are, so no gap lies between them.
        abi::VERSION_EXTENDED => Ok(unsafe { (&*plugin, Some(&*plugin.add(1).cast())) }),
        other => Err(ErrorKind::Version(other)),
    }
}

/// A path to a file that exists, or else a bare file name for the system's loader to look for.
fn locate(name: &str) -> Result<PathBuf, ErrorKind> {
    let is_path = name.contains(std::path::is_separator);
    let is_file_name = name.ends_with(DLL_SUFFIX);
    if is_path || is_file_name && Path::new(name).is_file() {
        let file = Path::new(".").join(name);
        return if file.is_file() { Ok(file) } else { Err(ErrorKind::NoSuchFile) };
    }
    let file: PathBuf =
        if is_file_name { name.into() } else { libloading::library_filename(name).into() };
    let folders = env::var_os(SEARCH_PATH).unwrap_or_default();
    let folders = env::split_paths(&folders).filter(|folder| !folder.as_os_str().is_empty());
    Ok(folders.map(|folder| folder.join(&file)).find(|path| path.is_file()).unwrap_or(file))
}

fn explain(file: &Path, error: &libloading::Error) -> ErrorKind {
    let reason = error.source().map_or_else(|| error.to_string(), ToString::to_string);
    if file.components().count() == 1 {
        // The loader's message starts with the file that it missed, which may be a dependency.
        let missed_itself = reason.starts_with(&*file.to_string_lossy());
        return if missed_itself {
            ErrorKind::NotFound(file.to_owned())
        } else {
            ErrorKind::Unloadable(reason)
        };
    }
    // A C++ plugin fails to load where BehaviorTree.CPP or ROS is not installed.
    let bytes = std::fs::read(file).unwrap_or_default();
    let mentions =
        |entry: &&str| bytes.windows(entry.len()).any(|window| window == entry.as_bytes());
    if CPP_ENTRIES.iter().any(mentions) && !mentions(&"tickwood_plugin_entry") {
        ErrorKind::BehaviorTreeCpp(file.to_owned())
    } else {
        ErrorKind::Unloadable(reason)
    }
}
