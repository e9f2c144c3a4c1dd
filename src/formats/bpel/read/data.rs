//! Variables, the expressions that name them, and the activities that only touch data.

use super::{ActivityReader, Sort, given, only};
use crate::error::Result;
use crate::formats::bpel::expression;
use crate::formats::bpel::guess::{Guess, Reason};
use crate::formats::bpel::model::{Access, DataType, DatumId, DatumKind, Fault, Kind, Node};
use crate::formats::bpel::rules::broken;
use crate::formats::bpel::wsdl::local;
use crate::formats::xml::Xml;
use crate::names::collapse;
use crate::net::NoteKind;
use crate::net::premises::Use;

impl<'a> ActivityReader<'a> {
    /// Declares the variable `name`, whose type `xml` gives, in the innermost scope.
    pub(super) fn declare_variable(&mut self, xml: &Xml, name: &'a str, owner: Node) -> Result<DatumId> {
        if name.contains('.') {
            return Err(broken(&xml.origin(), 24, format!("the variable name '{name}' holds a '.'")));
        }
        let id = self.model.add_datum(name, xml.origin(), DatumKind::Variable, Some(owner));
        if !self.declare(Sort::Variable, name, id) {
            return Err(broken(&xml.origin(), 23, format!("this scope declares the variable '{name}' twice")));
        }
        let typed = |keys: [&str; 2]| keys.iter().find_map(|key| given(xml, key)).map(|name| local(name).to_owned());
        let datum = &mut self.model.data[id];
        if let Some(message) = typed(["messageType", "faultMessageType"]) {
            datum.single_part = self.wsdl.single_part.contains(&message);
            datum.data_type = DataType::Message(message);
        } else if let Some(element) = typed(["element", "faultElement"]) {
            datum.data_type = DataType::Element(element);
        }
        Ok(id)
    }

    /// Declares the variables of a scope, whose initialisers become its steps.
    pub(super) fn variables(&mut self, xml: &'a Xml, scope: Node) -> Result<Vec<DatumId>> {
        let mut variables = Vec::new();
        for variable in self.listed(xml, "variables", "variable")? {
            self.leaf(variable, &["from", "opaqueFrom"])?;
            let initialiser = only(variable, "from")?.or(variable.child("opaqueFrom"));
            let access = initialiser.map(|from| self.from(from)).transpose()?;
            let id = self.declare_variable(variable, variable.required("name")?.trim(), scope)?;
            self.model.activities[scope].steps.extend(access.map(|access| Access { writes: vec![id], ..access }));
            variables.push(id);
        }
        Ok(variables)
    }

    /// The variable that an attribute names, if it is there.
    pub(super) fn variable(&self, xml: &Xml, attribute: &str) -> Result<Option<DatumId>> {
        given(xml, attribute).map(|name| self.resolve(xml, Sort::Variable, name)).transpose()
    }

    /// The variables that the expression in `xml` names.
    pub(super) fn named_in(&self, xml: &Xml) -> Result<Vec<DatumId>> {
        if self.language(xml).contains("xpath") {
            let names = expression::variables(xml.text());
            return names.into_iter().map(|name| self.resolve(xml, Sort::Variable, name)).collect();
        }
        Ok(self.known(expression::words(xml.text())))
    }

    /// Adds to `access` what the expression in `xml` reads.
    fn evaluate(&self, xml: &Xml, access: &mut Access) -> Result<()> {
        let named = self.named_in(xml)?;
        access.guesses.extend(self.guesses_in(xml, &named, Use::Read));
        access.reads.extend(named);
        Ok(())
    }

    /// The address of the partner link that `xml` names.
    fn address(&mut self, xml: &Xml) -> Result<Option<DatumId>> {
        let Some(name) = given(xml, "partnerLink") else { return Ok(None) };
        let link = self.resolve(xml, Sort::PartnerLink, name)?;
        if self.model.partner_links[link].address.is_none() {
            let datum = self.model.add_datum(&format!("{name}.address"), xml.origin(), DatumKind::Implicit, None);
            self.model.partner_links[link].address = Some(datum);
        }
        Ok(self.model.partner_links[link].address)
    }

    fn from(&mut self, xml: &'a Xml) -> Result<Access> {
        self.leaf(xml, &["query", "literal"])?;
        let mut access = Access { reads: Vec::from_iter(self.variable(xml, "variable")?), ..Access::default() };
        xml.all("query").chain([xml]).try_for_each(|expression| self.evaluate(expression, &mut access))?;
        let hidden = xml.attributes.iter().any(|(key, value)| &**key == "opaque" || value == "##opaque");
        let opaque = &*xml.name == "opaqueFrom" || (hidden && access.reads.is_empty());
        Ok(Access { implicit_reads: Vec::from_iter(self.address(xml)?), opaque, ..access })
    }

