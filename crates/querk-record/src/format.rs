//! What the record's files hold.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

/// All that is known of one source but its text.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct SourceEntry {
    /// The file of a CUDA or HIP source, whose text is not kept.
    pub(crate) file: Option<PathBuf>,
    pub(crate) builds: Vec<Build>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Build {
    /// As querk spells them.
    pub flags: Vec<String>,
    /// The host's current folder, from which relative paths start.
    pub folder: PathBuf,
    /// None for CUDA and HIP, which mean the same on any.
    pub device: Option<Device>,
    /// The name and the text of each header that the host gave along with the source.
    pub headers: Vec<(String, String)>,
    /// The files on disk that the source included.
    pub included: Vec<PathBuf>,
    /// Whether the host asked for each kernel. Empty if it asked for none.
    pub kernels: BTreeMap<String, bool>,
    pub launches: Vec<Launch>,
}

impl Build {
    /// Whether the two were made in the same way, whatever was launched.
    pub(crate) fn is_like(&self, other: &Build) -> bool {
        (&self.flags, &self.folder, &self.headers) == (&other.flags, &other.folder, &other.headers)
    }
}

/// What a source can tell of the device.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub struct Device {
    pub address_bits: u8,
    /// The macros of its extensions and features.
    pub offers: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub struct Launch {
    pub kernel: String,
    pub global_size: [u32; 3],
    pub local_size: [u32; 3],
    pub arguments: Vec<Argument>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Argument {
    Other,
    /// Its bits, with zeros above them.
    Integer(u64),
    /// A buffer, or `local` memory, of this size.
    Bytes(u64),
}

/// Where files stood in the sources when the run ended, which holds however they are edited afterwards.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Places {
    /// A path within the recorded folder is relative to that.
    pub(crate) files: BTreeMap<PathBuf, Vec<Place>>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Place {
    /// The name of its two files, without an extension.
    pub(crate) source: String,
    pub(crate) bytes: Range<usize>,
}
