//! The lines of an interface file.

/// A field or a constant.
pub(crate) struct Line<'a> {
    pub(crate) number: usize,
    pub(crate) type_text: &'a str,
    pub(crate) name: &'a str,
    pub(crate) is_constant: bool,
    /// A constant's value or a field's default, as written; or empty.
    pub(crate) value: &'a str,
    /// The comment on the line, or else the one right above it.
    pub(crate) comment: &'a str,
}

/// The parts between `---` lines. An error comes with its line number.
pub(crate) fn sections(text: &str) -> Result<Vec<Vec<Line<'_>>>, (usize, String)> {
    let (mut sections, mut lines, mut above) = (Vec::new(), Vec::new(), "");
    let all = text.trim_start_matches('\u{feff}').lines().flat_map(|line| line.split('\r'));
    for (line, number) in all.zip(1..) {
        let (code, comment) = split_comment(line);
        match code {
            "" => {}
            "---" => sections.push(std::mem::take(&mut lines)),
            _ => {
                let comment = if comment.is_empty() { above } else { comment };
                lines.push(declaration(code, number, comment).map_err(|why| (number, why))?);
            }
        }
        above = if code.is_empty() { comment } else { "" };
    }
    sections.push(lines);
    Ok(sections)
}

fn declaration<'a>(code: &'a str, number: usize, comment: &'a str) -> Result<Line<'a>, String> {
    let (type_text, rest) = code
        .split_once(char::is_whitespace)
        .ok_or("expected a type and a name, as in `float64 x`")?;
    let rest = rest.trim_start();
    let (name, rest) =
        rest.split_at(rest.find(|c: char| c == '=' || c.is_whitespace()).unwrap_or(rest.len()));
    if !is_identifier(name) {
        return Err(format!("`{name}` is no name: use letters, digits and `_`"));
    }
    let constant = rest.trim_start().strip_prefix('=');
    let value = constant.unwrap_or(rest).trim();
    Ok(Line { number, type_text, name, is_constant: constant.is_some(), value, comment })
}

/// A `#` within a quoted value starts no comment.
fn split_comment(line: &str) -> (&str, &str) {
    let (mut quote, mut previous) = (None, ' ');
    for (at, c) in line.char_indices() {
        match (quote, c) {
            (None, '#') => return (line[..at].trim(), line[at..].trim_start_matches('#').trim()),
            (None, '"' | '\'') if previous.is_whitespace() || "=[,".contains(previous) => {
                quote = Some(c)
            }
            (Some(open), _) if c == open && previous != '\\' => quote = None,
            _ => {}
        }
        previous = c;
    }
    (line.trim(), "")
}

/// A string value without its quotes, which are optional.
pub(crate) fn unquote(value: &str) -> Result<String, String> {
    let Some(quote) = value.chars().next().filter(|c| matches!(c, '"' | '\'')) else {
        return Ok(value.to_owned());
    };
    let inner = value[1..].strip_suffix(quote).ok_or("the quotes do not match")?;
    Ok(inner.replace(&format!("\\{quote}"), &quote.to_string()))
}

pub(crate) fn is_identifier(word: &str) -> bool {
    word.starts_with(|c: char| c.is_ascii_alphabetic())
        && word.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}
