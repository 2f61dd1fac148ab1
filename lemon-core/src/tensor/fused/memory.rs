//! A step frees and asks again for hundreds of megabytes. Reusing them is far quicker than
//! having the system take the pages back and clear them.

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// mimalloc's `mi_option_purge_delay`, which the bindings do not name.
const PURGE_DELAY: libmimalloc_sys::mi_option_t = 15;
/// Its default of one second is about one step.
const KEEP_MILLISECONDS: std::ffi::c_long = 30_000;

pub fn keep_freed_memory() {
    // SAFETY: the call stores one integer in a static table, whose index it checks.
    unsafe { libmimalloc_sys::mi_option_set(PURGE_DELAY, KEEP_MILLISECONDS) }
}
