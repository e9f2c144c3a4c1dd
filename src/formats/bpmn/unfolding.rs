//! How many nodes a process has once each call has its own copy of what it calls.
//!
//! Twenty processes that each call the next one twice are a small file and a million copies. So the
//! copies are counted before any is made.

use super::files::{Files, Key, children, key, refuse};
use super::nodes::{copies_of, kind_of};
use super::processes::callee;
use crate::error::Result;
use crate::formats::xml::Xml;
use crate::{budget, limits};
use rustc_hash::FxHashMap;
use std::rc::Rc;

/// A recursive call is unfolded until its process stands so many times around it.
pub(super) const RECURSION: usize = 2;
/// A node becomes about four places and transitions.
const MOST_NODES: usize = limits::NODES / 4;
/// The least that a node takes in the model and in the net together.
const BYTES_PER_NODE: usize = 2_000;

/// The nodes of one process or subprocess, and those of them that have a body.
struct Outline<'a> {
    nodes: usize,
    bodies: Vec<(&'a Xml, &'a Xml)>,
}

#[derive(Default)]
pub(super) struct Unfolding<'a> {
    outlines: FxHashMap<Key, Rc<Outline<'a>>>,
    /// How often each container stands around the one being counted.
    open: FxHashMap<Key, usize>,
    nodes: usize,
}

impl<'a> Unfolding<'a> {
    /// Counts `process` as well. It fails if that is more than the limits or the memory allow.
    pub(super) fn admit(&mut self, files: &Files<'a>, process: &'a Xml) -> Result<()> {
        let before = self.nodes;
        self.count(files, process, process, 0)?;
        budget::make_room((self.nodes - before) * BYTES_PER_NODE)
    }

    fn count(&mut self, files: &Files<'a>, owner: &Xml, body: &'a Xml, depth: usize) -> Result<()> {
        let outline = self.outline(files, body)?;
        self.nodes += outline.nodes;
        if self.nodes > MOST_NODES {
            return Err(refuse(
                owner,
                format!("unfolds, with all other calls, to more than the limit of {MOST_NODES} nodes"),
            ));
        }
        if depth > limits::NESTING && outline.nodes > 0 {
            return Err(refuse(
                owner,
                format!("lies in more calls and subprocesses than the limit of {}", limits::NESTING),
            ));
        }
        *self.open.entry(key(body)).or_default() += 1;
        for &(owner, inner) in &outline.bodies {
            if self.open.get(&key(inner)).is_none_or(|&times| times < RECURSION) {
                self.count(files, owner, inner, depth + 1)?;
            }
        }
        *self.open.entry(key(body)).or_default() -= 1;
        Ok(())
    }

    fn outline(&mut self, files: &Files<'a>, container: &'a Xml) -> Result<Rc<Outline<'a>>> {
        if let Some(known) = self.outlines.get(&key(container)) {
            return Ok(known.clone());
        }
        let mut outline = Outline { nodes: 0, bodies: Vec::new() };
        for node in children(container).filter(|xml| kind_of(xml).is_some()) {
            let copies = copies_of(node)?;
            outline.nodes += copies;
            let is_container = node.name.ends_with("rocess") || &*node.name == "transaction";
            let body = if is_container { Some(node) } else { callee(files, node) };
            outline.bodies.extend(body.into_iter().flat_map(|body| std::iter::repeat_n((node, body), copies)));
        }
        Ok(self.outlines.entry(key(container)).or_insert(Rc::new(outline)).clone())
    }
}
