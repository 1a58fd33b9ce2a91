//! Results as JUnit XML, which CI servers show.

use std::io;
use std::time::Duration;

use quick_xml::Writer;
use quick_xml::events::{BytesDecl, BytesText, Event};

use crate::Report;

/// One test of a JUnit report.
#[derive(Clone, Debug)]
pub struct TestCase {
    /// The group that it is listed in.
    pub suite: String,
    /// Its name.
    pub name: String,
    /// How long it took.
    pub elapsed: Duration,
    /// Why it did not pass, if it did not.
    pub problem: Option<Problem>,
}

/// Why a [`TestCase`] did not pass.
#[derive(Clone, Debug)]
pub struct Problem {
    /// Whether the test gave no answer, rather than the answer no.
    pub is_undecided: bool,
    /// The cause, in a line.
    pub message: String,
    /// The evidence.
    pub details: String,
}

impl From<&Report> for TestCase {
    fn from(report: &Report) -> Self {
        let problem = report.failures.first().map(|first| Problem {
            is_undecided: false,
            message: first.message.clone(),
            details: report.to_string(),
        });
        let (suite, name) = (report.file.clone(), report.name.clone());
        Self { suite, name, elapsed: report.elapsed, problem }
    }
}

/// XML cannot hold most control characters, not even escaped.
fn allowed(text: &str) -> String {
    text.replace(
        |c: char| (c.is_control() && c != '\n') || matches!(c, '\u{FFFE}' | '\u{FFFF}'),
        " ",
    )
}

fn totals(cases: &[TestCase]) -> [(&'static str, String); 4] {
    let seconds: f64 = cases.iter().map(|case| case.elapsed.as_secs_f64()).sum();
    let problems = cases.iter().filter_map(|case| case.problem.as_ref());
    let errors = problems.clone().filter(|problem| problem.is_undecided).count();
    [
        ("tests", cases.len().to_string()),
        ("failures", (problems.count() - errors).to_string()),
        ("errors", errors.to_string()),
        ("time", format!("{seconds:.3}")),
    ]
}

/// Writes `reports` as JUnit XML, with one `testsuite` for each file.
///
/// # Errors
/// Those of `out`.
pub fn junit(reports: &[Report], out: impl io::Write) -> io::Result<()> {
    write_junit(&reports.iter().map(TestCase::from).collect::<Vec<_>>(), out)
}

/// Like [`junit`], for tests of any kind. Those of one suite must be next to each other.
///
/// # Errors
/// Those of `out`.
pub fn write_junit(cases: &[TestCase], out: impl io::Write) -> io::Result<()> {
    let mut xml = Writer::new_with_indent(out, ' ', 2);
    xml.write_event(Event::Decl(BytesDecl::new("1.0", Some("UTF-8"), None)))?;
    let all = totals(cases);
    let root =
        xml.create_element("testsuites").with_attributes(all.iter().map(|(k, v)| (*k, &**v)));
    root.write_inner_content(|xml| {
        cases.chunk_by(|a, b| a.suite == b.suite).try_for_each(|cases| suite(cases, xml))
    })?;
    writeln!(xml.get_mut())?;
    xml.get_mut().flush()
}

fn suite(cases: &[TestCase], xml: &mut Writer<impl io::Write>) -> io::Result<()> {
    let (title, totals) = (allowed(&cases[0].suite), totals(cases));
    let attributes = totals.iter().map(|(name, value)| (*name, &**value));
    let suite = xml.create_element("testsuite").with_attribute(("name", &*title));
    suite.with_attributes(attributes).write_inner_content(|xml| {
        for case in cases {
            let (name, time) = (allowed(&case.name), format!("{:.3}", case.elapsed.as_secs_f64()));
            let attributes = [("name", &*name), ("classname", &title), ("time", &time)];
            let element = xml.create_element("testcase").with_attributes(attributes);
            match &case.problem {
                None => element.write_empty()?,
                Some(problem) => element.write_inner_content(|xml| {
                    xml.create_element(if problem.is_undecided { "error" } else { "failure" })
                        .with_attribute(("message", &*allowed(&problem.message)))
                        .write_text_content(BytesText::new(&allowed(&problem.details)))
                        .map(drop)
                })?,
            };
        }
        Ok(())
    })?;
    Ok(())
}
