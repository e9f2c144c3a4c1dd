//! What each tool's additions mean.

use super::*;
use crate::net::{ActivityId, SubjectId};

#[test]
fn woped_subprocesses_unfold_and_pass_on_their_resource() {
    let resource = "<toolspecific tool='WoPeD'><transitionResource roleName='Clerk' organizationalUnitName='Credit'/></toolspecific>";
    let net = read(&ptnet(&format!(
        "<page id='sub'><net><place id='i'/><place id='m'/><place id='o'/><transition id='a'/><transition id='b'/>{}</net></page>
         <page id='empty'><net><place id='o'/></net></page>
         {}<place id='o'/><transition id='sub'>{resource}</transition><transition id='empty'/>{}",
        path("i a m b o"),
        marked("i", "1"),
        path("i sub o empty")
    )));
    assert_eq!(outline(&net), ["i", "empty: o", "a: i -> m by Credit/Clerk", "b: m -> o by Credit/Clerk"]);
    assert_eq!(net.activities[net.activities[ActivityId(1)].parent.unwrap()].element.id, "sub");
    let clerk = &net.subjects[SubjectId(1)];
    assert_eq!((&*clerk.element.name, &*net.subjects[clerk.parent.unwrap()].element.id), ("Clerk", "Credit"));
}

#[test]
fn pipe_capacities_count_all_colours() {
    let feed = |id: &str, list: &str| {
        format!(
            "<transition id='{id}'/><arc source='{id}' target='p'><inscription><value>{list}</value></inscription></arc>"
        )
    };
    let pipe = |arcs: &str| {
        read(&format!(
            "<pnml><net><token id='Default'/><place id='p'><capacity><value>3</value></capacity></place>{arcs}</net></pnml>"
        ))
    };
    assert_eq!(outline(&pipe(&feed("t", "Default,2"))), ["", "t:  -> p*2 unless p*2"]);
    // No red token with up to three black ones, or a pair of red ones with up to one.
    assert_eq!(states(&pipe(&(feed("t", "Default,1,Red,0") + &feed("u", "Default,0,Red,2")))), 6);
}

#[test]
fn pipe_priorities_bind_and_its_time_is_said_to_be_left_out() {
    let net = read(&pnml(
        "P/T net",
        &format!(
            "{}{}<transition id='slow'/><transition id='fast'><priority><value>2</value></priority></transition>
             <transition id='timed'><timed><value>true</value></timed></transition>{}{}{}",
            marked("p", "Default,1"),
            marked("q", "1"),
            path("p slow"),
            path("q fast"),
            path("p timed")
        ),
    ));
    assert_eq!(outline(&net), ["p q", "slow: p unless q", "fast: q", "timed: p"]);
    assert_eq!(codes(&net), ["time-ignored"]);
}

#[test]
fn a_guard_names_a_variable_by_whole_words_whatever_signs_it_has() {
    let variables = ["org:unit", "case:unit", "unit price", "nit", "€", "$"];
    let declared = variables.map(|name| format!("<variable><name>{name}</name></variable>")).concat();
    let net = read(&ptnet(&format!(
        "<transition id='t' guard='org:unit == 1 || unit_price == €'/><variables>{declared}</variables>"
    )));
    let guard = net.transitions.iter().flat_map(|transition| &transition.guard);
    let named: Vec<_> = guard.map(|&colour| net.colours[colour].element.id.as_str()).collect();
    assert_eq!(named, ["org:unit", "unit price", "€"]);
}

#[test]
fn data_nets_have_variables_guards_silence_and_final_markings() {
    let net = read(&ptnet(&format!(
        "{}<place id='o'/><transition id='t' guard='(amount&gt;3)&amp;&amp;(fee&apos;&lt;2)'><readVariable>amount</readVariable>
         </transition><transition id='tau' guard='true'><toolspecific tool='ProM' activity='$invisible$'/></transition>{}
         <finalmarkings><marking><place idref='o'><text>1</text></place><place idref='i'><text>0</text></place></marking>
         </finalmarkings><variables><variable><name>amount</name></variable><variable><name>fee</name></variable>
         <variable><name>mount</name></variable></variables>",
        marked("i", "1"),
        path("i t o tau")
    )));
    let step = "t: amount:amount fee:fee i -> amount:amount fee:fee o reads amount writes fee if amount fee";
    assert_eq!(outline(&net), ["amount:amount fee:fee i", step, "tau: o"]);
    assert_eq!(net.transitions.iter().map(|transition| transition.silent).collect::<Vec<_>>(), [false, true]);
    assert_eq!(tokens(&net, &net.finals[0]), "o");
}

#[test]
fn old_prom_nets_have_events_and_get_their_token_only_when_asked() {
    let mut net = read(&pnml(
        "http://www.yasper.org/specs/epnml-1.1",
        &format!(
            "<place id='i'/><place id='a'/><place id='b'/><transition id='x'><type><text>XOR</text></type></transition>
             <transition id='t'><name><text>Pay\\ncomplete</text></name><toolspecific tool='ProM'>
             <logevent><name>Pay</name><type>complete</type></logevent></toolspecific></transition>{}{}",
            path("i x a t"),
            path("x b")
        ),
    ));
    let events: Vec<_> = net.transitions.iter().map(|t| (t.silent, t.event.as_deref())).collect();
    assert_eq!(events, [(true, None), (false, Some("Pay"))]);
    assert_eq!(net.activities[ActivityId(1)].element.name, "Pay complete");
    assert_eq!(codes(&net), ["no-initial-marking"]);
    crate::formats::mark_sources(&mut net);
    assert_eq!(outline(&net), ["i", "x: i -> a", "x: i -> b", "t: a"]);
    assert!(net.notes.is_empty());
}

