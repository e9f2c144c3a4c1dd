//! What a script, or an expression with calls, plainly does: it assigns, and it asks its engine for variables.
//!
//! No list of the ways to reach a variable is complete. So the lists here are of what is harmless, and
//! any other use of the engine counts as a name that is computed.

use super::expression::{Token, embedded, is_keyword, scan};
use super::is_among;
use regex::Regex;
use rustc_hash::FxHashSet;
use std::sync::LazyLock;

/// The objects through which code reaches its engine.
const HANDLES: &str = "execution delegateExecution task delegateTask kcontext variableContainer runtimeService \
    taskService historyService binding globalThis";
/// What a handle tells without touching a variable, in lower case and without `get` or `set`.
const HARMLESS: &str = "id name processinstanceid processdefinitionid currentactivityid currentactivityname tenantid \
    activityinstanceid businesskey processbusinesskey processinstancebusinesskey eventname assignee executionid";
/// What leads from a handle to other instances and processes.
const SERVICES: [&str; 5] = ["untimeService", "askService", "istoryService", "KieRuntime", "KnowledgeRuntime"];
/// The functions that run a text as code, or hand out all variables.
const REFLECTIVE: &str = "eval exec evaluate Function with globals locals vars";
const BUILT_IN: &str = "print println printf console log logger out java javax org com groovy it this self import from \
    as try catch finally throw throws while do switch case default break continue class static final void int long \
    double float boolean typeof elif pass lambda raise except connector response";
/// How the methods that only look at their object begin.
const LOOKING: &str = "get is has size length contains equals compare to starts ends index matches prop json string \
    number bool value elements substring trim format concat split plus minus";
/// Likewise, those by which collections and documents keep their arguments.
const KEEPING: &str = "add put set append push offer insert";
/// The name of the datum for an instance's business key, which is no variable to its engine.
pub(in super::super) const BUSINESS_KEY: &str = "businessKey";

/// What a text asks of its engine.
#[derive(Default)]
pub(in super::super) struct Calls<'t> {
    /// The variables that it gets by name.
    pub(in super::super) gets: Vec<&'t str>,
    pub(in super::super) sets: Vec<&'t str>,
    pub(in super::super) gets_all: bool,
    /// It may reach variables that it does not name.
    pub(in super::super) computes: bool,
    /// It names a service by which it can reach other processes.
    pub(in super::super) has_service: bool,
    /// The message that it sends.
    pub(in super::super) message: Option<&'t str>,
}

/// The first arguments of the call whose bracket opens `tokens`, each as its text if it is one plain string.
fn arguments<'t>(tokens: &[Token<'t>]) -> Vec<Option<&'t str>> {
    // Names stand early, and a call that never closes must not cost the rest of the text.
    const NEAR: usize = 100;
    let (mut found, mut depth, mut start) = (Vec::new(), 0, 1);
    for (at, token) in tokens.iter().enumerate().take(NEAR) {
        match token {
            Token::Mark("(" | "[" | "{") => depth += 1,
            Token::Mark(mark @ (")" | "]" | "}" | ",")) => {
                if depth == 1 {
                    found.push(match tokens[start..at] {
                        [Token::Text(text)] if !text.contains('$') => Some(text),
                        _ => None,
                    });
                    start = at + 1;
                }
                depth -= i32::from(*mark != ",");
            }
            _ => {}
        }
        if depth == 0 {
            return found;
        }
    }
    found.push(None);
    found
}

/// Whether the method is for one variable, as `getVariableLocal` is and `setVariables` is not.
fn is_accessor(method: &str, verbs: &[&str]) -> bool {
    verbs.iter().any(|verb| method.starts_with(verb)) && method.contains("Variable") && !method.contains("Variables")
}

impl<'t> Calls<'t> {
    pub(in super::super) fn of(text: &'t str) -> Self {
        let mut calls = Self::default();
        if !text.contains(['(', '.', '[']) {
            return calls;
        }
        let mut open = vec![text];
        while let Some(text) = open.pop() {
            let tokens: Vec<Token> = scan(text).into_iter().map(|(_, token)| token).collect();
            for (at, &token) in tokens.iter().enumerate() {
                match token {
                    Token::Text(inner) => open.extend(embedded(inner)),
                    Token::Word(word) => calls.word(word, at.checked_sub(1).map(|at| tokens[at]), &tokens[at + 1..]),
                    Token::Mark(_) => {}
                }
            }
        }
        calls
    }

    /// Whether it may start or change any other process.
    pub(in super::super) fn roams(&self) -> bool {
        self.computes && self.has_service && self.message.is_none()
    }

