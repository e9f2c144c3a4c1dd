//! The attributes that WS-BPEL 2.0 gives each element. A misspelt one would drop a variable unseen.

use super::ACTIVITIES;
use crate::error::Result;
use crate::formats::xml::Xml;
use crate::names;

/// Editors put these on any element.
const EVERYWHERE: &str = "name id";

/// Those beside what all activities share. None for an element whose content is not BPEL's.
fn own(element: &str) -> Option<&'static str> {
    Some(match element {
        "process" => {
            "targetNamespace queryLanguage expressionLanguage suppressJoinFailure exitOnStandardFault \
             abstractProcessProfile"
        }
        "extension" => "namespace mustUnderstand",
        "import" => "namespace location importType",
        "partnerLink" => "partnerLinkType myRole partnerRole initializePartnerRole",
        "variable" => "messageType type element",
        "correlationSet" => "properties",
        "correlation" => "set initiate pattern",
        "catch" => "faultName faultVariable faultMessageType faultElement",
        "invoke" => "partnerLink portType operation inputVariable outputVariable",
        "receive" => "partnerLink portType operation variable createInstance messageExchange",
        "reply" => "partnerLink portType operation variable faultName messageExchange",
        "onMessage" => "partnerLink portType operation variable messageExchange",
        "onEvent" => "partnerLink portType operation variable messageType element messageExchange",
        "fromPart" => "part toVariable",
        "toPart" => "part fromVariable",
        "assign" => "validate",
        "copy" => "keepSrcElementName ignoreMissingFromData",
        "from" => "variable part property partnerLink endpointReference expressionLanguage opaque",
        "to" => "variable part property partnerLink expressionLanguage opaque",
        "query" => "queryLanguage opaque",
        "condition"
        | "joinCondition"
        | "transitionCondition"
        | "for"
        | "until"
        | "repeatEvery"
        | "startCounterValue"
        | "finalCounterValue" => "expressionLanguage opaque",
        "branches" => "successfulBranchesOnly expressionLanguage opaque",
        "source" | "target" => "linkName",
        "compensateScope" => "target",
        "forEach" => "counterName parallel",
        "pick" => "createInstance",
        "scope" => "isolated exitOnStandardFault",
        "throw" => "faultName faultVariable",
        "validate" => "variables",
        "documentation" | "literal" | "extensionActivity" | "extensionAssignOperation" => return None,
        _ => "",
    })
}

/// Refuses an unknown attribute within `root`. One with a prefix is an extension.
pub(super) fn check(root: &Xml) -> Result<()> {
    let mut waiting = vec![root];
    while let Some(xml) = waiting.pop() {
        let is_activity = ACTIVITIES.contains(&&*xml.name);
        let Some(own) = own(&xml.name).filter(|_| is_activity || xml.namespace == root.namespace) else { continue };
        let shared = if is_activity { "suppressJoinFailure" } else { "" };
        let known = [own, shared, EVERYWHERE].into_iter().flat_map(str::split_whitespace);
        let mut plain =
            xml.attributes.iter().map(|(key, _)| &**key).filter(|key| !key.contains(':') && *key != "xmlns");
        if let Some(key) = plain.find(|key| known.clone().all(|name| name != *key)) {
            return Err(xml.error(names::unknown(&format!("attribute of <{}>", xml.name), key, known)));
        }
        waiting.extend(xml.children.iter().rev());
    }
    Ok(())
}
