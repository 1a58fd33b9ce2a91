//! The README's Rust leaf. The Python tests and `.ci/checks/readme.sh` have the other two.

use tickwood::{Inputs, Registry, Status};

use crate::run::tree;

#[rustfmt::skip]
fn register(registry: &mut Registry) {
    #[derive(Inputs)]
    struct Battery {
        charge: f64,
    }

    registry.add_condition_fn(
        "BatteryOk",
        |Battery { charge }| {
            Ok(charge > 0.2)
        },
    );
}

#[test]
fn the_readme_shows_a_leaf_that_works() {
    let words = |text: &str| text.split_whitespace().collect::<String>();
    let (_, shown) = include_str!("../../README.md").split_once("```rust").unwrap();
    assert!(words(include_str!("readme.rs")).contains(&words(shown.split_once("```").unwrap().0)));

    let mut registry = Registry::new();
    register(&mut registry);
    for (charge, status) in [(0.9, Status::Success), (0.1, Status::Failure)] {
        let blueprint = registry.load_text(&tree(&format!(r#"<BatteryOk charge="{charge}"/>"#)));
        assert_eq!(blueprint.unwrap().instantiate().tick().unwrap(), status);
    }
}