    fn word(&mut self, word: &'t str, before: Option<Token>, rest: &[Token<'t>]) {
        let is_member = before == Some(Token::Mark("."));
        self.has_service |= SERVICES.iter().any(|service| word.ends_with(service));
        if rest.first() == Some(&Token::Mark("(")) {
            self.computes |= !is_member && is_among(REFLECTIVE, word);
            self.call(word, rest);
        } else if is_among(HANDLES, word) && (!is_member || word.ends_with("Service")) {
            match rest {
                [Token::Mark("."), Token::Word(member), behind @ ..] => self.member(member, behind),
                // Prose and keys, as in "the task is done" and `{task: 1}`.
                [Token::Word(_) | Token::Mark(":"), ..] if before != Some(Token::Mark("=")) => {}
                _ => self.computes = true,
            }
        }
        self.computes |= word == "this" && rest.first() == Some(&Token::Mark("["));
    }

    fn call(&mut self, method: &str, rest: &[Token<'t>]) {
        let sends = ["createMessageCorrelation", "correlateMessage", "startProcessInstanceByMessage"];
        if is_accessor(method, &["set", "remove"]) {
            // A service takes an execution's id first.
            match arguments(rest)[..] {
                [Some(name), ..] | [None, Some(name), _] => self.sets.push(name),
                _ => self.computes = true,
            }
        } else if is_accessor(method, &["get", "has"]) {
            match arguments(rest)[..] {
                [Some(name), ..] | [None, Some(name), ..] => self.gets.push(name),
                _ => self.computes = true,
            }
        } else if method.starts_with("getVariables") || method == "getProcessVariables" {
            self.all_variables(rest.get(2..).unwrap_or_default());
        } else if method.starts_with("set") && method.ends_with("BusinessKey") {
            self.sets.push(BUSINESS_KEY);
        } else if sends.contains(&method) || method == "messageEventReceived" {
            self.message = self.message.or(arguments(rest).first().copied().flatten());
        }
    }

    fn member(&mut self, member: &str, rest: &[Token<'t>]) {
        let plain = member.trim_start_matches("get").trim_start_matches("set").to_lowercase();
        if member.starts_with("variables") {
            self.all_variables(rest);
        } else if !is_accessor(member, &["get", "has", "set", "remove"]) && !is_among(HARMLESS, &plain) {
            self.computes = true;
        }
    }

    /// `rest` follows the map of all variables.
    fn all_variables(&mut self, rest: &[Token<'t>]) {
        match *rest {
            [Token::Mark("["), Token::Text(name), Token::Mark("]"), ..]
            | [Token::Mark("."), Token::Word("get"), Token::Mark("("), Token::Text(name), ..] => {
                self.gets.push(name);
            }
            [Token::Mark("."), Token::Word("put"), Token::Mark("("), Token::Text(name), ..] => self.sets.push(name),
            [Token::Mark("."), Token::Word(name), ref behind @ ..]
                if !matches!(behind.first(), Some(Token::Mark("(" | "{"))) =>
            {
                self.gets.push(name);
            }
            _ => (self.gets_all, self.computes) = (true, true),
        }
    }
}

/// The variables, or their fields, that a script's statements assign to, but for those that they declare as their own.
pub(in super::super) fn assigned(script: &str) -> impl Iterator<Item = &str> {
    static ASSIGNMENT: LazyLock<Regex> = LazyLock::new(|| {
        let name = r"[A-Z_a-z[^\x00-\x7F\s]][0-9A-Z_a-z[^\x00-\x7F\s]]*";
        let target = format!(r"({name}(?:\.{name})*)(?:\.{name}|\[[^\]]*\])*");
        let pattern = format!(r"(?m)(?:^|[;{{}})]|\selse\s)\s*{target}\s*(?:[-+*/]?=[^=>]|\+\+|--)");
        Regex::new(&pattern).expect("the pattern is valid")
    });
    // Most elements have no script, and compiling the pattern would cost more than reading their file.
    let found = script.contains(['=', '+', '-']).then(|| ASSIGNMENT.captures_iter(script));
    let targets = found.into_iter().flatten().filter_map(|found| Some(found.get(1)?.as_str()));
    targets.filter(|target| !is_among(HANDLES, target.split('.').next().unwrap_or_default()))
}

/// What a method may do to its object.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(in super::super) enum Effect {
    Looks,
    Changes,
    /// It has the name of one that stores its arguments.
    Keeps,
}

/// The objects on which a text calls a method. In `a.b.put(…)` it is `a`.
pub(in super::super) fn receivers(text: &str) -> Vec<(&str, Effect)> {
    let (mut object, mut found) = ("", Vec::new());
    if !text.contains('(') {
        return found;
    }
    let tokens: Vec<Token> = scan(text).into_iter().map(|(_, token)| token).collect();
    for at in 0..tokens.len() {
        match tokens[at..] {
            [Token::Mark("."), Token::Word(method), Token::Mark("("), ..] if !object.is_empty() => {
                let effect = match method.split(char::is_uppercase).next().unwrap_or(method) {
                    // Camunda's Spin gets and sets a property by one method.
                    "prop" if arguments(&tokens[at + 2..]).len() > 1 => Effect::Keeps,
                    verb if is_among(KEEPING, verb) => Effect::Keeps,
                    verb if is_among(LOOKING, verb) => Effect::Looks,
                    _ => Effect::Changes,
                };
                found.push((object, effect));
            }
            [Token::Word(word), Token::Mark("." | "[" | "?"), ..] if tokens[..at].last() != Some(&Token::Mark(".")) => {
                object = if is_among(HANDLES, word) { "" } else { word };
            }
            _ => {}
        }
    }
    found
}

/// The tokens that seem to stand outside comments.
fn uncommented(script: &str) -> Vec<(usize, Token<'_>)> {
    let (mut tokens, mut end) = (scan(script), 0);
    tokens.retain(|&(at, _)| {
        let rest = &script[at..];
        let marks = [("//", "\n"), ("# ", "\n"), ("/*", "*/")];
        if let Some((_, close)) = marks.into_iter().find(|(open, _)| at >= end && rest.starts_with(open)) {
            end = at + rest.find(close).unwrap_or(rest.len());
        }
        at >= end
    });
    tokens
}

/// The words that a script uses as values without declaring them. Its engine must supply those.
pub(in super::super) fn free_names(script: &str) -> Vec<&str> {
    let tokens = uncommented(script);
    let (mut own, mut free) = (FxHashSet::default(), Vec::new());
    for (at, &(_, token)) in tokens.iter().enumerate() {
        let (before, after) = (at.checked_sub(1).map(|at| tokens[at].1), tokens.get(at + 1).map(|next| next.1));
        match (before, token, after) {
            (_, Token::Text(text), _) => {
                let marked = |&(at, _): &(usize, &str)| text[..at].ends_with('$') || text[..at].ends_with("${");
                free.extend(super::names::words(text).filter(marked).map(|(_, word)| word));
            }
            (Some(Token::Word("var" | "let" | "const" | "def" | "for" | "int")), Token::Word(word), _) => {
                own.insert(word);
            }
            (Some(Token::Word(class)), Token::Word(word), Some(Token::Mark("=" | ":")))
                if class.starts_with(char::is_uppercase) =>
            {
                own.insert(word);
            }
            (Some(Token::Mark(".")), ..) | (.., Some(Token::Mark("("))) => {}
            // A class, as in `Math.max` and `List<String> names`.
            (_, Token::Word(word), Some(Token::Word(_) | Token::Mark("." | "<" | ">" | ")")))
                if word.starts_with(char::is_uppercase) => {}
            (_, Token::Word(word), _) => free.push(word),
            _ => {}
        }
    }
    let is_given = |word: &str| is_keyword(word) || is_among(BUILT_IN, word) || is_among(HANDLES, word);
    free.retain(|word| !word.starts_with(char::is_numeric));
    free.retain(|word| !own.contains(word) && !is_given(word));
    free
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_what_is_asked_of_the_engine() {
        for (text, gets, sets, computes) in [
            ("execution.setVariable(\"risk\", f(a, 'b') * 2)", "", "risk", false),
            ("// the buyers' copy, 'as is\nkcontext.setVariable('copy', x)", "", "copy", false),
            ("runtimeService.setVariable(execution.id, 'a', task.getVariableLocal('b'))", "b", "a", false),
            ("println \"${execution.variables.pay}\"", "pay", "", false),
            ("execution.setVariable(name, 'value')", "", "", true),
            ("execution.getVariable('pay' + year)", "", "", true),
            ("mailer.send(execution)", "", "", true),
            ("eval(text)", "", "", true),
        ] {
            let calls = Calls::of(text);
            assert_eq!(
                (&*calls.gets.concat(), &*calls.sets.concat(), calls.computes),
                (gets, sets, computes),
                "{text}"
            );
        }
        assert!(Calls::of("execution.getVariables().each { print it }").gets_all);
    }

    #[test]
    fn finds_assignments_calls_and_free_names() {
        let script = "var own = 1; total += own\nif (a == b) order.sum = 2; else list[0] = 3\nn++; f(x => x)";
        assert_eq!(assigned(script).collect::<Vec<_>>(), ["total", "order.sum", "list", "n"]);
        assert_eq!(
            receivers("order.items.submit(x); rates.get(y)"),
            [("order", Effect::Changes), ("rates", Effect::Looks)]
        );
        assert_eq!(receivers("a.prop('b').prop('c', d)"), [("a", Effect::Looks), ("a", Effect::Keeps)]);
        assert_eq!(free_names("/* the sum */ Sum = a // the rest"), ["Sum", "a"]);
        assert_eq!(free_names("String s = Math.max(a.b, 2); println \"$note\" + s"), ["a", "note"]);
    }
}
