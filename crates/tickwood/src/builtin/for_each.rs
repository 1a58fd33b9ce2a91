//! `ForEach` runs its child once for each item of any list, until the child fails. A child that ends
//! in the tick in which it began gets its next item on the next tick.

use crate::{
    Child, Context, Decorator, Definition, ErrorKind, Input, Output, Port, PortValue, Query,
    Result, State, Status, Value,
};

struct ForEach {
    items: Input<Value>,
    resume: Input<bool>,
    item: Output<Value>,
    index: Output<Value>,
    /// The items as they were at the start.
    list: Vec<Value>,
    place: usize,
    keeps_place: bool,
    was_idle: bool,
}

pub(super) fn definition() -> Definition {
    let ports = vec![
        Port::of::<Input<Value>>("items")
            .parsed_by("list", |text| items(&Value::Text(text.to_owned())).map(Vec::into_value))
            .reading_only(|value| items(value).is_ok())
            .with_description("An entry that holds a list, texts separated by `;`, or JSON."),
        Port::of::<Input<bool>>("resume")
            .with_default("false")
            .with_description("Whether it goes on at the same item after a halt or a failure."),
        Port::of::<Output<Value>>("item").with_description("The current item."),
        Port::of::<Output<Value>>("index").with_description("Its place in the list, from 0."),
    ];
    Definition::decorator(ports, |setup| ForEach {
        items: setup.port("items"),
        resume: setup.port("resume"),
        item: setup.port("item"),
        index: setup.port("index"),
        list: Vec::new(),
        place: 0,
        keeps_place: false,
        was_idle: false,
    })
}

fn items(list: &Value) -> Result<Vec<Value>, String> {
    match list {
        Value::Text(text) if !text.trim_start().starts_with(['[', '{']) => Vec::parse(text),
        _ => match list.query(Query::Items)?.downcast_mut() {
            Some(items) => Ok(std::mem::take(items)),
            None => Err(format!("{} is no list", list.describe())),
        },
    }
}

impl ForEach {
    fn start(&mut self, cx: &Context) -> Result<()> {
        self.keeps_place = *self.resume.get(cx)?;
        let given = self.items.get(cx)?;
        if self.place == 0
            && let Some(list) = given.downcast_ref()
        {
            self.list.clone_from(list);
            return Ok(());
        }
        let list = items(given).map_err(ErrorKind::Invalid);
        let list = list.map_err(|why| crate::Error::from(why).in_port("items"))?;
        // A place means nothing in another list.
        if self.place > 0 && list.to_json() != self.list.to_json() {
            self.place = 0;
        }
        self.list = list;
        Ok(())
    }

    fn stop(&mut self) {
        if !self.keeps_place {
            self.place = 0;
        }
    }
}

impl Decorator for ForEach {
    fn tick(&mut self, child: &mut Child, cx: &mut Context) -> Result<Status> {
        if cx.status() != Status::Running {
            self.start(cx)?;
            cx.mark_running();
        }
        while let Some(item) = self.list.get(self.place) {
            self.was_idle = child.status() != Status::Running;
            if self.was_idle {
                self.item.set(cx, item.clone())?;
                self.index.set(cx, Value::Int(self.place as i64))?;
            }
            let status = child.tick(cx)?;
            if status == Status::Running {
                return Ok(status);
            }
            child.halt(cx)?;
            if status == Status::Failure {
                self.stop();
                return Ok(status);
            }
            self.place += 1;
            if self.was_idle && self.place < self.list.len() {
                cx.wake();
                return Ok(Status::Running);
            }
        }
        self.place = 0;
        Ok(Status::Success)
    }

    fn halt(&mut self, _: &mut Child, _: &mut Context) -> Result<()> {
        self.stop();
        Ok(())
    }

    fn state(&mut self, state: &mut State) {
        state.has_no_locals();
        state.field(&mut self.place);
        state.within_tick(&mut self.was_idle);
        if state.status() == Status::Running || self.place > 0 {
            state.field(&mut self.keeps_place);
            state.value(&mut self.list);
        }
    }
}
