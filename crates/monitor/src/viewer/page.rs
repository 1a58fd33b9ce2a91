//! The page as one file, which a server sends empty and a saved run holds filled.

use super::news::News;

macro_rules! web {
    ($($name:literal),*) => { [$(include_str!(concat!("../../web/", $name))),*] };
}

const PARTS: [&str; 3] = web!("index.html", "style.css", "icon.svg");

/// Each after those that it imports. They become one script, so their top-level names must differ.
const MODULES: [&str; 18] = web!(
    "dom.js",
    "api.js",
    "run.js",
    "entries.js",
    "layout.js",
    "camera.js",
    "label.js",
    "paint.js",
    "diagram.js",
    "timeline.js",
    "plots.js",
    "why.js",
    "panels.js",
    "robot.js",
    "header.js",
    "control.js",
    "address.js",
    "main.js"
);

/// `nonce` is what the server's security policy demands of a script or a style.
pub(super) fn page(nonce: &str, saved: &[News]) -> serde_json::Result<String> {
    let [html, style, icon] = PARTS;
    let icon = format!("data:image/svg+xml,{}", icon.replace('"', "'").replace('#', "%23"));
    let style = format!("<style nonce=\"{nonce}\">{style}</style>");
    let script = format!("<script type=\"module\" nonce=\"{nonce}\">{}</script>", script());
    let html = html
        .replace("icon.svg", &icon)
        .replace(r#"<link rel="stylesheet" href="style.css" />"#, &style)
        .replace(r#"<script type="module" src="main.js"></script>"#, &script);
    // Last, so that nothing in a run is taken for a place to fill. No `<` means no markup.
    let saved = serde_json::to_string(saved)?.replace('<', "\\u003c");
    Ok(html.replace(r#"id="saved"><"#, &format!(r#"id="saved">{saved}<"#)))
}

fn script() -> String {
    let mut script = String::new();
    let mut is_import = false;
    for line in MODULES.into_iter().flat_map(str::lines) {
        is_import |= line.starts_with("import ");
        if !is_import {
            script.extend([line.strip_prefix("export ").unwrap_or(line), "\n"]);
        }
        is_import &= !line.ends_with(';');
    }
    script
}
