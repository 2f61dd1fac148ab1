//! The crate that `lemon new-plugin` writes.

use std::path::Path;

use lemon_core::{Error, Result, files};

const MANIFEST: &str = include_str!("../Cargo.toml");
/// The lock file gives the new crate the versions that lemon was tested with.
const FILES: [(&str, &str); 5] = [
    ("src/main.rs", include_str!("../template/src/main.rs")),
    ("src/leaf_drop.rs", include_str!("../template/src/leaf_drop.rs")),
    ("compare.ron", include_str!("../template/compare.ron")),
    ("Cargo.lock", include_str!("../Cargo.lock")),
    (".gitignore", "/target\n/runs\n"),
];

/// Writes a plugin crate into `folder`, which must be new or empty. `lemon` is the path or git URL of lemon's source.
///
/// Returns the dependency as the manifest has it.
pub fn write(folder: &Path, lemon: Option<&str>) -> Result<String> {
    let (name, dependency) = (crate_name(folder)?, dependency(lemon.unwrap_or(env!("CARGO_MANIFEST_DIR")))?);
    if folder.exists() && folder.read_dir().map_err(Error::io(folder))?.next().is_some() {
        return Err(Error::unsuitable(format!("{} is not empty; name a new folder", folder.display())));
    }
    files::write(&folder.join("Cargo.toml"), manifest(&name, &dependency))?;
    FILES.iter().try_for_each(|(name, text)| files::write(&folder.join(name), text))?;
    Ok(dependency)
}

fn crate_name(folder: &Path) -> Result<String> {
    let folder = std::path::absolute(folder).map_err(Error::io(folder))?;
    let name = folder.file_name().unwrap_or_default().to_string_lossy().into_owned();
    let valid = name.starts_with(|first: char| first.is_ascii_alphabetic())
        && name.chars().all(|letter| letter.is_ascii_alphanumeric() || "-_".contains(letter));
    let in_cargo_folders = ["build", "deps", "examples", "incremental"].contains(&&*name);
    let taken = in_cargo_folders || FILES[3].1.contains(&format!("name = \"{name}\""));
    match (valid, taken) {
        (true, false) => Ok(name),
        (true, true) => Err(Error::unsuitable(format!("the crate name `{name}` is taken; try `my-{name}`"))),
        (false, _) => Err(Error::unsuitable(format!(
            "`{name}` cannot name a crate; start with a letter, and use only letters, digits, - and _"
        ))),
    }
}

/// The inside of the TOML table that says where lemon is. A JSON string is also a TOML string.
fn dependency(source: &str) -> Result<String> {
    if source.contains("://") {
        return Ok(format!("git = {}", serde_json::json!(source)));
    }
    if !Path::new(source).join("lemon-core/Cargo.toml").is_file() {
        let advice =
            "give --lemon the folder of a checkout, or a git URL that starts with https:// or ssh://";
        return Err(Error::unsuitable(format!("lemon's source is not in {source}; {advice}")));
    }
    let path = std::path::absolute(source).map_err(Error::io(source))?;
    Ok(format!("path = {}", serde_json::json!(path.to_string_lossy())))
}

fn manifest(name: &str, dependency: &str) -> String {
    // Cargo reads profiles only from the top crate, and without them training is many times slower.
    let profiles =
        MANIFEST.find("[profile.").map_or("", |start| &MANIFEST[start..]).replace("lemon-examples", name);
    format!(
        r#"[package]
name = "{name}"
version = "0.1.0"
edition = "2024"

[workspace]

[features]
cuda = ["lemon/cuda"]

[dependencies]
lemon = {{ {dependency} }}
serde = "1"

# lemon's own profiles, which optimise the dependencies even for tests.
{profiles}"#
    )
}
