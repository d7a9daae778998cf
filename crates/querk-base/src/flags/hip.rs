//! The flags that only HIP heeds.

use std::path::Path;

use super::Expected;
use crate::{Frontend, LanguageOptions, Textures};

/// These take a value, after `=` or as the next word.
pub(super) const WITH_VALUE: [&str; 5] =
    ["--frontend", "--clang", "--warp-size", "--textures", "--instantiate"];

/// `flag` is one of [`WITH_VALUE`].
pub(super) fn apply_value(
    language: &mut LanguageOptions,
    flag: &str,
    value: &str,
    base_dir: &Path,
) -> Result<(), Expected> {
    match (flag, value) {
        ("--frontend", "native") => language.frontend = Frontend::Native,
        ("--frontend", "clang") => language.frontend = Frontend::Clang,
        ("--frontend", _) => return Err("native or clang"),
        ("--textures", "software") => language.textures = Textures::Software,
        ("--textures", "images") => language.textures = Textures::Images,
        ("--textures", _) => return Err("software or images"),
        ("--warp-size", _) => {
            let is_possible = |size: &u32| size.is_power_of_two() && *size <= 64;
            let size = value.parse().ok().filter(is_possible);
            language.warp_size = size.ok_or("a power of two up to 64")?;
        }
        // A bare name is looked for on PATH.
        ("--clang", _) if !value.contains(std::path::is_separator) => {
            language.clang = Some(value.into())
        }
        ("--clang", _) => language.clang = Some(base_dir.join(value)),
        _ => language.instantiations.push(value.to_owned()),
    }
    Ok(())
}
