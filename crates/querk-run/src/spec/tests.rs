use expect_test::expect;

use super::*;

fn arg(text: &str) -> Arg {
    parse(text, 0).unwrap().arg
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
    let spec = parse(r"buffer:int:1:save=C:\a b.bin:print:save-text=é=1.txt", 0).unwrap();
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
        parse(&format!("buffer:ushort:{kind}={}", path.display()), 0).map(|spec| spec.arg)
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
        "buffer:int:random",
        "buffer:int:random=2,sed=1",
        "buffer:int:random=2,seed=-1",
        "buffer:int:random=2,seed=1,seed=2",
        "buffer:uchar:random=2,max=256",
        "buffer:float:random=2,min=2",
        "buffer:float:random=2,max=inf",
        "image1d:2:r:float:random=2",
        "texture:2:r:float:expect=x",
    ];
    let first_line =
        |spec| format!("{}\n", parse(spec, 0).unwrap_err().to_string().lines().next().unwrap());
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
        --arg buffer:int: expected values, zeros=COUNT, random=COUNT, file=PATH or text=PATH after the type
        --arg buffer:int2:1,2,3: 3 values do not fill whole vectors of 2
        --arg buffer:int:zeros=0: a buffer cannot be empty; use `null` for no buffer
        --arg buffer:long16:zeros=4000000000: 512000000000 bytes are more than one argument can hold
        --arg buffer:int:1:save=: expected a path after `=`
        --arg image2d:4:r:float: expected a size such as 8x4, found `4`
        --arg image2d:2x2:rgb:float: expected r, rg, rgba or bgra, found `rgb`
        --arg image2d:2x2:r:float:1,2: the image has 4 texels, but 2 were given
        --arg sampler:repeat: a sampler that repeats must be normalized
        --arg buffer:int:random: a buffer needs a number of elements, as in random=1024
        --arg buffer:int:random=2,sed=1: expected seed=N, min=X or max=X, found `sed=1`
        --arg buffer:int:random=2,seed=-1: expected a seed such as 7, found `-1`
        --arg buffer:int:random=2,seed=1,seed=2: `seed=2` sets what was set before
        --arg buffer:uchar:random=2,max=256: `256` is not a value of type uchar
        --arg buffer:float:random=2,min=2: min is 2, above max of 1
        --arg buffer:float:random=2,max=inf: min and max must be finite
        --arg image1d:2:r:float:random=2: an image has its own size, so `random` takes no count
        --arg texture:2:r:float:expect=x: a texture is only read, so it cannot be an output
    "#]]
    .assert_eq(&specs.map(first_line).concat());
}
