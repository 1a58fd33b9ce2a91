//! Types that are known only at run time, as a bridge to another language makes them.

use std::sync::Mutex;

use serde_json::json;
use tickwood::{
    Action, Context, Definition, DynamicPort, ForeignType, Json, Opaque, Outcome, Port, Result,
    ScopeId, Status::*, Type, Value,
};

use crate::{Bench, xml};

/// A class whose objects hold one number.
struct Class(&'static str);

fn object(class: Type, number: i64) -> Value {
    Opaque::new(class, Mutex::new(number)).into()
}

fn cell(value: &Value) -> &Mutex<i64> {
    value.downcast_ref::<Opaque>().unwrap().get().unwrap()
}

impl ForeignType for Class {
    fn name(&self) -> String {
        self.0.to_owned()
    }

    fn parse(&self, text: &str, own: Type) -> Result<Value, String> {
        Ok(object(own, text.parse().map_err(|_| "expected a number")?))
    }

    fn convert(&self, value: &Value, own: Type) -> Option<Value> {
        value.downcast_ref().map(|&int| object(own, int))
    }

    fn to_json(&self, object: &Opaque) -> Option<Json> {
        let number = *object.get::<Mutex<i64>>()?.lock().unwrap();
        (self.0 == "Pose").then(|| json!({"x": number}))
    }

    fn read_json(&self, json: &Json, own: Type) -> Option<Value> {
        Some(object(own, json["x"].as_i64()?))
    }
}

struct Pass([DynamicPort; 2]);

impl Action for Pass {
    fn tick(&mut self, cx: &mut Context) -> Result<Outcome> {
        let [from, to] = &mut self.0;
        let value = from.try_get(cx)?.cloned().ok_or_else(|| from.absence(cx))?;
        to.set(cx, value).map(|()| Outcome::Success)
    }
}

/// Knows `Pose` and `Image`, which copy `from` to `to` as the class of their name.
fn bench() -> (Bench, [Type; 2]) {
    let mut bench = Bench::new();
    let classes = ["Pose", "Image"].map(|name| {
        let (class, names) = (Type::foreign(Class(name)), ["from", "to"]);
        let ports = names.map(|name| Port::of::<DynamicPort>(name).with_type(class));
        let build = move |setup: &mut tickwood::Setup| Pass(names.map(|name| setup.port(name)));
        bench.registry.add(name, Definition::action(ports.into(), build));
        class
    });
    (bench, classes)
}

#[test]
fn two_foreign_types_are_told_apart() {
    let (bench, [_, image]) = bench();
    let refusal = |body| bench.registry.load_text(&xml(body, "")).unwrap_err().to_string();
    let clash =
        refusal(r#"<Sequence><Pose from="1" to="{a}"/><Image from="{a}" to="{b}"/></Sequence>"#);
    assert!(clash.contains("takes Image, but entry `a` holds Pose"), "{clash}");
    assert!(refusal(r#"<Pose from="far" to="{a}"/>"#).contains("`far` as Pose: expected a number"));

    let mut tree = bench.tree(r#"<Pose from="{a}" to="{b}"/>"#);
    let error = tree.blackboard_mut().set("a", object(image, 1)).unwrap_err();
    assert_eq!(error.to_string(), "entry `a`: cannot read a Image as Pose");
    assert!(tree.tick().unwrap_err().to_string().ends_with("port `from`: entry `a` has no value"));
}

#[test]
fn an_object_passes_by_identity_and_a_change_in_place_can_be_counted() {
    let (bench, [_, image]) = bench();
    let mut tree = bench.tree(
        r#"<Sequence><WasEntryUpdated entry="a"/><Image from="{a}" to="{b}"/><Script code="c := b"/></Sequence>"#,
    );
    let original = object(image, 1);
    tree.blackboard_mut().set("a", original.clone()).unwrap();
    assert_eq!(tree.tick().unwrap(), Success);
    let copy: Value = tree.blackboard().get("c").unwrap();
    assert_eq!(copy, original);
    assert_ne!(copy, object(image, 1));

    *cell(&original).lock().unwrap() = 2;
    assert_eq!((tree.tick().unwrap(), *cell(&copy).lock().unwrap()), (Failure, 2));
    let entry = tree.blackboard_mut().entry_id(ScopeId::ROOT, "a");
    tree.blackboard_mut().mark_written(entry);
    assert_eq!(tree.tick().unwrap(), Success);
    assert_eq!(tree.blackboard().to_json(ScopeId::ROOT)["c"], "<Image>");
}

#[test]
fn texts_numbers_and_json_convert_to_a_foreign_type() {
    let mut tree = bench().0.tree(r#"<Pose from="{a}" to="{b}"/>"#);
    for (written, x) in [(json!("3"), 3), (json!(4), 4), (json!({"x": 5}), 5)] {
        tree.blackboard_mut().import_json(ScopeId::ROOT, &json!({"a": written})).unwrap();
        tree.tick().unwrap();
        assert_eq!(tree.blackboard().to_json(ScopeId::ROOT)["b"], json!({"x": x}));
    }
}
