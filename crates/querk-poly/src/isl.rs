//! Static control parts as text, in isl's notation and in the manner of Polly's reports.

mod notation;

use std::fmt::Write;

use querk_analysis::{FunctionFacts, Names};
use querk_ir::{Function, Op, Value};

pub use self::notation::IslPrinter;
pub(crate) use self::notation::sum;
use crate::sets::Fuel;
use crate::{
    ArrayAccess, Conflicts, Dependence, Rejection, Scop, Scops, Statement, SubscriptBounds, Trust,
};

/// For listing the dependences of one part. There is a question for each pair of accesses, and the
/// editor waits for the answers.
const DEPENDENCE_FUEL: Fuel = Fuel(200_000);

/// What `--emit scops` prints for one function.
pub fn scops_text(
    function: &Function,
    facts: &FunctionFacts,
    scops: &Scops,
    names: &Names<'_>,
) -> String {
    let mut text = format!("Function: {}\n", function.name());
    for Rejection { construct, reason, at } in &scops.rejections {
        let cause = (names.place)(*at).filter(|_| at != construct);
        let cause = cause.map(|place| format!(" (see {place})")).unwrap_or_default();
        _ = writeln!(text, "Loop{} is left out: {reason}{cause}", names.at(*construct));
    }
    for scop in &scops.scops {
        for line in IslPrinter::new(function, facts, scop, names).report() {
            _ = writeln!(text, "{line}");
        }
    }
    text
}

fn section(title: &str, lines: impl IntoIterator<Item = String>) -> Vec<String> {
    let inner = lines.into_iter().map(|line| format!("    {line}"));
    [format!("{title} {{")].into_iter().chain(inner).chain(["}".to_owned()]).collect()
}

fn entry(title: String, relation: String) -> [String; 2] {
    [format!("    {title}"), format!("        {relation};")]
}

