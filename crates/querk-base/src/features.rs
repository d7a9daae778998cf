//! The parts of the language that only some versions and options have.

use crate::{LanguageOptions, Standard};

/// Part of OpenCL C 2.0, and optional in 3.0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Feature {
    GenericSpace,
    ProgramScopeGlobals,
    ReadWriteImages,
    WorkGroupFunctions,
    AcquireRelease,
    SequentialConsistency,
    DeviceScope,
    AllDevicesScope,
}

impl Feature {
    pub const ALL: [Feature; 8] = {
        use Feature::*;
        [
            GenericSpace,
            ProgramScopeGlobals,
            ReadWriteImages,
            WorkGroupFunctions,
            AcquireRelease,
            SequentialConsistency,
            DeviceScope,
            AllDevicesScope,
        ]
    };

    pub fn macro_name(self) -> &'static str {
        match self {
            Feature::GenericSpace => "__opencl_c_generic_address_space",
            Feature::ProgramScopeGlobals => "__opencl_c_program_scope_global_variables",
            Feature::ReadWriteImages => "__opencl_c_read_write_images",
            Feature::WorkGroupFunctions => "__opencl_c_work_group_collective_functions",
            Feature::AcquireRelease => "__opencl_c_atomic_order_acq_rel",
            Feature::SequentialConsistency => "__opencl_c_atomic_order_seq_cst",
            Feature::DeviceScope => "__opencl_c_atomic_scope_device",
            Feature::AllDevicesScope => "__opencl_c_atomic_scope_all_devices",
        }
    }
}

impl LanguageOptions {
    /// Whether the version is 2.0 or later.
    pub fn is_cl2(&self) -> bool {
        self.standard >= Standard::Cl20
    }

    pub fn has(&self, feature: Feature) -> bool {
        let is_possible = feature != Feature::ReadWriteImages || self.images;
        is_possible && self.is_cl2() && self.enables(feature.macro_name())
    }

    /// Whether nothing turns off the feature with this macro. Only OpenCL C 3.0 has a choice.
    pub fn enables(&self, macro_name: &str) -> bool {
        let chosen = self.features.as_ref().filter(|_| self.standard == Standard::Cl30);
        self.may_offer(macro_name)
            && chosen.is_none_or(|names| names.iter().any(|name| name == macro_name))
    }

    /// False if there is a device, and it does not report the extension or feature with this macro.
    pub fn may_offer(&self, macro_name: &str) -> bool {
        self.device_offers.as_ref().is_none_or(|names| names.iter().any(|it| it == macro_name))
    }

    /// What would turn on a feature that is off, to end a sentence such as "this needs".
    pub fn requirement(&self, feature: Feature) -> String {
        match self.is_cl2() {
            true => format!("the feature `{}`", feature.macro_name()),
            false => "`-cl-std=CL2.0`".to_owned(),
        }
    }
}
