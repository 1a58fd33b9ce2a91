//! Path files as people save them.

use tickwood_motion::{ConfigError, Pose};

const EXPECTED: [Pose; 2] = [Pose::new(0.0, 0.5, 0.0), Pose::new(1.25, -2.0, 1.5)];

fn read(contents: impl AsRef<[u8]>) -> Result<Vec<Pose>, ConfigError> {
    let mission = crate::load(&[("path/trajectory/0.csv", contents)], None)?;
    Ok(mission.paths.get(0).unwrap().to_vec())
}

#[test]
fn every_way_of_saving_a_path_gives_the_same_points() {
    for text in [
        "0,0.5,0\n1.25,-2,1.5",
        "x,y,theta\n0,0.5,0\n1.25,-2,1.5\n",
        "\u{feff}0,0.5,0\r\n1.25,-2,1.5\r\n",
        "0,0.5,0\r1.25,-2,1.5\r",
        "Path 3 of 12, revision 7\n\n# surveyed\n X , Y , Theta \n 0 , 0.5 , 0 \n\n,,\n1.25,-2,1.5,,\n",
        "Path,3,\n0,0.5,0 # start\n// half way\n+1.25e0,−2,1.5\n",
        "x;y;theta\n0;0,5;0\n1,25;-2;1,5\n",
        "sep=;\n0,0;0,5;0,0\n1,25;-2,0;1,5\n",
        "\"x\",\"y\",\"theta\"\n\"0\",\"0,5\",\"0\"\n\"1,25\",\"-2\",\"1,5\"\n",
        "0\t0,5\t0\n1.25\t-2\t1.5\n",
        "# x y theta\n0.0   0.5 0.0\n1.25 -2.0 1.5\n",
        "yaw,t,y,x,note\n0,9,0.5,0,start\n1.5,10,-2,1.25\n",
        ",x,y,theta\n0,0,0.5,0\n1,1.25,-2,1.5\n",
        "x [mm],y (cm),theta_rad\n0,50,0\n1250,-200,1.5\n",
        "Yaw,PosY,PosX\n0,0.5,0\n1.5,-2,1.25",
        "east,north,rotation\n0,0.5,0\n1.25,-2,1.5",
        "Survey, in mm, final\nx_mm,y_mm,theta\n0,500,0\n1250,-2000,1.5",
        "x,y,theta\n-,-,-\n0,0.5,0\n1.25,-2,1.5",
        "robotY,robotX,robotYaw\n0.5,0,0\n-2,1.25,1.5",
        "x_world,y_world,yaw_angle\n0,0.5,0\n1.25,-2,1.5",
        "goal_x,x,y,vel_y,pitch_angle,tool_yaw\n9,0,0.5,9,9,0\n9,1.25,-2,9,9,1.5",
        "pos_x,pos_y,yaw,odom_x,y_odom,theta1\n0,0.5,0,9,9,9\n1.25,-2,1.5,9,9,9",
        "# x (forward), y (left), theta in the map frame\n0,0.5,0\n1.25,-2,1.5",
        "#,x,y,theta\n1,0,0.5,0\n2,1.25,-2,1.5",
        "Lab, hall, final\n# x,y,theta\n# start, turn, stop\n# 9,9,9\n0,0.5,0\n1.25,-2,1.5",
        "x,y,note,theta\n0,0.5,\"gate #3,\nleft\",0\n1.25,-2,,1.5",
        "x_mm;y_mm;theta\n0,000;500,000;0\n1250,000;-2000,000;1,5",
        "####,,\n0,0.5,0\n### leg 2\n1.25,-2,1.5",
        "x,y,theta\nm,m,rad\n0,0.5,0\nx,y,theta\n1.25,-2,1.5\n",
    ] {
        assert_eq!(read(text).unwrap_or_else(|e| panic!("{text:?}: {e}")), EXPECTED, "{text:?}");
    }
    let utf16 = "\u{feff}0,0.5,0\n1.25,-2,1.5".encode_utf16().flat_map(u16::to_le_bytes);
    assert_eq!(read(utf16.collect::<Vec<u8>>()).unwrap(), EXPECTED);
    assert_eq!(read(b"# \x8co\x98H\n0,0.5,0\n1.25,-2,1.5").unwrap(), EXPECTED);
}

#[test]
fn headings_in_degrees_are_converted() {
    for text in ["x,y,yaw (deg)\n1,2,180", "x,y,theta\nm,m,°\n1,2,180", "x,y,θ[°]\n1,2,180"] {
        assert_eq!(read(text).unwrap(), [Pose::new(1.0, 2.0, std::f64::consts::PI)], "{text}");
    }
}

