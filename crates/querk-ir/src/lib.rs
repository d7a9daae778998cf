//! The intermediate representation. Internal to querk: its API may change in any release.
