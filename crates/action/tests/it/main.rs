//! BT actions and performers, on virtual time and an in-process bus.

mod auction;
mod bt_action;
mod lifecycle;
mod monitoring;
mod rig;
mod user_reports;
