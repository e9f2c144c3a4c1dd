//! Scopes and their handlers. A process is a scope, and so are the handlers within an `invoke`.

use super::{ActivityReader, given, only, yes};
use crate::error::Result;
use crate::formats::bpel::model::{Catch, Kind, Node, Scope};
use crate::formats::bpel::rules::broken;
use crate::formats::xml::Xml;

const DECLARATIONS: [&str; 6] =
    ["partnerLinks", "messageExchanges", "variables", "correlationSets", "faultHandlers", "eventHandlers"];

impl<'a> ActivityReader<'a> {
    pub(super) fn scope(&mut self, xml: &'a Xml, node: Node) -> Result<Kind> {
        self.declaring(|reader| {
            if reader.event_scope != Some(node) {
                reader.conversations(xml, node)?;
            }
            let variables = reader.variables(xml, node)?;
            let own = match &*xml.name {
                "process" => ["extensions", "import"],
                _ => ["compensationHandler", "terminationHandler"],
            };
            let mut scope = Scope {
                name: reader.model.activities[node].element.name.clone(),
                variables,
                body: reader.body(xml, &[&DECLARATIONS[..], &own].concat())?,
                isolated: yes(xml, "isolated")?.unwrap_or_default(),
                ..Scope::default()
            };
            if let Some(handlers) = only(xml, "eventHandlers")? {
                reader.leaf(handlers, &["onEvent", "onAlarm"])?;
                for event in handlers.all("onEvent") {
                    scope.events.push(reader.event(event)?);
                }
                for alarm in handlers.all("onAlarm") {
                    scope.events.push(reader.alarm(alarm)?);
                }
            }
            if let Some(handlers) = only(xml, "faultHandlers")? {
                reader.leaf(handlers, &["catch", "catchAll"])?;
                scope.catches = reader.catches(handlers, node)?;
            }
            scope.compensation = reader.handler(xml, "compensationHandler")?;
            scope.termination = reader.handler(xml, "terminationHandler")?;
            Ok(Kind::Scope(Box::new(scope)))
        })
    }

    /// The standard makes this a scope around the `invoke`. The name stays with the `invoke`.
    pub(super) fn invoke_with_handlers(&mut self, xml: &'a Xml, node: Node) -> Result<Kind> {
        Ok(Kind::Scope(Box::new(Scope {
            name: std::mem::take(&mut self.model.activities[node].element.name),
            body: self.nested(xml, "invoke", |reader, invoke| reader.invoke(xml, invoke))?,
            catches: self.catches(xml, node)?,
            compensation: self.handler(xml, "compensationHandler")?,
            ..Scope::default()
        })))
    }

    fn handler(&mut self, xml: &'a Xml, name: &'a str) -> Result<Option<Node>> {
        only(xml, name)?.map(|handler| self.body(handler, &[])).transpose()
    }

    fn catches(&mut self, xml: &'a Xml, scope: Node) -> Result<Vec<Catch>> {
        let mut catches: Vec<Catch> = Vec::new();
        for catch in xml.all("catch") {
            let name = given(catch, "faultName").map(|name| self.qname(catch, name));
            let (variable, body) = self.declaring(|reader| {
                let variable = given(catch, "faultVariable").map(|name| reader.declare_variable(catch, name, scope));
                Ok((variable.transpose()?, reader.body(catch, &[])?))
            })?;
            let data_type = |variable: Option<usize>| variable.map(|variable| &self.model.data[variable].data_type);
            let twin = |other: &Catch| other.name == name && data_type(other.variable) == data_type(variable);
            if !self.is_abstract && catches.iter().any(twin) {
                return Err(broken(&catch.origin(), 93, "an earlier <catch> takes the same faults"));
            }
            catches.push(Catch { name, variable, body });
        }
        catches.extend(self.handler(xml, "catchAll")?.map(|body| Catch { name: None, variable: None, body }));
        Ok(catches)
    }
}
