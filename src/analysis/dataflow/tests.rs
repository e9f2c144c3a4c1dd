//! Both passes against a plain search that follows each datum's life along every run.

use super::accesses::{Access, Accesses, Effect};
use super::{Certainty, Error, Finding, Kind, Options, Tally, analyse};
use crate::budget::Budget;
use crate::explicit::Graph;
use crate::formats::bpel::samples::{compile, process, random_processes};
use crate::net::{Classification, ColourId, Id, ModeId, Net, Phase, State};
use std::collections::{BTreeMap, HashSet};

/// A datum's history, by positions in its list of accesses.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Life {
    has_value: bool,
    is_deleted: bool,
    writer: Option<usize>,
    is_used: bool,
    last_reader: Option<usize>,
}

struct Oracle<'a> {
    accesses: &'a Accesses<'a>,
    colour: ColourId,
    list: &'a [Access],
    /// By access and kind.
    tallies: BTreeMap<(usize, Kind), Tally>,
}

impl Oracle<'_> {
    fn count(&mut self, access: Option<usize>, kind: Kind, happens: bool) {
        if let Some(access) = access {
            let tally = self.tallies.entry((access, kind)).or_default();
            *if happens { &mut tally.happens } else { &mut tally.avoidable } = true;
        }
    }

    /// `next` is `None` at the end of a run.
    fn observe(&mut self, life: Life, next: Option<usize>) {
        let persistent = self.accesses.net.colours[self.colour].persistent;
        let is = |test: fn(&Access) -> bool| next.is_some_and(|next| test(&self.list[next]));
        let (uses, overwrites, changes, defines) =
            (is(Access::uses), is(Access::overwrites), is(Access::changes), is(|access| access.effect.is_some()));
        let (needs, deletes) = (is(Access::needs_value), is(Access::can_delete_twice));
        let in_vain = is(|access| access.effect == Some(Effect::WriteAndDelete));
        self.count(next.filter(|_| needs), Kind::Missing, !life.has_value);
        self.count(next.filter(|_| deletes), Kind::DeletedTwice, life.is_deleted);
        self.count(next.filter(|_| in_vain), Kind::Redundant, true);
        let unread = life.writer.filter(|_| !life.is_used);
        self.count(unread.filter(|_| !overwrites), Kind::Redundant, !(uses || next.is_none() && persistent));
        self.count(unread, Kind::Overwritten, overwrites);
        self.count(life.writer.filter(|_| !persistent && (defines || next.is_none())), Kind::NeverDeleted, !changes);
        let late = life.last_reader.filter(|&reader| self.accesses.can_be_late(self.colour, &self.list[reader]));
        self.count(late, Kind::DeletedLate, !uses);
    }

    fn after(&self, life: Life, at: usize) -> Life {
        let access = &self.list[at];
        match access.effect {
            None => Life { is_used: true, last_reader: Some(at), ..life },
            Some(_) => Life {
                has_value: access.leaves_value(),
                is_deleted: access.leaves_deleted(),
                writer: access.leaves_value().then_some(at),
                is_used: false,
                last_reader: None,
            },
        }
    }

    fn search(&mut self, graph: &Graph) {
        let net = self.accesses.net;
        let has_value = self.accesses.starts_set[self.colour];
        let mut waiting =
            vec![(0, Life { has_value, is_deleted: false, writer: None, is_used: false, last_reader: None })];
        let mut seen = HashSet::new();
        while let Some((state, life)) = waiting.pop() {
            if !seen.insert((state, life)) {
                continue;
            }
            let mut firings = graph.firings_from(state).iter().peekable();
            if firings.peek().is_none()
                && net.cells.ids().all(|cell| self.accesses.resting[cell] || graph.tokens(state, cell) == 0)
            {
                self.observe(life, None);
            }
            for firing in firings {
                let at = self.list.iter().position(|access| access.mode == firing.mode);
                at.inspect(|&at| self.observe(life, Some(at)));
                waiting.push((firing.to(), at.map_or(life, |at| self.after(life, at))));
            }
        }
        for state in 0..graph.len() {
            let enabled =
                graph.firings_from(state).iter().filter_map(|f| self.list.iter().position(|a| a.mode == f.mode));
            let enabled: Vec<usize> = enabled.collect();
            for (&own, &other) in enabled.iter().flat_map(|own| enabled.iter().map(move |other| (own, other))) {
                let (a, b) = (self.list[own], self.list[other]);
                if (a.reads || a.changes()) && b.changes() && are_parallel(net, &graph.state(state), a.mode, b.mode) {
                    self.count(Some(own), Kind::Inconsistent, true);
                    self.count(Some(own), Kind::Inconsistent, false);
                }
            }
        }
    }
}

