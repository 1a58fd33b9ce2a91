//! Positions in source files.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::ops::Range;
use std::sync::{Arc, OnceLock};

/// Characters are counted ahead in blocks, so that a column is cheap even on a very long line.
const BLOCK_BYTES: usize = 256;

struct Source {
    name: String,
    text: String,
    /// Built on first use: a file without findings never pays for it.
    index: OnceLock<Index>,
}

struct Index {
    line_starts: Vec<usize>,
    chars_before_block: Vec<usize>,
}

impl Source {
    fn index(&self) -> &Index {
        self.index.get_or_init(|| {
            let later_lines = self.text.match_indices('\n').map(|(at, _)| at + 1);
            let later_blocks = self.text.as_bytes().chunks(BLOCK_BYTES).scan(0, |total, block| {
                *total += count_chars(block);
                Some(*total)
            });
            Index {
                line_starts: [0].into_iter().chain(later_lines).collect(),
                chars_before_block: [0].into_iter().chain(later_blocks).collect(),
            }
        })
    }

    fn chars_before(&self, offset: usize) -> usize {
        let block = offset / BLOCK_BYTES;
        let rest = &self.text.as_bytes()[block * BLOCK_BYTES..offset];
        self.index().chars_before_block[block] + count_chars(rest)
    }
}

fn count_chars(utf8: &[u8]) -> usize {
    utf8.iter().filter(|&&byte| byte & 0xC0 != 0x80).count()
}

/// A stretch of a source file. It is cheap to clone, and displays as `file:line:column`.
///
/// Two spans are equal when they cover the same bytes of files with the same name.
#[derive(Clone)]
pub struct Span {
    source: Arc<Source>,
    start: u32,
    end: u32,
}

impl Span {
    /// The span of a whole `text`, which messages call `file`.
    pub fn new(file: impl Into<String>, text: impl Into<String>) -> Self {
        let text = text.into();
        let end = text.floor_char_boundary(u32::MAX as usize) as u32;
        let source = Arc::new(Source { name: file.into(), text, index: OnceLock::new() });
        Self { source, start: 0, end }
    }

    /// The name of the file.
    pub fn file(&self) -> &str {
        &self.source.name
    }

    /// The line on which the span starts, from 1.
    pub fn line(&self) -> usize {
        self.source.index().line_starts.partition_point(|&start| start <= self.start as usize)
    }

    /// The column at which the span starts, in characters from 1.
    pub fn column(&self) -> usize {
        let line_start = self.line_range().start;
        self.source.chars_before(self.start as usize) - self.source.chars_before(line_start) + 1
    }

    /// The text that the span covers, as written.
    pub fn text(&self) -> &str {
        &self.source.text[self.range()]
    }

    /// A part of this span. `range` counts bytes from the span's start, and is clamped to the span
    /// and to character boundaries.
    #[must_use]
    pub fn narrow(&self, range: Range<usize>) -> Self {
        let text = self.text();
        let start = text.floor_char_boundary(range.start);
        let end = text.ceil_char_boundary(range.end).max(start);
        Self {
            source: Arc::clone(&self.source),
            start: self.start + start as u32,
            end: self.start + end as u32,
        }
    }

    /// The bytes of the file that the span covers.
    pub fn range(&self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    pub(crate) fn file_text(&self) -> &str {
        &self.source.text
    }

    /// The bytes of the line on which the span starts, with its line end.
    pub(crate) fn line_range(&self) -> Range<usize> {
        let (starts, line) = (&self.source.index().line_starts, self.line());
        starts[line - 1]..starts.get(line).copied().unwrap_or(self.source.text.len())
    }
}

impl PartialEq for Span {
    fn eq(&self, other: &Self) -> bool {
        self.range() == other.range() && self.file() == other.file()
    }
}

impl Eq for Span {}

impl Hash for Span {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (self.start, self.end).hash(state);
    }
}

impl fmt::Display for Span {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}:{}", self.file(), self.line(), self.column())
    }
}

impl fmt::Debug for Span {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
