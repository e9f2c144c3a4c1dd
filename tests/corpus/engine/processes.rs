//! Seeded random processes that SpiffWorkflow can run, with Python in their scripts and conditions.
//!
//! `secret` is the secret and `in0` to `in3` are public inputs. Tasks `t…` compute with `x`, `y` and
//! the list `box`, which no element declares;
//! tasks `look…` are the observer's. The engine shows each element whose id begins with one of [`TRACED`].
//!
//! They keep within the bounds that the translation states: only single tasks run in parallel with themselves.

use fastrand::Rng;

pub const TRACED: [&str; 5] = ["t", "look", "end", "boundary", "raise"];

pub struct Process {
    pub xml: String,
    /// The variables that start at 0.
    pub variables: Vec<String>,
    /// A task that completes only in some runs, or several times.
    pub unsure_task: Option<String>,
}

/// The node by which a block is entered, and the one from which it goes on.
type Ends = (String, String);

#[derive(Default)]
struct Scope {
    /// Each as its id, its tag, its attributes and its content.
    nodes: Vec<(String, &'static str, String, String)>,
    /// Each as its id, its source, its target and its condition.
    flows: Vec<(String, String, String, String)>,
}

struct Generator {
    random: Rng,
    next_id: u32,
    scope: Scope,
    /// What stands beside the main process.
    roots: String,
    variables: Vec<String>,
    unsure_task: Option<String>,
    looks: u32,
    /// The event definitions of what the scopes around catch.
    caught: Vec<String>,
}

pub fn generate(seed: u64) -> Process {
    let (scope, roots, unsure_task, caught) = Default::default();
    let (random, variables) = (Rng::with_seed(seed), vec!["x".to_owned(), "y".to_owned()]);
    let mut generator = Generator { random, next_id: 0, scope, roots, variables, unsure_task, looks: 0, caught };
    let main = generator.main();
    let data: String = ["secret", "x", "y"].map(|name| format!("<property id='{name}' name='{name}'/>")).concat();
    let xml = format!(
        "<definitions xmlns='http://www.omg.org/spec/BPMN/20100524/MODEL' id='random' targetNamespace='urn:random'>\n\
         {}<process id='main' isExecutable='true'>{data}\n{main}</process></definitions>\n",
        generator.roots
    );
    Process { xml, variables: generator.variables, unsure_task: generator.unsure_task }
}

impl Generator {
    fn main(&mut self) -> String {
        self.contents("", |this| {
            // The observer works beside the rest as often as after it, or hardly any process would pass.
            let (fork, depth) = (this.node("and", "parallelGateway", "", ""), this.random.u32(1..=3));
            let (entry, mut exit) = this.block(depth);
            this.flow(&fork, &entry, "");
            if this.random.u8(..5) == 0 {
                let signal = this.definition("signal");
                let handler = this.contents_from("isInterrupting='false'", &signal, |this| this.task());
                this.node("handler", "subProcess", "triggeredByEvent='true'", &handler);
                let throw = this.node("raise", "intermediateThrowEvent", "", &signal);
                let task = this.task();
                exit = this.chain([(entry, exit), (throw.clone(), throw), task]).1;
            }
            if this.looks == 0 || this.random.bool() {
                let look = this.look();
                if this.random.bool() {
                    this.flow(&exit, &look, "");
                    exit = look;
                } else {
                    this.flow(&fork, &look, "");
                    this.end(&look, "");
                }
            }
            (fork, exit)
        })
    }

    fn id(&mut self, prefix: &str) -> String {
        self.next_id += 1;
        format!("{prefix}{}", self.next_id)
    }

    fn node(&mut self, prefix: &str, tag: &'static str, attributes: &str, content: &str) -> String {
        let id = self.id(prefix);
        self.scope.nodes.push((id.clone(), tag, attributes.to_owned(), content.to_owned()));
        id
    }

    fn flow(&mut self, source: &str, target: &str, condition: &str) -> String {
        let id = self.id("flow");
        self.scope.flows.push((id.clone(), source.to_owned(), target.to_owned(), condition.to_owned()));
        id
    }

    fn default_flow(&mut self, source: &str, target: &str) {
        let flow = self.flow(source, target, "");
        self.scope.nodes.iter_mut().find(|node| node.0 == source).unwrap().2 += &format!(" default='{flow}'");
    }

