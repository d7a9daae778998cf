//! A kernel's launch, as one line of text.

use anyhow::{Context, Result, bail, ensure};
use querk_run::{Arg, NdRange};

/// Written as `scale global=64,64 local=32,8 floats:4096 float:1.5 int:64`.
///
/// | Argument | Meaning |
/// |---|---|
/// | `floats:N` | A buffer of seeded numbers from 0 to 1 |
/// | `words:N` | A buffer of seeded 32-bit words |
/// | `below:N,LIMIT` | The same, each less than the limit |
/// | `ramp:N,STEP` | A buffer of the words 0, `STEP`, 2 × `STEP` and so on |
/// | `fill:N,WORD` | A buffer of one word, repeated |
/// | `list:WORD,WORD` | A buffer of these words |
/// | `local:BYTES` | Local memory |
/// | `char:1`, `int:1`, `long:1`, `float:1.5` | A scalar, or with commas a vector |
pub struct KernelLaunch {
    pub kernel: String,
    pub range: NdRange,
    pub args: Vec<Arg>,
}

impl KernelLaunch {
    /// Those in a file's `// launch:` comments. There is at least one.
    pub fn all_in(source: &str) -> Result<Vec<Self>> {
        let lines = source.lines().filter_map(|line| line.strip_prefix("// launch:"));
        let launches: Vec<_> = lines.map(Self::parse).collect::<Result<_>>()?;
        ensure!(!launches.is_empty(), "there is no `// launch:` line");
        Ok(launches)
    }

    pub fn parse(line: &str) -> Result<Self> {
        let words: Vec<&str> = line.split_whitespace().collect();
        let [kernel, global, local, args @ ..] = &words[..] else {
            bail!("a launch needs a kernel, a global size and a local size");
        };
        let sizes = |word: &str, key: &str| -> Result<Vec<u32>> {
            let list =
                word.strip_prefix(key).with_context(|| format!("`{word}` is not `{key}`"))?;
            Ok(list.split(',').map(str::parse).collect::<Result<_, _>>()?)
        };
        let range = NdRange {
            global_size: sizes(global, "global=")?,
            local_size: sizes(local, "local=")?,
            ..NdRange::default()
        };
        let mut random = fastrand::Rng::with_seed(0);
        let args = args.iter().map(|arg| {
            parse_arg(arg, &mut random).with_context(|| format!("`{arg}` is not an argument"))
        });
        Ok(Self { kernel: (*kernel).to_owned(), range, args: args.collect::<Result<_>>()? })
    }
}

fn parse_arg(text: &str, random: &mut fastrand::Rng) -> Result<Arg> {
    let (kind, list) = text.split_once(':').context("it has no colon")?;
    match kind {
        "char" => return value(list, i8::to_le_bytes),
        "int" => return value(list, i32::to_le_bytes),
        "long" => return value(list, i64::to_le_bytes),
        "float" => return value(list, f32::to_le_bytes),
        "local" => return Ok(Arg::Local(list.parse()?)),
        _ => {}
    }
    let numbers: Vec<u32> = list.split(',').map(str::parse).collect::<Result<_, _>>()?;
    let words: Vec<u32> = match (kind, &numbers[..]) {
        ("floats", &[count]) => (0..count).map(|_| random.f32().to_bits()).collect(),
        ("words", &[count]) => (0..count).map(|_| random.u32(..)).collect(),
        ("below", &[count, limit]) if limit > 0 => {
            (0..count).map(|_| random.u32(..limit)).collect()
        }
        ("ramp", &[count, step]) => (0..count).map(|index| index * step).collect(),
        ("fill", &[count, word]) => (0..count).map(|_| word).collect(),
        ("list", words) => words.into(),
        _ => bail!("there is no such kind of buffer"),
    };
    Ok(Arg::buffer_of_words(&words))
}

fn value<T, const SIZE: usize>(list: &str, to_bytes: fn(T) -> [u8; SIZE]) -> Result<Arg>
where
    T: std::str::FromStr<Err: std::error::Error + Send + Sync + 'static>,
{
    let components: Vec<T> = list.split(',').map(str::parse).collect::<Result<_, _>>()?;
    Ok(Arg::Value(components.into_iter().flat_map(to_bytes).collect()))
}
