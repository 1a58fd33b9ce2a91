//! Lenient XML: text becomes a flat list of tags that remember where they were written.

use std::ops::Range;

use quick_xml::Reader;
use quick_xml::errors::Error;
use quick_xml::events::attributes::AttrError;
use quick_xml::events::{BytesStart, Event};

use crate::{Diagnostic, MAX_ATTRIBUTES, MAX_ELEMENTS, MAX_NESTING, Span, entities};

/// The tags of one file, in document order.
pub(crate) struct Xml {
    source: Span,
    tags: Vec<TagData>,
    attributes: Vec<RawAttribute>,
}

struct TagData {
    name: Range<usize>,
    attributes: Range<usize>,
    /// The name in the closing tag, if there is one.
    closing_name: Option<usize>,
    /// The bytes between the opening and the closing tag.
    content: Range<usize>,
    /// The index after this tag's last descendant.
    next: usize,
    /// The byte after the whole element.
    end: usize,
}

/// The bytes of an attribute's name, and those between its quotes.
pub(crate) struct RawAttribute {
    pub(crate) name: Range<usize>,
    pub(crate) value: Range<usize>,
}

impl Xml {
    /// Parses the whole file `source`, which must hold at least one element.
    pub(crate) fn parse(source: Span) -> Result<Self, Diagnostic> {
        let mut xml = Self { source: source.clone(), tags: Vec::new(), attributes: Vec::new() };
        // The reader would skip a byte-order mark without counting it.
        let body = source.text().trim_start_matches('\u{FEFF}');
        let base = xml.locate(body).start;
        let mut reader = Reader::from_str(body);
        let config = reader.config_mut();
        config.allow_dangling_amp = true;
        config.allow_unmatched_ends = true;
        config.check_end_names = false;

        let mut open = Vec::new();
        loop {
            let event = reader.read_event().map_err(|error| {
                let at = base + reader.error_position() as usize;
                let message = match error {
                    Error::Syntax(error) => error.to_string(),
                    other => other.to_string(),
                };
                xml.error(at..at + 1, message.replace('\n', " "))
            })?;
            let position = base + reader.buffer_position() as usize;
            match event {
                Event::Start(tag) => open.push(xml.add(&tag, open.len(), position)?),
                Event::Empty(tag) => drop(xml.add(&tag, open.len(), position)?),
                Event::End(tag) => xml.close(open.pop(), tag.name().0, position)?,
                Event::Eof => break,
                _ => {}
            }
        }
        if let Some(&unclosed) = open.last() {
            let tag = Tag { xml: &xml, index: unclosed };
            let message = format!("the file ends before `<{}>` is closed", tag.name());
            return Err(xml.error(tag.name_range(), message));
        }
        if xml.tags.is_empty() {
            let message = format!("{} holds no XML: expected a `<root>` element", source.file());
            return Err(xml.error(0..0, message));
        }
        Ok(xml)
    }

    fn add(&mut self, tag: &BytesStart, depth: usize, end: usize) -> Result<usize, Diagnostic> {
        let name = self.locate(tag.name().0);
        let starts_name = |c: char| c.is_alphabetic() || matches!(c, '_' | ':') || !c.is_ascii();
        if !tag.name().0.starts_with(starts_name) {
            let at = name.start.saturating_sub(1)..name.start;
            return Err(self.error(at, "expected a tag name after `<`".into()));
        }
        // `<root>` and `<BehaviorTree>` are not nodes.
        if depth >= MAX_NESTING + 2 {
            return Err(self.limit(name, format!("nesting deeper than {MAX_NESTING} levels")));
        }
        if self.tags.len() == MAX_ELEMENTS {
            return Err(self.limit(name, format!("more than {MAX_ELEMENTS} elements in a file")));
        }
        let first = self.attributes.len();
        for attribute in tag.attributes().with_checks(false) {
            let attribute = attribute.map_err(|error| self.attribute_error(&name, &error))?;
            let (key, earlier) = (attribute.key.0, &self.attributes[first..]);
            if earlier.len() == MAX_ATTRIBUTES {
                return Err(self.limit(name, format!("more than {MAX_ATTRIBUTES} attributes")));
            }
            if earlier.iter().any(|other| self.text(&other.name) == key) {
                let message = format!("the attribute `{key}` is given twice");
                return Err(self.error(self.locate(key), message));
            }
            let (name, value) = (self.locate(key), self.locate(&attribute.value));
            self.attributes.push(RawAttribute { name, value });
        }
        let (index, attributes) = (self.tags.len(), first..self.attributes.len());
        let (closing_name, content, next) = (None, end..end, index + 1);
        self.tags.push(TagData { name, attributes, closing_name, content, next, end });
        Ok(index)
    }

    fn close(&mut self, open: Option<usize>, name: &str, end: usize) -> Result<(), Diagnostic> {
        let closing = self.locate(name);
        let Some(index) = open else {
            return Err(self.error(closing, format!("`</{name}>` closes nothing")));
        };
        let opening = Tag { xml: self, index };
        if opening.name() != name {
            let (expected, line) = (opening.name(), opening.span().line());
            let message = format!("`<{expected}>` of line {line} is not closed before `</{name}>`");
            let help = format!("add `</{expected}>`, or end a tag without children with `/>`");
            return Err(self.error(closing, message).with_help(help));
        }
        let next = self.tags.len();
        let tag = &mut self.tags[index];
        tag.content.end = closing.start - "</".len();
        (tag.closing_name, tag.next, tag.end) = (Some(closing.start), next, end);
        Ok(())
    }