fn are_parallel(net: &Net, state: &State, a: ModeId, b: ModeId) -> bool {
    let leaves_enabled = |first: ModeId, second: ModeId| {
        let mut rest = state.clone();
        net.modes[first]
            .deltas()
            .filter(|d| d.1 < 0)
            .for_each(|(cell, delta)| rest.tokens[cell] -= delta.unsigned_abs() as u32);
        net.enabled(&rest, second)
    };
    leaves_enabled(a, b) && leaves_enabled(b, a) && (a != b || net.modes[a].deltas().any(|d| d.1 < 0))
}

fn by_search(net: &Net, graph: &Graph) -> BTreeMap<Error, Certainty> {
    let accesses = Accesses::of(net);
    let mut all: BTreeMap<Error, Tally> = BTreeMap::new();
    for (colour, list) in accesses.data() {
        let mut oracle = Oracle { accesses: &accesses, colour, list, tallies: BTreeMap::new() };
        oracle.search(graph);
        for (&(at, kind), tally) in &oracle.tallies {
            let only_overwritten = kind == Kind::Overwritten && tally.happens;
            let is_lost = oracle.tallies.get(&(at, Kind::Redundant)).is_some_and(|redundant| redundant.happens);
            all.entry(accesses.error(Kind::Redundant, colour, &list[at])).or_default().avoidable |=
                only_overwritten && !is_lost;
            let sum = all.entry(accesses.error(kind, colour, &list[at])).or_default();
            (sum.happens, sum.avoidable) = (sum.happens | tally.happens, sum.avoidable | tally.avoidable);
        }
    }
    all.into_iter().filter(|(_, tally)| tally.happens).map(|(error, tally)| (error, tally.certainty())).collect()
}

fn findings(net: &Net, fast: bool) -> Vec<Finding> {
    let outcome = analyse(net, &Options { kinds: Kind::ALL.to_vec(), deletion: false, fast }, &Budget::default());
    assert_eq!(outcome.stop, None);
    outcome.findings
}

/// Checks certain ⊆ exact ⊆ possible, and that the exact pass is the search. Gives how many estimates were false.
fn compare(net: &Net, always_ends: bool, about: &str) -> usize {
    let graph = Graph::explore(net, Classification::Static, &Budget::default()).unwrap();
    let truth = by_search(net, &graph);
    let estimates: BTreeMap<_, _> = findings(net, true).into_iter().map(|f| (f.error, f.certainty)).collect();
    let name = |e: &Error| {
        format!(
            "{:?} {} at {} in {about}",
            e.kind, net.colours[e.data].element.id, net.activities[e.activity].element.id
        )
    };
    truth.keys().for_each(|error| assert!(estimates.contains_key(error), "not estimated: {}", name(error)));
    for (error, _) in estimates.iter().filter(|&(_, &certainty)| always_ends && certainty == Certainty::Certain) {
        assert_eq!(truth.get(error), Some(&Certainty::Certain), "not certain: {}", name(error));
    }
    let exact = findings(net, false);
    truth.keys().for_each(|error| assert!(exact.iter().any(|f| f.error == *error), "discarded: {}", name(error)));
    for Finding { error, certainty, witness } in &exact {
        let by_graph =
            estimates[error] == Certainty::Certain && matches!(error.kind, Kind::Redundant | Kind::NeverDeleted);
        assert!(by_graph || truth.get(error) == Some(certainty), "{certainty:?}: {}", name(error));
        let (witness, mut state) = (witness.as_ref().unwrap(), net.initial_state(0));
        assert_eq!(net.activity_of(witness.run[witness.at]), error.activity, "{}", name(error));
        for &mode in &witness.run {
            assert!(net.enabled(&state, mode), "no run: {}", name(error));
            net.fire(&mut state, mode, Classification::Static);
        }
    }
    estimates.len() - exact.len()
}

