//! Data that a file or a policy says a mode accesses, though it has no such token.
//!
//! A mode reads and writes only what it takes or creates. So such a datum gets a place of its own,
//! where its token is taken and given back. That changes neither what can fire nor any tie by tokens.

use crate::net::{BLACK, ModeId, Net, PlaceKind, bag};
use std::collections::BTreeMap;

pub(crate) fn store_accessed_data(net: &mut Net, modes: impl IntoIterator<Item = ModeId>) {
    let mut stores = BTreeMap::new();
    for id in modes {
        let mut mode = net.normalised(net.modes[id].clone());
        let lacks = |tokens, datum| datum != BLACK && !net.colours_in(tokens).any(|colour| colour == datum);
        let written = mode.writes.iter().filter(|&&datum| lacks(&mode.gives, datum));
        let mut missing: Vec<_> =
            mode.reads.iter().chain(written).copied().filter(|&d| lacks(&mode.takes, d)).collect();
        missing.sort_unstable();
        missing.dedup();
        for datum in missing {
            let store = *stores.entry(datum).or_insert_with(|| {
                let place = net.add_place(net.colours[datum].element.clone(), PlaceKind::Data);
                net.cell(place, datum)
            });
            mode.takes.push((store, 1));
            mode.gives.push((store, 1));
        }
        net.modes[id] = net.normalised(mode);
    }
    for marking in &mut net.initial {
        *marking = bag(marking.drain(..).chain(stores.values().map(|&store| (store, 1))));
    }
}
