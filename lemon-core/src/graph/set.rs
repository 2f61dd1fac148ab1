use std::io::{Read, Write};

use itertools::Itertools;
use xxhash_rust::xxh3::Xxh3;

use super::{Features, Graph, Schema};
use crate::{Error, Ragged, Result};

/// Node count, then the labels and attributes of the nodes and of the edges, then the edges' ends.
type Packed = (usize, [(Vec<u32>, Vec<f32>); 2], Vec<u32>);

/// Many graphs of one schema, packed to about a byte per label so that millions fit in memory.
#[derive(Clone, Debug, PartialEq)]
pub struct GraphSet {
    schema: Schema,
    packed: Ragged<u8>,
}

impl GraphSet {
    /// An empty set.
    pub fn new(schema: Schema) -> Self {
        Self { schema, packed: Ragged::default() }
    }

    /// A set of these graphs, which must be at least one and share their schema.
    pub fn from_graphs(graphs: &[Graph]) -> Result<Self> {
        let first = graphs.first().ok_or_else(|| Error::unsuitable("there are no graphs"))?;
        let mut set = Self::new(first.schema());
        graphs.iter().try_for_each(|graph| set.push(graph))?;
        Ok(set)
    }

    /// The columns of every graph here.
    pub fn schema(&self) -> &Schema {
        &self.schema
    }

    /// The number of graphs.
    pub fn len(&self) -> usize {
        self.packed.len()
    }

    /// Whether there are no graphs.
    pub fn is_empty(&self) -> bool {
        self.packed.is_empty()
    }

    /// Adds a graph. Its origins are not kept.
    pub fn push(&mut self, graph: &Graph) -> Result<()> {
        if graph.schema() != self.schema {
            return Err(Error::Graph("its columns differ from those of the set".into()));
        }
        let graph = graph.plain();
        let tables = [&graph.nodes, &graph.links].map(|table| (&table.labels, &table.attributes));
        let bytes = postcard::to_stdvec(&(graph.node_count(), tables, graph.members.items()));
        self.packed.push(bytes.map_err(|error| Error::Graph(error.to_string()))?);
        Ok(())
    }

    /// Graph `index`, as a source graph.
    ///
    /// # Panics
    /// If `index` is out of range.
    pub fn get(&self, index: usize) -> Graph {
        self.unpack(&self.packed[index]).expect("the set packed this graph itself")
    }

    /// The graphs in order.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = Graph> {
        (0..self.len()).map(|index| self.get(index))
    }

    /// The graphs at `indices`, in that order.
    #[must_use]
    pub fn select(&self, indices: impl IntoIterator<Item = usize>) -> Self {
        let packed = indices.into_iter().map(|index| self.packed[index].iter().copied()).collect();
        Self { schema: self.schema.clone(), packed }
    }

    /// A hash of the schema and of every graph.
    pub fn fingerprint(&self) -> String {
        format!("{:032x}", self.checksum())
    }

    /// Writes the graphs, without their schema, for [`read`](Self::read).
    pub fn write(&self, mut out: impl Write) -> std::io::Result<()> {
        out.write_all(&(self.len() as u64).to_le_bytes())?;
        for graph in self.packed.iter() {
            out.write_all(&(graph.len() as u64).to_le_bytes())?;
            out.write_all(graph)?;
        }
        out.write_all(&self.checksum().to_le_bytes())
    }

    /// Reads what [`write`](Self::write) wrote. Damage, or another schema, is an error.
    pub fn read(schema: Schema, mut input: impl Read) -> std::io::Result<Self> {
        fn bytes<const N: usize>(input: &mut impl Read) -> std::io::Result<[u8; N]> {
            let mut bytes = [0; N];
            input.read_exact(&mut bytes).map(|()| bytes)
        }
        let (mut set, mut graph) = (Self::new(schema), Vec::new());
        for _ in 0..u64::from_le_bytes(bytes(&mut input)?) {
            let length = u64::from_le_bytes(bytes(&mut input)?);
            input.by_ref().take(length).read_to_end(&mut graph)?;
            set.packed.push(graph.drain(..));
        }
        if u128::from_le_bytes(bytes(&mut input)?) != set.checksum() {
            return Err(std::io::Error::other("the graphs do not match their checksum"));
        }
        Ok(set)
    }

    fn checksum(&self) -> u128 {
        let mut hasher = Xxh3::new();
        hasher.update(&postcard::to_stdvec(&self.schema).expect("a schema is plain numbers"));
        hasher.update(self.packed.items());
        hasher.digest128()
    }

    fn unpack(&self, bytes: &[u8]) -> Option<Graph> {
        let (node_count, [nodes, edges], ends): Packed = postcard::from_bytes(bytes).ok()?;
        let graph = Graph {
            nodes: Features::new(&self.schema.nodes, node_count, nodes.0, nodes.1).ok()?,
            links: Features::new(&self.schema.edges, ends.len() / 2, edges.0, edges.1).ok()?,
            members: ends.into_iter().tuples().map(|(u, v)| [u, v]).collect(),
            node_origins: Vec::new(),
            link_origins: Vec::new(),
        };
        Some(graph.into_source())
    }
}
