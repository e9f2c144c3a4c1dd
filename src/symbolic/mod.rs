//! The symbolic engine: state sets as decision diagrams, and fixpoints by saturation.
//!
//! [`Encoding`] turns a net into variables and [`Rule`]s, and [`Space::explore`] finds an order and
//! the reachable states. An analysis that needs variables of its own adds them to the space's
//! [`Layout`], makes a [`Kernel`] on that, and imports the states as a [`StateSet`].

mod census;
mod encoding;
mod kernel;
mod layout;
mod order;
mod rule;
mod sample;
mod space;
mod survey;

pub(crate) use census::Census;
pub(crate) use encoding::{Encoding, MayBe, possible_labels};
pub(crate) use kernel::{Coding, Kernel, Path, Point, Relation, Route, Set, Within};
pub(crate) use layout::{Layout, Track, Tracks};
pub(crate) use rule::{Change, Rule, Update, Var};
pub(crate) use space::{Space, StateSet, Tuning, pump};
pub(crate) use survey::Survey;
