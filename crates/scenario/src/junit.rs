//! Results as JUnit XML, which CI servers show.

use std::time::Duration;

use quick_xml::escape::escape;

use crate::Report;

const DECLARATION: &str = r#"<?xml version="1.0" encoding="UTF-8"?>"#;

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
fn text(raw: &str) -> String {
    let is_banned = |c: char| (c.is_control() && c != '\n') || matches!(c, '\u{FFFE}' | '\u{FFFF}');
    escape(raw.replace(is_banned, " ")).into_owned()
}

fn totals(cases: &[TestCase]) -> String {
    let seconds = cases.iter().map(|case| case.elapsed).sum::<Duration>().as_secs_f64();
    let problems = cases.iter().filter_map(|case| case.problem.as_ref());
    let errors = problems.clone().filter(|problem| problem.is_undecided).count();
    let (tests, failures) = (cases.len(), problems.count() - errors);
    format!(r#"tests="{tests}" failures="{failures}" errors="{errors}" time="{seconds:.3}""#)
}

/// A JUnit XML file. The `cases` of one suite must be next to each other.
pub fn junit(cases: &[TestCase]) -> String {
    let mut xml = format!("{DECLARATION}\n<testsuites {}>\n", totals(cases));
    for cases in cases.chunk_by(|a, b| a.suite == b.suite) {
        xml += &format!("  <testsuite name=\"{}\" {}>\n", text(&cases[0].suite), totals(cases));
        xml.extend(cases.iter().map(test_case));
        xml += "  </testsuite>\n";
    }
    xml + "</testsuites>\n"
}

fn test_case(case: &TestCase) -> String {
    let (name, suite, time) = (text(&case.name), text(&case.suite), case.elapsed.as_secs_f64());
    let start = format!(r#"    <testcase name="{name}" classname="{suite}" time="{time:.3}""#);
    let Some(problem) = &case.problem else { return start + "/>\n" };
    let tag = if problem.is_undecided { "error" } else { "failure" };
    let (message, details) = (text(&problem.message), text(&problem.details));
    format!("{start}>\n      <{tag} message=\"{message}\">{details}</{tag}>\n    </testcase>\n")
}
