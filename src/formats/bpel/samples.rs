//! Processes for tests: written out briefly, or drawn at random.

use crate::error::Result;
use crate::formats::Corrections;
use crate::formats::source::Source;
use crate::net::{Classification, Net};
use fastrand::Rng;
use rustc_hash::FxHashSet;

/// A process called `name` with the variables `x`, `y` and `z` and the partner link `peer`.
pub(crate) fn process(name: &str, content: &str) -> String {
    format!(
        r#"<process name="{name}" xmlns="{}"><partnerLinks><partnerLink name="peer"/></partnerLinks>
           <variables><variable name="x"/><variable name="y"/><variable name="z"/></variables>{content}</process>"#,
        super::read::EXECUTABLE
    )
}

pub(crate) fn compile(files: &[String]) -> Result<Net> {
    let sources = files.iter().map(|text| Source::new("sample.bpel", text.as_str())).collect::<Result<Vec<_>>>()?;
    crate::formats::compile(&sources, &Corrections::default())
}

/// Valid processes of about a dozen activities, with their nets, but for those with too many states
/// to list. A `plain` one has only what the data-flow paper calls structured: sequences, choices,
/// loops and flows.
pub(crate) fn random_processes(seeds: u64, plain: bool) -> impl Iterator<Item = (String, Net)> {
    (0..seeds).filter_map(move |seed| {
        let mut maker = Maker { rng: Rng::with_seed(seed), plain, left: 9, names: 0 };
        let outermost = Place { depth: 0, in_catch: false, in_handler: false };
        let text = process("Random", &maker.activity(outermost, &mut Vec::new()));
        let net = compile(std::slice::from_ref(&text)).unwrap_or_else(|error| panic!("{error}\n{text}"));
        has_few_states(&net).then_some((text, net))
    })
}

fn has_few_states(net: &Net) -> bool {
    let mut waiting = vec![net.initial_state(0)];
    let mut seen = FxHashSet::default();
    while let Some(state) = waiting.pop().filter(|_| seen.len() <= 600) {
        for mode in net.modes.ids().filter(|&mode| net.enabled(&state, mode)) {
            let mut next = state.clone();
            net.fire(&mut next, mode, Classification::Static);
            waiting.extend(seen.insert(next.clone()).then_some(next));
        }
    }
    seen.len() <= 600
}

struct Maker {
    rng: Rng,
    plain: bool,
    left: i32,
    names: usize,
}

#[derive(Clone, Copy)]
struct Place {
    depth: u32,
    in_catch: bool,
    in_handler: bool,
}

/// A link's name, and whether this is its source.
type End = (usize, bool);

impl Maker {
    fn variable(&mut self) -> char {
        ['x', 'x', 'y', 'z'][self.rng.usize(..4)]
    }

    fn condition(&mut self, tag: &str) -> String {
        format!("<{tag}>${}</{tag}>", self.variable())
    }

