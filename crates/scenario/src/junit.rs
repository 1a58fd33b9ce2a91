//! Reports as JUnit XML, which CI servers show.

use std::io;

use quick_xml::Writer;
use quick_xml::events::{BytesDecl, BytesText, Event};

use crate::Report;

/// XML cannot hold most control characters, not even escaped.
fn allowed(text: &str) -> String {
    text.replace(
        |c: char| (c.is_control() && c != '\n') || matches!(c, '\u{FFFE}' | '\u{FFFF}'),
        " ",
    )
}

fn totals(reports: &[Report]) -> [(&'static str, String); 3] {
    let seconds: f64 = reports.iter().map(|report| report.elapsed.as_secs_f64()).sum();
    let failures = reports.iter().filter(|report| !report.passed()).count();
    [
        ("tests", reports.len().to_string()),
        ("failures", failures.to_string()),
        ("time", format!("{seconds:.3}")),
    ]
}

/// Writes `reports` as JUnit XML, with one `testsuite` for each file.
///
/// # Errors
/// Those of `out`.
pub fn junit(reports: &[Report], out: impl io::Write) -> io::Result<()> {
    let mut xml = Writer::new_with_indent(out, ' ', 2);
    xml.write_event(Event::Decl(BytesDecl::new("1.0", Some("UTF-8"), None)))?;
    let all = totals(reports);
    let root =
        xml.create_element("testsuites").with_attributes(all.iter().map(|(k, v)| (*k, &**v)));
    root.write_inner_content(|xml| {
        reports.chunk_by(|a, b| a.file == b.file).try_for_each(|file| suite(file, xml))
    })?;
    writeln!(xml.get_mut())?;
    xml.get_mut().flush()
}

fn suite(reports: &[Report], xml: &mut Writer<impl io::Write>) -> io::Result<()> {
    let (file, totals) = (allowed(&reports[0].file), totals(reports));
    let attributes = totals.iter().map(|(name, value)| (*name, &**value));
    let suite = xml.create_element("testsuite").with_attribute(("name", &*file));
    suite.with_attributes(attributes).write_inner_content(|xml| {
        for report in reports {
            let (name, time) =
                (allowed(&report.name), format!("{:.3}", report.elapsed.as_secs_f64()));
            let attributes = [("name", &*name), ("classname", &file), ("time", &time)];
            let case = xml.create_element("testcase").with_attributes(attributes);
            match report.failures.first() {
                None => case.write_empty()?,
                Some(first) => case.write_inner_content(|xml| {
                    let failure = xml
                        .create_element("failure")
                        .with_attribute(("message", &*allowed(&first.message)));
                    failure
                        .write_text_content(BytesText::new(&allowed(&report.to_string())))
                        .map(drop)
                })?,
            };
        }
        Ok(())
    })?;
    Ok(())
}
