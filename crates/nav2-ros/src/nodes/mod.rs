//! The nodes that need no server.

mod conditions;
mod gates;
mod goals;
mod paths;
mod pause_resume;
mod table;
mod topics;

pub(crate) use goals::Statuses;
pub(crate) use table::Nodes;

pub(crate) fn add_to(nodes: &mut Nodes) {
    conditions::add_to(nodes);
    gates::add_to(nodes);
    goals::add_to(nodes);
    paths::add_to(nodes);
    pause_resume::add_to(nodes);
    topics::add_to(nodes);
}
