//! The data sets of an experiment: found and hashed for the plan, and read only when a job needs them.

use std::collections::HashMap;
use std::sync::{Arc, OnceLock};

use lemon_core::data::{Dataset, FeatureScheme, ReadOptions, Reader, Source};
use lemon_core::spec::Node;
use lemon_core::{Error, Result, files};

use super::layers::Change;
use super::spec::check_fields;
use crate::catalog::{self, Catalog, Remote};

/// A data set as the spec lists it: `"BBBP"`, or `(data: "mine.csv", name: .., read: .., seeds: .., set: ..)`.
pub(super) struct Listing {
    pub name: String,
    /// What the catalog is asked for.
    address: String,
    /// Where it is written.
    pub place: Node,
    pub options: ReadOptions,
    pub seeds: Option<Node>,
    pub own: Vec<Change>,
}

/// One data set, read one way.
pub(super) struct Data {
    pub name: String,
    /// A hash of the bytes and of how they are read.
    pub key: String,
    /// `None` if it has yet to be downloaded.
    pub source: Option<Source>,
    pub options: ReadOptions,
    labelled: bool,
    /// What its name tells before it is downloaded.
    published_tu: bool,
    scheme: OnceLock<Result<Option<FeatureScheme>, String>>,
    loaded: OnceLock<Result<Dataset, String>>,
}

/// Finds each data set once, however many cells name it.
pub(super) struct Shelf {
    catalog: Catalog,
    download: bool,
    sources: HashMap<String, Option<(Source, String)>>,
    data: HashMap<(String, String), Arc<Data>>,
}

impl Listing {
    /// `read` holds the experiment's options, on which the listing's own are laid.
    pub fn read(node: &Node, read: Option<&Node>) -> Result<Self> {
        check_fields(node.fields().unwrap_or_default(), &["data", "name", "read", "seeds", "set"])?;
        let place = node.get("data").unwrap_or(node).clone();
        let written =
            place.text().ok_or_else(|| place.error(r#"expected a name, a path or `(data: "path")`"#))?;
        let beside = place.resolve(&written);
        let is_path = beside.is_file()
            || written.contains(['/', '\\', '.'])
            || beside.join(format!("{written}_A.txt")).exists();
        let options = [read, node.get("read")].into_iter().flatten().cloned().reduce(|mut under, over| {
            under.merge(over);
            under
        });
        Ok(Self {
            name: node.get("name").map_or_else(|| Ok(written.clone()), Node::deserialize)?,
            address: if is_path { beside.to_string_lossy().into_owned() } else { written },
            place,
            options: options.as_ref().map(Node::deserialize).transpose()?.unwrap_or_default(),
            seeds: node.get("seeds").cloned(),
            own: Change::all(node.get("set"))?,
        })
    }
}

impl Shelf {
    /// Without `download`, a published set that is not here is planned for all the same.
    pub fn new(catalog: &Catalog, download: bool) -> Self {
        let remote = if download { catalog.remote.clone() } else { Remote::Offline };
        Self {
            catalog: Catalog { remote, ..catalog.clone() },
            download,
            sources: HashMap::new(),
            data: HashMap::new(),
        }
    }

    /// The set in `listing`, read with `scheme` if that is given.
    pub fn get(
        &mut self,
        listing: &Listing,
        scheme: Option<&FeatureScheme>,
        labelled: bool,
    ) -> Result<Arc<Data>> {
        let found = self.find(&listing.address).map_err(|error| listing.place.error(error))?;
        // Insisting on the scheme that the options give anyway would read the same set a second time.
        let ReadOptions { features, strip_salts, .. } = listing.options;
        let scheme = scheme.filter(|&scheme| *scheme != FeatureScheme::Molecules { features, strip_salts });
        let mut options = ReadOptions { scheme: scheme.cloned(), ..listing.options.clone() };
        if !labelled {
            (options.targets, options.task, options.positive) = Default::default();
        }
        let contents = found.as_ref().map_or(&listing.address, |(_, fingerprint)| fingerprint);
        let key = files::fingerprint(serde_json::json!([contents, options, scheme]).to_string().as_bytes());
        let (name, source) = (listing.name.clone(), found.map(|(source, _)| source));
        let entry = self.data.entry((format!("{key} {labelled}"), name.clone()));
        Ok(entry
            .or_insert_with(|| {
                let (published_tu, (scheme, loaded)) =
                    (catalog::is_published_tu(&listing.address), Default::default());
                Arc::new(Data { name, key, source, options, labelled, published_tu, scheme, loaded })
            })
            .clone())
    }

    fn find(&mut self, address: &str) -> Result<Option<(Source, String)>> {
        if !self.sources.contains_key(address) {
            let found = match self.catalog.locate(address) {
                Err(_) if !self.download && catalog::is_published(address) => None,
                source => {
                    // A set's name brings its targets and its split, which its path does not.
                    let source = source?;
                    let (fingerprint, hints) = (source.fingerprint()?, source.hints());
                    let fingerprint = format!("{fingerprint} {:?} {}", hints.targets, hints.benchmark);
                    Some((source, fingerprint))
                }
            };
            self.sources.insert(address.to_owned(), found);
        }
        Ok(self.sources[address].clone())
    }
}

impl Data {
    /// Opens it to read the first rows, if it is here.
    pub fn reader(&self) -> Result<Option<Reader>> {
        self.source.as_ref().map(|source| Reader::open(source, &self.options)).transpose()
    }

    /// How its rows become graphs, if it is here.
    pub fn scheme(&self) -> Result<Option<&FeatureScheme>> {
        let read = || self.reader().map(|reader| reader.map(|reader| reader.scheme().clone()));
        let scheme = self.scheme.get_or_init(|| read().map_err(|error| error.to_string()));
        scheme.as_ref().map(Option::as_ref).map_err(Error::unsuitable)
    }

    /// Whether it holds molecules, and not the graphs of a TUDataset.
    pub fn has_molecules(&self) -> Result<bool> {
        Ok(self.scheme()?.map_or(!self.published_tu, |scheme| scheme.molecule_features().is_some()))
    }

    /// The whole set, which is read on the first call.
    pub fn load(&self) -> Result<&Dataset> {
        let read = || {
            let source =
                self.source.as_ref().ok_or_else(|| Error::data(&self.name, "it is not downloaded"))?;
            if self.labelled {
                Dataset::labelled(source, &self.options)
            } else {
                Dataset::unlabelled(source, &self.options)
            }
        };
        self.loaded
            .get_or_init(|| read().map_err(|error| error.to_string()))
            .as_ref()
            .map_err(Error::unsuitable)
    }
}
