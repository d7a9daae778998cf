//! Khronos's validation layer, with its synchronisation checks. Any of its messages is an error.

use std::cell::RefCell;
use std::ffi::{CStr, c_char, c_void};

use ash::ext::{debug_utils, validation_features};
use ash::vk::{
    self, DebugUtilsMessageSeverityFlagsEXT as Severity, DebugUtilsMessageTypeFlagsEXT as Kind,
};

use crate::error::DriverResult;
use crate::{Error, Result};

const LAYER: &CStr = c"VK_LAYER_KHRONOS_validation";

thread_local! {
    /// The layer reports within the faulty call, so threads that share a device each get their own.
    static MESSAGES: RefCell<Vec<String>> = const { RefCell::new(Vec::new()) };
}

/// Gives the messages about this thread's calls, if there are new ones, in place of `result`.
pub(crate) fn checked<T>(result: Result<T>) -> Result<T> {
    // A host may release its objects while its thread's variables are being destroyed.
    let messages = MESSAGES.try_with(RefCell::take).unwrap_or_default();
    if messages.is_empty() { result } else { Err(Error::Invalid(messages.join("\n"))) }
}

/// The extensions that this version of the layer would object to, since it does not know them.
pub(crate) fn unknown_extensions(entry: &ash::Entry) -> Vec<&'static CStr> {
    // SAFETY: the loader is in memory.
    let layers = unsafe { entry.enumerate_instance_layer_properties() }.unwrap_or_default();
    let layer = layers.iter().find(|it| it.layer_name_as_c_str() == Ok(LAYER));
    let version = layer.map_or(0, |it| it.spec_version);
    let recent = [
        (ash::khr::shader_maximal_reconvergence::NAME, vk::make_api_version(0, 1, 3, 276)),
        (ash::khr::shader_subgroup_rotate::NAME, vk::make_api_version(0, 1, 3, 276)),
    ];
    recent.into_iter().filter(|&(_, since)| version < since).map(|(name, _)| name).collect()
}

/// Passes the layer's messages on to [`checked`].
pub(crate) struct Messenger {
    functions: debug_utils::Instance,
    raw: vk::DebugUtilsMessengerEXT,
}

pub(crate) fn create_instance(
    entry: &ash::Entry,
    info: vk::InstanceCreateInfo,
    mut extensions: Vec<*const c_char>,
) -> Result<ash::prelude::VkResult<ash::Instance>> {
    // SAFETY: the loader is in memory.
    let offered = unsafe { entry.enumerate_instance_extension_properties(Some(LAYER)) };
    let offered = offered.map_err(|_| Error::NoValidationLayer)?;
    // The layer reads its settings whether or not its manifest lists their extension.
    let lists_settings =
        offered.iter().any(|it| it.extension_name_as_c_str() == Ok(validation_features::NAME));
    extensions.push(debug_utils::NAME.as_ptr());
    extensions.extend(lists_settings.then_some(validation_features::NAME.as_ptr()));
    let mut settings = vk::ValidationFeaturesEXT::default()
        .enabled_validation_features(&[vk::ValidationFeatureEnableEXT::SYNCHRONIZATION_VALIDATION])
        // The cache is a file in the user's home.
        .disabled_validation_features(&[vk::ValidationFeatureDisableEXT::SHADER_VALIDATION_CACHE]);
    let layers = [LAYER.as_ptr()];
    let info = info
        .enabled_layer_names(&layers)
        .enabled_extension_names(&extensions)
        .push_next(&mut settings);
    // SAFETY: the layer is there, and it has the extensions.
    Ok(unsafe { entry.create_instance(&info, None) })
}

impl Messenger {
    /// # Safety
    ///
    /// The instance must come from [`create_instance`], and outlive the messenger.
    pub(crate) unsafe fn new(entry: &ash::Entry, instance: &ash::Instance) -> Result<Self> {
        let info = vk::DebugUtilsMessengerCreateInfoEXT::default()
            .message_severity(Severity::WARNING | Severity::ERROR)
            .message_type(Kind::VALIDATION | Kind::PERFORMANCE)
            .pfn_user_callback(Some(record));
        let functions = debug_utils::Instance::new(entry, instance);
        // SAFETY: the instance has the extension.
        let raw = unsafe { functions.create_debug_utils_messenger(&info, None) };
        Ok(Self { raw: raw.to("listen to the validation layer")?, functions })
    }
}

impl Drop for Messenger {
    fn drop(&mut self) {
        // SAFETY: the instance is still alive.
        unsafe { self.functions.destroy_debug_utils_messenger(self.raw, None) }
    }
}

unsafe extern "system" fn record(
    _: Severity,
    _: Kind,
    data: *const vk::DebugUtilsMessengerCallbackDataEXT,
    _: *mut c_void,
) -> vk::Bool32 {
    // SAFETY: the layer's data lasts as long as this call.
    let message = unsafe { (*data).message_as_c_str() }.unwrap_or_default();
    _ = MESSAGES.try_with(|it| it.borrow_mut().push(message.to_string_lossy().into_owned()));
    // This keeps the invalid call from the driver, which it might crash.
    vk::TRUE
}
