//! Calls that have one mistake each, and so one right error code.

use super::Caller;
use crate::support::*;

impl Caller<'_> {
    pub(super) fn make_a_mistake(&mut self) {
        let (view, common, mix) = (self.view(), self.common, self.mix);
        let (context, queue, buffer) = (common.host.context, common.host.queue, view.handle);
        let (_, foreign_buffer, foreign_event) = common.foreign;
        let mut bytes = [0_u8; 8];
        let bytes = bytes.as_mut_ptr().cast();
        let read = |queue, buffer, to, after: &[cl_event]| {
            let list = if after.is_empty() { null() } else { after.as_ptr() };
            call!(clEnqueueReadBuffer(
                queue,
                buffer,
                CL_TRUE,
                0,
                1,
                to,
                after.len() as u32,
                list,
                null_mut()
            ))
        };
        let launch = |kernel, dimensions, global: usize, local: usize| {
            let [global, local] = [[global; 4], [local; 4]];
            call!(clEnqueueNDRangeKernel(
                queue,
                kernel,
                dimensions,
                null(),
                global.as_ptr(),
                local.as_ptr(),
                0,
                null(),
                null_mut()
            ))
        };
        let code_of = |made: Result<*mut _, cl_int>| made.unwrap_err();
        let create = |flags, size, from| code_of(make!(clCreateBuffer(context, flags, size, from)));
        let set = |position, size, value: &cl_mem| {
            call!(clSetKernelArg(mix, position, size, std::ptr::from_ref(value).cast()))
        };
        set_args(mix, &[Arg::Handle(buffer), Arg::Handle(buffer), Arg::Value(&[1])]);

        let mistake = self.rng.u32(..26);
        let (code, expected) = match mistake {
            0 => (read(context, buffer, bytes, &[]), CL_INVALID_COMMAND_QUEUE),
            1 => (read(queue, mix, bytes, &[]), CL_INVALID_MEM_OBJECT),
            2 => (read(queue, null_mut(), bytes, &[]), CL_INVALID_MEM_OBJECT),
            3 => (read(queue, foreign_buffer, bytes, &[]), CL_INVALID_CONTEXT),
            4 => (read(queue, buffer, null_mut(), &[]), CL_INVALID_VALUE),
            5 => (read(queue, buffer, bytes, &[foreign_event]), CL_INVALID_CONTEXT),
            6 => (read(queue, buffer, bytes, &[buffer]), CL_INVALID_EVENT_WAIT_LIST),
            7 => (create(0, 0, null_mut()), CL_INVALID_BUFFER_SIZE),
            8 => (create(0, usize::MAX, null_mut()), CL_INVALID_BUFFER_SIZE),
            9 => (create(CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY, 8, null_mut()), CL_INVALID_VALUE),
            10 => (create(CL_MEM_USE_HOST_PTR, 8, null_mut()), CL_INVALID_HOST_PTR),
            11 => (create(0, 8, bytes), CL_INVALID_HOST_PTR),
            12 => (set(3, size_of::<cl_mem>(), &buffer), CL_INVALID_ARG_INDEX),
            13 => (set(2, 4, &buffer), CL_INVALID_ARG_SIZE),
            14 => (set(0, size_of::<cl_mem>(), &queue), CL_INVALID_MEM_OBJECT),
            15 => (launch(buffer, 1, 1, 1), CL_INVALID_KERNEL),
            16 => (launch(mix, self.rng.choice([0, 4]).unwrap(), 1, 1), CL_INVALID_WORK_DIMENSION),
            // The program is of OpenCL C 1.2, where groups must be uniform.
            17 => (launch(mix, 1, 3, 2), CL_INVALID_WORK_GROUP_SIZE),
            18 => {
                let unset = kernel_of(common.program, "mix");
                let code = launch(unset, 1, 1, 1);
                ok!(clReleaseKernel(unset));
                (code, CL_INVALID_KERNEL_ARGS)
            }
            19 => (
                code_of(make!(clCreateKernel(common.program, c"absent".as_ptr()))),
                CL_INVALID_KERNEL_NAME,
            ),
            // The program has kernels.
            20 => (
                call!(clBuildProgram(common.program, 0, null(), null(), None, null_mut())),
                CL_INVALID_OPERATION,
            ),
            21 => (
                call!(clEnqueueUnmapMemObject(queue, buffer, bytes, 0, null(), null_mut())),
                CL_INVALID_VALUE,
            ),
            22 => (
                call!(clEnqueueFillBuffer(queue, buffer, bytes, 3, 0, 3, 0, null(), null_mut())),
                CL_INVALID_VALUE,
            ),
            23 => (call!(clSetUserEventStatus(foreign_event, CL_RUNNING)), CL_INVALID_VALUE),
            24 => (
                call!(clGetMemObjectInfo(buffer, CL_MEM_SIZE, 1, bytes, null_mut())),
                CL_INVALID_VALUE,
            ),
            _ => (call!(clReleaseEvent(buffer)), CL_INVALID_EVENT),
        };
        assert_eq!(code, expected, "mistake {mistake}");
    }
}
