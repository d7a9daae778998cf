//! A file as a recorded host built it.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;
use std::{fs, io};

use querk_base::{Code, Diagnostic, Dialect, Frontend, KernelLaunch, LaunchArgument, LaunchSize};
use querk_base::{Location, Options, SourceFile, SpirvVersion, file_kinds};
use querk_queries::Compiler;
use querk_record::{Argument, Build, Device, FOLDER, Fragment, InvalidRecord, Record, Source};

use crate::{Invalid, Sources, Variant};

/// The folder of the texts that stand for a host's. It is relative, and every path on disk is absolute.
pub(crate) const HOST_FOLDER: &str = "<host>";
/// A host may build one file in hundreds of ways.
const MOST_BUILDS: usize = 8;

type ReadRecord = Result<Option<Arc<Record>>, InvalidRecord>;

/// The records that have been read, by the folder in which each was made.
#[derive(Clone, Default)]
pub struct Records(HashMap<PathBuf, (Option<SystemTime>, ReadRecord)>);

impl Records {
    /// A record is read again once its folder has changed, as it does with each of its files.
    pub(crate) fn at(
        &mut self,
        db: &Compiler,
        root: &Path,
    ) -> Result<Option<Arc<Record>>, Invalid> {
        let changed = fs::metadata(root.join(FOLDER)).and_then(|it| it.modified()).ok();
        if self.0.get(root).is_none_or(|(known, _)| *known != changed) {
            self.0
                .insert(root.to_owned(), (changed, Record::read(root).map(|it| it.map(Arc::new))));
        }
        self.0[root].1.clone().map_err(|invalid| {
            let file = SourceFile::open(db.base(), &invalid.path);
            Box::new(Diagnostic::new(
                Code::InvalidConfig,
                invalid.to_string(),
                Location::start_of(file),
            ))
        })
    }
}

/// Notes where the kernel files stand in the record that has just been made in `root`. It looks below
/// that folder, and beside the headers that the sources included. Gives how many sources there are, and
/// how many files are in them.
pub fn place_recorded_files(root: &Path) -> io::Result<(usize, usize)> {
    let Some(record) = Record::read(root).map_err(io::Error::other)? else { return Ok((0, 0)) };
    let included = record.sources().iter().flat_map(|it| &it.builds).flat_map(|it| &it.included);
    let elsewhere = included.filter_map(|it| it.parent()).filter(|it| !it.starts_with(root));
    let folders: HashSet<&Path> = elsewhere.chain([root]).collect();
    let files: Vec<_> = folders.into_iter().flat_map(|folder| Sources::under(folder).0).collect();
    let sources = record.sources().len();
    Ok((sources, record.place_files(files.iter().map(|it| (&*it.path, &*it.text)))?))
}

/// One build of a source that has the file.
struct Use<'a> {
    source: &'a Source,
    build: &'a Build,
    route: Route,
}

/// How a file came into a source.
#[derive(Clone)]
enum Route {
    /// It is these bytes of the text.
    Joined(std::ops::Range<usize>),
    Included,
    /// It is a CUDA or HIP file.
    Compiled,
}

/// The ways in which the record's host built `file`, with those that launched most of its kernels first.
pub(crate) fn variants(db: &Compiler, record: &Record, file: &Path) -> Vec<Variant> {
    let text = SourceFile::open(db.base(), file).text(db.base());
    let mut uses = uses_of(record, file, text);
    let (mut chosen, mut covered) = (Vec::<Use<'_>>::new(), HashSet::new());
    let own_kernels = |it: &Use<'_>| -> HashSet<String> {
        let is_own = |name: &&String| matches!(it.route, Route::Compiled) || text.contains(*name);
        it.build.launches.iter().map(|it| &it.kernel).filter(is_own).cloned().collect()
    };
    while chosen.len() < MOST_BUILDS && !uses.is_empty() {
        // Of equals the first is taken, which is the most recent.
        let worth = |it: &Use<'_>| {
            let own = own_kernels(it);
            (own.difference(&covered).count(), !own.is_empty(), !it.build.launches.is_empty())
        };
        let best = (0..uses.len()).rev().max_by_key(|&at| worth(&uses[at])).expect("there is one");
        let best = uses.remove(best);
        if !chosen.is_empty() && own_kernels(&best).is_empty() {
            break;
        }
        covered.extend(own_kernels(&best));
        chosen.push(best);
    }
    chosen.iter().filter_map(|it| it.variant(file)).collect()
}

