//! Finds what a module declares, and where each body, initial value and metadata node stands.

use std::sync::OnceLock;

use indexmap::{IndexMap, IndexSet};
use querk_ir::Space;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::operand::{Attributes, LlvmFlags};
use crate::tokens::{LlvmToken, TokenCursor};
use crate::types::{LlvmTypes, Ty, address_space};
use crate::{Linkage, Result};

pub(crate) struct Outline<'a> {
    pub(crate) types: LlvmTypes<'a>,
    pub(crate) variables: IndexMap<&'a str, LlvmVariable<'a>, FxBuildHasher>,
    pub(crate) functions: IndexMap<&'a str, FunctionHead<'a>, FxBuildHasher>,
    /// The functions that have no body here.
    declared: FxHashSet<&'a str>,
    /// The functions that are named other than in a call.
    pub(crate) addressed: IndexSet<&'a str, FxBuildHasher>,
    /// What follows the `=` of each `!N` and `#N`.
    pub(crate) numbered: FxHashMap<&'a str, TokenCursor<'a>>,
    tokens: &'a [LlvmToken<'a>],
    /// A hash of the tokens, which few modules need.
    identity: OnceLock<u64>,
}

pub(crate) struct LlvmVariable<'a> {
    pub(crate) space: Space,
    pub(crate) is_external: bool,
    pub(crate) linkage: Linkage,
    /// Not even the host changes it.
    pub(crate) is_constant: bool,
    /// At its type.
    pub(crate) rest: TokenCursor<'a>,
}

pub(crate) struct FunctionHead<'a> {
    pub(crate) start: TokenCursor<'a>,
    pub(crate) name: &'a str,
    pub(crate) is_kernel: bool,
    pub(crate) linkage: Linkage,
    pub(crate) result: Ty,
    pub(crate) params: Vec<LlvmParam<'a>>,
    /// The attributes and metadata after the parameters.
    pub(crate) trailer: &'a [LlvmToken<'a>],
    /// At the `{`.
    pub(crate) body: TokenCursor<'a>,
}

pub(crate) struct LlvmParam<'a> {
    pub(crate) ty: Ty,
    pub(crate) attributes: Attributes,
    pub(crate) name: Option<&'a str>,
}

impl FunctionHead<'_> {
    pub(crate) fn takes<'t>(&'t self, params: impl Iterator<Item = &'t Ty>, result: &Ty) -> bool {
        self.result == *result && self.params.iter().map(|it| &it.ty).eq(params)
    }
}

