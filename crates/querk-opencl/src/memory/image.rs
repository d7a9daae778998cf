//! Making images, and asking about them and their formats.

use std::ffi::c_void;
use std::ptr;

use opencl_sys::*;
use querk_runtime::{FormatUses, HostMemory, ImageFormat, ImageKind, ImageShape, Place, Window};

use super::{Flags, Memory, Storage, read_properties};
use crate::boundary::{HostPointer, Result, created, hand_out, require, status};
use crate::context::Context;
use crate::device::Device;
use crate::info::answer;
use crate::object::{Kind, Shared};

pub(super) fn type_of(kind: ImageKind) -> cl_mem_object_type {
    match kind {
        ImageKind::D1 => CL_MEM_OBJECT_IMAGE1D,
        ImageKind::D1Buffer => CL_MEM_OBJECT_IMAGE1D_BUFFER,
        ImageKind::D1Array => CL_MEM_OBJECT_IMAGE1D_ARRAY,
        ImageKind::D2 => CL_MEM_OBJECT_IMAGE2D,
        ImageKind::D2Array => CL_MEM_OBJECT_IMAGE2D_ARRAY,
        ImageKind::D3 => CL_MEM_OBJECT_IMAGE3D,
    }
}

fn kind_of(image_type: cl_mem_object_type) -> Option<ImageKind> {
    ImageKind::ALL.into_iter().find(|&kind| type_of(kind) == image_type)
}

fn spelled(format: ImageFormat) -> cl_image_format {
    cl_image_format {
        image_channel_order: format.order as u32,
        image_channel_data_type: format.channel_type as u32,
    }
}

fn supported_formats(
    device: &Device,
    kind: ImageKind,
    flags: Flags,
) -> impl Iterator<Item = ImageFormat> {
    let is_possible = device.description().profile.images;
    ImageFormat::all().filter(move |&format| {
        let FormatUses { read, write, read_back, .. } = device.adapter.format_uses(kind, format);
        let needs_both = flags.has(CL_MEM_KERNEL_READ_AND_WRITE);
        is_possible
            && (read_back || !flags.has(CL_MEM_KERNEL_READ_AND_WRITE))
            && (read || !needs_both && !flags.kernels_read())
            && (write || !needs_both && !flags.kernels_write())
    })
}

/// Whether OpenCL knows the format at all.
fn is_valid(format: &cl_image_format) -> bool {
    let (order, channels) = (format.image_channel_order, format.image_channel_data_type);
    let is_packed =
        matches!(channels, CL_UNORM_SHORT_565 | CL_UNORM_SHORT_555 | CL_UNORM_INT_101010);
    match order {
        _ if !(CL_SNORM_INT8..=CL_UNORM_INT_101010_2).contains(&channels) => false,
        CL_RGB | CL_RGBx => is_packed,
        _ => (CL_R..=CL_ABGR).contains(&order) && !is_packed,
    }
}

/// How the host lays out a block of an image. A pitch of zero stands for the least. The layers of a 1D
/// array, which OpenCL counts as slices, are rows here.
pub(super) fn host_layout(
    kind: ImageKind,
    extent: [u64; 3],
    [row_pitch, slice_pitch]: [usize; 2],
) -> Option<Window> {
    let at_least = |given: usize, least: u64| match given as u64 {
        0 => Some(least),
        given => (given >= least).then_some(given),
    };
    let mut row_pitch = at_least(row_pitch, extent[0])?;
    if kind == ImageKind::D1Array {
        row_pitch = at_least(slice_pitch, row_pitch)?;
    }
    let has_slices = matches!(kind, ImageKind::D2Array | ImageKind::D3);
    let slice_pitch =
        at_least(if has_slices { slice_pitch } else { 0 }, row_pitch.checked_mul(extent[1])?)?;
    Some(Window { offset: 0, row_pitch, slice_pitch })
}

/// The slice pitch as OpenCL reports it.
pub(super) fn reported_slice_pitch(kind: ImageKind, layout: Window) -> usize {
    match kind {
        ImageKind::D1Array => layout.row_pitch as usize,
        ImageKind::D2Array | ImageKind::D3 => layout.slice_pitch as usize,
        ImageKind::D1 | ImageKind::D1Buffer | ImageKind::D2 => 0,
    }
}

