//! Runs `rotation.cu` with the texture that nabu gives it, against a reference on the CPU.

use std::env;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use querk_run::{
    AddressMode, Arg, ChannelOrder, ChannelType, Image, ImageKind, Module, NdRange, Texture,
};
use querk_testkit::launch_on_test_device;

use crate::querk;

pub(super) const FILE: &str = "rotation.cu";

const WIDTH: u32 = 75;
const HEIGHT: u32 = 50;
const BLOCK: u32 = 32;
const CENTRE: [f32; 2] = [37.0, 24.5];
const DEGREES: [f32; 4] = [0.0, 17.0, 90.0, -140.0];

/// The kernel's coordinates are floats of up to 100, and neighbouring pixels differ by up to 1.
const TOLERANCE: f64 = 5e-5;

/// lavapipe and PoCL cannot share a process.
pub(super) fn check_in_child(module: &Path) -> Result<()> {
    querk::finish(Command::new(env::current_exe()?).arg("nabu-rotation").arg(module))
}

pub(crate) fn check(path: &Path) -> Result<()> {
    let words = querk::read_module(path)?;
    let module = Module::new(&words)?;
    let mut random = fastrand::Rng::with_seed(1);
    let pixels: Vec<f32> = (0..WIDTH * HEIGHT).map(|_| random.f32()).collect();
    for degrees in DEGREES {
        let (sine, cosine) = degrees.to_radians().sin_cos();
        for (position, got) in (0..).zip(rotate(&module, &pixels, sine, cosine)?) {
            let (column, row) = (position % WIDTH, position / WIDTH);
            let [centre_x, centre_y, sine, cosine] =
                [CENTRE[0], CENTRE[1], sine, cosine].map(f64::from);
            let (x, y) = (f64::from(column) - centre_x, f64::from(row) - centre_y);
            let expected = bilinear(
                &pixels,
                x * cosine - y * sine + centre_x,
                x * sine + y * cosine + centre_y,
            );
            ensure!(
                (f64::from(got) - expected).abs() <= TOLERANCE,
                "at {degrees} degrees, pixel ({column}, {row}) is {got} and not {expected}"
            );
        }
    }
    Ok(())
}

fn rotate(module: &Module, pixels: &[f32], sine: f32, cosine: f32) -> Result<Vec<f32>> {
    let image = Image {
        kind: ImageKind::D2,
        size: [WIDTH, HEIGHT, 1],
        order: ChannelOrder::R,
        channel_type: ChannelType::Float,
        bytes: pixels.iter().flat_map(|pixel| pixel.to_le_bytes()).collect(),
    };
    let output = Arg::Buffer(vec![0xff; image.bytes.len()]);
    let address_modes = [AddressMode::Clamp; 3];
    let texture = Texture { image, address_modes, linear: true, normalized: false };
    let mut args = vec![Arg::Texture(texture), output];
    args.extend([WIDTH, HEIGHT].map(|size| Arg::Value(size.to_le_bytes().into())));
    args.extend([cosine, sine, CENTRE[0], CENTRE[1]].map(|it| Arg::Value(it.to_le_bytes().into())));
    let range = NdRange {
        global_size: [WIDTH, HEIGHT].map(|size| size.next_multiple_of(BLOCK)).into(),
        local_size: vec![BLOCK, BLOCK],
        ..NdRange::default()
    };
    launch_on_test_device(module, "rotate", &range, &mut args)?;
    let (results, _) = args[1].memory().context("the output is a buffer")?.as_chunks();
    Ok(results.iter().copied().map(f32::from_le_bytes).collect())
}

/// Pixels are at whole coordinates, and the edges extend outwards.
fn bilinear(pixels: &[f32], x: f64, y: f64) -> f64 {
    let pixel = |x: f64, y: f64| {
        let (column, row) = ((x as u32).min(WIDTH - 1), (y as u32).min(HEIGHT - 1));
        f64::from(pixels[(row * WIDTH + column) as usize])
    };
    let (left, top) = (x.floor(), y.floor());
    let along = |y| pixel(left, y) * (left + 1.0 - x) + pixel(left + 1.0, y) * (x - left);
    along(top) * (top + 1.0 - y) + along(top + 1.0) * (y - top)
}
