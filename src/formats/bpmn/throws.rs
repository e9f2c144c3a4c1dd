//! Who catches what: errors, escalations and cancellations by nesting, signals by name, and
//! compensation by the activities that can be undone.

use super::code::expression::constant;
use super::files::{Files, filled};
use super::model::{Event, Kind, Model, NodeId, Raise, ScopeId, Uncaught};
use super::order;
use crate::formats::xml::Xml;
use crate::net::{ColourId, Element, NoteKind};
use rustc_hash::FxHashMap;

pub(super) fn pair(files: &Files, model: &mut Model) {
    for id in 0..model.nodes.len() {
        for (event, definition) in model.nodes[id].events.clone() {
            match (model.nodes[id].kind, event) {
                (Kind::Throw, Event::Error | Event::Escalation | Event::Cancel) => {
                    throw(files, model, id, event, definition);
                }
                (Kind::Throw, Event::Compensate) => model.nodes[id].undoes = undone(files, model, id, definition),
                // In Flowable and Activiti it ends the whole instance, from any depth.
                (Kind::Throw, Event::Terminate) if definition.attribute("terminateAll") == Some("true") => {
                    let raise = Raise { catcher: None, scope: model.root_of(id), uncaught: Uncaught::Aborts };
                    model.nodes[id].raises.push(raise);
                }
                (Kind::Boundary, Event::Cancel) => {
                    let transaction = model.nodes[id].attached_to.and_then(|host| model.nodes[host].body);
                    model.nodes[id].undoes = transaction.map(|body| undoable(model, body)).unwrap_or_default();
                }
                _ => {}
            }
        }
    }
    pair_signals(files, model);
}

fn throw(files: &Files, model: &mut Model, id: NodeId, event: Event, definition: &Xml) {
    let mut raise = raise(files, model, id, event, definition);
    if code(files, definition).is_some_and(|code| code.starts_with('=') || code.contains("${") || code.contains("#{")) {
        guess_catchers(model, id, event);
    }
    if raise.catcher.is_none() && event == Event::Escalation {
        return;
    }
    if raise.catcher.is_none() {
        raise.uncaught = if event == Event::Error { uncaught(files, definition) } else { Uncaught::Aborts };
        let clause = match raise.uncaught {
            Uncaught::Aborts => "is caught by nothing, so it ends its whole process",
            _ => "is caught by nothing, so it ends its whole process or, as in Camunda 7, only its own path",
        };
        model.note(id, NoteKind::Note, "uncaught", clause);
    }
    model.nodes[id].raises.push(raise);
}

/// What the engine of the file does with an error that nothing catches. Camunda 7 and its forks end
/// the path. jBPM aborts the instance, and so does a caller in another file that catches the error.
/// Camunda 8, Flowable and Activiti leave the token where it is, which in the net is a run that
/// does not get to the event.
fn uncaught(files: &Files, definition: &Xml) -> Uncaught {
    let declares = |vendors: &[&str]| vendors.iter().any(|vendor| files.declares(definition, vendor));
    let camunda_7 = declares(&["camunda.org/schema/1.0/bpmn", "operaton.org", "cibseven.org"]);
    // Camunda 7 also runs files with Activiti's namespace, so that one tells nothing.
    match (camunda_7, declares(&["camunda.org/schema/zeebe", "flowable.org", "jboss.org/drools"])) {
        (true, false) => Uncaught::Ignored,
        (false, true) => Uncaught::Aborts,
        _ => Uncaught::MayBeIgnored,
    }
}

pub(super) fn catchers_around(model: &Model, thrower: NodeId, event: Event) -> Vec<NodeId> {
    let around = |inner: NodeId| {
        let bodies = model.handlers(model.nodes[inner].scope).filter_map(|handler| model.nodes[handler].body);
        bodies.flat_map(|body| &model.scopes[body].starts).chain(&model.nodes[inner].boundaries).copied()
    };
    model.outwards(thrower).flat_map(around).filter(|&catcher| model.nodes[catcher].has(event)).collect()
}

/// A code that is computed, or that a script throws, may be that of any catcher around the thrower.
pub(super) fn guess_catchers(model: &mut Model, thrower: NodeId, event: Event) {
    for catcher in catchers_around(model, thrower, event) {
        model.nodes[catcher].guessed = true;
    }
}

/// What an error or an escalation is known by. `None` catches all.
fn code(files: &Files, definition: &Xml) -> Option<String> {
    let reference = filled(definition, "errorRef").or_else(|| filled(definition, "escalationRef"))?;
    let named = |xml| ["errorCode", "escalationCode", "name"].into_iter().find_map(|attribute| filled(xml, attribute));
    Some(files.find(definition, reference).and_then(named).unwrap_or(reference).to_owned())
}

