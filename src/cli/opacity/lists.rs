//! Lists of names in a flag.

use crate::error::Origin;
use crate::names::Pattern;
use crate::policy::secrets::Party;

/// Names with commas between them. A comma inside brackets is part of its name, as in `(1,2)`.
#[derive(Clone)]
pub(in crate::cli) struct Names(Vec<Pattern>);

impl std::str::FromStr for Names {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let mut depth = 0;
        let separates = |c| {
            depth += i32::from("([{".contains(c)) - i32::from(")]}".contains(c));
            c == ',' && depth <= 0
        };
        let names = text.split(separates).map(|name| Pattern::new(name, Origin::default()));
        let names: Vec<_> = names.filter(|name| !name.text.is_empty()).collect();
        if names.is_empty() { Err("expected a name") } else { Ok(Self(names)) }
    }
}

pub(super) fn patterns(lists: &[Names]) -> Vec<Pattern> {
    lists.iter().flat_map(|names| names.0.iter().cloned()).collect()
}

pub(super) fn party(subjects: &[Names], activities: &[Names]) -> Option<Party> {
    Some(Party { subjects: patterns(subjects), activities: patterns(activities) }).filter(|party| !party.is_empty())
}
