//! Partner links, and the activities and events that send and receive.

use super::{ActivityReader, Sort, given, only, yes};
use crate::error::Result;
use crate::formats::bpel::guess::Guess;
use crate::formats::bpel::model::{
    Access, Correlation, DataType, DatumId, Decision, Fault, Kind, Node, PartnerLink, Port, QName,
};
use crate::formats::bpel::rules::broken;
use crate::formats::bpel::wsdl::local;
use crate::formats::xml::Xml;
use crate::names;
use crate::net::NoteKind;
use crate::net::premises::Use;

/// What an element that receives may hold.
pub(super) const INBOUND: [&str; 2] = ["correlations", "fromParts"];

/// A fault that crosses from one process to another is known by its local name alone.
fn remote(name: &str, data: Option<DataType>, assumed: bool) -> Fault {
    Fault { name: QName { namespace: None, local: local(name).to_owned() }, data, assumed }
}

impl<'a> ActivityReader<'a> {
    /// Declares the partner links, correlation sets and message exchanges of `scope`.
    pub(super) fn conversations(&mut self, xml: &'a Xml, scope: Node) -> Result<()> {
        for link in self.listed(xml, "partnerLinks", "partnerLink")? {
            let name = link.required("name")?.trim();
            if !self.declare(Sort::PartnerLink, name, self.model.partner_links.len()) {
                return Err(broken(&link.origin(), 18, format!("this scope declares the partner link '{name}' twice")));
            }
            let named = |attribute| given(link, attribute).map(|name| local(name).to_owned());
            self.model.partner_links.push(PartnerLink {
                name: name.to_owned(),
                origin: link.origin(),
                scope,
                link_type: named("partnerLinkType"),
                my_role: named("myRole"),
                partner_role: named("partnerRole"),
                address: None,
            });
        }
        for set in self.listed(xml, "correlationSets", "correlationSet")? {
            let name = set.required("name")?.trim();
            self.model.declarers.push(scope);
            if !self.declare(Sort::CorrelationSet, name, self.model.declarers.len() - 1) {
                return Err(broken(
                    &set.origin(),
                    44,
                    format!("this scope declares the correlation set '{name}' twice"),
                ));
            }
        }
        for exchange in self.listed(xml, "messageExchanges", "messageExchange")? {
            self.model.declarers.push(scope);
            self.declare(Sort::MessageExchange, exchange.required("name")?.trim(), self.model.declarers.len() - 1);
        }
        Ok(())
    }

    fn correlations(&mut self, xml: &'a Xml) -> Result<Vec<Correlation>> {
        let mut correlations = Vec::new();
        for correlation in self.listed(xml, "correlations", "correlation")? {
            let Some(set) = given(correlation, "set") else { continue };
            let [initiate, pattern] = ["initiate", "pattern"].map(|key| given(correlation, key).map(str::to_lowercase));
            correlations.push(Correlation {
                set: self.resolve(correlation, Sort::CorrelationSet, set)?,
                sets: initiate.as_deref().is_some_and(|initiate| initiate != "no"),
                checks: initiate.as_deref() != Some("yes"),
                by_answer: pattern.as_deref() == Some("response"),
            });
        }
        Ok(correlations)
    }

    /// The innermost scope that declares the partner link or the message exchange of `xml`. The scope
    /// of an `onEvent` or of a parallel `forEach` has a default exchange of its own, as the process has.
    fn answered_in(&self, xml: &Xml, link: Option<usize>) -> Result<Node> {
        let own_default = |&(node, open): &(Node, &Xml)| match &*open.name {
            "onEvent" => Some(node + 1),
            "forEach" if matches!(yes(open, "parallel"), Ok(Some(true))) => Some(node + 1),
            "scope" if node > 0 && self.model.activities[node - 1].tag == "onEvent" => Some(node),
            _ => None,
        };
        let exchange = match given(xml, "messageExchange") {
            Some(name) => self.model.declarers[self.resolve(xml, Sort::MessageExchange, name)?],
            None => self.open.iter().rev().find_map(own_default).unwrap_or_default(),
        };
        Ok(exchange.max(link.map_or(0, |link| self.model.partner_links[link].scope)))
    }

