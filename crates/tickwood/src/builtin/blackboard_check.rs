//! v3's `BlackboardCheckBool`, `Double`, `Int` and `String` tick their child while two values are
//! equal, and halt it when they come to differ. A value that is unset or of another type differs.
//!
//! Only v3 files have them, so they are in no registry.

use crate::{
    Child, Context, Decorator, Definition, Input, Port, PortValue, Result, State, Status, Value,
};

struct BlackboardCheck<T> {
    values: [Input<T>; 2],
    on_mismatch: Input<Status>,
    are_equal: fn(&T, &T) -> bool,
}

pub(crate) fn definition(id: &str) -> Option<Definition> {
    Some(match id.strip_prefix("BlackboardCheck")? {
        "Bool" => comparing::<bool>(PartialEq::eq),
        "Double" => comparing::<f64>(|a, b| (a - b).abs() <= f32::EPSILON.into()),
        "Int" => comparing::<i64>(PartialEq::eq),
        "String" => comparing::<String>(PartialEq::eq),
        _ => return None,
    })
}

fn comparing<T: PortValue>(are_equal: fn(&T, &T) -> bool) -> Definition {
    // The ports give their entries no type, and an empty text is a value.
    let value = |name| match Port::of::<Input<T>>(name).fixed {
        Some(fixed) if !fixed.is_text() => Port::of::<Input<Value>>(name)
            .parsed_by(T::type_name(), |text| T::parse(text).map(T::into_value)),
        _ => Port::of::<Input<Value>>(name),
    };
    let on_mismatch = Port::of::<Input<Status>>("return_on_mismatch").with_default("FAILURE");
    let ports = vec![value("value_A"), value("value_B"), on_mismatch];
    let mut definition = Definition::decorator(ports, move |setup| BlackboardCheck {
        values: [setup.port("value_A"), setup.port("value_B")],
        on_mismatch: setup.port("return_on_mismatch"),
        are_equal,
    });
    definition.pure();
    definition
}

impl<T: PortValue> Decorator for BlackboardCheck<T> {
    fn tick(&mut self, child: &mut Child, cx: &mut Context) -> Result<Status> {
        cx.mark_running();
        let [a, b] = self.values.each_mut().map(|value| value.try_get(cx).ok().flatten());
        if a.zip(b).is_some_and(|(a, b)| (self.are_equal)(a, b)) {
            return child.tick(cx);
        }
        child.halt(cx)?;
        Ok(self.on_mismatch.try_get(cx)?.copied().unwrap_or(Status::Failure))
    }

    fn state(&mut self, state: &mut State) {
        state.has_no_locals();
    }
}