fn checked_size(device: &Device, kind: ImageKind, description: &cl_image_desc) -> Result<[u32; 3]> {
    let &cl_image_desc {
        image_width: width, image_height: height, image_array_size: layers, ..
    } = description;
    let size = match kind {
        ImageKind::D1 | ImageKind::D1Buffer => [width, 1, 1],
        ImageKind::D1Array => [width, layers, 1],
        ImageKind::D2 => [width, height, 1],
        ImageKind::D2Array => [width, height, layers],
        ImageKind::D3 => [width, height, description.image_depth],
    };
    require(!size.contains(&0), CL_INVALID_IMAGE_DESCRIPTOR)?;
    let most = device.max_image_size(kind);
    require((0..3).all(|axis| size[axis] as u64 <= most[axis]), CL_INVALID_IMAGE_SIZE)?;
    Ok(size.map(|length| length as u32))
}

/// The buffer that an image is to be made in.
fn backing(
    context: &Shared<Context>,
    kind: ImageKind,
    handle: cl_mem,
) -> Result<Option<Shared<Memory>>> {
    if kind != ImageKind::D1Buffer && handle.is_null() {
        return Ok(None);
    }
    let memory = Memory::find(handle).or(Err(CL_INVALID_IMAGE_DESCRIPTOR))?;
    require(kind != ImageKind::D2, CL_INVALID_OPERATION)?;
    let is_fit =
        kind == ImageKind::D1Buffer && memory.buffer().is_ok() && memory.context.is(context);
    require(is_fit, CL_INVALID_IMAGE_DESCRIPTOR)?;
    Ok(Some(memory))
}

pub(crate) unsafe extern "C" fn create_image_with_properties(
    context: cl_context,
    properties: *const cl_mem_properties,
    flags: cl_mem_flags,
    format: *const cl_image_format,
    description: *const cl_image_desc,
    pointer: *mut c_void,
    code: *mut cl_int,
) -> cl_mem {
    created(code, || {
        let context = Context::find(context)?;
        let (device, runtime) = (&context.device, context.runtime);
        require(device.description().profile.images, CL_INVALID_OPERATION)?;
        let (properties, own_flags) = (read_properties(properties)?, Flags::new(flags)?);
        let format =
            format.as_ref().filter(|it| is_valid(it)).ok_or(CL_INVALID_IMAGE_FORMAT_DESCRIPTOR)?;
        let description =
            description.as_ref().filter(|it| it.num_mip_levels == 0 && it.num_samples == 0);
        let description = description.ok_or(CL_INVALID_IMAGE_DESCRIPTOR)?;
        let kind = kind_of(description.image_type).ok_or(CL_INVALID_IMAGE_DESCRIPTOR)?;
        let parent = backing(&context, kind, description.buffer)?;
        let flags = parent.as_ref().map_or(Ok(own_flags), |parent| parent.flags.narrowed(flags))?;
        own_flags.check_pointer(pointer)?;
        let size = checked_size(device, kind, description)?;
        let is_wanted = |known: &ImageFormat| {
            (known.order as u32, known.channel_type as u32)
                == (format.image_channel_order, format.image_channel_data_type)
        };
        let format = supported_formats(device, kind, flags)
            .find(is_wanted)
            .ok_or(CL_IMAGE_FORMAT_NOT_SUPPORTED)?;

        let shape = ImageShape { kind, size, format };
        let (extent, pitches) =
            (shape.extent(), [description.image_row_pitch, description.image_slice_pitch]);
        require(
            !pointer.is_null() || parent.is_some() || pitches == [0; 2],
            CL_INVALID_IMAGE_DESCRIPTOR,
        )?;
        let layout = host_layout(kind, extent, pitches)
            .filter(|it| it.row_pitch.is_multiple_of(format.texel_bytes()));
        let layout = layout.ok_or(CL_INVALID_IMAGE_DESCRIPTOR)?;
        let image = match parent.as_ref().map(|it| it.buffer()).transpose()? {
            Some(buffer) if buffer.size() < extent[0] => return Err(CL_INVALID_IMAGE_DESCRIPTOR),
            Some(buffer) => runtime.image_in(buffer, shape),
            None => runtime.image(shape),
        };
        let image = image.map_err(|error| context.report(error))?;
        if !pointer.is_null() {
            let (from, to) = (HostMemory::new(pointer.cast()), Place::Image(image.clone(), [0; 3]));
            runtime.initialize(from, layout, to, extent).map_err(|error| context.report(error))?;
        }

        let own_pointer = own_flags.has(CL_MEM_USE_HOST_PTR).then(|| HostPointer::new(pointer));
        let host_pointer = own_pointer.or_else(|| parent.as_ref()?.host_pointer);
        let storage = Storage::Image(image, layout, pitches[0].max(extent[0] as usize));
        let parent = parent.map(|parent| (parent, 0));
        Ok(Memory { host_pointer, parent, properties, ..Memory::new(context, flags, storage) }
            .publish()
            .handle())
    })
}

