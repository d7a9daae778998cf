//! Integer polynomials. An index such as `i * n + j` is one until it is delinearised.

use smallvec::{SmallVec, smallvec};

/// A position in [`Scop::variables`](crate::Scop::variables).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Var(pub u32);

/// A product of variables, in order. The empty one is the number one.
pub type Monomial = SmallVec<[Var; 4]>;

/// A flat index into an array of four dimensions has this degree.
const MAX_DEGREE: usize = 4;
/// Multiplying two polynomials multiplies their numbers of terms, so those need a limit. Subscripts
/// have far fewer.
const MAX_TERMS: usize = 24;

/// The operations give `None` on overflow, and for a result that is too long to be of use.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Polynomial {
    /// In order, and with no coefficient zero.
    terms: Vec<(Monomial, i64)>,
}

impl From<Var> for Polynomial {
    fn from(variable: Var) -> Polynomial {
        Polynomial::term(smallvec![variable], 1)
    }
}

impl Polynomial {
    pub fn term(monomial: Monomial, times: i64) -> Polynomial {
        Polynomial { terms: if times == 0 { Vec::new() } else { vec![(monomial, times)] } }
    }

    pub fn constant(value: i64) -> Polynomial {
        Polynomial::term(Monomial::new(), value)
    }

    pub fn from_terms(terms: impl IntoIterator<Item = (Monomial, i64)>) -> Option<Polynomial> {
        let mut sum: Vec<(Monomial, i64)> = Vec::new();
        for (monomial, times) in terms {
            match sum.binary_search_by(|(known, _)| known.cmp(&monomial)) {
                Ok(at) => sum[at].1 = sum[at].1.checked_add(times)?,
                Err(at) => sum.insert(at, (monomial, times)),
            }
        }
        sum.retain(|&(_, times)| times != 0);
        let is_tame = |(monomial, times): &(Monomial, i64)| {
            monomial.len() <= MAX_DEGREE && *times != i64::MIN
        };
        (sum.len() <= MAX_TERMS && sum.iter().all(is_tame)).then_some(Polynomial { terms: sum })
    }

    pub fn terms(&self) -> &[(Monomial, i64)] {
        &self.terms
    }

    pub fn variables(&self) -> impl Iterator<Item = Var> {
        self.terms.iter().flat_map(|(monomial, _)| monomial.iter().copied())
    }

    pub fn coefficient(&self, monomial: &[Var]) -> i64 {
        self.terms.iter().find(|(known, _)| **known == *monomial).map_or(0, |&(_, times)| times)
    }

    pub fn as_constant(&self) -> Option<i64> {
        self.variables().next().is_none().then(|| self.coefficient(&[]))
    }

    /// `self + other * times`
    pub fn plus(&self, other: &Polynomial, times: i64) -> Option<Polynomial> {
        let scaled =
            other.terms.iter().map(|(it, own)| Some((it.clone(), own.checked_mul(times)?)));
        let scaled: Vec<_> = scaled.collect::<Option<_>>()?;
        Polynomial::from_terms(self.terms.iter().cloned().chain(scaled))
    }

    pub fn shifted(&self, by: i64) -> Option<Polynomial> {
        self.plus(&Polynomial::constant(by), 1)
    }

    pub fn scaled(&self, times: i64) -> Option<Polynomial> {
        Polynomial::default().plus(self, times)
    }

    pub fn times(&self, other: &Polynomial) -> Option<Polynomial> {
        let mut terms = Vec::new();
        for (left, a) in &self.terms {
            for (right, b) in &other.terms {
                let mut monomial: Monomial = left.iter().chain(right).copied().collect();
                monomial.sort();
                terms.push((monomial, a.checked_mul(*b)?));
            }
        }
        Polynomial::from_terms(terms)
    }

    /// `None` unless `divisor` divides every coefficient.
    pub fn divided(&self, divisor: i64) -> Option<Polynomial> {
        let terms = self.terms.iter().map(|(monomial, times)| {
            (times.checked_rem(divisor)? == 0).then(|| (monomial.clone(), times / divisor))
        });
        Some(Polynomial { terms: terms.collect::<Option<_>>()? })
    }

    pub fn evaluate(&self, value_of: &dyn Fn(Var) -> Option<i64>) -> Option<i64> {
        self.terms.iter().try_fold(0i64, |sum, (monomial, times)| {
            let product = |so_far: i64, &variable: &Var| so_far.checked_mul(value_of(variable)?);
            sum.checked_add(monomial.iter().try_fold(*times, product)?)
        })
    }
}
