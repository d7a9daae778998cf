//! Asking about a kernel, its parameters and its groups.

use std::ffi::c_void;
use std::slice;

use opencl_sys::*;

use super::Kernel;
use crate::boundary::{Result, require};
use crate::device;
use crate::info::answer;
use crate::object::{Kind, Shared};

impl Kernel {
    /// A null device stands for the only one.
    fn find_on(kernel: cl_kernel, device: cl_device_id) -> Result<Shared<Kernel>> {
        let kernel = Kernel::find(kernel)?;
        if !device.is_null() {
            device::check_is(kernel.device(), &[device])?;
        }
        Ok(kernel)
    }

    fn max_group_items(&self) -> usize {
        let required = self.info().signature.required_size;
        let required = required
            .map(|size| size.into_iter().fold(1, |all: usize, it| all.saturating_mul(it as usize)));
        required.unwrap_or(usize::MAX).min(self.device().max_group_items())
    }

    fn lanes(&self) -> usize {
        self.info().signature.sub_group_size.unwrap_or(self.device().description().sub_group_size)
            as usize
    }
}

pub(crate) unsafe extern "C" fn get_kernel_info(
    kernel: cl_kernel,
    name: cl_kernel_info,
    room: usize,
    value: *mut c_void,
    size: *mut usize,
) -> cl_int {
    answer(room, value, size, || {
        let kernel = Kernel::find(kernel)?;
        let signature = &kernel.info().signature;
        Ok(match name {
            CL_KERNEL_FUNCTION_NAME => signature.name.as_str().into(),
            CL_KERNEL_NUM_ARGS => (signature.params.len() as cl_uint).into(),
            CL_KERNEL_REFERENCE_COUNT => kernel.reference_count().into(),
            CL_KERNEL_CONTEXT => kernel.program.context.handle().into(),
            CL_KERNEL_PROGRAM => kernel.program.handle().into(),
            CL_KERNEL_ATTRIBUTES => signature.attributes.as_str().into(),
            _ => return Err(CL_INVALID_VALUE),
        })
    })
}

pub(crate) unsafe extern "C" fn get_kernel_arg_info(
    kernel: cl_kernel,
    position: cl_uint,
    name: cl_kernel_arg_info,
    room: usize,
    value: *mut c_void,
    size: *mut usize,
) -> cl_int {
    answer(room, value, size, || {
        let (kernel, position) = (Kernel::find(kernel)?, position as usize);
        let declared = kernel.info().declarations.get(position).ok_or(CL_INVALID_ARG_INDEX)?;
        Ok(match name {
            CL_KERNEL_ARG_ADDRESS_QUALIFIER => declared.address_qualifier.into(),
            CL_KERNEL_ARG_ACCESS_QUALIFIER => declared.access_qualifier.into(),
            CL_KERNEL_ARG_TYPE_NAME => declared.type_name.as_str().into(),
            CL_KERNEL_ARG_TYPE_QUALIFIER => cl_bitfield::from(declared.type_qualifier).into(),
            CL_KERNEL_ARG_NAME => kernel.info().signature.params[position].name.as_str().into(),
            _ => return Err(CL_INVALID_VALUE),
        })
    })
}

pub(crate) unsafe extern "C" fn get_kernel_work_group_info(
    kernel: cl_kernel,
    device: cl_device_id,
    name: cl_kernel_work_group_info,
    room: usize,
    value: *mut c_void,
    size: *mut usize,
) -> cl_int {
    answer(room, value, size, || {
        let kernel = Kernel::find_on(kernel, device)?;
        let required = kernel.info().signature.required_size.unwrap_or_default();
        Ok(match name {
            CL_KERNEL_WORK_GROUP_SIZE => kernel.max_group_items().into(),
            CL_KERNEL_COMPILE_WORK_GROUP_SIZE => required.map(|items| items as usize)[..].into(),
            CL_KERNEL_LOCAL_MEM_SIZE => kernel.local_bytes().into(),
            CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE => kernel.lanes().into(),
            CL_KERNEL_PRIVATE_MEM_SIZE => kernel.info().private_bytes.into(),
            _ => return Err(CL_INVALID_VALUE),
        })
    })
}

pub(crate) unsafe extern "C" fn get_kernel_sub_group_info(
    kernel: cl_kernel,
    device: cl_device_id,
    name: cl_kernel_sub_group_info,
    input_size: usize,
    input: *const c_void,
    room: usize,
    value: *mut c_void,
    size: *mut usize,
) -> cl_int {
    const WORD: usize = size_of::<usize>();
    answer(room, value, size, || {
        let kernel = Kernel::find_on(kernel, device)?;
        require(kernel.device().has_sub_groups(), CL_INVALID_OPERATION)?;
        let product_of = |most_numbers: usize| {
            let is_valid = input_size.is_multiple_of(WORD)
                && (1..=most_numbers).contains(&(input_size / WORD));
            require(is_valid && !input.is_null(), CL_INVALID_VALUE)?;
            let numbers = slice::from_raw_parts(input.cast::<usize>(), input_size / WORD);
            Result::Ok(numbers.iter().copied().fold(1, usize::saturating_mul))
        };
        let (lanes, most_items) = (kernel.lanes(), kernel.max_group_items());
        Ok(match name {
            CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE => product_of(3).map(|_| lanes)?.into(),
            CL_KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE => product_of(3)?.div_ceil(lanes).into(),
            CL_KERNEL_LOCAL_SIZE_FOR_SUB_GROUP_COUNT => {
                let items = product_of(1)?.saturating_mul(lanes);
                let widest =
                    kernel.device().description().limits.max_compute_work_group_size[0] as usize;
                let group = if (1..=most_items.min(widest)).contains(&items) {
                    [items, 1, 1]
                } else {
                    [0; 3]
                };
                group[..if value.is_null() { 3 } else { (room / WORD).clamp(1, 3) }].into()
            }
            CL_KERNEL_MAX_NUM_SUB_GROUPS => most_items.div_ceil(lanes).into(),
            CL_KERNEL_COMPILE_NUM_SUB_GROUPS => 0_usize.into(),
            _ => return Err(CL_INVALID_VALUE),
        })
    })
}
