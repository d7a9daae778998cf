//! Where a bit-field is in the bytes that hold it.

/// The bits are counted from the lowest of the first byte.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Bits {
    pub start: u8,
    /// From 1 to the width of its type.
    pub width: u8,
    /// How many bytes an access may touch. They hold nothing but this bit-field and its neighbours,
    /// which no other thread may write at the same time.
    pub bytes: u8,
    pub is_signed: bool,
}

impl Bits {
    /// Its bits among those of the bytes.
    pub fn mask(self) -> u128 {
        ((1 << self.width) - 1) << self.start
    }

    /// The value, extended to 64 bits. `storage` starts with the bytes.
    pub(crate) fn read(self, storage: &[u8]) -> u64 {
        let (value, unused) = ((self.load(storage) >> self.start) as u64, 64 - self.width);
        match self.is_signed {
            true => ((value << unused) as i64 >> unused) as u64,
            false => value << unused >> unused,
        }
    }

    pub(crate) fn write(self, storage: &mut [u8], value: u64) {
        let all = self.load(storage) & !self.mask() | u128::from(value) << self.start & self.mask();
        let len = usize::from(self.bytes);
        storage[..len].copy_from_slice(&all.to_le_bytes()[..len]);
    }

    fn load(self, storage: &[u8]) -> u128 {
        storage[..self.bytes.into()].iter().rev().fold(0, |all, &byte| all << 8 | u128::from(byte))
    }
}
