//! The meaning of each element and attribute that an engine reads. Engines share most names, so
//! an element is known by its local name alone.

use super::super::code::expression::{embedded, keys, templates};
use super::super::code::is_among;
use super::super::code::script::{BUSINESS_KEY, receivers};
use super::super::files::Files;
use super::connectors::{field, is_bare, is_connector, value};
use super::{CODE, COMPUTED, Role, Visitor};
use crate::formats::xml::Xml;

/// Parts of the namespaces of modelling tools and simulators, whose extensions no engine runs.
const DRAWING_TOOLS: [&str; 17] = [
    "signavio",
    "boc-group",
    "trisotech",
    "bizagi",
    "itp-commerce",
    "w4.eu",
    "bpsim",
    "/color",
    "biocolor",
    "/modeler",
    "/design",
    "yaoqiang",
    "ibm.com",
    "softwareag",
    "visual-paradigm",
    "sparxsystems",
    "/DI",
];

/// The extension elements whose values hold a variable only inside an expression.
const PLAIN: &str = "ioMapping inputOutput taskHeaders header properties formData validation constraint list map entry \
    value string expression field connector connectorId executionListeners taskListeners executionListener taskListener \
    eventListener userTask assignmentDefinition taskSchedule priorityDefinition failedJobRetryTimeCycle mapException \
    potentialStarter localization documentation metaData metaValue import global eventType triggerEventType channelKey \
    systemChannel versionTag jobCategory historyLevel errorEventDefinition publishMessage taskDefinition";

/// Likewise, the attributes of engines on BPMN's own elements.
const PLAIN_ATTRIBUTES: &str = "class type topic assignee candidateGroups candidateUsers candidateStarterGroups \
    candidateStarterUsers owner category priority dueDate followUpDate formKey formRef formRefBinding formRefVersion \
    decisionRef decisionRefBinding mapDecisionResult async asyncBefore asyncAfter asyncLeave exclusive versionTag \
    historyTimeToLive modelerTemplate modelerTemplateVersion modelerTemplateIcon initiator expression errorMessage \
    delegateExpression skipExpression resource collection elementVariable elementIndexVariable inheritVariables \
    caseRef caseDefinitionKey scope formFieldValidation autoStoreVariables packageName version dtype taskName msgref \
    erefname ruleFlowGroup serviceimplementation serviceinterface serviceoperation signalExpression messageExpression";

/// The attributes that name a variable for a result.
const RESULTS: &str = "resultVariable resultVariableName errorCodeVariable errorMessageVariable errorVariableName \
    escalationCodeVariable outputCollection idVariableName taskIdVariableName";

/// The attributes that name code.
const DELEGATES: &str = "class delegateExpression topic ruleFlowGroup caseDefinitionKey variableMappingClass \
    variableMappingDelegateExpression formHandlerClass";

/// By its local name, if it is not blank.
pub(super) fn attribute<'a>(xml: &'a Xml, name: &str) -> Option<&'a str> {
    xml.attribute(name).map(str::trim).filter(|value| !value.is_empty())
}

/// The expressions in a value, or else the value, as the name of a variable.
fn named(value: &str) -> Vec<&str> {
    Some(embedded(value)).filter(|found| !found.is_empty()).unwrap_or_else(|| vec![value])
}

/// Whether the end of a data association is a variable, as it may be in Flowable and jBPM, and not an id.
pub(in super::super) fn names_variable(files: &Files, from: &Xml, reference: &str) -> bool {
    let has_variables = || ["flowable.org", "activiti.org"].iter().any(|vendor| files.declares(from, vendor));
    !reference.is_empty() && files.find(from, reference).is_none() && (reference.contains('{') || has_variables())
}

