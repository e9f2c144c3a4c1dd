//! Code errs towards the flow: what an expression or an extension may do beyond what it plainly says.

use super::{ActivityReader, Sort, given};
use crate::formats::bpel::expression;
use crate::formats::bpel::guess::{Guess, Reason};
use crate::formats::bpel::model::{DatumId, Node};
use crate::formats::xml::Xml;
use crate::net::premises::Use;

impl ActivityReader<'_> {
    /// The language of the expression in `xml`, in lower case.
    pub(super) fn language(&self, xml: &Xml) -> String {
        let key = if &*xml.name == "query" { "queryLanguage" } else { "expressionLanguage" };
        given(xml, key).or(given(self.root, key)).unwrap_or("xpath").to_lowercase()
    }

    pub(super) fn variables_in_sight(&self) -> impl Iterator<Item = DatumId> {
        self.declared.iter().flatten().filter(|((sort, _), _)| *sort == Sort::Variable).map(|(_, &id)| id)
    }

    pub(super) fn known<'w>(&self, words: impl Iterator<Item = &'w str>) -> Vec<DatumId> {
        words.filter_map(|word| self.find(Sort::Variable, word)).collect()
    }

    /// What the expression in `xml` may read beside the `stated` variables, as uses of the kind `how`.
    pub(super) fn guesses_in(&self, xml: &Xml, stated: &[DatumId], how: Use) -> Vec<Guess> {
        let (language, text) = (self.language(xml), xml.text());
        let mut guesses = Vec::new();
        if language.contains("xpath") {
            let named = self.known(expression::mentions(text)).into_iter().filter(|id| !stated.contains(id));
            guesses.extend(Guess::new(Reason::Mention, how, named));
        } else if how == Use::Read && !language.contains("xquery") {
            guesses.extend(Guess::new(Reason::Mention, Use::Write, self.known(expression::words(text))));
        }
        if expression::reaches_further(text) {
            guesses.extend(Guess::new(Reason::ForeignFunction, how, self.variables_in_sight()));
        }
        guesses
    }

    /// Searches the attributes that an engine has added to the activity `xml` for variables.
    pub(super) fn search_attributes(&mut self, xml: &Xml, node: Node) {
        for (key, value) in &xml.attributes {
            if key.split_once(':').is_some_and(|(prefix, name)| !["xmlns", "xsi"].contains(&prefix) && name != "id") {
                self.attach(node, key, value);
            }
        }
    }

    /// Likewise for an extension element within the open activity.
    pub(super) fn search_extension(&mut self, extension: &Xml) {
        let Some(&(node, _)) = self.open.last() else { return };
        let mut waiting = vec![extension];
        while let Some(xml) = waiting.pop() {
            self.attach(node, &xml.name, xml.text());
            for (key, value) in xml.attributes.iter().filter(|(key, _)| !key.starts_with("xmlns")) {
                self.attach(node, key, value);
            }
            waiting.extend(&xml.children);
        }
    }

    /// A condition, such as Oracle's `skipCondition`, decides. Anything else may read and write.
    fn attach(&mut self, node: Node, key: &str, text: &str) {
        let data = self.known(expression::words(text));
        let activity = &mut self.model.activities[node];
        if key.to_lowercase().contains("condition") {
            activity.guesses.extend(Guess::new(Reason::Mention, Use::Guard, data));
        } else {
            activity.attached.extend(data);
        }
    }
}