    fn chain<const N: usize>(&mut self, blocks: [Ends; N]) -> Ends {
        blocks.windows(2).for_each(|pair| _ = self.flow(&pair[0].1, &pair[1].0, ""));
        (blocks[0].0.clone(), blocks[N - 1].1.clone())
    }

    fn end(&mut self, after: &str, definition: &str) {
        let end = self.node("end", "endEvent", "", definition);
        self.flow(after, &end, "");
    }

    /// A new error, escalation, signal or message, as the event definition that refers to it.
    fn definition(&mut self, kind: &str) -> String {
        let id = self.id(kind);
        let code = if kind.starts_with('e') { format!(" {kind}Code='{id}'") } else { String::new() };
        self.roots += &format!("<{kind} id='{id}' name='{id}'{code}/>\n");
        format!("<{kind}EventDefinition {kind}Ref='{id}'/>")
    }

    fn trigger(&mut self) -> String {
        let timer = "<timerEventDefinition><timeDuration>\"PT1H\"</timeDuration></timerEventDefinition>";
        if self.random.bool() { timer.to_owned() } else { self.definition("message") }
    }

    fn operand(&mut self) -> &'static str {
        self.random.choice(["secret", "secret", "x", "y", "in0", "in1", "in2", "in3", "in0", "in1", "in2"]).unwrap()
    }

    fn condition(&mut self) -> String {
        format!("{} {}", self.operand(), self.random.choice(["== 0", "!= 0", "== 1", "!= 2"]).unwrap())
    }

    fn script(&mut self, prefix: &str, marker: &str, script: &str) -> String {
        // Only a script that names its language is parsed.
        let format = if self.random.bool() { "scriptFormat='python'" } else { "" };
        self.node(prefix, "scriptTask", format, &format!("{marker}<script>{script}</script>"))
    }

    fn look(&mut self) -> String {
        self.looks += 1;
        let seen = self.random.choice(["x", "y", "in0", "len(box)"]).unwrap();
        self.script("look", "", &format!("seen_look{} = {seen}", self.next_id + 1))
    }

    /// One of the ways in which Python can write a variable.
    fn statement(&mut self) -> String {
        let (target, operand) = (self.random.choice(["x", "y"]).unwrap(), self.operand());
        match self.random.u8(..16) {
            0 => format!("{target} += {operand}"),
            1 => format!("if {operand}:\n    {target} = 1"),
            2 => format!("{target}, spare = {operand}, 0"),
            3 => format!("for {target} in range({operand}): pass"),
            4 => format!("[{target} := {operand}]"),
            5 => format!("spare = 0 # it's {target}\n{target} = int(f\"{{{operand}}}\")"),
            6 | 7 => format!("{target} = {operand}"),
            8 => format!("if {operand} > {target}: pass # not the secret"),
            9 => format!("{target} = 1 # {operand}"),
            10 => format!("alias = box\nalias += [0] * {operand}"),
            11 => format!("list.extend(box, range({operand}))"),
            _ => "pass".to_owned(),
        }
    }

    fn task(&mut self) -> Ends {
        let statement = self.statement();
        let id = if self.random.u8(..7) == 0 { self.look() } else { self.script("t", "", &statement) };
        (id.clone(), id)
    }

    fn marker(&mut self, sequential: bool) -> String {
        let count = format!("{} % 3", self.operand());
        match self.random.u8(..3) {
            0 => format!(
                "<standardLoopCharacteristics testBefore='{}' loopMaximum='2'>\
                 <loopCondition>{}</loopCondition></standardLoopCharacteristics>",
                self.random.bool(),
                self.condition()
            ),
            kind => format!(
                "<multiInstanceLoopCharacteristics isSequential='{}'>\
                 <loopCardinality>{count}</loopCardinality></multiInstanceLoopCharacteristics>",
                sequential || kind == 1
            ),
        }
    }

    fn contents(&mut self, definition: &str, body: impl FnOnce(&mut Self) -> Ends) -> String {
        self.contents_from("", definition, body)
    }

