//! Output files that appear whole or not at all.

use std::fs::File;
use std::io::{self, BufWriter, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use crate::{Error, Result};

/// A file that replaces `path` on [`commit`](Self::commit). Until then it has no name, so even a
/// killed process leaves no trace of it.
pub struct AtomicFile {
    path: PathBuf,
    draft: BufWriter<File>,
}

impl AtomicFile {
    /// Starts the file, making its folder if need be.
    pub fn create(path: &Path) -> Result<Self> {
        let draft = tempfile::tempfile_in(folder_for(path)?).map_err(Error::io(path))?;
        Ok(Self { path: path.to_owned(), draft: BufWriter::new(draft) })
    }

    /// Puts the finished file in place.
    pub fn commit(self) -> Result<()> {
        replace(&self.path, |file| {
            let mut draft = self.draft.into_inner()?;
            draft.rewind()?;
            io::copy(&mut draft, file).map(drop)
        })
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
    replace(path, |file| file.write_all(bytes.as_ref()))
}

fn replace(path: &Path, fill: impl FnOnce(&mut File) -> io::Result<()>) -> Result<()> {
    let folder = folder_for(path)?;
    let write = || {
        // `File::create_new` honours the umask, where a plain temporary file would stay private.
        let mut file =
            tempfile::Builder::new().prefix(".lemon-").make_in(folder, |path| File::create_new(path))?;
        fill(file.as_file_mut())?;
        file.as_file().sync_all()?;
        file.persist(path)?;
        Ok(())
    };
    write().map_err(Error::io(path))
}

/// Makes the folder that `path` will be in, unless `path` is something that no file should replace.
fn folder_for(path: &Path) -> Result<&Path> {
    let names_a_folder =
        path.file_name().is_none() || path.to_string_lossy().ends_with(std::path::is_separator);
    if names_a_folder
        || path.starts_with("/dev/stdout")
        || path.metadata().is_ok_and(|found| !found.is_file())
    {
        return Err(Error::io(path)(io::Error::other("this is a folder or a device; give a file name")));
    }
    let folder = path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."));
    std::fs::create_dir_all(folder).map_err(Error::io(folder))?;
    Ok(folder)
}

/// Fails now if `output` cannot be written later, or is one of `inputs` or the file on standard input.
pub fn check_output<'a>(output: &Path, inputs: impl IntoIterator<Item = &'a Path>) -> Result<()> {
    let mut inputs = inputs.into_iter().chain([Path::new("/dev/stdin")]);
    if let Ok(existing) = output.canonicalize()
        && existing.is_file()
        && inputs.any(|input| input.canonicalize().is_ok_and(|input| input == existing))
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
        let mut unfinished = AtomicFile::create(&path).unwrap();
        unfinished.write_all(b"new").unwrap();
        assert_eq!(std::fs::read_to_string(&path).unwrap(), "old");
        assert_eq!(std::fs::read_dir(folder.path()).unwrap().count(), 1);
        unfinished.commit().unwrap();
        assert_eq!(std::fs::read_to_string(&path).unwrap(), "new");
    }

    #[test]
    fn only_a_file_can_be_replaced() {
        let folder = tempfile::tempdir().unwrap();
        for path in [folder.path().to_owned(), folder.path().join("new/")] {
            assert!(check_output(&path, []).unwrap_err().to_string().contains("give a file name"));
        }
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
