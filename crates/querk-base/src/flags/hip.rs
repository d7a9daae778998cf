//! The flags that only HIP heeds.

use crate::{Flag, FlagGroup, Frontend, Options, Textures};

pub(super) const FLAGS: FlagGroup<Options> = FlagGroup {
    heading: "Flags for HIP",
    flags: &[
        Flag::valued(&["--frontend"], " native|clang", "What reads the source", |it, name, _| {
            it.language.frontend = match name {
                "native" => Frontend::Native,
                "clang" => Frontend::Clang,
                _ => return Err("native or clang"),
            };
            Ok(())
        }),
        Flag::valued(
            &["--clang"],
            " PATH",
            "The clang to run [default: clang-19 or clang, on PATH]",
            |it, path, base_dir| {
                // A bare name is looked for on PATH.
                let is_bare = !path.contains(std::path::is_separator);
                it.language.clang = Some(if is_bare { path.into() } else { base_dir.join(path) });
                Ok(())
            },
        ),
        Flag::joined(&["-W"], "NAME", "One of clang's flags for warnings", |it, name, _| {
            // With a comma it would pass flags to the preprocessor or the linker.
            if name.contains(',') {
                return Err("the name of a warning");
            }
            it.language.clang_warnings.push(format!("-W{name}"));
            Ok(())
        }),
        Flag::valued(
            &["--instantiate"],
            " 'NAME<T>'",
            "Compile this instance of a template kernel",
            |it, kernel, _| {
                it.language.instantiations.push(kernel.to_owned());
                Ok(())
            },
        ),
        Flag::valued(
            &["-ffp-contract", "--fmad"],
            "=fast|off",
            "Whether a multiplication and an addition may fuse [default: fast]",
            |it, value, _| {
                it.codegen.math.no_contraction = match value {
                    "fast" | "fast-honor-pragmas" | "on" | "true" => false,
                    "off" | "false" => true,
                    _ => return Err("fast or off"),
                };
                Ok(())
            },
        ),
        Flag::valued(
            &["--warp-size"],
            " N",
            "warpSize, which the device must then have [default: 32]",
            |it, size, _| {
                let size =
                    size.parse().ok().filter(|size: &u32| size.is_power_of_two() && *size <= 64);
                it.language.warp_size = size.ok_or("a power of two up to 64")?;
                Ok(())
            },
        ),
        Flag::valued(
            &["--textures"],
            " software|images",
            "Sample through a descriptor (the default), or from images",
            |it, name, _| {
                it.language.textures = match name {
                    "software" => Textures::Software,
                    "images" => Textures::Images,
                    _ => return Err("software or images"),
                };
                Ok(())
            },
        ),
    ],
};
