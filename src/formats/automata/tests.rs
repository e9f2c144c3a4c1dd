//! The three formats on small texts, and what is said of broken ones.

use super::*;
use crate::names::Pattern;

fn source(name: &str, text: &str) -> Source {
    Source::new(name, text).unwrap()
}

/// Initial states end in `>`, marked ones in `*`, unobservable events in `?`.
fn edges(text: &str) -> Vec<String> {
    let automaton = Automaton::read(&source("a", text)).unwrap();
    let state = |state: usize| {
        let state = &automaton.states[state];
        format!("{}{}{}", state.name, if state.initial { ">" } else { "" }, if state.marked { "*" } else { "" })
    };
    let edge = |edge: &Edge| {
        let event = &automaton.events[edge.event];
        format!("{} {}{} {}", state(edge.from), event.name, if event.observable { "" } else { "?" }, state(edge.to))
    };
    automaton.edges.iter().map(edge).collect()
}

#[test]
fn every_form_of_one_automaton_reads_alike() {
    for text in [
        "2\r\n\r\np\t0\t1\r\na\tq\tc\to\r\n\r\nq\t1\t1\r\nu\tp\tuc\tuo",
        "\u{feff}2\np 0 1\na q C O\nq 1 1\nu p UC UO\nEVENTS\nb c o\n",
        "% note\n<Generator>\"g\" <Alphabet> \"a\" +C+ u +o+ </Alphabet> <States> p#4 q#7 </States>
         <TransRel> 4 a q % on\n q u p </TransRel> <InitStates> p </InitStates> <M> 7 </M> </Generator>",
        "<cGenerator><Generator><T> p a q q u p </T><I> p </I><M> q </M></Generator>
         <Controllable> a </Controllable><Observable> a </Observable></cGenerator>",
        r#"<?xml version="1.0"?><Generator name="g"><Alphabet><Event name="a"><Controllable/></Event>
           <Event name="u"><Observable value="false"/></Event></Alphabet><StateSet>
           <State id="1" name="p"><Initial/></State><State id="2" name="q"><Marked/></State></StateSet>
           <TransitionRelation><Transition x1="1" event="a" x2="2"/><Transition x1="2" event="u" x2="1"/>
           </TransitionRelation></Generator>"#,
    ] {
        assert_eq!(edges(text), ["p> a q*", "q* u? p>"], "{text}");
    }
}

#[test]
fn aldebaran_labels_may_hold_commas() {
    assert_eq!(edges("des (1, 2, 2)\n(1,\"c(d, e)\",0)\n(0, tau, 1)"), ["1> c(d, e) 0", "0 tau? 1>"]);
}

#[test]
fn broken_files_are_refused_by_line() {
    for (text, message) in [
        ("", "a: the file is empty"),
        ("2\np\t0\t0\n", "a:1: 2 states are announced, but 1 follow"),
        ("1\npa\t0\t1\na\tpb\tc\to\n", "a:3: no state is called 'pb'; the nearest is 'pa'"),
        ("2\np\t0\t2\na\tq\tc\to\nq\t0\t0\n", "a:2: the state 'p' announces 2 transitions, but only 1"),
        ("1\np\t0\t2\na\tp\tc\to\na\tp\tc\tuo\n", "a:4: the event 'a' is 'uo' here, but not in line 3"),
        ("1\np\t0\t1\na\tp\tc\to\t0\n", "a:3: '0' is no probability"),
        ("des (0,1,1)\n(0,a,1)", "a:2: there is no state 1"),
        ("des (0,2,1)\n(0,a,0)", "a:1: 2 transitions are announced, but 1 follow"),
        ("des (0,0,99999999999)", "a:1: there are more states than the limit"),
        ("<Generator>\n<T> p a </T></Generator>", "a:2: this transition lacks"),
        ("<Generator><T> p a q\n<Timing>\n</Timing></T></Generator>", "a:2: <Timing> is not supported"),
        ("<Generator><A> a </A>\n<T> p b q </T></Generator>", "a:2: no event is called 'b'"),
        ("<Generator>\n<T> p a q", "a:2: <T> is never closed"),
    ] {
        let error = Automaton::read(&source("a", text)).unwrap_err().to_string();
        assert!(error.starts_with(message), "{error}");
    }
}

fn pair() -> Net {
    let left = source("l.aut", "des (0,3,2)\n(0,both,1)\n(1,both,0)\n(0,tau,1)");
    let right = source("r.aut", "des (0,3,2)\n(0,both,1)\n(1,own,0)\n(1,tau,1)");
    compile(&[left, right]).unwrap()
}

#[test]
fn shared_events_synchronise_and_internal_steps_do_not() {
    let net = pair();
    let takes = |activity: &crate::net::Activity| -> (String, Vec<usize>) {
        (activity.element.id.clone(), activity.modes.iter().map(|&mode| net.modes[mode].takes.len()).collect())
    };
    let expected = [("both".into(), vec![2, 2]), ("tau".into(), vec![1, 1]), ("own".into(), vec![1])];
    assert_eq!(net.activities.iter().map(takes).collect::<Vec<_>>(), expected);
}

#[test]
fn an_automaton_that_is_not_named_keeps_its_initial_state() {
    let mut net = pair();
    start_in(&mut net, &[Pattern::new("l.*", Origin::default())]).unwrap();
    let names = |marking: &crate::net::Bag| marking.iter().map(|&(c, _)| &*net.place_of(c).element.id).collect();
    assert_eq!(net.initial.iter().map(names).collect::<Vec<Vec<_>>>(), [["l.0", "r.0"], ["l.1", "r.0"]]);
}
