//! A `[[deny]]` table: the owner of a process says that something assumed or unknown is not so.
//! Unlike `[reads]`, it never removes what the files state, so it hides nothing in a later version.

use super::document::Item;
use super::select::{self, Catalogue};
use crate::error::{Origin, Result};
use crate::names::Pattern;
use crate::net::premises::{Claim, Fact};
use crate::net::{ActivityId, ColourId, Net};
use std::fmt;

#[derive(Clone, Debug)]
pub(crate) struct Denial {
    pub(crate) origin: Origin,
    pub(crate) elements: Vec<Pattern>,
    claims: [(Claim, Vec<Pattern>); 3],
    codes: Vec<Pattern>,
    /// If there are any, the codes are denied only of these.
    data: Vec<Pattern>,
    reason: Option<String>,
}

/// What is denied, in the policy's own names.
impl fmt::Display for Denial {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let list =
            |names: &[Pattern]| names.iter().map(|name| format!("'{}'", name.text)).collect::<Vec<_>>().join(", ");
        let claims = ["that it reads ", "that it writes ", "that it decides on "];
        let claims = claims.into_iter().zip(self.claims.iter().map(|(_, data)| data));
        let denied = claims.chain([("", &self.codes), ("for ", &self.data)]).filter(|(_, names)| !names.is_empty());
        let denied: Vec<_> = denied.map(|(words, names)| format!("{words}{}", list(names))).collect();
        let reason = self.reason.as_ref().map(|reason| format!(" {reason}")).unwrap_or_default();
        write!(f, "{}:{reason} (denies {})", list(&self.elements), denied.join(", "))
    }
}

/// A denial with its names resolved. Its lists are sorted.
#[derive(Clone)]
pub(super) struct Denied {
    elements: Vec<ActivityId>,
    claims: Vec<(Claim, Vec<ColourId>)>,
    codes: Vec<Pattern>,
    data: Vec<ColourId>,
}

impl Denial {
    pub(super) fn read(item: &Item) -> Result<Self> {
        let fields = item.fields(&["element", "reads", "writes", "decides", "code", "data", "reason"])?;
        let denial = Self {
            origin: item.origin.clone(),
            elements: fields.required("element")?.patterns()?,
            claims: [
                (Claim::Reads, fields.patterns("reads")?),
                (Claim::Writes, fields.patterns("writes")?),
                (Claim::Decides, fields.patterns("decides")?),
            ],
            codes: fields.patterns("code")?,
            data: fields.patterns("data")?,
            reason: fields.optional("reason", Item::text)?.map(Into::into),
        };
        if denial.codes.is_empty() && denial.claims.iter().all(|(_, data)| data.is_empty()) {
            return Err(item.origin.error("this denies nothing; give it 'reads', 'writes', 'decides' or a 'code'"));
        }
        if let Some(data) = fields.get("data").filter(|_| denial.codes.is_empty() || denial.data.is_empty()) {
            return Err(data.origin.error("'data' narrows a 'code' to one datum or more; give both, or leave it out"));
        }
        Ok(denial)
    }

    fn resolve(&self, activities: &Catalogue<ActivityId>, data: &Catalogue<ColourId>) -> Result<Denied> {
        Ok(Denied {
            elements: activities.select(&self.elements)?,
            claims: self
                .claims
                .iter()
                .map(|(claim, names)| Ok((*claim, data.select(names)?)))
                .collect::<Result<_>>()?,
            codes: self.codes.clone(),
            data: data.select(&self.data)?,
        })
    }
}

pub(super) fn resolve(net: &Net, denials: &[Denial]) -> Result<Vec<Denied>> {
    if denials.is_empty() {
        return Ok(Vec::new());
    }
    let (activities, data) = (select::activities(net), select::data(net));
    denials.iter().map(|denial| denial.resolve(&activities, &data)).collect()
}

impl Denied {
    pub(super) fn covers(&self, Fact { premise, datum, .. }: &Fact) -> bool {
        let is_among = |data: &[ColourId]| datum.is_some_and(|datum| data.binary_search(&datum).is_ok());
        let by_claim = || self.claims.iter().any(|(claim, data)| *claim == premise.claim && is_among(data));
        let by_code = || self.codes.iter().any(|code| code.matches(premise.code, ""));
        self.elements.binary_search(&premise.element).is_ok()
            && (by_claim() || (by_code() && (self.data.is_empty() || is_among(&self.data))))
    }
}
