//! Where each of the standard's faults can arise.

use super::guess;
use super::model::{Activity, DatumId, Kind, Model, Node, QName};
use super::partners::Partners;
use super::read::EXECUTABLE;
use crate::net::premises::Use;

/// Something that an activity or a link does, and that can go wrong.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Cause {
    Evaluates,
    /// An `assign`, an initialiser, or the parts of a message.
    Copies,
    /// It sends, throws or validates a variable.
    UsesVariable,
    Validates,
    Initialises,
    Receives,
    Replies,
    Invokes,
    Correlates,
}

use Cause::{Copies, Correlates, Evaluates, Initialises, Invokes, Receives, Replies, UsesVariable, Validates};

/// Those without a cause are raised by the translation itself.
const STANDARD: [(&str, &[Cause]); 20] = [
    ("ambiguousReceive", &[Receives]),
    ("completionConditionFailure", &[]),
    ("conflictingReceive", &[Receives]),
    ("conflictingRequest", &[Receives]),
    ("correlationViolation", &[Receives, Replies, Invokes]),
    ("invalidBranchCondition", &[]),
    ("invalidExpressionValue", &[Evaluates]),
    ("invalidVariables", &[Validates, Copies]),
    ("joinFailure", &[]),
    ("mismatchedAssignmentFailure", &[Copies]),
    ("missingReply", &[]),
    ("missingRequest", &[Replies]),
    ("scopeInitializationFailure", &[Initialises]),
    ("selectionFailure", &[Evaluates, Copies, Correlates]),
    ("subLanguageExecutionFault", &[Evaluates, Correlates]),
    ("uninitializedPartnerRole", &[Invokes, Copies]),
    ("uninitializedVariable", &[Evaluates, UsesVariable]),
    ("unsupportedReference", &[Copies, Invokes]),
    ("xsltInvalidSource", &[Evaluates]),
    ("xsltStylesheetNotFound", &[Evaluates]),
];

/// `None` if `name` is no standard fault.
pub(super) fn of_fault(name: &QName) -> Option<&'static [Cause]> {
    let known = STANDARD.iter().find(|(local, _)| *local == name.local);
    known.filter(|_| name.namespace.as_deref() == Some(EXECUTABLE)).map(|&(_, causes)| causes)
}

/// What can go wrong in one place.
#[derive(Default)]
pub(super) struct Risks {
    pub(super) causes: Vec<Cause>,
    /// Whether it does depends on the values or on the run. A constant condition never fails.
    pub(super) varies: bool,
}

/// The alarms of a `pick` are set when it starts, so their faults are its own, as are those of its messages.
pub(super) fn of_activity(model: &Model, partners: &Partners, node: Node) -> Risks {
    let activity = &model.activities[node];
    if activity.parent.is_some_and(|parent| matches!(model.activities[parent].kind, Kind::Pick))
        && ["onMessage", "onAlarm"].contains(&activity.tag)
    {
        return Risks::default();
    }
    let arms = model.children(node).step_by(2).filter(|_| matches!(activity.kind, Kind::Pick));
    let mut risks = Risks::default();
    for part in arms.chain([node]) {
        let activity = &model.activities[part];
        let own = own_causes(activity);
        let rivals =
            matches!(activity.kind, Kind::Receive(_)) && partners.operations[partners.of[&part][0]].receivers.len() > 1;
        let named = activity.decision.iter().any(|decision| {
            !decision.guard.is_empty() || guess::assumed(&decision.guesses, Use::Guard).next().is_some()
        });
        let only_sends = activity.port().is_some() || activity.tag == "throw";
        let copies = !only_sends && own.contains(&Copies);
        risks.varies |= rivals
            || named
            || copies
            || activity.reads().any(|datum| !only_sends || !is_surely_set(model, part, datum))
            || own.iter().any(|cause| [Validates, Correlates].contains(cause));
        risks.causes.extend(own);
    }
    risks
}

/// Whether `datum` has a value in every run that comes to `node`, as far as the nesting alone shows.
fn is_surely_set(model: &Model, node: Node, datum: DatumId) -> bool {
    model.ancestors(node).any(|(parent, child)| match &model.activities[parent].kind {
        Kind::Sequence => model.children(parent).take_while(|&n| n < child).any(|n| surely_writes(model, n, datum)),
        Kind::Pick => surely_writes(model, child - 1, datum),
        Kind::Scope(scope) => {
            model.activities[parent].steps.iter().any(|initialiser| initialiser.writes.contains(&datum))
                || scope.catches.iter().any(|catch| catch.body == child && catch.variable == Some(datum))
                || scope.events.iter().any(|&(event, body)| body == child && surely_writes(model, event, datum))
                || (scope.compensation == Some(child) && surely_writes(model, scope.body, datum))
        }
        _ => false,
    })
}

fn surely_writes(model: &Model, node: Node, datum: DatumId) -> bool {
    let activity = &model.activities[node];
    activity.targets.is_empty()
        && match &activity.kind {
            Kind::Sequence | Kind::Flow(_) => model.children(node).any(|child| surely_writes(model, child, datum)),
            Kind::Scope(scope) => scope.catches.is_empty() && surely_writes(model, scope.body, datum),
            _ => activity.steps.iter().any(|step| step.writes.contains(&datum)),
        }
}

fn own_causes(activity: &Activity) -> Vec<Cause> {
    let mut causes = match activity.tag {
        "assign" | "extensionActivity" => vec![Evaluates, Copies],
        "if" | "while" | "repeatUntil" | "forEach" | "wait" | "onAlarm" => vec![Evaluates],
        "validate" => vec![Validates, UsesVariable],
        "scope" if activity.steps.is_empty() => vec![Initialises],
        "scope" => vec![Initialises, Evaluates, Copies],
        "receive" | "onMessage" | "onEvent" => vec![Receives],
        "reply" => vec![Replies, UsesVariable],
        "invoke" => vec![Invokes, UsesVariable],
        "throw" if activity.reads().next().is_some() => vec![UsesVariable],
        _ => Vec::new(),
    };
    causes.extend(activity.join.as_ref().map(|_| Evaluates));
    if let Some(port) = activity.port() {
        causes.extend(port.has_parts.then_some(Copies));
        causes.extend((!port.correlations.is_empty()).then_some(Correlates));
    }
    causes
}
