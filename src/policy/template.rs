//! A policy to start from. As written it only asks for a strict check; each line that starts with `# "` is a
//! valid entry once the `#` is taken off, and under the correcting tables it states what is assumed now.

use super::select::{self, Catalogue, INCIDENTAL};
use super::spelling::{key, quote};
use crate::names;
use crate::net::{ActivityId, BLACK, ColourId, Element, Net, Note, NoteKind, PlaceKind, Table};
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeSet;

const OPENING: &str = "\
Say who must not learn (a Low subject) and what is secret (High data or activities), then run `ifcert check MODEL \
--policy FILE`. Take the # off a line to use it. A name is an id or a display name, and * is a wildcard.";

const STRICT: &str = "\
No pass that may be empty, or that code which the files do not show could overturn: the check asks its questions instead.";

const SUBJECTS: &str = "\
Clearances. Low is an observer, who must learn no secret. A neutral subject may read secrets, and what it writes is \
secret only if it read one for it. A High subject may read secrets too, but High also makes secret all that it writes, \
its messages included: a party that handles secrets and talks to observers is usually neutral. A lane that is not named \
has its pool's clearance.";

const DATA: &str = "\
Labels of data and messages. High is secret. Low is public, so nothing secret may be written into it. What has no label \
gets one when it is first written.";

const ACTIVITIES: &str = "\
High: the fact that it happens is secret. Downgrade: it is trusted, and releases all that happened before it \
to everybody; a [[release]] is narrower.";

const CLOSING: &str = r#"
# What an observer is meant to learn (`ifcert advise` proposes these):
#
#   [[release]]
#   data = ["Credit report"]
#   at = ["Decide on loan"]
#   to = ["Applicant"]
#   reason = "The answer may depend on the report."
#
# Further requirements, each certified on its own:
#
#   [[requirement]]
#   kind = "access-matrix"         # who may read which data, from a spreadsheet
#   matrix = "rights.csv"
#
#   [[requirement]]
#   kind = "instance-isolation"    # no instance of a subject learns of another
#   subject = "Customer"
#   shared = ["Ticket"]
#
# The other kinds are tenants, separation-of-duty and chinese-wall. The manual's page on the policy
# describes them, and also timing, [levels], [[deny]] and [[waiver]].
"#;

const READS: [&str; 1] = ["assumed-reads"];
const GUARDS: [&str; 2] = ["assumed-guard", "empty-guard"];
const MESSAGES: [&str; 2] = ["unpaired-send", "unpaired-receive"];

pub(crate) fn template(net: &Net) -> String {
    let mut page = Page { net, activities: select::activities(net), data: select::data(net), text: String::new() };
    let files: Vec<_> = net.files.iter().map(|file| file.path.as_str()).collect();
    page.comment(&format!("A policy for {}.", files.join(", ")));
    page.comment(OPENING);
    page.text += "\nformat = 1\n\n";
    page.comment(STRICT);
    page.text += "strict = true\n";
    page.labels();
    page.corrections();
    let placed = |note: &&Note| [&READS[..], &GUARDS, &MESSAGES].concat().contains(&note.code);
    let others: Vec<_> = net.notes.iter().filter(|note| note.kind != NoteKind::Note && !placed(note)).collect();
    if !others.is_empty() {
        page.text += "\n# What else the translation assumes, abstracts or warns of:\n";
        others.into_iter().for_each(|note| page.note(note));
    }
    page.text + CLOSING
}

fn printable(text: &str) -> String {
    names::spelt(text, |c| if c.is_ascii_whitespace() { " ".into() } else { c.escape_unicode().collect() }).into_owned()
}

/// The notes with `codes`, each at the activity that it is about, and those that are about none.
fn noted<'a>(net: &'a Net, codes: &[&str]) -> (Table<ActivityId, Vec<&'a Note>>, Vec<&'a Note>) {
    let mut by_origin: FxHashMap<_, Vec<_>> = FxHashMap::default();
    net.activities.entries().for_each(|(id, activity)| by_origin.entry(&activity.element.origin).or_default().push(id));
    let (mut placed, mut others) = (net.activities.map(|_| Vec::new()), Vec::new());
    for note in net.notes.iter().filter(|note| codes.contains(&note.code)) {
        let named =
            |&id: &ActivityId| Some((note.text.find(&format!("'{}'", net.activities[id].element.described()))?, id));
        match by_origin.get(&note.origin).and_then(|ids| ids.iter().filter_map(named).min()) {
            Some((_, id)) => placed[id].push(note),
            None => others.push(note),
        }
    }
    (placed, others)
}

struct Page<'a> {
    net: &'a Net,
    activities: Catalogue<'a, ActivityId>,
    data: Catalogue<'a, ColourId>,
    text: String,
}

impl<'a> Page<'a> {
    fn comment(&mut self, text: &str) {
        let options = textwrap::Options::new(100).initial_indent("# ").subsequent_indent("#   ");
        self.text += &(textwrap::fill(&printable(text), options) + "\n");
    }

    fn note(&mut self, note: &Note) {
        self.comment(&format!("- {} (line {})", note.text, note.origin.line));
    }

    fn table(&mut self, name: &str, about: &str) {
        self.text += &format!("\n[{name}]\n");
        self.comment(about);
    }

    fn entry(&mut self, active: bool, key: &str, value: &str, element: &Element, kind: &str) {
        let name = element.described();
        let remark = if key == quote(name) { kind.to_owned() } else { format!("{kind} '{}'", printable(name)) };
        self.text += &format!("{}{key} = {value}    # {remark}\n", if active { "" } else { "# " });
    }

