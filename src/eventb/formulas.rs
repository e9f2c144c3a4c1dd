//! Formulas in a trace, over the constants, the variables as they are now, and names of elements.
//!
//! Parsing one costs far more than judging a step. A monitor writes the same few again and again with
//! other elements in them, such as `rights ∪ {file7 ↦ Own}`. So a formula is compiled once for its
//! shape: its text with a number in place of each name that the model does not declare.

use super::chains;
use super::decode::{Decoded, World};
use super::maths::{Compiler, Expr, Slot, Value};
use super::project::syntax_error;
use crate::budget::{Budget, deep_stack};
use rossi::Expression;
use rossi::formula::Type;
use rossi::names::is_math_identifier_part;
use rustc_hash::FxHashMap;
use std::rc::Rc;
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::Duration;

/// How many shapes are kept, and the most bytes of a formula whose shape is.
const SHAPES: usize = 256;
const SHORT: usize = 16 << 10;

pub(super) type Shapes = FxHashMap<String, Rc<Compiled>>;

pub(super) struct Compiled {
    ty: Type,
    code: Expr,
    /// Each element's number in the shape, its carrier set, and the slot in which `code` expects it.
    elements: Vec<(usize, String, Slot)>,
}

impl World<'_> {
    pub(super) fn formula(&mut self, text: &str, ty: &Type) -> Decoded {
        let (shape, names) = if text.len() <= SHORT { self.shape(text) } else { Default::default() };
        // Compiled code quotes the formula that it was made of, so a fault is worded by a fresh reading.
        if let Some(known) = self.shapes.get(&shape).filter(|known| known.ty == *ty).cloned()
            && let Ok(value) = self.run(&known, &names)
        {
            return Ok(value);
        }
        let (own_names, compiled) = self.compile(text, ty, &names)?;
        let value = self.run(&compiled, &own_names)?;
        let quotes_itself = matches!(value, Value::Rule(_)) && compiled.code.has_comprehension();
        if !shape.is_empty() && own_names.len() == names.len() && !quotes_itself {
            if self.shapes.len() >= SHAPES {
                self.shapes.clear();
            }
            self.shapes.insert(shape, Rc::new(compiled));
        }
        Ok(value)
    }

    /// The shape of `text`, and the name that each of its numbers stands for.
    fn shape<'t>(&self, text: &'t str) -> (String, Vec<&'t str>) {
        let is_the_traces = |word: &str| {
            word.starts_with(|c: char| c.is_ascii_alphabetic())
                && self.model.types.get(word).is_none()
                && !rossi::builtins::is_reserved_name(word)
        };
        let is_sign = |c: char| !is_math_identifier_part(c);
        let (mut shape, mut numbers) = (String::with_capacity(text.len()), FxHashMap::default());
        let mut names = Vec::new();
        for piece in text.split_inclusive(is_sign) {
            let word = piece.strip_suffix(is_sign).unwrap_or(piece);
            if word.is_ascii() && is_the_traces(word) {
                let number = *numbers.entry(word).or_insert_with(|| {
                    names.push(word);
                    names.len()
                });
                // A NUL marks a number. One in the text itself is doubled.
                shape.extend(['\0', char::from_u32(number as u32).expect("a short text has few names")]);
                shape += &piece[word.len()..];
            } else {
                shape += piece;
            }
            shape.extend(piece.ends_with('\0').then_some('\0'));
        }
        (shape, names)
    }

    /// Also gives `names`, and after them the elements that are not among those.
    fn compile(&mut self, text: &str, ty: &Type, names: &[&str]) -> Decoded<(Vec<String>, Compiled)> {
        let model = self.model;
        let checked = parse(text, &self.budget)?.type_check_with_expected(&model.types, ty);
        let typed = checked.typed.ok_or("as a formula, it has another type")?;
        let numbers: FxHashMap<&str, usize> = names.iter().copied().zip(0..).collect();
        let (mut names, mut scope) = (Vec::from_iter(names.iter().map(|&name| name.to_owned())), model.scope.clone());
        let mut elements = Vec::new();
        for name in typed.free_identifiers() {
            if model.scope.slot(name).is_none_or(|slot| self.env.get(slot).is_none()) {
                let Some(Type::Given(set)) = checked.inferred.get(name).or_else(|| model.types.get(name)) else {
                    return Err(format!("'{name}' has no value"));
                };
                let number = numbers.get(name.as_str()).copied().unwrap_or_else(|| {
                    names.push(name.clone());
                    names.len() - 1
                });
                elements.push((number, set.to_string(), scope.declare(name)));
            }
        }
        Ok((names, Compiled { ty: ty.clone(), code: Compiler::new(&scope).expression(&typed)?, elements }))
    }

    fn run(&mut self, compiled: &Compiled, names: &[impl AsRef<str>]) -> Decoded {
        for (number, set, slot) in &compiled.elements {
            let element = self.element(names[*number].as_ref(), set)?;
            self.env.set(*slot, element);
        }
        self.env.compute(&compiled.code).map_err(|fault| fault.to_string())
    }
}

/// The parser cannot be interrupted. So it reads a long text on a thread that is left to itself if the
/// budget ends first.
fn parse(text: &str, budget: &Budget) -> Decoded<Expression> {
    let parse = |text: &str| chains::shorten(rossi::parse_expression_str(text).map_err(|e| syntax_error(&e))?);
    if text.len() <= SHORT {
        return parse(text);
    }
    let ((sender, parsed), text) = (channel(), text.to_owned());
    deep_stack().spawn(move || drop(sender.send(parse(&text)))).map_err(|e| format!("no thread can read it: {e}"))?;
    loop {
        budget.check().map_err(|stop| stop.to_string())?;
        match parsed.recv_timeout(Duration::from_millis(10)) {
            Err(RecvTimeoutError::Timeout) => {}
            ended => return ended.map_err(|_| "the parser failed")?,
        }
    }
}