    /// The XML of a scope that has a start event, `body` and an end event.
    fn contents_from(&mut self, start: &str, definition: &str, body: impl FnOnce(&mut Self) -> Ends) -> String {
        let outer = std::mem::take(&mut self.scope);
        let start = self.node("start", "startEvent", start, definition);
        let (entry, exit) = body(self);
        self.flow(&start, &entry, "");
        self.end(&exit, "");
        let Scope { nodes, flows } = std::mem::replace(&mut self.scope, outer);
        let mut xml = String::new();
        for (id, tag, attributes, content) in nodes {
            xml += &format!("<{tag} id='{id}' {attributes}>{content}</{tag}>\n");
        }
        for (id, source, target, mut condition) in flows {
            if !condition.is_empty() {
                condition = format!("<conditionExpression>{condition}</conditionExpression>");
            }
            xml += &format!(
                "<sequenceFlow id='{id}' sourceRef='{source}' targetRef='{target}'>{condition}</sequenceFlow>\n"
            );
        }
        xml
    }

    fn block(&mut self, depth: u32) -> Ends {
        match if depth == 0 { self.random.u8(..4) } else { self.random.u8(2..20) } {
            0 | 1 => self.task(),
            2 => {
                let (marker, statement) = (self.marker(false), self.statement());
                let task = self.script("t", &marker, &statement);
                self.unsure_task = Some(task.clone());
                (task.clone(), task)
            }
            3 => {
                let (task, _) = self.task();
                self.unsure_task = Some(task.clone()).filter(|task| task.starts_with('t'));
                let trigger = self.trigger();
                self.watched(task, &trigger, true)
            }
            4..=6 => {
                let blocks = [self.block(depth - 1), self.block(depth - 1)];
                self.chain(blocks)
            }
            7..=10 => self.branches(depth),
            11 => self.cycle(depth),
            12 => self.race(depth),
            13 | 14 => self.way_out(),
            15 => self.crossed_paths(),
            16 => self.signalled_paths(depth),
            _ => self.subprocess(depth),
        }
    }

    /// Gives `host` a boundary event. If that interrupts, its path joins the host's.
    fn watched(&mut self, host: String, definition: &str, may_go_on: bool) -> Ends {
        let interrupts = !may_go_on || self.random.u8(..3) > 0;
        let attributes = format!("attachedToRef='{host}' cancelActivity='{interrupts}'");
        let event = self.node("boundary", "boundaryEvent", &attributes, definition);
        let (task, _) = self.task();
        self.flow(&event, &task, "");
        if !interrupts {
            self.end(&task, "");
            return (host.clone(), host);
        }
        let merge = self.node("xor", "exclusiveGateway", "", "");
        self.flow(&host, &merge, "");
        self.flow(&task, &merge, "");
        (host, merge)
    }

    fn branches(&mut self, depth: u32) -> Ends {
        let tags = ["exclusiveGateway", "parallelGateway", "inclusiveGateway"];
        let kind = self.random.usize(..3);
        let joined_by = if self.random.u8(..4) == 0 { 2 } else { kind };
        let (split, join) = (self.node("split", tags[kind], "", ""), self.node("join", tags[joined_by], "", ""));
        let width = self.random.choice([2, 2, 2, 2, 3, 6]).unwrap();
        for branch in 0..width {
            let (entry, exit) = if width > 3 { self.task() } else { self.block(depth - 1) };
            let condition = if kind == 1 { String::new() } else { self.condition() };
            match branch == 0 && kind != 1 {
                true => self.default_flow(&split, &entry),
                false => _ = self.flow(&split, &entry, &condition),
            }
            self.flow(&exit, &join, "");
        }
        (split, join)
    }

    fn cycle(&mut self, depth: u32) -> Ends {
        let rounds = self.id("rounds");
        self.variables.push(rounds.clone());
        let count = self.script("t", "", &format!("{rounds} = {rounds} + 1"));
        let (body, test) = (self.block(depth - 1), self.node("xor", "exclusiveGateway", "", ""));
        let (after, bound) = (self.task(), self.operand());
        self.chain([(count.clone(), count.clone()), body, (test.clone(), test.clone())]);
        self.flow(&test, &count, &format!("{rounds} &lt; {bound} % 3"));
        self.default_flow(&test, &after.0);
        (count, after.1)
    }

