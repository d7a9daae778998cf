//! What `--strict` says of a kernel: what has been proven and on what terms, or what stood in the way.

use querk_base::{Code, Diagnostic};
use querk_lint::{Doubt, Finding, Premise, Proof};

use super::phrases::{Terms, listed};
use super::wording::Wording;

impl<'db> Wording<'db> {
    /// Whether the kernel is proven race-free, and then each thing that is undecided.
    pub(super) fn verdict(
        &self,
        findings: &[Finding],
        proof: impl FnOnce() -> &'db Proof,
    ) -> Vec<Diagnostic> {
        let of_kernel = |code, text: String| {
            Diagnostic::new(code, format!("{} {text}", self.name()), self.kernel.location(self.db))
        };
        let unproven =
            |why: &str| of_kernel(Code::Undecided, format!("is not proven race-free: {why}"));
        if findings.iter().any(|it| matches!(it, Finding::Race { .. } | Finding::Divergence { .. }))
        {
            debug_assert!(
                !proof().doubts.is_empty(),
                "a kernel with a race was proven to have none"
            );
            return vec![unproven("it has a race or a divergent barrier")];
        }
        let Proof { doubts, premises } = proof();
        if doubts.is_empty() {
            let text =
                format!("is proven race-free {}, assuming that {}", self.scope(), terms(premises));
            return vec![of_kernel(Code::RaceFree, text)];
        }
        let group = self.terms.group;
        let why = doubts.iter().find_map(|doubt| match doubt {
            Doubt::TooLarge => Some("it is too large".to_owned()),
            Doubt::GuessedSize(size) => Some(format!(
                "it races in {group}s of {}, so give its {group} size",
                size.map(|it| it.to_string()).join(" × ").trim_end_matches(" × 1")
            )),
            _ => None,
        });
        let summary = unproven(why.as_deref().unwrap_or("no race was found either"));
        std::iter::once(summary).chain(doubts.iter().filter_map(|it| self.doubt(it))).collect()
    }

    /// The launches that a proof covers.
    fn scope(&self) -> String {
        let launch = self.launch;
        let Terms { item, group, .. } = self.terms;
        let (all, each) = (self.terms.size(launch.global()), self.terms.size(launch.local));
        let open = ["x", "y", "z"].into_iter().enumerate();
        let open = open.filter(|&(axis, _)| launch.has_any_groups_along(axis));
        let along = listed(&open.map(|(_, name)| name.to_owned()).collect::<Vec<_>>());
        match (launch.knows_groups, along.is_empty()) {
            _ if along.is_empty() && all == "1" => format!("as a single {item}"),
            (true, true) if launch.groups == [1; 3] => format!("in one {group} of {each}"),
            (true, true) => format!("for {all} {item}s in {group}s of {each}"),
            (true, false) => format!("in any number of {group}s of {each} along {along}"),
            (false, true) => format!("for {all} {item}s"),
            (false, false) => format!("for any number of {item}s along {along}"),
        }
    }

    fn doubt(&self, doubt: &Doubt) -> Option<Diagnostic> {
        let Terms { item, group, work_group, .. } = self.terms;
        let undecided = |text: &str, at| self.at(Code::Undecided, text.to_owned(), at);
        Some(match doubt {
            Doubt::Pair(owner, first, second) => {
                let message = format!("two {item}s may meet in `{}` here", self.names.owner(owner));
                self.note(
                    undecided(&message, first),
                    Some(second).filter(|&it| it != first),
                    "and here".to_owned(),
                )
            }
            Doubt::Pointer(at) => undecided("this access may be to one of several objects", at),
            Doubt::Call(at) => undecided("this call is too large to follow", at),
            Doubt::Barrier(at) => {
                undecided(&format!("part of a {work_group} may miss this barrier"), at)
            }
            Doubt::AsyncCopy(at) => undecided(
                &format!("any {item} may make this copy, at any time before its wait"),
                at,
            ),
            Doubt::ShortGroup(at) => undecided(
                &format!("the launch's size is no multiple of the {group}'s, which changes this"),
                at,
            ),
            Doubt::GuessedSize(_) | Doubt::TooLarge => return None,
        })
    }
}

fn terms(premises: &[Premise]) -> String {
    let texts = premises.iter().map(|premise| match premise {
        Premise::ArgumentsAreApart => "its arguments do not overlap",
        Premise::FieldsAreApart => "each pointer within them is to memory of its own",
        Premise::NoGlobalOffset => "the global offset is zero",
        Premise::NoWrapAround => "no id or argument is so large that an index wraps around",
    });
    let always = "it has no overrun or other undefined behaviour";
    listed(&texts.chain([always]).map(str::to_owned).collect::<Vec<_>>())
}
