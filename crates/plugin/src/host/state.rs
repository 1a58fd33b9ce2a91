//! What a plugin's node keeps in a checkpoint.

use std::ffi::{CString, c_void};
use std::ptr;

use tickwood::{Json, State};

use crate::abi::{self, StateHooks};

/// Saves or restores `node`, and tells whether it keeps anything.
///
/// # Safety
/// `node` is the state of a node that `hooks` serve.
pub(super) unsafe fn list(
    hooks: StateHooks,
    node: *mut c_void,
    state: &mut State,
) -> Result<bool, String> {
    // SAFETY: passed on to the caller.
    let saved = if state.is_restoring() { Ok(None) } else { unsafe { save(hooks, node) } };
    let mut is_kept = matches!(saved, Ok(Some(_)));
    state.field(&mut is_kept);
    let mut json =
        saved.map_err(|why| format!("its state cannot be saved: {why}"))?.unwrap_or_default();
    if is_kept {
        state.value(&mut json);
    }
    if let Some(restore) = hooks.restore.filter(|_| is_kept && state.is_restoring()) {
        // JSON spells a zero byte as an escape.
        let text = CString::new(json.to_string()).unwrap_or_default();
        // SAFETY: passed on to the caller, and the text outlives the call.
        if let Some(why) = unsafe { abi::text(restore(node, text.as_ptr())) } {
            return Err(format!("its state cannot be restored: {why}"));
        }
    }
    Ok(is_kept)
}

unsafe fn save(hooks: StateHooks, node: *mut c_void) -> Result<Option<Json>, String> {
    let Some(save) = hooks.save else { return Ok(None) };
    let mut json = ptr::null();
    // SAFETY: the header's promises about the hook and its texts.
    let text =
        unsafe { abi::text(save(node, &mut json)).map_or_else(|| Ok(abi::text(json)), Err) }?;
    text.map(|text| text.parse().map_err(|why| format!("its JSON is broken: {why}"))).transpose()
}
