//! The databases of one builder. Each call has one to itself, so none waits for or cancels another.

use std::collections::HashSet;
use std::panic::{self, AssertUnwindSafe};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use querk_base::Options;
use querk_queries::threads;
use querk_record::Recorder;
use querk_target::DeviceProfile;

use crate::Language;
use crate::workspace::{Recipe, Workspace};

/// More exist only while as many calls are running.
const MAX_IDLE: usize = 4;

pub(crate) struct Pool {
    pub(crate) profile: DeviceProfile,
    pub(crate) language: Language,
    pub(crate) defaults: Options,
    /// Only if the host is being recorded.
    pub(crate) recorder: Option<Recorder>,
    /// The places at which checked runs have found something.
    pub(crate) shown_places: parking_lot::Mutex<HashSet<String>>,
    /// The one that was used last is at the end.
    idle: Mutex<Vec<Workspace>>,
}

impl Pool {
    pub(crate) fn new(profile: DeviceProfile) -> Pool {
        let language = Language::of(&profile);
        let defaults = language.default_options(&profile);
        Pool {
            profile,
            language,
            defaults,
            recorder: Recorder::from_environment(),
            shown_places: Default::default(),
            idle: Mutex::default(),
        }
    }

    /// Runs `work` on a thread with a deep stack, with a database that is set to the recipe if there
    /// is one. The error is a log, and says why `work` could not start or finish.
    pub(crate) fn run<T: Send>(
        &self,
        recipe: Option<&Arc<Recipe>>,
        work: impl FnOnce(&mut Workspace) -> T + Send,
    ) -> Result<T, String> {
        let borrow = || {
            let mut workspace = self.take(recipe);
            if let Some(recipe) = recipe {
                workspace.restore(recipe);
            }
            let result = work(&mut workspace);
            self.give_back(workspace);
            result
        };
        // A panic drops the database, which may have been half set.
        match threads::on_deep_stack(|| panic::catch_unwind(AssertUnwindSafe(borrow))) {
            Ok(Ok(result)) => Ok(result),
            Ok(Err(payload)) => {
                let text = payload.downcast_ref::<String>().map(String::as_str);
                let cause = text.or(payload.downcast_ref::<&str>().copied()).unwrap_or("a panic");
                Err(format!("error[internal-error]: querk has a fault: {cause}\n"))
            }
            Err(error) => Err(format!("error: cannot start a thread to compile on: {error}\n")),
        }
    }

    fn take(&self, recipe: Option<&Arc<Recipe>>) -> Workspace {
        let holds_recipe = |workspace: &Workspace| recipe.is_some_and(|it| workspace.holds(it));
        let taken = {
            let mut idle = self.idle();
            match idle.iter().rposition(holds_recipe) {
                Some(position) => Some(idle.remove(position)),
                None => idle.pop(),
            }
        };
        // A worn database still serves the program that it holds, which has only so many kernels.
        taken.filter(|it| holds_recipe(it) || !it.is_worn()).unwrap_or_else(Workspace::new)
    }

    fn give_back(&self, workspace: Workspace) {
        let mut idle = self.idle();
        idle.push(workspace);
        let surplus = (idle.len() > MAX_IDLE).then(|| idle.remove(0));
        // Freeing a database takes time, during which others may use the pool.
        drop(idle);
        drop(surplus);
    }

    fn idle(&self) -> MutexGuard<'_, Vec<Workspace>> {
        self.idle.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