/// Looks outwards from `thrower`, at each scope's handlers and then at the events on its boundary.
fn raise(files: &Files, model: &Model, thrower: NodeId, event: Event, definition: &Xml) -> Raise {
    let thrown = code(files, definition);
    let best = |candidates: Vec<NodeId>| {
        let fit = |catcher: NodeId, caught: &Xml| match code(files, caught) {
            code if code == thrown => Some((0, catcher)),
            None => Some((1, catcher)),
            Some(_) => thrown.is_none().then_some((2, catcher)),
        };
        let definitions = candidates.into_iter().flat_map(|n| model.nodes[n].events.iter().map(move |&e| (n, e)));
        definitions.filter(|(_, (own, _))| *own == event).filter_map(|(n, (_, xml))| fit(n, xml)).min().map(|(_, n)| n)
    };
    let mut inner = thrower;
    loop {
        let scope = model.nodes[inner].scope;
        let from_handler = model.nodes[inner].kind == Kind::Handler;
        let handlers = model.handlers(scope).filter(|&handler| !from_handler || model.nodes[handler].interrupts);
        let starts = handlers.filter_map(|handler| model.nodes[handler].body).flat_map(|b| &model.scopes[b].starts);
        if let Some(catcher) = best(starts.copied().collect()) {
            return Raise { catcher: Some(catcher), scope, uncaught: Uncaught::Aborts };
        }
        // An interrupting handler has taken the place of its scope, whose other handlers are gone.
        let stands_in = |&owner: &NodeId| model.nodes[owner].kind == Kind::Handler && model.nodes[owner].interrupts;
        let Some(owner) = model.outwards(inner).skip(1).find(|owner| !stands_in(owner)) else {
            return Raise { catcher: None, scope, uncaught: Uncaught::Aborts };
        };
        if let Some(catcher) = best(model.nodes[owner].boundaries.clone()) {
            return Raise { catcher: Some(catcher), scope, uncaught: Uncaught::Aborts };
        }
        inner = owner;
    }
}

fn undone(files: &Files, model: &Model, thrower: NodeId, definition: &Xml) -> Vec<NodeId> {
    let own = model.nodes[thrower].scope;
    let handler = model.scopes[own].owner.filter(|&owner| model.nodes[owner].kind == Kind::Handler);
    let scopes = std::iter::once(own).chain(handler.map(|handler| model.nodes[handler].scope));
    let mut all: Vec<NodeId> = scopes.flat_map(|scope| undoable(model, scope)).collect();
    if let Some(named) = files.follow(definition, "activityRef") {
        all.retain(|&node| model.outwards(node).any(|outer| std::ptr::eq(model.nodes[outer].xml, named)));
    }
    all
}

/// The activities in `scope` that have a handler, last first. A subprocess without one stands for its contents.
fn undoable(model: &Model, scope: ScopeId) -> Vec<NodeId> {
    let expand = |id: NodeId| match (model.nodes[id].undone_by, model.nodes[id].body) {
        (Some(_), _) => vec![id],
        (None, Some(body)) => undoable(model, body),
        (None, None) => Vec::new(),
    };
    order::last_first(model, scope).into_iter().flat_map(expand).collect()
}

/// A signal is a datum. Those that the file leaves without a name may all be the same one.
fn pair_signals(files: &Files, model: &mut Model) {
    let mut signals: FxHashMap<Option<String>, (ColourId, Vec<NodeId>)> = FxHashMap::default();
    let mut catchers = Vec::new();
    for id in 0..model.nodes.len() {
        for (_, definition) in model.nodes[id].events.clone().into_iter().filter(|(e, _)| *e == Event::Signal) {
            let declared = files.follow(definition, "signalRef").map(|signal| files.element(signal));
            let name =
                declared.as_ref().map(|signal| constant(signal.display()).unwrap_or(signal.display()).to_owned());
            let name = name.or_else(|| filled(definition, "signalRef").map(str::to_owned));
            let bare = || Element::new(name.as_deref().unwrap_or("signal"), "", definition.origin());
            let element = declared.unwrap_or_else(bare);
            let (colour, throwers) =
                signals.entry(name.clone()).or_insert_with(|| (model.add_colour(element.clone()), Vec::new()));
            model.alias(*colour, &element.id);
            model.net.colours[*colour].persistent = true;
            if model.nodes[id].kind == Kind::Throw {
                let access = &mut model.nodes[id].access;
                access.passes.insert(*colour);
                // Each throw is a signal of its own, which overwrites none.
                access.unsure_writes.insert(*colour);
                throwers.push(id);
            } else {
                model.nodes[id].hears.insert(*colour);
                catchers.push((id, name));
            }
        }
    }
    for (catcher, name) in catchers {
        let throwers = signals[&name].1.clone();
        if name.is_none() || throwers.is_empty() {
            let clause = "catches a signal that has no name or no thrower, and may fire at any time";
            model.note(catcher, NoteKind::Abstraction, "signal", clause);
            continue;
        }
        let clause = "also catches a signal that was thrown before it waited, except in a check of soundness";
        model.note(catcher, NoteKind::Abstraction, "signal", clause);
        for thrower in throwers {
            model.nodes[thrower].signals.push(catcher);
            model.nodes[catcher].signalled_by.push(thrower);
        }
    }
}
