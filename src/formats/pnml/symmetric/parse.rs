//! From the elements of ISO/IEC 15909-2 to terms. Whatever does not fit its sort is refused.

use super::super::annotation::id_of;
use super::only_child;
use super::sorts::{Declarations, Sort, find, integer};
use super::terms::{Multiset, Value};
use crate::error::{Error, Result};
use crate::formats::xml::Xml;
use crate::limits::{NESTING, XML_ELEMENTS};
use crate::names;

pub(super) struct Parser<'a> {
    pub(super) declarations: Declarations<'a>,
    /// The parameters of the declared operators that are being expanded, with their arguments.
    arguments: Vec<(&'a str, &'a Xml, usize)>,
    /// So many of `arguments` are in scope.
    visible: usize,
    depth: usize,
    terms: usize,
}

type Operator = fn(i64, i64) -> Option<i64>;

fn comparison(name: &str) -> Option<Operator> {
    Some(match name {
        "equality" => |a, b| Some((a == b).into()),
        "inequality" => |a, b| Some((a != b).into()),
        "lessthan" | "lt" | "ltp" => |a, b| Some((a < b).into()),
        "lessthanorequal" | "leq" => |a, b| Some((a <= b).into()),
        "greaterthan" | "gt" | "gtp" => |a, b| Some((a > b).into()),
        "greaterthanorequal" | "geq" => |a, b| Some((a >= b).into()),
        _ => return None,
    })
}

fn arithmetic(name: &str) -> Option<Operator> {
    Some(match name {
        "addition" => i64::checked_add,
        "subtraction" => i64::checked_sub,
        "mult" => i64::checked_mul,
        "div" => i64::checked_div_euclid,
        "mod" => i64::checked_rem_euclid,
        _ => return None,
    })
}

fn not(value: Value) -> Value {
    Value::Apply(|a, b| Some((a == b).into()), Box::new([value, Value::Constant(0)]))
}

fn operands(xml: &Xml) -> Result<Vec<&Xml>> {
    match xml.children.iter().find(|child| &*child.name != "subterm") {
        Some(child) => Err(child.error(format!("<{}> in <{}> is not understood", child.name, xml.name))),
        None => xml.children.iter().map(only_child).collect(),
    }
}

fn exactly<const N: usize>(xml: &Xml) -> Result<[&Xml; N]> {
    let wrong =
        |found: Vec<_>| format!("<{}> takes {}, but has {}", xml.name, names::counted(N, "operand"), found.len());
    operands(xml)?.try_into().map_err(|found| xml.error(wrong(found)))
}

fn misfit(xml: &Xml) -> Error {
    xml.error(format!("<{}> is not of the sort that is needed here", xml.name))
}

impl<'a> Parser<'a> {
    pub(super) fn new(declarations: Declarations<'a>) -> Self {
        Self { declarations, arguments: Vec::new(), visible: 0, depth: 0, terms: 0 }
    }