#[test]
fn sepia_nets_take_subjects_and_levels_from_their_two_files() {
    let red = "<text>0</text><colors><color>red</color></colors>";
    let net = pnml(
        "http://ifnml.process-security.de/grammar/v1.0/ifnet",
        &format!(
            "<place id='p'><initialMarking>{red}</initialMarking></place>
             <place id='q'><capacities><colorcapacity><color>black</color><capacity>2</capacity></colorcapacity></capacities></place>
             <transition id='t'><name><text>look</text></name><accessfunctions><accessfunction><color>red</color>
             <accessmodes><read>true</read><write>false</write></accessmodes></accessfunction></accessfunctions></transition>
             <transition id='d'><transitiontype>declassification</transitiontype></transition>
             <arc source='p' target='t'><inscription>{red}</inscription></arc>{}",
            path("t q d q")
        ),
    );
    let context = "<analysiscontext><acmodel>M</acmodel><subjectdescriptors><subjectdescriptor>
        <activity>look</activity><subject>ann</subject></subjectdescriptor></subjectdescriptors></analysiscontext>";
    let labelling = "<labeling><defaultlevel>low</defaultlevel><analysiscontext>C</analysiscontext><tokenlabels>
        <tokenlabel><color>red</color><securitydomain>HIGH</securitydomain></tokenlabel></tokenlabels></labeling>";
    let all = |files: &[&str]| {
        read_all(&files.iter().map(|file| file.as_bytes()).collect::<Vec<_>>(), &Corrections::default())
    };
    let look = "t: p:red -> q unless q*2 reads red by ann cleared Low is Low";
    assert_eq!(
        outline(&all(&[labelling, &net, context]).unwrap()),
        ["p:red", "red is High", look, "d: q -> q unless q*2 is Downgrade"]
    );
    assert!(all(&[&net, labelling]).unwrap_err().cause.contains("give that file too"));
    assert!(all(&[&net, &context.replace("look", "lock")]).unwrap_err().cause.contains("the nearest is 'look'"));
}

#[test]
fn lola_and_anica_nets_are_read() {
    let text = "{ a comment }\nPLACE SAFE 1: p, safe; 1;\nMARKING p: 2, safe; /* another */\n\
        TRANSITION 1 high CONSUME p: 1; PRODUCE 1: 1;\nTRANSITION d DOWN CONSUME; PRODUCE;\n\
        TRANSITION l LOW WEAK FAIR CONSUME 1, safe; PRODUCE p: 3;\nFORMULA p > 0";
    let expected = [
        "p*2 safe",
        "1: p -> 1 by high cleared High is High",
        "d:  is Downgrade",
        "l: 1 safe -> p*3 by low cleared Low",
    ];
    assert_eq!(outline(&read(text)), expected);
    assert_eq!(codes(&read(text)), ["fairness-ignored", "task-not-read"]);
    assert_eq!(outline(&read("place p;\r\nmarking p;\r\ntransition t consume p; produce;")), ["p", "t: p"]);
}

#[test]
fn tina_nets_are_the_sum_of_their_declarations() {
    let net = read(
        "# title\nnet n\ntr t : {a \\} b} [0,w[ p*2 q?1 r?-4K -> {s 1}\npl p (1M) t -> \nnt n0 1 {note}\ntr t p ->",
    );
    assert_eq!(outline(&net), ["p*1000000", "t: p*3 q -> p q s 1 unless r*4000"]);
    assert_eq!((&*net.activities[ActivityId(0)].element.name, net.notes.len()), ("a } b", 0));
    let timed = read("tr a [1,2] p -> tr b q -> pl p (1) pl q (1) pr a > b");
    assert_eq!((states(&timed), codes(&timed)), (4, vec!["time-ignored"]));
}

#[test]
fn priorities_disable_exactly_what_something_above_is_enabled_for() {
    let mut rng = fastrand::Rng::with_seed(1);
    for _ in 0..100 {
        let mut text = String::new();
        for t in 0..4 {
            let arc = |_| format!(" p{}{}{}", rng.u8(..3), rng.choice(["*", "*", "?", "?-"]).unwrap(), rng.u8(1..3));
            text += &format!("tr t{t}{} -> p0\n", (0..2).map(arc).collect::<String>());
        }
        let (free, ranked) = (read(&text), read(&format!("{text}pr t0 t1 > t2 pr t3 < t2")));
        let mut state = free.initial_state(0);
        state.tokens.fill_with(|| rng.u32(..4));
        let enabled = |net: &Net| {
            net.transitions.iter().map(|t| t.modes.iter().any(|&m| net.enabled(&state, m))).collect::<Vec<_>>()
        };
        let can = enabled(&free);
        let first = can[0] || can[1];
        assert_eq!(enabled(&ranked), [can[0], can[1], can[2] && !first, can[3] && !first && !can[2]], "{text}");
    }
}
