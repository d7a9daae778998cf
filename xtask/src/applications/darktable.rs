//! darktable-cli, whose export with OpenCL must match its export without.

mod inputs;

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result, bail, ensure};
use xshell::{Shell, cmd};

use super::numbers::{self, Tolerance};
use super::verdict::{Outcome, Outcomes, Rule};
use super::{Application, Session, probes, rows};
use crate::driver::Ended;
use crate::requirements::{Requirement, install_missing};

pub(super) const APPLICATION: Application =
    Application { name: "darktable", rule: Rule::Every, inputs: MODULES, run };

const MODULES: &str = include_str!("../../../test-data/applications/darktable.tsv");

/// darktable's two paths are different code, and its kernels are built with relaxed maths.
const TOLERANCE: Tolerance = Tolerance { difference: 1.0 / 255.0, outliers: 0.005 };

/// This module's default method has no kernel in darktable 4.2.
const NO_KERNEL: &str = "highlight reconstruction";

const RAW_IMAGE: &str = "input.dng";
/// For clvk, which refuses the null buffers of the raw modules.
pub(crate) const RGB_IMAGE: &str = "input.tif";

const DARKTABLE: Requirement = Requirement {
    description: "darktable",
    debian_packages: &["darktable"],
    is_met: |_| Command::new("darktable-cli").arg("--version").output().is_ok(),
};

pub(crate) struct Darktable<'a> {
    session: &'a Session<'a>,
    /// How darktable's settings spell the device's name.
    device: String,
    /// Stands in for darktable's own folder of data.
    data: Option<PathBuf>,
}

impl<'a> Darktable<'a> {
    pub(crate) fn install(session: &'a Session) -> Result<Darktable<'a>> {
        install_missing(&Shell::new()?, &[DARKTABLE, probes::CLINFO_PROGRAM])?;
        inputs::write_raw_image(&session.folder.join(RAW_IMAGE))?;
        inputs::write_rgb_image(&session.folder.join(RGB_IMAGE))?;
        let listed = session.run("devices", 1, session.command("clinfo").arg("--list"))?;
        let name = listed.success()?.lines().find_map(|line| line.split_once("Device #0: "));
        let mut device = name.context("clinfo finds no device")?.1.to_lowercase();
        device.retain(|letter| letter.is_ascii_alphanumeric());
        Ok(Darktable { session, device, data: None })
    }

    /// darktable builds all its programs when it starts, and uses no OpenCL if one fails. This
    /// takes some off its list.
    pub(crate) fn without_programs(self, programs: &[&str]) -> Result<Darktable<'a>> {
        let (shell, data) = (Shell::new()?, self.session.folder.join("data"));
        cmd!(shell, "cp --recursive --symbolic-link /usr/share/darktable {data}").quiet().run()?;
        let list = data.join("kernels/programs.conf");
        let text = fs::read_to_string(&list)?;
        let is_kept = |line: &&str| !programs.iter().any(|program| line.starts_with(program));
        // It is a link to the installed file.
        fs::remove_file(&list)?;
        fs::write(&list, text.split_inclusive('\n').filter(is_kept).collect::<String>())?;
        Ok(Darktable { data: Some(data), ..self })
    }

    /// Exports `NAME.pfm` with these modules added to the default ones, and all of them on the device.
    pub(crate) fn export_on_device(
        &self,
        input: &str,
        name: &str,
        modules: &[&str],
    ) -> Result<Ended> {
        // darktable turns off a CPU device that it has no settings for, and one whose benchmark is
        // slow. These are its defaults for a GPU, with a benchmark that took a millisecond.
        let settings = format!("cldevice_v4_{}=0 250 0 16 16 128 0 0 0.001 0", self.device);
        let ended =
            self.export(input, name, modules, &["--conf", &settings, "--conf", "opencl=true"])?;
        let log = ended.success()?;
        let is_fault = |line: &&str| {
            line.contains("   *** ")
                || line.contains("failed to compile")
                || line.contains("falling back to cpu")
                || line.contains("late opencl error")
                || (line.contains("processed `")
                    && line.contains("' on CPU")
                    && !line.contains(NO_KERNEL))
        };
        if let Some(line) = log.lines().find(is_fault) {
            bail!("it fell back to the CPU: {}", line.trim());
        }
        ensure!(log.contains("' on GPU"), "it ran no module on the device");
        Ok(ended)
    }

    fn export(&self, input: &str, name: &str, modules: &[&str], options: &[&str]) -> Result<Ended> {
        let [history, image] = ["xmp", "pfm"].map(|extension| format!("{name}.{extension}"));
        fs::write(self.session.folder.join(&history), inputs::history(modules)?)?;
        let mut command = self.session.command("darktable-cli");
        command.args([input, &history, &image, "--core", "-d", "opencl", "-d", "perf"]);
        command.args(["--configdir", "config", "--cachedir", "cache/darktable"]).args(options);
        if let Some(data) = &self.data {
            command.arg("--datadir").arg(data);
        }
        let ended = self.session.run(name, 10, &mut command)?;
        ensure!(!ended.success()?.contains("version mismatch"), "darktable refused a module");
        Ok(ended)
    }

    fn pixels(&self, name: &str) -> Result<Vec<f32>> {
        let image = fs::read(self.session.folder.join(format!("{name}.pfm")))?;
        // The header has three lines.
        let pixels = image.splitn(4, |&byte| byte == b'\n').nth(3).context("the image is empty")?;
        Ok(numbers::from_floats(pixels))
    }
}

/// The first export builds every program, and the others load its binaries.
fn run(session: &Session) -> Result<Outcomes> {
    let darktable = Darktable::install(session)?;
    Ok(session.in_turn(rows(MODULES).map(|row| (row[0].to_owned(), row)), |name, row| {
        let on_cpu = format!("{name}-cpu");
        darktable.export_on_device(RAW_IMAGE, name, &row[1..])?;
        darktable.export(RAW_IMAGE, &on_cpu, &row[1..], &["--disable-opencl"])?;
        numbers::compare(&darktable.pixels(name)?, &darktable.pixels(&on_cpu)?, TOLERANCE)?;
        Ok(Outcome::Pass)
    }))
}
