//! Launches one kernel in ever new ways through the runtime, which compiles it for each, and compares
//! every launch with the interpreter.

use std::ops::Range;

use anyhow::{Context, Result, anyhow, ensure};
use fastrand::Rng;
use querk_interp::{DeviceMemory, Dispatch, KernelArg, MemoryContents, Races};
use querk_program::{Builder, Executable};
use querk_runtime::{Argument, Buffer, Command, Device, Grid, Place, QueueOptions};

use crate::differential::{check_each_seed, saving_source};
use crate::hunt::Lower;
use crate::{Lowered, PHYSICAL_FLAGS, vulkan_device};

/// The words that belong to each work-item, wherever the three pointers start.
const ROW: usize = 16;
const MOST_ITEMS: usize = 24;
/// Where a pointer may start within its row, in words.
const SHIFTS: [usize; 6] = [0, 0, 0, 1, 2, 4];
const LAUNCHES: usize = 12;

/// Each work-item reads and writes a few neighbouring words of three arrays, in straight code and in
/// loops. It keeps to its own row, so there is no race even if the arrays overlap.
pub fn variant_subject(seed: u64) -> String {
    let mut random = Rng::with_seed(seed);
    let mut pick = |choices: &[&'static str]| choices[random.usize(..choices.len())];
    let id = pick(&["int", "uint", "size_t", "long"]);
    let mut body = String::new();
    for _ in 0..3 {
        let [to, from, other] = [(); 3].map(|()| pick(&["a", "b", "c"]));
        let (first, order) =
            (pick(&["0", "0", "2", "4"]), pick(&["0123", "0123", "3210", "0213", "01", "0103"]));
        let each = |line: &dyn Fn(String) -> String| -> String {
            order.chars().map(|word| line(format!("row + {first} + {word}"))).collect()
        };
        body += &match pick(&["copy", "copy", "gather", "scatter", "sum", "map", "size"]) {
            "copy" => each(&|at| format!("{to}[{at}] = {from}[{at}] * 3 + s;\n")),
            "gather" => each(&|at| format!("s = s * 5 + {from}[{at}];\n{to}[row + 1] += s;\n")),
            "scatter" => {
                each(&|at| format!("{to}[{at}] = s;\ns += {from}[row + 2] + {other}[row + 3];\n"))
            }
            "sum" => format!(
                "for (int i = 0; i < n; i++) {to}[row + {first}] += {from}[row + i] * {other}[row + 7 - i];\n"
            ),
            "map" => format!(
                "for (int i = 0; i < n; i++) {to}[row + i] = {from}[row + i] + {other}[row + 1];\n"
            ),
            _ => {
                "for (uint i = get_local_size(0); i > get_local_id(0); i /= 2) s += i;\n".to_owned()
            }
        };
    }
    format!(
        "kernel void k(global uint *a, global uint *b, global uint *c, int n) {{\n\
         {id} row = get_global_id(0) * {ROW};\nuint s = get_local_size(0);\n{body}c[row + 11] = s;\n}}\n"
    )
}

/// Gives the most variants that any one kernel was compiled to.
pub fn check_variant_seeds(seeds: Range<u64>, lower: Lower<'_>) -> Result<usize> {
    let (device, mut most) = (vulkan_device()?.runtime(), 0);
    let builder = Builder::new(device.adapter().description.profile);
    check_each_seed(seeds, |seed| {
        let source = variant_subject(seed);
        saving_source(seed, &source, || {
            let lowered = lower(&source, &PHYSICAL_FLAGS).map_err(|message| anyhow!(message))?;
            let built = builder.build(&source, "");
            let executable = Executable::new(built.program.map_err(|_| anyhow!(built.log))?);
            let mut random = Rng::with_seed(!seed);
            for _ in 0..LAUNCHES {
                let launch = VariedLaunch::new(&mut random, device);
                launch
                    .check(device, &executable, &lowered)
                    .with_context(|| format!("{launch:?}"))?;
            }
            most = most.max(executable.variant_count(0));
            Ok(())
        })
    })?;
    Ok(most)
}

#[derive(Debug)]
struct VariedLaunch {
    /// For each pointer, which of three buffers it is into, and at which word.
    pointers: [(usize, usize); 3],
    group_items: u32,
    groups: u32,
    trips: i32,
}

impl VariedLaunch {
    fn new(random: &mut Rng, device: &Device) -> VariedLaunch {
        // Only an address can start where no descriptor can.
        let may_shift = random.bool() && device.adapter().description.profile.addresses;
        let pointers = [0, 1, 2].map(|own| {
            let buffer = if random.u8(..4) == 0 { random.usize(..3) } else { own };
            (buffer, if may_shift { SHIFTS[random.usize(..SHIFTS.len())] } else { 0 })
        });
        VariedLaunch {
            pointers,
            group_items: random.u32(1..=8),
            groups: random.u32(1..=3),
            trips: random.i32(0..=8),
        }
    }

    fn check(&self, device: &Device, executable: &Executable, lowered: &Lowered) -> Result<()> {
        let words = |buffer: u32| {
            (0..(ROW * MOST_ITEMS) as u32)
                .map(move |at| (at * 3 + buffer).wrapping_mul(0x9e37_79b9))
        };
        let contents =
            [0, 1, 2].map(|buffer| words(buffer).flat_map(u32::to_le_bytes).collect::<Vec<u8>>());
        let (expected, actual) =
            (self.interpret(lowered, &contents)?, self.run(device, executable, &contents)?);
        for (buffer, (expected, actual)) in expected.iter().zip(actual).enumerate() {
            let difference = expected.first_difference(&MemoryContents::from(&actual[..]));
            ensure!(difference.is_none(), "buffer {buffer} differs at byte {difference:?}");
        }
        Ok(())
    }

    fn interpret(
        &self,
        (kernel, program): &Lowered,
        contents: &[Vec<u8>; 3],
    ) -> Result<Vec<MemoryContents>> {
        let mut memory = DeviceMemory::default();
        let buffers = contents.clone().map(|bytes| memory.add_buffer(bytes));
        let pointers =
            self.pointers.map(|(buffer, word)| KernelArg::Within(buffers[buffer], 4 * word as u64));
        let args = [&pointers[..], &[KernelArg::Value(self.trips.to_le_bytes().into())]].concat();
        let dispatch = Dispatch::linear(self.groups * self.group_items, self.group_items);
        let mut races = Races::default();
        querk_interp::launch(kernel, program, dispatch, &args, &mut memory, &mut races)?;
        ensure!(races.first().is_none(), "the generated kernel has a race");
        Ok(buffers.map(|buffer| memory.contents(buffer).clone()).into())
    }

    fn run(
        &self,
        device: &Device,
        executable: &Executable,
        contents: &[Vec<u8>; 3],
    ) -> Result<Vec<Vec<u8>>> {
        let buffers: Vec<Buffer> =
            contents.iter().map(|it| device.buffer_with(it)).collect::<Result<_, _>>()?;
        let pointers = self.pointers.map(|(buffer, word)| {
            let (buffer, offset) = (&buffers[buffer], 4 * word as u64);
            Argument::Buffer(buffer.slice(offset, buffer.size() - offset))
        });
        let arguments =
            [&pointers[..], &[Argument::Value(self.trips.to_le_bytes().into())]].concat();
        let (global_size, local_size) =
            ([self.groups * self.group_items, 1, 1], [self.group_items, 1, 1]);
        let grid = Grid { dimensions: 1, global_size, local_size, global_offset: [0; 3] };
        let queue = device.queue(QueueOptions::default());
        let launch = executable.launch(device, 0, &grid, &arguments)?;
        queue.enqueue(Command::Launch(launch), Vec::new(), ()).wait()?;
        let read = |buffer: &Buffer| {
            let extent = [buffer.size(), 1, 1];
            Ok(queue.read(Place::start_of(buffer, extent), extent)?)
        };
        buffers.iter().map(read).collect()
    }
}
