//! The text of `--emit pp` and `--emit ast`.

use querk_base::{Db, Unit};

use crate::ast::{
    Ast, Attribute, BaseType, DeclarationId, Declarator, Derivation, Designator, ExprId, ExprKind,
    Measure, Path, Qualifiers, Reference, StmtId, StmtKind, Storage, TagBody, Tagged,
};
use crate::item::device_api;
use crate::item::items;
use crate::lexer::lex_fragment;
use crate::list::List;
use crate::name::{Name, sym};
use crate::parser::parse;
use crate::preprocessor::{Pragma, run_preamble, run_rest};
use crate::token::Token;

/// The unit after preprocessing, as source that means the same.
pub fn dump_preprocessed(db: &dyn Db, unit: Unit) -> String {
    let (state, preamble) = run_preamble(db, unit, device_api(db, unit), &mut |_| {});
    let (_, output) = run_rest(db, unit, &state, preamble.batch, &mut |_| {});
    let output = output.batch;
    let mut text = String::new();
    let end_line = |text: &mut String| {
        if !text.is_empty() && !text.ends_with('\n') {
            text.push('\n');
        }
    };
    let (mut previous, mut depth, mut in_pragma) = (sym::EMPTY, 0usize, false);
    let mut pragmas = output.pragmas.iter().peekable();
    let mut is_embedded = false;
    for index in 0..=output.lexemes.len() {
        while let Some((_, pragma)) = pragmas.next_if(|(before, _)| *before == index) {
            end_line(&mut text);
            match *pragma {
                Pragma::Embedded(is_now) => is_embedded = is_now,
                _ => text.push_str(&format!("{pragma}\n")),
            }
        }
        let Some(lexeme) = output.lexemes.get(index).filter(|_| !is_embedded) else { continue };
        let name = lexeme.name();
        if matches!(name, sym::PRAGMA_UNROLL | sym::END_OF_DIRECTIVE) {
            in_pragma = name == sym::PRAGMA_UNROLL;
            end_line(&mut text);
        } else if lexeme.token.has(Token::LINE_START) && !in_pragma {
            end_line(&mut text);
        }
        if name == sym::END_OF_DIRECTIVE {
            continue;
        }
        depth = depth.saturating_sub(usize::from(name == sym::R_BRACE));
        if text.is_empty() || text.ends_with('\n') {
            text.push_str(&"    ".repeat(depth.min(16)));
        } else if lexeme.token.has(Token::SPACE) || would_merge(db, previous, name) {
            text.push(' ');
        }
        text.push_str(name.text(db));
        depth += usize::from(name == sym::L_BRACE);
        previous = name;
    }
    end_line(&mut text);
    text
}

fn would_merge(db: &dyn Db, first: Name, second: Name) -> bool {
    let tokens = lex_fragment(db, &[first.text(db), second.text(db)].concat());
    tokens.first().is_none_or(|token| token.name() != first)
        || (first, second) == (sym::DOT, sym::DOT)
}

/// Each item's tree: a line for each statement, with every operator in its own parentheses.
pub fn dump_ast(db: &dyn Db, unit: Unit) -> String {
    let mut text = String::new();
    for &item in items(db, unit).iter().filter(|item| !item.pragmas(db).is_embedded) {
        let ast = parse(db, item);
        text.push_str(&format!("item {}\n", item.key(db).text(db)));
        if let Some(root) = ast.root {
            text.push_str(&AstPrinter { db, ast }.stmt(root, 1));
        }
    }
    text
}

struct AstPrinter<'a> {
    db: &'a dyn Db,
    ast: &'a Ast,
}

fn join<T>(values: &[T], separator: &str, show: impl FnMut(&T) -> String) -> String {
    values.iter().map(show).collect::<Vec<_>>().join(separator)
}

fn qualifiers(qualifiers: Qualifiers) -> String {
    let words = [
        qualifiers.space.map(|space| space.spelling()),
        qualifiers.access.map(|access| access.spelling()),
        qualifiers.is_const.then_some("const"),
        qualifiers.is_volatile.then_some("volatile"),
        qualifiers.is_restrict.then_some("restrict"),
    ];
    words.into_iter().flatten().map(|word| format!("{word} ")).collect()
}