    /// Calls `read` on `xml`, or on what it stands for if it is a declared operator or a parameter of one.
    fn expanded<T>(&mut self, xml: &'a Xml, read: &dyn Fn(&mut Self, &'a Xml) -> Result<T>) -> Result<T> {
        (self.depth, self.terms) = (self.depth + 1, self.terms + 1);
        if self.depth > NESTING / 2 || self.terms > XML_ELEMENTS {
            return Err(xml.error("this term is defined by itself, or is too large once its operators are expanded"));
        }
        crate::budget::pace()?;
        let (visible, named) = (self.visible, |attribute| xml.attribute(attribute).map(str::trim));
        let parameter = self.arguments[..visible].iter().rfind(|known| Some(known.0) == named("refvariable"));
        let operator = named("declaration").and_then(|id| self.declarations.operators.get(id));
        let result = match (&*xml.name, parameter, operator) {
            ("variable", Some(&(_, argument, scope)), _) => {
                self.visible = scope;
                self.expanded(argument, read)
            }
            ("useroperator", _, Some(&operator)) => self.call(operator, xml, read),
            _ => read(self, xml),
        };
        (self.depth, self.visible) = (self.depth - 1, visible);
        result
    }

    fn call<T>(
        &mut self,
        operator: &'a Xml,
        call: &'a Xml,
        read: &dyn Fn(&mut Self, &'a Xml) -> Result<T>,
    ) -> Result<T> {
        let (parameters, given) = (operator.child("parameter").map_or(&[][..], |list| &list.children), operands(call)?);
        if parameters.len() != given.len() {
            return Err(call.error(format!("this operator takes {}", names::counted(parameters.len(), "operand"))));
        }
        let body = only_child(operator.child("def").ok_or_else(|| operator.error("<namedoperator> has no <def>"))?)?;
        let hidden = self.arguments.split_off(self.visible);
        for (parameter, argument) in parameters.iter().zip(given) {
            self.arguments.push((id_of(parameter, "id")?, argument, self.visible));
        }
        let outer = std::mem::replace(&mut self.visible, self.arguments.len());
        let result = self.expanded(body, read);
        self.arguments.splice(outer.., hidden);
        result
    }

    pub(super) fn condition(&mut self, xml: &'a Xml) -> Result<Value> {
        self.value_where(xml, |sort| *sort == Sort::Bool).map(|typed| typed.0)
    }

    fn value_where(&mut self, xml: &'a Xml, fits: impl Fn(&Sort) -> bool) -> Result<(Value, Sort)> {
        Some(self.value(xml)?).filter(|typed| fits(&typed.1)).ok_or_else(|| misfit(xml))
    }

    fn value(&mut self, xml: &'a Xml) -> Result<(Value, Sort)> {
        self.expanded(xml, &Self::plain_value)
    }

    fn plain_value(&mut self, xml: &'a Xml) -> Result<(Value, Sort)> {
        let declared = &mut self.declarations;
        Ok(match &*xml.name {
            "dotconstant" => (Value::Constant(0), Sort::Dot),
            "numberconstant" => (Value::Constant(integer(xml, "value")?), Sort::Integer),
            "booleanconstant" => match xml.required("value")?.trim().to_lowercase().as_str() {
                "true" | "1" => (Value::Constant(1), Sort::Bool),
                "false" | "0" => (Value::Constant(0), Sort::Bool),
                other => return Err(xml.error(format!("'{other}' is neither true nor false"))),
            },
            "finiteintrangeconstant" => match (integer(xml, "value")?, declared.sort(only_child(xml)?, 0)?) {
                (value, sort) if sort.is_number() && sort.values().contains(&value) => (Value::Constant(value), sort),
                (value, _) => return Err(xml.error(format!("{value} is outside its range"))),
            },
            "variable" => {
                let number = *find("variable", &declared.numbers, id_of(xml, "refvariable")?, xml)?;
                (Value::Variable(number), declared.variables[number].clone())
            }
            "useroperator" => {
                let (sort, value) = find("constant", &declared.constants, id_of(xml, "declaration")?, xml)?;
                exactly::<0>(xml).map(|_| (Value::Constant(*value), sort.clone()))?
            }
            "successor" | "predecessor" => {
                let goes_round = |sort: &Sort| {
                    matches!(sort, Sort::Range(..)) || matches!(sort, Sort::Enumeration(e) if e.is_cyclic)
                };
                let (value, sort) = self.value_where(exactly::<1>(xml)?[0], goes_round)?;
                (Value::Shifted(Box::new(value), if &*xml.name == "successor" { 1 } else { -1 }, sort.values()), sort)
            }
            "tuple" => {
                let mut parts = operands(xml)?.into_iter().map(|part| self.value(part)).collect::<Result<Vec<_>>>()?;
                let sort = Sort::product(parts.iter().map(|part| part.1.clone()).collect(), xml)?;
                match parts.len() {
                    1 => parts.remove(0),
                    _ => (Value::Tuple(parts.into_iter().map(|(part, sort)| (part, sort.values())).collect()), sort),
                }
            }
            "partitionelementof" => {
                let partition = declared.named_sort(id_of(xml, "refpartition")?, xml, 0)?;
                let (value, sort) = self.value(exactly::<1>(xml)?[0])?;
                (class(value, &sort, &partition).ok_or_else(|| misfit(xml))?, partition)
            }
            "cardinality" => (Value::Size(Box::new(self.any_multiset(exactly::<1>(xml)?[0])?.0), None), Sort::Integer),
            "cardinalityof" => {
                let [tokens, wanted] = exactly(xml)?;
                let (wanted, sort) = self.value(wanted)?;
                (Value::Size(Box::new(self.multiset(tokens, &sort)?), Some(Box::new(wanted))), Sort::Integer)
            }
            name => match arithmetic(name) {
                Some(operator) => {
                    let [a, b] = exactly(xml)?.map(|operand| self.value_where(operand, Sort::is_number));
                    (Value::Apply(operator, Box::new([a?.0, b?.0])), Sort::Integer)
                }
                None => (self.predicate(xml)?, Sort::Bool),
            },
        })
    }

    fn predicate(&mut self, xml: &'a Xml) -> Result<Value> {
        let mut conditions = || operands(xml)?.into_iter().map(|part| self.condition(part)).collect::<Result<_>>();
        Ok(match &*xml.name {
            "and" => Value::All(conditions()?),
            "or" => Value::Any(conditions()?),
            "not" => not(self.condition(exactly::<1>(xml)?[0])?),
            "imply" => {
                let [premise, conclusion] = exactly(xml)?.map(|part| self.condition(part));
                Value::Any(vec![not(premise?), conclusion?])
            }
            "contains" => {
                let [whole, part] = exactly(xml)?;
                let (whole, sort) = self.any_multiset(whole)?;
                not(Value::Size(Box::new(Multiset::Difference(Box::new([self.multiset(part, &sort)?, whole]))), None))
            }
            name => {
                let unknown = || xml.error(format!("<{name}> is not understood as a term for one value"));
                let (operator, [left, right]) = (comparison(name).ok_or_else(unknown)?, exactly(xml)?);
                let ((a, of_a), (b, of_b)) = (self.value(left)?, self.value(right)?);
                let pair = if of_a == of_b || (of_a.is_number() && of_b.is_number()) {
                    Some([a, b])
                } else {
                    // A value is compared with an element of a partition by the element that it is in.
                    class(a.clone(), &of_a, &of_b).map(|a| [a, b.clone()]).or(class(b, &of_b, &of_a).map(|b| [a, b]))
                };
                Value::Apply(operator, Box::new(pair.ok_or_else(|| misfit(right))?))
            }
        })
    }

    /// A multiset whose sort only its own parts can tell.
    fn any_multiset(&mut self, xml: &'a Xml) -> Result<(Multiset, Sort)> {
        let sort = self.sort_of(xml)?;
        Ok((self.multiset(xml, &sort)?, sort))
    }

    fn sort_of(&mut self, xml: &'a Xml) -> Result<Sort> {
        self.expanded(xml, &|parser, xml| match &*xml.name {
            "all" | "empty" => parser.declarations.sort(only_child(xml)?, 0),
            "add" | "subtract" | "numberof" | "scalarproduct" => {
                parser.sort_of(operands(xml)?.pop().ok_or_else(|| misfit(xml))?)
            }
            "tuple" => {
                Sort::product(operands(xml)?.into_iter().map(|p| parser.sort_of(p)).collect::<Result<_>>()?, xml)
            }
            _ => parser.plain_value(xml).map(|typed| typed.1),
        })
    }

    /// Tokens of `sort`. As tools write them, a value stands for one token, and a tuple may hold multisets.
    pub(super) fn multiset(&mut self, xml: &'a Xml, sort: &Sort) -> Result<Multiset> {
        self.expanded(xml, &|parser, xml| parser.plain_multiset(xml, sort))
    }

    fn plain_multiset(&mut self, xml: &'a Xml, sort: &Sort) -> Result<Multiset> {
        let sum = |parser: &mut Self, parts: &[&'a Xml]| {
            parts.iter().map(|part| parser.multiset(part, sort)).collect::<Result<_>>().map(Multiset::Sum)
        };
        Ok(match &*xml.name {
            "all" | "empty" if self.declarations.sort(only_child(xml)?, 0)? != *sort => return Err(misfit(xml)),
            "all" => Multiset::Each(sort.values()),
            "empty" => Multiset::Sum(Vec::new()),
            "add" => sum(self, &operands(xml)?)?,
            name @ ("subtract" | "numberof" | "scalarproduct") => match operands(xml)?[..] {
                [only] if name == "numberof" => self.multiset(only, sort)?,
                [] | [_] => return Err(xml.error(format!("<{name}> takes 2 operands"))),
                [first, ref rest @ ..] if name == "subtract" => {
                    Multiset::Difference(Box::new([self.multiset(first, sort)?, sum(self, rest)?]))
                }
                [first, ref rest @ ..] => {
                    Multiset::Scaled(self.value_where(first, Sort::is_number)?.0, Box::new(sum(self, rest)?))
                }
            },
            "tuple" => match (&operands(xml)?[..], sort) {
                (&[only], _) => self.multiset(only, sort)?,
                (parts, Sort::Product(sorts, _)) if parts.len() == sorts.len() => {
                    let part = |(xml, sort): (&&'a Xml, &Sort)| Ok((self.multiset(xml, sort)?, sort.values()));
                    Multiset::Product(parts.iter().zip(sorts.iter()).map(part).collect::<Result<_>>()?)
                }
                _ => return Err(misfit(xml)),
            },
            _ => match self.plain_value(xml)? {
                (value, own) if own == *sort => Multiset::One(value),
                (Value::Constant(number), own)
                    if own.is_number() && sort.is_number() && sort.values().contains(&number) =>
                {
                    Multiset::One(Value::Constant(number))
                }
                // An element of a partition stands for its members.
                (Value::Constant(element), own) if class(Value::Constant(0), sort, &own).is_some() => {
                    let element_of = |&value: &i64| class(Value::Constant(value), sort, &own)?.at(&[]).ok();
                    let members = sort.values().filter(|value| element_of(value) == Some(element));
                    Multiset::Sum(members.map(|value| Multiset::One(Value::Constant(value))).collect())
                }
                _ => return Err(misfit(xml)),
            },
        })
    }
}

/// The element of `partition` that `value` is in, if that divides its `sort`.
fn class(value: Value, sort: &Sort, partition: &Sort) -> Option<Value> {
    let Sort::Enumeration(partition) = partition else { return None };
    let (_, classes) = partition.divides.as_ref().filter(|(whole, _)| whole == sort)?;
    Some(Value::Class(Box::new(value), classes.clone(), sort.first()))
}