impl<'a> Visitor<'_, 'a> {
    /// Gives whether its children are still to be visited.
    pub(super) fn visit(&mut self, xml: &'a Xml) -> bool {
        let is_standard = xml.namespace == self.element.namespace;
        if is_standard && is_bare(xml) {
            return true;
        }
        if !is_standard && DRAWING_TOOLS.iter().any(|tool| xml.namespace.contains(tool)) {
            self.search(xml, false);
            return true;
        }
        match &*xml.name {
            "userTaskForm" => return false,
            "subscription" => self.found.add(Role::Key, attribute(xml, "correlationKey").into_iter().flat_map(named)),
            "condition" if is_standard => {}
            name if name.to_lowercase().ends_with("script") => self.script(xml),
            name => {
                let is_known = self.mapping(xml) || self.form(xml) || self.table(xml) || self.control(xml);
                self.search(xml, !is_known && !is_standard && !is_among(PLAIN, name));
                self.code(xml);
            }
        }
        true
    }

    /// Whether an attribute of that name is an extension that is not understood.
    pub(super) fn is_odd(&self, xml: &'a Xml, attribute: &str) -> bool {
        let (prefix, local) = attribute.split_once(':').unwrap_or(("", attribute));
        !["", "xsi", "xml", "xmlns"].contains(&prefix)
            && !is_among(PLAIN_ATTRIBUTES, local)
            && !DRAWING_TOOLS.iter().any(|tool| self.files.namespace(xml, prefix).contains(tool))
    }

    /// Finds the expressions in its values. Of one that is `foreign`, the rest is searched too.
    fn search(&mut self, xml: &'a Xml, foreign: bool) {
        for (name, value) in xml.attributes.iter().filter(|(name, _)| !name.starts_with("xmlns")) {
            let local = name.rsplit(':').next().unwrap_or(name);
            // Mostly a call just hands on the key that it has.
            if local == BUSINESS_KEY && !value.contains("BusinessKey") && !value.trim().is_empty() {
                self.found.sets.push(BUSINESS_KEY);
                self.found.locals.push(BUSINESS_KEY);
            }
            if is_among(RESULTS, local) {
                self.found.write(Some(value.trim()).filter(|value| !value.is_empty()));
                continue;
            }
            let expressions = if local == "name" { templates(value) } else { embedded(value) };
            if !expressions.is_empty() && attribute(xml, "name") == Some("correlationKeyExpression") {
                continue;
            }
            if expressions.is_empty() && (self.is_odd(xml, name) || foreign && local != "id") {
                self.found.add(Role::Foreign, [value.as_str()]);
            }
            self.found.add(if local == "delegateExpression" { Role::Mention } else { Role::Template }, expressions);
        }
        // A guard is no read.
        if !xml.name.ends_with("Condition") && &*xml.name != "loopCardinality" {
            self.found.add(Role::Template, embedded(xml.text()));
        }
        self.found.add(Role::Foreign, foreign.then(|| xml.text()));
    }

    fn script(&mut self, xml: &'a Xml) {
        let format = |xml| attribute(xml, "scriptFormat").or_else(|| attribute(xml, "language"));
        let format = format(xml).or_else(|| format(self.element).filter(|_| xml.namespace == self.element.namespace));
        // jBPM says the language on the element around the script.
        let around = || self.element.all("extensionElements").flat_map(|all| &all.children);
        let holder = || around().find(|holder| holder.children.iter().any(|own| std::ptr::eq(own, xml)));
        let format = format.or_else(|| attribute(holder()?, "scriptFormat")).unwrap_or_default();
        self.run(format, xml.text());
        self.found.add(Role::Output, attribute(xml, "expression").into_iter().flat_map(embedded));
        self.found.write(attribute(xml, "resultVariable"));
        self.resource(xml, format);
        self.is_implemented |= !xml.text().is_empty() || xml.attribute("expression").is_some();
    }

    fn run(&mut self, format: &str, script: &'a str) {
        match format.to_lowercase().as_str() {
            "juel" => self.found.add(Role::Template, named(script)),
            "feel" => self.found.add(Role::Template, [script]),
            format if format.ends_with("/feel") => self.found.add(Role::Template, [script]),
            format => self.found.script(format, script),
        }
    }

    fn resource(&mut self, xml: &'a Xml, format: &str) {
        let Some(scripts) = attribute(xml, "resource").map(|path| self.library.texts(path)) else { return };
        self.is_implemented = true;
        self.found.unseen = self.found.unseen.or(scripts.is_empty().then_some(CODE));
        scripts.into_iter().for_each(|script| self.run(format, script));
    }

    /// Workers, delegates and listeners.
    fn code(&mut self, xml: &'a Xml) {
        if xml.attributes.is_empty() {
            return;
        }
        let kind = attribute(xml, "type").unwrap_or_default();
        let is_job =
            xml.name.ends_with("Listener") && xml.namespace.contains("zeebe") || &*xml.name == "taskDefinition";
        let is_delegate = |(name, value): &(std::rc::Rc<str>, String)| {
            is_among(DELEGATES, name.rsplit(':').next().unwrap_or(name)) && !value.trim().is_empty()
        };
        let effect = attribute(xml, "expression").filter(|_| !["field", "formProperty"].contains(&&*xml.name));
        let calls_bean = effect.is_some_and(|effect| !receivers(effect).is_empty());
        let runs_all = ["external", "external-worker", "camel", "mule", "case"].contains(&kind);
        if is_job && !is_connector(kind) || xml.attributes.iter().any(is_delegate) || calls_bean || runs_all {
            self.found.unseen = Some(CODE);
        }
        let is_extension = xml.namespace != self.element.namespace;
        self.found.throws |= is_extension && is_among("errorEventDefinition mapException", &xml.name);
        if std::ptr::eq(xml, self.element) {
            self.is_implemented |= effect.is_some() || !kind.is_empty();
            self.resource(xml, attribute(xml, "scriptFormat").unwrap_or_default());
        }
        // Activiti's listeners take their script as a field.
        if let Some(script) = field(xml, "script") {
            self.run(field(xml, "language").unwrap_or_default(), script);
            self.found.write(field(xml, "resultVariable"));
        }
    }

    /// Gives whether it is a mapping of variables.
    fn mapping(&mut self, xml: &'a Xml) -> bool {
        let (found, get) = (&mut self.found, |name| attribute(xml, name));
        let sources = || get("source").into_iter().chain(get("sourceExpression")).flat_map(named);
        match &*xml.name {
            // Without `=` the source is a constant, but for the paths of early Zeebe.
            "input" if get("target").is_some() => {
                let source = get("source").unwrap_or_default();
                found.add(Role::Input, source.strip_prefix("$.").into_iter().chain(embedded(source)));
                found.input(get("target"));
                found.payload.extend(keys(source).into_iter().filter(|_| get("target") == Some("variables")));
            }
            "output" if get("target").is_some() => {
                found.add(Role::Output, sources());
                found.write(get("target"));
                found.filters = true;
            }
            "in" | "eventInParameter" | "externalWorkerInParameter" => {
                found.add(Role::Input, sources());
                found.passes_all |= get("variables") == Some("all") && get("local") != Some("true");
                get("target").into_iter().for_each(|target| found.input(Some(target)));
            }
            "out" | "variable" | "variableAggregation" => {
                found.add(Role::Output, sources());
                found.write(get("target").or(get("targetExpression")).filter(|_| &*xml.name != "variable"));
            }
            // The source is a field of the event, or of the worker's answer.
            "eventOutParameter" | "externalWorkerOutParameter" => {
                found.write(get("target"));
                found.filters = true;
            }
            "inputParameter" | "outputParameter" => self.parameter(xml),
            "header" | "property" if xml.namespace != self.element.namespace => return self.setting(xml),
            // A delegate may take a field for a variable's name. The tasks that have a type are understood.
            "field" if attribute(self.element, "type").is_none() && get("name") != Some("messageName") => {
                let is_plain = |value: &&str| embedded(value).is_empty() && get("name") != Some("script");
                found.add(Role::Foreign, value(xml).filter(is_plain));
            }
            "calledElement" => {
                found.passes_all |= get("propagateAllParentVariables") != Some("false");
                self.name(get("processId"));
            }
            "callActivity" => {
                found.passes_all |= get("inheritVariables") == Some("true");
                // jBPM names a call's inputs and outputs as the variables of what it calls.
                let interface = || xml.all("ioSpecification").filter(|_| self.files.declares(xml, "drools"));
                let names = |side| interface().flat_map(move |all| all.all(side)).map(|it| attribute(it, "name"));
                names("dataInput").for_each(|name| found.input(name));
                found.add(Role::Mention, names("dataOutput").flatten());
                self.name(get("calledElement"));
            }
            "dataInputAssociation" => {
                let variables = xml.all("sourceRef").filter(|end| names_variable(self.files, end, end.text()));
                found.has_input_mapping |= xml.child("assignment").is_some() || variables.clone().next().is_some();
                found.add(Role::Input, variables.flat_map(|end| named(end.text())));
            }
            "dataOutputAssociation" => {
                let variables = xml.all("targetRef").filter(|end| names_variable(self.files, end, end.text()));
                variables.flat_map(|end| named(end.text())).for_each(|name| found.write(Some(name)));
            }
            "transformation" | "from" | "text" => {
                found.add(Role::Mention, [xml.text()]);
                found.add(Role::Input, templates(xml.text()));
            }
            "to" => found.add(Role::Target, [xml.text()]),
            _ => return false,
        }
        true
    }

    fn parameter(&mut self, xml: &'a Xml) {
        let is_input = &*xml.name == "inputParameter";
        let mut values = vec![xml];
        while let Some(value) = values.pop() {
            self.found.add(if is_input { Role::Input } else { Role::Output }, embedded(value.text()));
            self.found.payload.extend(attribute(value, "key").filter(|_| is_input));
            values.extend(value.children.iter().filter(|inner| &*inner.name != "script"));
        }
        if is_input { self.found.input(attribute(xml, "name")) } else { self.found.write(attribute(xml, "name")) }
    }

    /// A header or a property. Connectors say in these where their result goes.
    fn setting(&mut self, xml: &'a Xml) -> bool {
        let Some(value) = value(xml) else { return true };
        match attribute(xml, "key").or_else(|| attribute(xml, "name")).unwrap_or_default() {
            "resultVariable" => self.found.write(Some(value)),
            "resultExpression" => {
                let names = keys(value);
                self.found.unseen = self.found.unseen.or(names.is_empty().then_some(COMPUTED));
                names.into_iter().for_each(|name| self.found.write(Some(name)));
            }
            "correlationKeyExpression" => self.found.add(Role::Key, embedded(value)),
            name if name.starts_with("elementTemplate") => {}
            // It is for code to interpret, which may take it for a variable's name.
            _ => self.found.add(Role::Foreign, embedded(value).is_empty().then_some(value)),
        }
        true
    }

    /// Gives whether it says how often or when the element runs.
    fn control(&mut self, xml: &'a Xml) -> bool {
        let get = |name| attribute(xml, name);
        let is_variable = || self.files.find(xml, xml.text()).is_none();
        let mut collection = None;
        match &*xml.name {
            "loopCharacteristics" | "multiInstanceLoopCharacteristics" | "adHoc" => {
                collection = get("inputCollection").or(get("collection")).or(get("activeElementsCollection"));
                self.found.add(Role::Output, get("outputElement"));
                self.found.locals.extend(get("inputElement").or(get("elementVariable")));
            }
            "loopDataInputRef" if is_variable() => collection = Some(xml.text()),
            "loopDataOutputRef" if is_variable() => self.found.write(Some(xml.text())),
            "inputDataItem" => self.found.locals.extend(get("name").filter(|_| !self.files.declares(xml, "drools"))),
            "loopCondition" | "loopCardinality" | "completionCondition" => {
                self.found.add(Role::Condition, [xml.text()])
            }
            "timeDate" | "timeDuration" | "timeCycle" => {
                self.found.add(Role::Timer, [xml.text()].into_iter().chain(get("endDate")).flat_map(embedded));
                // jBPM takes a bare name for a variable, and other engines take the whole text for an expression.
                self.found.add(Role::Wait, [xml.text()]);
            }
            "variableListenerEventDefinition" | "conditionalEventDefinition" => {
                [Role::Timer, Role::Key].into_iter().for_each(|role| self.found.add(role, get("variableName")));
            }
            "eventCorrelationParameter" | "triggerEventCorrelationParameter" => {
                self.found.add(Role::Key, get("value").into_iter().flat_map(embedded));
            }
            "signalEventDefinition" | "messageEventDefinition" => {
                self.name(get("signalExpression").or(get("messageExpression")));
            }
            _ => return false,
        }
        [Role::Output, Role::Condition].into_iter().for_each(|role| self.found.add(role, collection));
        true
    }
}
