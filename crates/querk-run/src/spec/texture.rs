//! `texture:SIZE:ORDER:CHANNEL[:MODES][:CONTENTS]`

use super::{image, random, split, split_outputs, usage};
use crate::{AddressMode, Arg, ChannelOrder, ImageKind, Result, Texture};

const ADDRESS_MODES: [(&str, AddressMode); 4] = [
    ("clamp", AddressMode::Clamp),
    ("border", AddressMode::Border),
    ("wrap", AddressMode::Wrap),
    ("mirror", AddressMode::Mirror),
];

pub(super) fn parse(text: &str, seed: u64) -> Result<Texture> {
    if !split_outputs(text)?.1.is_empty() {
        return Err(usage("a texture is only read, so it cannot be an output"));
    }
    let (size, rest) = split(text);
    let (order, rest) = split(rest);
    let (channel, rest) = split(rest);
    let first = rest.split([',', ':']).next().unwrap_or_default();
    let is_word = first.chars().all(char::is_alphabetic) && first.parse::<f64>().is_err();
    let (modes, contents) =
        if is_word && !random::is_requested(rest) { split(rest) } else { ("", rest) };
    let kind = match size.matches('x').count() {
        0 => ImageKind::D1,
        1 => ImageKind::D2,
        _ => ImageKind::D3,
    };
    let image = match image(kind, &[size, order, channel, contents].join(":"), seed)?.arg {
        Arg::Image(image) if image.order != ChannelOrder::Bgra => image,
        _ => return Err(usage("a texture's channels are r, rg or rgba")),
    };
    let address_modes = [AddressMode::Clamp; 3];
    let mut texture = Texture { image, address_modes, linear: false, normalized: false };
    let mut axis = 0;
    for word in modes.split(',').filter(|word| !word.is_empty()) {
        match word {
            "point" | "linear" => texture.linear = word == "linear",
            "normalized" | "unnormalized" => texture.normalized = word == "normalized",
            _ if let Some(&(_, mode)) = ADDRESS_MODES.iter().find(|(name, _)| *name == word) => {
                if axis == kind.coordinates() {
                    return Err(usage("there are more address modes than axes"));
                }
                texture.address_modes[axis..].fill(mode);
                axis += 1;
            }
            _ => {
                return Err(usage(format!(
                    "`{word}` is not point, linear, normalized, unnormalized, clamp, border, wrap \
                     or mirror"
                )));
            }
        }
    }
    Ok(texture)
}
