//! Golden files of IR text: `NAME.qir` goes into one pass, and `NAME.out.qir` is what must come out.

use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use querk_interp::Dispatch;
use querk_ir::{Function, Kernel, KernelParam, ParamKind, Program, Qualifiers, Type};

use crate::{Interpreted, KernelLaunch, interpret, test_data};

const OUTPUT_EXTENSION: &str = "out.qir";

/// One input. Its last function is the kernel, and comments of the form `; key: value` say more:
///
/// | Key | Value |
/// |---|---|
/// | `launch` | A [`KernelLaunch`] in one dimension |
/// | `restrict` | The positions of the kernel's `restrict` parameters |
pub struct IrCase {
    pub path: PathBuf,
    pub kernel: Kernel,
    pub program: Program,
    text: String,
}

impl IrCase {
    /// The inputs in a folder of `test-data`, of which there must be at least one.
    pub fn all_in(folder: &str) -> Result<Vec<IrCase>> {
        let entries = fs::read_dir(test_data().join(folder)).context(folder.to_owned())?;
        let mut paths = entries.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
        paths.retain(|path| !path.to_string_lossy().ends_with(OUTPUT_EXTENSION));
        paths.sort();
        ensure!(!paths.is_empty(), "{folder} has no input");
        let read = |path: &PathBuf| IrCase::read(path.clone()).context(path.display().to_string());
        paths.iter().map(read).collect()
    }

    fn read(path: PathBuf) -> Result<IrCase> {
        let text = fs::read_to_string(&path)?;
        let program = querk_ir::text::parse(&text)?;
        let mut kernel = kernel_of(program.entry());
        for position in setting(&text, "restrict").unwrap_or_default().split_whitespace() {
            kernel.params[position.parse::<usize>()?].qualifiers.restrict = true;
        }
        Ok(IrCase { path, kernel, program, text })
    }

    pub fn output_path(&self) -> PathBuf {
        self.path.with_extension(OUTPUT_EXTENSION)
    }

    /// The value of the comment `; key: value`.
    pub fn setting(&self, key: &str) -> Option<&str> {
        setting(&self.text, key)
    }

    pub fn launch(&self) -> Result<KernelLaunch> {
        KernelLaunch::parse(self.setting("launch").context("there is no `; launch:` line")?)
    }

    /// Makes the case's launch of `program`. That must change its memory, leave every bit known and
    /// have no race, so that comparing two results shows something.
    pub fn interpret(&self, program: &Program) -> Result<Interpreted> {
        let KernelLaunch { range, args, .. } = self.launch()?;
        let dispatch = Dispatch::linear(range.global_size[0], range.local_size[0]);
        let result = interpret(&self.kernel, program, dispatch, &args)?;
        ensure!(result.race.is_none(), "the launch has a race");
        let is_known = result.memory.iter().flatten().all(|it| it.defined().is_some());
        ensure!(is_known, "the launch leaves unknown bits");
        ensure!(result.check_against(&args).is_err(), "the launch changes nothing");
        Ok(result)
    }
}

fn setting<'a>(text: &'a str, key: &str) -> Option<&'a str> {
    text.lines().find_map(|line| line.strip_prefix("; ")?.strip_prefix(key)?.strip_prefix(": "))
}

/// A kernel with the function's name and parameters, and no attributes.
pub fn kernel_of(function: &Function) -> Kernel {
    let param = |(position, &value)| KernelParam {
        name: format!("p{position}").into(),
        type_name: function.ty(value).to_string(),
        kind: match function.ty(value) {
            Type::Ptr(space) => ParamKind::Pointer(space),
            Type::Image(image) => ParamKind::Image(image),
            Type::Sampler => ParamKind::Sampler,
            number => ParamKind::Number(number),
        },
        qualifiers: Qualifiers::default(),
    };
    Kernel {
        name: function.name().clone(),
        params: function.params().iter().enumerate().map(param).collect(),
        required_size: None,
        sub_group_size: None,
        attributes: String::new(),
    }
}