impl IslPrinter<'_> {
    fn report(&self) -> Vec<String> {
        let scop: &Scop = self.scop;
        let first = scop.statements.first().map_or(scop.items[0], |it| it.values[0]);
        let mut lines = vec![format!("Context: {}", self.context())];
        if scop.assumes_no_wrap {
            lines.push("Assumes: no index or counter wraps, or sets the sign bit".to_owned());
        }
        if scop.accesses().any(|(_, access)| access.layout == SubscriptBounds::Assumed) {
            lines.push("Assumes: inner subscripts stay within their extents".to_owned());
        }
        lines.extend(section("Arrays", (0..scop.arrays.len()).map(|at| self.declaration(at))));
        let statements = scop.statements.iter().enumerate();
        lines.extend(section("Statements", statements.flat_map(|(at, it)| self.statement(at, it))));
        let (function, facts) = (self.function, self.facts);
        let conflicts = Conflicts { function, facts, scop, trust: Trust::Assumptions };
        lines.extend(match conflicts.dependences(&mut { DEPENDENCE_FUEL }) {
            Some(found) => section("Dependences", found.iter().map(|it| self.dependence(it))),
            None => vec!["Dependences: too many to list".to_owned()],
        });
        section(&format!("SCoP{}", self.names.at(first)), lines)
    }

    fn declaration(&self, array: usize) -> String {
        let array = &self.scop.arrays[array];
        let extents: String =
            array.extents.iter().map(|it| format!("[{}]", self.product(it))).collect();
        format!("MemRef_{}[*]{extents}; // Element size {}", self.name(array.base), array.element)
    }

    fn statement(&self, at: usize, statement: &Statement) -> Vec<String> {
        let last = statement.values[statement.values.len() - 1];
        let kind = match self.function.op(last) {
            Op::Barrier(_) | Op::SubGroupBarrier(_) => " [Barrier]",
            Op::Fence(_) => " [Fence]",
            Op::Atomic(..) => " [Atomic]",
            Op::Image(_) => " [Image]",
            _ => "",
        };
        let place = statement.accesses.last().map_or(last, |access| access.value);
        let mut lines = vec![format!("Stmt{at}{}{kind}", self.names.at(place))];
        let instance = format!("Stmt{at}[{}]", self.dimensions(statement).join(", "));
        let exactness = if statement.domain.is_exact { "" } else { " [Over-approximated]" };
        let domain = format!("{instance}{}", self.constraints(&statement.domain));
        lines.extend(entry(format!("Domain :={exactness}"), self.braced(&domain)));
        let schedule = format!("{instance} -> [{}]", self.schedule(statement).join(", "));
        lines.extend(entry("Schedule :=".to_owned(), self.braced(&schedule)));
        let mut access =
            |is_write, is_exact, reduction: Option<&str>, is_scalar: bool, to: String| {
                let kind = match (is_write, is_exact) {
                    (false, _) => "ReadAccess",
                    (true, true) => "MustWriteAccess",
                    (true, false) => "MayWriteAccess",
                };
                let (reduction, scalar) = (reduction.unwrap_or("NONE"), u8::from(is_scalar));
                let title = format!("{kind} := [Reduction Type: {reduction}] [Scalar: {scalar}]");
                lines.extend(entry(title, self.braced(&format!("{instance} -> MemRef_{to}"))));
            };
        for it in &statement.accesses {
            let is_exact = statement.domain.is_exact && self.is_exact(it);
            access(it.is_write, is_exact, it.reduction, false, self.target(it));
        }
        for it in &statement.scalars {
            let target = format!("{}[]", self.name(it.scalar));
            access(it.is_write, statement.domain.is_exact, it.reduction, true, target);
        }
        lines
    }

    pub fn is_exact(&self, access: &ArrayAccess) -> bool {
        access.subscripts.iter().all(|subscript| self.scop.is_affine(subscript))
    }

    /// The elements that an access touches, such as `a[i0, j]`. An `o` stands for any subscript.
    pub fn target(&self, access: &ArrayAccess) -> String {
        let array = &self.scop.arrays[access.array];
        let name = self.name(array.base);
        let last = access.subscripts[0].shifted(access.size / array.element - 1);
        if let Some(last) = last.filter(|_| access.size > array.element && self.is_exact(access)) {
            let [first, last] = [&access.subscripts[0], &last].map(|it| self.expression(it));
            return format!("{name}[o0] : {first} <= o0 <= {last}");
        }
        let subscripts = access.subscripts.iter().enumerate().map(|(at, subscript)| {
            if self.scop.is_affine(subscript) {
                self.expression(subscript)
            } else {
                format!("o{at}")
            }
        });
        format!("{name}[{}]", subscripts.collect::<Vec<_>>().join(", "))
    }

    fn schedule(&self, statement: &Statement) -> Vec<String> {
        let depth = self.scop.statements.iter().map(|it| it.loops.len()).max().unwrap_or(0);
        let time = (0..=2 * depth).map(|at| match at % 2 {
            0 => statement.ranks.get(at / 2).unwrap_or(&0).to_string(),
            _ if at / 2 < statement.loops.len() => format!("i{}", at / 2),
            _ => "0".to_owned(),
        });
        time.collect()
    }

    pub fn dependence(&self, dependence: &Dependence) -> String {
        let Dependence { kind, source, sink, objects, carrier, distance } = dependence;
        let [first, second] = objects.map(|object: Value| self.name(object));
        let place = match objects[0] == objects[1] {
            true => format!("on MemRef_{first}"),
            false => format!("if MemRef_{first} aliases MemRef_{second}"),
        };
        let carrier = carrier.map(|depth| format!(", carried by i{depth}")).unwrap_or_default();
        let distance = distance.map(|it| format!(" at distance {it}")).unwrap_or_default();
        format!("{}: Stmt{source} -> Stmt{sink} {place}{carrier}{distance}", kind.name())
    }
}
