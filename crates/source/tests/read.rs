//! Files as editors save them.

use tickwood_source::{Comments, Error, read};

fn strict(bytes: impl AsRef<[u8]>, comments: Comments) -> Result<String, Error> {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, bytes).unwrap();
    read(&file, 1 << 20)?.strict(comments)
}

#[test]
fn a_byte_order_mark_names_the_encoding() {
    let marked = "\u{feff}bay: café \u{fffd}";
    let little = marked.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let big = marked.encode_utf16().flat_map(u16::to_be_bytes).collect();
    for bytes in [marked.as_bytes().to_vec(), little, big] {
        assert_eq!(strict(bytes, Comments::None).unwrap(), "bay: café \u{fffd}");
    }
}

#[test]
fn stray_bytes_pass_only_in_comments() {
    assert!(strict(b"# caf\xe9\nbay: 'a' # caf\xe9", Comments::Hash).is_ok());
    assert!(strict(b"(at a);caf\xe9", Comments::Semicolon).is_ok());
    for (bytes, comments) in [
        (&b"# a\r\nbay: caf\xe9 # b"[..], Comments::Hash),
        (b"# a\rbay: caf\xe9", Comments::Hash),
        (b"\nbay: \"no #1 caf\xe9\"", Comments::Hash),
        (b"\nbay: no#caf\xe9", Comments::Hash),
        (b"; a\n(at caf\xe9)", Comments::Semicolon),
        (b"\n\0{\0}\0", Comments::None),
    ] {
        assert!(matches!(strict(bytes, comments), Err(Error::Encoding(2))), "{bytes:?}");
    }
}

#[test]
fn large_files_and_folders_are_refused() {
    assert!(strict(" ".repeat(1 << 20), Comments::None).is_ok());
    let error = strict(" ".repeat((1 << 20) + 1), Comments::None).unwrap_err();
    assert_eq!(error.to_string(), "the file is over the limit of 1 MiB");
    assert!(matches!(read(".", 1 << 20), Err(Error::Folder)));
}
