//! PIPE's token colours, priorities and timed transitions.

use super::NetReader;
use super::annotation::text;
use crate::error::Result;
use crate::formats::draft::{Draft, Priority, count};
use crate::formats::xml::Xml;
use crate::net::{BLACK, Bag, NoteKind, PlaceId};
use std::collections::BTreeMap;

/// Whether a net without a type is PIPE 5's, which always declares its colours.
pub(super) fn declares_tokens(net: &Xml) -> bool {
    net.child("token").or_else(|| net.child("tokenclass")).is_some()
}

/// Reads a list such as `Default,1,Red,2`. The colour `Default` is black.
pub(super) fn coloured_tokens(draft: &mut Draft, place: PlaceId, list: &str, xml: &Xml) -> Result<Bag> {
    let (mut words, mut tokens) = (list.split(',').map(str::trim), Bag::new());
    while let Some(name) = words.next() {
        let amount = count(words.next().unwrap_or_default(), &format!("the count of '{name}'"), &xml.origin())?;
        let colour = if name.eq_ignore_ascii_case("default") { BLACK } else { draft.colour(name, &xml.origin()) };
        if amount > 0 {
            tokens.push((draft.net.cell(place, colour), amount));
        }
    }
    Ok(tokens)
}

pub(super) fn read(reader: &mut NetReader) -> Result<()> {
    let draft = &mut reader.draft;
    let mut ranks = BTreeMap::<_, Vec<_>>::new();
    let mut timed = None;
    for &(id, xml) in &reader.transitions {
        let mode = &mut draft.arcs[id].plain;
        mode.reads.extend(draft.net.colours_in(&mode.takes));
        if text(xml, "timed").is_some_and(|timed| timed.eq_ignore_ascii_case("true")) {
            timed = timed.or(Some(xml));
        } else {
            let rank = text(xml, "priority").map_or(Ok(1), |rank| count(rank, "a priority", &xml.origin()))?;
            ranks.entry(rank).or_default().push(id);
        }
    }
    let steps = ranks.values().zip(ranks.values().skip(1));
    draft.priorities.extend(steps.map(|(lower, higher)| Priority { higher: higher.clone(), lower: lower.clone() }));
    if let Some(first) = timed {
        draft.ignore_time("rates, and that immediate transitions go before timed ones", &first.origin());
    }
    if draft.net.colours.len() > 1 {
        let text = "PIPE does not say who looks at a token, so a transition reads every colour that it takes";
        draft.net.note(NoteKind::Assumption, "colours-read", &reader.pages.sheets[0].origin(), text);
    }
    Ok(())
}
