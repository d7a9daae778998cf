//! SPIR-V's float controls: which of them a device has, and asking for those in a module.

use ash::vk::{self, ShaderFloatControlsIndependence as Independence};
use querk_interface::binary::{Version, push};
use querk_target::Widths;
use spirv::{Capability, ExecutionMode as Mode, Op};

use super::patch::{end_of, extension};
use crate::{FloatBehaviour, Module, PhysicalDevice, Result};

const WIDTHS: [u32; 3] = [16, 32, 64];
const EXTENSION: &str = "SPV_KHR_float_controls";

/// Those that make arithmetic follow IEEE 754. With each is the mode that a module may have instead.
const WANTED: [(Mode, Capability, Option<Mode>); 3] = [
    (Mode::SignedZeroInfNanPreserve, Capability::SignedZeroInfNanPreserve, None),
    (Mode::RoundingModeRTE, Capability::RoundingModeRTE, Some(Mode::RoundingModeRTZ)),
    (Mode::DenormPreserve, Capability::DenormPreserve, Some(Mode::DenormFlushToZero)),
];

#[derive(Clone, Copy, Default)]
pub(crate) struct FloatControls {
    /// Whether the device has each of five modes, at each of [`WIDTHS`].
    offers: [[vk::Bool32; 3]; 5],
    rounding: Independence,
    denormals: Independence,
}

impl FloatControls {
    const MODES: [Mode; 5] = [
        Mode::SignedZeroInfNanPreserve,
        Mode::RoundingModeRTE,
        Mode::RoundingModeRTZ,
        Mode::DenormPreserve,
        Mode::DenormFlushToZero,
    ];

    #[rustfmt::skip]
    pub(crate) fn new(it: &vk::PhysicalDeviceFloatControlsProperties) -> Self {
        let offers = [
            [
                it.shader_signed_zero_inf_nan_preserve_float16,
                it.shader_signed_zero_inf_nan_preserve_float32,
                it.shader_signed_zero_inf_nan_preserve_float64,
            ],
            [it.shader_rounding_mode_rte_float16, it.shader_rounding_mode_rte_float32, it.shader_rounding_mode_rte_float64],
            [it.shader_rounding_mode_rtz_float16, it.shader_rounding_mode_rtz_float32, it.shader_rounding_mode_rtz_float64],
            [it.shader_denorm_preserve_float16, it.shader_denorm_preserve_float32, it.shader_denorm_preserve_float64],
            [it.shader_denorm_flush_to_zero_float16, it.shader_denorm_flush_to_zero_float32, it.shader_denorm_flush_to_zero_float64],
        ];
        Self { offers, rounding: it.rounding_mode_independence, denormals: it.denorm_behavior_independence }
    }

    /// The capabilities of the modes that the device has at some width. Each is named as its mode is.
    pub(crate) fn capabilities(&self) -> impl Iterator<Item = Capability> {
        use Capability::*;
        let all = [
            SignedZeroInfNanPreserve,
            RoundingModeRTE,
            RoundingModeRTZ,
            DenormPreserve,
            DenormFlushToZero,
        ];
        all.into_iter()
            .zip(self.offers)
            .filter(|(_, widths)| widths.contains(&vk::TRUE))
            .map(|it| it.0)
    }

    /// Whether `mode` is a float control that the device does not have for this width.
    pub(crate) fn lacks(&self, mode: Mode, bits: u32) -> bool {
        let row = Self::MODES.iter().position(|&it| it == mode);
        let column = WIDTHS.iter().position(|&it| it == bits);
        row.is_some_and(|row| column.is_none_or(|column| self.offers[row][column] == vk::FALSE))
    }

    /// The widths at which it can keep signed zeros, infinities and NaN.
    pub(crate) fn keeping_specials(&self) -> Widths {
        let is_offered = |&bits: &u32| !self.lacks(Mode::SignedZeroInfNanPreserve, bits);
        WIDTHS.into_iter().filter(is_offered).collect()
    }

