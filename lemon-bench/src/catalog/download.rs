//! Fetches a set into the cache, where it appears only once it is whole and has been checked.

use std::io::{self, Read, Write};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use lemon_core::data::{ReadOptions, Reader};
use lemon_core::progress::{Progress, note};
use lemon_core::{Error, Result};
use ureq::tls::TlsConfig;

use super::sets::Set;
use super::{Catalog, Remote};

const MAX_DOWNLOAD: u64 = 2 << 30;

pub(super) fn fetch(catalog: &Catalog, set: &Set) -> Result<PathBuf> {
    let folder = catalog.downloads.as_ref().map(|root| root.join(set.folder));
    let url = match &catalog.remote {
        Remote::Mirror(base) => format!("{}/{}/{}", base.trim_end_matches('/'), set.folder, set.file),
        Remote::Publishers | Remote::Offline => set.url.clone(),
    };
    let failed = |why: String| {
        let root = catalog.data.as_ref().or(catalog.downloads.as_ref());
        let place = root.map_or("$LEMON_DATA".into(), PathBuf::clone).join(set.folder).join(&set.file);
        Error::data(&set.name, format!("{why}. Fetch {url} yourself and save it as {}", place.display()))
    };
    if catalog.remote == Remote::Offline {
        return Err(failed("there is no copy here, and LEMON_OFFLINE forbids a download".into()));
    }
    let folder = folder.ok_or_else(|| failed("there is no cache folder to download into".into()))?;
    std::fs::create_dir_all(&folder).map_err(Error::io(&folder))?;
    let mut draft = tempfile::Builder::new()
        .prefix(".lemon-")
        .make_in(&folder, |path| std::fs::File::create_new(path))
        .map_err(Error::io(&folder))?;
    note(format_args!("downloading {} from {url}", set.name));
    copy(&url, &set.name, &mut draft).map_err(|error| failed(format!("the download failed ({error})")))?;
    Reader::open(&set.source(draft.path()), &ReadOptions::default())
        .and_then(Reader::count_rows)
        .map_err(|error| failed(format!("what the server sent is not this set ({error})")))?;
    let path = folder.join(&set.file);
    draft.as_file().sync_all().and_then(|()| Ok(draft.persist(&path)?)).map_err(Error::io(&path))?;
    Ok(path)
}

fn copy(url: &str, name: &str, out: &mut impl Write) -> io::Result<()> {
    #[allow(deprecated, reason = "ring builds without CMake, and public data needs no post-quantum secrecy")]
    let ring = Arc::new(rustls::crypto::ring::default_provider());
    let mut config = ureq::Agent::config_builder()
        .tls_config(TlsConfig::builder().unversioned_rustls_crypto_provider(ring).build())
        .timeout_resolve(Some(Duration::from_secs(20)))
        .timeout_connect(Some(Duration::from_secs(20)))
        .timeout_recv_response(Some(Duration::from_secs(3600)))
        .timeout_recv_body(Some(Duration::from_secs(3600)));
    // A proxy cannot reach a mirror on this machine.
    if url
        .parse::<ureq::http::Uri>()
        .is_ok_and(|uri| matches!(uri.host(), Some("127.0.0.1" | "localhost" | "[::1]")))
    {
        config = config.proxy(None);
    }
    let mut response = config.build().new_agent().get(url).call().map_err(ureq::Error::into_io)?;
    let bar = Progress::new(format!("downloading {name}"), response.body().content_length());
    let mut body = response.body_mut().with_config().limit(MAX_DOWNLOAD).reader();
    let mut buffer = vec![0; 1 << 16];
    loop {
        match body.read(&mut buffer)? {
            0 => return Ok(()),
            count => out.write_all(&buffer[..count]).map(|()| bar.advance(count as u64))?,
        }
    }
}
