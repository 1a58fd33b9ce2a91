use tickwood_transport::cdr::{Decode, Error, Reader, from_bytes, to_bytes};
use tickwood_transport::msgs::*;

#[test]
fn numbers_are_aligned_and_strings_end_in_nul() {
    let value = (1u8, 2u32, "ab".to_owned(), vec![3u16], 0.5f64, Empty {});
    let bytes = [
        &[1, 0, 0, 0, 2, 0, 0, 0][..],
        &[3, 0, 0, 0, b'a', b'b', 0, 0],
        &[1, 0, 0, 0, 3, 0, 0, 0],
        &[0, 0, 0, 0, 0, 0, 0xe0, 0x3f],
        &[0],
    ]
    .concat();
    assert_eq!(to_bytes(&value).unwrap(), bytes);
    assert_eq!(from_bytes(&bytes), Ok(value));
}

#[test]
fn big_endian_is_read() {
    let bytes = [0, 0, 0, 1, 0, 0, 0, 2, 0, 0, 0, 2, b'm', 0];
    let header = Header { stamp: Time { sec: 1, nanosec: 2 }, frame_id: "m".into() };
    assert_eq!(Header::decode(Reader::new(&bytes, true)), Ok(header));
}

#[test]
fn a_length_beyond_the_message_is_refused() {
    let error = Error::Length { length: u32::MAX as usize, left: 1 };
    assert_eq!(from_bytes::<Vec<Empty>>(&[255; 5]), Err(error.clone()));
    assert_eq!(from_bytes::<String>(&[255; 5]), Err(error));
}

#[test]
fn every_truncation_is_an_error_and_no_damage_panics() {
    let path = Path { poses: vec![PoseStamped::default(); 3], ..Path::default() };
    let bytes = to_bytes(&path).unwrap();
    assert_eq!(from_bytes(&bytes), Ok(path));
    assert!((0..bytes.len()).all(|end| from_bytes::<Path>(&bytes[..end]).is_err()));
    let mut random = fastrand::Rng::with_seed(1);
    let refused = (0..2000).filter(|_| {
        let mut damaged = bytes.clone();
        damaged[random.usize(..bytes.len())] = random.u8(..);
        from_bytes::<Path>(&damaged).is_err()
    });
    assert!(refused.count() > 100);
}

#[test]
fn what_ros_lacks_is_named() {
    assert_eq!(to_bytes(&Some(1)).unwrap_err().to_string(), "ROS 2 messages cannot hold options");
}

#[test]
fn yaw_survives_a_quaternion() {
    assert!((Quaternion::from_yaw(-3.0).yaw() + 3.0).abs() < 1e-12);
    assert_eq!(Quaternion::default().w, 1.0);
}
