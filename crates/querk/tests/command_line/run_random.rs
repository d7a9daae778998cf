//! `querk run` with random contents.

use crate::support::Folder;

const SOURCE: &str = "
    kernel void keep(global uchar *a) {}
    kernel void pair(global uchar *a, global uchar *b) {}
    kernel void picture(read_only image2d_t image) {}
    struct Two { global ulong *first, *second; };
    kernel void members(struct Two two) {}
";

fn printed(folder: &Folder, kernel: &str, arguments: &str) -> Vec<String> {
    let arguments = arguments.replace(' ', " --arg ");
    let text = folder.succeeds(&format!(
        "run k.cl {kernel} -cl-std=CL2.0 --check --global-size 1 --arg {arguments}"
    ));
    text.lines().map(|line| line.split_once(": ").unwrap().1.to_owned()).collect()
}

/// These follow from the definition in `docs/run.md`, and must never change.
#[test]
fn a_seed_always_gives_the_same_numbers() {
    let folder = Folder::with(&[("k.cl", SOURCE)]);
    for (contents, expected) in [
        ("ulong:random=2,seed=1234567", "6457827717110365317 3203168211198807973"),
        ("long:random=2", "7070836379803831727 -1263085514660420108"),
        ("int:random=6,min=-5,max=5,seed=7", "-1 -5 4 1 -1 -3"),
        ("short:random=4,min=0xfffe,max=1", "1 -1 -2 1"),
        ("char3:random=2", "(98,-18,-122) (120,-101,-45)"),
        ("half:random=2", "0.8833008 0.43164063"),
        ("float:random=3", "0.8833108 0.431528 0.026433771"),
        ("double:random=2,min=-1,max=3", "2.5332432328545704 0.7261119881940399"),
    ] {
        assert_eq!(printed(&folder, "keep", &format!("buffer:{contents}:print")), [expected]);
    }
}

#[test]
fn a_range_includes_both_ends_and_nothing_else() {
    let folder = Folder::with(&[("k.cl", SOURCE)]);
    for name in ["char", "uchar", "short", "ushort", "int", "uint", "long", "ulong"] {
        let text = printed(&folder, "keep", &format!("buffer:{name}:random=200,min=3,max=6:print"));
        let seen: std::collections::BTreeSet<&str> = text[0].split(' ').collect();
        assert_eq!(Vec::from_iter(seen), ["3", "4", "5", "6"], "{name}");
    }
    for (name, end) in [("half", 65504.0), ("float", 3e38), ("double", 1.7e308)] {
        let argument = format!("buffer:{name}:random=200,min=-{end:e},max={end:e}:print");
        let text = printed(&folder, "keep", &argument);
        let shares: Vec<f64> =
            text[0].split(' ').map(|it| it.parse::<f64>().unwrap() / end).collect();
        assert!(shares.iter().all(|it| it.abs() <= 1.0), "{name}");
        assert!(shares.iter().any(|&it| it < -0.9) && shares.iter().any(|&it| it > 0.9), "{name}");
    }
}

#[test]
fn without_a_seed_each_parameter_has_its_own_numbers() {
    let folder = Folder::with(&[("k.cl", SOURCE)]);
    let seeded = |seed: u64| {
        printed(&folder, "keep", &format!("buffer:ulong:random=2,seed={seed}:print")).remove(0)
    };
    let buffer = "buffer:ulong:random=2:print";
    assert_ne!(seeded(0), seeded(1));
    assert_eq!(printed(&folder, "pair", &format!("b={buffer} a={buffer}")), [seeded(0), seeded(1)]);
    let members = printed(&folder, "members", &format!("struct:{buffer}/{buffer}"));
    assert_eq!(members, [seeded(0), seeded(1 << 32)]);
}

#[test]
fn images_and_textures_get_the_numbers_of_a_buffer() {
    let texture =
        "__global__ void k(hipTextureObject_t t, float *out) { *out = tex1D<float>(t, 0.5f); }";
    let folder = Folder::with(&[("k.cl", SOURCE), ("k.hip", texture)]);
    let expected = printed(&folder, "keep", "buffer:uchar4:random=3,seed=5:print");
    let line = "k.cl picture -cl-std=CL2.0 --global-size 1 --arg image2d:3x1:rgba:unorm8:random,seed=5:print";
    for outcome in folder.run_everywhere(line) {
        assert!(outcome.stdout.ends_with(&format!(": {}\n", expected[0])), "{}", outcome.stderr);
    }
    let expected = printed(&folder, "keep", "buffer:float:random=1:print");
    for contents in ["random", "point:random,seed=0"] {
        let line = format!(
            "run k.hip k --global-size 1 --arg texture:2:r:float:{contents} --arg buffer:float:0"
        );
        assert_eq!(folder.succeeds(&line), format!("out: {}\n", expected[0]));
    }
}
