//! `cargo xtask test`.

use anyhow::{Context, Result, ensure};
use querk_run::Device;
use xshell::{Shell, cmd};

use crate::{apt, repository};

#[derive(clap::Args)]
pub(crate) struct Options {
    /// Passed on to `cargo test --workspace`
    #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
    arguments: Vec<String>,
}

struct Requirement {
    description: &'static str,
    debian_packages: &'static [&'static str],
    is_met: fn(&Shell) -> bool,
}

const REQUIREMENTS: [Requirement; 3] = [
    Requirement {
        description: "SPIRV-Tools (spirv-val and spirv-as)",
        debian_packages: &["spirv-tools"],
        is_met: |shell| runs(shell, "spirv-val") && runs(shell, "spirv-as"),
    },
    Requirement {
        description: "the Vulkan loader with Mesa's lavapipe driver",
        debian_packages: &["libvulkan1", "mesa-vulkan-drivers"],
        is_met: |_| Device::open(Some(querk_testkit::LAVAPIPE_NAME)).is_ok(),
    },
    Requirement {
        description: "a C compiler (cc)",
        debian_packages: &["gcc", "libc6-dev"],
        is_met: |shell| runs(shell, "cc"),
    },
];

pub(crate) fn run(options: &Options) -> Result<()> {
    let shell = Shell::new()?;
    shell.change_dir(repository());
    install_missing(&shell)?;
    let (cargo, arguments) = (env!("CARGO"), &options.arguments);
    Ok(cmd!(shell, "{cargo} test --workspace {arguments...}").run()?)
}

fn install_missing(shell: &Shell) -> Result<()> {
    let find_missing =
        || REQUIREMENTS.iter().filter(|need| !(need.is_met)(shell)).collect::<Vec<_>>();
    let describe = |needs: &[&Requirement]| {
        needs.iter().map(|need| need.description).collect::<Vec<_>>().join("; ")
    };
    let missing = find_missing();
    if missing.is_empty() {
        return Ok(());
    }
    let advice = format!("install what the tests need: {}", describe(&missing));
    ensure!(apt::is_available(shell), "there is no apt-get here, so please {advice}");
    let packages: Vec<&str> =
        missing.iter().flat_map(|need| need.debian_packages).copied().collect();
    apt::update(shell)
        .and_then(|()| apt::install(shell, &packages))
        .with_context(|| format!("could not {advice}"))?;
    let missing = find_missing();
    ensure!(
        missing.is_empty(),
        "installed, but still not found: {}; check PATH and VK_ICD_FILENAMES",
        describe(&missing)
    );
    Ok(())
}

fn runs(shell: &Shell, program: &str) -> bool {
    cmd!(shell, "{program} --version").quiet().output().is_ok()
}