impl<'a> Outline<'a> {
    pub(crate) fn read(tokens: &'a [LlvmToken<'a>]) -> Result<Outline<'a>> {
        let mut outline = Outline {
            types: LlvmTypes::new(),
            variables: IndexMap::default(),
            functions: IndexMap::default(),
            declared: FxHashSet::default(),
            addressed: IndexSet::default(),
            numbered: FxHashMap::default(),
            tokens,
            identity: OnceLock::new(),
        };
        let (mut cursor, mut definitions) = (TokenCursor::new(tokens), Vec::new());
        while !cursor.peek().is_empty() {
            if cursor.peek() == "define" {
                definitions.push(cursor);
            } else {
                outline.entity(cursor)?;
            }
            cursor.skip_line();
        }
        for start in definitions {
            let head = outline.head(start)?;
            if outline.functions.insert(head.name, head).is_some() {
                return Err(start.error("the function is defined twice"));
            }
        }
        outline.find_addressed()?;
        Ok(outline)
    }

    /// The number that stands for a function's address. It follows from the name, so that all modules
    /// and kernels agree on it. Another module may have a `static` function of the same name, so for
    /// those it also follows from the module. It is not null, and is even, as a pointer to a member
    /// function must be.
    pub(crate) fn function_address(&self, name: &str) -> u32 {
        let is_own = self.functions.get(name).is_some_and(|it| it.linkage == Linkage::Internal);
        let seed = if is_own { self.identity() } else { 0 };
        xxh3_64_with_seed(name.as_bytes(), seed) as u32 & 0x7fff_fffc | 2
    }

    fn identity(&self) -> u64 {
        let add = |hash, token: &LlvmToken<'_>| xxh3_64_with_seed(token.text.as_bytes(), hash);
        *self.identity.get_or_init(|| self.tokens.iter().fold(0, add))
    }

    fn find_addressed(&mut self) -> Result<()> {
        let (mut line_start, mut addresses) = ("", FxHashMap::default());
        for pair in self.tokens.windows(2) {
            if pair[0].starts_line {
                line_start = pair[0].text;
            } else if let Some(name) = pair[0].name('@')
                && pair[1].text != "("
                && !line_start.starts_with("@llvm.")
                && let Some(head) = self.functions.get(name).filter(|it| !it.is_kernel)
                && self.addressed.insert(name)
                && let Some(other) = addresses.insert(self.function_address(name), name)
            {
                let what = format_args!("taking the addresses of both `{name}` and `{other}`");
                return Err(head.start.unsupported(what));
            }
        }
        Ok(())
    }

    fn entity(&mut self, mut cursor: TokenCursor<'a>) -> Result<()> {
        let start = cursor;
        let first = cursor.take();
        match first.text {
            "target" if cursor.eat("datalayout") => {
                if cursor.ahead(1).text.split(['-', '"']).any(|part| part.starts_with("p:32")) {
                    self.types.pointer_bytes = 4;
                }
            }
            "attributes" => {
                let name = cursor.take().text;
                cursor.expect("=")?;
                self.numbered.insert(name, cursor);
            }
            "declare" => {
                let name = std::iter::repeat_with(|| cursor.take())
                    .take_while(|token| !token.starts_line)
                    .find_map(|token| token.name('@'));
                self.declared.extend(name);
            }
            "target" | "source_filename" | "module" | "uselistorder" | "^" => {}
            _ if !cursor.eat("=") => {
                return Err(start.error("expected a declaration or a definition"));
            }
            _ if let Some(name) = first.name('%') => {
                cursor.expect("type")?;
                self.types.spellings.insert(name, cursor);
            }
            _ if let Some(name) = first.name('@') => self.variable(name, cursor)?,
            _ => _ = self.numbered.insert(first.text, cursor),
        }
        Ok(())
    }

    fn variable(&mut self, name: &'a str, mut cursor: TokenCursor<'a>) -> Result<()> {
        let (mut space, mut is_external) = (Space::Private, false);
        let start = cursor;
        let is_hosts = cursor.after_on_line("externally_initialized").is_some();
        if name == "llvm.global_ctors" && cursor.after_on_line("zeroinitializer").is_none() {
            return Err(
                cursor.unsupported("a variable at program scope that needs its constructor run")
            );
        }
        // `llvm.used` and its kin only speak to LLVM, and an alias is unknown to its users.
        // Nor is the mark that clang gives each HIP module any part of the program.
        let is_ignored = name.starts_with("llvm.") || name.starts_with("__hip_cuid_");
        while !is_ignored && !cursor.token().starts_line {
            match cursor.peek() {
                "addrspace" => space = address_space(&mut cursor)?,
                "global" | "constant" => {
                    let is_constant = cursor.take().text == "constant" && !is_hosts;
                    let linkage = Linkage::of(start.until(&cursor));
                    let variable =
                        LlvmVariable { space, is_external, linkage, is_constant, rest: cursor };
                    self.variables.insert(name, variable);
                    break;
                }
                word => {
                    is_external |= matches!(word, "external" | "extern_weak");
                    cursor.skip();
                }
            }
        }
        Ok(())
    }

    fn head(&self, start: TokenCursor<'a>) -> Result<FunctionHead<'a>> {
        let mut cursor = start;
        cursor.take();
        LlvmFlags::read(&mut cursor);
        let is_kernel = start.until(&cursor).iter().any(|word| word.text.ends_with("_kernel"));
        let linkage = Linkage::of(start.until(&cursor));
        let result = self.types.read(&mut cursor)?;
        let name = cursor.read("the function's name", |token| token.name('@'))?;
        cursor.expect("(")?;
        let params = cursor.list(")", |cursor| {
            if cursor.peek() == "..." {
                return Err(cursor.unsupported("a function with a variable number of arguments"));
            }
            let (ty, attributes) = (self.types.read(cursor)?, self.types.attributes(cursor)?);
            let name = cursor.token().name('%').inspect(|_| _ = cursor.take());
            Ok(LlvmParam { ty, attributes, name })
        })?;
        let after_params = cursor;
        while cursor.peek() != "{" && !cursor.token().starts_line {
            cursor.skip();
        }
        let body = cursor;
        cursor.expect("{")?;
        Ok(FunctionHead {
            start,
            name,
            is_kernel,
            linkage: if is_kernel { linkage.of_kernel(name) } else { linkage },
            result,
            params,
            trailer: after_params.until(&cursor),
            body,
        })
    }

    pub(crate) fn is_function(&self, name: &str) -> bool {
        self.functions.contains_key(name) || self.declared.contains(name)
    }

    /// Whether the function has an attribute, of its own or in a group.
    pub(crate) fn has_attribute(&self, head: &FunctionHead<'a>, word: &str) -> bool {
        head.trailer.iter().any(|token| match self.numbered.get(token.text) {
            Some(&group) if token.text.starts_with('#') => {
                let mut end = group;
                end.skip();
                group.until(&end).iter().any(|token| token.text == word)
            }
            _ => token.text == word,
        })
    }

    /// The last token of each operand of the node that the function has under this name.
    pub(crate) fn metadata(&self, head: &FunctionHead<'a>, name: &str) -> Vec<LlvmToken<'a>> {
        let attachment = head.trailer.windows(2).find(|pair| pair[0].text == name);
        let Some(&(mut node)) = attachment.and_then(|pair| self.numbered.get(pair[1].text)) else {
            return Vec::new();
        };
        node.eat("!");
        let mut end = node;
        end.skip();
        let pairs = node.until(&end).windows(2);
        pairs
            .filter(|pair| matches!(pair[1].text, "," | "}") && pair[0].text != "{")
            .map(|pair| pair[0])
            .collect()
    }
}