    fn port(&mut self, xml: &'a Xml) -> Result<Port> {
        let link = self.attribute(xml, "partnerLink")?.map(|name| self.resolve(xml, Sort::PartnerLink, name));
        let link = link.transpose()?;
        let operation = self.attribute(xml, "operation")?.unwrap_or_default();
        let (correlations, answered_in) = (self.correlations(xml)?, self.answered_in(xml, link)?);
        let has_parts = xml.child("toParts").or(xml.child("fromParts")).is_some();
        let by_role = link.map(|link| &self.model.partner_links[link]).and_then(|link| {
            let role = if &*xml.name == "invoke" { &link.partner_role } else { &link.my_role };
            self.wsdl.roles.get(&(link.link_type.clone()?, role.clone()?)).cloned()
        });
        let port_type = given(xml, "portType").map(|name| local(name).to_owned()).or(by_role);
        let mut port = Port {
            link,
            operation: operation.to_owned(),
            port_type,
            has_parts,
            correlations,
            answered_in,
            ..Port::default()
        };
        let operations = port.port_type.as_ref().and_then(|name| self.wsdl.port_types.get(name));
        match operations.filter(|_| !operation.is_empty()).map(|known| (known, known.get(operation))) {
            Some((_, Some(declared))) => {
                let fault = |(name, message): &(String, String)| {
                    self.model.fault(remote(name, Some(DataType::Message(message.clone())), true))
                };
                port.declared_faults = Some(declared.faults.iter().map(fault).collect());
                // An abstract process may leave its reply out.
                port.two_way = declared.answers && (&*xml.name == "invoke" || !self.is_abstract);
            }
            Some((known, None)) => {
                let cause = names::unknown("operation", operation, known.keys().map(String::as_str));
                self.model.note(NoteKind::Warning, "unknown-operation", xml.origin(), format!("in the WSDL, {cause}"));
            }
            None => {}
        }
        Ok(port)
    }

    /// The variables of a message: the one in `attribute`, or those of its parts. `rule` forbids both.
    fn payload(&mut self, xml: &'a Xml, attribute: &str, outbound: bool, rule: u32) -> Result<Vec<DatumId>> {
        let [list, item, key] =
            if outbound { ["toParts", "toPart", "fromVariable"] } else { ["fromParts", "fromPart", "toVariable"] };
        let parts = self.listed(xml, list, item)?;
        if !parts.is_empty() && given(xml, attribute).is_some() {
            return Err(broken(&xml.origin(), rule, format!("<{}> has both '{attribute}' and <{list}>", xml.name)));
        }
        let named = parts.into_iter().map(|part| (part, key)).chain([(xml, attribute)]);
        named.filter_map(|(xml, key)| self.variable(xml, key).transpose()).collect()
    }

    pub(super) fn receive(&mut self, xml: &'a Xml, node: Node) -> Result<Kind> {
        let rule = match &*xml.name {
            "receive" => 55,
            "onMessage" => 63,
            _ => 85,
        };
        let writes = self.payload(xml, "variable", false, rule)?;
        self.model.activities[node].steps = vec![Access { writes, ..Access::default() }];
        let creates_instance = yes(xml, "createInstance")?.unwrap_or_default();
        Ok(Kind::Receive(Port { creates_instance, ..self.port(xml)? }))
    }

    fn sending(&self, reads: Vec<DatumId>) -> Access {
        Access { opaque: self.is_abstract && reads.is_empty(), reads, ..Access::default() }
    }

    pub(super) fn reply(&mut self, xml: &'a Xml, node: Node) -> Result<Kind> {
        self.leaf(xml, &["correlations", "toParts"])?;
        let reads = self.payload(xml, "variable", true, 59)?;
        let data = self.variable(xml, "variable")?.map(|variable| self.model.data[variable].data_type.clone());
        let data = data.or((!reads.is_empty()).then_some(DataType::Other));
        let fault = given(xml, "faultName").map(|name| self.model.fault(remote(name, data, false)));
        self.model.activities[node].steps = vec![self.sending(reads)];
        Ok(Kind::Reply(self.port(xml)?, fault))
    }