/// Lets a few activities delete a datum, as a policy can.
fn with_deletions(mut net: Net, seed: u64) -> Net {
    let mut rng = fastrand::Rng::with_seed(seed);
    for mode in net.modes.ids().filter(|_| net.colours.len() > 1) {
        let transition = net.transition_of(mode);
        if matches!(transition.phase, Phase::Whole | Phase::Finish) && !transition.silent && rng.u32(..5) == 0 {
            net.modes[mode].deletes = vec![ColourId::new(rng.usize(1..net.colours.len()))];
        }
    }
    net
}

#[test]
fn both_passes_agree_with_a_search_on_structured_processes() {
    let processes = random_processes(60, true).zip(0..);
    let discarded = processes.map(|((text, net), seed)| compare(&with_deletions(net, seed), true, &text));
    assert!(discarded.sum::<usize>() > 0);
}

#[test]
fn both_passes_agree_with_a_search_on_processes_with_links_and_handlers() {
    for ((text, net), seed) in random_processes(70, false).zip(0..) {
        compare(&with_deletions(net, seed), false, &text);
    }
}

#[test]
fn both_passes_agree_with_a_search_on_unstructured_nets() {
    for seed in 0..100 {
        let mut net = crate::generate::random_net(seed);
        net.colours.iter_mut().skip(1).step_by(2).for_each(|colour| colour.starts_unset = true);
        compare(&if seed % 2 == 0 { with_deletions(net, seed) } else { net }, false, &format!("net {seed}"));
    }
}

fn of_process(content: &str, fast: bool) -> Vec<String> {
    let write = regex::Regex::new(r"\[(\w+)=([\w.]+)\]").unwrap();
    let content = write.replace_all(content, r#"<assign name="$1"><copy><from>1</from><to>$$$2</to></copy></assign>"#);
    let net = compile(&[process("P", &content.replace("[x]", r#"<validate name="R" variables="x"/>"#))]).unwrap();
    let line =
        |f: Finding| format!("{:?} {:?} {}", f.certainty, f.error.kind, net.activities[f.error.activity].element.id);
    analyse(&net, &Options { fast, ..Options::default() }, &Budget::default()).findings.into_iter().map(line).collect()
}

#[test]
fn the_estimate_is_exact_where_the_structure_decides() {
    let cases: [(&str, &[&str]); 8] = [
        ("<sequence><flow>[A=x]<empty/></flow>[x]</sequence>", &[]),
        ("<sequence>[A=x]<flow>[x]<empty/></flow>[B=x]<validate variables='x'/></sequence>", &[]),
        ("<sequence>[A=x]<flow>[B=x]<empty/></flow>[x]</sequence>", &["Certain Overwritten A"]),
        ("<sequence><if><condition/>[A=x]</if>[x]</sequence>", &["Possible Missing R"]),
        (
            "<sequence><repeatUntil>[A=x]<condition>1</condition></repeatUntil>[x]</sequence>",
            &["Possible Overwritten A"],
        ),
        ("<sequence>[A=x.p][B=x.q][x]</sequence>", &[]),
        ("<sequence>[A=x.p][B=x.p][x]</sequence>", &["Certain Overwritten A"]),
        (
            "<sequence>[A=x]<invoke partnerLink='peer' operation='o' outputVariable='y'/><validate variables='x y'/></sequence>",
            &[],
        ),
    ];
    for (content, expected) in cases {
        assert_eq!(of_process(content, false), expected, "{content}");
        if !content.contains("<if>") {
            assert_eq!(of_process(content, true), expected, "{content}");
        }
    }
}

#[test]
fn a_link_orders_a_write_before_a_read() {
    let linked = r#"<flow><links><link name="l"/></links><sequence><source linkName="l"/>[A=x]</sequence>
        <sequence><target linkName="l"/>[x]</sequence></flow>"#;
    assert_eq!(of_process(linked, true), [""; 0]);
    assert_eq!(
        of_process("<flow>[A=x][x]</flow>", false),
        ["Possible Missing R", "Possible Redundant A", "Possible Inconsistent R"]
    );
}
