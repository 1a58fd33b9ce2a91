//! Parameter files, as rcl reads them.

use tickwood_params::{Entry, Error, NoValue, addresses};

fn read(contents: impl AsRef<[u8]>) -> Result<Vec<Entry>, Error> {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, contents).unwrap();
    tickwood_params::read(file.path())
}

/// The `rate` that `/r1/pilot` gets from `yaml`, in which `=N` stands for a section that sets it.
fn rate(yaml: &str) -> Option<i64> {
    let expand = |text: String, n| {
        text.replace(&format!("={n}"), &format!(": {{ros__parameters: {{rate: {n}}}}}"))
    };
    let entries = read((1..=3).fold(yaml.to_owned(), expand)).unwrap();
    let is_ours = |entry: &Entry| addresses(entry.parameter().unwrap().0, "/r1/pilot");
    entries.into_iter().rfind(is_ours)?.value.unwrap().as_i64()
}

#[test]
fn wildcards_and_namespaces_may_be_nested() {
    for yaml in ["/**=1", "/*/*=1", "/**:\n  pilot=1", "/*:\n  pilot=1", "/r1:\n  /*=1"] {
        assert_eq!(rate(yaml), Some(1), "{yaml}");
    }
    for yaml in ["/*=1", "pilot=1", "r2:\n  pilot=1", "/*/*/pilot=1", "/**:\n  copilot=1"] {
        assert_eq!(rate(yaml), None, "{yaml}");
    }
}

#[test]
fn the_later_section_wins_and_a_repeated_one_keeps_its_place() {
    assert_eq!(rate("/**=1\n/r1/pilot=2"), Some(2));
    assert_eq!(rate("/r1/pilot=1\n/**=2"), Some(2));
    assert_eq!(rate("/**=1\n---\n/**=2\n---\n"), Some(2));
    assert_eq!(rate("r1:\n  pilot=1\nr1:\n  radio=2"), Some(1));
    assert_eq!(rate("/**=1\n/r1/pilot=2\n/**=3"), Some(2));
}

#[test]
fn a_value_that_no_parameter_can_hold_is_marked_with_its_line() {
    let entries = read(b"# caf\xe9\na:\nb: [1, x]\nc: caf\xe9\nd: [1, 2.5]").unwrap();
    let values: Vec<_> = entries.into_iter().map(|entry| (entry.line, entry.value)).collect();
    let faults = [(2, NoValue::Blank), (3, NoValue::MixedList), (4, NoValue::Encoding)];
    assert_eq!(values[..3], faults.map(|(line, why)| (line, Err(why))));
    assert_eq!(values[3], (5, Ok(vec![1.0, 2.5].into())));
}

#[test]
fn utf16_needs_its_byte_order_mark() {
    let utf16 = |text: &str| text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>();
    assert_eq!(read(utf16("\u{feff}a: 1")).unwrap()[0].key, "a");
    assert!(read(utf16("a: 1")).unwrap_err().to_string().contains("not UTF-8"));
}