    /// An activity that holds all of `ends`, itself or within.
    fn activity(&mut self, place: Place, ends: &mut Vec<End>) -> String {
        self.left -= 1;
        self.names += 1;
        let name = self.names;
        let inner = Place { depth: place.depth + 1, ..place };
        let is_leaf = self.left <= 0 || self.rng.u32(..5) < place.depth;
        let (tag, attributes, content) = if is_leaf { self.basic(place) } else { self.structured(inner, ends) };
        let (mut sources, mut targets, mut negated) = (String::new(), String::new(), String::new());
        for (link, is_source) in ends.drain(..) {
            if is_source {
                let condition = if self.rng.bool() { self.condition("transitionCondition") } else { String::new() };
                sources += &format!(r#"<source linkName="l{link}">{condition}</source>"#);
            } else {
                targets += &format!(r#"<target linkName="l{link}"/>"#);
                if self.rng.u32(..4) == 0 {
                    negated = format!("<joinCondition>not($l{link})</joinCondition>");
                }
            }
        }
        let suppress = if self.rng.u32(..4) == 0 { "no" } else { "yes" };
        format!(
            "<{tag} name=\"a{name}\" suppressJoinFailure=\"{suppress}\" {attributes}>\
             <targets>{negated}{targets}</targets><sources>{sources}</sources>{content}</{tag}>\n"
        )
    }

    fn basic(&mut self, place: Place) -> (&'static str, String, String) {
        let (from, to) = (self.variable(), self.variable());
        let copy = |from: &str, part: &str| format!(r#"<copy><from>{from}</from><to variable="{to}" {part}/></copy>"#);
        let port = r#"partnerLink="peer" operation="ask""#;
        match self.rng.u32(..if self.plain { 6 } else { 14 }) {
            0..=2 => ("assign", String::new(), copy("1", "")),
            3 => ("assign", String::new(), copy(&format!("${from}"), "")),
            6 => ("assign", String::new(), copy("1", r#"part="p""#)),
            7 => ("invoke", format!(r#"{port} inputVariable="{from}" outputVariable="{to}""#), String::new()),
            8 | 9 => ("throw", format!(r#"faultName="f{}""#, self.rng.u32(..2)), String::new()),
            10 if place.in_catch => ("rethrow", String::new(), String::new()),
            10 => ("exit", String::new(), String::new()),
            11 | 12 if place.in_handler => ("compensate", String::new(), String::new()),
            11 => ("receive", format!(r#"{port} variable="{to}""#), String::new()),
            12 => ("reply", format!(r#"{port} variable="{from}""#), String::new()),
            _ => ("validate", format!(r#"variables="{from}""#), String::new()),
        }
    }

    /// A child that takes some of `ends` with it.
    fn child(&mut self, place: Place, ends: &mut Vec<End>) -> String {
        let mut own = ends.extract_if(.., |_| self.rng.bool()).collect();
        self.activity(place, &mut own)
    }

    fn structured(&mut self, place: Place, ends: &mut Vec<End>) -> (&'static str, String, String) {
        let closed = |maker: &mut Self| maker.activity(place, &mut Vec::new());
        let (tag, content) = match self.rng.u32(..if self.plain { 9 } else { 15 }) {
            0..=2 => ("sequence", (0..self.rng.u32(2..5)).map(|_| self.child(place, ends)).collect()),
            3 => ("if", self.condition("condition") + &self.child(place, ends)),
            4 => {
                let then = self.condition("condition") + &self.child(place, ends);
                ("if", format!("{then}<else>{}</else>", self.child(place, ends)))
            }
            5 => (if self.rng.bool() { "while" } else { "repeatUntil" }, self.condition("condition") + &closed(self)),
            6..=8 => ("flow", self.flow(place, ends)),
            9 => {
                let (message, alarm) = (self.child(place, ends), self.child(place, ends));
                let on_message = format!(r#"<onMessage partnerLink="peer" operation="tell">{message}</onMessage>"#);
                ("pick", format!("{on_message}<onAlarm><for>1</for>{alarm}</onAlarm>"))
            }
            10 => {
                self.left -= 4;
                let last = ["2", "$x"][self.rng.usize(..2)];
                let done =
                    ["", "<completionCondition><branches>1</branches></completionCondition>"][self.rng.usize(..2)];
                let counter =
                    format!("<startCounterValue>1</startCounterValue><finalCounterValue>{last}</finalCounterValue>");
                let scope = self.scope(Place { depth: 4, ..place }, &mut Vec::new());
                let parallel = format!(r#"parallel="{}""#, ["yes", "no"][self.rng.usize(..2)]);
                return ("forEach", parallel, format!("{counter}{done}<scope>{scope}</scope>"));
            }
            _ => ("scope", self.scope(place, ends)),
        };
        (tag, String::new(), content)
    }

    /// Links lead from a branch to the next one, so they form no cycle.
    fn flow(&mut self, place: Place, ends: &mut Vec<End>) -> String {
        let (mut links, mut branches, mut incoming) = (String::new(), String::new(), None);
        for more in (0..self.rng.u32(2..4)).rev() {
            self.names += 1;
            let outgoing = (!self.plain && more > 0 && self.rng.bool()).then_some(self.names);
            links.extend(outgoing.map(|link| format!(r#"<link name="l{link}"/>"#)));
            let mut own: Vec<End> = ends.extract_if(.., |_| self.rng.bool()).collect();
            own.extend(incoming.map(|link| (link, false)).into_iter().chain(outgoing.map(|link| (link, true))));
            branches += &self.activity(place, &mut own);
            incoming = outgoing;
        }
        format!("<links>{links}</links>{branches}")
    }

    fn scope(&mut self, place: Place, ends: &mut Vec<End>) -> String {
        let mut content = ["", r#"<variables><variable name="z"/></variables>"#][self.rng.usize(..2)].to_owned();
        content += &self.child(place, ends);
        let handler = Place { depth: place.depth + 2, in_handler: true, ..place };
        let mut leaving: Vec<End> = ends.extract_if(.., |end| end.1 && self.rng.bool()).collect();
        if self.rng.u32(..3) > 0 {
            let (open, close) = [("catchAll", "catchAll"), (r#"catch faultName="f0""#, "catch")][self.rng.usize(..2)];
            let body = self.child(Place { in_catch: true, ..handler }, &mut leaving);
            content += &format!("<faultHandlers><{open}>{body}</{close}></faultHandlers>");
        }
        if self.rng.u32(..3) == 0 {
            content += &format!("<terminationHandler>{}</terminationHandler>", self.child(handler, &mut leaving));
        }
        ends.extend(leaving);
        if self.rng.bool() {
            content +=
                &format!("<compensationHandler>{}</compensationHandler>", self.activity(handler, &mut Vec::new()));
        }
        if self.rng.u32(..6) == 0 {
            let body = self.activity(Place { depth: 5, ..place }, &mut Vec::new());
            let time = ["for", "repeatEvery"][self.rng.usize(..2)];
            content +=
                &format!("<eventHandlers><onAlarm><{time}>1</{time}><scope>{body}</scope></onAlarm></eventHandlers>");
        }
        content
    }
}
