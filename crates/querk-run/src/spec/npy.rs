//! NumPy's `.npy` files as the contents of buffers and images.

use std::panic::{self, AssertUnwindSafe};
use std::path::Path;

use npyz::{DType, Endianness, NpyHeader, Order, TypeChar, WriteOptions, WriterBuilder};

use super::{BufferContents, SpecElement, SpecScalar};

const MAGIC: &[u8] = b"\x93NUMPY";

pub(super) fn is_named(path: &Path) -> bool {
    path.extension().is_some_and(|it| it.eq_ignore_ascii_case("npy"))
}

/// A header must never be taken for data, whatever the file is called.
pub(super) fn is_array(path: &Path, bytes: &[u8]) -> bool {
    is_named(path) || bytes.starts_with(MAGIC)
}

/// The lanes of a vector are one more axis.
pub(super) fn shape(element: SpecElement, axes: impl IntoIterator<Item = u64>) -> Vec<u64> {
    axes.into_iter().chain((element.lanes > 1).then_some(element.lanes as u64)).collect()
}

/// The array's numbers in C order, as the device takes them.
pub(super) fn read(element: SpecElement, mut file: &[u8]) -> Result<BufferContents, String> {
    // The header is the user's, so a panic of its parser is no fault of querk's to report.
    let header = panic::catch_unwind(AssertUnwindSafe(|| NpyHeader::from_reader(&mut file)))
        .map_err(|_| "the header of the `.npy` file is damaged")?
        .map_err(|error| format!("this is no `.npy` file: {error}"))?;
    let (scalar, is_big_endian) = scalar_of(&header.dtype())
        .ok_or_else(|| format!("no type of OpenCL C has the dtype {}", header.dtype().descr()))?;
    if scalar != element.scalar {
        return Err(format!("the array holds {scalar}, not {}", element.scalar));
    }
    let (shape, size) = (header.shape(), scalar.size());
    let needed = shape.iter().try_fold(size as u64, |bytes, &axis| bytes.checked_mul(axis));
    if needed != Some(file.len() as u64) {
        let given = file.len();
        return Err(format!("the array's {given} bytes of data do not suit its shape {shape:?}"));
    }
    let count = file.len() / size;
    // Rows of four for vectors of three, or the reverse, would shift every later element.
    let splits_vectors =
        shape.len() > 1 && !shape[shape.len() - 1].is_multiple_of(element.lanes as u64);
    if splits_vectors || !count.is_multiple_of(element.lanes) {
        return Err(format!(
            "the shape {shape:?} does not fill whole vectors of {}",
            element.lanes
        ));
    }

    let mut bytes = Vec::with_capacity(count / element.lanes * element.size());
    for index in 0..count {
        let number = &file[stored_at(&header, index as u64) * size..][..size];
        match is_big_endian {
            true => bytes.extend(number.iter().rev()),
            false => bytes.extend(number),
        }
        if (index + 1).is_multiple_of(element.lanes) {
            bytes.resize(bytes.len().next_multiple_of(element.size()), 0);
        }
    }
    Ok(BufferContents { bytes, shape: Some(shape.to_vec()) })
}

/// Where the file has the number that comes at `index` in C order.
fn stored_at(header: &NpyHeader, mut index: u64) -> usize {
    if header.order() == Order::C {
        return index as usize;
    }
    let mut position = 0;
    for (axis, stride) in header.shape().iter().zip(header.strides()).rev() {
        position += index % axis * stride;
        index /= axis;
    }
    position as usize
}

/// With whether it is big-endian.
fn scalar_of(dtype: &DType) -> Option<(SpecScalar, bool)> {
    let DType::Plain(plain) = dtype else { return None };
    let scalar = match (plain.type_char(), plain.num_bytes()?) {
        (TypeChar::Int, size) => SpecScalar::Signed(size),
        (TypeChar::Uint | TypeChar::Bool, size) => SpecScalar::Unsigned(size),
        (TypeChar::Float, size @ ..=8) => SpecScalar::Float(size),
        _ => return None,
    };
    Some((scalar, plain.endianness() == Endianness::Big))
}

pub(super) fn write(element: SpecElement, shape: &[u64], bytes: &[u8]) -> Vec<u8> {
    let size = element.scalar.size();
    let kind = match element.scalar {
        SpecScalar::Signed(_) => 'i',
        SpecScalar::Unsigned(_) => 'u',
        SpecScalar::Float(_) => 'f',
    };
    let order = if size == 1 { '|' } else { '<' };
    let dtype = format!("{order}{kind}{size}").parse().expect("NumPy has every scalar");
    let options = WriteOptions::new_header_only().dtype(DType::Plain(dtype)).shape(shape);
    let mut file = options.writer(Vec::new()).write_header_only().expect("memory takes any header");
    for vector in bytes.chunks(element.size()) {
        file.extend(&vector[..size * element.lanes]);
    }
    file
}