fn uses_of<'a>(record: &'a Record, file: &Path, text: &str) -> Vec<Use<'a>> {
    let each = |source: &'a Source, route: Route| {
        source.builds.iter().map(move |build| Use { source, build, route: route.clone() })
    };
    if file_kinds::is_hip_file(file) {
        return record
            .compiled_from(file)
            .into_iter()
            .flat_map(|it| each(it, Route::Compiled))
            .collect();
    }
    let fragments = record.fragments(file, text).into_iter();
    let joined =
        fragments.flat_map(|Fragment { source, bytes }| each(source, Route::Joined(bytes)));
    let joined: Vec<_> = joined.collect();
    if !joined.is_empty() {
        return joined;
    }
    // The host may have read an installed copy of the header.
    let mut verdicts = HashMap::new();
    let mut is_this = |header: &'a PathBuf| {
        let is_copy = || fs::read_to_string(header).is_ok_and(|it| Record::resembles(text, &it));
        header == file
            || header.file_name() == file.file_name()
                && *verdicts.entry(header).or_insert_with(is_copy)
    };
    let all = record.sources().iter().flat_map(|source| each(source, Route::Included));
    all.filter(|it| it.build.included.iter().any(&mut is_this)).collect()
}

impl Use<'_> {
    /// None if it has a flag that this querk lacks.
    fn variant(&self, file: &Path) -> Option<Variant> {
        let Use { source, build, route } = self;
        let mut options = build.device.as_ref().map_or_else(Options::default, options_for);
        options.apply_flags(&build.flags, &build.folder).ok()?;
        options.checks.launches = build.launches.iter().filter_map(launch).collect();
        let unwanted = build.kernels.iter().filter(|(_, is_wanted)| !**is_wanted);
        options.checks.skipped_kernels = unwanted.map(|(name, _)| name.clone()).collect();
        // The host has chosen what its own build shows, and the user what a check does.
        (options.warnings, options.language.frontend) = (Default::default(), Frontend::Native);
        let (folder, text) = (Path::new(HOST_FOLDER).join(&source.name), &source.text);
        let surrounding = match route {
            Route::Compiled => return Some(Variant::of(options)),
            Route::Included => {
                options.language.include_dirs.splice(0..0, file.parent().map(Path::to_owned));
                Some(text.clone())
            }
            Route::Joined(bytes) => {
                let (before, after) = (&text[..bytes.start], &text[bytes.end..]);
                let is_whole = !Record::has_code(before) && !Record::has_code(after);
                (!is_whole).then(|| format!("{before}\n#include <{}>\n{after}", file.display()))
            }
        };
        options.language.include_dirs.insert(0, folder.clone());
        options.language.include_dirs.push(build.folder.clone());
        let mut variant = Variant::of(options);
        let header = |(name, text): &(String, String)| (folder.join(name), text.clone());
        variant.host_texts.extend(build.headers.iter().rev().map(header));
        if let Some(text) = surrounding {
            // Each file has a text of its own, in which it is the part that is read from the disk.
            let name = file.file_name().unwrap_or_default().display();
            let root = folder.join(format!("around {name}"));
            variant.host_texts.push((root.clone(), text));
            variant.host_root = Some(root);
        }
        Some(variant)
    }
}

/// What a driver starts from on this device. It uses addresses wherever a kernel needs them.
fn options_for(Device { address_bits, offers }: &Device) -> Options {
    let (mut options, has) = (Options::default(), |name: &str| offers.iter().any(|it| it == name));
    let language = &mut options.language;
    (language.dialect, language.vulkan_macro) = (Some(Dialect::OpenCl), false);
    (language.fp16, language.fp64) = (has("cl_khr_fp16"), has("cl_khr_fp64"));
    (language.images, language.pointer_bits) =
        (has("__opencl_c_images"), if *address_bits == 64 { 64 } else { 32 });
    language.device_offers = Some(offers.clone());
    options.codegen.target.host.physical = *address_bits == 64;
    options.codegen.spirv_version = SpirvVersion { major: 1, minor: 5 };
    options
}

/// None if its sizes are beyond the checks.
fn launch(recorded: &querk_record::Launch) -> Option<KernelLaunch> {
    let argument = |it: &Argument| match *it {
        Argument::Other => LaunchArgument::Unknown,
        Argument::Integer(bits) => LaunchArgument::Integer(bits),
        Argument::Bytes(size) => LaunchArgument::Bytes(size),
    };
    Some(KernelLaunch {
        kernel: recorded.kernel.clone(),
        global_size: Some(LaunchSize::try_from(&recorded.global_size[..]).ok()?),
        local_size: Some(LaunchSize::try_from(&recorded.local_size[..]).ok()?),
        arguments: recorded.arguments.iter().map(argument).collect(),
        is_recorded: true,
    })
}
