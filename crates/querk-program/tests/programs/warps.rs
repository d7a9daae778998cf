//! A launch gets the size of sub-group that its kernel requires, on a device that lacks it.

use querk_program::Executable;
use querk_runtime::{Argument, Command, Grid, NdRange, Place, QueueOptions};

use crate::build;

const SOURCE: &str = "
    __attribute__((intel_reqd_sub_group_size(32)))
    kernel void k(global uint *out, local uint *words, uint count) {
        uint id = get_local_id(0), total = 0;
        for (uint i = id; i < count; i += get_local_size(0)) words[i] = i;
        barrier(CLK_LOCAL_MEM_FENCE);
        for (uint i = id; i < count; i += get_local_size(0)) {
            total += sub_group_non_uniform_reduce_add(words[count - 1 - i]);
        }
        if (id % 32 == 0) atomic_add(out, total);
    }";

#[test]
fn emulated_sub_groups_make_do_with_the_memory_that_a_launch_leaves() {
    let device = querk_testkit::vulkan_device().unwrap().runtime();
    let profile = device.adapter().description.profile;
    let executable = Executable::new(build(profile, SOURCE, "-cl-std=CL2.0"));
    let range = NdRange { global_size: vec![80], local_size: vec![80], ..NdRange::default() };
    let (grid, queue) = (Grid::new(&range, None).unwrap(), device.queue(QueueOptions::default()));
    let most = profile.abilities.max_local_bytes / 4;
    for count in [50, most / 8 * 7, most] {
        let out = device.buffer_with(&[0; 4]).unwrap();
        let arguments = [
            Argument::Buffer(out.clone()),
            Argument::Local(4 * count),
            Argument::Value(count.to_le_bytes().into()),
        ];
        let launch = executable.launch(device, 0, &grid, &arguments).unwrap();
        queue.enqueue(Command::Launch(launch), Vec::new(), ()).wait().unwrap();
        let sum = queue.read(Place::start_of(&out, [4, 1, 1]), [4, 1, 1]).unwrap();
        assert_eq!(sum, (count * (count - 1) / 2).to_le_bytes(), "{count} words");
    }
}
