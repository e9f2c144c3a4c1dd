//! From the XML of a process to the [`Model`]. This file reads what all activities share. An element
//! of BPEL's namespace that has no place where it stands is refused.

mod attributes;
mod data;
mod links;
mod mentions;
mod messages;
mod scopes;
mod structured;

use super::model::{Activity, Kind, Model, Node, QName};
use super::rules::broken;
use super::wsdl::Wsdl;
use crate::error::Result;
use crate::formats::xml::Xml;
use crate::names;
use crate::net::{Element, InputFile, NoteKind};
use rustc_hash::{FxHashMap, FxHashSet};

pub(super) const EXECUTABLE: &str = "http://docs.oasis-open.org/wsbpel/2.0/process/executable";
const ABSTRACT: &str = "http://docs.oasis-open.org/wsbpel/2.0/process/abstract";

const ACTIVITIES: [&str; 22] = [
    "assign",
    "compensate",
    "compensateScope",
    "empty",
    "exit",
    "extensionActivity",
    "flow",
    "forEach",
    "if",
    "invoke",
    "opaqueActivity",
    "pick",
    "receive",
    "repeatUntil",
    "reply",
    "rethrow",
    "scope",
    "sequence",
    "throw",
    "validate",
    "wait",
    "while",
];

/// What any activity may hold. Files in the wild also put `source` and `target` there unwrapped.
const LINK_ENDS: [&str; 4] = ["sources", "targets", "source", "target"];

/// Adds the process `root` to `model`, and gives the WSDL files that it used.
pub(super) fn process(root: &Xml, model: &mut Model) -> Result<Vec<InputFile>> {
    let namespace = root.namespace.trim();
    if namespace.contains("business-process") {
        return Err(root.error(format!(
            "this is a BPEL4WS 1.1 process, or a draft's (its namespace is {namespace}); \
             ifcert reads WS-BPEL 2.0, so convert it first"
        )));
    }
    if &*root.name != "process" || ![EXECUTABLE, ABSTRACT, ""].contains(&namespace) {
        return Err(root.error(format!("<{}> of the namespace '{namespace}' is no WS-BPEL 2.0 process", root.name)));
    }
    let extensions = root.all("extensions").flat_map(|extensions| extensions.all("extension"));
    for extension in extensions {
        if yes(extension, "mustUnderstand")? == Some(true) {
            let name = extension.attribute("namespace").unwrap_or_default();
            return Err(broken(
                &extension.origin(),
                9,
                format!("the extension '{name}' must be understood, and is not"),
            ));
        }
    }
    let is_abstract = namespace == ABSTRACT || root.attribute("abstractProcessProfile").is_some();
    model.processes.push(model.activities.len());
    let wsdl = Wsdl::beside(root, model);
    let mut reader = ActivityReader {
        model,
        root,
        is_abstract,
        wsdl,
        open: Vec::new(),
        declared: Vec::new(),
        event_scope: None,
        ignored: Default::default(),
    };
    reader.nested(root, "process", |reader, node| reader.scope(root, node))?;
    // Last, so that an attribute of BPEL4WS 1.1 is refused as what it is.
    attributes::check(root)?;
    Ok(reader.wsdl.files)
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Sort {
    Variable,
    PartnerLink,
    CorrelationSet,
    MessageExchange,
    Link,
}

struct ActivityReader<'a> {
    model: &'a mut Model,
    root: &'a Xml,
    is_abstract: bool,
    wsdl: Wsdl,
    /// The activities around the one being read.
    open: Vec<(Node, &'a Xml)>,
    /// The names in force, the innermost last.
    declared: Vec<FxHashMap<(Sort, &'a str), usize>>,
    /// The scope of the latest `onEvent`, whose partner links the event has declared already.
    event_scope: Option<Node>,
    /// The extension elements that have had their warning.
    ignored: FxHashSet<&'a str>,
}

/// An attribute's value, unless it is empty or an abstract process hides it.
fn given<'a>(xml: &'a Xml, attribute: &str) -> Option<&'a str> {
    let found = xml.attributes.iter().find(|(name, _)| &**name == attribute);
    found.map(|(_, value)| value.trim()).filter(|value| !["", "##opaque"].contains(value))
}

fn yes(xml: &Xml, attribute: &str) -> Result<Option<bool>> {
    let read = |value: &str| match value.to_lowercase().as_str() {
        "yes" | "true" => Ok(true),
        "no" | "false" => Ok(false),
        _ => Err(xml.error(format!("'{attribute}' must be 'yes' or 'no', not '{value}'"))),
    };
    given(xml, attribute).map(read).transpose()
}

