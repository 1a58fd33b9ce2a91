use std::fmt::Write;

use tickwood::xml::{NodeModel, PortModel};
use tickwood::{Direction, Document, NodeKind};

use crate::Sandbox;

const PAGE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/docs/nodes.md");
const MARK: &str =
    "<!-- Generated from the registry: UPDATE_DOCS=1 cargo test --test cli models -->\n";

fn models(arguments: &str) -> Vec<NodeModel> {
    let document = Document::from_text(&Sandbox::with(&[]).run(arguments).stdout).unwrap();
    assert_eq!(document.warnings(), []);
    document.models().cloned().collect()
}

fn describe(port: &PortModel) -> String {
    let direction = match port.direction {
        Direction::Input => None,
        Direction::Output => Some("output".to_owned()),
        Direction::InOut => Some("in and out".to_owned()),
    };
    let type_name = port.type_name.as_ref().map(|name| format!("`{name}`"));
    let default = port.default.as_ref().map(|default| format!("default `{default}`"));
    let facts =
        [direction, type_name, default].into_iter().flatten().collect::<Vec<_>>().join(", ");
    let facts = if facts.is_empty() { facts } else { format!(" ({facts})") };
    format!("**`{}`**{facts}: {}", port.name, port.description)
}

fn table<'m>(title: &str, models: impl Iterator<Item = &'m NodeModel>) -> String {
    let mut text = format!("\n## {title}\n\n| Node | What it does | Ports |\n|---|---|---|\n");
    for model in models {
        let mut descriptions =
            model.ports.iter().map(|port| &port.description).chain([&model.description]);
        assert!(descriptions.all(|text| !text.is_empty()), "`{}` lacks a description", model.id);
        let ports = model.ports.iter().map(describe).collect::<Vec<_>>().join("<br>");
        let [what, ports] =
            [&model.description, &ports].map(|cell| cell.replace('|', "\\|").replace('\n', " "));
        writeln!(text, "| `{}` | {what} | {ports} |", model.id).unwrap();
    }
    text
}

#[test]
fn the_nodes_page_lists_every_node_and_port() {
    let (all, mut others) = (models("models"), models("models --no-builtin"));
    assert!(others.iter().any(|model| model.id == "ForEach"), "Groot2 does not know it");
    others.retain(|model| tickwood::Registry::new().get(&model.id).is_none());
    let is_builtin = |model: &&NodeModel| others.iter().all(|other| other.id != model.id);
    let builtin = |kinds: &'static [NodeKind]| {
        all.iter().filter(is_builtin).filter(|it| kinds.contains(&it.kind))
    };
    let tables = table("Controls", builtin(&[NodeKind::Control]))
        + &table("Decorators", builtin(&[NodeKind::Decorator]))
        + &table("Leaves", builtin(&[NodeKind::Action, NodeKind::Condition]))
        + &table("Nav2, mission and plan nodes", others.iter());
    let page = std::fs::read_to_string(PAGE).unwrap().replace("\r\n", "\n");
    let (head, listed) = page.split_once(MARK).unwrap();
    if std::env::var_os("UPDATE_DOCS").is_some() {
        return std::fs::write(PAGE, [head, MARK, &tables].concat()).unwrap();
    }
    assert!(listed == tables, "docs/nodes.md is stale. {MARK}");
}

#[test]
fn models_give_kinds_types_and_defaults() {
    let models = models("models");
    let parallel = models.iter().find(|model| model.id == "Parallel").unwrap();
    let port = parallel.port("success_count").unwrap();
    assert_eq!(parallel.kind, NodeKind::Control);
    assert_eq!((port.type_name.as_deref(), port.default.as_deref()), (Some("int"), Some("-1")));
}
