//! The header that describes a file's tests: a `[config]` section, and then any `[test]` sections.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, bail};

/// Keys and their values, in order. A key may repeat.
#[derive(Clone, Default)]
pub(super) struct Section(Vec<(String, String)>);

impl Section {
    pub(super) fn all<'a>(&'a self, key: &str) -> impl Iterator<Item = &'a str> {
        self.0.iter().filter(move |(known, _)| known == key).map(|(_, value)| value.as_str())
    }

    pub(super) fn get(&self, key: &str) -> Option<&str> {
        self.all(key).last()
    }

    pub(super) fn is_true(&self, key: &str) -> bool {
        matches!(self.get(key), Some("true" | "1"))
    }
}

pub(super) struct TestFile {
    pub(super) source: String,
    pub(super) config: Section,
    /// Each starts with the keys of `config`, which are its defaults.
    pub(super) tests: Vec<Section>,
}

impl TestFile {
    pub(super) fn read(path: &Path) -> Result<TestFile> {
        let read = |path: &Path| {
            fs::read_to_string(path).with_context(|| format!("cannot read {}", path.display()))
        };
        let text = read(path)?;
        let mut file = if path.extension().is_some_and(|extension| extension == "cl") {
            let header = text.split_once("/*!").and_then(|(_, rest)| rest.split_once("!*/"));
            TestFile::parse(header.map_or("", |(header, _)| header), &text)?
        } else {
            let (header, source) = text.split_once("[program source]").unwrap_or((&text, ""));
            TestFile::parse(header, source)?
        };
        if let Some(name) = file.config.get("program_source_file") {
            file.source = read(&path.with_file_name(name))?;
        }
        Ok(file)
    }

    fn parse(header: &str, source: &str) -> Result<TestFile> {
        let mut file =
            TestFile { source: source.to_owned(), config: Section::default(), tests: Vec::new() };
        let lines = header.lines().map(|line| line.split('#').next().unwrap_or_default().trim());
        let joined = lines.collect::<Vec<_>>().join("\n").replace("\\\n", " ");
        for line in joined.lines().map(str::trim) {
            match (line, line.split_once(':')) {
                ("" | "[config]", _) => {}
                ("[test]", _) => file.tests.push(file.config.clone()),
                (_, Some((key, value))) => {
                    let section = file.tests.last_mut().unwrap_or(&mut file.config);
                    section.0.push((key.trim().to_owned(), value.trim().to_owned()));
                }
                _ => bail!("the header has a malformed line: {line}"),
            }
        }
        Ok(file)
    }

    /// The version is 1.2, unless the file's own limits rule that out.
    pub(super) fn flags(&self) -> Result<Vec<String>> {
        let options = self.config.get("build_options").unwrap_or_default();
        let mut flags: Vec<String> = options.split_whitespace().map(str::to_owned).collect();
        let limit =
            |key, default: &'static str| self.config.get(key).unwrap_or(default).parse::<u32>();
        let version = limit("clc_version_min", "10")?.max(12).min(limit("clc_version_max", "30")?);
        if version > 10 && !options.contains("-cl-std") {
            flags.push(format!("-cl-std=CL{}.{}", version / 10, version % 10));
        }
        if self.tests.iter().any(|test| test.get("global_offset").is_some()) {
            flags.push("-global-offset".to_owned());
        }
        Ok(flags)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tests_inherit_from_the_config_and_lines_join_after_comments() {
        let header = "[config]\nkernel_name: a\nclc_version_min: 20\n\
                      [test]\narg_in: 0 int2 1 \\ # first\n 2\n[test]\nkernel_name: b # other";
        let file = TestFile::parse(header, "").unwrap();
        let kernels: Vec<_> = file.tests.iter().map(|test| test.get("kernel_name")).collect();
        assert_eq!(kernels, [Some("a"), Some("b")]);
        assert_eq!(file.tests[0].get("arg_in"), Some("0 int2 1  2"));
        assert_eq!(file.flags().unwrap(), ["-cl-std=CL2.0"]);
    }
}