/// The child called `name`, of which there may be one.
fn only<'a>(xml: &'a Xml, name: &'a str) -> Result<Option<&'a Xml>> {
    match xml.all(name).nth(1) {
        Some(second) => Err(second.error(format!("<{}> has a second <{name}>", xml.name))),
        None => Ok(xml.child(name)),
    }
}

impl<'a> ActivityReader<'a> {
    /// Adds an activity for `xml` within the open one, and has `content` read what it is.
    fn nested(
        &mut self,
        xml: &'a Xml,
        tag: &'static str,
        content: impl FnOnce(&mut Self, Node) -> Result<Kind>,
    ) -> Result<Node> {
        let node = self.model.activities.len();
        let parent = self.open.last().map(|&(parent, _)| parent);
        let outer = parent.map(|parent| &self.model.activities[parent]);
        let name = given(xml, "name").or_else(|| xml.attribute("id")).unwrap_or_default();
        self.model.activities.push(Activity {
            element: Element::new("", name, xml.origin()),
            tag,
            process: self.model.processes.len() - 1,
            parent,
            suppresses_join_failure: yes(xml, "suppressJoinFailure")?
                .unwrap_or(outer.is_some_and(|outer| outer.suppresses_join_failure)),
            exits_on_standard_fault: yes(xml, "exitOnStandardFault")?
                .unwrap_or(outer.is_some_and(|outer| outer.exits_on_standard_fault)),
            ..Activity::default()
        });
        self.open.push((node, xml));
        self.search_attributes(xml, node);
        let kind = content(self, node)?;
        self.open.pop();
        let end = self.model.activities.len();
        (self.model.activities[node].kind, self.model.activities[node].end) = (kind, end);
        Ok(node)
    }

    /// Runs `read` with room for declarations of its own.
    fn declaring<T>(&mut self, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.declared.push(FxHashMap::default());
        let result = read(self);
        self.declared.pop();
        result
    }

    /// Whether the name is new in the innermost scope.
    fn declare(&mut self, sort: Sort, name: &'a str, index: usize) -> bool {
        self.declared.last_mut().is_some_and(|names| names.insert((sort, name), index).is_none())
    }

    fn find(&self, sort: Sort, name: &str) -> Option<usize> {
        self.declared.iter().rev().find_map(|names| names.get(&(sort, name)).copied())
    }

    fn resolve(&self, xml: &Xml, sort: Sort, name: &str) -> Result<usize> {
        self.find(sort, name).ok_or_else(|| {
            let in_event = self.open.last().is_some_and(|(_, open)| &*open.name == "onEvent");
            let (kind, rule, section) = match sort {
                Sort::Variable => ("variable", None, "8.1"),
                Sort::PartnerLink => ("partner link", in_event.then_some(84), "6.2"),
                Sort::CorrelationSet => ("correlation set", in_event.then_some(88), "9.2"),
                Sort::MessageExchange => ("message exchange", Some(if in_event { 89 } else { 61 }), "10.4.1"),
                Sort::Link => ("link", Some(65), "11.6.1"),
            };
            let known = self.declared.iter().flat_map(|names| names.keys()).filter(|key| key.0 == sort);
            let cause =
                format!("'{name}' is not declared here: {}", names::unknown(kind, name, known.map(|key| key.1)));
            match rule {
                Some(rule) => broken(&xml.origin(), rule, cause),
                None => xml.error(format!("{cause} (WS-BPEL 2.0, section {section})")),
            }
        })
    }

    fn qname(&self, xml: &Xml, name: &str) -> QName {
        let (prefix, local) = name.split_once(':').unwrap_or(("", name));
        let key = if prefix.is_empty() { "xmlns".to_owned() } else { format!("xmlns:{prefix}") };
        let mut around = std::iter::once(xml).chain(self.open.iter().rev().map(|&(_, open)| open));
        let namespace = match around.find_map(|xml| given(xml, &key)) {
            Some(ABSTRACT) => EXECUTABLE,
            None if ["", "bpel", "bpws"].contains(&prefix) => EXECUTABLE,
            bound => bound.unwrap_or(prefix),
        };
        QName { namespace: Some(namespace.to_owned()), local: local.to_owned() }
    }

