//! Prototypes and definitions of functions, and the rules for kernels.

use querk_base::Code;
use querk_syntax::ast::{
    AddressSpace, BaseType, Declarator, Derivation, Qualifiers, Specifiers, StmtId, Storage,
    TypeNameId,
};
use querk_syntax::{Item, ItemKind, List, Name, NodeId, sym};

use super::Checker;
use crate::entities::{Entity, declarations};
use crate::heads::{
    FunctionAttributes, Inlining, KernelParam, Param, Signature, SourceFunctionKey,
};
use crate::types::{QualType, Scalar, Type, TypeKind};

impl<'db> Checker<'db> {
    pub(super) fn function_definition(&mut self, head: TypeNameId, body: Option<List<StmtId>>) {
        let ast = self.ast;
        let (specifiers, declarator) = (&ast[head].specifiers, ast.declarator_of(head));
        let base = self.base_type(specifiers);
        let Some(signature) = self.declare_function(specifiers, base, declarator, true) else {
            return;
        };
        let Some(body) = body else { return };

        if signature.result != Type::VOID
            && !self.require_complete(signature.result, signature.node)
        {
            self.body.has_errors = true;
        }
        if let Some(&Derivation::Function { parameters, .. }) = ast[declarator.derivations].last()
            && signature.attributes.is_kernel
        {
            for (param, &written) in signature.params.iter().zip(&ast[parameters]) {
                let param = self.kernel_param(param, written);
                self.body.kernel_params.push(param);
            }
        }
        self.scoped(|checker| {
            for &Param { name, mut ty, node } in &signature.params {
                if !checker.require_complete(ty.ty, node) {
                    ty.ty = Type::ERROR;
                }
                let id = checker.add_local(name, ty, node);
                checker.body.params.push(id);
                if let Some(name) = name {
                    checker.declare(
                        name,
                        Entity::Local { id, is_const: ty.is_const, value: None },
                        node,
                    );
                }
            }
            checker.function_body(&signature, body);
        });
    }

    /// `declarator` ends in a parameter list.
    pub(super) fn declare_function(
        &mut self,
        specifiers: &Specifiers,
        base: QualType,
        declarator: &Declarator,
        is_definition: bool,
    ) -> Option<Signature> {
        let (name, node) = (declarator.name?, declarator.node);
        let (&Derivation::Function { parameters, is_variadic, .. }, rest) =
            self.ast[declarator.derivations].split_last()?
        else {
            return None;
        };
        if is_variadic {
            // Code that must also build without a header declares `printf` itself.
            if name.text(self.db) != "printf" || is_definition {
                self.report(Code::InvalidDeclaration, "OpenCL C has no variadic functions", node);
                self.bind(name, Entity::Broken, node);
            }
            return None;
        }
        let result = self.derive(base, declarator, rest);
        let result = self.result_type(result, node);
        let params = self.scoped(|checker| checker.parameters(&checker.ast[parameters]));

        let inlining = if specifiers.is_inline { Inlining::Hint } else { Inlining::Default };
        let mut attributes =
            FunctionAttributes { is_kernel: specifiers.is_kernel, inlining, ..Default::default() };
        self.add_function_attributes(&mut attributes, specifiers.attributes);
        self.add_function_attributes(&mut attributes, declarator.attributes);
        let key = match attributes.is_overloadable {
            true => {
                SourceFunctionKey::overload(self.db, name, params.iter().map(|param| param.ty.ty))
            }
            false => SourceFunctionKey::plain(name),
        };
        let mut signature = Signature { name, key, params, result, attributes, node };
        self.reconcile(&mut signature, is_definition);
        self.check_kernel_head(&signature, specifiers);
        if signature.attributes.is_kernel && !is_definition {
            signature.params.iter().for_each(|param| self.check_kernel_param(param));
        }

        match self.declared_in_this_scope(name) {
            Some(earlier) if earlier.entity == Entity::Function => {
                self.bind(name, Entity::Function, node)
            }
            _ => self.declare(name, Entity::Function, node),
        }
        self.plain_callees.remove(&name);
        self.prototypes.push(signature.clone());
        self.note_function(&signature);
        if self.names.depth == 0 {
            self.exported.functions.push(signature.clone());
        }
        Some(signature)
    }