    fn labels(&mut self) {
        let net = self.net;
        let word =
            |label: Option<&dyn std::fmt::Debug>, other: &str| label.map_or(quote(other), |l| format!("\"{l:?}\""));
        self.table("subjects", SUBJECTS);
        let (subjects, mut seen) = (select::subjects(net), FxHashSet::default());
        for subject in net.subjects.iter().filter(|subject| seen.insert(&subject.element.id)) {
            let pool =
                subject.parent.map(|pool| format!("lane of '{}'", printable(net.subjects[pool].element.display())));
            let value = word(subject.clearance.as_ref().map(|level| level as _), "neutral");
            let key = key(&subjects, &subject.element);
            self.entry(pool.is_none(), &key, &value, &subject.element, pool.as_deref().unwrap_or("subject"));
        }
        self.table("data", DATA);
        seen.clear();
        for (_, colour) in net.colours.entries().filter(|&(id, colour)| id != BLACK && seen.insert(&colour.element.id))
        {
            let value = word(colour.label.as_ref().map(|level| level as _), "High");
            self.entry(colour.label.is_some(), &key(&self.data, &colour.element), &value, &colour.element, "datum");
        }
        self.table("activities", ACTIVITIES);
        seen.clear();
        let nameable = net.activities.iter().filter(|activity| !INCIDENTAL.contains(&activity.kind));
        let nameable: Vec<_> = nameable.filter(|activity| seen.insert(&activity.element.id)).collect();
        for activity in &nameable {
            let label = activity.modes.first().and_then(|&mode| net.transition_of(mode).label);
            let value = word(label.as_ref().map(|label| label as _), "High");
            self.entry(false, &key(&self.activities, &activity.element), &value, &activity.element, activity.kind);
        }
        self.table(
            "performers",
            "Who runs what, where the model does not say. Without a subject an activity is neutral.",
        );
        for activity in
            nameable.iter().filter(|a| a.modes.iter().any(|&mode| net.transition_of(mode).subject.is_none()))
        {
            self.entry(
                false,
                &key(&self.activities, &activity.element),
                "\"Somebody\"",
                &activity.element,
                activity.kind,
            );
        }
    }

    fn corrections(&mut self) {
        let net = self.net;
        let mut guards: Table<ActivityId, BTreeSet<_>> = net.activities.map(|_| BTreeSet::new());
        let in_transit = net.cells.iter().filter(|cell| net.places[cell.place].kind == PlaceKind::Message);
        let messages: FxHashSet<_> = in_transit.map(|cell| cell.colour).collect();
        let (mut reads, mut writes) = (guards.clone(), guards.clone());
        for (id, mode) in net.modes.entries() {
            let activity = net.activity_of(id);
            let gateway = net.activities[activity].parent.filter(|&parent| net.activities[parent].kind == "gateway");
            guards[gateway.unwrap_or(activity)].extend(&net.transition_of(id).guard);
            reads[activity].extend(&mode.reads);
            writes[activity].extend(mode.writes.iter().filter(|colour| !messages.contains(colour)));
        }
        // The guard of a boundary event, or of a handler's start, is its parent's, and is corrected there.
        let events = net.activities.ids().filter(|&id| net.activities[id].kind == "event");
        let (deciders, _) = noted(net, &GUARDS);
        let decides = |id: &ActivityId| !deciders[*id].is_empty();
        for event in events.filter(|event| !decides(event)) {
            let guard = std::mem::take(&mut guards[event]);
            net.activities[event].parent.filter(decides).into_iter().for_each(|parent| guards[parent].extend(&guard));
        }
        self.table("decisions", "The data that each decision depends on. A line replaces what is drawn or assumed.");
        self.accesses(&guards, &GUARDS);
        self.table(
            "reads",
            "What each activity reads. A line replaces what is drawn or assumed, and may name new data.",
        );
        self.accesses(&reads, &READS);
        self.table("writes", "What each activity writes, likewise.");
        self.accesses(&writes, &[]);
        self.table("messages", "Where a send goes: to a receive, or to a subject, which may be a new one.");
        for (id, notes) in self.noted(&MESSAGES).entries().filter(|(_, notes)| !notes.is_empty()) {
            let activity = &net.activities[id];
            notes.iter().for_each(|note| self.note(note));
            self.entry(
                false,
                &key(&self.activities, &activity.element),
                "\"outside\"",
                &activity.element,
                activity.kind,
            );
        }
    }

    /// The notes with `codes` by activity. One that fits none is written at once.
    fn noted(&mut self, codes: &[&str]) -> Table<ActivityId, Vec<&'a Note>> {
        let (placed, others) = noted(self.net, codes);
        others.into_iter().for_each(|note| self.note(note));
        placed
    }

    fn accesses(&mut self, data: &Table<ActivityId, BTreeSet<ColourId>>, codes: &[&str]) {
        let (net, noted) = (self.net, self.noted(codes));
        let mut seen = FxHashSet::default();
        for (id, activity) in net.activities.entries() {
            noted[id].iter().for_each(|note| self.note(note));
            let correctable = !INCIDENTAL.contains(&activity.kind);
            if correctable && !(data[id].is_empty() && noted[id].is_empty()) && seen.insert(&activity.element.id) {
                let names: BTreeSet<_> = data[id].iter().map(|&c| key(&self.data, &net.colours[c].element)).collect();
                let list = format!("[{}]", Vec::from_iter(names).join(", "));
                self.entry(false, &key(&self.activities, &activity.element), &list, &activity.element, activity.kind);
            }
        }
    }
}
