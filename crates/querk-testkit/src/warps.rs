//! Generated kernels with warp operations, on the interpreter and on a device with other sub-groups.

mod generate;

use std::ops::Range;

use anyhow::{Context, Result, anyhow, bail, ensure};
use querk_interp::Dispatch;
use querk_legalize::warps::{WarpRequest, fit};
use querk_run::{Arg, Device, Module, NdRange};
use querk_runtime::Description;
use querk_target::DeviceAbilities;

use crate::differential::{check_each_seed, saving_source};
use crate::{Interpreted, Lower, Lowered, interpret, validate};

const CLANG_FLAG: &str = "--frontend=clang";

const GROUPS: u32 = 2;
/// The size of each kernel's own array, which has a word for each work-item of the largest group.
const SHARED_BYTES: u32 = 4096;

const SHAPES: [[u32; 3]; 12] = [
    [32, 1, 1],
    [64, 1, 1],
    [96, 1, 1],
    [128, 1, 1],
    [1, 1, 1],
    [7, 1, 1],
    [33, 1, 1],
    [77, 1, 1],
    [16, 4, 1],
    [10, 7, 1],
    [3, 5, 6],
    [4, 4, 4],
];

/// A kernel `k(trace, total, n)`, with the flags and the launch that go with it.
pub struct WarpKernel {
    pub source: String,
    pub flags: Vec<String>,
    is_cuda: bool,
    lanes: u32,
    shape: [u32; 3],
    device: DeviceAbilities,
    n: u32,
}

impl WarpKernel {
    /// It is CUDA for some seeds if the device has the addresses for that, and otherwise OpenCL C.
    pub fn new(seed: u64, description: &Description) -> WarpKernel {
        let profile = &description.profile;
        let mut random = fastrand::Rng::with_seed(seed);
        let mut device = profile.abilities;
        let sizes = device.sub_group_sizes.expect("the runtime knows the device's sizes");
        let native = sizes.least_from(1).expect("the device has sub-groups");
        let is_cuda = random.bool() && profile.addresses;
        // SwiftShader gives a lane that has left a loop the ballots of the rounds that it missed, so
        // its own sub-groups are no judge.
        let lanes = match random.u32(..12) {
            0..3 if description.name.contains("SwiftShader") => 8,
            0 | 1 => (native / 2).clamp(1, 32),
            2 => native.min(32),
            3 => 16,
            _ => 32,
        };
        let mut shape = match random.u32(..40) {
            0 => [32, device.max_group_items.min(1024) / 32, 1],
            _ => SHAPES[random.usize(..SHAPES.len())],
        };
        // Vulkan does not say which work-items of a group with several rows share a sub-group.
        let is_emulated = sizes.least_from(lanes).is_none();
        if !is_emulated {
            shape = [shape.iter().product(), 1, 1];
        }
        // The smaller limits leave room for one area, and for none.
        let limits = [2 * SHARED_BYTES, SHARED_BYTES];
        device.max_local_bytes = *limits.get(random.usize(..8)).unwrap_or(&device.max_local_bytes);

        let level = if random.u32(..3) == 0 { "-O0" } else { "-O" };
        let mut flags = vec![
            level.to_owned(),
            format!("-sub-group-sizes={}", sizes.least_from(lanes).unwrap_or(native)),
            format!("-max-local-memory-size={}", device.max_local_bytes),
        ];
        flags.extend(match is_cuda {
            true => ["-xhip".to_owned(), format!("--warp-size={lanes}")],
            false => ["-cl-std=CL2.0".to_owned(), "-cl-uniform-work-group-size".to_owned()],
        });
        let is_for_clang = is_cuda && random.u32(..4) == 0;
        flags.extend(is_for_clang.then(|| CLANG_FLAG.to_owned()));
        let dialect = generate::Dialect { is_cuda, is_for_clang, lanes, is_emulated };
        let source = generate::kernel(&mut random, dialect);
        WarpKernel { source, flags, is_cuda, lanes, shape, device, n: random.u32(..) }
    }

    fn dispatch(&self) -> Dispatch {
        let [width, height, depth] = self.shape;
        Dispatch {
            dimensions: 3,
            global_size: [GROUPS * width, height, depth],
            local_size: self.shape,
            sub_group_size: self.lanes,
            excuses_finished_items: true,
            ..Dispatch::linear(1, 1)
        }
    }