    fn race(&mut self, depth: u32) -> Ends {
        let (race, merge) =
            (self.node("race", "eventBasedGateway", "", ""), self.node("xor", "exclusiveGateway", "", ""));
        for _ in 0..2 {
            let message = self.definition("message");
            let (event, body) = (self.node("catch", "intermediateCatchEvent", "", &message), self.block(depth - 1));
            self.chain([(race.clone(), race.clone()), (event.clone(), event), body, (merge.clone(), merge.clone())]);
        }
        (race, merge)
    }

    /// A decision, one of whose flows leads to an end that terminates, throws, or does neither.
    fn way_out(&mut self) -> Ends {
        let definition = match self.random.u8(..6) {
            0 => "<terminateEventDefinition/>".to_owned(),
            1 => self.definition("error"),
            _ => self.random.choice(&self.caught).cloned().unwrap_or_default(),
        };
        let (split, stay, leave) = (self.node("xor", "exclusiveGateway", "", ""), self.task(), self.task());
        let condition = self.condition();
        self.flow(&split, &leave.0, &condition);
        self.default_flow(&split, &stay.0);
        self.end(&leave.1, &definition);
        (split, stay.1)
    }

    /// Two paths into an inclusive join, of which one may cross over to the other's input. The join may fire twice.
    fn crossed_paths(&mut self) -> Ends {
        let (fork, join) = (self.node("and", "parallelGateway", "", ""), self.node("or", "inclusiveGateway", "", ""));
        let [split, merge] = [(); 2].map(|()| self.node("xor", "exclusiveGateway", "", ""));
        let [one, other, own, last, goes_on] = [(); 5].map(|()| self.task());
        let at = |node: &String| (node.clone(), node.clone());
        self.chain([at(&fork), one, at(&merge), at(&join), last.clone()]);
        self.chain([at(&fork), other, at(&split)]);
        let condition = self.condition();
        self.flow(&split, &merge, &condition);
        self.default_flow(&split, &own.0);
        self.flow(&own.1, &join, "");
        self.end(&last.1, "");
        self.flow(&fork, &goes_on.0, "");
        (fork, goes_on.1)
    }

    /// One path waits for the other's signal, and misses it if it is late.
    fn signalled_paths(&mut self, depth: u32) -> Ends {
        let (fork, signal) = (self.node("and", "parallelGateway", "", ""), self.definition("signal"));
        let throw = self.node("raise", "intermediateThrowEvent", "", &signal);
        let catch = self.node("catch", "intermediateCatchEvent", "", &signal);
        let (before, after) = (self.block(depth - 1), self.task());
        let (_, last) = self.chain([(fork.clone(), fork.clone()), (catch.clone(), catch), after]);
        self.end(&last, "");
        self.chain([(fork.clone(), fork), before, (throw.clone(), throw)])
    }

    fn subprocess(&mut self, depth: u32) -> Ends {
        let kind =
            self.random.choice(["plain", "loop", "call", "error", "error", "escalation", "cancel", "outside"]).unwrap();
        let definition = match kind {
            "error" | "escalation" => self.definition(kind),
            "cancel" => "<cancelEventDefinition/>".to_owned(),
            "outside" => self.trigger(),
            _ => String::new(),
        };
        // Only the transaction's own contents can cancel it.
        let outer = self.caught.clone();
        self.caught.retain(|caught| !caught.contains("cancel"));
        let throws = !definition.is_empty() && kind != "outside";
        self.caught.extend(throws.then(|| definition.clone()));
        let contents = self.contents("", |this| {
            let blocks = [this.block(depth - 1), if throws { this.way_out() } else { this.task() }];
            this.chain(blocks)
        });
        self.caught = outer;
        let marker = if kind == "loop" { self.marker(true) } else { String::new() };
        let id = if kind == "call" {
            let called = self.id("called");
            self.roots += &format!("<process id='{called}' isExecutable='true'>\n{contents}</process>\n");
            self.node("call", "callActivity", &format!("calledElement='{called}'"), "")
        } else {
            self.node("sub", if kind == "cancel" { "transaction" } else { "subProcess" }, "", &(marker + &contents))
        };
        if definition.is_empty() {
            (id.clone(), id)
        } else {
            self.watched(id, &definition, kind == "outside" || kind == "escalation")
        }
    }
}
