//! The memory that a kernel reaches through an address within an argument: a texture's texels, and
//! what a struct's pointers point at.

use std::borrow::Cow;

use crate::{Arg, Result};

/// `B` is a driver's buffer.
pub(crate) struct Indirect<B> {
    pub(crate) buffers: Vec<B>,
    /// For each pointer of each struct, a position in `buffers`.
    members: Vec<usize>,
}

/// Puts bytes on the device, and gives their buffer and its address.
type Upload<'a, B> = &'a mut dyn FnMut(&[u8]) -> Result<(B, u64)>;

impl<B> Indirect<B> {
    /// Also gives the arguments with the addresses filled in, as plain values and buffers.
    pub(crate) fn upload<'a>(
        args: &'a [Arg],
        upload: Upload<'_, B>,
    ) -> Result<(Self, Cow<'a, [Arg]>)> {
        let (mut this, mut plain) = (Self { buffers: vec![], members: vec![] }, Cow::from(args));
        for (position, arg) in args.iter().enumerate() {
            match arg {
                Arg::Texture(_) => {
                    plain.to_mut()[position] = Arg::Buffer(this.pointee(arg, upload)?.into());
                }
                Arg::Record { bytes, pointers } => {
                    let mut bytes = bytes.clone();
                    for (offset, target) in pointers {
                        let pointee = this.pointee(target, upload)?;
                        this.members.push(this.buffers.len());
                        let address = this.add(&pointee, upload)?;
                        bytes[*offset..][..8].copy_from_slice(&address.to_le_bytes());
                    }
                    plain.to_mut()[position] = Arg::Value(bytes);
                }
                _ => {}
            }
        }
        Ok((this, plain))
    }

    fn pointee<'a>(&mut self, target: &'a Arg, upload: Upload<'_, B>) -> Result<Cow<'a, [u8]>> {
        let Arg::Texture(texture) = target else {
            return Ok(target.memory().unwrap_or_default().into());
        };
        // Texels are read in whole words.
        let mut texels = texture.image.bytes.clone();
        texels.resize(texels.len().next_multiple_of(4), 0);
        Ok(texture.descriptor(self.add(&texels, upload)?).into())
    }

    fn add(&mut self, bytes: &[u8], upload: Upload<'_, B>) -> Result<u64> {
        let (buffer, address) = upload(bytes)?;
        self.buffers.push(buffer);
        Ok(address)
    }

    /// What each pointer of each struct points at, with the place in `args` for its contents.
    pub(crate) fn members<'a>(
        &'a self,
        args: &'a mut [Arg],
    ) -> impl Iterator<Item = (&'a B, &'a mut [u8])> {
        let pointers = args.iter_mut().flat_map(|arg| match arg {
            Arg::Record { pointers, .. } => pointers.as_mut_slice(),
            _ => &mut [],
        });
        let members = self.members.iter().zip(pointers);
        members.filter_map(|(&buffer, (_, target))| {
            Some((&self.buffers[buffer], target.memory_mut()?))
        })
    }
}
