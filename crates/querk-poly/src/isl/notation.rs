//! Names, expressions and constraints.

use std::cell::Cell;

use querk_analysis::{FunctionFacts, Names};
use querk_ir::{Function, Value, index_of};

use crate::sets::Fuel;
use crate::system::within;
use crate::{Constraint, Domain, ModelVariable, Polynomial, Scop, Side, Statement, System, Var};

/// For dropping the constraints that others imply. Without it they are printed too.
const TIDYING_FUEL: Fuel = Fuel(200_000);

pub struct IslPrinter<'a> {
    pub(super) function: &'a Function,
    pub(super) facts: &'a FunctionFacts,
    pub(super) scop: &'a Scop,
    pub(super) names: &'a Names<'a>,
    /// The name of each variable that is not computed from others.
    leaves: Vec<String>,
    /// Of those that some statement mentions.
    ids: Vec<Var>,
    parameters: Vec<Var>,
    fuel: Cell<Fuel>,
}

/// Such as `4p - i0 + 1`.
pub(crate) fn sum(terms: impl Iterator<Item = (String, i64)>, constant: i64) -> String {
    let mut terms: Vec<_> = terms.collect();
    terms.sort_by_key(|&(_, times)| times < 0);
    if constant != 0 || terms.is_empty() {
        terms.push((String::new(), constant));
    }
    let mut text = String::new();
    for (name, times) in terms {
        text += match (text.is_empty(), times < 0) {
            (true, true) => "-",
            (true, false) => "",
            (false, true) => " - ",
            (false, false) => " + ",
        };
        if times.unsigned_abs() != 1 || name.is_empty() {
            text += &times.unsigned_abs().to_string();
        }
        text += &name;
    }
    text
}

