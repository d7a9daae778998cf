//! `--time`

use std::time::Duration;

use crate::output::report;

/// The time spent in each stage, in the order in which they first ran.
#[derive(Default)]
pub(crate) struct Times(Vec<(&'static str, Duration)>);

impl Times {
    pub(crate) fn add(&mut self, stage: &'static str, time: Duration) {
        match self.0.iter_mut().find(|(known, _)| *known == stage) {
            Some((_, sum)) => *sum += time,
            None => self.0.push((stage, time)),
        }
    }

    pub(crate) fn extend(&mut self, other: Times) {
        other.0.into_iter().for_each(|(stage, time)| self.add(stage, time));
    }

    pub(crate) fn report(&self) {
        let total: Duration = self.0.iter().map(|&(_, time)| time).sum();
        for &(stage, time) in self.0.iter().chain([&("total", total)]) {
            let share = 100.0 * time.div_duration_f64(total);
            report(&format!("{stage:<20}{:>10.3} ms{share:>5.0}%", time.as_secs_f64() * 1e3));
        }
    }
}
