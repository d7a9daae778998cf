//! Images for darktable, and the history that says how to develop them.

use std::fs::File;
use std::path::Path;

use anyhow::{Context, Result};
use tiff::encoder::colortype::{Gray16, RGB8};
use tiff::encoder::{Rational, SRational, TiffEncoder};
use tiff::tags::Tag;

const WIDTH: u32 = 400;
const HEIGHT: u32 = 300;
const WHITE: u32 = 16383;

/// Tags and values from the DNG specification.
const COLOR_FILTER_ARRAY: u16 = 32803;
const PATTERN_SIZE: Tag = Tag::Unknown(33421);
const PATTERN: Tag = Tag::Unknown(33422);
const DNG_VERSION: Tag = Tag::Unknown(50706);
const CAMERA_MODEL: Tag = Tag::Unknown(50708);
const WHITE_LEVEL: Tag = Tag::Unknown(50717);
const COLOR_MATRIX: Tag = Tag::Unknown(50721);
const NEUTRAL: Tag = Tag::Unknown(50728);
const ILLUMINANT: Tag = Tag::Unknown(50778);
const DAYLIGHT: u16 = 21;

/// Writes a DNG file of coloured waves with a little noise, as a Bayer sensor would see them.
pub(super) fn write_raw_image(path: &Path) -> Result<()> {
    let mut noise = fastrand::Rng::with_seed(1);
    let mut sample = |x: u32, y: u32| {
        let (color, x, y) = ((x % 2 + y % 2) as f32, x as f32, y as f32);
        let wave = (x * x / 4000.0 + 0.4 * color).sin() * (y / 23.0).cos();
        (WHITE as f32 * (0.17 + 0.1 * wave + 0.01 * noise.f32())) as u16
    };
    let samples: Vec<u16> = (0..WIDTH * HEIGHT).map(|at| sample(at % WIDTH, at / WIDTH)).collect();
    let mut file = TiffEncoder::new(File::create(path)?)?;
    let mut image = file.new_image::<Gray16>(WIDTH, HEIGHT)?;
    // darktable refuses a strip that is higher than the image, as the default one is.
    image.rows_per_strip(HEIGHT)?;
    let tags = image.encoder();
    tags.write_tag(Tag::NewSubfileType, 0u32)?;
    tags.write_tag(Tag::PhotometricInterpretation, COLOR_FILTER_ARRAY)?;
    for tag in [Tag::Make, Tag::Model, CAMERA_MODEL] {
        tags.write_tag(tag, "querk")?;
    }
    tags.write_tag(PATTERN_SIZE, &[2u16, 2][..])?;
    tags.write_tag(PATTERN, &[0u8, 1, 1, 2][..])?;
    tags.write_tag(DNG_VERSION, &[1u8, 4, 0, 0][..])?;
    tags.write_tag(WHITE_LEVEL, WHITE)?;
    let matrix = [10, -3, -1, -4, 12, 2, -1, 2, 6].map(|n| SRational { n, d: 10 });
    tags.write_tag(COLOR_MATRIX, &matrix[..])?;
    tags.write_tag(NEUTRAL, &[8, 10, 9].map(|n| Rational { n, d: 10 })[..])?;
    tags.write_tag(ILLUMINANT, DAYLIGHT)?;
    Ok(image.write_data(&samples)?)
}

/// Writes a TIFF file of noise.
pub(super) fn write_rgb_image(path: &Path) -> Result<()> {
    let mut samples = vec![0; (3 * WIDTH * HEIGHT) as usize];
    fastrand::Rng::with_seed(1).fill(&mut samples);
    Ok(TiffEncoder::new(File::create(path)?)?.write_image::<RGB8>(WIDTH, HEIGHT, &samples)?)
}

/// An XMP file that turns on these modules, which are written as in `darktable.tsv`.
pub(super) fn history(modules: &[&str]) -> Result<String> {
    let steps = modules.iter().enumerate().map(|(number, module)| step(number, module));
    let (steps, count) = (steps.collect::<Result<String>>()?, modules.len());
    Ok(format!(
        r#"<x:xmpmeta xmlns:x="adobe:ns:meta/">
<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">
<rdf:Description rdf:about="" xmlns:darktable="http://darktable.sf.net/" darktable:xmp_version="5"
  darktable:raw_params="0" darktable:auto_presets_applied="0" darktable:iop_order_version="2"
  darktable:history_end="{count}">
<darktable:history><rdf:Seq>{steps}</rdf:Seq></darktable:history>
</rdf:Description></rdf:RDF></x:xmpmeta>"#
    ))
}

fn step(number: usize, module: &str) -> Result<String> {
    let mut words = module.split(' ');
    let (name, version) = words.next().zip(words.next()).context("a module needs a version")?;
    let mut parameters = Vec::new();
    for word in words {
        parameters.extend(match word.parse::<i32>() {
            Ok(integer) => integer.to_ne_bytes(),
            Err(_) => word.parse::<f32>()?.to_ne_bytes(),
        });
    }
    Ok(format!(
        r#"<rdf:li darktable:num="{number}" darktable:operation="{name}" darktable:enabled="1"
  darktable:modversion="{version}" darktable:params="{}" darktable:multi_name=""
  darktable:multi_priority="0"/>"#,
        hex::encode(parameters)
    ))
}
