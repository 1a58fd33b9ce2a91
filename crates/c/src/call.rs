//! What every function shares: errors, panics, texts and owned handles.

use std::borrow::Cow;
use std::cell::RefCell;
use std::ffi::{CStr, CString, c_char, c_void};
use std::panic::{AssertUnwindSafe, catch_unwind};

pub(crate) type Fallible<T = ()> = Result<T, Box<dyn std::error::Error>>;

thread_local! {
    static ERROR: RefCell<CString> = RefCell::default();
    static ANSWER: RefCell<CString> = RefCell::default();
}

/// A text of the caller's, which lasts for the call.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub(crate) struct Text(*const c_char);

impl Text {
    pub(crate) fn optional(&self) -> Option<Cow<'_, str>> {
        // SAFETY: only callers make one, and the header demands a zero byte at its end.
        (!self.0.is_null()).then(|| unsafe { CStr::from_ptr(self.0) }.to_string_lossy())
    }

    pub(crate) fn get(&self) -> Cow<'_, str> {
        self.optional().unwrap_or_default()
    }
}

/// What a callback gets back.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub(crate) struct User(*mut c_void);

// SAFETY: it is only handed back to callbacks, which the header lets any thread call.
unsafe impl Send for User {}
// SAFETY: as above.
unsafe impl Sync for User {}

impl User {
    pub(crate) const NONE: Self = Self(std::ptr::null_mut());
}

pub(crate) fn c_string(text: &str) -> CString {
    CString::new(text.replace('\0', "\\0")).unwrap_or_default()
}

/// Gives zero, false or null after an error or a panic.
#[inline]
pub(crate) fn guarded<T: Default>(work: impl FnOnce() -> Fallible<T>) -> T {
    let result = catch_unwind(AssertUnwindSafe(work));
    result.unwrap_or_else(|_| Err("tickwood has panicked".into())).unwrap_or_else(|error| {
        // Destructors of static objects call in after the thread's storage is gone.
        let _ = ERROR.try_with(|slot| slot.replace(c_string(&error.to_string())));
        T::default()
    })
}

#[inline]
pub(crate) fn succeeds(work: impl FnOnce() -> Fallible) -> bool {
    guarded(|| work().map(|()| true))
}

pub(crate) fn makes<T>(work: impl FnOnce() -> Fallible<T>) -> Option<Box<T>> {
    guarded(|| Ok(Some(Box::new(work()?))))
}

pub(crate) fn frees<T>(handle: Option<Box<T>>) {
    succeeds(|| {
        drop(handle);
        Ok(())
    });
}

pub(crate) fn answers<T: ToString>(work: impl FnOnce() -> Fallible<T>) -> *const c_char {
    guarded(|| {
        let text = c_string(&work()?.to_string());
        Ok(ANSWER.try_with(|slot| {
            slot.replace(text);
            slot.borrow().as_ptr()
        })?)
    })
}

#[unsafe(no_mangle)]
extern "C" fn tickwood_error() -> *const c_char {
    ERROR.try_with(|slot| slot.borrow().as_ptr()).unwrap_or(c"the thread is ending".as_ptr())
}
