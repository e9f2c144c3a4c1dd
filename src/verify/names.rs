//! The names behind the evidence's numbers.
//!
//! Evidence speaks of elements by small numbers, and lists the name of each. A name is made of ids
//! in the user's file, so the evidence stays good however a later version numbers the compiled net.
//! Format 1 has no such lists: its numbers are those of the net.

use super::{Fault, refuse};
use crate::net::{ActivityId, CellId, ColourId, Id, ModeId, Net, PlaceId};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use std::cell::RefCell;

/// An id, and which of the elements with that id is meant, counted from 0. A mode has its activity's id.
type Name = (String, usize);

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Names {
    cells: Vec<Name>,
    colours: Vec<Name>,
    places: Vec<Name>,
    activities: Vec<Name>,
    modes: Vec<Name>,
}

/// A kind of element that evidence can name.
pub(crate) trait Named: Id {
    const KIND: usize;
}

macro_rules! kinds {
    ($($id:ty = $kind:literal),*) => {$(
        impl Named for $id {
            const KIND: usize = $kind;
        }
    )*};
}

kinds!(CellId = 0, ColourId = 1, PlaceId = 2, ActivityId = 3, ModeId = 4);

/// The names of all elements of one kind, by their numbers in the net.
fn all_names(net: &Net, kind: usize) -> Vec<Name> {
    let of_cell =
        |cell: CellId| format!("{}/{}", net.place_of(cell).element.id, net.colours[net.cells[cell].colour].element.id);
    let ids: Vec<(usize, String)> = match kind {
        CellId::KIND => net.cells.ids().map(of_cell).enumerate().collect(),
        ColourId::KIND => net.colours.iter().map(|colour| colour.element.id.clone()).enumerate().collect(),
        PlaceId::KIND => net.places.iter().map(|place| place.element.id.clone()).enumerate().collect(),
        ActivityId::KIND => net.activities.iter().map(|activity| activity.element.id.clone()).enumerate().collect(),
        _ => net
            .activities
            .iter()
            .flat_map(|a| a.modes.iter().map(|mode| (mode.index(), a.element.id.clone())))
            .collect(),
    };
    let (mut names, mut uses) = (vec![Name::default(); ids.len()], FxHashMap::default());
    for (index, id) in &ids {
        names[*index] = (id.clone(), *uses.entry(id).and_modify(|count| *count += 1).or_insert(0));
    }
    names
}

/// The elements of one kind in the evidence's order, and the number of each there.
#[derive(Default)]
struct List {
    indices: Vec<usize>,
    numbers: FxHashMap<usize, u32>,
}

impl List {
    fn of(indices: Vec<usize>) -> Self {
        Self { numbers: indices.iter().copied().zip(0..).collect(), indices }
    }
}

/// Between the net's numbers and the evidence's. An element gets the next number when it is first asked for.
#[derive(Default)]
pub(crate) struct Numbering(RefCell<[List; 5]>);

impl Numbering {
    pub(super) fn read(names: Option<&Names>, net: &Net) -> Result<Self, Fault> {
        let Some(Names { cells, colours, places, activities, modes }) = names else {
            let counts = [net.cells.len(), net.colours.len(), net.places.len(), net.activities.len(), net.modes.len()];
            return Ok(Self(counts.map(|count| List::of((0..count).collect())).into()));
        };
        let mut lists: [List; 5] = Default::default();
        for (kind, names) in
            [cells, colours, places, activities, modes].into_iter().enumerate().filter(|(_, n)| !n.is_empty())
        {
            let known: FxHashMap<Name, usize> = all_names(net, kind).into_iter().zip(0..).collect();
            let lacking =
                |name: &Name| Fault::Refused(format!("the evidence names '{}', which the model lacks", name.0));
            let indices = names.iter().map(|name| known.get(name).copied().ok_or_else(|| lacking(name)));
            lists[kind] = List::of(indices.collect::<Result<_, _>>()?);
        }
        Ok(Self(lists.into()))
    }

    pub(crate) fn names(self, net: &Net) -> Names {
        let lists = self.0.into_inner();
        let [cells, colours, places, activities, modes] = std::array::from_fn(|kind| {
            let all = if lists[kind].indices.is_empty() { Vec::new() } else { all_names(net, kind) };
            lists[kind].indices.iter().map(|&index| all[index].clone()).collect()
        });
        Names { cells, colours, places, activities, modes }
    }

    pub(crate) fn number<I: Named>(&self, id: I) -> u32 {
        let List { indices, numbers } = &mut self.0.borrow_mut()[I::KIND];
        *numbers.entry(id.index()).or_insert_with(|| {
            indices.push(id.index());
            indices.len() as u32 - 1
        })
    }

    pub(crate) fn numbers<I: Named>(&self, ids: impl IntoIterator<Item = I>) -> Vec<u32> {
        ids.into_iter().map(|id| self.number(id)).collect()
    }

    pub(super) fn id<I: Named>(&self, number: u32) -> Result<I, Fault> {
        match self.0.borrow()[I::KIND].indices.get(number as usize) {
            Some(&index) => Ok(I::new(index)),
            None => refuse("the evidence names an element that the model lacks"),
        }
    }

    pub(super) fn ids<I: Named, C: FromIterator<I>>(&self, numbers: &[u32]) -> Result<C, Fault> {
        numbers.iter().map(|&number| self.id(number)).collect()
    }

    /// The evidence's numbers for the net's `variables`: its cells come first, then its colours. No
    /// cell may be numbered afterwards.
    pub(crate) fn number_variables(&self, net: &Net, variables: &mut [(usize, u32)]) {
        variables.iter().filter(|v| v.0 < net.cells.len()).for_each(|v| _ = self.number(CellId::new(v.0)));
        let cells = self.0.borrow()[CellId::KIND].indices.len();
        for (variable, _) in variables {
            *variable = match variable.checked_sub(net.cells.len()) {
                None => self.number(CellId::new(*variable)) as usize,
                Some(colour) => cells + self.number(ColourId::new(colour)) as usize,
            };
        }
    }

    /// The net's variables for the evidence's. No cell may have been numbered since it was read.
    pub(super) fn variables(&self, net: &Net, numbers: &[(usize, u32)]) -> Result<Vec<(usize, u32)>, Fault> {
        let [cells, colours, ..] = &*self.0.borrow();
        let variable = |number: usize| match number.checked_sub(cells.indices.len()) {
            None => Some(cells.indices[number]),
            Some(colour) => Some(net.cells.len() + colours.indices.get(colour)?),
        };
        let variables: Option<_> = numbers.iter().map(|&(number, bits)| Some((variable(number)?, bits))).collect();
        variables.map_or_else(|| refuse("the evidence's variables do not fit the model"), Ok)
    }
}
