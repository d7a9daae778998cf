//! Software sampling, against a reference on the CPU, in every mode and format.

use half::f16;
use querk_run::{
    AddressMode, Arg, ChannelOrder, ChannelType, Image, ImageKind, Module, NdRange, Texture,
};
use querk_testkit::{launch_on_test_device, on_each_target};

use super::modules;

const SIZE: [u32; 3] = [5, 3, 2];
const POINTS: usize = 24;

/// Each thread reads one point of one texture: as floats, then as integers, at 0 to 3 coordinates.
const SOURCE: &str = "
struct Textures { hipTextureObject_t all[384]; };

template <class T> __device__ void read(hipTextureObject_t t, float4 at, T *out) {
    out[0] = tex1Dfetch<T>(t, at.w);
    out[1] = tex1D<T>(t, at.x);
    out[2] = tex2D<T>(t, at.x, at.y);
    tex3D(&out[3], t, at.x, at.y, at.z);
}

__global__ void k(Textures textures, const float4 *points, float4 *floats, int4 *integers) {
    uint id = blockIdx.x * blockDim.x + threadIdx.x;
    hipTextureObject_t t = textures.all[blockIdx.x];
    read(t, points[id], floats + 4 * id);
    read(t, points[id], integers + 4 * id);
}";

const FORMATS: [ChannelType; 12] = {
    use ChannelType::*;
    [Float, Half, Char, Uchar, Short, Ushort, Int, Uint, Snorm8, Unorm8, Snorm16, Unorm16]
};
const ORDERS: [ChannelOrder; 3] = [ChannelOrder::R, ChannelOrder::Rg, ChannelOrder::Rgba];
const MODES: [AddressMode; 4] =
    [AddressMode::Wrap, AddressMode::Clamp, AddressMode::Mirror, AddressMode::Border];

/// Every format with every address mode on each axis, both filters and both kinds of coordinate.
fn textures(random: &mut fastrand::Rng) -> Vec<Texture> {
    let texture = |number: usize| {
        let (channel_type, order) = (FORMATS[number / 32], ORDERS[number % 3]);
        let channel = |_| match channel_type {
            ChannelType::Float => (random.f32() * 8.0 - 4.0).to_le_bytes().to_vec(),
            ChannelType::Half => (random.u16(..) & 0xbfff).to_le_bytes().to_vec(),
            other => random.u32(..).to_le_bytes()[..other.size()].to_vec(),
        };
        let bytes = (0..SIZE.iter().product::<u32>() as usize * order.channels()).flat_map(channel);
        Texture {
            image: Image {
                kind: ImageKind::D3,
                size: SIZE,
                order,
                channel_type,
                bytes: bytes.collect(),
            },
            address_modes: [0, 1, 2].map(|axis| MODES[(number + axis * (number >> 4 & 1)) % 4]),
            linear: number & 4 != 0,
            normalized: number & 8 != 0,
        }
    };
    (0..FORMATS.len() * 32).map(texture).collect()
}

/// Three coordinates and an index. Sixteenths are exact in every step, and often land on an edge.
fn point(texture: &Texture, random: &mut fastrand::Rng) -> [f32; 4] {
    let [x, y, z] = SIZE.map(|size| {
        let extent = if texture.normalized { 1 } else { size as i32 };
        let reach = if random.bool() { -extent * 40..extent * 56 } else { -4..extent * 16 + 4 };
        random.i32(reach) as f32 / 16.0
    });
    [x, y, z, random.i32(-2..SIZE[0] as i32 + 2) as f32]
}

/// A channel as a number, or zero if there is none.
fn channel(texture: &Texture, at: [Option<i64>; 3], channel: usize) -> f64 {
    use ChannelType::*;
    let Image { order, channel_type, ref bytes, .. } = texture.image;
    let ([Some(x), Some(y), Some(z)], true) = (at, channel < order.channels()) else { return 0.0 };
    let texel = (z * i64::from(SIZE[1]) + y) * i64::from(SIZE[0]) + x;
    let bytes = &bytes[(texel as usize * order.channels() + channel) * channel_type.size()..];
    let (two, four) = (|| *bytes.first_chunk().unwrap(), || *bytes.first_chunk().unwrap());
    match channel_type {
        Float => f32::from_le_bytes(four()).into(),
        Half => f16::from_le_bytes(two()).into(),
        Char => (bytes[0] as i8).into(),
        Uchar => bytes[0].into(),
        Short => i16::from_le_bytes(two()).into(),
        Ushort => u16::from_le_bytes(two()).into(),
        Int => i32::from_le_bytes(four()).into(),
        Uint => u32::from_le_bytes(four()).into(),
        Snorm8 => (f64::from(bytes[0] as i8) / 127.0).max(-1.0),
        Unorm8 => f64::from(bytes[0]) / 255.0,
        Snorm16 => (f64::from(i16::from_le_bytes(two())) / 32767.0).max(-1.0),
        Unorm16 => f64::from(u16::from_le_bytes(two())) / 65535.0,
    }
}

