//! Two leaves that log what happens to them.

use std::sync::{Arc, Mutex};

use tickwood::{Context, Definition, Input, Leaf, Ports, Registry, Result, Status, Value};

#[derive(Clone, Default)]
pub(crate) struct Log(Arc<Mutex<Vec<String>>>);

impl Log {
    fn push(&self, line: String) {
        self.0.lock().unwrap().push(line);
    }

    pub(crate) fn take(&self) -> Vec<String> {
        std::mem::take(&mut self.0.lock().unwrap())
    }
}

#[derive(Ports)]
struct PlanPorts {
    plan: Input<String>,
}

/// `<Leaf plan="SRF"/>` returns those statuses in turn, and then repeats the last.
struct Planned(PlanPorts, usize, Log);

impl Leaf for Planned {
    fn tick(&mut self, cx: &mut Context) -> Result<Status> {
        if cx.status() != Status::Running {
            self.2.push(format!("start {}", cx.node().name()));
        }
        let plan = self.0.plan.get(cx)?.as_bytes();
        self.1 += 1;
        Ok(match plan[self.1.min(plan.len()) - 1] {
            b'S' => Status::Success,
            b'F' => Status::Failure,
            _ => Status::Running,
        })
    }

    fn halt(&mut self, cx: &mut Context) -> Result<()> {
        self.2.push(format!("halt {}", cx.node().name()));
        Ok(())
    }
}

#[derive(Ports)]
struct ReadPorts {
    v: Input<Value>,
}

/// `<Read v="…"/>` logs its port, and fails if it cannot read it.
struct Read(ReadPorts, Log);

impl Leaf for Read {
    fn tick(&mut self, cx: &mut Context) -> Result<Status> {
        let Ok(value) = self.0.v.get(cx) else { return Ok(Status::Failure) };
        self.1.push(format!("read {value}"));
        Ok(Status::Success)
    }

    fn halt(&mut self, _: &mut Context) -> Result<()> {
        Ok(())
    }
}

pub(crate) fn registry() -> (Registry, Log) {
    let (mut registry, log) = (Registry::new(), Log::default());
    let (a, b) = (log.clone(), log.clone());
    let planned = move |setup: &mut tickwood::Setup| Planned(PlanPorts::bind(setup), 0, a.clone());
    registry.add("Leaf", Definition::leaf(PlanPorts::ports(), planned));
    let read = move |setup: &mut tickwood::Setup| Read(ReadPorts::bind(setup), b.clone());
    registry.add("Read", Definition::leaf(ReadPorts::ports(), read));
    (registry, log)
}