impl AstPrinter<'_> {
    fn stmt(&self, id: StmtId, depth: usize) -> String {
        let line = |text: String| format!("{}{text}\n", "  ".repeat(depth));
        let nest = |text: String, body: StmtId| line(text) + &self.stmt(body, depth + 1);
        let list = |body: List<StmtId>| join(&self.ast[body], "", |&it| self.stmt(it, depth + 1));
        let optional = |prefix: &str, expr: Option<ExprId>| {
            expr.map(|expr| format!("{prefix}{}", self.expr(expr))).unwrap_or_default()
        };
        match self.ast[id].kind {
            StmtKind::Empty => line("empty".into()),
            StmtKind::Expr(expr) => line(self.expr(expr)),
            StmtKind::Declaration(id) => line(format!("declare {}", self.declaration(id))),
            StmtKind::Function { head, body } => {
                line(format!("define {}", self.declaration(head))) + &list(body)
            }
            StmtKind::StaticAssert { condition, message } => {
                line(format!("assert {}{}", self.expr(condition), optional(", ", message)))
            }
            StmtKind::Block(body) => line("block".into()) + &list(body),
            StmtKind::If { arms, otherwise } => {
                let mut keywords = std::iter::once("if").chain(std::iter::repeat("else if"));
                let arms = join(&self.ast[arms], "", |arm| {
                    let keyword = keywords.next().unwrap_or_default();
                    let constexpr = if arm.is_constexpr { " constexpr" } else { "" };
                    nest(format!("{keyword}{constexpr} {}", self.expr(arm.condition)), arm.body)
                });
                arms + &otherwise.map(|body| nest("else".into(), body)).unwrap_or_default()
            }
            StmtKind::While { condition, body } => {
                nest(format!("while {}", self.expr(condition)), body)
            }
            StmtKind::DoWhile { body, condition } => {
                nest(format!("do while {}", self.expr(condition)), body)
            }
            StmtKind::For { init, condition, step, body } => {
                let init = self.stmt(init, 0);
                let (condition, step) = (optional(" ", condition), optional(" ", step));
                nest(format!("for {};{condition};{step}", init.trim_end()), body)
            }
            StmtKind::Unroll { count, body } => {
                nest(format!("unroll{}", optional(" ", count)), body)
            }
            StmtKind::Switch { value, body } => nest(format!("switch {}", self.expr(value)), body),
            StmtKind::Label(name) => line(format!("{}:", name.text(self.db))),
            StmtKind::Case { low, high } => {
                line(format!("case {}{}:", self.expr(low), optional(" ... ", high)))
            }
            StmtKind::Default => line("default:".into()),
            StmtKind::Goto(name) => line(format!("goto {}", name.text(self.db))),
            StmtKind::Break => line("break".into()),
            StmtKind::Continue => line("continue".into()),
            StmtKind::Return(value) => line(format!("return{}", optional(" ", value))),
            StmtKind::Template { parameters, declaration } => {
                let parameters = join(&self.ast[parameters], ", ", |it| {
                    let ty = it.ty().map_or(format!("typename {}", it.name.text(self.db)), |it| {
                        self.declaration(it)
                    });
                    ty + if it.is_pack { "..." } else { "" } + &optional(" = ", it.default)
                });
                nest(format!("template <{parameters}>"), declaration)
            }
            StmtKind::Instantiation(head) => {
                line(format!("instantiate {}", self.declaration(head)))
            }
            StmtKind::NamedInstance(path) => line(format!("instantiate {}", self.qualified(path))),
            StmtKind::Using(path) => line(format!("using {}", self.qualified(path))),
            StmtKind::UsingEach(path, _) => line(format!("using {}...", self.qualified(path))),
            StmtKind::InheritConstructors(base) => {
                line(format!("inherit {}", self.qualified(base)))
            }
            StmtKind::UsingNamespace(path) => {
                line(format!("using namespace {}", self.qualified(path)))
            }
            StmtKind::NamespaceAlias(name, path) => {
                line(format!("namespace {} = {}", name.text(self.db), self.qualified(path)))
            }
            StmtKind::InitializeMember { member, initializer, .. } => {
                line(format!("initialize {}{}", self.qualified(member), self.expr(initializer)))
            }
            StmtKind::Bindings { whole, names } => {
                let names = join(&self.ast[names], ", ", |it| it.name.text(self.db).to_owned());
                line(format!("bind [{names}] to {}", self.declaration(whole)))
            }
            StmtKind::RangeFor { variable, range, body, .. } => {
                nest(format!("for {} : {}", self.declaration(variable), self.expr(range)), body)
            }
        }
    }

    fn qualified(&self, path: Path) -> String {
        join(&self.ast[path], "::", |segment| match segment.arguments {
            Some(arguments) => format!("{}<{}>", segment.name.text(self.db), self.exprs(arguments)),
            None => segment.name.text(self.db).to_owned(),
        })
    }

    fn inline_stmts(&self, stmts: List<StmtId>) -> String {
        join(&self.ast[stmts], "; ", |&stmt| self.stmt(stmt, 0).trim_end().replace('\n', "; "))
    }

    fn declaration(&self, id: DeclarationId) -> String {
        let declaration = self.ast[id];
        let specifiers = declaration.specifiers;
        let mut text = String::from(match specifiers.storage {
            Some(Storage::Typedef) => "typedef ",
            Some(Storage::Extern) => "extern ",
            Some(Storage::Static) => "static ",
            None => "",
        });
        text += if specifiers.is_kernel { "kernel " } else { "" };
        text += if specifiers.is_inline { "inline " } else { "" };
        text += if specifiers.is_constexpr { "constexpr " } else { "" };
        text += &qualifiers(specifiers.qualifiers);
        text += &match specifiers.base {
            BaseType::Missing => "<missing>".to_owned(),
            BaseType::Primitive(name) | BaseType::Typedef(name) => name.text(self.db).to_owned(),
            BaseType::Tagged(tagged) => self.tagged(self.ast[tagged]),
            BaseType::TypeofExpr(expr) => format!("typeof({})", self.expr(expr)),
            BaseType::Path(path) => self.qualified(path),
            BaseType::DecltypeAuto => "decltype(auto)".to_owned(),
            BaseType::Auto => "auto".to_owned(),
            BaseType::Decltype(expr) => format!("decltype({})", self.expr(expr)),
            BaseType::Unwritten => String::new(),
            BaseType::TypeofType(ty) => format!("typeof({})", self.declaration(ty)),
        };
        text += &self.attributes(specifiers.attributes);
        text + &join(&self.ast[declaration.declarators], ",", |it| self.declarator(it))
    }

    fn tagged(&self, tagged: Tagged) -> String {
        let tag = tagged.tag.map(|tag| format!(" {}", tag.text(self.db))).unwrap_or_default();
        let arguments = tagged.arguments.map(|arguments| format!("<{}>", self.exprs(arguments)));
        let bases =
            join(&self.ast[tagged.bases], ",", |&it| format!(" : {}", self.declaration(it)));
        let tag = tag + &arguments.unwrap_or_default() + &bases;
        let body = tagged.body.map(|body| match body {
            TagBody::Members(members) => self.inline_stmts(members),
            TagBody::Enumerators(enumerators) => {
                join(&self.ast[enumerators], ", ", |it| match it.value {
                    Some(value) => format!("{} = {}", it.name.text(self.db), self.expr(value)),
                    None => it.name.text(self.db).to_owned(),
                })
            }
        });
        let body = body.map(|body| format!(" {{{body}}}")).unwrap_or_default();
        format!("{}{tag}{body}{}", tagged.kind.spelling(), self.attributes(tagged.attributes))
    }

    /// Derivations stand left to right in the order that they apply, and the name comes last.
    fn declarator(&self, declarator: &Declarator) -> String {
        let mut text =
            join(&self.ast[declarator.derivations], "", |derivation| match *derivation {
                Derivation::Pointer(it) => format!(" *{}", qualifiers(it).trim_end()),
                Derivation::MemberPointer(class, it) => {
                    format!(" {}::*{}", self.qualified(class), qualifiers(it).trim_end())
                }
                Derivation::Reference(Reference::Lvalue) => " &".to_owned(),
                Derivation::Reference(Reference::Rvalue) => " &&".to_owned(),
                Derivation::Array(len, it) => {
                    format!(
                        " [{}{}]",
                        qualifiers(it),
                        len.map(|len| self.expr(len)).unwrap_or_default()
                    )
                }
                Derivation::Function { parameters, is_variadic, is_const, .. } => {
                    let parameters = join(&self.ast[parameters], ", ", |&it| self.declaration(it));
                    let rest = if is_variadic { ", ..." } else { "" };
                    format!(" ({parameters}{rest}){}", if is_const { " const" } else { "" })
                }
            });
        if !declarator.path.is_empty() {
            text += &format!(" {}", self.qualified(declarator.path));
        } else if let Some(name) = declarator.name {
            text += &format!(" {}", name.text(self.db));
        }
        if let Some(result) = declarator.result {
            text += &format!(" -> {}", self.declaration(result));
        }
        text += &self.attributes(declarator.attributes);
        if let Some(initializer) = declarator.initializer {
            text += &format!(" = {}", self.expr(initializer));
        }
        text
    }

    fn attributes(&self, attributes: List<Attribute>) -> String {
        join(&self.ast[attributes], "", |it| {
            format!(" @{}({})", it.name.text(self.db), self.exprs(it.arguments))
        })
    }

    fn exprs(&self, exprs: List<ExprId>) -> String {
        join(&self.ast[exprs], ", ", |&expr| self.expr(expr))
    }

    fn path(&self, path: List<Designator>) -> String {
        join(&self.ast[path], "", |designator| match *designator {
            Designator::Field(name, _) => format!(".{}", name.text(self.db)),
            Designator::Index { first, last: None } => format!("[{}]", self.expr(first)),
            Designator::Index { first, last: Some(last) } => {
                format!("[{} ... {}]", self.expr(first), self.expr(last))
            }
        })
    }

    fn binary_chain(&self, mut left: ExprId) -> String {
        let mut steps = Vec::new();
        while let ExprKind::Binary(op, operand, right) = self.ast[left].kind {
            steps.push(format!(" {} {})", op.spelling(), self.expr(right)));
            left = operand;
        }
        steps.reverse();
        "(".repeat(steps.len()) + &self.expr(left) + &steps.concat()
    }

    fn expr(&self, id: ExprId) -> String {
        let expr = |id| self.expr(id);
        let ty = |id| self.declaration(id);
        let keyword = |measure| match measure {
            Measure::Size => "sizeof",
            Measure::Align => "alignof",
            Measure::VecStep => "vec_step",
        };
        match self.ast[id].kind {
            ExprKind::Missing => "<missing>".to_owned(),
            ExprKind::Name(name) | ExprKind::Number(name) | ExprKind::Char(name) => {
                name.text(self.db).to_owned()
            }
            ExprKind::Bool(value) => value.to_string(),
            ExprKind::String(pieces) => {
                join(&self.ast[pieces], " ", |piece| piece.text(self.db).to_owned())
            }
            ExprKind::Unary(op, operand) => format!("({}{})", op.spelling(), expr(operand)),
            ExprKind::Binary(..) => self.binary_chain(id),
            ExprKind::Assign(op, target, value) => {
                format!("({} {}= {})", expr(target), op.map_or("", |op| op.spelling()), expr(value))
            }
            ExprKind::Step { op, is_postfix: true, operand } => {
                format!("({}{1}{1})", expr(operand), op.spelling())
            }
            ExprKind::Step { op, operand, .. } => {
                format!("({1}{1}{})", expr(operand), op.spelling())
            }
            ExprKind::Conditional { condition, then, otherwise } => {
                format!(
                    "({} ? {} : {})",
                    expr(condition),
                    then.map(expr).unwrap_or_default(),
                    expr(otherwise)
                )
            }
            ExprKind::Comma(list) | ExprKind::CastArguments(list) | ExprKind::Arguments(list) => {
                format!("({})", self.exprs(list))
            }
            ExprKind::Call { callee, arguments } => {
                format!("{}({})", expr(callee), self.exprs(arguments))
            }
            ExprKind::Index { base, index } => format!("{}[{}]", expr(base), expr(index)),
            ExprKind::Member { base, name, is_arrow } => {
                format!("{}{}{}", expr(base), if is_arrow { "->" } else { "." }, name.text(self.db))
            }
            ExprKind::Cast { ty: to, operand } => format!("cast<{}>({})", ty(to), expr(operand)),
            ExprKind::CompoundLiteral { ty: of, initializer } => {
                format!("literal<{}>{}", ty(of), expr(initializer))
            }
            ExprKind::Statements(stmts) => format!("({{{}}})", self.inline_stmts(stmts)),
            ExprKind::MeasureType(measure, of) => format!("{}<{}>", keyword(measure), ty(of)),
            ExprKind::MeasureExpr(measure, of) => format!("{}({})", keyword(measure), expr(of)),
            ExprKind::AsType { operand, ty: to } => {
                format!("astype<{}>({})", ty(to), expr(operand))
            }
            ExprKind::ConvertVector { operand, ty: to } => {
                format!("convertvector<{}>({})", ty(to), expr(operand))
            }
            ExprKind::OffsetOf { ty: of, path } => {
                format!("offsetof<{}>({})", ty(of), self.path(path))
            }
            ExprKind::Generic { control, associations } => {
                let cases = join(&self.ast[associations], ", ", |case| {
                    format!("{}: {}", case.ty.map_or("default".to_owned(), ty), expr(case.value))
                });
                format!("generic({}, {cases})", expr(control))
            }
            ExprKind::InitializerList(elements) => format!("{{{}}}", self.exprs(elements)),
            ExprKind::Designated { path, value } => {
                format!("{} = {}", self.path(path), expr(value))
            }
            ExprKind::Type(id) | ExprKind::Declared(id) => ty(id),
            ExprKind::Path(path) => self.qualified(path),
            ExprKind::MemberPath { base, path, is_arrow } => {
                format!(
                    "{}{}{}",
                    expr(base),
                    if is_arrow { "->" } else { "." },
                    self.qualified(path)
                )
            }
            ExprKind::Construct { ty: of, initializer } => {
                format!("{}{}", ty(of), expr(initializer))
            }
            ExprKind::Lambda(_) => "lambda".to_owned(),
            ExprKind::Expansion { pattern, .. } => format!("{}...", expr(pattern)),
            ExprKind::Fold(id) => {
                let fold = self.ast[id];
                let sign = fold.op.map_or(",", |op| op.spelling());
                let parts =
                    [Some(expr(fold.pattern)), Some("...".to_owned()), fold.initial.map(expr)];
                let mut parts: Vec<_> = parts.into_iter().flatten().collect();
                if !fold.is_from_right {
                    parts.reverse();
                }
                format!("({})", parts.join(&format!(" {sign} ")))
            }
            ExprKind::PackSize(name) => format!("sizeof...({})", name.text(self.db)),
            ExprKind::ThroughMember { base, member, is_arrow } => {
                format!(
                    "({}{}*{})",
                    self.expr(base),
                    if is_arrow { "->" } else { "." },
                    self.expr(member)
                )
            }
            ExprKind::This => "this".to_owned(),
            ExprKind::Null => "nullptr".to_owned(),
            ExprKind::Defaulted => "default".to_owned(),
            ExprKind::Deleted => "delete".to_owned(),
        }
    }
}
