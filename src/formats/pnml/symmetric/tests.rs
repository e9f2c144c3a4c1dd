//! Small symmetric nets, against the modes that their terms should come to.

use crate::budget::Budget;
use crate::error::Result;
use crate::formats::source::Source;
use crate::net::{Bag, Classification, Net};

const DECLARATIONS: &str = "<declaration><structure><declarations>
<namedsort id='Pair'><productsort><usersort declaration='C'/><usersort declaration='N'/></productsort></namedsort>
<namedsort id='C'><cyclicenumeration><feconstant id='a'/><feconstant id='b'/><feconstant id='c' name='c'/></cyclicenumeration></namedsort>
<namedsort id='N'><finiteintrange start='5' end='6'/></namedsort>
<partition id='P'><usersort declaration='C'/><partitionelement id='ab'><useroperator declaration='a'/><useroperator declaration='b'/></partitionelement><partitionelement id='rest'><useroperator declaration='c'/></partitionelement></partition>
<variabledecl id='x'><usersort declaration='C'/></variabledecl><variabledecl id='n'><usersort declaration='N'/></variabledecl>
<namedoperator id='next'><parameter><variabledecl id='v'><usersort declaration='C'/></variabledecl></parameter><def><successor><subterm><variable refvariable='v'/></subterm></successor></def></namedoperator>
<namedoperator id='loop'><parameter/><def><useroperator declaration='loop'/></def></namedoperator>
</declarations></structure></declaration>";

/// The elements for a term such as `add(x, numberof(2, all(C)))`.
fn term(text: &str) -> String {
    let (head, inner) = text.trim().split_once('(').map_or((text.trim(), ""), |(h, rest)| (h, &rest[..rest.len() - 1]));
    let mut depth = 0;
    let parts = inner.split_terminator(|c| {
        depth += i32::from(c == '(') - i32::from(c == ')');
        c == ',' && depth == 0
    });
    let parts: String = parts.map(|part| format!("<subterm>{}</subterm>", term(part))).collect();
    match head {
        "x" | "n" | "y" => format!("<variable refvariable='{head}'/>"),
        "a" | "b" | "c" | "ab" | "next" | "loop" => {
            format!("<useroperator declaration='{head}'>{parts}</useroperator>")
        }
        "all" => format!("<all><usersort declaration='{inner}'/></all>"),
        "partitionelementof" => format!("<{head} refpartition='P'>{parts}</{head}>"),
        _ if head.parse::<i64>().is_ok() => format!("<numberconstant value='{head}'><positive/></numberconstant>"),
        _ => format!("<{head}>{parts}</{head}>"),
    }
}

fn annotation(name: &str, text: &str) -> String {
    if text.is_empty() { String::new() } else { format!("<{name}><structure>{}</structure></{name}>", term(text)) }
}

/// The transition `t` takes from `p`, of sort C, and gives to `q`.
fn unfold(marking: &str, taken: &str, guard: &str, (sort, given): (&str, &str)) -> Result<Net> {
    let typed = |sort| format!("<type><structure><usersort declaration='{sort}'/></structure></type>");
    let text = format!(
        "<pnml><net id='n' type='http://www.pnml.org/version-2009/grammar/symmetricnet'><page id='g'>
        <place id='p'>{}{}</place><place id='q'>{}</place>
        <transition id='t'>{}</transition>
        <arc source='p' target='t'>{}</arc>
        <arc source='t' target='q'>{}</arc></page>{DECLARATIONS}</net></pnml>",
        typed("C"),
        annotation("hlinitialMarking", marking),
        typed(sort),
        annotation("condition", guard),
        annotation("hlinscription", taken),
        annotation("hlinscription", given),
    );
    crate::formats::compile(&[Source::new("f", text.as_bytes())?], &Default::default())
}

/// The modes that the initial marking enables.
fn enabled(net: &Net) -> String {
    let words = |bag: &Bag| {
        let word = |&(cell, count)| net.place_of(cell).element.described().repeat(count as usize);
        let mut words: Vec<_> = bag.iter().map(word).collect();
        words.sort();
        words.concat()
    };
    let modes = net.modes.entries().filter(|&(id, _)| net.enabled(&net.initial_state(0), id));
    modes.map(|(_, mode)| format!("{}>{}", words(&mode.takes), words(&mode.gives))).collect::<Vec<_>>().join(" ")
}

