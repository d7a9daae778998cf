//! Binaries give what their sources gave, or are refused.

use querk_program::{Builder, InvalidBinary, ProgramKind};
use querk_target::DeviceProfile;

use crate::{PLAIN, build, cleanly, full, module, run, small};

const SOURCE: &str = r#"
    #pragma OPENCL EXTENSION cl_khr_fp16 : enable
    #pragma pack(push, 1)
    typedef struct { char tag; uint value; } Packed;
    #pragma pack(pop)
    global uint counter = BASE;
    __attribute__((reqd_work_group_size(1, 1, 1)))
    kernel void test(global uint *restrict out, global const uint *in) {
        half scale = 2.0h;
        #pragma unroll 2
        for (int i = 0; i < 4; i++) counter += i * scale;
        out[0] = counter;
        out[1] = sizeof(Packed) + sizeof("a \"é\"\n") * 10 + sizeof(1.0) * 100;
    }
"#;
const OPTIONS: &str = "-cl-std=CL3.0 -D BASE=30 -cl-single-precision-constant -Werror";

#[test]
fn a_binary_gives_the_kernels_and_the_code_of_its_source() {
    let program = build(full(), SOURCE, OPTIONS);
    let builder = Builder::new(full());
    let loaded = builder.load(program.binary()).unwrap();
    assert_eq!((loaded.kind(), loaded.kernels().len()), (ProgramKind::Executable, 0));
    let finished = cleanly(builder.finish(&loaded, "-D BASE=1 -cl-fast-relaxed-math"));
    assert_eq!(finished.kernels(), program.kernels());
    assert_eq!(module(&finished, "test", PLAIN), module(&program, "test", PLAIN));
    assert_eq!(finished.binary(), program.binary());
    assert_eq!(run(&finished, 2), [42, 485]);
    assert!(builder.finish(&loaded, "-nonsense").program.is_err());
}

#[test]
fn every_cut_and_every_changed_byte_is_refused() {
    let builder = Builder::new(full());
    let program = build(full(), "kernel void k() {}", "");
    let binary = program.binary();
    for at in 0..binary.len() {
        assert!(builder.load(&binary[..at]).is_err(), "cut at {at}");
        let mut changed = binary.to_vec();
        changed[at] ^= 1;
        assert!(builder.load(&changed).is_err(), "changed at {at}");
    }
    assert_eq!(builder.load(&binary[..binary.len() / 2]).unwrap_err(), InvalidBinary::Damaged);
    let newer = String::from_utf8_lossy(binary).replace("program 1 ", "program 2 ");
    assert_eq!(builder.load(newer.as_bytes()).unwrap_err(), InvalidBinary::Newer);
}

#[test]
fn foreign_bytes_are_refused() {
    let object = std::fs::read(querk_testkit::test_data().join("stored/format-1.bc")).unwrap();
    for bytes in
        [&b""[..], b"\x03\x02\x23\x07\0\0\x01\0", b"BC\xC0\xDE\x35\x14", b"poclbin", &object]
    {
        assert_eq!(Builder::new(full()).load(bytes).unwrap_err(), InvalidBinary::Foreign);
    }
}

#[test]
fn a_binary_for_another_kind_of_device_is_refused() {
    let without_doubles = DeviceProfile { fp64: false, ..full() };
    let load = |made_for, given_to| {
        Builder::new(given_to).load(build(made_for, "kernel void k() {}", "").binary()).map(drop)
    };
    assert_eq!(load(full(), small()), Err(InvalidBinary::AddressBits(64)));
    assert_eq!(load(full(), without_doubles), Err(InvalidBinary::Lacks("cl_khr_fp64".into())));
    assert_eq!(load(without_doubles, full()), Err(InvalidBinary::Has("cl_khr_fp64".into())));
    assert_eq!(
        load(full(), DeviceProfile { max_storage_buffers: 8, spirv_minor: 3, ..full() }),
        Ok(())
    );
}

#[test]
fn binaries_of_earlier_releases_still_load() {
    let load = |builder: &Builder, name: &str| {
        let path = querk_testkit::test_data().join("stored/programs").join(name);
        builder.load(&std::fs::read(path).unwrap()).unwrap()
    };
    let builder = Builder::new(full());
    assert_eq!(
        run(&cleanly(builder.finish(&load(&builder, "executable-1.bin"), "")), 2),
        [42, 485]
    );
    let builder = Builder::new(small());
    let inputs = ["object-1.bin", "library-1.bin"].map(|name| load(&builder, name));
    assert_eq!(inputs.each_ref().map(|it| it.kind()), [ProgramKind::Object, ProgramKind::Library]);
    assert_eq!(run(&cleanly(builder.link(&inputs, "")), 1), [37039]);
}
