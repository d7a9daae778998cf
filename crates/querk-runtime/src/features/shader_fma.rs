//! `VK_KHR_shader_fma`, which is newer than the `ash` crate.

use std::ffi::{CStr, c_void};

use ash::vk;
use querk_target::Widths;

pub(crate) const NAME: &CStr = c"VK_KHR_shader_fma";

/// `VkPhysicalDeviceShaderFmaFeaturesKHR`
#[derive(Clone)]
#[repr(C)]
pub(crate) struct FmaFeatures {
    s_type: vk::StructureType,
    p_next: *mut c_void,
    /// For each of [`Widths::ALL`].
    offered: [vk::Bool32; 3],
}

impl Default for FmaFeatures {
    fn default() -> FmaFeatures {
        let s_type = vk::StructureType::from_raw(1_000_579_000);
        FmaFeatures { s_type, p_next: std::ptr::null_mut(), offered: [vk::FALSE; 3] }
    }
}

// SAFETY: it has the layout that the specification gives, which lets it extend that structure.
unsafe impl vk::ExtendsPhysicalDeviceFeatures2 for FmaFeatures {}
// SAFETY: as with ash's own structures, only the driver follows the pointer, during a call that has it.
unsafe impl Send for FmaFeatures {}
// SAFETY: the same.
unsafe impl Sync for FmaFeatures {}

impl FmaFeatures {
    pub(crate) fn widths(&self) -> Widths {
        let offered = Widths::ALL.into_iter().zip(self.offered).filter(|it| it.1 != vk::FALSE);
        offered.map(|(bits, _)| bits).collect()
    }
}