pub(crate) unsafe extern "C" fn create_image(
    context: cl_context,
    flags: cl_mem_flags,
    format: *const cl_image_format,
    description: *const cl_image_desc,
    pointer: *mut c_void,
    code: *mut cl_int,
) -> cl_mem {
    create_image_with_properties(context, ptr::null(), flags, format, description, pointer, code)
}

pub(crate) unsafe extern "C" fn create_image_2d(
    context: cl_context,
    flags: cl_mem_flags,
    format: *const cl_image_format,
    image_width: usize,
    image_height: usize,
    image_row_pitch: usize,
    pointer: *mut c_void,
    code: *mut cl_int,
) -> cl_mem {
    let description = cl_image_desc {
        image_type: CL_MEM_OBJECT_IMAGE2D,
        image_width,
        image_height,
        image_row_pitch,
        ..std::mem::zeroed()
    };
    create_without_descriptor(context, flags, format, description, pointer, code)
}

pub(crate) unsafe extern "C" fn create_image_3d(
    context: cl_context,
    flags: cl_mem_flags,
    format: *const cl_image_format,
    image_width: usize,
    image_height: usize,
    image_depth: usize,
    image_row_pitch: usize,
    image_slice_pitch: usize,
    pointer: *mut c_void,
    code: *mut cl_int,
) -> cl_mem {
    let description = cl_image_desc {
        image_type: CL_MEM_OBJECT_IMAGE3D,
        image_width,
        image_height,
        image_depth,
        image_row_pitch,
        image_slice_pitch,
        ..std::mem::zeroed()
    };
    create_without_descriptor(context, flags, format, description, pointer, code)
}

/// The calls of OpenCL 1.1 have no descriptor to blame.
unsafe fn create_without_descriptor(
    context: cl_context,
    flags: cl_mem_flags,
    format: *const cl_image_format,
    description: cl_image_desc,
    pointer: *mut c_void,
    code: *mut cl_int,
) -> cl_mem {
    let image = create_image(context, flags, format, &description, pointer, code);
    if let Some(code @ &mut CL_INVALID_IMAGE_DESCRIPTOR) = code.as_mut() {
        *code = CL_INVALID_IMAGE_SIZE;
    }
    image
}

pub(crate) unsafe extern "C" fn get_supported_image_formats(
    context: cl_context,
    flags: cl_mem_flags,
    image_type: cl_mem_object_type,
    room: cl_uint,
    formats: *mut cl_image_format,
    count: *mut cl_uint,
) -> cl_int {
    status(|| {
        let (context, flags) = (Context::find(context)?, Flags::new(flags)?);
        let kind = kind_of(image_type).ok_or(CL_INVALID_VALUE)?;
        require(formats.is_null() || room > 0, CL_INVALID_VALUE)?;
        let supported: Vec<_> =
            supported_formats(&context.device, kind, flags).map(spelled).collect();
        hand_out(&supported, room, formats, count);
        Ok(())
    })
}

pub(crate) unsafe extern "C" fn get_image_info(
    image: cl_mem,
    name: cl_image_info,
    room: usize,
    value: *mut c_void,
    size: *mut usize,
) -> cl_int {
    answer(room, value, size, || {
        let memory = Memory::find(image)?;
        let Storage::Image(image, layout, row_pitch) = &memory.storage else {
            return Err(CL_INVALID_MEM_OBJECT);
        };
        let ImageShape { kind, size, format } = image.shape();
        let [x, y, z] = size.map(|length| length as usize);
        let (height, depth, layers) = match kind {
            ImageKind::D1 | ImageKind::D1Buffer => (0, 0, 0),
            ImageKind::D1Array => (0, 0, y),
            ImageKind::D2 => (y, 0, 0),
            ImageKind::D2Array => (y, 0, z),
            ImageKind::D3 => (y, z, 0),
        };
        Ok(match name {
            CL_IMAGE_FORMAT => [format.order as u32, format.channel_type as u32][..].into(),
            CL_IMAGE_ELEMENT_SIZE => (format.texel_bytes() as usize).into(),
            CL_IMAGE_ROW_PITCH => (*row_pitch).into(),
            CL_IMAGE_SLICE_PITCH => reported_slice_pitch(kind, *layout).into(),
            CL_IMAGE_WIDTH => x.into(),
            CL_IMAGE_HEIGHT => height.into(),
            CL_IMAGE_DEPTH => depth.into(),
            CL_IMAGE_ARRAY_SIZE => layers.into(),
            CL_IMAGE_BUFFER => {
                memory.parent.as_ref().map_or(ptr::null_mut(), |it| it.0.handle()).into()
            }
            CL_IMAGE_NUM_MIP_LEVELS | CL_IMAGE_NUM_SAMPLES => 0_u32.into(),
            _ => return Err(CL_INVALID_VALUE),
        })
    })
}
