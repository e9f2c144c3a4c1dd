//! The translation against the standard: the exact traces of small processes, and what must hold of all.

use super::samples::{compile, process, random_processes};
use crate::budget::Budget;
use crate::explicit::Graph;
use crate::net::{Classification, Net, PlaceKind, State};
use std::collections::{BTreeSet, HashSet};

/// Expands the shorthand `[A]` for an empty activity, `!f` for a throw, and `A>l`, `l>A` and `A?l` for links.
fn expanded(text: &str) -> String {
    let rules = [
        (r"\[(\w+)\]", r#"<empty name="$1"/>"#),
        (r"\[([A-Z]\w*)>(\w+)\]", r#"<empty name="$1"><sources><source linkName="$2"/></sources></empty>"#),
        (
            r"\[(\w+)\?(\w+)\]",
            r#"<empty name="$1"><source linkName="$2"><transitionCondition>1</transitionCondition></source></empty>"#,
        ),
        (r"\[(\w+)>(\w+)\]", r#"<empty name="$2"><targets><target linkName="$1"/></targets></empty>"#),
        (r"!(\w+)", r#"<throw name="$1" faultName="$1"/>"#),
        ("<linked>", r#"<flow suppressJoinFailure="yes"><links><link name="l"/></links>"#),
        ("</linked>", "</flow>"),
        ("<c/>", "<condition>1</condition>"),
        ("<any>(.*?)</any>", "<faultHandlers><catchAll>$1</catchAll></faultHandlers>"),
        ("<undo>(.*?)</undo>", "<compensationHandler>$1</compensationHandler>"),
    ];
    rules
        .iter()
        .fold(text.to_owned(), |text, (from, to)| regex::Regex::new(from).unwrap().replace_all(&text, *to).into())
}

fn is_marked(net: &Net, state: &State, kind: PlaceKind) -> Vec<String> {
    let cells = net.cells.ids().filter(|&cell| net.place_of(cell).kind == kind);
    cells.flat_map(|cell| vec![net.place_of(cell).element.id.clone(); state.tokens[cell] as usize]).collect()
}

/// The named activities of each run of up to six of them, and how the processes end.
fn traces(net: &Net) -> BTreeSet<String> {
    let (mut waiting, mut seen, mut traces) =
        (vec![(net.initial_state(0), Vec::new())], HashSet::new(), BTreeSet::new());
    while let Some((state, trace)) = waiting.pop() {
        if trace.len() > 6 || !seen.insert((state.clone(), trace.clone())) {
            continue;
        }
        let enabled: Vec<_> = net.modes.ids().filter(|&mode| net.enabled(&state, mode)).collect();
        if enabled.is_empty() {
            assert_eq!(is_marked(net, &state, PlaceKind::Control), [""; 0], "stuck after {trace:?}");
            traces.insert(format!(
                "{}: {}",
                trace.join(" "),
                is_marked(net, &state, PlaceKind::End).join(" ").replace("P.", "")
            ));
        }
        for mode in enabled {
            let (mut state, mut trace, activity) =
                (state.clone(), trace.clone(), &net.activities[net.activity_of(mode)]);
            net.fire(&mut state, mode, Classification::Static);
            if !net.transition_of(mode).silent && activity.kind != "pool" && !activity.element.name.is_empty() {
                trace.push(activity.element.name.as_str());
            }
            waiting.push((state, trace));
        }
    }
    traces
}

#[track_caller]
fn cooperate(contents: &[&str], expected: &[&str]) {
    let files: Vec<_> =
        contents.iter().zip(["P", "Q"]).map(|(content, name)| process(name, &expanded(content))).collect();
    assert_eq!(traces(&compile(&files).unwrap()), expected.iter().map(|&trace| trace.to_owned()).collect());
}

#[track_caller]
fn runs(content: &str, expected: &[&str]) {
    cooperate(&[content], expected);
}

#[test]
fn structured_activities_order_and_choose() {
    runs("<sequence>[A]<flow>[B][C]</flow></sequence>", &["A B C: completed", "A C B: completed"]);
    runs("<if><c/>[A]<elseif><c/>[B]</elseif></if>", &["A: completed", "B: completed", ": completed"]);
    let three = "<startCounterValue>1</startCounterValue><finalCounterValue>3</finalCounterValue>";
    for parallel in ["yes", "no"] {
        runs(&format!(r#"<forEach parallel="{parallel}">{three}<scope>[A]</scope></forEach>"#), &["A A A: completed"]);
    }
}

#[test]
fn a_false_join_skips_or_faults() {
    runs("<linked>[A?l][l>B]</linked>", &["A B: completed", "A: completed"]);
    runs(r#"<flow><links><link name="l"/></links>[A?l][l>B]</flow>"#, &["A B: completed", "A: faulted.joinFailure"]);
    let either = r#"<flow suppressJoinFailure="yes"><links><link name="l"/><link name="m"/></links>
        <sequence><if><c/>[A>l]</if><if><c/>[B>m]</if></sequence>
        <empty name="C"><targets><joinCondition>$l != $m</joinCondition><target linkName="l"/><target linkName="m"/></targets></empty></flow>"#;
    runs(either, &[": completed", "A C: completed", "B C: completed", "A B: completed"]);
}

#[test]
fn dead_paths_are_eliminated_in_all_five_situations() {
    let skipped = r#"<flow suppressJoinFailure="yes"><links><link name="l"/><link name="m"/></links>
        [A?l]<sequence><targets><target linkName="l"/></targets>[B>m]</sequence>[m>C]</flow>"#;
    runs(skipped, &["A B C: completed", "A: completed"]);
    runs("<linked><if><c/>[A>l]<else>[B]</else></if>[l>C]</linked>", &["A C: completed", "B: completed"]);
    let pick = r#"<pick><onMessage partnerLink="peer" operation="o">[A>l]</onMessage><onAlarm>[B]</onAlarm></pick>"#;
    runs(&format!("<linked>{pick}[l>C]</linked>"), &["A C: completed", "B: completed"]);
    runs("<linked><scope><any>[H]</any><sequence>!f[A>l]</sequence></scope>[l>C]</linked>", &["f H: completed"]);
    runs("<linked><scope><any>[H>l]</any><if><c/>!f</if></scope>[l>C]</linked>", &["f H C: completed", ": completed"]);
    runs("<linked><scope><terminationHandler>[T>l]</terminationHandler>[A]</scope>[l>C]</linked>", &["A: completed"]);
}

#[test]
fn a_branch_that_is_not_taken_does_not_wait_for_its_link() {
    let process = "<linked><sequence><if><c/>[l>B]</if>[C]</sequence>[A>l]</linked>";
    runs(process, &["A B C: completed", "A C: completed", "C A: completed"]);
}

#[test]
fn a_fault_stops_the_other_branches_before_its_links_are_seen() {
    let source = r#"<throw name="f" faultName="f"><sources><source linkName="l"/></sources></throw>"#;
    runs(&format!(r#"<flow><links><link name="l"/></links>{source}[l>B]</flow>"#), &["f: faulted.f"]);
    // An activity that has started may complete, but the next one does not start.
    runs(
        "<flow>!f<sequence>[A][B]</sequence></flow>",
        &["f: faulted.f", "f A: faulted.f", "A f: faulted.f", "A f B: faulted.f", "A B f: faulted.f"],
    );
}

#[test]
fn termination_handlers_run_before_the_fault_handler_but_not_on_exit() {
    let waiting = |stop: &str| {
        let body = r#"<sequence>[A>l]<wait name="W"><for>1</for></wait></sequence>"#;
        let scope =
            format!("<scope><terminationHandler><sequence>[T]!lost</sequence></terminationHandler>{body}</scope>");
        format!(r#"<any>[H]</any><linked>{scope}<sequence><target linkName="l"/>{stop}</sequence></linked>"#)
    };
    runs(&waiting("!f"), &["A f T lost H: completed", "A W f H: completed"]);
    runs(&waiting(r#"<exit name="X"/>"#), &["A X: exited", "A W X: exited"]);
}

#[test]
fn faults_go_to_the_best_handler_and_rethrow_keeps_them() {
    let handlers = r#"<faultHandlers><catch faultName="f">[F]</catch><catchAll><rethrow/></catchAll></faultHandlers>"#;
    let body = "<if><c/>!f<elseif><c/>!g</elseif><else>!h</else></if>";
    runs(&format!("<scope>{handlers}{body}</scope>"), &["f F: completed", "g: faulted.g", "h: faulted.h"]);
    runs(r#"<scope exitOnStandardFault="yes"><any>[H]</any>!selectionFailure</scope>"#, &["selectionFailure: exited"]);
}

#[test]
fn an_assign_fails_only_where_a_handler_waits_for_it() {
    let assign = r#"<assign name="A"><copy><from>1</from><to variable="x"/></copy></assign>"#;
    runs(assign, &["A: completed"]);
    runs(&format!("<any>[H]</any>{assign}"), &["A: completed", "H: completed"]);
    runs(&format!("<any>[H]</any><sequence>{assign}!f</sequence>"), &["A f H: completed", "H: completed"]);
}

#[test]
fn compensation_goes_backwards_once_and_only_for_what_completed() {
    let scopes =
        r#"<scope name="S"><undo>[UA]</undo>[A]</scope><scope><scope><undo>[UB]</undo><if><c/>!g</if></scope></scope>"#;
    runs(&format!("<sequence>{scopes}!f</sequence>"), &["A f UB UA: faulted.f", "A g UA: faulted.g"]);
    let twice = r#"<any><sequence><compensateScope target="S"/><compensateScope target="S"/></sequence></any>"#;
    runs(&format!("{twice}<sequence>{scopes}!f</sequence>"), &["A f UA: completed", "A g UA: completed"]);
    let linked = r#"<scope><target linkName="l"/><undo>[UB]</undo><empty/></scope><scope><source linkName="l"/><undo>[UA]</undo><empty/></scope>"#;
    runs(&format!("<sequence><linked>{linked}</linked>!f</sequence>"), &["f UB UA: faulted.f"]);
    let parallel = "<flow><scope><undo>[UA]</undo><empty/></scope><scope><undo>[UB]</undo><empty/></scope></flow>";
    runs(&format!("<sequence>{parallel}!f</sequence>"), &["f UA UB: faulted.f", "f UB UA: faulted.f"]);
}

#[test]
fn compensation_in_a_loop_is_bounded_and_says_so() {
    let content = "<sequence><repeatUntil><scope><undo>[U]</undo><empty/></scope><c/></repeatUntil>!f</sequence>";
    runs(content, &["f U: faulted.f", "f U U: faulted.f"]);
    let notes = compile(&[process("P", &expanded(content))]).unwrap().notes;
    assert!(notes.iter().any(|note| note.code == "repeated-compensation"));
}

#[test]
fn a_round_of_a_loop_compensates_only_its_own_scopes() {
    let round =
        "<scope><any><compensate/></any><sequence><if><c/>!f</if><scope><undo>[U]</undo>[A]</scope></sequence></scope>";
    let two = "<startCounterValue>1</startCounterValue><finalCounterValue>2</finalCounterValue>";
    runs(
        &format!("<forEach>{two}{round}</forEach>"),
        &["A A: completed", "A f: completed", "f A: completed", "f f: completed"],
    );
}

#[test]
fn events_are_handled_only_once_the_instance_exists() {
    let start = r#"<receive name="R" partnerLink="peer" operation="o" createInstance="yes"/>"#;
    runs(
        &format!("<eventHandlers><onAlarm><scope>[E]</scope></onAlarm></eventHandlers>{start}"),
        &["R: completed", "R E: completed"],
    );
}

#[test]
fn isolated_scopes_that_share_a_variable_do_not_interleave() {
    let write = |name: &str| format!(r#"<assign name="{name}"><copy><from>1</from><to variable="x"/></copy></assign>"#);
    let scope = |a, b| format!(r#"<scope isolated="yes"><sequence>{}{}</sequence></scope>"#, write(a), write(b));
    runs(
        &format!("<flow>{}{}</flow>", scope("A", "B"), scope("C", "D")),
        &["A B C D: completed", "C D A B: completed"],
    );
}

#[test]
fn a_given_partner_answers_as_its_process_says() {
    let call = r#"<invoke name="I" partnerLink="peer" operation="o" outputVariable="x"><catch faultName="no">[N]</catch></invoke>"#;
    runs(call, &["I: completed", "I N: completed", "I: faulted"]);
    let port = r#"partnerLink="peer" operation="o""#;
    let callee = |rest: &str| format!(r#"<sequence><receive {port} createInstance="yes"/>{rest}</sequence>"#);
    let answers = callee(&format!("<reply {port}/>"));
    cooperate(&[call, &answers], &["I: completed Q.completed"]);
    cooperate(&[call, &callee(&format!(r#"<reply {port} faultName="no"/>"#))], &["I N: completed Q.completed"]);
    cooperate(&[call, &callee("<empty/>")], &["I: faulted Q.faulted.missingReply"]);
    cooperate(&[&format!("<if><c/>{call}</if>"), &answers], &[": completed", "I: completed Q.completed"]);
    cooperate(&[&format!("<sequence>{call}{call}</sequence>"), &answers], &["I I: completed Q.completed"]);
}

fn notes(files: &[String], code: &str) -> Vec<String> {
    compile(files).unwrap().notes.into_iter().filter(|note| note.code == code).map(|note| note.text).collect()
}

#[test]
fn an_operation_that_the_given_partner_lacks_is_listed() {
    let doing = |name: &str, tag: &str, operations: &[&str]| {
        let each = operations.iter().map(|name| format!(r#"<{tag} partnerLink="peer" operation="{name}"/>"#));
        process(name, &format!("<sequence>{}</sequence>", each.collect::<String>()))
    };
    let unmatched = |files: &[String]| notes(files, "unmatched-operation");
    let found = unmatched(&[doing("P", "invoke", &["o", "typo"]), doing("Q", "receive", &["o", "more"])]);
    assert!(found[0].contains("'P', which never sends the operation 'more'"), "{found:?}");
    assert!(found[1].contains("'Q', which never receives the operation 'typo'"), "{found:?}");
    let apart = [doing("P", "invoke", &["typo"]), doing("Q", "receive", &["o"])];
    assert!(unmatched(&apart).is_empty());
    let typed = r#"name="peer" partnerLinkType="t" myRole="r" partnerRole="r""#;
    assert_eq!(unmatched(&apart.map(|text| text.replace(r#"name="peer""#, typed))).len(), 2);
}

#[test]
fn a_for_each_that_is_not_counted_says_so() {
    for (last, expected) in [("$x", 1), ("3", 0)] {
        let counter = format!("<startCounterValue>1</startCounterValue><finalCounterValue>{last}</finalCounterValue>");
        let file = process("P", &format!("<forEach>{counter}<scope><empty/></scope></forEach>"));
        assert_eq!(notes(&[file], "uncounted-rounds").len(), expected);
    }
}

#[test]
fn static_rules_are_named_by_number() {
    let link = r#"<flow><links><link name="l"/></links>"#;
    let cases = [
        ("<rethrow/>".to_owned(), "SA00006"),
        ("<compensate/>".to_owned(), "SA00008"),
        (r#"<scope><variables><variable name="v"/><variable name="v"/></variables>[A]</scope>"#.to_owned(), "SA00023"),
        (r#"<receive partnerLink="peer" operation="o" messageExchange="m"/>"#.to_owned(), "SA00061"),
        (r#"<flow><links><link name="l"/><link name="l"/></links>[A>l][l>B]</flow>"#.to_owned(), "SA00064"),
        ("<flow>[A>l]</flow>".to_owned(), "SA00065"),
        (format!("{link}[A>l]</flow>"), "SA00066"),
        (format!("{link}<while><c/>[A>l]</while>[l>B]</flow>"), "SA00070"),
        (format!("{link}[A>l]<scope><any>[l>B]</any>[C]</scope></flow>"), "SA00071"),
        (format!("{link}<sequence>[l>A][B>l]</sequence></flow>"), "SA00072"),
        (format!(r#"{link}<sequence><source linkName="l"/>[l>A]</sequence></flow>"#), "SA00072"),
        (
            format!(
                r#"{link}[A>l]<empty><targets><joinCondition>$x</joinCondition><target linkName="l"/></targets></empty></flow>"#
            ),
            "SA00073",
        ),
        (r#"<any><compensateScope target="S"/></any>[A]"#.to_owned(), "SA00077"),
        (r#"<scope isolated="yes"><scope isolated="yes">[A]</scope></scope>"#.to_owned(), "SA00091"),
        (r#"<validate variables="xx"/>"#.to_owned(), "the nearest is 'x'"),
        ("<sequence>[A]<sleep/></sequence>".to_owned(), "no <sleep>"),
        (r#"<invoke partnerLink="peer" operation="o" inputvariable="x"/>"#.to_owned(), "nearest is 'inputVariable'"),
        (r#"<assign><copy><from expression="$y"/><to variable="x"/></copy></assign>"#.to_owned(), "of <from>"),
        ("<switch/>".to_owned(), "1.1"),
        (
            r#"<eventHandlers><onEvent partnerLink="peer" operation="o" variable="v">
               <scope><variables><variable name="v"/></variables>[E]</scope></onEvent></eventHandlers>[A]"#
                .replace('\n', ""),
            "SA00086",
        ),
        (r#"<extensionActivity><e:retry xmlns:e="e">[A]</e:retry></extensionActivity>"#.to_owned(), "holds <empty>"),
        (r#"<sequence>[A]<e:retry xmlns:e="e"><e:body>[B]</e:body></e:retry></sequence>"#.to_owned(), "holds <empty>"),
    ];
    for (content, expected) in cases {
        let error = compile(&[process("P", &expanded(&content))]).unwrap_err().to_string();
        assert!(error.starts_with("sample.bpel:2: ") && error.contains(expected), "{content}: {error}");
    }
}

#[test]
fn every_random_process_is_safe_and_can_always_end_once() {
    for (text, net) in random_processes(150, false) {
        let graph = Graph::explore(&net, Classification::Static, &Budget::default()).unwrap();
        let cells = |kind| net.cells.ids().filter(|&cell| net.place_of(cell).kind == kind).collect::<Vec<_>>();
        let (control, ends) = (cells(PlaceKind::Control), cells(PlaceKind::End));
        let mut can_end = vec![false; graph.len()];
        let mut waiting = Vec::new();
        for state in 0..graph.len() {
            let most = control.iter().map(|&cell| graph.tokens(state, cell)).max();
            let ended: u32 = ends.iter().map(|&cell| graph.tokens(state, cell)).sum();
            assert!(matches!((most, ended), (Some(1), 0) | (Some(0), 1)), "{most:?}, {ended} in\n{text}");
            waiting.extend((ended == 1).then_some(state));
        }
        while let Some(state) = waiting.pop() {
            if !std::mem::replace(&mut can_end[state], true) {
                waiting.extend(graph.firings_into(state).map(|firing| firing.from()));
            }
        }
        assert!(can_end.iter().all(|&can| can), "this gets stuck\n{text}");
    }
}
