//! Pages and reference nodes, which only spread one net over several sheets.

use super::annotation::{id_of, known_children};
use crate::error::Result;
use crate::formats::draft::{Draft, Node};
use crate::formats::xml::Xml;
use rustc_hash::FxHashMap;

/// A net's elements from all its pages, each with the number of its sheet.
#[derive(Default)]
pub(super) struct Pages<'a> {
    /// The net itself, and each page.
    pub(super) sheets: Vec<&'a Xml>,
    pub(super) places: Vec<(&'a Xml, u32)>,
    pub(super) transitions: Vec<(&'a Xml, u32)>,
    pub(super) references: Vec<(&'a Xml, u32)>,
    pub(super) arcs: Vec<(&'a Xml, u32)>,
}

impl<'a> Pages<'a> {
    pub(super) fn of(net: &'a Xml) -> Result<Self> {
        let mut pages = Self::default();
        pages.add(net)?;
        Ok(pages)
    }

    fn add(&mut self, page: &'a Xml) -> Result<()> {
        known_children(page, &["arc", "place", "transition", "referencePlace", "referenceTransition", "page"])?;
        let sheet = self.sheets.len() as u32;
        self.sheets.push(page);
        for child in &page.children {
            match &*child.name {
                "arc" => self.arcs.push((child, sheet)),
                "place" => self.places.push((child, sheet)),
                "transition" => self.transitions.push((child, sheet)),
                "referencePlace" | "referenceTransition" => self.references.push((child, sheet)),
                "page" => self.add(child)?,
                _ => {}
            }
        }
        Ok(())
    }

    /// The children called `name` of the net and of its pages.
    pub(super) fn all(&self, name: &'a str) -> Vec<&'a Xml> {
        self.sheets.iter().flat_map(|sheet| sheet.all(name)).collect()
    }

    /// What `tool` says of the net as a whole.
    pub(super) fn sections(&self, tool: &'a str) -> Vec<&'a Xml> {
        self.sheets.iter().flat_map(|sheet| super::annotation::sections(sheet, tool)).collect()
    }
}

/// Lets each reference's id stand for the node at the end of its chain.
pub(super) fn resolve_references(pages: &Pages, draft: &mut Draft) -> Result<()> {
    let mut open = FxHashMap::default();
    for &(xml, _) in &pages.references {
        known_children(xml, &[])?;
        let id = id_of(xml, "id")?;
        if open.insert(id, xml).is_some() {
            return Err(xml.error(format!("the id '{id}' is repeated")));
        }
    }
    for &(start, _) in &pages.references {
        let mut chain = Vec::from_iter(open.remove(id_of(start, "id")?));
        let Some(mut last) = chain.last().copied() else { continue };
        while let Some(next) = open.remove(id_of(last, "ref")?) {
            chain.push(next);
            last = next;
        }
        let target = id_of(last, "ref")?;
        let node = draft.find(target).ok_or_else(|| {
            if chain.iter().any(|link| id_of(link, "id") == Ok(target)) {
                return last.error(format!("the references to '{target}' run in a circle"));
            }
            last.error(format!("the reference dangles: {}", draft.unknown("place or transition", target)))
        })?;
        for link in chain {
            if matches!(node, Node::Place(_)) != (&*link.name == "referencePlace") {
                return Err(link.error(format!("<{}> refers to '{target}', a node of the other kind", link.name)));
            }
            draft.name_node(id_of(link, "id")?, node, &link.origin())?;
        }
    }
    Ok(())
}