#[test]
fn each_binding_is_a_mode() {
    for (guard, given, expected) in [
        ("", ("C", "predecessor(x)"), "p(a)>q(c) p(b)>q(a) p(c)>q(b)"),
        ("equality(x, c)", ("C", "next(next(x))"), "p(c)>q(b)"),
        ("lessthan(x, b)", ("C", "subtract(all(C), x, c)"), "p(a)>q(b)"),
        ("greaterthan(x, b)", ("C", "add(numberof(2, x), ab)"), "p(c)>q(a)q(b)q(c)q(c)"),
        ("and(equality(x, b), gt(n, 5))", ("Pair", "tuple(x, successor(n))"), "p(b)>q(b, 5)"),
        ("not(or(equality(x, a), equality(x, b)))", ("Pair", "tuple(x, all(N))"), "p(c)>q(c, 5)q(c, 6)"),
        ("inequality(partitionelementof(x), ab)", ("P", "partitionelementof(x)"), "p(c)>q(rest)"),
        ("imply(equality(x, ab), equality(x, a))", ("C", "x"), "p(a)>q(a) p(c)>q(c)"),
        ("contains(add(a, a, b), add(x, x))", ("C", "numberof(cardinalityof(add(a, a, b), x), x)"), "p(a)>q(a)q(a)"),
        (
            "equality(tuple(x, n), tuple(a, n))",
            ("C", "numberof(mod(n, cardinality(all(C))), x)"),
            "p(a)>q(a)q(a) p(a)>",
        ),
    ] {
        assert_eq!(enabled(&unfold("all(C)", "x", guard, given).unwrap()), expected, "{guard}");
    }
}

#[test]
fn the_nodes_keep_the_files_names() {
    let net = unfold("add(a, b)", "x", "", ("Pair", "tuple(x, n)")).unwrap();
    let ids: std::collections::BTreeSet<_> = net.places.iter().map(|place| place.element.id.as_str()).collect();
    assert_eq!((Vec::from_iter(ids), net.activities.len(), net.colours.len()), (vec!["p", "q"], 1, 1));
    // No mode is made for the token c, which never comes.
    assert_eq!(net.modes.len(), 4);
    assert_eq!(crate::explicit::count(&net, Classification::Dynamic, &Budget::default()).unwrap().states, 9);
}

#[test]
fn a_transition_without_a_binding_is_dead_and_its_place_is_no_sink() {
    let net = unfold("a", "x", "equality(x, b)", ("C", "x")).unwrap();
    assert_eq!((net.modes.len(), enabled(&net)), (1, String::new()));
    assert!(net.modes[crate::net::ModeId(0)].takes.contains(&net.initial[0][0]));
}

#[test]
fn what_does_not_fit_is_refused_with_its_line() {
    for (marking, taken, guard, line, cause) in [
        ("x", "x", "", 2, "initial marking has a variable"),
        ("numberof(2000000000, a)", "x", "", 2, "more than the limit"),
        ("a", "n", "", 4, "<variable> is not of the sort"),
        ("a", "tuple(x, n)", "", 4, "<tuple> is not of the sort"),
        ("a", "y", "", 4, "no variable is called 'y'"),
        ("a", "", "", 4, "no <hlinscription>"),
        ("a", "listappend(x)", "", 4, "<listappend> is not understood"),
        ("a", "x", "x", 3, "<variable> is not of the sort"),
        ("a", "x", "equality(x)", 3, "takes 2 operands"),
        ("a", "x", "equality(x, n)", 3, "not of the sort"),
        ("a", "x", "gt(div(1, subtraction(n, 5)), 0)", 3, "divides by zero"),
        ("a", "loop", "", 12, "defined by itself"),
    ] {
        let unfolded = move || unfold(marking, taken, guard, ("C", "x")).map(drop).expect_err(cause);
        let error = crate::budget::deep_stack().spawn(unfolded).unwrap().join().unwrap();
        assert!(error.cause.contains(cause) && error.origin.line == line, "expected {line}: {cause}, but got {error}");
    }
}
