//! What process engines make of an element: Camunda 7 and 8, Flowable and Activiti, jBPM and Kogito.
//!
//! Each attribute and extension element is understood, or searched for known names. The result is a
//! list of texts with their roles. No name is resolved here.

pub(super) mod connectors;
pub(super) mod declared;
pub(super) mod extensions;
mod forms;
pub(super) mod library;
pub(super) mod performers;
mod tables;

use super::access::Gap;
use super::code::expression::{constant, embedded};
use super::code::script::{BUSINESS_KEY, Calls, Effect, assigned, receivers};
use super::files::{Files, children, filled};
use super::model::{Event, Kind, Model, NodeId};
use super::nodes::kind_of;
use crate::formats::xml::Xml;
use library::Library;

const UNSEEN: &str = "unseen-code";
pub(super) const CODE: Gap = Gap::new(UNSEEN, "it runs code that no file shows");
const NO_FORM: Gap = Gap::new(UNSEEN, "it has no form, so its performer may see and change any variable");
const MISSING_FORM: Gap = Gap::new(UNSEEN, "its form is in none of the files");
const MISSING_TABLE: Gap = Gap::new(UNSEEN, "a decision table that it needs is in none of the files");
const MISSING_PROCESS: Gap = Gap::new(UNSEEN, "what it runs is in none of the files");
const TWO_PROCESSES: Gap = Gap::new(UNSEEN, "several processes have the id that it calls");
pub(super) const COMPUTED: Gap =
    Gap::new("computed-name", "it names a variable, a message or a process only as it runs");

/// What a text is to its element. Those up to `Name` are expressions, which bring in variables.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Role {
    /// The source of an input mapping.
    Input,
    /// The source of an output mapping.
    Output,
    /// A part of its form or its table, for which an input mapping can stand in.
    Shown,
    /// An expression inside some other text, such as its name.
    Template,
    /// It decides how the element goes on.
    Condition,
    /// It decides when a catching event fires.
    Timer,
    /// A message is accepted only if it has this value. It is not read.
    Key,
    /// It gives the name of a message, a signal or a process, or the code of an error.
    Name,
    /// Only the names that are known from elsewhere are read.
    Mention,
    /// The same, and they decide when a catching event fires.
    Wait,
    /// The known names are written.
    Target,
    Script,
    /// A part of an extension that is not understood.
    Foreign,
}

/// What one element's attributes, extensions, scripts, form and table say.
#[derive(Default)]
pub(super) struct Mappings<'a> {
    pub(super) texts: Vec<(Role, &'a str)>,
    /// The variables, or fields, that a mapping, a form or a table writes.
    pub(super) writes: Vec<String>,
    /// How many of them are its own. The rest come with what it catches.
    pub(super) own_writes: usize,
    /// The variables, or fields, that its form shows.
    pub(super) fields: Vec<String>,
    /// The variables that its code plainly sets.
    pub(super) sets: Vec<&'a str>,
    /// The variables that it writes if anything else names them.
    pub(super) results: Vec<String>,
    /// The variables that it sets for its own use, or for its body's.
    pub(super) locals: Vec<&'a str>,
    /// Those of them that an input mapping sets.
    pub(super) inputs: Vec<&'a str>,
    /// The names of the variables in what it sends or throws.
    pub(super) payload: Vec<&'a str>,
    pub(super) has_input_mapping: bool,
    /// Of what it catches, only what its output mapping names becomes a variable.
    pub(super) filters: bool,
    /// It hands all variables to what it calls or throws.
    pub(super) passes_all: bool,
    /// Its code asks for all variables.
    pub(super) gets_all: bool,
    /// Its code, or what it calls, may be at work in any other process.
    pub(super) roams: bool,
    /// It may throw an error, though no event shows that.
    pub(super) throws: bool,
    /// The parts of its scripts whose names may be written.
    pub(super) changeable: Vec<&'a str>,
    /// Those that a parser has shown to be comments.
    comments: Vec<&'a str>,
    pub(super) unseen: Option<Gap>,
    pub(super) unseen_condition: Option<Gap>,
}