    /// What every kernel gets at this width, whichever others it uses.
    pub(crate) fn behaviour(&self, bits: u32) -> FloatBehaviour {
        let has = |mode| self.widths_to_add(mode, None, &WIDTHS, &[]).contains(&bits);
        FloatBehaviour {
            rounds_to_nearest: has(Mode::RoundingModeRTE),
            keeps_subnormals: has(Mode::DenormPreserve),
        }
    }

    /// Whether the device can only have this mode for both widths or for neither.
    fn ties(&self, mode: Mode, bits: u32, other: u32) -> bool {
        let independence = match mode {
            Mode::RoundingModeRTE => self.rounding,
            Mode::DenormPreserve => self.denormals,
            _ => Independence::ALL,
        };
        bits == other
            || independence == Independence::NONE
            || independence == Independence::TYPE_32_ONLY && bits != 32 && other != 32
    }

    /// The widths, of those that are `used`, for which to add `mode`. `own` are the kernel's modes.
    fn widths_to_add(
        &self,
        mode: Mode,
        rival: Option<Mode>,
        used: &[u32],
        own: &[(Mode, u32)],
    ) -> Vec<u32> {
        let is_possible = |bits| {
            !self.lacks(mode, bits) && rival.is_none_or(|rival| !own.contains(&(rival, bits)))
        };
        let can_add = |&bits: &u32| {
            !own.contains(&(mode, bits))
                && used.iter().all(|&other| !self.ties(mode, bits, other) || is_possible(other))
        };
        used.iter().copied().filter(can_add).collect()
    }
}

impl PhysicalDevice {
    /// The module, with `kernel` asking for all that this device has of IEEE 754: special values,
    /// rounding to nearest and subnormal numbers. A mode that the kernel chose for itself stays.
    pub(crate) fn with_float_controls(&self, module: &Module, kernel: &str) -> Result<Vec<u32>> {
        let entry = module.entry_point(module.kernel(kernel)?);
        let (used, own) =
            (&module.interface.demands.float_widths, module.interface.demands.modes_of(entry));
        let (mut capabilities, mut modes) = (Vec::new(), Vec::new());
        for (mode, capability, rival) in WANTED {
            let widths = self.support.float_controls.widths_to_add(mode, rival, used, &own);
            if !widths.is_empty() && !module.interface.capabilities.contains(&(capability as u32)) {
                push(&mut capabilities, Op::Capability, &[capability as u32]);
            }
            for bits in widths {
                push(&mut modes, Op::ExecutionMode, &[entry, mode as u32, bits]);
            }
        }
        let is_declared = module.interface.version >= Version { major: 1, minor: 4 }
            || module.interface.extensions.iter().any(|it| it == EXTENSION);
        if !modes.is_empty() && !is_declared {
            capabilities.extend(extension(EXTENSION));
        }
        // Extensions follow the capabilities, and execution modes the entry points.
        let end_of = |op| end_of(module.words, op);
        let mut words = module.words.to_vec();
        for (at, added) in
            [(end_of(Op::EntryPoint)?, modes), (end_of(Op::Capability)?, capabilities)]
        {
            words.splice(at..at, added);
        }
        Ok(words)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn denormal_widths(independence: Independence, own: &[(Mode, u32)]) -> Vec<u32> {
        let properties = vk::PhysicalDeviceFloatControlsProperties::default()
            .shader_denorm_preserve_float32(true)
            .shader_denorm_preserve_float64(true)
            .denorm_behavior_independence(independence);
        let rival = Some(Mode::DenormFlushToZero);
        FloatControls::new(&properties).widths_to_add(Mode::DenormPreserve, rival, &WIDTHS, own)
    }

    #[test]
    fn widths_that_the_device_ties_get_a_mode_together_or_not_at_all() {
        assert_eq!(denormal_widths(Independence::ALL, &[]), [32, 64]);
        assert_eq!(denormal_widths(Independence::TYPE_32_ONLY, &[]), [32]);
        assert_eq!(denormal_widths(Independence::NONE, &[]), []);
    }

    #[test]
    fn the_kernel_keeps_its_own_modes() {
        assert_eq!(denormal_widths(Independence::ALL, &[(Mode::DenormFlushToZero, 32)]), [64]);
        assert_eq!(denormal_widths(Independence::ALL, &[(Mode::DenormPreserve, 64)]), [32]);
    }
}
