//! XML documents.

use std::ffi::c_char;

use tickwood::{Document, Json};

use crate::call::{Text, answers, frees, makes, succeeds};

#[unsafe(no_mangle)]
extern "C" fn tickwood_document_new(original: Option<&Document>) -> Option<Box<Document>> {
    makes(|| Ok(original.cloned().unwrap_or_default()))
}

#[unsafe(no_mangle)]
extern "C" fn tickwood_document_free(document: Option<Box<Document>>) {
    frees(document);
}

#[unsafe(no_mangle)]
extern "C" fn tickwood_document_add(document: &mut Document, source: Text, is_path: bool) -> bool {
    succeeds(|| match is_path {
        true => Ok(document.add_file(&*source.get())?),
        false => Ok(document.add_text("<text>", &source.get())?),
    })
}

#[unsafe(no_mangle)]
extern "C" fn tickwood_document_trees(document: &Document) -> *const c_char {
    answers(|| Ok(document.trees().map(|tree| tree.id.as_str()).collect::<Json>()))
}

#[unsafe(no_mangle)]
extern "C" fn tickwood_document_main_tree(document: &Document) -> *const c_char {
    answers(|| Ok(&document.main_tree(None).map_err(|why| why.to_string())?.id))
}
