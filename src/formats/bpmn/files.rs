//! The files of one constellation: their elements by id, and the references between them.

use crate::error::{Error, Result};
use crate::formats::xml::Xml;
use crate::net::Element;
use rustc_hash::{FxHashMap, FxHashSet};
use std::path::Path;
use std::sync::Arc;

/// Stands for one XML element in a map.
pub(super) type Key = usize;

pub(super) fn key(xml: &Xml) -> Key {
    std::ptr::from_ref(xml).addr()
}

/// The children that BPMN itself defines. Vendors put theirs in other namespaces.
pub(super) fn children(xml: &Xml) -> impl Iterator<Item = &Xml> + Clone {
    xml.children.iter().filter(|child| child.namespace == xml.namespace)
}

/// An attribute that is there and not blank.
pub(super) fn filled<'a>(xml: &'a Xml, attribute: &str) -> Option<&'a str> {
    let exact = xml.attributes.iter().find(|(name, _)| &**name == attribute);
    exact.map(|(_, value)| value.trim()).filter(|value| !value.is_empty())
}

/// An attribute of XML Schema's type boolean.
pub(super) fn flag(xml: &Xml, attribute: &str, default: bool) -> Result<bool> {
    match filled(xml, attribute).map(str::to_ascii_lowercase).as_deref() {
        None => Ok(default),
        Some("true" | "1") => Ok(true),
        Some("false" | "0") => Ok(false),
        Some(other) => Err(refuse(xml, format!("has {attribute}=\"{other}\", which is neither true nor false"))),
    }
}

/// An error that names `xml` by its kind, id and line, and goes on with `clause`.
pub(super) fn refuse(xml: &Xml, clause: impl AsRef<str>) -> Error {
    let id = filled(xml, "id").map(|id| format!(" '{id}'")).unwrap_or_default();
    xml.error(format!("<{}>{id} {}", xml.name, clause.as_ref()))
}

pub(super) struct Files<'a> {
    pub(super) roots: &'a [Xml],
    by_id: Vec<FxHashMap<&'a str, &'a Xml>>,
    /// The first file that has each id, if there are several files.
    homes: FxHashMap<&'a str, usize>,
    positions: FxHashMap<Arc<str>, usize>,
    /// Each file's name without its folder, and with its position if an earlier file has that name too.
    short_names: Vec<String>,
    /// The ids that several processes have.
    repeated: FxHashSet<&'a str>,
}

impl<'a> Files<'a> {
    pub(super) fn index(roots: &'a [Xml]) -> Result<Self> {
        let (mut by_id, mut homes, mut positions) = (Vec::new(), FxHashMap::default(), FxHashMap::default());
        let (mut short_names, mut names) = (Vec::new(), FxHashSet::default());
        for (position, root) in roots.iter().enumerate() {
            if positions.insert(root.origin().file, position).is_some() {
                return Err(root.error("this file is given twice"));
            }
            let name = Path::new(&*root.origin().file).file_name().unwrap_or_default().display().to_string();
            short_names.push(if names.insert(name.clone()) { name } else { format!("{name}{}", position + 1) });
            let mut ids: FxHashMap<&str, &Xml> = FxHashMap::default();
            let mut open = vec![root];
            while let Some(parent) = open.pop() {
                for xml in children(parent).filter(|xml| &*xml.name != "extensionElements") {
                    open.push(xml);
                    let Some(id) = filled(xml, "id") else { continue };
                    let first = *ids.entry(id).or_insert(xml);
                    if key(first) != key(xml) && is_referable(first) {
                        if is_referable(xml) {
                            let line = first.origin().line;
                            return Err(refuse(xml, format!("has the same id as the <{}> on line {line}", first.name)));
                        }
                    } else {
                        ids.insert(id, xml);
                    }
                }
            }
            ids.keys().filter(|_| roots.len() > 1).for_each(|&id| _ = homes.entry(id).or_insert(position));
            by_id.push(ids);
        }
        let mut seen = FxHashSet::default();
        let processes = roots.iter().flat_map(|root| root.all("process")).filter_map(|process| filled(process, "id"));
        let repeated = processes.filter(|&id| !seen.insert(id)).collect();
        Ok(Self { roots, by_id, homes, positions, short_names, repeated })
    }

