//! The flags that most compiles use.

use querk_target::Api;

use crate::{
    Dialect, Flag, FlagGroup, ForcedInclude, MacroOption, OptLevel, Options, SpirvVersion,
    Standard, Warnings,
};

pub(super) const FLAGS: FlagGroup<Options> = FlagGroup {
    heading: "Compiler flags",
    flags: &[
        Flag::valued(
            &["--target"],
            " vulkan|opencl",
            "The kind of driver that will load the module",
            |it, api, _| set_api(it, api),
        ),
        Flag::joined(&["-D"], " NAME[=VALUE]", "Define a macro", |it, definition, _| {
            check_macro_name(definition)?;
            let (name, body) = definition.split_once('=').unwrap_or((definition, "1"));
            it.language.macros.push(MacroOption::define(name, body));
            Ok(())
        }),
        Flag::joined(&["-U"], " NAME", "Undefine a macro", |it, name, _| {
            check_macro_name(name)?;
            it.language.macros.push(MacroOption::Undefine { name: name.to_owned() });
            Ok(())
        }),
        Flag::joined(&["-I"], " DIR", "Search DIR for headers", |it, folder, base_dir| {
            it.language.include_dirs.push(base_dir.join(folder));
            Ok(())
        }),
        Flag::joined(&["-include"], " FILE", "Read FILE first", |it, name, base_dir| {
            let include = ForcedInclude { base_dir: base_dir.into(), name: name.into() };
            it.language.forced_includes.push(include);
            Ok(())
        }),
        Flag::plain(&["-fno-polyhedral"], "Turn off the passes on loop nests", |it| {
            it.codegen.no_polyhedral = true;
        }),
        Flag::plain(&["-fpolyhedral"], "", |it| it.codegen.no_polyhedral = false),
        Flag::plain(&["-g"], "Mark instructions with their source lines", |it| {
            it.codegen.debug_info = true;
        }),
        Flag::plain(&["-w"], "Hide warnings", |it| it.warnings = Warnings::Ignore),
        Flag::plain(&["-Werror"], "Treat warnings as errors", |it| {
            // As in other compilers, `-w` wins wherever it stands.
            if it.warnings != Warnings::Ignore {
                it.warnings = Warnings::Deny;
            }
        }),
        Flag::joined(
            &["-x"],
            " cl|hip|ir|spirv|glsl",
            "The language, whatever the extension",
            |it, name, _| {
                it.language.dialect =
                    Some(dialect(name).ok_or("cl, hip, cuda, ir, spirv or glsl")?);
                Ok(())
            },
        ),
        Flag::valued(&["-cl-std"], "=CL1.2", "The version of OpenCL C", |it, name, _| {
            it.language.standard =
                standard(name).ok_or("CL1.0, CL1.1, CL1.2, CL2.0, CL3.0, CLC++ or CLC++2021")?;
            it.language.is_cpp_for_opencl = name.contains("++");
            Ok(())
        }),
        Flag::valued(&["-spv-version"], "=1.3", "The version of SPIR-V", |it, version, _| {
            let &[b'1', b'.', minor @ b'0'..=b'6'] = version.as_bytes() else {
                return Err("1.0 to 1.6");
            };
            it.codegen.spirv_version = SpirvVersion { major: 1, minor: minor - b'0' };
            it.language.sub_groups = minor >= b'3';
            Ok(())
        }),
        Flag::valued(
            &["-arch"],
            "=spir|spir64",
            "32-bit or 64-bit pointers; also spirv32 and spirv64",
            |it, name, _| {
                it.language.has_arch_flag = true;
                it.language.pointer_bits = match name {
                    "spir" | "spirv32" => 32,
                    "spir64" | "spirv64" => 64,
                    _ => return Err("spir, spir64, spirv32 or spirv64"),
                };
                Ok(())
            },
        ),
        Flag::switch(
            &["-physical-storage-buffers"],
            "Pass buffers as device addresses; needs -arch=spir64",
            |it, is_on| it.codegen.target.host.physical = is_on,
        ),
    ],
};

pub(super) const LEVEL_FLAGS: FlagGroup<Options> = FlagGroup {
    heading: "Levels",
    flags: &[
        Flag::plain(&["-O", "-O1", "-O2", "-O3"], "Optimise for speed (the default)", |it| {
            it.codegen.opt_level = OptLevel::Speed;
        }),
        Flag::plain(&["-Os"], "Optimise for size", |it| it.codegen.opt_level = OptLevel::Size),
        Flag::plain(&["-O0", "-cl-opt-disable"], "Optimise hardly at all", |it| {
            it.codegen.opt_level = OptLevel::None;
        }),
    ],
};

fn set_api(options: &mut Options, name: &str) -> Result<(), &'static str> {
    let (api, pointer_bits) = match name {
        "vulkan" => (Api::Vulkan, 32),
        "opencl" => (Api::OpenCl, 64),
        _ => return Err("vulkan or opencl"),
    };
    options.codegen.target.api = api;
    options.language.vulkan_macro = api == Api::Vulkan;
    if !options.language.has_arch_flag {
        options.language.pointer_bits = pointer_bits;
    }
    Ok(())
}

fn check_macro_name(text: &str) -> Result<(), &'static str> {
    let starts_name = |first: char| first.is_alphabetic() || first == '_' || first == '$';
    if text.starts_with(starts_name) { Ok(()) } else { Err("a macro name") }
}

fn dialect(name: &str) -> Option<Dialect> {
    match name {
        "cl" => Some(Dialect::OpenCl),
        "hip" | "cuda" => Some(Dialect::Hip),
        "ir" => Some(Dialect::LlvmIr),
        "spirv" => Some(Dialect::Spirv),
        "glsl" => Some(Dialect::Glsl),
        _ => None,
    }
}

fn standard(name: &str) -> Option<Standard> {
    match name.to_ascii_uppercase().as_str() {
        "CL" | "CL1.0" => Some(Standard::Cl10),
        "CL1.1" => Some(Standard::Cl11),
        "CL1.2" => Some(Standard::Cl12),
        "CL2.0" | "CLC++" | "CLC++1.0" => Some(Standard::Cl20),
        "CL3.0" | "CLC++2021" => Some(Standard::Cl30),
        _ => None,
    }
}
