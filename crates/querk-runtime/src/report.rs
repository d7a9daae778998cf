//! What a driver says about the machine code that it makes for a kernel.

use std::collections::BTreeMap;

use ash::khr::pipeline_executable_properties;
use ash::vk::{self, PipelineCreateFlags as Flags, PipelineExecutableStatisticFormatKHR as Format};

use crate::error::DriverResult;
use crate::{Grid, Kernel, Result};

/// Vulkan leaves the names and the meaning of the statistics to each driver.
pub struct CodeReport {
    pub counts: BTreeMap<String, u64>,
    /// The driver's intermediate forms and assembly, each under its name.
    pub listings: String,
}

impl Kernel {
    /// Has the driver compile the kernel for groups of this size, unless it requires another. The
    /// device must have been opened with [`Settings::reports_code`](crate::Settings::reports_code).
    pub fn report(&self, local_size: [u32; 3], with_listings: bool) -> Result<CodeReport> {
        let (gpu, adapter) = (&self.0.gpu, &self.0.gpu.adapter);
        if !adapter.support.reports_code {
            return Err(adapter.description.unsupported("reports on its machine code"));
        }
        let mut flags = Flags::CAPTURE_STATISTICS_KHR;
        if with_listings {
            flags |= Flags::CAPTURE_INTERNAL_REPRESENTATIONS_KHR;
        }
        let pipeline = self.0.pipeline_with(&Grid::single_group(&self.0.own, local_size), flags)?;
        let driver = pipeline_executable_properties::Device::new(&adapter.instance.raw, &gpu.raw);
        let executable = vk::PipelineExecutableInfoKHR::default().pipeline(pipeline.wait()?);
        // SAFETY: the feature is on, and the pipeline was made to keep its statistics.
        let statistics = unsafe { driver.get_pipeline_executable_statistics(&executable) };
        let counts = statistics.to("describe a pipeline")?.iter().filter_map(count).collect();
        let listings = if with_listings { listings(&driver, &executable)? } else { String::new() };
        Ok(CodeReport { counts, listings })
    }
}

fn count(statistic: &vk::PipelineExecutableStatisticKHR<'_>) -> Option<(String, u64)> {
    let name = statistic.name_as_c_str().ok()?.to_string_lossy().into_owned();
    // SAFETY: the format says which member of the union is set.
    (statistic.format == Format::UINT64).then_some((name, unsafe { statistic.value.u64 }))
}

fn listings(
    driver: &pipeline_executable_properties::Device,
    executable: &vk::PipelineExecutableInfoKHR<'_>,
) -> Result<String> {
    let action = "list a pipeline's code";
    // SAFETY: the pipeline was made to keep these. Without buffers, the driver gives their sizes.
    let mut forms = unsafe { driver.get_pipeline_executable_internal_representations(executable) }
        .to(action)?;
    let mut texts: Vec<Vec<u8>> = forms.iter().map(|form| vec![0; form.data_size]).collect();
    for (form, text) in forms.iter_mut().zip(&mut texts) {
        form.p_data = text.as_mut_ptr().cast();
    }
    let fill = driver.fp().get_pipeline_executable_internal_representations_khr;
    // SAFETY: each buffer has the size that the driver asked for.
    unsafe { fill(driver.device(), executable, &mut (forms.len() as u32), forms.as_mut_ptr()) }
        .result()
        .to(action)?;
    let listing =
        |(form, text): (&vk::PipelineExecutableInternalRepresentationKHR<'_>, &Vec<u8>)| {
            let name = form.name_as_c_str().unwrap_or_default().to_string_lossy();
            format!("; {name}\n{}\n", String::from_utf8_lossy(text).trim_end_matches('\0'))
        };
    Ok(forms.iter().zip(&texts).filter(|(form, _)| form.is_text == vk::TRUE).map(listing).collect())
}
