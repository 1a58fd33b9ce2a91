//! Tests of the public API.

mod codec;
mod declarations;
mod hashes;
mod leaves;
mod literals;
mod reserved;
mod syntax;

use std::sync::Arc;

use tempfile::TempDir;
use tickwood_msg::{Error, Interfaces, MessageType};

/// Interface files in a scratch folder, each given as its path and its text.
fn folder(files: &[(impl AsRef<str>, impl AsRef<[u8]>)]) -> (TempDir, Interfaces) {
    let folder = TempDir::new().unwrap();
    for (name, text) in files {
        let path = folder.path().join(name.as_ref());
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, text).unwrap();
    }
    let interfaces = Interfaces::new([folder.path().to_owned()]);
    (folder, interfaces)
}

fn message(text: impl AsRef<[u8]>) -> Result<Arc<MessageType>, Error> {
    let (_folder, mut interfaces) = folder(&[("demo/msg/M.msg", text)]);
    Ok(interfaces.get("demo/msg/M")?.sections()[0].clone())
}
