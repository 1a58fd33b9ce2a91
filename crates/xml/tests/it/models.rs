use tickwood_xml::{Direction, Document, NodeKind, NodeModel, PortModel, write_models};

use crate::codes;

#[test]
fn written_models_read_back_the_same() {
    let mut port = PortModel::new("path", Direction::InOut);
    port.type_name = Some("std::vector<int>".into());
    port.default = Some("\"a\" & 'b'".into());
    port.description = "</inout_port> & so on".into();
    let mut dock = NodeModel::new("Dock", NodeKind::Action);
    dock.ports = vec![port, PortModel::new("done", Direction::Output)];
    dock.description = "Backs <slowly> in".into();
    let written = [dock, NodeModel::new("Twice", NodeKind::Decorator)];

    let document = Document::from_text(&write_models(&written)).unwrap();
    let mut read: Vec<_> = document.models().cloned().collect();
    for model in &mut read {
        model.span = None;
        model.ports.iter_mut().for_each(|port| port.span = None);
    }
    assert_eq!(read, written);
}

#[test]
fn reads_older_spellings_and_keeps_namesakes_apart() {
    let document = Document::from_text(
        r#"<root><TreeNodesModel>
            <SubTreePlus ID="Dock"><input_port name="__autoremap"/><input_port name="bay"/></SubTreePlus>
            <Action ID="Dock"><bidirectional_port name="pose" default="${pose}"/><input_port/></Action>
            <Condition/>
        </TreeNodesModel></root>"#,
    )
    .unwrap();
    let pose = document.model("Dock").unwrap().port("pose").unwrap();
    assert_eq!((pose.direction, pose.default.as_deref()), (Direction::InOut, Some("{pose}")));
    assert_eq!(document.subtree_model("Dock").unwrap().ports.len(), 1);
    assert_eq!(codes(document.warnings()), ["bad-model", "bad-model"]);
}
