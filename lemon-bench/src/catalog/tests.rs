use std::io::{BufRead, BufReader, Cursor, Write};
use std::net::TcpListener;
use std::thread::JoinHandle;

use itertools::Itertools;
use lemon_core::data::{Dataset, ReadOptions, TaskKind};
use tempfile::TempDir;

use super::*;

/// A table with FreeSolv's columns.
fn freesolv(rows: usize) -> String {
    format!("iupac,smiles,expt,calc\n{}", (0..rows).map(|row| format!("x,CCO,{row}.5,0\n")).join(""))
}

fn reply(status: &str, body: &[u8]) -> Vec<u8> {
    [format!("HTTP/1.1 {status}\r\nContent-Length: {}\r\n\r\n", body.len()).as_bytes(), body].concat()
}

/// A catalog whose mirror is a loopback server that answers one request, and returns its first line.
fn serving(reply: Vec<u8>) -> (Catalog, TempDir, JoinHandle<String>) {
    let (listener, folder) = (TcpListener::bind("127.0.0.1:0").unwrap(), tempfile::tempdir().unwrap());
    let remote = Remote::Mirror(format!("http://{}", listener.local_addr().unwrap()));
    let server = std::thread::spawn(move || {
        let (mut stream, _) = listener.accept().unwrap();
        let mut request = BufReader::new(&stream).lines().map(Result::unwrap);
        let first = request.next().unwrap();
        request.find(String::is_empty);
        stream.write_all(&reply).unwrap();
        first
    });
    (Catalog { data: None, downloads: Some(folder.path().join("cache")), remote }, folder, server)
}

fn files_under(folder: &Path) -> usize {
    let count = |path: PathBuf| if path.is_dir() { files_under(&path) } else { 1 };
    std::fs::read_dir(folder).unwrap().map(|entry| count(entry.unwrap().path())).sum()
}

#[test]
fn a_set_is_downloaded_once() {
    let (catalog, _folder, server) = serving(reply("200 OK", freesolv(642).as_bytes()));
    let first = catalog.locate("freesolv").unwrap();
    assert_eq!(server.join().unwrap(), "GET /moleculenet/SAMPL.csv HTTP/1.1");
    let again = Catalog { remote: Remote::Offline, ..catalog }.locate("sampl").unwrap();
    assert_eq!((again.name(), again.path()), ("FreeSolv", first.path()));
    let targets = Dataset::labelled(&again, &ReadOptions::default()).unwrap().targets.unwrap();
    assert_eq!((targets.len(), targets.tasks()[0].name.as_str()), (642, "expt"));
}

#[test]
fn a_bad_download_leaves_nothing_and_says_what_to_do() {
    let whole = reply("200 OK", freesolv(642).as_bytes());
    let mut escaping = zip::ZipWriter::new(Cursor::new(Vec::new()));
    escaping.start_file("../../T_A.txt", zip::write::SimpleFileOptions::default()).unwrap();
    for (name, reply, cause) in [
        ("FreeSolv", whole[..whole.len() - 3].to_vec(), "the download failed"),
        ("FreeSolv", reply("404 Not Found", b"gone"), "404"),
        ("FreeSolv", reply("200 OK", b"<html><body>Please sign in</body></html>"), "not this set"),
        ("FreeSolv", reply("200 OK", freesolv(600).as_bytes()), "600 rows"),
        ("tu:T", reply("200 OK", b"<html><body>Please sign in</body></html>"), "not this set"),
        ("tu:T", reply("200 OK", escaping.finish().unwrap().get_ref()), "outside its folder"),
    ] {
        let (catalog, folder, server) = serving(reply);
        let message = catalog.locate(name).unwrap_err().to_string();
        assert!(message.contains(cause) && message.contains("save it as"), "{message}");
        assert_eq!(files_under(folder.path()), 0);
        server.join().unwrap();
    }
}

#[test]
fn a_local_copy_is_checked_by_its_contents() {
    let folder = tempfile::tempdir().unwrap();
    let catalog = Catalog { data: Some(folder.path().into()), downloads: None, remote: Remote::Offline };
    lemon_core::files::write(&folder.path().join("moleculenet/sampl.csv"), freesolv(5)).unwrap();
    lemon_core::files::write(&folder.path().join("moleculenet/tox21.csv"), "smiles,a\nC,1\n").unwrap();
    let fault =
        |name| Dataset::labelled(&catalog.locate(name).unwrap(), &ReadOptions::default()).unwrap_err();
    assert!(fault("FreeSolv").to_string().contains("5 rows, but the published set has 642"));
    assert!(fault("Tox21").to_string().contains("1 tasks, but the published set has 12"));
    assert!(catalog.locate("tu:../x").unwrap_err().to_string().contains("no such file"));
}

#[test]
fn the_synthetic_set_has_many_scaffolds_and_both_classes() {
    let options = ReadOptions { targets: vec!["active".into(), "score".into()], ..ReadOptions::default() };
    let data = Dataset::labelled(&synthetic(), &options).unwrap();
    let targets = data.targets.as_ref().unwrap();
    assert_eq!((data.len(), data.identities().iter().unique().count()), (600, 600));
    assert!(data.scaffold_groups().unwrap().iter().unique().count() > 200);
    assert!((240..360).contains(&targets.column(0).filter(|label| label.exact() == Some(1.0)).count()));
    assert_eq!(targets.tasks()[1].kind, TaskKind::Regression);
}