#[test]
fn a_degree_sign_in_another_encoding_is_not_passed_over() {
    for bytes in [&b"x,y,yaw [\xb0]\n1,2,5"[..], b"x,y,yaw\nm,m,\xb0\n1,2,5"] {
        assert!(read(bytes).unwrap_err().to_string().contains("is not UTF-8"));
    }
}

#[test]
fn a_file_without_rows_is_an_empty_path() {
    for text in ["", "x,y,theta\n", "# to do\n\n"] {
        assert_eq!(read(text).unwrap(), []);
    }
}

#[test]
fn a_damaged_row_is_an_error_with_its_line() {
    for (text, line, cause) in [
        ("x,y,theta\n0,0,0\n1,oops,0\n2,0,0", 3, "y is `oops`"),
        ("0,0,0\r\n\r\n1,0,NaN\r\n", 3, "theta is `NaN`"),
        ("nan,nan,nan\n1,0,0", 1, "x is `nan`"),
        ("0,0,0\ninf,0,0", 2, "x is `inf`"),
        ("0,0,0\n1e300,0,0", 2, "beyond the limit"),
        ("O.5,0,0\n1,0,0", 1, "x is `O.5`"),
        ("0,0,0\n1,0\n2,0,0", 2, "theta is missing"),
        ("0,0,0\n1,,0", 2, "y is missing"),
        ("0,0,0\n#REF!,0,0\n2,0,0", 2, "x is `#REF!`"),
        ("0,0,0\ngarbage\n2,0,0", 2, "found `garbage`"),
        ("0,0,0\n1;0;0\n", 2, "found `1;0;0`"),
        ("0,5,1,5,0,0\n", 1, "6 values where 3 are expected"),
        ("0;0;0\n1.000,5;0;0", 2, "x is `1.000,5`"),
        ("0,0,0\n####,1,0\n2,0,0", 2, "x is `####`"),
        ("x,y,theta\nN/A,N/A,N/A\n2,0,0", 2, "found `N/A,N/A,N/A`"),
        ("\"0,0,0\"\n\"1,0,0\"", 1, "expected a row"),
        ("x [in],y [in],theta\n0,0,0", 1, "the unit of `x [in]`"),
        ("yaw,east,north\n0,0,0", 1, "no x or y column"),
        ("x [yd],y [yd],theta\n0,0,0", 1, "no x or y column"),
        ("x [px],y [px],theta\n0,0,0", 1, "the unit of `x [px]`"),
        ("x [deg],y [deg],theta\n0,0,0", 1, "the unit of `x [deg]`"),
        ("# x_in,y_in,theta\n0,0,0", 1, "the unit of `x_in`"),
        ("Path 3 (units: mm / deg)\nx,y,theta\n0,0,0", 1, "`Path 3 (units: mm / deg)` names `mm`"),
        ("O.0,O.0,0\n1,1,0", 1, "x is `O.0`"),
        ("Path 3\n?,?,0\n1,1,0", 2, "x is `?`"),
        ("#REF!,#REF!,#REF!\n1,1,0", 1, "x is `#REF!`"),
        ("# x, y, v\n0,0,1.5", 1, "no theta column"),
        ("# x y v\n0,0,1.5", 1, "no theta column"),
        ("Lap 2\nx,y,steering_angle,yaw_rate\n0,0,1,1", 2, "no theta column"),
        ("vel_x;vel_y;yaw\n0;0;1", 1, "no x or y column"),
        ("lat (WGS 84),lon (WGS 84),alt\n48,11,2", 1, "no x or y or theta column"),
        ("lon_x,lat_y,yaw\n11,48,2", 1, "no x or y column"),
        ("speed 1,speed 2,speed 3\n0,1,2", 1, "no x or y or theta column"),
        ("# motor 1, motor 2, motor 3\n0,1,2", 1, "no x or y or theta column"),
        ("speed of left;speed of right;time to go\n0;1;2", 1, "no x or y or theta column"),
        ("Date dd/mm/yyyy, in mm\n1,2,0", 1, "names `mm`"),
        ("# time speed load\n0 1 2", 1, "no x or y or theta column"),
        ("# lat lon alt\n48,11,2", 1, "names `latitude`"),
        ("# surveyed in mm\n1,2,0", 1, "names `mm`"),
        ("x,y,theta # cm\n1,2,0", 1, "names `cm`"),
        ("Path 3, degrees\nx_mm,y_mm,yaw\n1,2,0", 1, "names `degrees`"),
        ("x_mm;y_mm;yaw\n1000;2000;0\n1.250;0;0", 3, "`1.250` may be"),
        ("x_mm,y_mm,yaw\n1000,2000,0\n0,\"1,250\",0", 3, "`1,250` may be"),
        ("none,none,0\n1,2,0", 1, "x is `none`"),
        ("name x y theta\na 0 0 0", 2, "found `a 0 0 0`"),
        ("0,oops\n1,2,0", 1, "y is `oops`"),
        ("1,2,0\n\n# turn\n2,2,30.5", 4, "theta is 30.5, which looks like degrees"),
        ("0,0,4\n1,0,6\n2,0,8", 3, "looks like degrees"),
        ("x,y,qz,qw\n0,0,0,0", 2, "length is 0.000"),
        ("x,y,theta,note\n0,0,0,\"open\n1,0,0,a\n2,0,0,b", 2, "not closed"),
        ("x,y\n0,0\n", 1, "no theta column"),
        ("x,y,yaw,theta\n0,0,0,0\n", 1, "two theta columns"),
    ] {
        let error = read(text).expect_err(text);
        assert!(error.file().ends_with("0.csv"));
        assert_eq!(error.line(), Some(line), "{error}");
        assert!(error.to_string().contains(cause), "{error}");
    }
}

