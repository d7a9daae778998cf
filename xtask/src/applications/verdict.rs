//! How a driver's outcomes are judged beside PoCL's.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

#[derive(Clone, Serialize, Deserialize)]
pub(super) enum Outcome {
    Pass,
    Skip(String),
    Fail(String),
}

/// By the name of each test.
pub(super) type Outcomes = BTreeMap<String, Outcome>;

#[derive(Clone, Copy)]
pub(super) enum Rule {
    /// Every test passes, unless PoCL skips it too.
    Every,
    /// What passes on PoCL passes, or skips.
    WherePoclPasses,
    /// As many tests pass as on PoCL.
    AsOftenAsPocl,
}

impl Rule {
    pub(super) fn is_met(self, actual: &Outcomes, pocl: &Outcomes) -> bool {
        use Outcome::{Pass, Skip};
        let mut pairs = pocl.iter().map(|(name, theirs)| (actual.get(name), theirs));
        match self {
            Rule::Every => {
                pairs.all(|pair| matches!(pair, (Some(Pass), _) | (Some(Skip(_)), Skip(_))))
            }
            Rule::WherePoclPasses => pairs.all(|(ours, theirs)| {
                matches!(ours, Some(Pass | Skip(_))) || !matches!(theirs, Pass)
            }),
            Rule::AsOftenAsPocl => passes(actual) >= passes(pocl),
        }
    }
}

pub(super) fn passes(outcomes: &Outcomes) -> usize {
    outcomes.values().filter(|it| matches!(it, Outcome::Pass)).count()
}

pub(super) fn counts(outcomes: &Outcomes) -> String {
    let skips = outcomes.values().filter(|it| matches!(it, Outcome::Skip(_))).count();
    let passes = passes(outcomes);
    format!("{passes} pass, {skips} skip, {} fail", outcomes.len() - passes - skips)
}

/// A line for each test that fails, was not run, or skips where PoCL does not.
pub(super) fn differences(actual: &Outcomes, pocl: &Outcomes) -> Vec<String> {
    let describe = |(name, theirs): (&String, &Outcome)| {
        let ours = match (actual.get(name), theirs) {
            (Some(Outcome::Pass), _) | (Some(Outcome::Skip(_)), Outcome::Skip(_)) => return None,
            (Some(Outcome::Skip(reason)), _) => format!("skip {name}: {reason}"),
            (Some(Outcome::Fail(reason)), _) => format!("fail {name}: {reason}"),
            (None, _) => format!("missing {name}"),
        };
        Some(match theirs {
            Outcome::Pass => ours,
            Outcome::Skip(_) => ours + " (PoCL skips it)",
            Outcome::Fail(_) => ours + " (PoCL fails it)",
        })
    };
    pocl.iter().filter_map(describe).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A letter for each test: `p` passes, `s` skips and `f` fails.
    fn outcomes(letters: &str) -> Outcomes {
        let outcome = |letter| match letter {
            'p' => Outcome::Pass,
            's' => Outcome::Skip("why".to_owned()),
            _ => Outcome::Fail("why".to_owned()),
        };
        letters.char_indices().map(|(at, letter)| (at.to_string(), outcome(letter))).collect()
    }

    #[test]
    fn each_rule_forgives_only_what_it_should() {
        let rules = [Rule::Every, Rule::WherePoclPasses, Rule::AsOftenAsPocl];
        let met = |ours, pocl| rules.map(|it| it.is_met(&outcomes(ours), &outcomes(pocl)));
        assert_eq!(met("psp", "psf"), [true, true, true]);
        assert_eq!(met("pf", "pf"), [false, true, true]);
        assert_eq!(met("ps", "pp"), [false, true, false]);
        assert_eq!(met("fp", "pf"), [false, false, true]);
        assert_eq!(met("p", "pp"), [false, false, false]);
    }

    #[test]
    fn what_differs_is_named() {
        let lines = differences(&outcomes("pssf"), &outcomes("fspfp"));
        assert_eq!(lines, ["skip 2: why", "fail 3: why (PoCL fails it)", "missing 4"]);
    }
}
