//! The contest's formula files: a `<property-set>` of properties, each with an id and a formula.

use super::super::formula::{ActivityState, Atom, Formula, Operator, Shape};
use super::{Property, Query};
use crate::error::Result;
use crate::formats::source::Source;
use crate::formats::xml::Xml;
use crate::limits::FORMULA_DEPTH;
use crate::names;
use crate::net::{ActivityId, CellId, Element, Net};
use rustc_hash::FxHashMap;
use std::path::PathBuf;

/// The properties of all these files, in their order.
pub(crate) fn load(net: &Net, paths: &[PathBuf]) -> Result<Vec<Property>> {
    let files = paths.iter().map(|path| read(net, &Source::read(path)?));
    Ok(files.collect::<Result<Vec<_>>>()?.into_iter().flatten().collect())
}

pub(super) fn read(net: &Net, source: &Source) -> Result<Vec<Property>> {
    if !source.is_xml() {
        return Err(source.origin(0).error("this is no XML; of the contest's formula files, give the .xml one"));
    }
    let root = Xml::parse(source)?;
    if &*root.name != "property-set" {
        return Err(root.error(format!("a formula file starts with <property-set>, not <{}>", root.name)));
    }
    if root.children.is_empty() {
        return Err(root.error("<property-set> holds no <property>"));
    }
    let reader = FormulaReader::new(net);
    let parts = root.children.iter().map(parts).collect::<Result<Vec<_>>>()?;
    // A formula such as `A X p` is in both logics, which differ at a deadlock. Then its neighbours tell.
    let has_ltl = parts.iter().any(|(_, xml)| reader.formula(xml, 0).is_ok_and(|formula| !is_ctl(&formula)));
    let property = |(id, xml): (&str, &Xml)| {
        Ok(Property {
            id: id.to_owned(),
            query: reader.query(xml, has_ltl || id.contains("LTL"))?,
            origin: xml.origin(),
        })
    };
    parts.into_iter().map(property).collect()
}

/// A property's id and formula.
fn parts(xml: &Xml) -> Result<(&str, &Xml)> {
    let known = ["id", "description", "formula", "tags", "expected-result"];
    let stray = xml.children.iter().find(|child| !known.contains(&&*child.name)).or(xml.all("formula").nth(1));
    if let Some(stray) = Some(xml).filter(|xml| &*xml.name != "property").or(stray) {
        return Err(unknown(stray));
    }
    let part = |name| xml.child(name).ok_or_else(|| xml.error(format!("<property> has no <{name}>")));
    Ok((part("id")?.text(), exactly::<1>(part("formula")?)?[0]))
}

fn exactly<const N: usize>(xml: &Xml) -> Result<[&Xml; N]> {
    let wrong = |_| xml.error(format!("<{}> must hold {}", xml.name, names::counted(N, "element")));
    xml.children.iter().collect::<Vec<_>>().try_into().map_err(wrong)
}

fn unknown(xml: &Xml) -> crate::error::Error {
    xml.error(format!("<{}> is not understood here", xml.name))
}

/// Whether each temporal operator has a quantifier right before it, and each quantifier such an operator after it.
fn is_ctl(formula: &Formula) -> bool {
    match formula.operator() {
        Some(operator) if operator.is_quantifier() => {
            let path = &formula.operands()[0];
            path.operator().is_some_and(Operator::is_temporal) && path.operands().iter().all(is_ctl)
        }
        Some(operator) if operator.is_temporal() => false,
        _ => formula.operands().iter().all(is_ctl),
    }
}

/// Elements by their ids, and by their display names.
struct Names<'a, T>([FxHashMap<&'a str, Vec<T>>; 2]);

impl<'a, T: Copy> Names<'a, T> {
    fn new(elements: impl Iterator<Item = (&'a Element, Option<T>)>) -> Self {
        let [mut ids, mut names] = [FxHashMap::<_, Vec<T>>::default(), FxHashMap::default()];
        for (element, item) in elements {
            ids.entry(element.id.as_str()).or_default().extend(item);
            names.entry(element.display()).or_default().extend(item);
        }
        Self([ids, names])
    }

    /// All that the children of `list` name.
    fn of(&self, list: &Xml, kind: &str) -> Result<Vec<T>> {
        let mut found = Vec::new();
        for xml in &list.children {
            let name = Some(xml.text()).filter(|_| &*xml.name == kind).ok_or_else(|| unknown(xml))?;
            let ids = || self.0[0].keys().copied().collect::<std::collections::BTreeSet<_>>();
            let named = self.0.iter().find_map(|by| by.get(name));
            found.extend(named.ok_or_else(|| xml.error(names::unknown(kind, name, ids())))?);
        }
        if list.children.is_empty() { Err(list.error(format!("<{}> names no {kind}", list.name))) } else { Ok(found) }
    }
}

struct FormulaReader<'a> {
    places: Names<'a, CellId>,
    transitions: Names<'a, ActivityId>,
}

