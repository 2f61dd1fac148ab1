//! Whole methods, through the library.

mod golden;
mod methods;
mod plugins;
mod training;

use lemon::spec::{Method, Setting};
use lemon::tensor::{Device, DeviceChoice};

/// A built-in method with some settings changed.
fn method(name: &str, settings: &[&str]) -> Method {
    let settings: Vec<Setting> = settings.iter().map(|text| text.parse().unwrap()).collect();
    lemon::METHODS.method(name, &settings).unwrap()
}

/// The fused CPU, and the device that `LEMON_TEST_DEVICE` names (by default the portable form).
fn devices() -> [Device; 2] {
    let other =
        std::env::var("LEMON_TEST_DEVICE").map_or(DeviceChoice::Portable, |name| name.parse().unwrap());
    [Device::cpu(), other.open().unwrap()]
}
