//! A folder that is laid out as a vendor's toolkit is.
//!
//! clang must find querk's headers on disk, depfiles name them, and build systems look for `include`
//! and `lib64` near the compiler. The folder is in the user's cache, and is named after its contents,
//! so it never changes and is simply made again if it has been deleted.

use std::path::{Path, PathBuf};
use std::{fs, io};

use querk_base::hip::{HEADERS, RUNTIME};
use xxhash_rust::xxh3::Xxh3;

use crate::{Installation, Result, absent, cannot};

/// Every CUDA or HIP file starts with this one.
const PRELUDE: &str = "querk/prelude.h";

/// With `-rdc`, clang from version 20 on expects a vendor's linker to define the variable in which an
/// object keeps the handle of its code. Each object here has code of its own, and so its own variable.
///
/// clang embeds no code for a file that has neither a kernel nor a variable, but another file may need
/// its functions. So each gets a variable.
const HANDLE: &str = r#"#if defined __QUERK_HANDLE__ && __clang_major__ >= 20
asm(".comm " __QUERK_HANDLE__ ",8,8");
#endif
#ifdef __QUERK_HANDLE__
static __attribute__((device, used)) char __querk_keeps_code;
#endif
"#;

/// What `ar` writes for no members.
const EMPTY_ARCHIVE: &str = "!<arch>\n";

pub(crate) struct Toolkit(PathBuf);

impl Toolkit {
    pub(crate) fn prepare(installation: &Installation) -> Result<Toolkit> {
        let (files, program) = (files(installation), &installation.program);
        let mut hash = Xxh3::new();
        files
            .iter()
            .flat_map(|(name, text)| [name, text])
            .for_each(|it| hash.update(it.as_bytes()));
        hash.update(program.as_os_str().as_encoded_bytes());
        let root = installation.cache.join(format!("toolkits/{:016x}", hash.digest()));
        if !root.exists() {
            let advice = "set XDG_CACHE_HOME to a folder that you can write to";
            let action = format!("write querk's headers to {} ({advice})", root.display());
            create(&root, &files, program).map_err(cannot(action))?;
        }
        Ok(Toolkit(root))
    }

    pub(crate) fn root(&self) -> &Path {
        &self.0
    }

    pub(crate) fn include(&self) -> PathBuf {
        self.0.join("include")
    }

    /// The headers of libraries that querk lacks. They are searched last, since a user may have one.
    pub(crate) fn absent(&self) -> PathBuf {
        self.0.join("absent")
    }

    pub(crate) fn libraries(&self) -> PathBuf {
        self.0.join("lib64")
    }

    pub(crate) fn prelude(&self) -> PathBuf {
        self.include().join(PRELUDE)
    }
}

fn files(installation: &Installation) -> Vec<(String, String)> {
    let headers =
        HEADERS.iter().map(|(name, text)| (format!("include/{name}"), (*text).to_owned()));
    let mut files: Vec<_> = headers.collect();
    files.extend(absent::headers().map(|(name, text)| (format!("absent/{name}"), text)));
    files.push((format!("include/{PRELUDE}"), prelude()));
    // Build systems link these by name with the host's own compiler. Each only tells the linker where
    // querk's library is, which the program then finds with no variable set.
    if let Ok(library) = &installation.library {
        let names = ["libcudart.so", "libcudart_static.a", "libamdhip64.so"];
        files.extend(
            names.map(|it| (format!("lib64/{it}"), format!("INPUT(\"{}\")\n", library.display()))),
        );
    }
    files.push(("lib64/libcudadevrt.a".to_owned(), EMPTY_ARCHIVE.to_owned()));
    files.push((
        "nvvm/libdevice/README".to_owned(),
        "CMake knows a toolkit by this folder.\n".to_owned(),
    ));
    files
}

/// Makefiles often have a flag such as `-DN=1024`, and the headers have templates of `T` and `N`.
fn prelude() -> String {
    let hide = ('A'..='Z').map(|it| format!("#pragma push_macro(\"{it}\")\n#undef {it}\n"));
    let show = ('A'..='Z').map(|it| format!("#pragma pop_macro(\"{it}\")\n"));
    let (hide, show): (String, String) = (hide.collect(), show.collect());
    format!("#pragma GCC system_header\n{hide}#include <{RUNTIME}>\n{show}{HANDLE}")
}

/// The folder appears whole or not at all, since `make -j` runs many compilers at once.
fn create(root: &Path, files: &[(String, String)], program: &Path) -> io::Result<()> {
    let parent = root.parent().expect("it is within the cache");
    fs::create_dir_all(parent)?;
    let staging = tempfile::tempdir_in(parent)?;
    let place = |name: &str| {
        let path = staging.path().join("toolkit").join(name);
        fs::create_dir_all(path.parent().expect("it is within a folder")).map(|()| path)
    };
    files.iter().try_for_each(|(name, text)| fs::write(place(name)?, text))?;
    ["bin/nvcc", "bin/hipcc"].iter().try_for_each(|name| link(program, &place(name)?))?;
    fs::rename(staging.path().join("toolkit"), root)
        .or_else(|error| root.exists().then_some(()).ok_or(error))
}

#[cfg(unix)]
fn link(target: &Path, path: &Path) -> io::Result<()> {
    std::os::unix::fs::symlink(target, path)
}

#[cfg(not(unix))]
fn link(_: &Path, _: &Path) -> io::Result<()> {
    Err(io::Error::other("`querk cc` works only on Linux"))
}
