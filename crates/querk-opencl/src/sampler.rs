//! Samplers.

use std::ffi::c_void;

use opencl_sys::*;
use querk_runtime::{self as runtime, Addressing};

use crate::boundary::{Properties, Result, created, require};
use crate::context::Context;
use crate::info::answer;
use crate::object::{Kind, Shared};

pub(crate) struct Sampler {
    pub(crate) context: Shared<Context>,
    pub(crate) mode: runtime::Sampler,
    addressing: cl_addressing_mode,
    properties: Properties<cl_sampler_properties>,
}

impl Kind for Sampler {
    const INVALID: cl_int = CL_INVALID_SAMPLER;
}

fn create(
    context: cl_context,
    [normalized, addressing, filter]: [cl_uint; 3],
    properties: Properties<cl_sampler_properties>,
) -> Result<cl_sampler> {
    let context = Context::find(context)?;
    require(context.device.description().profile.images, CL_INVALID_OPERATION)?;
    require(
        normalized <= CL_TRUE && matches!(filter, CL_FILTER_NEAREST | CL_FILTER_LINEAR),
        CL_INVALID_VALUE,
    )?;
    let mode = runtime::Sampler {
        normalized: normalized == CL_TRUE,
        linear: filter == CL_FILTER_LINEAR,
        addressing: match addressing {
            CL_ADDRESS_NONE => Addressing::None,
            CL_ADDRESS_CLAMP_TO_EDGE => Addressing::ClampToEdge,
            CL_ADDRESS_CLAMP => Addressing::Clamp,
            CL_ADDRESS_REPEAT => Addressing::Repeat,
            CL_ADDRESS_MIRRORED_REPEAT => Addressing::MirroredRepeat,
            _ => return Err(CL_INVALID_VALUE),
        },
    };
    Ok(Sampler { context, mode, addressing, properties }.publish().handle())
}

pub(crate) unsafe extern "C" fn create_sampler(
    context: cl_context,
    normalized: cl_bool,
    addressing: cl_addressing_mode,
    filter: cl_filter_mode,
    code: *mut cl_int,
) -> cl_sampler {
    created(code, || create(context, [normalized, addressing, filter], Properties::default()))
}

pub(crate) unsafe extern "C" fn create_sampler_with_properties(
    context: cl_context,
    properties: *const cl_sampler_properties,
    code: *mut cl_int,
) -> cl_sampler {
    created(code, || {
        let properties = Properties::read(properties, CL_INVALID_VALUE)?;
        let names =
            [CL_SAMPLER_NORMALIZED_COORDS, CL_SAMPLER_ADDRESSING_MODE, CL_SAMPLER_FILTER_MODE];
        let mut values = [CL_TRUE, CL_ADDRESS_CLAMP, CL_FILTER_NEAREST];
        for (name, value) in properties.pairs() {
            let position =
                names.iter().position(|&known| name == u64::from(known)).ok_or(CL_INVALID_VALUE)?;
            values[position] = value.try_into().or(Err(CL_INVALID_VALUE))?;
        }
        create(context, values, properties)
    })
}

pub(crate) unsafe extern "C" fn get_sampler_info(
    sampler: cl_sampler,
    name: cl_sampler_info,
    room: usize,
    value: *mut c_void,
    size: *mut usize,
) -> cl_int {
    answer(room, value, size, || {
        let sampler = Sampler::find(sampler)?;
        Ok(match name {
            CL_SAMPLER_REFERENCE_COUNT => sampler.reference_count().into(),
            CL_SAMPLER_CONTEXT => sampler.context.handle().into(),
            CL_SAMPLER_NORMALIZED_COORDS => sampler.mode.normalized.into(),
            CL_SAMPLER_ADDRESSING_MODE => sampler.addressing.into(),
            CL_SAMPLER_FILTER_MODE if sampler.mode.linear => CL_FILTER_LINEAR.into(),
            CL_SAMPLER_FILTER_MODE => CL_FILTER_NEAREST.into(),
            CL_SAMPLER_PROPERTIES => sampler.properties.0[..].into(),
            _ => return Err(CL_INVALID_VALUE),
        })
    })
}
