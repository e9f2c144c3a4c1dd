//! The declarations of a symmetric net: its sorts, constants, variables and operators.

use super::super::annotation::id_of;
use crate::error::Result;
use crate::formats::xml::Xml;
use crate::limits::NESTING;
use crate::names;
use rustc_hash::FxHashMap;
use std::rc::Rc;

/// A set of values. Each value is a number: an integer is itself, and any other is its position.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Sort {
    Dot,
    Bool,
    /// Only for counts and arithmetic; no place or variable has it.
    Integer,
    Range(i64, i64),
    Enumeration(Rc<Enumeration>),
    /// The first component is the most significant. The number is its size.
    Product(Rc<[Sort]>, i64),
}

#[derive(Debug)]
pub(super) struct Enumeration {
    pub(super) names: Vec<String>,
    pub(super) is_cyclic: bool,
    /// For a partition: the sort that it divides, and the element that each value of that is in.
    pub(super) divides: Option<(Sort, Rc<[i64]>)>,
}

/// Two enumerations are different sorts, however alike they look.
impl PartialEq for Enumeration {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }
}

/// So many components may a tuple have, those of its inner tuples included.
const WIDEST: usize = 64;

impl Sort {
    /// Tools write a tuple of one for its component, and the reverse.
    pub(super) fn product(mut parts: Vec<Self>, at: &Xml) -> Result<Self> {
        if parts.len() == 1 {
            return Ok(parts.remove(0));
        }
        let size = parts.iter().try_fold(1_i64, |size, part| size.checked_mul(part.size()));
        match size.filter(|_| !parts.contains(&Self::Integer) && parts.iter().map(Self::width).sum::<usize>() <= WIDEST)
        {
            Some(size) => Ok(Self::Product(parts.into(), size)),
            None => Err(at.error("this product has too many values to be unfolded")),
        }
    }

    fn width(&self) -> usize {
        if let Self::Product(parts, _) = self { parts.iter().map(Self::width).sum::<usize>().max(1) } else { 1 }
    }

    pub(super) fn first(&self) -> i64 {
        if let Self::Range(first, _) = self { *first } else { 0 }
    }

    pub(super) fn size(&self) -> i64 {
        match self {
            Self::Dot => 1,
            Self::Bool => 2,
            Self::Integer => i64::MAX,
            Self::Range(first, last) => last - first + 1,
            Self::Enumeration(sort) => sort.names.len() as i64,
            Self::Product(_, size) => *size,
        }
    }

    pub(super) fn values(&self) -> std::ops::Range<i64> {
        self.first()..self.first() + self.size()
    }

    pub(super) fn is_number(&self) -> bool {
        matches!(self, Self::Integer | Self::Range(..))
    }

    /// A value in the file's own names.
    pub(super) fn name(&self, mut value: i64) -> String {
        match self {
            Self::Dot => "dot".into(),
            Self::Bool => (value == 1).to_string(),
            Self::Integer | Self::Range(..) => value.to_string(),
            Self::Enumeration(sort) => sort.names[value as usize].clone(),
            Self::Product(parts, _) => {
                let mut names = Vec::new();
                for part in parts.iter().rev() {
                    names.insert(0, part.name(part.first() + value % part.size()));
                    value /= part.size();
                }
                names.join(", ")
            }
        }
    }
}

#[derive(Default)]
pub(super) struct Declarations<'a> {
    /// The elements that declare sorts, and the sorts that have been read from them.
    named: FxHashMap<&'a str, &'a Xml>,
    sorts: FxHashMap<&'a str, Sort>,
    pub(super) constants: FxHashMap<&'a str, (Sort, i64)>,
    /// Each variable's position in `variables`.
    pub(super) numbers: FxHashMap<&'a str, usize>,
    pub(super) variables: Vec<Sort>,
    pub(super) operators: FxHashMap<&'a str, &'a Xml>,
}

