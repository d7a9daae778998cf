//! A module of one kernel, for one device and one kind of launch.
//!
//! These steps are not queries, since the runtime keeps their result. They start from the
//! simplified functions, which all of a kernel's modules therefore share.

use querk_base::{Db, Diagnostic};
use querk_legalize::{Abi, KernelAbi, Legalized, Needs, Refusal, RefusalReason, check_device};
use querk_lower::{FunctionKey, LinkedUnit, function_named};
use querk_opt::{OffsetUnit, OptimizationLevel};
use querk_target::{
    DeviceProfile, FullSubGroups, GlobalOffset, Host, LaunchFacts, Maths, Specialization, Target,
};

use crate::optimized::specialized;
use crate::problem::{KernelProblem, source_lines};
use crate::settings::{level, version};
use crate::simplified::Simplified;
use crate::warps::DeviceKernel;
use crate::{ProgramOutline, fault};

pub(crate) fn compile<'db>(
    db: &'db dyn Db,
    unit: LinkedUnit<'db>,
    outline: &ProgramOutline,
    position: usize,
    profile: &DeviceProfile,
    mut facts: LaunchFacts,
) -> Result<Vec<u32>, Box<Diagnostic>> {
    let kernel = function_named(db, unit, &outline.kernels[position].function)
        .expect("the outline is of these sources");
    let located = |it: Refusal| Box::new(problem(&it).locate(db, unit, || kernel.location(db)));
    let local_bytes = facts.local_argument_bytes(&profile.abilities);
    if level(db, *unit) != OptimizationLevel::Speed {
        facts.specialization = Specialization::NONE;
    }
    let (signature, program) = specialized(db, kernel, &facts.specialization);
    let fit =
        || DeviceKernel::new(db, *unit, (&signature, &program), &profile.abilities, local_bytes);
    let on_device = fault::during("legalising", db, kernel, fit).map_err(located)?;
    let request = Request { db, kernel, on_device, outline, profile, facts };
    let lowered = fault::during("legalising", db, kernel, || request.choose_addressing());
    let lowered = lowered.map_err(located)?;
    let name = outline.kernels[position].entry_name();
    Ok(fault::during("writing", db, kernel, || request.write(&lowered, name)))
}

struct Request<'db, 'a> {
    db: &'db dyn Db,
    kernel: FunctionKey<'db>,
    on_device: DeviceKernel<'a>,
    outline: &'a ProgramOutline,
    profile: &'a DeviceProfile,
    facts: LaunchFacts,
}

/// The kernel under one kind of addressing.
struct Variant {
    target: Target,
    abi: Abi,
    own_abi: KernelAbi,
    legalized: Legalized,
}

impl Request<'_, '_> {
    /// Descriptors, unless only addresses make the kernel behave as the language says.
    fn choose_addressing(&self) -> Result<Variant, Refusal> {
        match (self.profile.addresses, self.facts.needs_addresses) {
            (false, false) => self.legalize(false),
            (false, true) => Err(Refusal {
                reason: RefusalReason::DeviceLacks("addresses for the buffers of this launch"),
                trace: Vec::new(),
            }),
            (true, false) => match self.legalize(false) {
                Ok(variant) if !variant.legalized.invents_addresses => Ok(variant),
                Ok(_) | Err(_) => self.legalize(true),
            },
            (true, true) => self.legalize(true),
        }
    }

    fn legalize(&self, physical: bool) -> Result<Variant, Refusal> {
        let Request { db, kernel, outline, profile, .. } = *self;
        let (signature, target) = (self.on_device.signature(), self.target(physical));
        let unit = if physical { OffsetUnit::Bytes } else { OffsetUnit::Elements };
        let program = self.on_device.program().clone();
        let program = &querk_opt::narrow_offsets(program, &self.facts.specialization, unit);
        let needs = Needs::of(signature, program, &target);
        // Without addresses, a kernel that would leave a pointer for this one is refused itself.
        let (abi, own_abi) = Abi::of_one(&needs, &target, &outline.data, profile.addresses);
        let library = Simplified { db, unit: kernel.unit(db) };
        let legalized =
            querk_legalize::legalize(signature, program, &library, &target, &own_abi, None)?;
        check_device(signature, &legalized, &own_abi, profile)?;
        Ok(Variant { target, abi, own_abi, legalized })
    }

