//! Capacities as inhibitors: a mode that adds tokens is enabled only while there is room.

use crate::error::Result;
use crate::net::{BLACK, CellId, ColourId, Net, PlaceId, PlaceKind, Table, bag, tokens_in};
use rustc_hash::FxHashMap;

#[derive(Clone, Copy)]
pub(crate) struct Capacity {
    pub(crate) place: PlaceId,
    /// `None` limits all colours together.
    pub(crate) colour: Option<ColourId>,
    pub(crate) most: u32,
    /// What a mode gives must fit before it takes anything.
    pub(crate) strict: bool,
}

/// `cells` lists the cells of each place.
pub(super) fn impose(net: &mut Net, capacities: &[Capacity], cells: &Table<PlaceId, Vec<CellId>>) -> Result<()> {
    let mut limits = FxHashMap::<CellId, Vec<Capacity>>::default();
    let mut counters = FxHashMap::default();
    for &capacity in capacities {
        let element = net.places[capacity.place].element.clone();
        let mut limited = cells[capacity.place].clone();
        limited.retain(|&cell| capacity.colour.is_none_or(|colour| net.cells[cell].colour == colour));
        let held = limited.iter().map(|&cell| tokens_in(&net.initial[0], cell)).fold(0, u32::saturating_add);
        if held > capacity.most {
            let (id, most) = (&element.id, capacity.most);
            return Err(element
                .origin
                .error(format!("'{id}' starts with {held} tokens, above its capacity of {most}")));
        }
        let cell = match limited[..] {
            [] => continue,
            [only] => only,
            _ => {
                // No inhibitor can test a sum, so one more cell counts the tokens of all colours.
                let place = net.add_place(element, PlaceKind::Auxiliary);
                let counter = net.cell(place, BLACK);
                counters.extend(limited.iter().map(|&cell| (cell, counter)));
                counter
            }
        };
        limits.entry(cell).or_default().push(capacity);
    }
    if limits.is_empty() {
        return Ok(());
    }
    let counted = |tokens: &[(CellId, u32)]| {
        let copies = tokens.iter().filter_map(|(cell, count)| Some((*counters.get(cell)?, *count)));
        bag(tokens.iter().copied().chain(copies))
    };
    net.initial = net.initial.iter().map(|marking| counted(marking)).collect();
    for id in net.modes.ids() {
        let mut mode = std::mem::take(&mut net.modes[id]);
        (mode.takes, mode.gives) = (counted(&mode.takes), counted(&mode.gives));
        mode.resets.extend(mode.resets.clone().iter().filter_map(|cell| counters.get(cell)));
        for &(cell, given) in &mode.gives {
            for capacity in limits.get(&cell).into_iter().flatten() {
                let emptied = !capacity.strict && mode.resets.contains(&cell);
                let added =
                    if capacity.strict || emptied { given } else { given.saturating_sub(tokens_in(&mode.takes, cell)) };
                if added > if emptied { capacity.most } else { 0 } {
                    mode.inhibitors.push((cell, (capacity.most + 1).saturating_sub(added)));
                }
            }
        }
        net.modes[id] = net.normalised(mode);
    }
    Ok(())
}