#[test]
fn units_and_order_are_read_however_the_header_spells_them() {
    let expected = [Pose::new(2.0, 1.0, std::f64::consts::PI)];
    for text in [
        "x (millimeters),y (Centimetres),theta (degrees)\n2000,100,180",
        "mm_x,mm_y,deg_yaw\n2000,1000,180",
        "xMm,yMm,thetaDeg\n2000,1000,180",
        "XMM,YMM,YAWDEG\n2000,1000,180",
        "x in mm,y in mm,yaw in °\n2000,1000,180",
        "yPos,XPos,HeadingDeg\n1,2,180",
        "# x[mm] y[mm] yaw[deg]\n2000,1000,180",
        "# t x (mm) y (mm) yaw (deg)\n7,2000,1000,180",
        "# Format: x (mm), y (mm), theta (deg)\n2000;1000;180",
        "# columns: y,x,theta_deg\n1,2,180",
        "Columns: y x theta_deg\n1,2,180",
        "Path 3 (units: mm / deg)\nx_mm,y_mm,yaw_deg\n2000,1000,180",
        "x,y,theta\nmm,mm,deg\n2000,1000,180",
    ] {
        assert_eq!(read(text).unwrap_or_else(|e| panic!("{text:?}: {e}")), expected, "{text:?}");
    }
}

#[test]
fn ordinary_titles_and_comments_make_no_difference() {
    for title in [
        "Path to the 300 mm gate",
        "turns 90 deg",
        "turns 90° at the 30-cm mark",
        "Path 3, by the 300 mm gate, final",
        "Exported 2024-05-01, 12:30, rev 3",
        "units: m / rad",
        "Unit 4 goes in",
        "Surveyed 03/05/2024 (dd/mm/yyyy)",
        "yyyy-mm-dd hh:mm",
        "My path in room B",
    ] {
        for rows in ["0,0.5,0\n1.25,-2,1.5", "x;y;theta\n0;0,5;0\n1,25;-2;1,5"] {
            for text in [format!("{title}\n{rows}"), format!("# {title}\n{rows}")] {
                assert_eq!(
                    read(&text).unwrap_or_else(|e| panic!("{text:?}: {e}")),
                    EXPECTED,
                    "{text:?}"
                );
            }
        }
    }
    for title in ["turns 90 deg", "# to the dock", "--- --- ---", "# y and x and yaw were surveyed"]
    {
        let text = format!("{title}\n0 0.5 0\n1.25 -2 1.5");
        assert_eq!(read(&text).unwrap_or_else(|e| panic!("{text:?}: {e}")), EXPECTED, "{text:?}");
    }
}

#[test]
fn radians_may_add_up_to_several_turns() {
    for text in ["x,y,yaw_rad\n0,0,90", "0,0,6\n0,0,7.5\n0,0,9", "0,0,3.14\n0,0,6.28\n0,0,9.42"] {
        assert!(read(text).unwrap().last().unwrap().theta >= 9.0, "{text}");
    }
}

#[test]
fn a_quaternion_gives_the_yaw() {
    let ros = ["position.x", "position.y", "orientation.x", "orientation.y", "orientation.z"];
    let ros = format!("%time,field.pose.{},field.pose.orientation.w", ros.join(",field.pose."));
    for text in [
        format!("{ros}\n17,2,1,0,0,-0.5,0.8660254"),
        "qw qz y x camera_yaw\n-0.8660254 0.5 1 2 3".to_owned(),
        // Pitched by 60° as well.
        "x,y,q_x,q_y,q_z,q_w\n2,1,0.25,0.4330127,-0.4330127,0.75".to_owned(),
    ] {
        let [Pose { x, y, theta }] = read(&text).unwrap()[..] else { panic!("{text}") };
        assert!(
            (x, y) == (2.0, 1.0) && (theta.to_degrees() + 60.0).abs() < 1e-4,
            "{text}: {theta}"
        );
    }
}
