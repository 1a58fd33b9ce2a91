//! Reads the attributes of a `SubTree`.

use tickwood_xml::Element;

use super::{
    argument::key_in,
    template::{Reader, is_port},
};
use crate::{
    Diagnostic, PortValue,
    structure::{Remap, Remapping},
};

fn autoremap(element: &Element) -> Result<bool, String> {
    element.attribute("_autoremap").map_or(Ok(false), |attribute| bool::parse(&attribute.value))
}

impl Reader<'_> {
    pub(super) fn check_remaps(&mut self, element: &Element) {
        match (autoremap(element), element.attribute("_autoremap")) {
            (Ok(true), _) => return,
            (Err(why), Some(attribute)) => {
                let message = format!("cannot read `{}` as `_autoremap`: {why}", attribute.value);
                return self
                    .findings
                    .push(Diagnostic::error("bad-literal", message).at(&attribute.value_span));
            }
            _ => {}
        }
        let ports =
            self.document.subtree_model(&element.id).into_iter().flat_map(|model| &model.ports);
        for port in ports.filter(|port| port.default.as_ref().is_none_or(String::is_empty)) {
            if element.attribute(&port.name).is_none() {
                let message = format!(
                    "the model of `{}` has a port `{}` that is not given here",
                    element.id, port.name
                );
                self.findings
                    .push(Diagnostic::warning("model-mismatch", message).at(&element.span));
            }
        }
    }

    /// From its attributes, and then from the defaults in its model.
    pub(super) fn remapping(&self, element: &Element) -> Remapping {
        let inherits = autoremap(element).unwrap_or(false);
        let given = element.attributes.iter().filter(|attribute| is_port(attribute));
        let model = (!inherits).then(|| self.document.subtree_model(&element.id)).flatten();
        let defaults = model.into_iter().flat_map(|model| &model.ports).filter_map(|port| {
            let default = port.default.as_ref().filter(|default| !default.is_empty())?;
            element.attribute(&port.name).is_none().then_some((&port.name, default))
        });
        let texts = given.map(|attribute| (&attribute.name, &attribute.value)).chain(defaults);
        let names = texts.map(|(name, text)| {
            let key = key_in(text, name).map(|key| Remap::Key(key.to_owned()));
            (name.as_str().into(), key.unwrap_or_else(|| Remap::Literal(text.clone())))
        });
        Remapping { inherits, names: names.collect() }
    }
}
