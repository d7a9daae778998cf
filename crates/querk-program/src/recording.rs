//! Tells the record of `querk exec --record` what is built and launched.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use querk_base::Contents;
use querk_ir::{KernelParam, ParamKind, Type};
use querk_record::{self as record, Build, BuildRecorder, Device};
use querk_runtime::{Argument, Grid};

use crate::pool::Pool;
use crate::workspace::Recipe;
use crate::{DeviceCode, KernelInfo};

/// The builds that a program was made from. There are none unless the host is being recorded.
#[derive(Clone, Default)]
pub(crate) struct RecordedBuilds(Vec<Arc<BuildRecorder>>);

impl FromIterator<RecordedBuilds> for RecordedBuilds {
    fn from_iter<I: IntoIterator<Item = RecordedBuilds>>(parts: I) -> RecordedBuilds {
        RecordedBuilds(parts.into_iter().flat_map(|it| it.0).collect())
    }
}

impl RecordedBuilds {
    /// `recipe` has one root, which is the host's source.
    pub(crate) fn of_source(
        pool: &Pool,
        recipe: &Recipe,
        (flags, folder): (&[String], &Path),
        headers: &[(String, String)],
    ) -> RecordedBuilds {
        let note = |recorder: &record::Recorder| {
            let is_on_disk = |(path, contents): &&(PathBuf, Contents)| {
                path.is_absolute() && matches!(contents, Contents::Text(_))
            };
            let offers = pool.language.offered().map(str::to_owned).collect();
            let build = Build {
                flags: flags.to_vec(),
                folder: folder.to_owned(),
                device: Some(Device { address_bits: pool.language.address_bits() as u8, offers }),
                headers: headers.to_vec(),
                included: recipe.headers.iter().filter(is_on_disk).map(|it| it.0.clone()).collect(),
                ..Build::default()
            };
            recorder.note_text(&recipe.roots[0].text, build)
        };
        RecordedBuilds(Vec::from_iter(pool.recorder.as_ref().and_then(note)))
    }

    pub(crate) fn of_device_code(pool: &Pool, code: &DeviceCode) -> RecordedBuilds {
        let build = || Build { flags: code.flags.clone(), ..Build::default() };
        RecordedBuilds(Vec::from_iter(
            pool.recorder.as_ref().and_then(|it| it.note_file(&code.path, build())),
        ))
    }

    pub(crate) fn note_kernel(&self, kernels: &[KernelInfo], position: usize) {
        for build in &self.0 {
            let all = kernels.iter().map(|it| it.signature.name.as_str());
            build.note_kernel(&kernels[position].signature.name, all);
        }
    }

    pub(crate) fn note_launch(&self, kernel: &KernelInfo, grid: &Grid, arguments: &[Argument]) {
        let described = || {
            let pairs = kernel.signature.params.iter().zip(arguments);
            let describe = |(param, argument): (&KernelParam, _)| match argument {
                // The checks start their ids at zero, and would hold other elements against the buffer.
                &Argument::Buffer(_) if grid.global_offset != [0; 3] => record::Argument::Other,
                _ => describe(param.kind, argument),
            };
            pairs.map(describe).collect()
        };
        for build in &self.0 {
            build.note_launch(
                &kernel.signature.name,
                [grid.global_size, grid.local_size],
                described,
            );
        }
    }
}

/// Only what may decide an index. The contents of buffers and structs are never kept.
fn describe(kind: ParamKind, argument: &Argument) -> record::Argument {
    match (kind, argument) {
        (ParamKind::Number(ty @ Type::Num(_, 1)), Argument::Value(bytes)) if ty.is_int() => {
            record::Argument::Integer(
                bytes.iter().rfold(0, |high, &byte| high << 8 | u64::from(byte)),
            )
        }
        (_, Argument::Buffer(buffer)) => record::Argument::Bytes(buffer.size()),
        (_, &Argument::Local(bytes)) => record::Argument::Bytes(bytes.into()),
        _ => record::Argument::Other,
    }
}
