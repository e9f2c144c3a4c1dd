//! Leaks that a literal translation hides, each with a harmless twin.

use super::{IF_SECRET, SECRET, TELL, check, leaks, process};
use crate::support::{Scratch, ifcert};

const LEAK: &str = "<invoke name='Leak' partnerLink='low' operation='tell' inputVariable='secret'/>";

#[test]
fn each_hidden_leak_is_found_and_its_twin_passes() {
    let (press, customer) =
        ("subjects.press = 'Low'\ndata.salary = 'High'", "subjects.Customer = 'Low'\ndata.secret = 'High'");
    let scratch = Scratch::new();
    for (text, policy, from, to) in [
        (include_str!("leaks/comment-in-xpath.bpel"), press, "$salary.v", "$req.v"),
        (include_str!("leaks/fault-in-alarm.bpel"), press, "<onAlarm><for>$req.delay</for><empty/></onAlarm>", ""),
        (include_str!("leaks/missing-reply.bpel"), press, "</if>", "<else><exit/></else></if>"),
        (include_str!("leaks/partner-picks.bpel"), customer, r#"inputVariable="secret""#, r#"inputVariable="pub""#),
    ] {
        let policy = scratch.file("p.toml", policy);
        let code = |text: &str| ifcert(&["check", &scratch.file("p.bpel", text), "--policy", &policy]).code;
        assert_eq!([code(text), code(&text.replace(from, to))], [1, 0], "{text}");
    }
}

/// `content` leaks, and passes with `y` in the secret's place.
#[track_caller]
fn leaks_unlike_its_twin(content: &str, criterion: &str) {
    leaks(&process(content), SECRET, criterion);
    let twin = check(&process(&content.replace("secret", "y")), SECRET);
    assert_eq!(twin.code, 0, "{content}: {}{}", twin.stdout, twin.stderr);
}

#[test]
fn a_name_anywhere_in_code_is_read() {
    let assign =
        |from: &str| format!("<sequence><assign><copy>{from}<to variable='x'/></copy></assign>{TELL}</sequence>");
    for from in [
        "<from>for $secret in $secret/item return 1</from>",
        "<from>ora:eval('$secret')</from>",
        "<from>$ secret</from>",
    ] {
        leaks_unlike_its_twin(&assign(from), "NoRead");
    }
    assert_eq!(check(&process(&assign("<from>$y/secret</from>")), SECRET).code, 0);
    let script = "<from expressionLanguage='groovy'>x.add(secret)</from><to variable='y'/>";
    leaks_unlike_its_twin(&format!("<sequence><assign><copy>{script}</copy></assign>{TELL}</sequence>"), "NoRead");
}

#[test]
fn an_engines_additions_are_searched_for_names() {
    let invoke = "<invoke xmlns:e='e' partnerLink='low' operation='tell' inputVariable='x'";
    leaks_unlike_its_twin(&format!("{invoke} e:inputHeaderVariable='secret'/>"), "NoRead");
    leaks_unlike_its_twin(&format!("{invoke}><e:toProperty variable='secret'/></invoke>"), "NoRead");
    leaks_unlike_its_twin(&format!("{invoke} e:skipCondition='$secret'/>"), "StrongCond");
}

#[test]
fn a_standard_fault_comes_from_every_place_that_can_raise_it() {
    let link = "<flow><links><link name='l'/></links><empty><source linkName='l'><transitionCondition>$y</transitionCondition>\
                </source></empty><empty suppressJoinFailure='yes'><target linkName='l'/></empty></flow>";
    for (fault, body) in [
        ("selectionFailure", link),
        ("uninitializedVariable", "<wait><for>$y</for></wait>"),
        ("xsltInvalidSource", "<if><condition>$y</condition><empty/></if>"),
        (
            "invalidExpressionValue",
            "<scope><eventHandlers><onAlarm><for>$y</for><scope><empty/></scope></onAlarm></eventHandlers><empty/></scope>",
        ),
        (
            "conflictingRequest",
            "<scope><eventHandlers><onEvent partnerLink='other' operation='o'><scope><empty/></scope></onEvent></eventHandlers><empty/></scope>",
        ),
        (
            "mismatchedAssignmentFailure",
            "<receive partnerLink='other' operation='o'><fromParts><fromPart part='p' toVariable='y'/></fromParts></receive>",
        ),
    ] {
        leaks_unlike_its_twin(
            &format!("<faultHandlers><catch faultName='{fault}'>{LEAK}</catch></faultHandlers>{body}"),
            "NoRead",
        );
    }
    let handled = |body: &str| format!("<faultHandlers><catchAll>{TELL}</catchAll></faultHandlers>{body}");
    leaks_unlike_its_twin(&handled(&link.replace("$y", "$secret")), "StrongCond");
    leaks_unlike_its_twin(&handled("<wait><for>$secret</for></wait>"), "StrongCond");
    let undone = format!("<scope><compensationHandler>{LEAK}</compensationHandler><empty/></scope>");
    leaks_unlike_its_twin(&format!("<sequence>{undone}<validate variables='x'/></sequence>"), "NoRead");
}

#[test]
fn an_event_handler_decides_on_what_its_partner_was_sent() {
    let handler = format!("<onEvent partnerLink='other' operation='e'><scope>{TELL}</scope></onEvent>");
    let ask = "<invoke partnerLink='other' operation='o' inputVariable='secret'/>";
    leaks_unlike_its_twin(&format!("<eventHandlers>{handler}</eventHandlers>{ask}"), "StrongCond");
}

#[test]
fn a_downgrader_that_does_not_complete_releases_nothing() {
    let policy = format!("{SECRET}\n[activities]\nD = 'Downgrade'");
    let after_secret = |rest: &str| process(&format!("{IF_SECRET}<sequence>{rest}</sequence></if>"));
    let rounds = |last| {
        format!(
            "<forEach name='D'><startCounterValue>1</startCounterValue><finalCounterValue>{last}</finalCounterValue><scope><empty/></scope></forEach>{TELL}"
        )
    };
    let handled = |body| format!("<scope><faultHandlers><catchAll>{TELL}</catchAll></faultHandlers>{body}</scope>");
    for (leaking, harmless) in [
        (rounds("$y"), rounds("2")),
        (
            format!("<while name='D'><condition>$y</condition><empty/></while>{TELL}"),
            format!("<repeatUntil name='D'><empty/><condition>$y</condition></repeatUntil>{TELL}"),
        ),
        (
            handled("<scope name='D'><validate variables='y'/></scope>"),
            handled("<scope name='D'><sequence><empty/><validate variables='y'/></sequence></scope>"),
        ),
    ] {
        leaks(&after_secret(&leaking), &policy, "StrongCond");
        assert_eq!(check(&after_secret(&harmless), &policy).code, 0, "{harmless}");
    }
    let fails =
        handled("<invoke name='D' partnerLink='other' operation='o' inputVariable='secret' outputVariable='y'/>");
    leaks(&process(&fails), &policy, "StrongCond");
}