    /// The position of `part`, which the reader borrowed from the source.
    fn locate(&self, part: &str) -> Range<usize> {
        let start = part.as_ptr().addr().wrapping_sub(self.source.text().as_ptr().addr());
        start..start.saturating_add(part.len())
    }

    fn attribute_error(&self, tag_name: &Range<usize>, error: &AttrError) -> Diagnostic {
        let (offset, message) = match *error {
            AttrError::ExpectedName(at) => (at, "expected an attribute name"),
            AttrError::ExpectedEq(at) => (at, "expected `=` after the attribute name"),
            AttrError::ExpectedValue(at) => (at, "expected a value after `=`"),
            AttrError::UnquotedValue(at) => (at, "an attribute value needs straight quotes"),
            AttrError::ExpectedQuote(at, _) => (at, "the attribute value lacks its closing quote"),
            AttrError::Duplicated(at, _) => (at, "an attribute is given twice"),
        };
        let at = tag_name.start + offset;
        self.error(at..at + 1, format!("in `<{}>`: {message}", self.text(tag_name)))
    }

    fn error(&self, at: Range<usize>, message: String) -> Diagnostic {
        Diagnostic::error("xml-syntax", message).at(&self.source.narrow(at))
    }

    fn limit(&self, at: Range<usize>, what: String) -> Diagnostic {
        let message = format!("limit exceeded: {what}");
        Diagnostic::error("limit", message).at(&self.source.narrow(at))
    }

    /// The outermost elements. There is at least one.
    pub(crate) fn top_level(&self) -> impl Iterator<Item = Tag<'_>> + Clone {
        self.siblings(0..self.tags.len())
    }

    pub(crate) fn root(&self) -> Tag<'_> {
        Tag { xml: self, index: 0 }
    }

    fn siblings(&self, indices: Range<usize>) -> impl Iterator<Item = Tag<'_>> + Clone {
        let within = move |index| (index < indices.end).then_some(Tag { xml: self, index });
        std::iter::successors(within(indices.start), move |tag| within(tag.data().next))
    }

    pub(crate) fn text(&self, range: &Range<usize>) -> &str {
        &self.source.file_text()[range.clone()]
    }

    pub(crate) fn span(&self, range: &Range<usize>) -> Span {
        self.source.narrow(range.clone())
    }
}

/// One element of an [`Xml`].
#[derive(Clone, Copy)]
pub(crate) struct Tag<'x> {
    pub(crate) xml: &'x Xml,
    index: usize,
}

impl<'x> Tag<'x> {
    fn data(self) -> &'x TagData {
        &self.xml.tags[self.index]
    }

    pub(crate) fn name(self) -> &'x str {
        self.xml.text(&self.data().name)
    }

    pub(crate) fn name_range(self) -> Range<usize> {
        self.data().name.clone()
    }

    pub(crate) fn closing_name_range(self) -> Option<Range<usize>> {
        self.data().closing_name.map(|start| start..start + self.name().len())
    }

    /// The bytes from the element's `<` to its last `>`.
    pub(crate) fn range(self) -> Range<usize> {
        self.data().name.start - 1..self.data().end
    }

    /// The span of the tag's name.
    pub(crate) fn span(self) -> Span {
        self.xml.span(&self.data().name)
    }

    pub(crate) fn attributes(self) -> &'x [RawAttribute] {
        &self.xml.attributes[self.data().attributes.clone()]
    }

    pub(crate) fn attribute(self, name: &str) -> Option<&'x RawAttribute> {
        self.attributes().iter().find(|attribute| self.xml.text(&attribute.name) == name)
    }

    /// The decoded value of an attribute.
    pub(crate) fn value(self, name: &str) -> Option<String> {
        Some(entities::decode(self.xml.text(&self.attribute(name)?.value)).into_owned())
    }

    /// The value of an attribute that counts as absent when it is empty, and its place.
    pub(crate) fn identifier(self, name: &str) -> Option<(String, Span)> {
        let value = self.value(name).filter(|value| !value.is_empty())?;
        Some((value, self.xml.span(&self.attribute(name)?.value)))
    }

    /// The text inside the element, without markup or surrounding space.
    pub(crate) fn content(self) -> String {
        let raw = self.xml.text(&self.data().content).trim();
        match raw.strip_prefix("<![CDATA[").and_then(|rest| rest.split_once("]]>")) {
            Some((literal, _)) => literal.trim().to_owned(),
            None => entities::decode(raw.split('<').next().unwrap_or(raw).trim()).into_owned(),
        }
    }

    pub(crate) fn children(self) -> impl Iterator<Item = Tag<'x>> + Clone {
        self.xml.siblings(self.index + 1..self.data().next)
    }

    pub(crate) fn children_named(self, name: &str) -> impl Iterator<Item = Tag<'x>> + Clone {
        self.children().filter(move |child| child.name() == name)
    }

    pub(crate) fn descendants(self) -> impl Iterator<Item = Tag<'x>> {
        (self.index + 1..self.data().next).map(move |index| Tag { index, ..self })
    }
}