/// A weighted sum of cells, and a constant.
type Sum = (Vec<(CellId, i64)>, i64);

impl<'a> FormulaReader<'a> {
    fn new(net: &'a Net) -> Self {
        let cells = net.cells.ids().map(|cell| (&net.place_of(cell).element, Some(cell)));
        Self {
            places: Names::new(net.places.iter().map(|place| (&place.element, None)).chain(cells)),
            transitions: Names::new(net.activities.entries().map(|(id, activity)| (&activity.element, Some(id)))),
        }
    }

    fn query(&self, xml: &Xml, prefers_ltl: bool) -> Result<Query> {
        if &*xml.name == "place-bound" {
            let mut cells = self.places.of(xml, "place")?;
            cells.sort_unstable();
            cells.dedup();
            return Ok(Query::Bound(cells));
        }
        let formula = self.formula(xml, 0)?;
        let quantifiers = formula.parts().iter().filter(|p| p.operator().is_some_and(Operator::is_quantifier)).count();
        let is_ltl = formula.operator() == Some(Operator::OnAllRuns) && quantifiers == 1;
        match is_ctl(&formula) {
            is_ctl if is_ltl && (prefers_ltl || !is_ctl) => Ok(Query::Ltl(formula.operands()[0].clone())),
            true => Ok(Query::Ctl(formula)),
            false => Err(xml.error("this formula is neither one of CTL, nor one of LTL inside <all-paths>")),
        }
    }

    fn formula(&self, xml: &Xml, depth: usize) -> Result<Formula> {
        if depth > FORMULA_DEPTH {
            return Err(xml.error(format!("this formula is nested deeper than the limit of {FORMULA_DEPTH}")));
        }
        let inner = |xml: &Xml| self.formula(xml, depth + 1);
        let only = |xml: &Xml| inner(exactly::<1>(xml)?[0]);
        let (operator, operands) = match &*xml.name {
            "all-paths" => (Operator::OnAllRuns, vec![only(xml)?]),
            "exists-path" => (Operator::OnSomeRun, vec![only(xml)?]),
            "negation" => (Operator::Not, vec![only(xml)?]),
            "next" => (Operator::Next, vec![only(xml)?]),
            "finally" => (Operator::Until, vec![Shape::Constant(true).into(), only(xml)?]),
            "globally" => (Operator::Release, vec![Shape::Constant(false).into(), only(xml)?]),
            "until" => {
                let part = |name| xml.child(name).ok_or_else(|| xml.error(format!("<until> has no <{name}>")));
                exactly::<2>(xml)?;
                (Operator::Until, vec![only(part("before")?)?, only(part("reach")?)?])
            }
            name @ ("conjunction" | "disjunction") if !xml.children.is_empty() => {
                let operator = if name == "conjunction" { Operator::And } else { Operator::Or };
                (operator, xml.children.iter().map(inner).collect::<Result<_>>()?)
            }
            _ => return self.atom(xml).map(Formula::from),
        };
        Ok(Shape::Apply(operator, operands).into())
    }

    fn atom(&self, xml: &Xml) -> Result<Shape> {
        Ok(match &*xml.name {
            name @ ("true" | "false") => exactly::<0>(xml).map(|_| Shape::Constant(name == "true"))?,
            "deadlock" => exactly::<0>(xml).map(|_| Shape::Atom(Atom::Deadlock))?,
            "is-fireable" => {
                Shape::Atom(Atom::Activity(ActivityState::Startable, self.transitions.of(xml, "transition")?))
            }
            "integer-le" => {
                let ([less, more], mut difference) = (exactly(xml)?, Sum::default());
                self.add(more, 1, &mut difference)?;
                self.add(less, -1, &mut difference)?;
                Shape::Atom(Atom::AtLeast(difference.0, -difference.1))
            }
            _ => return Err(unknown(xml)),
        })
    }

    /// Adds the integer expression `xml`, times `sign`, to `sum`.
    fn add(&self, xml: &Xml, sign: i64, sum: &mut Sum) -> Result<()> {
        match &*xml.name {
            "tokens-count" => sum.0.extend(self.places.of(xml, "place")?.into_iter().map(|cell| (cell, sign))),
            "integer-constant" => {
                let number = xml.text().parse::<i64>().ok().filter(|number| number.unsigned_abs() < 1 << 40);
                sum.1 += sign
                    * number.ok_or_else(|| xml.error(format!("'{}' is no whole number of 40 bits", xml.text())))?;
            }
            "integer-sum" => xml.children.iter().try_for_each(|part| self.add(part, sign, sum))?,
            "integer-difference" => {
                let [first, second] = exactly(xml)?;
                self.add(first, sign, sum)?;
                self.add(second, -sign, sum)?;
            }
            _ => return Err(unknown(xml)),
        }
        Ok(())
    }
}
