//! `<!-- tickwood: allow(CODE) -->` silences a warning on one element.

use std::collections::{BTreeMap, HashMap};

use quick_xml::Reader;
use quick_xml::events::Event;
use tickwood::xml::Span;
use tickwood::{Diagnostic, Document};

const PREFIX: &str = "tickwood:";

/// By the byte at which an opening tag starts: where it ends, and the codes that are allowed in it.
type Tags<'d> = BTreeMap<usize, (usize, Vec<&'d str>)>;

/// Drops the warnings that a comment allows, and warns of the comments that cannot be read.
pub(crate) fn apply(findings: &mut Vec<Diagnostic>, document: &Document) {
    let files: HashMap<_, _> =
        document.sources().iter().map(|source| (source.file(), read(source, findings))).collect();
    let is_allowed = |finding: &Diagnostic| {
        let span = finding.span.as_ref()?;
        let at = span.range().start;
        let (_, (end, codes)) = files.get(span.file())?.range(..=at).next_back()?;
        Some(at < *end && codes.contains(&finding.code))
    };
    findings.retain(|finding| finding.is_error() || is_allowed(finding) != Some(true));
}

/// A comment is about the next tag, unless it ends a line that has a tag: then it is about that one.
fn read<'d>(source: &'d Span, findings: &mut Vec<Diagnostic>) -> Tags<'d> {
    let (text, mut tags) = (source.text(), Tags::new());
    if !text.contains(PREFIX) {
        return tags;
    }
    let mut allow =
        |start, end, codes: Vec<_>| tags.entry(start).or_insert((end, Vec::new())).1.extend(codes);
    let mut refuse = |at, message: &str| {
        let help = "write `<!-- tickwood: allow(CODE) -->` on the line above the element";
        findings
            .push(Diagnostic::warning("bad-allow", message).at(&source.narrow(at)).with_help(help));
    };
    let mut reader = Reader::from_str(text);
    reader.config_mut().allow_dangling_amp = true;
    let (mut on_this_line, mut waiting) = (None, Vec::new());
    loop {
        let start = reader.buffer_position() as usize;
        let Ok(event) = reader.read_event() else { break };
        let end = reader.buffer_position() as usize;
        let written = text.get(start..end).unwrap_or_default();
        match event {
            Event::Start(_) | Event::Empty(_) => {
                waiting.drain(..).for_each(|(_, codes)| allow(start, end, codes));
                on_this_line = Some((start, end));
            }
            Event::Comment(_) => {
                let body = written.trim_start_matches("<!--").trim_start();
                let Some(request) = body.strip_prefix(PREFIX) else { continue };
                let rest = text.get(end..).unwrap_or_default().trim_start_matches([' ', '\t']);
                match (codes(request), on_this_line.filter(|_| rest.starts_with(['\r', '\n']))) {
                    (None, _) => refuse(start..end, "this comment allows nothing"),
                    (Some(codes), Some((start, end))) => allow(start, end, codes),
                    (Some(codes), None) => waiting.push((start..end, codes)),
                }
            }
            Event::End(_) | Event::Eof => {
                waiting.drain(..).for_each(|(at, _)| refuse(at, "no element follows this comment"));
                if matches!(event, Event::Eof) {
                    break;
                }
            }
            _ if written.contains('\n') => on_this_line = None,
            _ => {}
        }
    }
    tags
}

/// Reads `allow(a, b)`. What follows is the author's reason.
fn codes(request: &str) -> Option<Vec<&str>> {
    let list = request.trim_start().strip_prefix("allow")?.trim_start().strip_prefix('(')?;
    let codes: Vec<_> = list.split_once(')')?.0.split(',').map(str::trim).collect();
    (!codes.contains(&"")).then_some(codes)
}