    fn copy(&mut self, xml: &'a Xml) -> Result<Access> {
        self.leaf(xml, &["from", "opaqueFrom", "to"])?;
        let mut access = match only(xml, "from")?.or(xml.child("opaqueFrom")) {
            Some(from) => self.from(from)?,
            None if self.is_abstract => Access { opaque: true, ..Access::default() },
            None => return Err(xml.error("<copy> has no <from>")),
        };
        let Some(to) = self.expression(xml, "to")? else { return Ok(access) };
        self.leaf(to, &["query"])?;
        access.implicit_writes.extend(self.address(to)?);
        let mut named = Vec::from_iter(self.variable(to, "variable")?);
        for expression in to.all("query").chain([to]) {
            named.extend(self.named_in(expression)?);
            access.guesses.extend(self.guesses_in(expression, &named, Use::Read));
        }
        // The first variable is the one written; the others select a place in it.
        let Some((&written, selectors)) = named.split_first() else {
            let known = self.is_abstract || !access.implicit_writes.is_empty();
            return if known { Ok(access) } else { Err(broken(&to.origin(), 33, "<to> names no variable")) };
        };
        access.writes.push(written);
        access.reads.extend(selectors.iter().filter(|&&selector| selector != written));
        let datum = &self.model.data[written];
        let path = to.text().strip_prefix('$').and_then(|text| text.strip_prefix(&datum.element.name));
        let mut part = given(to, "part").map(|part| format!(".{part}")).unwrap_or_default();
        part.extend(given(to, "property").into_iter().chain(to.all("query").map(Xml::text)).flat_map(|p| ["/", p]));
        part.push_str(&collapse(path.unwrap_or(to.text())));
        if part.contains('$') {
            // Which place a variable selects is not known, so no two such parts are the same.
            part.push_str(&format!("@{}", self.model.activities.len()));
        }
        if !datum.single_part || part.contains(['/', '[']) {
            access.part = part;
        }
        Ok(access)
    }

    /// What an extension does is not known, so it may read and write every variable in sight.
    fn extension(&mut self, xml: &Xml) -> Access {
        let text = format!(
            "the extension <{}> is taken to read and write every variable in sight; \
             [reads] and [writes] in the policy can say which it does",
            xml.name
        );
        self.model.note(NoteKind::Assumption, "extension-data", xml.origin(), text);
        let all = |how| Guess::new(Reason::Extension, how, self.variables_in_sight());
        Access { guesses: [Use::Read, Use::Write].into_iter().filter_map(all).collect(), ..Access::default() }
    }

    /// The variables in the times of a `wait` or an `onAlarm`.
    pub(super) fn times(&self, xml: &Xml) -> Result<Access> {
        let mut times = ["for", "until", "repeatEvery"].into_iter().flat_map(|name| xml.all(name));
        let mut access = Access::default();
        times.try_for_each(|time| self.evaluate(time, &mut access))?;
        Ok(access)
    }

    fn assign(&mut self, xml: &'a Xml) -> Result<Vec<Access>> {
        self.leaf(xml, &["copy", "extensionAssignOperation"])?;
        let mut steps = Vec::new();
        for child in &xml.children {
            if &*child.name == "copy" {
                steps.push(self.copy(child)?);
            } else if &*child.name == "extensionAssignOperation" || child.namespace != xml.namespace {
                steps.push(self.extension(child));
            }
        }
        Ok(steps)
    }

    /// An activity that neither holds others nor exchanges messages.
    pub(super) fn basic(&mut self, xml: &'a Xml, tag: &str, node: Node) -> Result<Kind> {
        let reading = |reads: Vec<DatumId>| vec![Access { reads, ..Access::default() }];
        if !["assign", "extensionActivity"].contains(&tag) {
            self.leaf(xml, if tag == "wait" { &["for", "until"] } else { &[] })?;
        }
        let (kind, steps) = match tag {
            "assign" => (Kind::Work, self.assign(xml)?),
            "extensionActivity" => {
                self.refuse_hidden_activity(xml)?;
                (Kind::Work, vec![self.extension(xml)])
            }
            "validate" => {
                let names = given(xml, "variables").unwrap_or_default().split_whitespace();
                (Kind::Work, reading(names.map(|name| self.resolve(xml, Sort::Variable, name)).collect::<Result<_>>()?))
            }
            "wait" => (Kind::Wait, vec![self.times(xml)?]),
            "throw" => {
                let variable = self.variable(xml, "faultVariable")?;
                let name = self.attribute(xml, "faultName")?.map(|name| self.qname(xml, name)).unwrap_or_default();
                let data = variable.map(|variable| self.model.data[variable].data_type.clone());
                (Kind::Throw(self.model.fault(Fault { name, data, assumed: false })), reading(Vec::from_iter(variable)))
            }
            "rethrow" => (Kind::Rethrow, Vec::new()),
            "exit" => (Kind::Exit, Vec::new()),
            "compensate" => {
                self.refuse_old_attribute(xml, "scope", "compensateScope")?;
                (Kind::Compensate(None), Vec::new())
            }
            "compensateScope" => (Kind::Compensate(self.attribute(xml, "target")?.map(collapse)), Vec::new()),
            _ => (Kind::Work, Vec::new()),
        };
        self.model.activities[node].steps = steps;
        Ok(kind)
    }

    /// An attribute that only an abstract process may leave out.
    pub(super) fn attribute(&self, xml: &'a Xml, name: &str) -> Result<Option<&'a str>> {
        if !self.is_abstract {
            xml.required(name)?;
        }
        Ok(given(xml, name))
    }
}
