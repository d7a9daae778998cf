//! The signature of the call around a position. It is found among the file's own tokens, since an
//! unclosed call has no tree, and the call of a macro never has one.

use std::ops::Range;

use querk_base::Unit;
use querk_queries::Compiler;
use querk_sema::builtin_overloads;
use querk_sema::editor::{Meaning, Referent, builtin_forms, facts};
use querk_syntax::editor::FileTokens;
use querk_syntax::{Name, sym};

use crate::analysis::Analysis;
use crate::display::{HeadText, code_block, shorten};
use crate::resolve::{CursorTarget, Named};
use crate::symbols::MAX_DETAIL_LEN;
use crate::{Position, builtins};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SignatureHelp {
    pub signatures: Vec<SignatureLabel>,
    pub active_signature: usize,
    /// May be past the last parameter, if the call has too many arguments.
    pub active_parameter: usize,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SignatureLabel {
    pub label: String,
    /// In bytes of `label`.
    pub parameters: Vec<Range<usize>>,
    /// Markdown.
    pub documentation: String,
}

impl SignatureLabel {
    fn new(head: &HeadText, documentation: String) -> SignatureLabel {
        let mut start = head.prefix.len() + "(".len();
        let parameters = head.parameters.iter().map(|parameter| {
            let range = start..start + parameter.len();
            start = range.end + ", ".len();
            range
        });
        SignatureLabel { label: head.line(), parameters: parameters.collect(), documentation }
    }

    fn is_variadic(&self) -> bool {
        self.label.ends_with("...)")
    }
}

pub fn signature_help(db: &Compiler, unit: Unit, position: Position) -> Option<SignatureHelp> {
    let analysis = Analysis::new(db, unit);
    let tokens = analysis.tokens(position.file);
    let (mut depth, mut commas) = (0, 0);
    for index in (0..tokens.count_before(position.offset)).rev() {
        match tokens.name(index) {
            sym::SEMICOLON | sym::DIRECTIVE | sym::END_OF_DIRECTIVE => return None,
            sym::R_PAREN | sym::R_BRACKET | sym::R_BRACE => depth += 1,
            sym::L_PAREN | sym::L_BRACKET | sym::L_BRACE if depth > 0 => depth -= 1,
            sym::L_PAREN if let Some(callee) = analysis.callee_before(&tokens, index) => {
                return analysis.call_help(&tokens, callee, commas);
            }
            // The commas so far belong to a group inside the argument.
            sym::L_PAREN | sym::L_BRACKET | sym::L_BRACE => commas = 0,
            sym::COMMA if depth == 0 => commas += 1,
            _ => {}
        }
    }
    None
}

impl<'db> Analysis<'db> {
    /// In C++, template arguments and a launch's `<<<...>>>` may stand between the name and its `(`.
    fn callee_before(&self, tokens: &FileTokens<'db>, open: usize) -> Option<usize> {
        let mut depth = 0;
        let mut statement = (0..open).rev().take_while(|&it| tokens.name(it) != sym::SEMICOLON);
        let name = statement.find(|&index| {
            let closed = match tokens.name(index) {
                sym::GT => 1,
                sym::SHR => 2,
                sym::LT => -1,
                sym::SHL => -2,
                _ => 0,
            };
            depth += if self.is_cpp() { closed } else { 0 };
            depth < 0 || depth == 0 && closed == 0
        });
        name.filter(|&name| tokens.name(name).is_identifier())
    }

    /// Those that the user's C++ declares, with the one that the call picks.
    fn written_signatures(
        &self,
        tokens: &FileTokens<'db>,
        callee: usize,
        named: &Named<'db>,
    ) -> Option<(Vec<SignatureLabel>, Option<usize>)> {
        let copy = *self.map.copies(tokens.token(callee)).first()?;
        let (_, overloads) =
            facts(self.db, copy.item).overloads.iter().find(|it| it.0 == copy.index)?;
        let label = |&referent: &Referent| {
            let overload = Named { referent, ..*named };
            Some(SignatureLabel::new(
                &self.written(&overload)?.head(),
                self.documentation(&overload),
            ))
        };
        let labels = overloads.iter().map(label).collect::<Option<_>>()?;
        Some((labels, overloads.iter().position(|&it| it == named.referent)))
    }

    fn call_help(
        &self,
        tokens: &FileTokens<'db>,
        callee: usize,
        argument: usize,
    ) -> Option<SignatureHelp> {
        let (signatures, called) = match self.resolve_word(tokens, callee)? {
            CursorTarget::Named(named) => (self.written_signatures(tokens, callee, &named[0]))
                .unwrap_or_else(|| self.function_signatures(&named[0])),
            CursorTarget::Guess(named) => self.function_signatures(&named),
            CursorTarget::Macro { name, origins, .. } => {
                let text = self.macro_text(name, origins[0])?;
                let documentation =
                    code_block(&shorten(text.directive(self.db), 4 * MAX_DETAIL_LEN));
                match text.parameters {
                    Some(parameters) => {
                        let head = HeadText { prefix: name.text(self.db).to_owned(), parameters };
                        (vec![SignatureLabel::new(&head, documentation)], None)
                    }
                    // A macro may be just another name for a function.
                    None => (self.all_signatures(Name::new(self.db, &text.body)), None),
                }
            }
            CursorTarget::MacroParameter { .. } | CursorTarget::Header(_) => return None,
        };
        let fits = |it: &SignatureLabel| argument < it.parameters.len().max(1) || it.is_variadic();
        let called = called.filter(|&called| fits(&signatures[called]));
        let active_signature = called.or_else(|| signatures.iter().position(fits)).unwrap_or(0);
        let active = signatures.get(active_signature)?;
        let last = if active.is_variadic() { active.parameters.len() - 1 } else { usize::MAX };
        Some(SignatureHelp { signatures, active_signature, active_parameter: argument.min(last) })
    }

    /// With the one that the call picks, if it is whole enough for that.
    fn function_signatures(&self, named: &Named<'db>) -> (Vec<SignatureLabel>, Option<usize>) {
        let mut signatures = self.all_signatures(named.name);
        let label = match named.meaning {
            Meaning::Function { .. } => {
                let head =
                    self.signature_of(named).map(|signature| HeadText::of(self.db, signature));
                if signatures.is_empty() {
                    signatures
                        .extend(head.iter().map(|head| SignatureLabel::new(head, String::new())));
                }
                head.map(|head| head.line())
            }
            Meaning::Builtin { overload: Some(overload) } => {
                let callee = &builtin_overloads(self.db, named.name, self.options())[overload];
                let params: Vec<String> =
                    callee.params.iter().map(|ty| ty.display(self.db).to_string()).collect();
                let forms = builtin_forms(self.db, named.name, self.options());
                let form = forms.iter().find(|form| form.params == params);
                form.map(|form| builtins::head(named.name.text(self.db), form).line())
            }
            Meaning::Builtin { overload: None } => None,
            _ => return (Vec::new(), None),
        };
        let called = signatures.iter().position(|it| Some(&it.label) == label.as_ref());
        (signatures, called)
    }

    /// A function that is not `overloadable` hides the built-ins of its name.
    fn all_signatures(&self, name: Name) -> Vec<SignatureLabel> {
        let declared = self.signatures(name);
        let hides_builtins = declared.iter().any(|it| !it.attributes.is_overloadable);
        let forms =
            if hides_builtins { Vec::new() } else { builtin_forms(self.db, name, self.options()) };
        let builtin = forms.iter().map(|form| {
            let documentation =
                format!("{}\n\n{}", builtins::description(name.text(self.db)), form.legend);
            SignatureLabel::new(
                &builtins::head(name.text(self.db), form),
                documentation.trim().to_owned(),
            )
        });
        let declared = declared
            .iter()
            .map(|it| SignatureLabel::new(&HeadText::of(self.db, it), String::new()));
        declared.chain(builtin).collect()
    }
}