struct Visitor<'v, 'a> {
    files: &'v Files<'a>,
    library: &'a Library<'a>,
    /// The node's own element.
    element: &'a Xml,
    found: Mappings<'a>,
    has_form: bool,
    /// It says what does its work, be that seen or not.
    is_implemented: bool,
}

impl<'a> Mappings<'a> {
    pub(super) fn of(files: &Files<'a>, library: &'a Library<'a>, model: &Model<'a>, id: NodeId) -> Self {
        let node = &model.nodes[id];
        let (element, found) = (node.xml, Self::default());
        let mut visitor = Visitor { files, library, element, found, has_form: false, is_implemented: false };
        visitor.node(element);
        // A definition may stand outside the event.
        for &(_, definition) in node.events.iter().filter(|_| element.child("eventDefinitionRef").is_some()) {
            visitor.tree(definition);
        }
        for holder in std::iter::once(element).chain(node.events.iter().map(|&(_, definition)| definition)) {
            visitor.referred(holder, node.kind == Kind::Throw || &*element.name == "sendTask");
        }
        visitor.surroundings(model, id);
        visitor.conditions(model, id);
        visitor.connector();
        visitor.implementation(model, id);
        visitor.library.activiti_mappings(element, &mut visitor.found);
        visitor.found
    }

    pub(super) fn with_role(&self, wanted: impl Fn(Role) -> bool) -> impl Iterator<Item = &'a str> {
        self.texts.iter().filter(move |(role, _)| wanted(*role)).map(|&(_, text)| text)
    }

    pub(super) fn names_data(&self) -> bool {
        let lists = [&self.writes, &self.fields, &self.results];
        !(self.texts.is_empty()
            && self.sets.is_empty()
            && self.locals.is_empty()
            && lists.iter().all(|it| it.is_empty()))
    }

    /// Whether `part`, which lies in one of its texts, lies in a comment.
    pub(super) fn is_comment(&self, part: &str) -> bool {
        self.comments.iter().any(|comment| comment.as_bytes().as_ptr_range().contains(&part.as_ptr()))
    }

    #[cfg_attr(not(feature = "scripts"), expect(unused_variables, reason = "only the parsers ask for the format"))]
    fn script(&mut self, format: &str, script: &'a str) {
        self.add(Role::Script, [script]);
        #[cfg(feature = "scripts")]
        if let Some(parsed) = super::code::syntax::parse(format, script) {
            self.comments.extend(parsed.comments);
            return self.changeable.extend(parsed.targets.unwrap_or_else(|| vec![script]));
        }
        self.changeable.push(script);
    }

    fn add(&mut self, role: Role, texts: impl IntoIterator<Item = &'a str>) {
        for text in texts.into_iter().filter(|text| !text.trim().is_empty()) {
            self.texts.push((role, text));
            if matches!(role, Role::Target | Role::Foreign) {
                continue;
            }
            let calls = Calls::of(text);
            self.gets_all |= calls.gets_all;
            self.passes_all |= calls.gets_all && calls.message.is_some();
            self.roams |= calls.roams();
            self.throws |= text.contains("pmnError");
            self.texts.extend(text.contains("BusinessKey").then_some((Role::Mention, BUSINESS_KEY)));
            let unseen = if role == Role::Condition { &mut self.unseen_condition } else { &mut self.unseen };
            *unseen = unseen.or(calls.computes.then_some(COMPUTED));
            // What is set on a message goes with it.
            self.payload.extend(calls.sets.iter().filter(|_| calls.message.is_some()));
            // A condition that sets a variable does work of its own.
            let works = || !calls.sets.is_empty() || receivers(text).iter().any(|call| call.1 == Effect::Keeps);
            self.texts.extend((role == Role::Condition && works()).then_some((Role::Mention, text)));
            self.sets.extend(calls.sets);
            self.sets.extend(assigned(if role == Role::Script { text } else { "" }));
        }
    }

    fn write(&mut self, target: Option<&'a str>) {
        match target.map(|target| (target, embedded(target))) {
            Some((target, computed)) if computed.is_empty() => self.writes.push(target.to_owned()),
            Some((_, computed)) => {
                self.add(Role::Template, computed.iter().copied());
                self.add(Role::Target, computed);
                self.unseen.get_or_insert(COMPUTED);
            }
            None => {}
        }
    }

    fn input(&mut self, target: Option<&'a str>) {
        self.has_input_mapping = true;
        for list in [&mut self.locals, &mut self.inputs, &mut self.payload] {
            list.extend(target);
        }
    }
}

