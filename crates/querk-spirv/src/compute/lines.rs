//! Where in its source each instruction came from, by `OpLine` or by
//! `NonSemantic.Shader.DebugInfo.100`.

use std::ops::Range;

use rustc_hash::FxHashMap;
use spirv::{NonsemanticShaderDebuginfo100Op as DebugOp, Op};

use crate::binary::{self, Error, Instruction};
use crate::module::{Id, InputModule, InstructionSet};

/// For SPIR-V 1.0, glslang puts its options ahead of the text, and ends them with this line.
const PREAMBLE: (&str, &str) = ("// OpModuleProcessed", "#line 1\n");

#[derive(Debug, Default, PartialEq, Eq)]
pub struct SourceMap {
    pub files: Vec<SourceText>,
    /// For each node, its offset in words and its place.
    nodes: Vec<(usize, Option<SourcePlace>)>,
    /// The nodes of each function, and its name.
    functions: Vec<(Range<u32>, String)>,
}

#[derive(Debug, PartialEq, Eq)]
pub struct SourceText {
    /// As the compiler was given it.
    pub path: String,
    /// Empty unless the module holds it.
    pub text: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SourcePlace {
    /// A position in [`SourceMap::files`].
    pub file: usize,
    pub line: u32,
}

impl SourceMap {
    pub(super) fn of(module: &InputModule<'_>, words: &[u32]) -> Result<SourceMap, Error> {
        let mut scan = Scan::default();
        for inst in binary::instructions(words)? {
            // What is wrong with debug information only costs a place.
            scan.read(module, &inst?);
        }
        let place = |position| {
            let (file, line) = module.file_and_line(position)?;
            Some(SourcePlace { file: scan.file(file)?, line })
        };
        let offsets = module.insts.iter().map(|inst| inst.raw.offset);
        let nodes = offsets.zip((0..module.insts.len()).map(place)).collect();
        for file in scan.files.iter_mut().filter(|file| file.text.starts_with(PREAMBLE.0)) {
            if let Some((_, text)) = file.text.split_once(PREAMBLE.1) {
                file.text = text.to_owned();
            }
        }
        let function = |span: &Range<usize>| {
            let id = module.insts[span.start].result;
            // glslang adds the types of the parameters, after a parenthesis.
            let name = scan.names.get(&id).and_then(|name| name.split('(').next());
            (
                span.start as u32..span.end as u32,
                name.map_or_else(|| format!("%{id}"), str::to_owned),
            )
        };
        let functions = module.functions.iter().map(function).collect();
        Ok(SourceMap { files: scan.files, nodes, functions })
    }

    /// In words from the start of the module.
    pub fn offset(&self, node: u32) -> Option<usize> {
        Some(self.nodes.get(node as usize)?.0)
    }

    /// A node that comes before its function's first line, as a variable does, has that line.
    pub fn place(&self, node: u32) -> Option<SourcePlace> {
        let (nodes, _) = self.functions.iter().find(|(nodes, _)| nodes.contains(&node))?;
        self.nodes[node as usize..nodes.end as usize].iter().find_map(|&(_, place)| place)
    }

    /// The first node and the name of the function that holds the word at this offset.
    pub fn function_at(&self, offset: usize) -> Option<(u32, &str)> {
        let node = self.nodes.partition_point(|&(start, _)| start < offset) as u32;
        let (nodes, name) = self.functions.iter().find(|(nodes, _)| nodes.contains(&node))?;
        Some((nodes.start, name))
    }
}

#[derive(Default)]
struct Scan {
    strings: FxHashMap<Id, String>,
    names: FxHashMap<Id, String>,
    files: Vec<SourceText>,
    /// For the `OpString` of a path, or a `DebugSource`, a position in `files`.
    file_ids: FxHashMap<Id, usize>,
    /// The file whose text may be continued.
    open_file: Option<usize>,
}

impl Scan {
    fn read(&mut self, module: &InputModule<'_>, inst: &Instruction<'_>) -> Option<()> {
        let text_after = |skipped: usize| {
            let mut reader = inst.reader();
            (0..skipped).try_for_each(|_| reader.word().map(drop)).ok()?;
            reader.string().ok()
        };
        match (inst.op()?, inst.operands) {
            (Op::String, &[id, ..]) => _ = self.strings.insert(id, text_after(1)?),
            (Op::Name, &[id, ..]) => _ = self.names.insert(id, text_after(1)?),
            (Op::Source, &[_, _, path, ..]) => _ = self.begin_text(path, text_after(3))?,
            (Op::SourceContinued, _) => self.files[self.open_file?].text += &text_after(0)?,
            (Op::ExtInst, &[_, id, set, number, ref operands @ ..])
                if module.sets.get(&set) == Some(&InstructionSet::ShaderDebug) =>
            {
                match (DebugOp::from_u32(number)?, operands) {
                    (DebugOp::DebugSource, &[path, ref text @ ..]) => {
                        let text = text.first().and_then(|text| self.strings.get(text)).cloned();
                        let file = self.begin_text(path, text)?;
                        self.file_ids.insert(id, file);
                    }
                    (DebugOp::DebugSourceContinued, [text]) => {
                        self.files[self.open_file?].text += self.strings.get(text)?
                    }
                    _ => {}
                }
            }
            _ => {}
        }
        Some(())
    }

    fn begin_text(&mut self, path: Id, text: Option<String>) -> Option<usize> {
        let file = self.file(path)?;
        self.open_file = text.is_some().then_some(file);
        text.into_iter().for_each(|text| self.files[file].text = text);
        Some(file)
    }

    fn file(&mut self, id: Id) -> Option<usize> {
        if let Some(&file) = self.file_ids.get(&id) {
            return Some(file);
        }
        let path = self.strings.get(&id)?;
        let file = self.files.iter().position(|file| file.path == *path).unwrap_or_else(|| {
            self.files.push(SourceText { path: path.clone(), text: String::new() });
            self.files.len() - 1
        });
        self.file_ids.insert(id, file);
        Some(file)
    }
}
