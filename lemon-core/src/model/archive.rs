//! Named tensors and a header in one safetensors file.

use std::collections::BTreeMap;
use std::io::Read;
use std::path::Path;

use half::f16;
use half::slice::HalfFloatSliceExt;
use safetensors::tensor::{Dtype, SafeTensors, TensorView};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::Xxh3;

use crate::tensor::{Device, Tensor};
use crate::{Error, Result};

/// The version of the files that this program writes.
pub const FORMAT_VERSION: u32 = 1;
/// The whole header is one metadata entry, since safetensors writes several in a random order.
const KEY: &str = "lemon";

#[derive(Serialize, Deserialize)]
struct Envelope {
    format_version: u32,
    #[serde(default)]
    checksum: String,
    #[serde(flatten)]
    header: serde_json::Value,
}

/// How a file holds weights.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Storage {
    /// In float32.
    Exact,
    /// In float16, but for single rows, which are small and hold statistics of any size.
    Half,
}

impl Storage {
    fn encode(self, tensor: &Tensor) -> (Dtype, Vec<u8>) {
        let values = tensor.to_vec();
        if self == Self::Half && tensor.rows() > 1 {
            let halves: Vec<_> = values.iter().copied().map(f16::from_f32).collect();
            if halves.iter().all(|half| half.is_finite()) {
                return (Dtype::F16, halves.into_iter().flat_map(f16::to_le_bytes).collect());
            }
        }
        (Dtype::F32, values.into_iter().flat_map(f32::to_le_bytes).collect())
    }
}

fn decode(view: &TensorView<'_>) -> Vec<f32> {
    if view.dtype() == Dtype::F16 {
        let halves: Vec<_> =
            view.data().as_chunks().0.iter().map(|&bytes| f16::from_le_bytes(bytes)).collect();
        return halves.to_f32_vec();
    }
    view.data().as_chunks().0.iter().map(|&bytes| f32::from_le_bytes(bytes)).collect()
}

/// Lists of integers by name, for what is too long for the header.
pub type Lists = BTreeMap<String, Vec<u64>>;

pub fn pack<'a>(
    header: &impl Serialize,
    tensors: impl Iterator<Item = (String, &'a Tensor)>,
    lists: &Lists,
    storage: Storage,
) -> Result<Vec<u8>> {
    let tensors = tensors.map(|(name, tensor)| {
        let (dtype, bytes) = storage.encode(tensor);
        (name, dtype, tensor.shape().to_vec(), bytes)
    });
    let lists = lists.iter().filter(|(_, list)| !list.is_empty()).map(|(name, list)| {
        (
            name.clone(),
            Dtype::U64,
            vec![list.len()],
            list.iter().flat_map(|word| word.to_le_bytes()).collect(),
        )
    });
    let entries: Vec<_> = tensors.chain(lists).collect();
    let mut views = BTreeMap::new();
    for (name, dtype, shape, bytes) in &entries {
        views.insert(name.clone(), TensorView::new(*dtype, shape.clone(), bytes).map_err(Error::unsuitable)?);
    }
    let header = serde_json::to_value(header).map_err(Error::unsuitable)?;
    let envelope = Envelope { format_version: FORMAT_VERSION, checksum: checksum(&header, &views), header };
    let metadata = [(KEY.to_owned(), serde_json::to_string(&envelope).map_err(Error::unsuitable)?)];
    safetensors::serialize(views, Some(metadata.into())).map_err(Error::unsuitable)
}

/// `path` names the bytes in errors.
pub fn unpack<H: DeserializeOwned>(
    bytes: &[u8],
    path: &Path,
    device: &Device,
) -> Result<(H, BTreeMap<String, Tensor>, Lists)> {
    let refuse = |message: String| Error::Model { path: path.to_owned(), message };
    let damaged =
        |cause: &dyn std::fmt::Display| refuse(format!("not a lemon model file, or a damaged one ({cause})"));
    let (_, layout) = SafeTensors::read_metadata(bytes).map_err(|error| damaged(&error))?;
    let text = layout
        .metadata()
        .as_ref()
        .and_then(|entries| entries.get(KEY))
        .ok_or_else(|| damaged(&"no header"))?;
    let envelope: Envelope = serde_json::from_str(text).map_err(|error| damaged(&error))?;
    if envelope.format_version > FORMAT_VERSION {
        let version = envelope.format_version;
        return Err(refuse(format!(
            "it has format {version}, and this lemon reads up to {FORMAT_VERSION}; upgrade lemon"
        )));
    }
    let views =
        SafeTensors::deserialize(bytes).map_err(|error| damaged(&error))?.tensors().into_iter().collect();
    if checksum(&envelope.header, &views) != envelope.checksum {
        return Err(damaged(&"it does not match its checksum"));
    }
    let tensor = |(name, view): (String, TensorView<'_>)| {
        let shape = view.shape().try_into().map_err(|_| damaged(&"a tensor is not a matrix"))?;
        Ok((name, device.tensor(shape, decode(&view))?))
    };
    let header = serde_json::from_value(envelope.header).map_err(|error| damaged(&error))?;
    let list = |(name, view): (String, TensorView<'_>)| {
        (name, view.data().as_chunks().0.iter().map(|&bytes| u64::from_le_bytes(bytes)).collect())
    };
    let (lists, tensors): (Vec<_>, Vec<_>) =
        views.into_iter().partition(|(_, view)| view.dtype() == Dtype::U64);
    Ok((
        header,
        tensors.into_iter().map(tensor).collect::<Result<_>>()?,
        lists.into_iter().map(list).collect(),
    ))
}

/// Refuses to let a model replace a file that is none, such as a table named by mistake.
pub fn check_replaceable(path: &Path) -> Result<()> {
    let mut start = Vec::new();
    let read = std::fs::File::open(path).and_then(|file| file.take(9).read_to_end(&mut start));
    // A safetensors file starts with the 64-bit length of its JSON header.
    if read.is_ok() && !matches!(start[..], [] | [_, _, _, _, 0, 0, 0, 0, b'{']) {
        let message =
            "this file is not a model, so it is not replaced; choose another name, or remove it".into();
        return Err(Error::Model { path: path.to_owned(), message });
    }
    Ok(())
}

fn checksum(header: &serde_json::Value, views: &BTreeMap<String, TensorView<'_>>) -> String {
    let mut hasher = Xxh3::new();
    hasher.update(header.to_string().as_bytes());
    for (name, view) in views {
        hasher.update(name.as_bytes());
        hasher.update(view.data());
    }
    format!("{:032x}", hasher.digest128())
}
