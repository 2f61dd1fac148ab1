//! Loss plugins, one per file.

mod contrast;
mod local;
mod nt_xent;
mod supervised;
#[cfg(test)]
mod tests;

pub use contrast::{Heads, mean_log_ratio};
pub use local::{LocalContrast, Reduction};
pub use nt_xent::NtXent;
pub use supervised::Supervised;