/// The texels along one axis that a coordinate takes from, with their weights.
fn taps(texture: &Texture, axis: usize, coordinate: f32, linear: bool) -> Vec<(Option<i64>, f64)> {
    let size = i64::from(SIZE[axis]);
    let x = f64::from(coordinate) * if texture.normalized { size as f64 } else { 1.0 };
    let address = |i: i64| match texture.address_modes[axis] {
        AddressMode::Border => (0..size).contains(&i).then_some(i),
        AddressMode::Wrap if texture.normalized => Some(i.rem_euclid(size)),
        AddressMode::Mirror if texture.normalized => {
            Some(i.rem_euclid(2 * size).min((-1 - i).rem_euclid(2 * size)))
        }
        _ => Some(i.clamp(0, size - 1)),
    };
    if !linear {
        return vec![(address(x.floor() as i64), 1.0)];
    }
    let (i, a) = ((x - 0.5).floor() as i64, (x - 0.5).rem_euclid(1.0));
    vec![(address(i), 1.0 - a), (address(i + 1), a)]
}

/// The value, and the sum of the sizes of its terms. No axes is a fetch.
fn reference(
    texture: &Texture,
    at: [f32; 4],
    axes: usize,
    lane: usize,
    linear: bool,
) -> (f64, f64) {
    let [xs, ys, zs] = [0, 1, 2].map(|axis| match axis {
        _ if axis < axes => taps(texture, axis, at[axis], linear),
        0 => vec![(Some(at[3] as i64).filter(|it| (0..SIZE[0].into()).contains(it)), 1.0)],
        _ => vec![(Some(0), 1.0)],
    });
    let (mut sum, mut scale) = (0.0, 0.0);
    for (x, across) in &xs {
        for (y, down) in &ys {
            for (z, deep) in &zs {
                let term = across * down * deep * channel(texture, [*x, *y, *z], lane);
                (sum, scale) = (sum + term, scale + f64::abs(term));
            }
        }
    }
    (sum, scale)
}

fn launch(words: &[u32], textures: &[Texture], points: &[[f32; 4]]) -> [Vec<[u8; 4]>; 2] {
    let handles = (0..).step_by(8).zip(textures.iter().cloned().map(Arg::Texture));
    let results = Arg::Buffer(vec![0; points.len() * 64]);
    let mut args = [
        Arg::Record { bytes: vec![0; 8 * textures.len()], pointers: handles.collect() },
        Arg::Buffer(points.as_flattened().iter().flat_map(|it| it.to_le_bytes()).collect()),
        results.clone(),
        results,
    ];
    let (global_size, local_size) = (vec![points.len() as u32], vec![POINTS as u32]);
    let (module, range) =
        (Module::new(words).unwrap(), NdRange { global_size, local_size, ..NdRange::default() });
    launch_on_test_device(&module, "k", &range, &mut args).unwrap();
    [2, 3].map(|position| args[position].memory().unwrap().as_chunks().0.to_vec())
}

#[test]
fn sampling_agrees_with_the_reference_in_every_mode() {
    on_each_target(check_sampling);
}

fn check_sampling(target: &str) {
    let mut random = fastrand::Rng::with_seed(1);
    let textures = textures(&mut random);
    let points = (0..textures.len() * POINTS).map(|id| point(&textures[id / POINTS], &mut random));
    let points: Vec<[f32; 4]> = points.collect();
    for (flags, words) in modules(SOURCE, &[], &[target]) {
        let [floats, integers] = launch(&words, &textures, &points);
        for (position, (float, integer)) in floats.into_iter().zip(integers).enumerate() {
            let (id, axes, lane) = (position / 16, position / 4 % 4, position % 4);
            let (texture, at) = (&textures[id / POINTS], points[id]);
            let case = || format!("{flags}: lane {lane} at {axes} of {at:?} in {texture:?}");
            let (expected, scale) = reference(texture, at, axes, lane, texture.linear);
            let float = f64::from(f32::from_le_bytes(float));
            assert!((float - expected).abs() <= scale * 1e-6, "{float} != {expected}, {}", case());
            if texture.image.channel_type.is_integer() {
                let (expected, _) = reference(texture, at, axes, lane, false);
                assert_eq!(i32::from_le_bytes(integer), expected as i64 as i32, "{}", case());
            }
        }
    }
}
