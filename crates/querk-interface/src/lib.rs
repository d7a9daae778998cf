//! What a host must know about a SPIR-V module in order to launch its kernels.
//!
//! [`Interface::read`] is the one reader, for modules of both flavours and from any compiler.
//! The crate needs neither the optimiser nor the legaliser, so a program that only runs modules
//! does not link them.
//!
//! This crate is internal to querk, and its API may change in any release.

pub mod binary;
mod demands;
mod images;
pub mod reflection;
pub mod signature;

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use spirv::{Capability, Op};

use crate::binary::{Error, Header, Version};
pub use crate::demands::{Demands, VulkanFeature};
pub use crate::images::ImageUse;
use crate::images::ImageUses;
pub use crate::reflection::Reflection;
use crate::reflection::{Binding, ReflectionReader};
use crate::signature::{SignatureReader, Signatures};

pub struct Interface {
    pub version: Version,
    /// As numbers, since a module may have one that is newer than our grammar.
    pub capabilities: Vec<u32>,
    pub extensions: Vec<String>,
    /// The id of each entry point's function, by its name.
    pub entry_points: BTreeMap<String, u32>,
    /// A module for OpenCL has no reflection of its own, so its signatures are restated here.
    /// A shader has none either, and gives the empty default.
    pub reflection: Reflection,
    /// Only a module for OpenCL has these.
    pub signatures: Option<Signatures>,
    pub demands: Demands,
    images: ImageUses,
}

impl Interface {
    /// Any words give an interface or an error, never a panic. The module is not validated.
    pub fn read(words: &[u32]) -> Result<Interface, Error> {
        let mut interface = Interface {
            version: Header::parse(words)?.version,
            capabilities: Vec::new(),
            extensions: Vec::new(),
            entry_points: BTreeMap::new(),
            reflection: Reflection::default(),
            signatures: None,
            demands: Demands::default(),
            images: ImageUses::default(),
        };
        let mut reflection = ReflectionReader::default();
        let mut signatures = is_for_opencl(words).then(SignatureReader::default);
        for instruction in binary::instructions(words)? {
            let instruction = instruction?;
            let mut operands = instruction.reader();
            match instruction.op() {
                Some(Op::Capability) => interface.capabilities.push(operands.word()?),
                Some(Op::Extension) => interface.extensions.push(operands.string()?),
                Some(Op::EntryPoint) => {
                    let (_model, function) = (operands.word()?, operands.word()?);
                    interface.entry_points.insert(operands.string()?, function);
                }
                _ => {}
            }
            match &mut signatures {
                Some(signatures) => signatures.record(&instruction)?,
                None => reflection.record(&instruction)?,
            }
            interface.images.record(&instruction);
            interface.demands.record(&instruction);
        }
        interface.signatures = signatures.map(SignatureReader::finish);
        interface.reflection = match &interface.signatures {
            Some(signatures) => signatures.as_reflection(),
            None => reflection.finish(),
        };
        Ok(interface)
    }

    /// The binding of each sampler of a kernel for Vulkan, with that of each image that it samples.
    pub fn sampling_of(&self, kernel: &str) -> BTreeSet<(Binding, Binding)> {
        self.entry_points
            .get(kernel)
            .map(|&entry| self.images.sampling_from(entry))
            .unwrap_or_default()
    }

    /// The types of the images that a kernel touches, which reflection does not give.
    pub fn images_of(&self, kernel: &str) -> BTreeMap<Binding, ImageUse> {
        let mut signatures = self.signatures.iter().flat_map(|it| &it.kernels);
        match (signatures.find(|it| it.name == kernel), self.entry_points.get(kernel)) {
            (Some(signature), _) => signature.images(),
            (None, Some(&entry)) => self.images.reached_from(entry),
            (None, None) => BTreeMap::new(),
        }
    }
}

/// The kernels and their arguments, as `querk compile --emit reflection` prints them.
impl fmt::Display for Interface {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.signatures {
            Some(signatures) => signatures.fmt(f),
            None => self.reflection.fmt(f),
        }
    }
}

/// Whether the module is of the Kernel flavour. This looks only at its first few instructions.
pub fn is_for_opencl(words: &[u32]) -> bool {
    let instructions = binary::instructions(words).into_iter().flatten().map_while(Result::ok);
    let mut capabilities = instructions.take_while(|it| it.op() == Some(Op::Capability));
    capabilities.any(|it| it.operands == [Capability::Kernel as u32])
}
