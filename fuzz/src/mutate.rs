//! A change to bytes seldom gets past a parser, so most changes are to words and lines.

use fastrand::Rng;

/// Numbers at the edges of types and limits.
const EDGES: [&str; 10] = [
    "0",
    "1",
    "-1",
    "3",
    "64",
    "65536",
    "2147483647",
    "4294967295",
    "9223372036854775807",
    "18446744073709551615",
];

/// For `fuzz_mutator!`.
pub fn mutate_text(data: &mut [u8], size: usize, max_size: usize, seed: u32) -> usize {
    let mut rng = Rng::with_seed(seed.into());
    let text = &data[..size];
    let mutant = match rng.u32(..10) {
        _ if size == 0 => None,
        0..4 => replace_word(text, &mut rng),
        4 => Some(rearrange(text.split_inclusive(|it| b";{}\n".contains(it)).collect(), &mut rng)),
        5 => Some(rearrange(words(text), &mut rng)),
        _ => None,
    };
    let Some(mutant) = mutant.filter(|it| it.len() <= max_size) else {
        return libfuzzer_sys::fuzzer_mutate(data, size, max_size);
    };
    data[..mutant.len()].copy_from_slice(&mutant);
    mutant.len()
}

/// The same for SPIR-V, where most changes are to operands and whole instructions.
pub fn mutate_module(data: &mut [u8], size: usize, max_size: usize, seed: u32) -> usize {
    const HEADER_BYTES: usize = 20;
    let mut rng = Rng::with_seed(seed.into());
    let (header, body) = data[..size].split_at(HEADER_BYTES.min(size));
    let instructions = instructions(body);
    let mutant = match rng.u32(..10) {
        _ if instructions.is_empty() => None,
        0..6 => replace_operand(&instructions, &mut rng),
        6..8 => Some(rearrange(instructions, &mut rng)),
        _ => None,
    };
    let Some(mutant) = mutant.map(|it| [header, &it].concat()).filter(|it| it.len() <= max_size)
    else {
        return libfuzzer_sys::fuzzer_mutate(data, size, max_size);
    };
    data[..mutant.len()].copy_from_slice(&mutant);
    mutant.len()
}

/// Up to the first one that has an impossible length.
fn instructions(mut body: &[u8]) -> Vec<&[u8]> {
    let mut instructions = Vec::new();
    while let [_, _, low, high, ..] = *body
        && let words @ 1.. = usize::from(u16::from_le_bytes([low, high]))
        && let Some(instruction) = body.split_off(..words * 4)
    {
        instructions.push(instruction);
    }
    instructions
}

/// Puts in a number at an edge, or the word at the same position of another instruction, which is
/// likely to be of the same kind.
fn replace_operand(instructions: &[&[u8]], rng: &mut Rng) -> Option<Vec<u8>> {
    let place = rng.usize(..instructions.len());
    let mut changed = instructions[place].to_vec();
    let offset = 4 * rng.choice(1..changed.len() / 4)?;
    let edge = rng.choice(EDGES)?.parse::<i128>().ok()?.to_le_bytes();
    let others: Vec<_> = instructions.iter().filter_map(|it| it.get(offset..offset + 4)).collect();
    let word = if rng.u32(..4) == 0 { &edge[..4] } else { rng.choice(others)? };
    changed[offset..offset + 4].copy_from_slice(word);
    Some([instructions[..place].concat(), changed, instructions[place + 1..].concat()].concat())
}

fn is_in_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
}

/// Names and numbers, and each other byte by itself.
fn words(text: &[u8]) -> Vec<&[u8]> {
    text.chunk_by(|&left, &right| is_in_word(left) && is_in_word(right)).collect()
}

/// Puts a name for a name, a number for a number, or a sign for a sign.
fn replace_word(text: &[u8], rng: &mut Rng) -> Option<Vec<u8>> {
    let kind = |word: &[u8]| (is_in_word(word[0]), word[0].is_ascii_digit());
    let mut words = words(text);
    let visible = (0..words.len()).filter(|&it| !words[it][0].is_ascii_whitespace());
    let visible: Vec<usize> = visible.collect();
    let place = *rng.choice(&visible)?;
    let alike = visible.iter().map(|&it| words[it]).filter(|it| kind(it) == kind(words[place]));
    words[place] = match words[place][0].is_ascii_digit() && rng.bool() {
        true => rng.choice(EDGES)?.as_bytes(),
        false => rng.choice(alike.collect::<Vec<_>>())?,
    };
    Some(words.concat())
}

/// Deletes, copies or moves a few neighbouring pieces.
fn rearrange(mut pieces: Vec<&[u8]>, rng: &mut Rng) -> Vec<u8> {
    let start = rng.usize(..pieces.len());
    let range = start..pieces.len().min(start + rng.usize(1..4));
    let taken: Vec<&[u8]> = match rng.u32(..3) {
        0 => pieces[range].to_vec(),
        1 => pieces.drain(range).collect(),
        _ => {
            pieces.drain(range);
            Vec::new()
        }
    };
    let place = rng.usize(..=pieces.len());
    pieces.splice(place..place, taken);
    pieces.concat()
}