    /// Every visible declaration of the function `name`, in source order, with its item.
    pub(super) fn signatures(&self, name: Name) -> impl Iterator<Item = (&Signature, Item<'db>)> {
        let earlier = self.visible.bindings(name).iter().flat_map(|binding| {
            declarations(self.db, binding.item)
                .functions
                .iter()
                .map(|signature| (signature, binding.item))
        });
        let own = self.prototypes.iter().map(|signature| (signature, self.item));
        earlier.chain(own).filter(move |(signature, _)| signature.name == name)
    }

    /// Checks a declaration against earlier ones of the same function, and inherits from them.
    fn reconcile(&mut self, signature: &mut Signature, is_definition: bool) {
        let param_types = |signature: &Signature| -> Vec<Type> {
            signature.params.iter().map(|param| param.ty.ty.by_tag(self.db)).collect()
        };
        let name = signature.name;
        let mut conflict = None;
        for (earlier, item) in self.signatures(name) {
            let (old, new) = (param_types(earlier), param_types(signature));
            let is_overload =
                earlier.attributes.is_overloadable || signature.attributes.is_overloadable;
            let is_broken = old
                .iter()
                .chain(&new)
                .chain([&earlier.result, &signature.result])
                .any(|ty| ty.is_error());
            if is_broken || (is_overload && old != new) {
                continue;
            }
            let item = item.key(self.db);
            let site = (item, earlier.node);
            if old != new || earlier.result.by_tag(self.db) != signature.result.by_tag(self.db) {
                conflict =
                    Some((format!("`{}` was declared with other types", name.text(self.db)), site));
            } else if is_definition && item.kind == ItemKind::Function {
                conflict = Some((format!("`{}` is already defined", name.text(self.db)), site));
            }
            signature.key = earlier.key;
            let (own, inherited) = (&mut signature.attributes, earlier.attributes);
            own.is_kernel |= inherited.is_kernel;
            own.is_overloadable = inherited.is_overloadable;
            own.inlining = own.inlining.max(inherited.inlining);
            own.reqd_work_group_size = own.reqd_work_group_size.or(inherited.reqd_work_group_size);
            own.reqd_sub_group_size = own.reqd_sub_group_size.or(inherited.reqd_sub_group_size);
            own.work_group_size_hint = own.work_group_size_hint.or(inherited.work_group_size_hint);
            own.vec_type_hint = own.vec_type_hint.or(inherited.vec_type_hint);
        }
        if let Some((message, site)) = conflict {
            self.report_conflict(message, signature.node, Some(site));
        }
    }

    fn result_type(&mut self, result: QualType, node: NodeId) -> Type {
        if matches!(
            result.ty.kind(self.db),
            TypeKind::Array { .. } | TypeKind::Image(..) | TypeKind::Sampler
        ) {
            return self
                .invalid_type(format!("a function cannot return `{}`", self.show(result.ty)), node)
                .ty;
        }
        if result.space.is_some() && !result.ty.is_error() {
            self.report(
                Code::AddressSpace,
                "a function's result cannot have an address space",
                node,
            );
        }
        self.check_half(result.ty, node);
        result.ty
    }

    fn parameters(&mut self, parameters: &[TypeNameId]) -> Box<[Param]> {
        let params: Box<[Param]> =
            parameters.iter().map(|&parameter| self.parameter(parameter)).collect();
        match *params {
            [Param { name: None, ty, .. }] if ty.ty == Type::VOID => Box::new([]),
            _ => params,
        }
    }

    pub(super) fn parameter(&mut self, id: TypeNameId) -> Param {
        let declarator = self.ast.declarator_of(id);
        let (name, node) = (declarator.name, declarator.node);
        let mut ty = self.named_type(id);
        if let TypeKind::Array { element, .. } = ty.ty.kind(self.db) {
            let qualifiers = match self.ast[declarator.derivations].last() {
                Some(&Derivation::Array(_, qualifiers)) => qualifiers,
                _ => Qualifiers::default(),
            };
            ty = self.pointer_type(
                QualType { ty: *element, align_log2: None, ..ty },
                qualifiers,
                node,
            );
        }
        if ty.ty.as_function(self.db).is_some() {
            ty = self.pointer_type(ty, Qualifiers::default(), node);
        }
        if ty.space.take().is_some_and(|space| space != AddressSpace::Private) && !ty.ty.is_error()
        {
            let message =
                "a parameter is private; only what it points to can have an address space";
            self.report(Code::AddressSpace, message, node);
        }
        self.check_half(ty.ty, node);
        Param { name, ty, node }
    }