impl<'a> Declarations<'a> {
    pub(super) fn read(annotations: &[&'a Xml]) -> Result<Self> {
        let (mut this, mut all, mut ids) = (Self::default(), Vec::new(), rustc_hash::FxHashSet::default());
        for annotation in annotations {
            let list = super::structure(annotation)?;
            if &*list.name != "declarations" {
                return Err(list.error(format!("<{}> stands where <declarations> is expected", list.name)));
            }
            all.extend(&list.children);
        }
        for &xml in &all {
            let id = id_of(xml, "id")?;
            if !ids.insert(id) {
                return Err(xml.error(format!("the id '{id}' is repeated")));
            }
            match &*xml.name {
                "namedsort" | "partition" => drop(this.named.insert(id, xml)),
                "namedoperator" => drop(this.operators.insert(id, xml)),
                "variabledecl" => {}
                other => return Err(xml.error(format!("the declaration <{other}> cannot be unfolded"))),
            }
        }
        for xml in all {
            match &*xml.name {
                "namedoperator" => {}
                "variabledecl" => {
                    let sort = this.sort(super::only_child(xml)?, 0)?;
                    this.numbers.insert(id_of(xml, "id")?, this.variables.len());
                    this.variables.push(sort);
                }
                _ => drop(this.named_sort(id_of(xml, "id")?, xml, 0)?),
            }
        }
        Ok(this)
    }

    pub(super) fn named_sort(&mut self, id: &'a str, at: &Xml, depth: usize) -> Result<Sort> {
        if let Some(known) = self.sorts.get(id) {
            return Ok(known.clone());
        }
        let &xml = find("sort", &self.named, id, at)?;
        let sort = match &*xml.name {
            "partition" => self.partition(xml, depth)?,
            _ => self.sort(super::only_child(xml)?, depth)?,
        };
        self.sorts.insert(id, sort.clone());
        Ok(sort)
    }

    pub(super) fn sort(&mut self, xml: &'a Xml, depth: usize) -> Result<Sort> {
        if depth > NESTING / 10 {
            return Err(xml.error("this sort is defined by itself, or nested too deeply"));
        }
        match &*xml.name {
            "dot" => Ok(Sort::Dot),
            "bool" => Ok(Sort::Bool),
            "usersort" => self.named_sort(id_of(xml, "declaration")?, xml, depth + 1),
            "finiteintrange" => match (integer(xml, "start")?, integer(xml, "end")?) {
                (first, last) if first <= last => Ok(Sort::Range(first, last)),
                _ => Err(xml.error("this range ends before it starts")),
            },
            "productsort" => {
                Sort::product(xml.children.iter().map(|part| self.sort(part, depth + 1)).collect::<Result<_>>()?, xml)
            }
            "finiteenumeration" | "cyclicenumeration" => self.enumeration(xml, &xml.children, "feconstant", None),
            other => Err(xml.error(format!("the sort <{other}> is not a finite one, so the net cannot be unfolded"))),
        }
    }

    fn enumeration(
        &mut self,
        xml: &Xml,
        elements: &'a [Xml],
        tag: &str,
        divides: Option<(Sort, Rc<[i64]>)>,
    ) -> Result<Sort> {
        if elements.is_empty() {
            return Err(xml.error(format!("<{}> has no <{tag}>", xml.name)));
        }
        let name = |element: &Xml| match &*element.name {
            found if found == tag => Ok(names::collapse(element.attribute("name").unwrap_or(id_of(element, "id")?))),
            other => Err(element.error(format!("<{other}> in <{}> is not understood", xml.name))),
        };
        let (names, is_cyclic) = (elements.iter().map(name).collect::<Result<_>>()?, &*xml.name == "cyclicenumeration");
        let sort = Sort::Enumeration(Rc::new(Enumeration { names, is_cyclic, divides }));
        for (value, element) in (0..).zip(elements) {
            let id = id_of(element, "id")?;
            if self.constants.insert(id, (sort.clone(), value)).is_some() {
                return Err(element.error(format!("the id '{id}' is repeated")));
            }
        }
        Ok(sort)
    }

    fn partition(&mut self, xml: &'a Xml, depth: usize) -> Result<Sort> {
        let (whole, elements) = xml.children.split_first().ok_or_else(|| xml.error("<partition> names no sort"))?;
        let whole = self.sort(whole, depth + 1)?;
        let mut members = Vec::new();
        for (number, element) in (0..).zip(elements) {
            for member in &element.children {
                let constant = match &*member.name {
                    "finiteintrangeconstant" if whole.is_number() => Some(integer(member, "value")?),
                    _ => self.constants.get(id_of(member, "declaration")?).filter(|c| c.0 == whole).map(|c| c.1),
                };
                members
                    .push((constant.ok_or_else(|| member.error("this is no constant of the divided sort"))?, number));
            }
        }
        members.sort_unstable();
        if !members.iter().map(|member| member.0).eq(whole.values()) {
            return Err(xml.error("a partition must hold each value of its sort exactly once"));
        }
        self.enumeration(xml, elements, "partitionelement", Some((whole, members.iter().map(|m| m.1).collect())))
    }
}

pub(super) fn integer(xml: &Xml, attribute: &str) -> Result<i64> {
    let text = xml.required(attribute)?.trim();
    let wrong =
        |_| xml.error(format!("the attribute '{attribute}' must be a whole number of 32 bits, but is '{text}'"));
    text.parse::<i32>().map(i64::from).map_err(wrong)
}

/// The declared thing of this `kind` and `id`.
pub(super) fn find<'t, T>(kind: &str, declared: &'t FxHashMap<&str, T>, id: &str, at: &Xml) -> Result<&'t T> {
    let ids = || declared.keys().copied().collect::<std::collections::BTreeSet<_>>();
    declared.get(id).ok_or_else(|| at.error(names::unknown(kind, id, ids())))
}
