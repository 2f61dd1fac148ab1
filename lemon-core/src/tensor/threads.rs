//! Lets GPU tensors move between threads, as models and batches do.

/// A dfdx tensor or device. Nothing else may be put in it.
#[derive(Clone, Debug)]
pub struct AnyThread<T>(pub T);

// SAFETY: in dfdx's tensors and devices, only the CUDA device's second stream is not `Send`. It is
// a driver handle, which CUDA accepts from any thread that has the context bound, and cudarc binds
// the context in each call and each drop.
unsafe impl<T> Send for AnyThread<T> {}
// SAFETY: as above, and the driver serialises calls on one stream. dfdx switches cuBLAS between its
// streams only in backward passes, and each training run opens a device of its own.
unsafe impl<T> Sync for AnyThread<T> {}