    fn target(&self, physical: bool) -> Target {
        let (db, unit, facts) = (self.db, self.kernel.unit(self.db), self.facts);
        let targets =
            unit.members(db).map(|it| it.codegen(db).target_for(it.language(db).standard));
        let mut target = targets.reduce(stricter).expect("a unit is its own member");
        target.device.sub_groups = self.profile.abilities.sub_groups;
        target.host = Host {
            physical,
            non_uniform_groups: facts.has_regions,
            global_offset: if facts.has_regions {
                GlobalOffset::Pushed
            } else {
                GlobalOffset::Zero
            },
            passes_null: facts.has_null,
            // With addresses there is no need to look closely, since any doubt is a reason to use them.
            keeps_pointers: !self.profile.addresses,
            full_sub_groups: self.lanes_within_rows(),
            ..Host::default()
        };
        target
    }

    /// The sub-groups' size, if each can be part of one row of the group, and a loop could then load
    /// once for all of its lanes.
    fn lanes_within_rows(&self) -> Option<u32> {
        let FullSubGroups { lanes, most } = self.profile.full_sub_groups?;
        let [width, height, depth] = self.facts.specialization.group_size?.map(u64::from);
        let rows = height.saturating_mul(depth);
        let fits = width.is_multiple_of(lanes.into())
            && (width / u64::from(lanes)).saturating_mul(rows) <= most.into()
            && self.on_device.signature().sub_group_size.is_none();
        let mut functions = self.on_device.program().functions.values();
        (fits && rows > 1 && functions.any(|it| it.loops().next().is_some())).then_some(lanes)
    }

    fn write(&self, variant: &Variant, name: &str) -> Vec<u32> {
        let (db, unit) = (self.db, self.kernel.unit(self.db));
        let code = querk_spirv::emit(
            &querk_ir::Kernel { name: name.into(), ..self.on_device.signature().clone() },
            &variant.legalized,
            &variant.own_abi,
            version(db, *unit),
            variant.target.device.fused_fma,
            false,
            source_lines(db, unit).as_ref().map(|it| it as _),
        );
        querk_spirv::link(&[&code], &variant.abi, &variant.target, version(db, *unit))
    }
}

/// A kernel is legalised with all that it calls, so it takes only the liberties that every one of
/// the linked objects grants.
fn stricter(mut first: Target, second: Target) -> Target {
    let (one, other) = (first.maths, second.maths);
    first.maths = Maths {
        ignores_specials: one.ignores_specials && other.ignores_specials,
        rounds_single_division: one.rounds_single_division || other.rounds_single_division,
        native_division: one.native_division && other.native_division,
        native_sqrt: one.native_sqrt && other.native_sqrt,
        native_rsqrt: one.native_rsqrt && other.native_rsqrt,
    };
    first.device.flushes_doubles |= second.device.flushes_doubles;
    if second.device.float_modes.preserve_denormals.contains(32) {
        first.device.float_modes.preserve_denormals.insert(32);
    }
    first
}

/// The usual wording names the flags for device addresses, which a driver's user cannot give.
fn problem(refusal: &Refusal) -> KernelProblem {
    let cause = match refusal.reason {
        RefusalReason::HostPointer => "this pointer may come from outside the launch",
        RefusalReason::ComparedBuffers => {
            "these pointers are into two arguments that may be one buffer"
        }
        _ => return refusal.into(),
    };
    let message = format!("{cause}, and the device's buffers have no addresses");
    KernelProblem { message, ..refusal.into() }
}
