//! Performs PDDL actions with behavior trees, as a PlanSys2 performer.

pub mod hub;
