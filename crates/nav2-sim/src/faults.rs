//! The failures that a scenario asks for.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU16, AtomicU32};

#[derive(Default)]
pub(crate) struct Fault {
    code: AtomicU16,
    /// How many more goals fail, once a number was given.
    left: AtomicU32,
    is_counted: std::sync::atomic::AtomicBool,
}

impl Fault {
    /// The error code of the next goal or request, if that is to fail.
    pub(crate) fn take(&self) -> Option<u16> {
        let code = self.code.load(Relaxed);
        let fails = match self.is_counted.load(Relaxed) {
            true => self.left.try_update(Relaxed, Relaxed, |left| left.checked_sub(1)).is_ok(),
            false => code != 0,
        };
        fails.then_some(code)
    }
}

#[derive(Default)]
pub(crate) struct Faults(BTreeMap<&'static str, Arc<Fault>>);

pub(crate) fn is_setting(name: &str) -> bool {
    name.ends_with(".error_code") || name.ends_with(".failures")
}

impl Faults {
    pub(crate) fn add(&mut self, server: &'static str) -> Arc<Fault> {
        self.0.entry(server).or_default().clone()
    }

    pub(crate) fn set(&self, name: &str, value: f64) -> Result<(), String> {
        let (server, what) = name.rsplit_once('.').unwrap_or((name, ""));
        let fault = self.0.get(server).ok_or_else(|| {
            let known: Vec<_> = self.0.keys().copied().collect();
            format!("there is no server `{server}`; there are {}", known.join(", "))
        })?;
        let number = value as u16;
        if f64::from(number) != value {
            return Err(format!("`{name}` takes a whole number from 0 to 65535"));
        }
        match what {
            "error_code" => fault.code.store(number, Relaxed),
            "failures" => {
                fault.left.store(number.into(), Relaxed);
                fault.is_counted.store(true, Relaxed);
            }
            _ => return Err(format!("expected `{server}.error_code` or `{server}.failures`")),
        }
        Ok(())
    }
}
