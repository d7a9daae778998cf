//! A typed body as text. Loads are left out, and a conversion is written as `type(value)`.

use querk_base::Db;
use querk_sema::tree::{
    CallTarget, ExprId, ExprKind, Init, Lanes, LocalId, PlaceId, PlaceKind, Stmt, StmtKind,
};
use querk_sema::{Body, List, Scalar};

pub(crate) fn print(db: &dyn Db, body: &Body) -> String {
    let flag = if body.is_unstructured { " (unstructured)" } else { "" };
    format!("{}{flag}\n{}", body.item.text(db), Printer { db, body }.statements(body.statements, 1))
}

struct Printer<'a> {
    db: &'a dyn Db,
    body: &'a Body,
}

fn lanes(lanes: Lanes) -> String {
    lanes.iter().map(|lane| format!("{lane:x}")).collect()
}

impl Printer<'_> {
    fn statements(&self, list: List<Stmt>, depth: usize) -> String {
        self.body[list].iter().map(|statement| self.statement(statement.kind, depth)).collect()
    }

    fn statement(&self, kind: StmtKind, depth: usize) -> String {
        let line = |text: String| format!("{}{text}\n", "  ".repeat(depth));
        let nest = |text: String, body| line(text) + &self.statements(body, depth + 1);
        let optional = |expr: Option<ExprId>| expr.map_or("-".to_owned(), |expr| self.expr(expr));
        match kind {
            StmtKind::Expr(expr) => line(self.expr(expr)),
            StmtKind::Declare { local, init } => {
                let facts = self.body[local];
                let taken = if facts.is_address_taken { " addressed" } else { "" };
                let init = init.map(|init| format!(" = {}", self.init(init))).unwrap_or_default();
                line(format!(
                    "{}{taken} {} {}{init}",
                    facts.space.spelling(),
                    facts.ty.display(self.db),
                    self.local(local)
                ))
            }
            StmtKind::If { arms, otherwise } => {
                let arms = self.body[arms]
                    .iter()
                    .map(|arm| nest(format!("arm {}", self.expr(arm.condition)), arm.body));
                arms.collect::<String>() + &nest("otherwise".to_owned(), otherwise)
            }
            StmtKind::Loop { condition, is_do_while, body, step, unroll } => {
                let keyword = if is_do_while { "do" } else { "loop" };
                nest(
                    format!("{keyword} {}; {}; {unroll:?}", optional(condition), optional(step)),
                    body,
                )
            }
            StmtKind::Switch { value, cases, default, body } => {
                let cases: Vec<_> =
                    self.body[cases].iter().map(|case| (case.value, case.label.0)).collect();
                nest(format!("switch {} {cases:?} {default:?}", self.expr(value)), body)
            }
            StmtKind::Return(value) => line(format!("return {}", optional(value))),
            other => line(format!("{other:?}")),
        }
    }

    fn local(&self, id: LocalId) -> String {
        self.body[id]
            .name
            .map_or(format!("t{}", id.into_raw().into_u32()), |name| name.text(self.db).to_owned())
    }

    fn init(&self, init: Init) -> String {
        let values = self.body[init.values]
            .iter()
            .map(|it| format!("{}: {}", it.offset, self.expr(it.value)));
        let zero = init.zero_fill.then(|| "zero".to_owned());
        format!("{{{}}}", zero.into_iter().chain(values).collect::<Vec<_>>().join(", "))
    }

    fn place(&self, id: PlaceId) -> String {
        let place = self.body[id];
        let text = match place.kind {
            PlaceKind::Local(local) => self.local(local),
            PlaceKind::Static(key) => format!("@{}", key.text(self.db)),
            PlaceKind::Deref(pointer) => format!("*{}", self.expr(pointer)),
            PlaceKind::Index { pointer, index } => {
                format!("({})[{}]", self.expr(pointer), self.expr(index))
            }
            PlaceKind::Field { base, offset } | PlaceKind::BitField { base, offset, .. } => {
                format!("{}.+{offset}", self.place(base))
            }
            PlaceKind::Lanes { base, lanes: it } => format!("{}.s{}", self.place(base), lanes(it)),
            PlaceKind::DynamicLane { base, index } => {
                format!("{}.s[{}]", self.place(base), self.expr(index))
            }
            PlaceKind::Temporary { local, init } => self.local(local) + &self.init(init),
        };
        if u32::from(place.align) < place.ty.align(self.db) {
            format!("{text}/align{}", place.align)
        } else {
            text
        }
    }

    fn list(&self, exprs: &[ExprId]) -> String {
        exprs.iter().map(|&expr| self.expr(expr)).collect::<Vec<_>>().join(", ")
    }

    fn expr(&self, id: ExprId) -> String {
        let ty = self.body[id].ty;
        let call = |name: String, operands: &[ExprId]| format!("{name}({})", self.list(operands));
        match self.body[id].kind {
            ExprKind::Constant(bits) => match ty.as_scalar() {
                Some(Scalar::Int) => (bits as i32).to_string(),
                Some(Scalar::Float) => format!("{:?}f", f32::from_bits(bits as u32)),
                Some(Scalar::Double) => format!("{:?}", f64::from_bits(bits)),
                _ => format!("{bits}:{}", ty.display(self.db)),
            },
            ExprKind::Load(place) => self.place(place),
            ExprKind::AddressOf(place) => format!("&{}", self.place(place)),
            ExprKind::Convert(value) => call(ty.display(self.db).to_string(), &[value]),
            ExprKind::Bitcast(value) => call(format!("bitcast<{}>", ty.display(self.db)), &[value]),
            ExprKind::Splat(value) => call(format!("splat<{}>", ty.display(self.db)), &[value]),
            ExprKind::Vector(parts) => {
                call(format!("vector<{}>", ty.display(self.db)), &self.body[parts])
            }
            ExprKind::Swizzle(value, it) => call(format!("swizzle<{}>", lanes(it)), &[value]),
            ExprKind::Unary(op, value) => call(format!("{op:?}"), &[value]),
            ExprKind::Binary(op, left, right) => call(format!("{op:?}"), &[left, right]),
            ExprKind::Compare(op, left, right) => {
                call(format!("{op:?}<{}>", ty.display(self.db)), &[left, right])
            }
            ExprKind::Logical(op, left, right) => call(format!("Logical{op:?}"), &[left, right]),
            ExprKind::Conditional { condition, then, otherwise } => {
                call("if".into(), &[condition, then, otherwise])
            }
            ExprKind::Select { mask, then, otherwise } => {
                call("select".into(), &[mask, then, otherwise])
            }
            ExprKind::PointerAdd { pointer, index, stride } => {
                call(format!("offset<{stride}>"), &[pointer, index])
            }
            ExprKind::PointerDiff { left, right, stride } => {
                call(format!("distance<{stride}>"), &[left, right])
            }
            ExprKind::Assign { place, value } => {
                format!("{} = {}", self.place(place), self.expr(value))
            }
            ExprKind::Update { place, op, operand, yields_old } => {
                let old = if yields_old { "old " } else { "" };
                format!("{old}{} {op:?}= {}", self.place(place), self.expr(operand))
            }
            ExprKind::UpdatePointer { place, index, stride, yields_old } => {
                let old = if yields_old { "old " } else { "" };
                format!("{old}{} offset<{stride}>= {}", self.place(place), self.expr(index))
            }
            ExprKind::Call { callee, arguments } => match self.body[callee].target {
                CallTarget::User(key) => {
                    call(format!("`{}`", key.text(self.db)), &self.body[arguments])
                }
                CallTarget::Builtin(name) => call(
                    format!("{}<{}>", name.text(self.db), ty.display(self.db)),
                    &self.body[arguments],
                ),
            },
            ExprKind::Sequence { statements, value } => {
                format!(
                    "{{ {}{} }}",
                    self.statements(statements, 0).replace('\n', "; "),
                    self.expr(value)
                )
            }
            other @ (ExprKind::Missing | ExprKind::Void) => format!("{other:?}"),
        }
    }
}
