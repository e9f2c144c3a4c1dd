//! The tasks and events that an engine makes senders or receivers, though BPMN does not draw them so.

use super::super::code::expression::constant;
use super::super::code::is_among;
use super::super::code::script::Calls;
use super::super::files::children;
use super::extensions::attribute;
use super::{Role, Visitor};
use crate::formats::xml::Xml;
use std::rc::Rc;

/// What Flowable's HTTP task appends to its prefix, to name its results.
const HTTP_RESULTS: &str = "ResponseBody ResponseHeaders ResponseStatusCode ResponseReason ResponseProtocol \
    ErrorMessage RequestUrl RequestBody RequestHeaders RequestMethod";

/// The extensions of a node and of its event definitions.
pub(super) fn extensions(node: &Xml) -> impl Iterator<Item = &Xml> {
    let holders = children(node).filter(|child| child.name.ends_with("EventDefinition")).chain([node]);
    holders.flat_map(|holder| holder.all("extensionElements")).flat_map(|all| &all.children)
}

/// Whether it is a node with nothing that an engine could give a meaning to. Most are, and are passed over quickly.
pub(super) fn is_bare(node: &Xml) -> bool {
    let is_plain = |(name, value): &(Rc<str>, String)| {
        matches!(&**name, "id" | "name" | "default" | "gatewayDirection") && !value.contains(['{', '='])
    };
    let is_link =
        |child: &Xml| matches!(&*child.name, "incoming" | "outgoing") || child.name.ends_with("putAssociation");
    ["Task", "task", "Event", "Gateway"].iter().any(|ending| node.name.ends_with(ending))
        && node.attributes.iter().all(is_plain)
        && node.children.iter().all(is_link)
        && node.text().is_empty()
}

/// The value of a field, a header or a property, in any of its spellings.
pub(super) fn value(xml: &Xml) -> Option<&str> {
    let given = ["value", "stringValue", "expression", "source"].into_iter().find_map(|name| attribute(xml, name));
    given.or_else(|| xml.children.iter().chain([xml]).map(Xml::text).find(|text| !text.is_empty()))
}

/// The field `name` that is injected into a task or a listener.
pub(super) fn field<'a>(holder: &'a Xml, name: &str) -> Option<&'a str> {
    let mut fields = extensions(holder).chain(&holder.children).filter(|xml| &*xml.name == "field");
    fields.find(|field| attribute(field, "name") == Some(name)).and_then(value)
}

/// Whether a job type of Camunda 8 is that of a connector, which is given its inputs and nothing else.
pub(super) fn is_connector(job: &str) -> bool {
    job.starts_with("io.camunda") && !job.starts_with("io.camunda.zeebe")
}

/// Whether it sends its inputs out of the engine, as by mail or HTTP.
fn connects(node: &Xml) -> bool {
    let by_extension = |xml: &Xml| match &*xml.name {
        "connector" => true,
        "taskDefinition" => attribute(xml, "type").is_some_and(is_connector),
        _ => false,
    };
    let is_one_of = |name, kinds: &[&str]| attribute(node, name).is_some_and(|is| kinds.contains(&&*is.to_lowercase()));
    extensions(node).any(by_extension)
        || is_one_of("type", &["mail", "http", "camel", "mule", "send-event"])
        || is_one_of("taskName", &["email", "rest", "webservice"])
}

fn event_type<'a>(node: &'a Xml, element: &str) -> Option<&'a str> {
    extensions(node).find(|xml| &*xml.name == element).map(Xml::text).filter(|name| !name.is_empty())
}

/// The name of the message that it sends, where a field, an input or a call gives one.
fn given_name(node: &Xml) -> Option<&str> {
    let is_name = |xml: &&Xml| attribute(xml, "name").or_else(|| attribute(xml, "target")) == Some("messageName");
    let inputs = || extensions(node).flat_map(|xml| &xml.children).filter(|xml| xml.name.starts_with("input"));
    let code = children(node)
        .chain([node])
        .flat_map(|xml| attribute(xml, "expression").into_iter().chain((&*xml.name == "script").then(|| xml.text())));
    (field(node, "messageName").or_else(|| inputs().find(is_name).and_then(value)))
        .or_else(|| code.into_iter().find_map(|code| Calls::of(code).message))
        .or_else(|| event_type(node, "eventType").filter(|_| connects(node)))
}

pub(in super::super) fn sent_name(node: &Xml) -> Option<&str> {
    given_name(node).map(|name| constant(name).unwrap_or(name))
}

/// The type of the event that it waits for, in Flowable's event registry.
pub(in super::super) fn awaited_name(node: &Xml) -> Option<&str> {
    let own = event_type(node, "eventType").filter(|_| !connects(node));
    own.or_else(|| event_type(node, "triggerEventType"))
}

pub(in super::super) fn sends(node: &Xml) -> bool {
    // An agent's connector runs an ad-hoc subprocess, and is told all that its tools find.
    let can_send =
        node.name.ends_with("ask") || is_among("endEvent intermediateThrowEvent adHocSubProcess", &node.name);
    can_send && !is_bare(node) && (connects(node) || given_name(node).is_some())
}

impl Visitor<'_, '_> {
    /// The tasks that are built into an engine. Their fields are all that they are given.
    pub(super) fn connector(&mut self) {
        let xml = self.element;
        if is_bare(xml) {
            return;
        }
        if connects(xml) {
            self.found.has_input_mapping = true;
            let is_job = extensions(xml).any(|xml| ["connector", "taskDefinition"].contains(&&*xml.name));
            self.is_implemented |= is_job;
        }
        self.name(given_name(xml));
        self.found.passes_all |= attribute(xml, "type") == Some("camel");
        // A mail's text may be given by the name of a variable.
        self.found.add(Role::Input, ["textVar", "htmlVar"].into_iter().filter_map(|name| field(xml, name)));
        for name in ["responseVariableName", "outputVariable", "errorCodeVariable", "exceptionVariableName"] {
            self.found.write(field(xml, name));
        }
        if attribute(xml, "type") == Some("http") {
            let prefix = field(xml, "resultVariablePrefix").or(attribute(xml, "id")).unwrap_or_default();
            let names = HTTP_RESULTS.split_whitespace().flat_map(|name| [format!("{prefix}{name}"), name.to_owned()]);
            self.found.results.extend(names);
        }
    }
}
