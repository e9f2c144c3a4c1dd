//! How many tokens the cells of a skeleton can hold.

use crate::budget::Budget;
use crate::net::Classification;
use crate::net::skeleton::{Skeleton, Work};
use crate::symbolic::{Encoding, Space, Tuning};
use crate::tuning;

/// By cell, unless one is unbounded or the states are too dear. Parallel branches make too many to
/// list, but are what saturation does best.
pub(crate) fn maxima(skeleton: &Skeleton, budget: &Budget) -> Option<Vec<i64>> {
    skeleton.clone().maxima(&mut Work(tuning::LISTING_WORK)).or_else(|| {
        let net = skeleton.net()?;
        let tuning = Tuning { effort: Some(tuning::SKELETON_EFFORT), ..Tuning::default() };
        let encoding = Encoding::new(&net, Classification::Static);
        let space = Space::explore(encoding, tuning, &budget.unwatched()).ok()?.bounded().ok()?;
        let maxima = space.kernel.maxima(space.reachable);
        Some(net.cells.ids().map(|cell| maxima[space.encoding.cell(cell).index()].into()).collect())
    })
}
