use expect_test::expect;

use super::*;

fn arg(text: &str) -> Arg {
    parse(text).unwrap().arg
}

#[test]
fn values_are_laid_out_as_in_opencl_c() {
    assert_eq!(arg("short:-2"), Arg::Value(vec![0xfe, 0xff]));
    assert_eq!(arg("char:0xff"), Arg::Value(vec![0xff]));
    assert_eq!(arg("uchar3:1,2,3"), Arg::Value(vec![1, 2, 3, 0]));
    assert_eq!(arg("half2:1"), Arg::Value(vec![0, 0x3c, 0, 0x3c]));
    assert_eq!(arg("float:1.5f"), Arg::Value(1.5f32.to_le_bytes().into()));
    assert_eq!(arg("float:-inf"), Arg::Value(f32::NEG_INFINITY.to_le_bytes().into()));
    assert_eq!(arg("ulong:18446744073709551615"), Arg::Value(vec![0xff; 8]));
    assert_eq!(arg("struct:char:1/short:2,3/char:4"), Arg::Value(vec![1, 0, 2, 0, 3, 0, 4, 0]));
}

#[test]
fn other_kinds_of_argument() {
    assert_eq!(arg("null"), Arg::Null);
    assert_eq!(arg("same:2"), Arg::Same(2));
    assert_eq!(arg("local:64"), Arg::Local(64));
    assert_eq!(arg("sampler"), Arg::Sampler(Sampler::from_mask(0x10)));
    assert_eq!(arg("sampler:normalized,repeat,linear"), Arg::Sampler(Sampler::from_mask(0x27)));
    assert_eq!(arg("buffer:int3:zeros=2"), Arg::Buffer(vec![0; 32]));
    let image = Image {
        kind: ImageKind::D1Array,
        size: [1, 2, 1],
        order: ChannelOrder::Rg,
        channel_type: ChannelType::Unorm8,
        bytes: vec![1, 2, 3, 255],
    };
    assert_eq!(arg("image1d_array:1x2:rg:unorm8:1,2,3,255"), Arg::Image(image));
}

#[test]
fn output_paths_may_hold_colons() {
    let spec = parse(r"buffer:int:1:save=C:\a b.bin:print:save-text=é=1.txt").unwrap();
    let expected = [
        SpecOutput::Save(r"C:\a b.bin".into()),
        SpecOutput::Print,
        SpecOutput::SaveText("é=1.txt".into()),
    ];
    assert_eq!(spec.memory.unwrap().outputs, expected);
}

#[test]
fn files_are_read_as_people_save_them() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("données 1.csv");
    let from = |kind: &str, contents: &[u8]| {
        fs::write(&path, contents).unwrap();
        parse(&format!("buffer:ushort:{kind}={}", path.display())).map(|spec| spec.arg)
    };
    let expected = Arg::Buffer(vec![1, 0, 2, 0, 3, 0]);
    assert_eq!(from("text", "\u{feff}1, 2\r\n\t3\r\n".as_bytes()).unwrap(), expected);
    assert_eq!(from("file", &[1, 0, 2, 0, 3, 0]).unwrap(), expected);
    let error = |kind, contents| from(kind, contents).unwrap_err().to_string();
    assert!(error("text", b"1\nx\n").ends_with("line 2: `x` is not a value of type ushort"));
    assert!(error("text", b"\xff\xfe1\0").ends_with("valid UTF-8"));
    assert!(error("file", b"abc").ends_with("the file's 3 bytes are not a multiple of 2"));
}

#[test]
fn printed_values_read_back() {
    let element = SpecElement::from_name("float3").unwrap();
    let bytes = element.parse_many("1,0.1,-0 1e30,inf,1e-40").unwrap();
    let lines = element.format(&bytes, 1);
    assert_eq!(lines, ["(1,0.1,-0)", "(1e30,inf,1e-40)"]);
    assert_eq!(element.parse_many(&lines.join("\n")).unwrap(), bytes);
}

#[test]
fn mistakes_are_explained() {
    let specs = [
        "5",
        "int:1,2",
        "int:1.5",
        "char:128",
        "uint:-1",
        "float:1e40",
        "float4:1,2",
        "local:lots",
        "buffer:1,2",
        "buffer:int",
        "buffer:int2:1,2,3",
        "buffer:int:zeros=0",
        "buffer:long16:zeros=4000000000",
        "buffer:int:1:save=",
        "image2d:4:r:float",
        "image2d:2x2:rgb:float",
        "image2d:2x2:r:float:1,2",
        "sampler:repeat",
    ];
    let first_line =
        |spec| format!("{}\n", parse(spec).unwrap_err().to_string().lines().next().unwrap());
    expect![[r#"
        --arg 5: `5` is no kind of argument
        --arg int:1,2: expected 1 value, found 2; for a buffer, start with `buffer:`
        --arg int:1.5: `1.5` is not a value of type int
        --arg char:128: `128` is not a value of type char
        --arg uint:-1: `-1` is not a value of type uint
        --arg float:1e40: `1e40` is not a value of type float
        --arg float4:1,2: expected 1 or 4 values, found 2
        --arg local:lots: expected a number of bytes, found `lots`
        --arg buffer:1,2: expected a type such as int or float4, found `1,2`
        --arg buffer:int: expected values, zeros=COUNT, file=PATH or text=PATH after the type
        --arg buffer:int2:1,2,3: 3 values do not fill whole vectors of 2
        --arg buffer:int:zeros=0: a buffer cannot be empty; use `null` for no buffer
        --arg buffer:long16:zeros=4000000000: 512000000000 bytes are more than one argument can hold
        --arg buffer:int:1:save=: expected a path after `=`
        --arg image2d:4:r:float: expected a size such as 8x4, found `4`
        --arg image2d:2x2:rgb:float: expected r, rg, rgba or bgra, found `rgb`
        --arg image2d:2x2:r:float:1,2: the image has 4 texels, but 2 were given
        --arg sampler:repeat: a sampler that repeats must be normalized
    "#]]
    .assert_eq(&specs.map(first_line).concat());
}