    fn arguments(&self) -> Vec<Arg> {
        let items = GROUPS * self.shape.iter().product::<u32>();
        let trace: Vec<u32> = (0..items).map(|item| item.wrapping_mul(2_654_435_761)).collect();
        let n = Arg::Value(self.n.to_le_bytes().into());
        vec![Arg::buffer_of_words(&trace), Arg::buffer_of_words(&[0]), n]
    }

    fn answer(&self, (kernel, program): &Lowered) -> Result<Interpreted> {
        let answer = interpret(kernel, program, self.dispatch(), &self.arguments())?;
        let is_known = answer.memory.iter().flatten().all(|it| it.defined().is_some());
        ensure!(is_known, "the generator made a kernel with an undefined result");
        Ok(answer)
    }

    fn as_compiled(&self, (kernel, program): Lowered) -> Lowered {
        let is_optimized = self.flags.iter().any(|flag| flag == "-O");
        let last = is_optimized.then(|| querk_opt::stages(&kernel, &program).pop()).flatten();
        (kernel, last.map_or(program, |(_, optimized)| optimized))
    }

    /// The interpreter finds what a driver may forgive: a race, or a barrier that somebody misses.
    fn check_fitted(
        &self,
        (kernel, program): &Lowered,
        device: &DeviceAbilities,
        answer: &Interpreted,
    ) -> Result<()> {
        let mut kernel = kernel.clone();
        kernel.sub_group_size = Some(self.lanes);
        let cuda_lanes = self.is_cuda.then_some(self.lanes);
        let request = WarpRequest { device, cuda_lanes, local_argument_bytes: 0..=0 };
        let fitted = fit(&kernel, program, &request).map_err(|refusal| anyhow!("{refusal:?}"))?;
        let Some(fitted) = fitted else { return Ok(()) };
        let native = fitted.signature.sub_group_size;
        let dispatch = Dispatch {
            sub_group_size: native.unwrap_or(1),
            excuses_finished_items: native.is_some() && !self.is_cuda,
            ..self.dispatch()
        };
        match interpret(&fitted.signature, &fitted.program, dispatch, &self.arguments())? {
            Interpreted { race: Some(race), .. } if native.is_none() => bail!("it races: {race:?}"),
            Interpreted { memory, .. } => answer.check_kept_by(&memory),
        }
    }

    fn check_on(&self, device: &Device, words: &[u32], answer: &Interpreted) -> Result<()> {
        validate(words)?;
        let Dispatch { global_size, local_size, .. } = self.dispatch();
        let (global_size, local_size) = (global_size.into(), local_size.into());
        let range = NdRange { global_size, local_size, ..NdRange::default() };
        let mut args = self.arguments();
        device.launch_adapted(&Module::new(words)?, "k", &range, &mut args)?;
        answer.check_against(&args)
    }
}

/// Runs each seed's kernel on the interpreter as it is written. It must give the same there once its
/// warps are fitted to the device, and on the device itself. `compile` takes source text and flags.
pub fn check_warp_seeds(
    seeds: Range<u64>,
    device: &Device,
    lower: Lower<'_>,
    compile: impl Fn(&str, &[&str]) -> Result<Vec<u32>, String>,
) -> Result<()> {
    check_each_seed(seeds, |seed| {
        let subject = WarpKernel::new(seed, &device.adapter().description);
        let flags: Vec<&str> = subject.flags.iter().map(String::as_str).collect();
        let check = || {
            // The answer is always the native front end's, so clang's way to the IR is judged too.
            let own_flags: Vec<&str> =
                flags.iter().copied().filter(|&it| it != CLANG_FLAG).collect();
            let lowered = lower(&subject.source, &own_flags).map_err(|message| anyhow!(message))?;
            let answer = subject.answer(&lowered)?;
            let lowered = subject.as_compiled(lowered);
            let fitted = subject.check_fitted(&lowered, &subject.device, &answer);
            fitted.context("fitted, on the interpreter")?;
            let lanes = if seed % 2 == 0 { 64 } else { 128 };
            let sub_group_sizes = Some([lanes].into_iter().collect());
            let wide = DeviceAbilities { sub_group_sizes, ..subject.device };
            let fitted = subject.check_fitted(&lowered, &wide, &answer);
            fitted.with_context(|| format!("fitted to {lanes} lanes, on the interpreter"))?;
            let words = compile(&subject.source, &flags).map_err(|message| anyhow!(message))?;
            subject.check_on(device, &words, &answer).context("on the device")
        };
        let launch = || format!("with {}, in groups of {:?}", flags.join(" "), subject.shape);
        saving_source(seed, &subject.source, || check().with_context(launch))
    })
}
