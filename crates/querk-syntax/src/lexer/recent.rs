//! A cache of names that keeps most of a text's words away from the interner's lock.

use std::borrow::Cow;

use crate::name::{Name, sym};

const MAX_SLOTS: usize = 1024;
const TEXT_BYTES_PER_SLOT: usize = 16;

/// Direct-mapped. A key is the spelling itself, of 16 bytes at most.
pub(super) struct RecentNames(Vec<([u64; 2], Name)>);

/// By a spelling's length.
static MASKS: [u128; 17] = {
    let (mut masks, mut len) = ([0; 17], 1);
    while len <= 16 {
        masks[len] = u128::MAX >> (8 * (16 - len));
        len += 1;
    }
    masks
};

impl RecentNames {
    pub(super) fn for_text(len: usize) -> RecentNames {
        let slots = (len / TEXT_BYTES_PER_SLOT).min(MAX_SLOTS).next_power_of_two();
        // No UTF-8 has such bytes.
        RecentNames(vec![([u64::MAX; 2], sym::EMPTY); slots])
    }

    /// The name of the `len` bytes at `start`.
    #[inline(always)]
    pub(super) fn get(&mut self, text: &str, start: usize, len: usize) -> Name {
        let Some((&window, mask)) = text.as_bytes()[start..].first_chunk().zip(MASKS.get(len))
        else {
            return intern(text, start, len);
        };
        let spelling = u128::from_le_bytes(window) & mask;
        let key = [spelling as u64, (spelling >> 64) as u64];
        // Only a product's top bits depend on every byte.
        let hash = key[0].wrapping_add(key[1] << 1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let position = (hash >> (64 - MAX_SLOTS.ilog2())) as usize & (self.0.len() - 1);
        let slot = &mut self.0[position];
        if slot.0 != key {
            *slot = (key, intern(text, start, len));
        }
        slot.1
    }
}

#[inline(never)]
fn intern(text: &str, start: usize, len: usize) -> Name {
    Name::new(&shortened(&text[start..start + len]))
}

/// A decimal float without the digits that cannot change its value. Spellings are interned for
/// good, so a key held down in an editor would otherwise leave ever longer ones behind.
fn shortened(token: &str) -> Cow<'_, str> {
    /// Every `double`, and every midpoint between two, has at most this many decimal places.
    const PLACES: usize = 1075;
    let is_digits = |text: &str| text.bytes().all(|byte| byte.is_ascii_digit());
    if token.len() > PLACES
        && let Some((whole, rest)) = token.split_once('.')
        && let suffix = rest.trim_start_matches(|c: char| c.is_ascii_digit())
        && let Some((kept, dropped)) = rest[..rest.len() - suffix.len()].split_at_checked(PLACES)
        && is_digits(whole)
        && !suffix.starts_with(['e', 'E'])
    {
        let sticky = if dropped.bytes().all(|digit| digit == b'0') { "" } else { "1" };
        return format!("{whole}.{kept}{sticky}{suffix}").into();
    }
    token.into()
}