    pub(super) fn invoke(&mut self, xml: &'a Xml, node: Node) -> Result<Kind> {
        self.leaf(xml, &["correlations", "toParts", "fromParts", "catch", "catchAll", "compensationHandler"])?;
        let reads = self.payload(xml, "inputVariable", true, 51)?;
        let writes = self.payload(xml, "outputVariable", false, 52)?;
        let mut port = self.port(xml)?;
        port.two_way |= !writes.is_empty() || xml.attribute("outputVariable").is_some();
        self.model.activities[node].steps = vec![Access { writes, ..self.sending(reads) }];
        Ok(Kind::Invoke(port))
    }

    /// Reads an `onAlarm`, and the activity in it.
    pub(super) fn alarm(&mut self, xml: &'a Xml) -> Result<(Node, Node)> {
        let event = self.nested(xml, "onAlarm", |reader, node| {
            reader.model.activities[node].steps = vec![reader.times(xml)?];
            Ok(Kind::Alarm { repeats: only(xml, "repeatEvery")?.is_some() })
        })?;
        Ok((event, self.body(xml, &["for", "until", "repeatEvery"])?))
    }

    pub(super) fn pick(&mut self, xml: &'a Xml, node: Node) -> Result<Kind> {
        self.leaf(xml, &["onMessage", "onAlarm"])?;
        if xml.child("onMessage").is_none() && xml.child("onAlarm").is_none() {
            return Err(xml.error("<pick> has no <onMessage>"));
        }
        let creates_instance = yes(xml, "createInstance")?.unwrap_or_default();
        for arm in xml.all("onMessage") {
            self.nested(arm, "onMessage", |reader, event| {
                let mut kind = reader.receive(arm, event)?;
                if let Kind::Receive(port) = &mut kind {
                    port.creates_instance = creates_instance;
                }
                Ok(kind)
            })?;
            self.body(arm, &INBOUND)?;
        }
        // The times of the alarms decide which event comes first.
        let mut decision = Decision::default();
        for arm in xml.all("onAlarm") {
            if creates_instance {
                return Err(broken(&arm.origin(), 62, "a <pick> that creates an instance cannot have an <onAlarm>"));
            }
            let (event, _) = self.alarm(arm)?;
            for times in &self.model.activities[event].steps {
                decision.implicit.extend(&times.reads);
                let read = times.guesses.iter().filter(|guess| guess.how == Use::Read);
                decision.guesses.extend(read.map(|guess| Guess { how: Use::Guard, ..guess.clone() }));
            }
        }
        self.model.activities[node].decision = Some(decision);
        Ok(Kind::Pick)
    }

    /// Reads an `onEvent`, which declares the variables that it writes, and the scope in it.
    pub(super) fn event(&mut self, xml: &'a Xml) -> Result<(Node, Node)> {
        self.declaring(|reader| {
            let owner = reader.model.activities.len();
            let parts = xml.all("fromParts").flat_map(|parts| &parts.children).map(|part| (part, "toVariable"));
            for (holder, key) in parts.chain([(xml, "variable")]) {
                given(holder, key).map(|name| reader.declare_variable(holder, name, owner)).transpose()?;
            }
            let own = xml.all("scope").flat_map(|scope| scope.all("variables")).flat_map(|list| &list.children);
            let is_received =
                |name| reader.declared.last().is_some_and(|own| own.contains_key(&(Sort::Variable, name)));
            if let Some(twin) = own.into_iter().find(|variable| given(variable, "name").is_some_and(is_received)) {
                return Err(broken(&twin.origin(), 86, "the <onEvent> declares this variable already"));
            }
            // The event may use what its own scope declares.
            xml.all("scope").try_for_each(|scope| reader.conversations(scope, owner + 1))?;
            let event = reader.nested(xml, "onEvent", |reader, node| reader.receive(xml, node))?;
            reader.event_scope = Some(reader.model.activities.len());
            Ok((event, reader.body(xml, &INBOUND)?))
        })
    }
}
