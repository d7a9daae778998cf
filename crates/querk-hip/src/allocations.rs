//! What each pointer of the program points into.

use std::collections::BTreeMap;

use parking_lot::RwLock;
use querk_runtime::Buffer;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Device,
    /// The program has the host's pointer to it. Kernels may know it by another.
    Pinned,
    Managed,
    /// A module's variables, which the program cannot free.
    Variables,
    /// A `__managed__` variable, which the host can use even after a reset.
    ManagedVariable,
}

/// A pointer's place in an allocation.
pub(crate) struct Found {
    pub(crate) kind: Kind,
    pub(crate) buffer: Buffer,
    pub(crate) offset: u64,
}

impl Found {
    pub(crate) fn device_address(&self) -> u64 {
        address_of(&self.buffer) + self.offset
    }
}

pub(crate) fn address_of(buffer: &Buffer) -> u64 {
    buffer.address().expect("the device was chosen for having addresses")
}

type ByStart = RwLock<BTreeMap<u64, (Kind, Buffer)>>;

/// A GPU's addresses are unrelated to the host's and may be the same numbers, so there is a table
/// for each.
#[derive(Default)]
pub(crate) struct Allocations {
    on_device: ByStart,
    pinned: ByStart,
    /// The size of each range of its own memory that the program has registered.
    pub(crate) registered: RwLock<BTreeMap<u64, u64>>,
}

impl Allocations {
    /// Gives the pointer that the program will have.
    pub(crate) fn add(&self, kind: Kind, buffer: Buffer) -> u64 {
        let address = address_of(&buffer);
        self.on_device.write().insert(address, (kind, buffer.clone()));
        let Some(start) = (kind == Kind::Pinned).then(|| buffer.host_pointer()).flatten() else {
            return address;
        };
        let start = start.as_ptr().expose_provenance() as u64;
        self.pinned.write().insert(start, (kind, buffer));
        start
    }

    pub(crate) fn remove(&self, buffer: &Buffer) {
        let removed = self.on_device.write().remove(&address_of(buffer));
        if let Some((Kind::Pinned, _)) = removed
            && let Some(start) = buffer.host_pointer()
        {
            self.pinned.write().remove(&(start.addr().get() as u64));
        }
    }

    /// By the address that kernels use.
    pub(crate) fn on_device(&self, address: u64) -> Option<Found> {
        find(&self.on_device, address)
    }

    /// By the address that the host uses.
    pub(crate) fn pinned(&self, address: u64) -> Option<Found> {
        find(&self.pinned, address)
    }

    /// For a pointer of which the program does not say whose it is.
    pub(crate) fn any(&self, address: u64) -> Option<Found> {
        self.on_device(address).or_else(|| self.pinned(address))
    }

    pub(crate) fn device_bytes(&self) -> u64 {
        let all = self.on_device.read();
        all.values().filter(|(kind, _)| *kind != Kind::Pinned).map(|(_, it)| it.size()).sum()
    }

    pub(crate) fn clear(&self) {
        self.on_device.write().retain(|_, (kind, _)| *kind == Kind::ManagedVariable);
        self.pinned.write().clear();
        self.registered.write().clear();
    }
}

fn find(table: &ByStart, address: u64) -> Option<Found> {
    let table = table.read();
    let (start, (kind, buffer)) = table.range(..=address).next_back()?;
    let offset = address - start;
    (offset < buffer.size()).then(|| Found { kind: *kind, buffer: buffer.clone(), offset })
}
