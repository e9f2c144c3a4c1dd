//! The nested units (NUPN) of the Model Checking Contest's nets. They only hint at a variable
//! order, so whatever is wrong with them costs nothing but the hint.

use super::NetReader;
use crate::formats::draft::Node;
use crate::formats::xml::Xml;
use crate::net::PlaceId;
use rustc_hash::FxHashMap;

/// Each unit's own places, in depth-first order of the tree. No place comes twice, and no unit is empty.
pub(super) fn read(reader: &NetReader) -> Vec<Vec<PlaceId>> {
    let Some(structure) = reader.pages.sections("nupn").iter().find_map(|nupn| nupn.child("structure")) else {
        return Vec::new();
    };
    let mut unvisited: FxHashMap<_, _> = structure.all("unit").map(|unit| (unit.attribute("id"), unit)).collect();
    let mut taken = reader.draft.net.places.map(|_| false);
    let mut units = Vec::new();
    let mut stack = vec![structure.attribute("root")];
    while let Some(id) = stack.pop() {
        let Some(unit) = unvisited.remove(&id) else { continue };
        let words = |name| unit.child(name).map_or("", Xml::text).split_whitespace();
        let places = words("places").filter_map(|id| match reader.draft.find(id)? {
            Node::Place(place) => (!std::mem::replace(&mut taken[place], true)).then_some(place),
            Node::Transition(_) => None,
        });
        units.push(places.collect::<Vec<_>>());
        stack.extend(words("subunits").rev().map(Some));
    }
    units.retain(|unit| !unit.is_empty());
    units
}