/// The innermost process around a node.
fn process_of<'a>(model: &Model<'a>, id: NodeId) -> &'a Xml {
    let mut around = model.outwards(id).map(|node| model.scopes[model.nodes[node].scope].xml);
    around.find(|xml| &*xml.name == "process").unwrap_or(model.scopes[model.root_of(id)].xml)
}

impl<'a> Visitor<'_, 'a> {
    /// An element without the nodes and flows that it contains.
    fn node(&mut self, xml: &'a Xml) {
        self.visit(xml);
        let others = ["sequenceFlow", "textAnnotation", "laneSet", "association", "incoming", "outgoing"];
        // Engines show a user task's documentation as its description.
        let is_inert = |child: &Xml| &*child.name == "documentation" && !xml.name.ends_with("serTask");
        let is_own = |child: &&Xml| kind_of(child).is_none() && !others.contains(&&*child.name) && !is_inert(child);
        let is_condition = |child: &&Xml| ["conditionExpression", "correlationSubscription"].contains(&&*child.name);
        xml.children.iter().filter(is_own).filter(|child| !is_condition(child)).for_each(|child| self.tree(child));
    }

    fn tree(&mut self, xml: &'a Xml) {
        let mut open = vec![xml];
        while let Some(xml) = open.pop() {
            if self.visit(xml) {
                open.extend(xml.children.iter().rev());
            }
        }
    }

    /// The message, signal, error or escalation that `holder` refers to.
    fn referred(&mut self, holder: &'a Xml, throws: bool) {
        for attribute in ["messageRef", "signalRef", "errorRef", "escalationRef"] {
            let Some(root) = self.files.follow(holder, attribute) else {
                self.name(filled(holder, attribute));
                continue;
            };
            let is_fault = attribute.starts_with('e');
            self.name(if is_fault { filled(root, "errorCode").or(filled(root, "escalationCode")) } else { None });
            self.name(filled(root, "name").filter(|_| !is_fault));
            // An error's message is made where it is thrown, and a message's key where it is awaited.
            if throws || !is_fault {
                let start = self.found.texts.len();
                self.node(root);
                self.found.texts.extract_if(start.., |(role, _)| throws && *role == Role::Key).for_each(drop);
            }
        }
    }

    /// A name that may be computed.
    fn name(&mut self, value: Option<&'a str>) {
        self.found.add(Role::Name, value.filter(|value| constant(value).is_none()).into_iter().flat_map(embedded));
    }

    /// A flow's extensions count for the node that it leads to, and a process's for its first and last nodes.
    fn surroundings(&mut self, model: &Model<'a>, id: NodeId) {
        let node = &model.nodes[id];
        for flow in node.incoming.iter().map(|&flow| model.flows[flow].xml).filter(|xml| xml.name.ends_with("Flow")) {
            flow.all("extensionElements").for_each(|extensions| self.tree(extensions));
            for (name, value) in
                flow.attributes.iter().filter(|(name, value)| name.contains(':') && embedded(value).is_empty())
            {
                self.found.add(Role::Foreign, self.is_odd(flow, name).then_some(value.as_str()));
            }
        }
        let is_outermost = node.kind != Kind::Boundary && node.incoming.is_empty() || node.outgoing.is_empty();
        let scope = model.scopes[node.scope].xml;
        if is_outermost && &*scope.name == "process" {
            self.visit(scope);
            scope.all("extensionElements").for_each(|extensions| self.tree(extensions));
        }
        if node.kind != Kind::Boundary && node.incoming.is_empty() {
            scope.all("dataObject").chain(scope.all("property")).for_each(|datum| self.initial_value(datum));
        }
        if !node.receives.is_empty() {
            let bindings = process_of(model, id).all("correlationSubscription").flat_map(children);
            self.found.add(Role::Key, bindings.flat_map(children).map(Xml::text));
        }
    }

    /// Flowable and Kogito compute a variable's first value when its scope starts.
    fn initial_value(&mut self, datum: &'a Xml) {
        let parts = datum.all("extensionElements").flat_map(|all| &all.children);
        let values = parts.flat_map(|part| part.children.iter().chain([part])).flat_map(|xml| embedded(xml.text()));
        for expression in values {
            self.found.add(Role::Output, [expression]);
            self.found.write(filled(datum, "name").or(filled(datum, "id")));
        }
    }

    fn conditions(&mut self, model: &Model<'a>, id: NodeId) {
        let node = &model.nodes[id];
        let branches = model.branches(id);
        let flows = node.outgoing.iter().map(|&flow| &model.flows[flow]).filter(|_| branches);
        let conditional = node.events.iter().filter(|(event, _)| *event == Event::Conditional);
        let conditions = (flows.clone().filter_map(|flow| flow.condition))
            .chain(conditional.flat_map(|(_, xml)| xml.all("condition")))
            .chain(node.xml.all("activationCondition"));
        for condition in conditions {
            self.found.add(Role::Condition, [condition.text()]);
            match condition.attribute("resource").map(|path| self.library.texts(path)) {
                Some(scripts) if scripts.is_empty() => self.found.unseen_condition = Some(CODE),
                scripts => self.found.add(Role::Condition, scripts.into_iter().flatten()),
            }
        }
        // A flow with a skip expression is taken whatever its condition says.
        let values = flows.flat_map(|flow| &flow.xml.attributes).filter(|(name, _)| name.contains(':'));
        self.found.add(Role::Condition, values.flat_map(|(_, value)| embedded(value)));
    }

    /// What does a task's work, where its extensions have not said.
    fn implementation(&mut self, model: &Model<'a>, id: NodeId) {
        let (node, xml) = (&model.nodes[id], self.element);
        let global = self.files.follow(xml, "calledElement").filter(|called| called.name.starts_with("global"));
        global.into_iter().for_each(|task| self.node(task));
        let is_executable = filled(process_of(model, id), "isExecutable").is_some_and(|is| is == "true" || is == "1");
        // jBPM and Kogito hand a task its inputs and nothing else.
        let is_confined = || xml.child("ioSpecification").is_some() && self.files.declares(xml, "drools");
        let gap = match (&*xml.name, node.body) {
            ("callActivity", Some(body)) => self.files.has_namesake(model.scopes[body].xml).then_some(TWO_PROCESSES),
            ("callActivity", None) if global.is_none() => Some(MISSING_PROCESS),
            _ if !is_executable || is_confined() => None,
            ("userTask", _) if !self.has_form => Some(NO_FORM),
            ("subProcess", None) => Some(MISSING_PROCESS),
            ("serviceTask" | "businessRuleTask" | "scriptTask", _) if !self.is_implemented => Some(CODE),
            _ => None,
        };
        let is_computed = self.found.with_role(|role| role == Role::Name).next().is_some();
        self.found.roams |= gap == Some(TWO_PROCESSES) || gap == Some(MISSING_PROCESS) && is_computed;
        self.found.unseen = gap.or(self.found.unseen);
    }
}