    fn check_kernel_head(&mut self, signature: &Signature, specifiers: &Specifiers) {
        let attributes = signature.attributes;
        let has_kernel_attribute = attributes.reqd_work_group_size.is_some()
            || attributes.reqd_sub_group_size.is_some()
            || attributes.work_group_size_hint.is_some()
            || attributes.vec_type_hint.is_some();
        let message = match attributes.is_kernel {
            _ if signature.name.text(self.db) == "main" => "OpenCL C has no function called `main`",
            false if has_kernel_attribute => {
                "this function has an attribute that is only for kernels"
            }
            false => return,
            true if signature.result != Type::VOID && !signature.result.is_error() => {
                "a kernel must return `void`"
            }
            true if specifiers.storage == Some(Storage::Static) => "a kernel cannot be `static`",
            true => return,
        };
        self.report(Code::InvalidKernel, message, signature.node);
    }

    fn check_kernel_param(&mut self, &Param { ty, node, .. }: &Param) {
        if let Some(reason) = self.why_not_kernel_param(ty, false) {
            self.report(Code::InvalidKernel, format!("a kernel's parameter cannot {reason}"), node);
        }
    }

    fn kernel_param(&mut self, param: &Param, written: TypeNameId) -> KernelParam {
        let Param { ty, node, .. } = *param;
        let name = param.name.unwrap_or(sym::EMPTY);
        self.check_kernel_param(param);
        let pointee = ty.ty.as_pointer(self.db).map(|pointer| pointer.pointee);
        let access = match ty.ty.kind(self.db) {
            TypeKind::Image(_, access) => Some(*access),
            _ => None,
        };
        let space =
            pointee.and_then(|pointee| pointee.space).or(access.map(|_| AddressSpace::Global));
        KernelParam {
            name,
            ty: ty.ty,
            type_name: self.written_type(written, ty.ty),
            space: space.unwrap_or(AddressSpace::Private),
            pointee: pointee
                .map(|pointee| self.complete(pointee.ty))
                .filter(|ty| ty.size(self.db) > 0),
            is_const: pointee.is_some_and(|it| it.is_const)
                || space == Some(AddressSpace::Constant),
            is_volatile: pointee.is_some_and(|it| it.is_volatile),
            is_restrict: ty.is_restrict,
            access,
            node,
        }
    }

    fn written_type(&self, written: TypeNameId, ty: Type) -> String {
        let declaration = &self.ast[written];
        let levels = self.ast[declaration.declarators][0].derivations.len();
        let base = match declaration.specifiers.base {
            BaseType::Primitive(name) | BaseType::Typedef(name) => name.text(self.db).to_owned(),
            BaseType::Tagged(tagged) => {
                let tagged = &self.ast[tagged];
                format!(
                    "{} {}",
                    tagged.kind.spelling(),
                    tagged.tag.unwrap_or(sym::EMPTY).text(self.db)
                )
            }
            _ => {
                let pointee =
                    ty.as_pointer(self.db).filter(|_| levels > 0).map(|pointer| pointer.pointee.ty);
                pointee.unwrap_or(ty).display(self.db).to_string()
            }
        };
        base + &"*".repeat(levels)
    }

    fn why_not_kernel_param(&self, ty: QualType, is_member: bool) -> Option<String> {
        let has_shared_memory = self.options.is_cl2();
        let verb = if is_member { "have a member of" } else { "have" };
        match ty.ty.innermost(self.db).kind(self.db) {
            _ if ty.is_pointer_sized => {
                Some(format!("{verb} a type whose size depends on the device, such as `size_t`"))
            }
            TypeKind::Scalar(Scalar::Bool) | TypeKind::Event => {
                Some(format!("{verb} type `{}`", self.show(ty.ty)))
            }
            TypeKind::Pointer(_) if is_member && !has_shared_memory => {
                Some(format!("{verb} pointer type"))
            }
            TypeKind::Scalar(Scalar::Half) if is_member && !self.pragmas.fp16 => {
                Some(format!("{verb} type `half` without `cl_khr_fp16`"))
            }
            TypeKind::Pointer(pointer) => match pointer.space() {
                AddressSpace::Private | AddressSpace::Generic => {
                    Some("point anywhere but to `global`, `constant` or `local` memory".to_owned())
                }
                _ if pointer.pointee.ty.is_pointer() && !has_shared_memory => {
                    Some("be a pointer to a pointer".to_owned())
                }
                _ => None,
            },
            TypeKind::Record(record) => {
                record.fields.iter().find_map(|field| self.why_not_kernel_param(field.ty, true))
            }
            _ => None,
        }
    }
}
