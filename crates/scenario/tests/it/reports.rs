use quick_xml::events::Event;

use crate::{LOW, try_patrol};

#[test]
fn the_timeline_counts_repeats_and_shows_writes() {
    let expected = r#"       0 ms  success  BatteryOk #3 charge=0.9
       0 ms  start    Drive "round" #4 speed=0.5
      10 ms  success  BatteryOk #3 charge=0.9
             the same 199 more times, until 2000 ms
    2005 ms  write    charge=0.1
    2005 ms  failure  BatteryOk #3 charge=0.1
    2005 ms  halt     Drive "round" #4
    2005 ms  start    Dock #6 bay=3
    3005 ms  success  Dock #6
    3005 ms  end      SUCCESS
"#;
    assert_eq!(try_patrol(LOW).unwrap().timeline, expected);
}

#[test]
fn a_long_timeline_keeps_its_start_and_its_end() {
    let report = try_patrol("mocks: {BatteryOk: {script: 'charge += 1; SUCCESS'}}").unwrap();
    let lines: Vec<_> = report.timeline.lines().map(str::trim).collect();
    assert_eq!(
        (lines.len(), lines[30], lines[100]),
        (101, "... 404 lines ...", "5000 ms  end      SUCCESS")
    );
}

#[test]
fn junit_counts_failures_and_keeps_text_as_text() {
    let mut reports = [try_patrol("expect: {}").unwrap(), try_patrol("limit: 5").unwrap()];
    reports[1].file.clone_from(&reports[0].file.clone());
    reports[1].name = "<a> & \"b\"\u{1}".into();
    let xml = tickwood_scenario::junit(&reports.each_ref().map(Into::into));
    assert!(xml.contains(r#"<testsuites tests="2" failures="1""#), "{xml}");
    assert!(xml.contains(r#"name="&lt;a&gt; &amp; &quot;b&quot; ""#), "{xml}");
    let (mut reader, mut elements) = (quick_xml::Reader::from_str(&xml), 0);
    loop {
        match reader.read_event().unwrap() {
            Event::Start(_) | Event::Empty(_) => elements += 1,
            Event::Eof => break,
            _ => {}
        }
    }
    assert_eq!(elements, 5, "{xml}");
}
