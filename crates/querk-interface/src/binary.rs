//! The physical layout of a module: words, a header, and instructions.
//!
//! Any input gives a value or an [`Error`] that names the word at fault, never a panic.

use std::fmt;

use spirv::Op;

/// The number of words before the first instruction.
pub const HEADER_WORDS: usize = 5;

/// What is wrong with a module, and where.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("invalid SPIR-V at word {offset}: {message}")]
pub struct Error {
    /// Counted in words from the start of the module.
    pub offset: usize,
    pub message: String,
}

impl Error {
    pub fn new(offset: usize, message: impl Into<String>) -> Self {
        Self { offset, message: message.into() }
    }
}

/// Reads a file's bytes as words, in the byte order that its magic number shows.
pub fn words_from_bytes(bytes: &[u8]) -> Result<Vec<u32>, Error> {
    let (chunks, rest) = bytes.as_chunks::<4>();
    let big_endian = chunks.first() == Some(&spirv::MAGIC_NUMBER.to_be_bytes());
    let decode = if big_endian { u32::from_be_bytes } else { u32::from_le_bytes };
    let words: Vec<u32> = chunks.iter().copied().map(decode).collect();
    Header::parse(&words)?;
    if !rest.is_empty() {
        return Err(Error::new(words.len(), "the file ends in the middle of a word"));
    }
    Ok(words)
}

/// The little-endian bytes of a module.
pub fn bytes_from_words(words: &[u32]) -> Vec<u8> {
    words.iter().map(|word| word.to_le_bytes()).collect::<Vec<_>>().into_flattened()
}

/// Appends an instruction. The operands start with the result type and the result, if it has them.
#[inline]
pub fn push(words: &mut Vec<u32>, op: Op, operands: &[u32]) {
    words.push((operands.len() as u32 + 1) << 16 | op as u32);
    words.extend_from_slice(operands);
}

/// The operands that spell a text, which at least one zero byte ends.
pub fn string(text: &str) -> Vec<u32> {
    let mut bytes = text.as_bytes().to_vec();
    bytes.resize((bytes.len() + 1).next_multiple_of(4), 0);
    bytes.as_chunks().0.iter().copied().map(u32::from_le_bytes).collect()
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Version {
    pub major: u8,
    pub minor: u8,
}

impl Version {
    /// As a module's header has it.
    pub fn word(self) -> u32 {
        u32::from(self.major) << 16 | u32::from(self.minor) << 8
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.major, self.minor)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Header {
    pub version: Version,
    pub generator: u32,
    /// Every id is below this.
    pub bound: u32,
    pub schema: u32,
}

impl Header {
    pub fn parse(words: &[u32]) -> Result<Self, Error> {
        if words.first() != Some(&spirv::MAGIC_NUMBER) {
            return Err(Error::new(0, "the SPIR-V magic number is missing"));
        }
        let Some(&[_, version, generator, bound, schema]) = words.first_chunk::<HEADER_WORDS>()
        else {
            return Err(Error::new(words.len(), "the module ends inside its header"));
        };
        let [_, major, minor, _] = version.to_be_bytes();
        Ok(Self { version: Version { major, minor }, generator, bound, schema })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Instruction<'a> {
    /// The position of the instruction's first word in the module.
    pub offset: usize,
    pub opcode: u16,
    /// The words after the first, with the result type and result id if there are any.
    pub operands: &'a [u32],
}

impl<'a> Instruction<'a> {
    /// `None` for an opcode that is newer than our grammar.
    pub fn op(&self) -> Option<Op> {
        Op::from_u32(self.opcode.into())
    }

    pub fn error(&self, message: impl Into<String>) -> Error {
        Error::new(self.offset, message)
    }

    /// A cursor at the first operand.
    pub fn reader(&self) -> Operands<'a> {
        Operands { offset: self.offset, rest: self.operands }
    }
}

/// A cursor over the operands of one instruction.
#[derive(Clone, Debug)]
pub struct Operands<'a> {
    offset: usize,
    rest: &'a [u32],
}

impl<'a> Operands<'a> {
    pub fn is_empty(&self) -> bool {
        self.rest.is_empty()
    }

    /// The words that have not been read yet.
    pub fn rest(&self) -> &'a [u32] {
        self.rest
    }

    /// An error at this cursor's instruction.
    pub fn error(&self, message: impl Into<String>) -> Error {
        Error::new(self.offset, message)
    }

    pub fn word(&mut self) -> Result<u32, Error> {
        let word = self.rest.split_off_first().copied();
        word.ok_or_else(|| self.error("the instruction lacks an operand"))
    }

    /// Steps over a string, and gives its words. The last holds the terminating zero.
    pub fn string_words(&mut self) -> Result<&'a [u32], Error> {
        let last = self.rest.iter().position(|word| word.to_le_bytes().contains(&0));
        let last = last.ok_or_else(|| self.error("a string has no terminating zero"))?;
        let (words, rest) = self.rest.split_at(last + 1);
        self.rest = rest;
        Ok(words)
    }

    pub fn string(&mut self) -> Result<String, Error> {
        let bytes = bytes_from_words(self.string_words()?);
        let text = bytes.split(|&byte| byte == 0).next().unwrap_or_default();
        Ok(String::from_utf8_lossy(text).into_owned())
    }
}

/// Checks the header and returns the module's instructions in order.
pub fn instructions(words: &[u32]) -> Result<Instructions<'_>, Error> {
    Header::parse(words)?;
    Ok(Instructions { words, offset: HEADER_WORDS })
}

/// Ends after its first error, since the next instruction's position is then unknown.
#[derive(Clone, Debug)]
pub struct Instructions<'a> {
    words: &'a [u32],
    offset: usize,
}

impl<'a> Iterator for Instructions<'a> {
    type Item = Result<Instruction<'a>, Error>;

    fn next(&mut self) -> Option<Self::Item> {
        let offset = self.offset;
        let first = *self.words.get(offset)?;
        let length = (first >> 16) as usize;
        let Some(operands) = self.words.get(offset + 1..offset + length) else {
            self.offset = self.words.len();
            let message = match length {
                0 => "an instruction has a length of zero",
                _ => "an instruction runs past the end of the module",
            };
            return Some(Err(Error::new(offset, message)));
        };
        self.offset += length;
        Some(Ok(Instruction { offset, opcode: first as u16, operands }))
    }
}
