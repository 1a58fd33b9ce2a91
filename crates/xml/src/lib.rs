//! Reads BehaviorTree.CPP XML into a [`Document`] in which everything knows its source position.
//!
//! Files in the v3 format are translated as they load, so the rest of tickwood sees only v4.
//!
//! ```
//! use tickwood_xml::Document;
//!
//! let document = Document::from_text(
//!     r#"<root><BehaviorTree ID="Patrol"><SequenceStar><Dock bay="3"/></SequenceStar></BehaviorTree></root>"#,
//! )?;
//! let root = &document.main_tree(None)?.root;
//! assert_eq!(root.id, "SequenceWithMemory");
//! assert_eq!(root.children[0].span.column(), 48);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod convert;
mod diagnostic;
mod document;
mod entities;
mod file;
mod folder;
mod load;
mod model;
mod span;
mod syntax;
mod tree;
mod v3;

pub use convert::{Converted, convert, convert_file};
pub use diagnostic::{Diagnostic, Diagnostics, Severity, suggest};
pub use document::Document;
pub use folder::{Folder, is_tree_file};
pub use load::share_folder;
pub use model::{Direction, NodeKind, NodeModel, PortModel, write_models};
pub use span::Span;
pub use tree::{Attribute, Element, TreeDef};

/// The largest file that loads, in bytes.
pub const MAX_FILE_BYTES: usize = 64 << 20;
/// The most XML elements that one file may hold.
pub const MAX_ELEMENTS: usize = 1_000_000;
/// The most attributes that one element may have.
pub const MAX_ATTRIBUTES: usize = 1024;
/// How many levels of nodes one `<BehaviorTree>` may have.
pub const MAX_NESTING: usize = 256;
/// The most files and folders that a project's folder may hold.
pub const MAX_FOLDER_ENTRIES: usize = 100_000;
/// The longest chain of files that include each other.
pub const MAX_INCLUDE_DEPTH: usize = 64;
