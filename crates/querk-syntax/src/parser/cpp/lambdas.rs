//! A lambda is read as the class that it stands for, whose one member is `operator()`.

use crate::ast::{
    BaseType, Capture, ClassTraits, Declarator, Derivation, ExprKind, Lambda, Passing, Segment,
    Specifiers, StmtId, StmtKind, TagBody, TagKind, Tagged, TemplateParameter,
    TemplateParameterKind, TypeNameId,
};
use crate::list::List;
use crate::name::{Name, sym};
use crate::parser::Parser;
use crate::parser::attributes::Attributes;

impl Parser<'_> {
    /// With the parser at the `[`.
    pub(in crate::parser) fn lambda(&mut self) -> ExprKind {
        let node = self.current_node();
        let (default, captures) = self.within_angles(false, Self::captures);
        let start = self.position;
        let (member, own) = self.scoped(|parser| {
            let own_variables = captures.iter().filter(|capture| capture.value.is_some());
            own_variables.for_each(|capture| parser.declare(capture.name, None));
            parser.within_angles(false, Self::call_operator)
        });
        let tokens = &self.tokens[start..self.position];
        let is_unqualified = |&[before, name]: &[Name; 2]| {
            let is_member = matches!(before, sym::DOT | sym::ARROW | sym::COLON_COLON);
            (name.is_identifier() && !is_member).then_some(name)
        };
        let mut names: Vec<Name> = Vec::new();
        for name in tokens.array_windows().filter_map(is_unqualified) {
            if !names.contains(&name) && !own.contains(&name) {
                names.push(name);
            }
        }
        let class = self.ast.tagged.alloc(Tagged {
            kind: TagKind::Struct,
            tag: None,
            qualifier: List::EMPTY,
            body: Some(TagBody::Members(self.ast.stmt_lists.alloc(&[member]))),
            arguments: None,
            bases: List::EMPTY,
            is_scoped: false,
            traits: ClassTraits::default(),
            attributes: List::EMPTY,
            node,
        });
        let names = self.ast.names.alloc(&names);
        let token_count = self.position - node.tokens().start();
        ExprKind::Lambda(self.ast.lambdas.alloc(Lambda {
            class,
            default,
            captures,
            names,
            token_count,
        }))
    }

    fn captures(&mut self) -> (Option<Passing>, Vec<Capture>) {
        self.bump();
        let (mut default, mut captures) = (None, Vec::new());
        while !matches!(self.current, sym::R_BRACKET | sym::END) {
            let passing = if self.eat(sym::AMP) { Passing::Reference } else { Passing::Value };
            match self.current {
                sym::STAR => {
                    let (_, node) = (self.bump(), self.current_node());
                    self.expect(sym::THIS);
                    captures.push(Capture { name: sym::THIS, passing, value: None, node });
                }
                // Every lambda in a member function takes it.
                sym::THIS => _ = self.bump(),
                sym::EQ if passing == Passing::Value => (default, _) = (Some(passing), self.bump()),
                sym::COMMA | sym::R_BRACKET => default = Some(passing),
                _ => {
                    let (node, name) = (self.current_node(), self.expect_identifier());
                    // A pack is known for one by its name.
                    self.eat(sym::ELLIPSIS);
                    let value = self.eat(sym::EQ).then(|| self.assignment());
                    captures.extend(name.map(|name| Capture { name, passing, value, node }));
                }
            }
            if !self.eat(sym::COMMA) {
                break;
            }
        }
        self.close(sym::R_BRACKET);
        (default, captures)
    }

    /// It comes with the names of its parameters.
    fn call_operator(&mut self) -> (StmtId, Vec<Name>) {
        let (start, mut attributes) = (self.position, Attributes::new());
        let name = Some(Name::new(self.db, "operator()"));
        let mut declarator = Declarator { name, ..self.empty_declarator() };
        self.attributes(&mut attributes);
        let parameters = match self.eat(sym::L_PAREN).then(|| self.parameters(&mut declarator)) {
            Some(Derivation::Function { parameters, .. }) => parameters,
            _ => List::EMPTY,
        };
        let is_const = !self.eat(sym::MUTABLE);
        self.eat(sym::CONSTEXPR);
        self.attributes(&mut attributes);
        self.function_qualifiers(&mut declarator);
        let function = Derivation::Function {
            parameters,
            is_variadic: false,
            is_const,
            is_volatile: false,
            reference: None,
        };
        declarator.derivations = self.ast.derivations.alloc(&[function]);
        // C++17 makes it `constexpr` wherever it can be.
        let specifiers = Specifiers { is_constexpr: true, ..self.plain_specifiers(BaseType::Auto) };
        let head = self.single_declaration(specifiers, declarator);

        let written = self.ast[parameters].to_vec();
        written.iter().for_each(|&parameter| self.declare_names_of(parameter));
        let name_of = |&it: &TypeNameId| self.ast.declarator_of(it).name;
        let names = written.iter().filter_map(name_of).collect();
        let invented: Vec<_> =
            written.into_iter().filter_map(|it| self.invent_parameter(it)).collect();
        let body = if self.current == sym::L_BRACE {
            self.block()
        } else {
            self.expected("`{`");
            List::EMPTY
        };
        let declaration = self.add_stmt(StmtKind::Function { head, body }, start);
        if invented.is_empty() {
            return (declaration, names);
        }
        let parameters = self.ast.template_parameters.alloc(&invented);
        (self.add_stmt(StmtKind::Template { parameters, declaration }, start), names)
    }

    /// An `auto` in a parameter's type stands for a parameter of a template.
    fn invent_parameter(&mut self, parameter: TypeNameId) -> Option<TemplateParameter> {
        let Specifiers { base: BaseType::Auto, node, .. } = self.ast[parameter].specifiers else {
            return None;
        };
        let name = Name::new(self.db, &format!("auto:{}", node.tokens().start()));
        let path = self.ast.segments.alloc(&[Segment { name, arguments: None, node }]);
        self.ast.declarations[parameter].specifiers.base = BaseType::Path(path);
        let is_pack = self.ast.declarator_of(parameter).packs.is_some();
        if is_pack {
            let packs = self.ast.names.alloc(&[name]);
            self.ast.declarators.get_mut(self.ast[parameter].declarators)[0].packs = Some(packs);
        }
        Some(TemplateParameter { name, kind: TemplateParameterKind::Type, is_pack, default: None })
    }
}
