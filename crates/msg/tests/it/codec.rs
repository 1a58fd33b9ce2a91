use tickwood_msg::Value;
use tickwood_transport::cdr::{Reader, to_bytes};

use crate::message;

const ALL: &str = "bool b\nint8 i8\nuint16 u16\nint32 i32\nuint64 u64\nfloat32 f\nstring<=4 s
std_msgs/Empty e\nbyte[2] fixed\nuint8[] bytes\nint64[<=2] few\ngeometry_msgs/Point[] points";
const WRITTEN: &str = "b: true, i8: -1, u16: 65535, i32: -5, u64: 18446744073709551615, f: .inf,
    s: no, fixed: [1, 2], bytes: 3;4, few: [-9], points: [{y: 2}, 4;5;6]";

#[test]
fn it_encodes_as_the_same_rust_type_does_and_decodes_again() {
    let all = message(ALL).unwrap();
    let value = all.parse(WRITTEN).unwrap();
    let points = vec![[0.0, 2.0, 0.0], [4.0, 5.0, 6.0]];
    let same = (
        true,
        -1i8,
        u16::MAX,
        -5,
        u64::MAX,
        f32::INFINITY,
        "no",
        (),
        [1u8, 2],
        vec![3u8, 4],
        vec![-9i64],
        points,
    );
    let bytes = all.encode(&value).unwrap();
    assert_eq!(bytes, to_bytes(&same).unwrap());
    assert_eq!(all.decode(Reader::new(&bytes, false)).as_ref(), Ok(&value));
    assert_eq!(all.parse(&value.to_string()), Ok(value));
}

#[test]
fn a_value_that_does_not_fit_is_named() {
    let all = message(ALL).unwrap();
    for (text, cause) in [
        ("points: [{}, {x: far}]", "`points[1].x`: expected a number"),
        ("point: []", "no field `point`; did you mean `points`?"),
        ("i32: 1.5", "`i32`: expected a whole number"),
        ("few: [1, 2, 3]", "at most 2 items, not 3"),
        ("s: 1.10", "put it in quotes"),
        ("f: 1e99", "too large for a float32"),
        ("points: ['1;2']", "`x;y;z`"),
    ] {
        let error = all.parse(text).unwrap_err().to_string();
        assert!(error.contains(cause), "{text}: {error}");
    }
}

#[test]
fn received_lengths_are_checked() {
    let decode = |layout: &str, bytes: Vec<u8>| {
        message(layout).unwrap().decode(Reader::new(&bytes, false)).unwrap_err().to_string()
    };
    assert!(decode("float64[] x", vec![255; 12]).contains("exceeds the 8 bytes"));
    assert!(decode("int8[<=1] x", to_bytes(&vec![1u8, 2]).unwrap()).contains("at most 1"));
    assert!(decode("string<=1 x", to_bytes("ab").unwrap()).contains("do not fit"));
    let many = [&4_000_001u32.to_le_bytes()[..], &[0; 4_000_001]].concat();
    assert!(decode("bool[] x", many.clone()).contains("over 4000000 values"));
    let image = message("uint8[] x").unwrap().decode(Reader::new(&many, false)).unwrap();
    assert!(matches!(image.get("x"), Some(Value::Bytes(bytes)) if bytes.len() == 4_000_001));
}

#[test]
fn an_occupancy_grid_counts_as_bytes_and_keeps_its_signs() {
    let (grid, cells) = (message("int8[] x").unwrap(), [-1i8, 100].repeat(2048 * 1024));
    let bytes = to_bytes(&cells).unwrap();
    let decoded = grid.decode(Reader::new(&bytes, false)).unwrap();
    assert!(decoded.get("x") == Some(&Value::SignedBytes(cells)));
    assert!(grid.encode(&decoded).unwrap() == bytes);

    let small = grid.decode(Reader::new(&to_bytes(&vec![-1i8, 5]).unwrap(), false)).unwrap();
    assert_eq!(small.to_string(), r#"{"x":[-1,5]}"#);
    assert_eq!(message("int16[2] x").unwrap().encode(&small).unwrap(), [255, 255, 5, 0]);
    assert!(message("uint8[] x").unwrap().encode(&small).is_err());
}

#[test]
fn what_survives_damage_can_be_encoded_again() {
    let all = message(ALL).unwrap();
    let bytes = all.encode(&all.parse(WRITTEN).unwrap()).unwrap();
    assert!((0..bytes.len()).all(|end| all.decode(Reader::new(&bytes[..end], false)).is_err()));
    let mut random = fastrand::Rng::with_seed(3);
    for _ in 0..2000 {
        let mut damaged = bytes.clone();
        damaged[random.usize(..bytes.len())] = random.u8(..);
        if let Ok(value) = all.decode(Reader::new(&damaged, random.u8(..8) == 0)) {
            all.encode(&value).unwrap();
        }
    }
}
