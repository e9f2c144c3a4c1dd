//! The operators of a formula, in their common spellings. From loose to tight: `<->`, `->`, `|`, `&`,
//! the binary temporal ones, the unary ones. `->` and the binary temporal ones group to the right.

use super::atoms;
use super::cursor::Cursor;
use super::formula::{Formula, Logic, Operator, Shape};
use crate::error::Result;
use crate::limits::FORMULA_DEPTH;
use crate::net::Net;
use std::collections::BTreeSet;

const IFF: &[&str] = &["<->", "<=>", "↔", "⇔", "iff"];
const IMPLIES: &[&str] = &["->", "=>", "→", "⇒", "implies"];
const OR: &[&str] = &["||", "|", "\\/", "∨", "or"];
const AND: &[&str] = &["&&", "&", "/\\", "∧", "and"];

/// The binary operators by level, loosest first. The last level is the temporal one.
const LEVELS: [&[(&[&str], Operator)]; 5] = [
    &[(IFF, Operator::Iff)],
    &[(IMPLIES, Operator::Implies)],
    &[(OR, Operator::Or)],
    &[(AND, Operator::And)],
    &[
        (&["U", "until"], Operator::Until),
        (&["W", "unless"], Operator::WeakUntil),
        (&["R", "V", "release"], Operator::Release),
    ],
];

/// The unary operators, each by its letter. Negation comes first.
const SYMBOLS: &[(&[&str], char)] =
    &[(&["!", "~", "¬"], '!'), (&["[]", "□"], 'G'), (&["<>", "◇", "◊"], 'F'), (&["○", "◯"], 'X')];
const WORDS: &[(&[&str], char)] =
    &[(&["not"], '!'), (&["always", "globally"], 'G'), (&["eventually", "finally"], 'F'), (&["next"], 'X')];

/// Adds to `warnings` the names in it that can never come about.
pub(crate) fn parse(net: &Net, logic: Logic, text: &str, warnings: &mut BTreeSet<String>) -> Result<Formula> {
    let mut parser = Parser { net, cursor: Cursor::new(text), warnings };
    let formula = parser.whole()?;
    match misplaced(&formula, logic, false) {
        Some((part, cause)) => Err(parser.cursor.error(part.span.clone(), cause)),
        None => Ok(formula),
    }
}

/// A formula about the tokens of one state.
pub(super) fn marking(net: &Net, text: &str) -> Result<Formula> {
    let mut cursor = Cursor::new(text);
    cursor.of_marking = true;
    Parser { net, cursor, warnings: &mut BTreeSet::new() }.whole()
}

/// The first part that `logic` does not allow where it stands.
fn misplaced(formula: &Formula, logic: Logic, quantified: bool) -> Option<(&Formula, &'static str)> {
    let operator = formula.operator()?;
    let is_temporal = |part: &Formula| part.operator().is_some_and(Operator::is_temporal);
    let cause = match logic {
        Logic::Ltl if operator.is_quantifier() => "LTL has no A or E; give this formula with --ctl",
        Logic::Ctl if operator.is_temporal() && !quantified => {
            "in CTL a temporal operator comes right after A or E; add one, or give this formula with --ltl"
        }
        Logic::Ctl if operator.is_quantifier() && !formula.operands().iter().all(is_temporal) => {
            "A and E need a temporal operator right after them, as in AG p or E[p U q]"
        }
        _ => return formula.operands().iter().find_map(|part| misplaced(part, logic, operator.is_quantifier())),
    };
    Some((formula, cause))
}

struct Parser<'a> {
    net: &'a Net,
    cursor: Cursor<'a>,
    warnings: &'a mut BTreeSet<String>,
}

impl Parser<'_> {
    fn whole(&mut self) -> Result<Formula> {
        let formula = self.binary(0, 0)?;
        if !self.cursor.rest().is_empty() {
            return Err(self.cursor.expected("an operator or the end (a name with spaces goes in quotes)"));
        }
        Ok(formula)
    }

    fn binary(&mut self, level: usize, depth: usize) -> Result<Formula> {
        let levels = &LEVELS[..LEVELS.len() - usize::from(self.cursor.of_marking)];
        let Some(operators) = levels.get(level) else { return self.unary(depth) };
        let start = self.cursor.at;
        let first = self.binary(level + 1, depth)?;
        let Some(operator) = self.cursor.eat_among(operators) else { return Ok(first) };
        let mut operands = vec![first];
        if matches!(operator, Operator::And | Operator::Or) {
            operands.push(self.binary(level + 1, depth)?);
            while self.cursor.eat_among(operators).is_some() {
                operands.push(self.binary(level + 1, depth)?);
            }
        } else {
            operands.push(self.binary(level, depth + 1)?);
        }
        Ok(Formula { shape: Shape::Apply(operator, operands), span: start..self.cursor.end })
    }

    fn unary(&mut self, depth: usize) -> Result<Formula> {
        let start = self.cursor.at;
        if depth > FORMULA_DEPTH {
            let cause = format!("it is nested deeper than the limit of {FORMULA_DEPTH}");
            return Err(self.cursor.error(start..start, &cause));
        }
        let Some(letter) = self.prefix() else { return self.primary(depth) };
        let operand = self.unary(depth + 1)?;
        let shape = match letter {
            'G' => Shape::Apply(Operator::Release, vec![Shape::Constant(false).into(), operand]),
            'F' => Shape::Apply(Operator::Until, vec![Shape::Constant(true).into(), operand]),
            'X' => Shape::Apply(Operator::Next, vec![operand]),
            'A' => Shape::Apply(Operator::OnAllRuns, vec![operand]),
            'E' => Shape::Apply(Operator::OnSomeRun, vec![operand]),
            _ => Shape::Apply(Operator::Not, vec![operand]),
        };
        Ok(Formula { shape, span: start..self.cursor.end })
    }

    /// Passes a unary operator. Letters may be run together, as in `AGEF`. A word is an operator
    /// only before an operand, so a place may be called `A` or `next`.
    fn prefix(&mut self) -> Option<char> {
        if self.cursor.of_marking {
            return self.cursor.eat_among(&[SYMBOLS[0], WORDS[0]]);
        }
        if let Some(letter) = self.cursor.eat_among(SYMBOLS) {
            return Some(letter);
        }
        let word = self.cursor.word();
        let mut after = self.cursor;
        after.advance(word.len());
        let opens = after.at_name() || after.rest().starts_with(['(', '[']) || { after }.eat_among(SYMBOLS).is_some();
        let continues =
            { after }.eat(&["!="]) || LEVELS.iter().any(|operators| { after }.eat_among(operators).is_some());
        if !opens || continues {
            return None;
        }
        let letter = word.chars().next().filter(|_| word.chars().all(|c| "AEFGX".contains(c)));
        letter.inspect(|_| self.cursor.advance(1)).or_else(|| self.cursor.eat_among(WORDS))
    }

    fn primary(&mut self, depth: usize) -> Result<Formula> {
        let start = self.cursor.at;
        let shape = match self.cursor.eat_among(&[(&["("], ")"), (&["["], "]")]) {
            Some(closing) => {
                let inner = self.binary(0, depth + 1)?;
                self.cursor.expect(closing)?;
                inner.shape
            }
            None => atoms::read(self.net, &mut self.cursor, self.warnings)?,
        };
        Ok(Formula { shape, span: start..self.cursor.end })
    }
}