impl<'a> IslPrinter<'a> {
    pub fn new(
        function: &'a Function,
        facts: &'a FunctionFacts,
        scop: &'a Scop,
        names: &'a Names<'a>,
    ) -> IslPrinter<'a> {
        let domains = scop.statements.iter().flat_map(|it| it.domain.expressions());
        let subscripts = scop.accesses().flat_map(|(_, access)| &access.subscripts);
        let extents = scop.arrays.iter().flat_map(|array| array.extents.iter().flatten().copied());
        let shown = domains.chain(subscripts.filter(|it| scop.is_affine(it)));
        let mut shown: Vec<Var> = shown.flat_map(Polynomial::variables).chain(extents).collect();
        shown.sort();
        shown.dedup();
        let (mut leaves, mut ids, mut parameters) = (Vec::<String>::new(), Vec::new(), Vec::new());
        for (at, variable) in scop.variables.iter().enumerate() {
            let is_shown = shown.iter().any(|&it| scop.depends(it, &|leaf| leaf == variable));
            let name = match variable {
                ModelVariable::Iteration(construct) => {
                    let outer = facts.tree.ancestors(*construct).filter(|&it| it >= scop.items[0]);
                    Some(format!("i{}", outer.filter(|&it| facts.loops.get(it).is_some()).count()))
                }
                ModelVariable::WorkItem(fact, lane) => Some(format!("{}{lane}", fact.name())),
                ModelVariable::Parameter(value, _) => names.known(function, *value).map(|name| {
                    let is_taken = leaves.contains(&identifier(&name)) || is_dimension(&name);
                    if is_taken { format!("{}_{at}", identifier(&name)) } else { identifier(&name) }
                }),
                _ => None,
            };
            leaves.push(name.unwrap_or_else(|| format!("p_{}", parameters.len())));
            if is_shown && !variable.changes() {
                if variable.is_id() { &mut ids } else { &mut parameters }.push(Var(at as u32));
            }
        }
        ids.sort_by_key(|id| &leaves[id.0 as usize]);
        let fuel = Cell::new(TIDYING_FUEL);
        IslPrinter { function, facts, scop, names, leaves, ids, parameters, fuel }
    }

    /// Of an array's base or a scalar.
    pub fn name(&self, value: Value) -> String {
        let known = self.names.known(self.function, value);
        known.map_or_else(|| format!("v{}", index_of(value)), |name| identifier(&name))
    }

    fn variable(&self, variable: Var) -> String {
        let pair = |name, a, b| format!("{name}({}, {})", self.expression(a), self.expression(b));
        match self.scop.variable(variable) {
            ModelVariable::Floor(inner, by) => format!("floor(({})/{by})", self.expression(inner)),
            ModelVariable::Min(a, b) => pair("min", a, b),
            ModelVariable::Max(a, b) => pair("max", a, b),
            ModelVariable::Sum(inner) => format!("({})", self.expression(inner)),
            _ => self.leaves[variable.0 as usize].clone(),
        }
    }

    pub(super) fn product(&self, monomial: &[Var]) -> String {
        monomial.iter().map(|&it| self.variable(it)).collect::<Vec<_>>().join(" * ")
    }

    /// Parameters come first, then ids, then loops from the outermost.
    fn rank(&self, monomial: &[Var]) -> (bool, bool, bool, Var) {
        let (variable, scop) = (monomial[0], self.scop);
        let is_counter = matches!(scop.variable(variable), ModelVariable::Iteration(_));
        let changes = scop.depends(variable, &ModelVariable::changes);
        (is_counter, changes, scop.depends(variable, &ModelVariable::is_id), variable)
    }

    pub fn expression(&self, expression: &Polynomial) -> String {
        let mut terms: Vec<_> = expression.terms().iter().filter(|it| !it.0.is_empty()).collect();
        terms.sort_by_key(|(monomial, _)| self.rank(monomial));
        let terms = terms.iter().map(|(monomial, times)| (self.product(monomial), *times));
        sum(terms, expression.coefficient(&[]))
    }

    pub(super) fn dimensions(&self, statement: &Statement) -> Vec<String> {
        let counters = (0..statement.loops.len()).map(|depth| format!("i{depth}"));
        self.ids.iter().map(|&id| self.variable(id)).chain(counters).collect()
    }

    pub(super) fn braced(&self, text: &str) -> String {
        let parameters: Vec<_> = self.parameters.iter().map(|&it| self.variable(it)).collect();
        match parameters.is_empty() {
            true => format!("{{ {text} }}"),
            false => format!("[{}] -> {{ {text} }}", parameters.join(", ")),
        }
    }

    pub(super) fn context(&self) -> String {
        let mut known = Vec::new();
        for &parameter in &self.parameters {
            if let ModelVariable::Parameter(_, range) = self.scop.variable(parameter) {
                known.extend(within(&parameter.into(), *range).cases.into_iter().flatten());
            }
        }
        self.braced(format!(": {}", self.conjunction(&known)).trim_end())
    }

    /// ` : 0 <= i0 < n`, or nothing.
    pub fn constraints(&self, domain: &Domain) -> String {
        let signs =
            self.ids.iter().map(|&id| Constraint { expression: id.into(), is_equality: false });
        let cases: Vec<String> = (domain.cases.iter().filter_map(|case| self.tidied(case)))
            .map(|case| self.conjunction(&signs.clone().chain(case).collect::<Vec<_>>()))
            .collect();
        match &cases[..] {
            [] => " : false".to_owned(),
            _ if cases.iter().any(String::is_empty) => String::new(),
            [only] => format!(" : {only}"),
            _ => format!(" : ({})", cases.join(") or (")),
        }
    }

    fn is_empty(&self, case: Vec<Constraint>, further: &Domain) -> bool {
        let mut system = System::new(self.scop, &|_| false);
        system.require(Side::First, &Domain { cases: vec![case], is_exact: true });
        system.require(Side::First, further);
        let mut fuel = self.fuel.get();
        let is_empty = system.is_empty(&mut fuel);
        self.fuel.set(fuel);
        is_empty
    }

    /// Without what the rest implies; `None` if it has no points.
    fn tidied(&self, case: &[Constraint]) -> Option<Vec<Constraint>> {
        if self.is_empty(case.to_vec(), &Domain::constant(true)) {
            return None;
        }
        let mut kept = case.to_vec();
        for at in (0..kept.len()).rev().filter(|&at| !case[at].is_equality) {
            let mut others = kept.clone();
            let broken = Domain::ordered(&others.remove(at).expression, 1, &Polynomial::default());
            if self.is_empty(others.clone(), &broken) {
                kept = others;
            }
        }
        Some(kept)
    }

    /// Solves each constraint for its innermost term, and joins the two bounds of a term.
    fn conjunction(&self, case: &[Constraint]) -> String {
        let mut chains: Vec<Chain> = Vec::new();
        for Constraint { expression, is_equality } in case {
            let terms = expression.terms().iter().filter(|(monomial, _)| !monomial.is_empty());
            let Some((monomial, times)) = terms.max_by_key(|it| self.rank(&it.0)) else { continue };
            let term = sum([(self.product(monomial), times.abs())].into_iter(), 0);
            let others = expression.terms().iter().filter(|(other, _)| other != monomial);
            let bound =
                Polynomial::from_terms(others.map(|(it, own)| (it.clone(), -own * times.signum())));
            let bound = bound.expect("a part of a polynomial is one");
            let is_strict =
                bound.as_constant().is_none() && bound.coefficient(&[]) == times.signum();
            let (relation, bound) = match bound.shifted(-times.signum()) {
                _ if *is_equality => ("=", bound),
                Some(beyond) if is_strict => ("<", beyond),
                _ => ("<=", bound),
            };
            let side = usize::from(*times < 0 || *is_equality);
            let has_room = |chain: &Chain| chain.term == term && chain.bounds[side].is_none();
            let at =
                chains.iter().position(|it| has_room(it) && !is_equality).unwrap_or_else(|| {
                    chains.push(Chain { term: term.clone(), bounds: [None, None] });
                    chains.len() - 1
                });
            chains[at].bounds[side] = Some((relation, self.expression(&bound)));
        }
        chains.iter().map(Chain::text).collect::<Vec<_>>().join(" and ")
    }
}

/// A term with its lower and its upper bound.
struct Chain {
    term: String,
    bounds: [Option<(&'static str, String)>; 2],
}

impl Chain {
    fn text(&self) -> String {
        let term = &self.term;
        match &self.bounds {
            [Some((below, low)), Some((above, high))] => {
                format!("{low} {below} {term} {above} {high}")
            }
            [Some((below, low)), None] => format!("{term} {} {low}", below.replace('<', ">")),
            [None, Some((above, high))] => format!("{term} {above} {high}"),
            [None, None] => term.clone(),
        }
    }
}

fn identifier(name: &str) -> String {
    let name = name.replace(|c: char| !c.is_alphanumeric(), "_");
    if name.starts_with(|c: char| c.is_ascii_digit()) { format!("v{name}") } else { name }
}

/// Whether the name is of the kind that counters and free subscripts have.
fn is_dimension(name: &str) -> bool {
    name.strip_prefix(['i', 'o']).is_some_and(|rest| rest.parse::<u32>().is_ok())
}
