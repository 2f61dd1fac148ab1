//! Output files that appear whole or not at all.

use std::io::{self, BufWriter, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

use crate::{Error, Result};

/// A file that replaces `path` on [`commit`](Self::commit), and leaves no trace if dropped before.
pub struct AtomicFile {
    path: PathBuf,
    draft: BufWriter<NamedTempFile>,
}

impl AtomicFile {
    /// Starts the file, making its folder if need be.
    pub fn create(path: &Path) -> Result<Self> {
        if path.is_dir() {
            return Err(Error::io(path)(io::Error::other("this is a folder; give a file name")));
        }
        let folder = path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."));
        std::fs::create_dir_all(folder).map_err(Error::io(folder))?;
        // `File::create_new` honours the umask, where a plain temporary file would stay private.
        let draft = tempfile::Builder::new()
            .prefix(".lemon-")
            .make_in(folder, |draft| std::fs::File::create_new(draft))
            .map_err(Error::io(path))?;
        Ok(Self { path: path.to_owned(), draft: BufWriter::new(draft) })
    }

    /// Puts the finished file in place.
    pub fn commit(self) -> Result<()> {
        let finish = || {
            let draft = self.draft.into_inner()?;
            draft.as_file().sync_all()?;
            draft.persist(&self.path)?;
            Ok(())
        };
        finish().map_err(Error::io(&self.path))
    }
}

impl Write for AtomicFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.draft.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.draft.flush()
    }
}

impl Seek for AtomicFile {
    fn seek(&mut self, position: SeekFrom) -> io::Result<u64> {
        self.draft.seek(position)
    }
}

/// Replaces `path` with `bytes` in one step.
pub fn write(path: &Path, bytes: impl AsRef<[u8]>) -> Result<()> {
    let mut file = AtomicFile::create(path)?;
    file.write_all(bytes.as_ref()).map_err(Error::io(path))?;
    file.commit()
}

/// Fails now if `output` cannot be written later, or is one of `inputs`.
pub fn check_output<'a>(output: &Path, inputs: impl IntoIterator<Item = &'a Path>) -> Result<()> {
    if let Ok(existing) = output.canonicalize()
        && inputs.into_iter().any(|input| input.canonicalize().is_ok_and(|input| input == existing))
    {
        return Err(Error::io(output)(io::Error::other("this is also an input; write to another file")));
    }
    AtomicFile::create(output).map(drop)
}

/// A 32-digit hash that identifies `bytes`.
pub fn fingerprint(bytes: &[u8]) -> String {
    format!("{:032x}", xxhash_rust::xxh3::xxh3_128(bytes))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_unfinished_file_leaves_the_old_one() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("out");
        write(&path, "old").unwrap();
        AtomicFile::create(&path).unwrap().write_all(b"new").unwrap();
        assert_eq!(std::fs::read_to_string(&path).unwrap(), "old");
        assert_eq!(std::fs::read_dir(folder.path()).unwrap().count(), 1);
    }

    #[test]
    fn an_input_is_refused_as_output_under_any_spelling() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("in.csv");
        write(&path, "").unwrap();
        let error = check_output(&folder.path().join("./in.csv"), [path.as_path()]).unwrap_err();
        assert!(error.to_string().contains("also an input"));
    }
}
