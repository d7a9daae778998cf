//! Recovers dimensions from flat offsets: `a[i * n + j]` is `a[i][j]` in rows of `n`.

use crate::sets::Fuel;
use crate::{
    Domain, ModelVariable, Monomial, Polynomial, Scop, Side, SubscriptBounds, System, Var,
};

pub(super) fn delinearize(scop: &mut Scop, fuel: &mut Fuel) {
    let shapes: Vec<_> =
        (0..scop.arrays.len()).map(|array| (element(scop, array), strides(scop, array))).collect();
    let mut results = Vec::new();
    for (statement, access) in scop.accesses() {
        let (element, strides) = &shapes[access.array];
        let index = access.offset.divided(*element).expect("the element divides every offset");
        let split = split(&index, strides).expect("the innermost stride divides every term");
        results.push(normalized(scop, &statement.domain, split, &extents(strides), fuel));
    }
    let accesses = scop.statements.iter_mut().flat_map(|statement| &mut statement.accesses);
    for (access, (subscripts, layout)) in accesses.zip(results) {
        (access.subscripts, access.layout) = (subscripts, layout);
    }
    for (array, (element, strides)) in scop.arrays.iter_mut().zip(shapes) {
        (array.element, array.extents) = (element, extents(&strides));
    }
}

/// The largest unit in which every access to the array can be counted.
fn element(scop: &Scop, array: usize) -> i64 {
    let accesses = || scop.accesses().map(|(_, access)| access).filter(|it| it.array == array);
    let smallest = accesses().map(|access| access.size).min().unwrap_or(1).max(1);
    let divides = |&unit: &i64| {
        accesses().all(|access| access.size % unit == 0 && access.offset.divided(unit).is_some())
    };
    [smallest, 16, 8, 4, 2].into_iter().find(divides).unwrap_or(1)
}

/// `None` unless `divisor` divides `monomial`.
fn quotient(monomial: &Monomial, divisor: &Monomial) -> Option<Monomial> {
    let mut rest = monomial.clone();
    for factor in divisor {
        rest.remove(rest.iter().position(|it| it == factor)?);
    }
    Some(rest)
}

/// The stride of each dimension, from the outermost to the innermost, whose stride is one.
fn strides(scop: &Scop, array: usize) -> Vec<Monomial> {
    let accesses = || scop.accesses().map(|(_, access)| access).filter(|it| it.array == array);
    let is_fixed = |variable: &Var| !scop.depends(*variable, &ModelVariable::varies);
    let mut strides = vec![Monomial::new()];
    for (monomial, _) in accesses().flat_map(|access| access.offset.terms()) {
        let stride: Monomial = monomial.iter().copied().filter(is_fixed).collect();
        if stride.len() + 1 == monomial.len() && !strides.contains(&stride) {
            strides.push(stride);
        }
    }
    strides.sort_by_key(|stride| std::cmp::Reverse(stride.len()));
    let is_chain = strides.windows(2).all(|pair| quotient(&pair[0], &pair[1]).is_some());
    let element = element(scop, array);
    let are_elements = accesses().all(|access| access.size == element);
    if is_chain && are_elements { strides } else { vec![Monomial::new()] }
}

fn extents(strides: &[Monomial]) -> Vec<Monomial> {
    strides.windows(2).filter_map(|pair| quotient(&pair[0], &pair[1])).collect()
}

/// Gives each term to the outermost dimension whose stride divides it.
fn split(index: &Polynomial, strides: &[Monomial]) -> Option<Vec<Polynomial>> {
    let mut terms = vec![Vec::new(); strides.len()];
    for (monomial, times) in index.terms() {
        let fits = |(at, stride)| Some((at, quotient(monomial, stride)?));
        let (dimension, rest) = strides.iter().enumerate().find_map(fits)?;
        terms[dimension].push((rest, *times));
    }
    terms.into_iter().map(Polynomial::from_terms).collect()
}

/// `a[i + 1][-1 - j]` is better written `a[i][n - 1 - j]`, which stays within its row.
fn normalized(
    scop: &Scop,
    domain: &Domain,
    mut subscripts: Vec<Polynomial>,
    extents: &[Monomial],
    fuel: &mut Fuel,
) -> (Vec<Polynomial>, SubscriptBounds) {
    let mut layout = SubscriptBounds::Proven;
    for (outer, extent) in extents.iter().enumerate().rev() {
        let extent = Polynomial::term(extent.clone(), 1);
        let within_row = [0, 1].into_iter().find_map(|borrowed| {
            let inner = subscripts[outer + 1].plus(&extent, borrowed)?;
            let outside = Domain::ordered(&inner, 1, &Polynomial::default())
                .or(&Domain::ordered(&extent, 0, &inner))?;
            let mut system = System::new(scop, &|_| false);
            system.require(Side::First, domain);
            system.require(Side::First, &outside);
            system.is_empty(fuel).then_some((subscripts[outer].shifted(-borrowed)?, inner))
        });
        match within_row {
            Some(pair) => (subscripts[outer], subscripts[outer + 1]) = pair,
            None => layout = SubscriptBounds::Assumed,
        }
    }
    (subscripts, layout)
}