    /// Whether another process has the id of this one.
    pub(super) fn has_namesake(&self, process: &Xml) -> bool {
        filled(process, "id").is_some_and(|id| self.repeated.contains(id))
    }

    /// The namespace that `xml` itself or its file gives to `prefix`, or nothing.
    pub(super) fn namespace(&self, xml: &'a Xml, prefix: &str) -> &'a str {
        let mut attributes = xml.attributes.iter().chain(&self.roots[self.file_of(xml)].attributes);
        attributes.find(|(name, _)| name.strip_prefix("xmlns:") == Some(prefix)).map_or("", |(_, uri)| uri)
    }

    /// Whether the file of `xml` declares a namespace of `vendor`.
    pub(super) fn declares(&self, xml: &Xml, vendor: &str) -> bool {
        let mut attributes = self.roots[self.file_of(xml)].attributes.iter();
        attributes.any(|(name, uri)| name.starts_with("xmlns") && uri.contains(vendor))
    }

    /// The top-level elements of one kind, of all files.
    pub(super) fn all(&self, name: &'a str) -> impl Iterator<Item = &'a Xml> + use<'a> {
        self.roots.iter().flat_map(children).filter(move |xml| &*xml.name == name)
    }

    pub(super) fn file_of(&self, xml: &Xml) -> usize {
        if self.roots.len() == 1 { 0 } else { self.positions.get(&xml.origin().file).copied().unwrap_or_default() }
    }

    /// What a reference in `from` points to: in its own file if that has the id, else in another.
    pub(super) fn find(&self, from: &Xml, reference: &str) -> Option<&'a Xml> {
        let local = reference.rsplit(':').next().unwrap_or(reference);
        let within = |file: usize| self.by_id[file].get(reference).or_else(|| self.by_id[file].get(local)).copied();
        let home = || [reference, local].iter().filter_map(|id| self.homes.get(id).copied()).min();
        within(self.file_of(from)).or_else(|| within(home()?))
    }

    /// What `attribute` points to, if it is there and points to something.
    pub(super) fn follow(&self, from: &Xml, attribute: &str) -> Option<&'a Xml> {
        self.find(from, filled(from, attribute)?)
    }

    /// What `attribute` must point to.
    pub(super) fn require(&self, from: &Xml, attribute: &str) -> Result<&'a Xml> {
        let reference = filled(from, attribute).ok_or_else(|| refuse(from, format!("has no {attribute}")))?;
        self.find(from, reference)
            .ok_or_else(|| refuse(from, format!("has {attribute}=\"{reference}\", but nothing has that id")))
    }

    /// Modellers start every file with the same ids, so one that an earlier file has gets its file's name.
    pub(super) fn id(&self, xml: &Xml) -> String {
        let file = self.file_of(xml);
        match filled(xml, "id") {
            Some(id) if self.homes.get(id).is_none_or(|&home| home >= file) => id.to_owned(),
            Some(id) => format!("{}#{id}", self.short_names[file]),
            None => format!("{}@{}:{}", xml.name, self.short_names[file], xml.origin().line),
        }
    }

    pub(super) fn element(&self, xml: &Xml) -> Element {
        Element::new(self.id(xml), filled(xml, "name").unwrap_or_default(), xml.origin())
    }
}

/// Whether two elements of this kind with one id would make the diagram ambiguous.
fn is_referable(xml: &Xml) -> bool {
    let endings = ["Event", "Gateway", "ask", "rocess", "Flow", "Activity", "Reference"];
    endings.iter().any(|ending| xml.name.ends_with(ending))
        || ["participant", "lane", "transaction", "dataObject", "dataStore"].contains(&&*xml.name)
}
