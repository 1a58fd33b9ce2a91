use tickwood_msg::Interfaces;

use crate::{folder, message};

const RICH: &str = r#"# A title
uint8 LOW=1
int32 MASK = 0x10  # hexadecimal
string WORD=plain text
string a "a=b"
string b 'it # stays' # it's a comment
string<=8 c "say \"x\""
bool	flag True
float32[2] pair [1.5, -2]
string[<=3] words ["a,b", 'c']
uint8[] bytes [1, 2]
geometry_msgs/Quaternion turn
"#;

#[test]
fn defaults_constants_bounds_and_quotes_are_read() {
    let rich = message(RICH).unwrap();
    let expected = r#"{"a":"a=b","b":"it # stays","c":"say \"x\"","flag":true,"pair":[1.5,-2.0],
        "words":["a,b","c"],"bytes":[1,2],"turn":{"x":0.0,"y":0.0,"z":0.0,"w":1.0}}"#;
    let json = |text: &str| text.parse::<tickwood::Json>().unwrap();
    assert_eq!(json(&rich.default_value().to_string()), json(expected));
    assert!(
        rich.to_string().starts_with("uint8 LOW=1\nint32 MASK=16\nstring WORD=\"plain text\"\n")
    );
}

#[test]
fn a_file_reads_the_same_however_it_was_saved() {
    let clean = message(RICH).unwrap().to_string();
    for saved in [
        format!("\u{feff}{RICH}"),
        RICH.replace('\n', "\r\n"),
        RICH.replace('\n', "\r"),
        RICH.replace('\n', " \n\n  "),
    ] {
        assert_eq!(message(saved).unwrap().to_string(), clean);
    }
}

#[test]
fn a_fault_names_its_file_line_and_cause() {
    for (line, cause) in [
        ("float64", "expected a type and a name"),
        ("float x", "`float` is no ROS 2 type"),
        ("int8 x;", "`x;` is no name"),
        ("int8 x 128", "from -128 to 127"),
        ("int8[2] x [1]", "expected 2 items, not 1"),
        ("int8[0] x", "`0` is no size"),
        ("string<=1 x 'ab'", "at most 1 bytes"),
        ("string x \"open", "the quotes do not match"),
        ("bool first", "`first` is declared twice"),
        ("wstring x", "`wstring` is not supported"),
        ("other/Thing x", "there is no other/msg/Thing.msg in"),
        ("../Thing x", "is no type's name"),
        ("M[] x", "`demo/msg/M` contains itself"),
        ("float64[99999999999] x", "over the limit of 4000000 values"),
    ] {
        let error = message(format!("bool first\n{line}")).unwrap_err().to_string();
        assert!(error.contains("M.msg:2: ") && error.contains(cause), "{line}: {error}");
    }
    assert!(message("---").unwrap_err().to_string().contains("needs 0, but this one has 1"));
    assert!(message(b"bool open # caf\xe9").is_ok());
    assert!(message(b"string bay caf\xe9").unwrap_err().to_string().contains("not UTF-8"));
    assert!(message("#".repeat(2 << 20)).unwrap_err().to_string().contains("over the limit"));
}

#[test]
fn deep_and_exponential_types_are_refused() {
    for (fields, cause) in [("M? a", "nest deeper"), ("M? a\nM? b\nM? c", "values")] {
        let text = |level| {
            if level == 0 { String::new() } else { fields.replace('?', &format!("{}", level - 1)) }
        };
        let files: Vec<_> =
            (0..40).map(|level| (format!("p/msg/M{level}.msg"), text(level))).collect();
        let (_folder, mut interfaces) = folder(&files);
        let error = (0..40).find_map(|level| interfaces.get(&format!("p/msg/M{level}")).err());
        assert!(error.unwrap().to_string().contains(cause));
    }
}

#[test]
fn a_file_replaces_a_built_in_layout() {
    let (_folder, mut own) = folder(&[("std_msgs/msg/UInt8.msg", "int64 other")]);
    assert_eq!(own.get("std_msgs/msg/UInt8").unwrap().to_string(), "int64 other\n");
    assert_eq!(Interfaces::new([]).get("std_msgs/msg/UInt8").unwrap().to_string(), "uint8 data\n");
    assert!(Interfaces::new([]).get("std_msgs/msg/Uint8").is_err());
}

#[test]
fn no_damage_to_a_file_panics() {
    let mut random = fastrand::Rng::with_seed(2);
    let refused = (0..300).filter(|_| {
        let mut text: Vec<char> = RICH.chars().collect();
        let at = random.usize(..text.len());
        text[at] = random.choice("\"'#=[]<,\\/ \n-0é".chars().collect::<Vec<_>>()).unwrap();
        message(String::from_iter(text)).is_err()
    });
    assert!((50..300).contains(&refused.count()));
}