    /// The children of `xml` that are activities. Any other must be `expected`, or an extension.
    fn activities_in(&mut self, xml: &'a Xml, expected: &[&str]) -> Result<Vec<&'a Xml>> {
        let mut activities = Vec::new();
        for child in &xml.children {
            let name = &*child.name;
            let is_link_end = LINK_ENDS.contains(&name) && (ACTIVITIES.contains(&&*xml.name));
            if child.namespace != self.root.namespace && !ACTIVITIES.contains(&name) && !expected.contains(&name) {
                self.refuse_hidden_activity(child)?;
                self.search_extension(child);
                if self.ignored.insert(name) {
                    let text = format!("the extension element <{name}> is only searched for the names of variables");
                    self.model.note(NoteKind::Warning, "ignored-extension", child.origin(), text);
                }
            } else if ACTIVITIES.contains(&name) {
                activities.push(child);
            } else if ["switch", "terminate", "partners"].contains(&name) {
                return Err(child.error(format!("<{name}> belongs to BPEL4WS 1.1; ifcert reads WS-BPEL 2.0")));
            } else if !(name == "documentation" || is_link_end || expected.contains(&name)) {
                return Err(child.error(format!("WS-BPEL 2.0 has no <{name}> within <{}>", xml.name)));
            }
        }
        Ok(activities)
    }

    /// Only an extension knows when the activities in it run, and to pass over them could hide a leak.
    fn refuse_hidden_activity(&self, extension: &Xml) -> Result<()> {
        let mut waiting: Vec<&Xml> = extension.children.iter().collect();
        while let Some(xml) = waiting.pop() {
            if xml.namespace == self.root.namespace && ACTIVITIES.contains(&&*xml.name) {
                let cause =
                    format!("the extension <{}> holds <{}>, and when that runs is not known", extension.name, xml.name);
                return Err(xml.error(cause));
            }
            waiting.extend(xml.children.iter().filter(|child| &*child.name != "literal"));
        }
        Ok(())
    }

    /// Checks that `xml` holds only what is `expected`.
    fn leaf(&mut self, xml: &'a Xml, expected: &[&str]) -> Result<()> {
        match self.activities_in(xml, expected)?.first() {
            Some(inner) => Err(inner.error(format!("<{}> cannot hold the activity <{}>", xml.name, inner.name))),
            None => Ok(()),
        }
    }

    /// Reads the one activity within `xml`.
    fn body(&mut self, xml: &'a Xml, expected: &[&str]) -> Result<Node> {
        match self.activities_in(xml, expected)?[..] {
            [body] => self.activity(body),
            [] => Err(xml.error(format!("<{}> has no activity", xml.name))),
            [_, second, ..] => {
                Err(second.error(format!("<{}> has a second activity; put them in a <sequence>", xml.name)))
            }
        }
    }

    fn activity(&mut self, xml: &'a Xml) -> Result<Node> {
        let tag = ACTIVITIES.into_iter().find(|&tag| tag == &*xml.name).unwrap_or_default();
        // An extension's own element carries its name and its links.
        let inner = xml.children.iter().find(|child| tag == "extensionActivity" && &*child.name != "documentation");
        let xml = inner.unwrap_or(xml);
        let has_handlers = ["catch", "catchAll", "compensationHandler"].iter().any(|name| xml.child(name).is_some());
        let tag = if tag == "invoke" && has_handlers { "handlers" } else { tag };
        self.nested(xml, tag, |reader, node| {
            reader.link_ends(xml, node)?;
            match tag {
                "sequence" => reader.several(xml, &[]).map(|()| Kind::Sequence),
                "flow" => reader.declaring(|reader| reader.flow(xml, node)),
                "if" => reader.choice(xml, node),
                "while" => reader.repetition(xml, node).map(|()| Kind::While),
                "repeatUntil" => reader.repetition(xml, node).map(|()| Kind::RepeatUntil),
                "forEach" => reader.for_each(xml, node),
                "pick" => reader.pick(xml, node),
                "scope" => reader.scope(xml, node),
                "handlers" => reader.invoke_with_handlers(xml, node),
                "invoke" => reader.invoke(xml, node),
                "receive" => reader.leaf(xml, &messages::INBOUND).and_then(|()| reader.receive(xml, node)),
                "reply" => reader.reply(xml, node),
                _ => reader.basic(xml, tag, node),
            }
        })
    }

    /// The elements called `item` in the children called `list`.
    fn listed(&mut self, xml: &'a Xml, list: &'a str, item: &'a str) -> Result<Vec<&'a Xml>> {
        xml.all(list).try_for_each(|list| self.leaf(list, &[item]))?;
        Ok(xml.all(list).flat_map(|list| list.all(item)).collect())
    }

    fn refuse_old_attribute(&self, xml: &Xml, name: &str, element: &str) -> Result<()> {
        given(xml, name).map_or(Ok(()), |_| {
            Err(xml.error(format!("'{name}' as an attribute belongs to BPEL4WS 1.1; WS-BPEL 2.0 has <{element}>")))
        })
    }

    /// The child `name` of `xml`, which only an abstract process may leave out.
    fn expression(&self, xml: &'a Xml, name: &'a str) -> Result<Option<&'a Xml>> {
        self.refuse_old_attribute(xml, name, name)?;
        match only(xml, name)? {
            None if !self.is_abstract => Err(xml.error(format!("<{}> has no <{name}>", xml.name))),
            found => Ok(found),
        }
    }
}
