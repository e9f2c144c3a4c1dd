//! A labelled net as PNML in the thesis's dialect. What the dialect cannot say goes into sections
//! of our own, which `extension` reads: see there.
//!
//! Labels are written as they stand, so nothing that they were inherited from is.

use super::extension::{NOTE_KINDS, PHASES, PLACE_KINDS, word_for};
use crate::names;
use crate::net::{Activity, BLACK, CellId, ColourId, Element, Level, Mode, ModeId, Net, PlaceId, SubjectId, Table};
use quick_xml::events::attributes::Attribute;
use quick_xml::events::{BytesDecl, BytesStart, BytesText, Event};
use quick_xml::name::QName;
use rustc_hash::FxHashMap;
use std::collections::{BTreeMap, BTreeSet};
use std::io::{Result, Write};

/// The dialect repeats a token; beyond this many, our attribute `count` takes over.
const MOST_REPEATED: u32 = 10_000;

pub(crate) fn write(net: &Net, out: &mut dyn Write) -> Result<()> {
    let mut nodes = Keys::default();
    // An activity's modes keep their numbers if each stretch from one transition is one element.
    let mut transitions = Vec::new();
    for activity in net.activities.iter() {
        let first = transitions.len();
        for modes in activity.modes.chunk_by(|&a, &b| net.modes[a].transition == net.modes[b].transition) {
            transitions.push(Stretch { key: nodes.fresh(&activity.element.id), activity, modes, first });
        }
    }
    let (mut colours, mut subjects) = (Keys::default(), Keys::default());
    let mut writer = Writer {
        xml: quick_xml::Writer::new_with_indent(out, ' ', 2),
        net,
        places: &net.places.map(|place| nodes.fresh(&place.element.id)),
        colours: &net.colours.entries().map(|(id, colour)| colours.fresh(&colour_name(id, &colour.element))).collect(),
        subjects: &net.subjects.map(|subject| subjects.fresh(&subject.element.id)),
        boxes: boxes(net),
    };
    writer.xml.write_event(Event::Decl(BytesDecl::new("1.0", Some("UTF-8"), None)))?;
    writer.element("pnml", &[], |w| {
        w.element("net", &[("id", &nodes.fresh("ifnet")), ("type", "de.unifreiburg.iig.ifnet")], |w| {
            w.annotation("name", &net.name)?;
            transitions.iter().try_for_each(|stretch| w.transition(stretch, &transitions[stretch.first].key))?;
            net.places.ids().try_for_each(|place| w.place(place))?;
            w.arcs(&transitions, &mut nodes)?;
            w.element("toolspecific", &[("tool", "ifnet")], Writer::labelling)?;
            w.extension()
        })
    })?;
    writeln!(writer.xml.get_mut())
}

/// Modes of one transition that follow each other in their activity.
struct Stretch<'a> {
    key: String,
    activity: &'a Activity,
    modes: &'a [ModeId],
    /// The position of the activity's first stretch.
    first: usize,
}

/// Makes ids unique. It counts how often each was asked for.
#[derive(Default)]
struct Keys(FxHashMap<String, usize>);

impl Keys {
    fn fresh(&mut self, id: &str) -> String {
        // Two ids are one if they are written alike.
        let written =
            |c: char| Some(names::in_xml(c)).filter(|text| !text.starts_with('&')).unwrap_or_else(|| c.into());
        let mut key = names::spelt(&names::collapse(id), written).into_owned();
        loop {
            let uses = self.0.entry(key.clone()).or_insert(usize::from(key.is_empty()));
            *uses += 1;
            if *uses == 1 {
                return key;
            }
            key = format!("{key}_{uses}");
        }
    }
}

/// A datum that is called "black" must not be read back as the control colour.
fn colour_name(id: ColourId, element: &Element) -> String {
    let mistakable = id != BLACK && element.id.trim().eq_ignore_ascii_case("black");
    format!("{}{}", element.id, if mistakable { "_data" } else { "" })
}

/// The nodes' boxes by id, if the net is drawn as a net, on one sheet.
fn boxes(net: &Net) -> FxHashMap<&str, [f64; 4]> {
    match &net.drawing.sheets[..] {
        [sheet] if !net.process => sheet.shapes.iter().map(|shape| (shape.id.as_str(), shape.area)).collect(),
        _ => FxHashMap::default(),
    }
}

fn level(level: Option<Level>) -> &'static str {
    match level {
        Some(Level::High) => "High",
        Some(Level::Low) => "Low",
        None => "",
    }
}

fn flag(set: bool) -> &'static str {
    if set { "true" } else { "" }
}

fn access(mode: &Mode, colour: ColourId) -> &'static str {
    match (mode.reads.contains(&colour), mode.writes.contains(&colour)) {
        (true, true) => "read,write",
        (true, false) => "read",
        (false, true) => "write",
        (false, false) => "",
    }
}

/// The element's id, unless `key` says it already.
fn own_id<'a>(element: &'a Element, key: &str) -> &'a str {
    if element.id == key { "" } else { &element.id }
}

/// Those with an empty value are left out.
type Attributes<'a> = [(&'a str, &'a str)];

fn tag<'a>(name: &'a str, attributes: &Attributes) -> BytesStart<'a> {
    let attribute = |&(key, value): &(_, &str)| Attribute { key: QName(key), value: escaped(value).into() };
    BytesStart::new(name).with_attributes(attributes.iter().filter(|(_, value)| !value.is_empty()).map(attribute))
}

fn escaped(text: &str) -> String {
    names::spelt(&quick_xml::escape::escape(text), names::in_xml).into_owned()
}

const OURS: [(&str, &str); 2] = [("tool", "ifcert"), ("version", "1")];

struct Writer<'a> {
    xml: quick_xml::Writer<&'a mut dyn Write>,
    net: &'a Net,
    places: &'a Table<PlaceId, String>,
    colours: &'a Table<ColourId, String>,
    subjects: &'a Table<SubjectId, String>,
    boxes: FxHashMap<&'a str, [f64; 4]>,
}

impl Writer<'_> {
    fn element(
        &mut self,
        name: &str,
        attributes: &Attributes,
        body: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<()> {
        let start = tag(name, attributes);
        self.xml.write_event(Event::Start(start.borrow()))?;
        body(self)?;
        self.xml.write_event(Event::End(start.to_end()))
    }

    fn empty(&mut self, name: &str, attributes: &Attributes) -> Result<()> {
        self.xml.write_event(Event::Empty(tag(name, attributes)))
    }

    fn text(&mut self, name: &str, attributes: &Attributes, text: &str) -> Result<()> {
        self.element(name, attributes, |w| w.xml.write_event(Event::Text(BytesText::from_escaped(escaped(text)))))
    }

    fn annotation(&mut self, name: &str, text: &str) -> Result<()> {
        if text.is_empty() { Ok(()) } else { self.element(name, &[], |w| w.text("text", &[], text)) }
    }

    /// A section of our own, if any attribute has a value.
    fn ours(&mut self, attributes: &Attributes) -> Result<()> {
        if attributes.iter().all(|(_, value)| value.is_empty()) {
            return Ok(());
        }
        self.empty("toolspecific", &[&OURS, attributes].concat())
    }

    fn name_and_graphics(&mut self, element: &Element) -> Result<()> {
        self.annotation("name", &element.name)?;
        let Some(&[x, y, width, height]) = self.boxes.get(element.id.as_str()) else { return Ok(()) };
        self.element("graphics", &[], |w| {
            let points = [("position", x + width / 2.0, y + height / 2.0), ("dimension", width, height)];
            points.iter().try_for_each(|(name, x, y)| w.empty(name, &[("x", &x.to_string()), ("y", &y.to_string())]))
        })
    }

    fn place(&mut self, id: PlaceId) -> Result<()> {
        let (place, key) = (&self.net.places[id], &self.places[id]);
        self.element("place", &[("id", key)], |w| {
            w.name_and_graphics(&place.element)?;
            let failure = flag(w.net.failures.contains(&id));
            w.ours(&[
                ("element", own_id(&place.element, key)),
                ("kind", word_for(&PLACE_KINDS, place.kind)),
                ("failure", failure),
            ])
        })
    }

    fn transition(&mut self, stretch: &Stretch, first: &str) -> Result<()> {
        let Stretch { key, activity, modes, .. } = stretch;
        let (net, colours, subjects) = (self.net, self.colours, self.subjects);
        let transition = net.transition_of(modes[0]);
        self.element("transition", &[("id", key)], |w| {
            w.name_and_graphics(&activity.element)?;
            w.element("toolspecific", &[("tool", "ifnet")], |w| {
                w.annotation("subject", transition.subject.map_or("", |subject| &subjects[subject]))?;
                w.annotation("seclevel", &transition.label.map(|label| format!("{label:?}")).unwrap_or_default())?;
                if !transition.guard.is_empty() {
                    w.element("guard", &[("id", &format!("when_{key}"))], |w| {
                        transition
                            .guard
                            .iter()
                            .try_for_each(|&colour| w.empty("token", &[("tokenid", &colours[colour])]))
                    })?;
                }
                modes.iter().try_for_each(|&mode| w.element("inputoutputoption", &[], |w| w.mode(&net.modes[mode])))
            })?;
            w.ours(&[
                if key == first { ("element", own_id(&activity.element, key)) } else { ("activity", first) },
                ("kind", if activity.kind == "transition" { "" } else { activity.kind }),
                ("phase", word_for(&PHASES, transition.phase)),
                ("event", transition.event.as_deref().unwrap_or_default()),
                ("silent", flag(transition.silent)),
            ])
        })
    }

    fn mode(&mut self, mode: &Mode) -> Result<()> {
        let (net, colours) = (self.net, self.colours);
        self.tokens("input", "sourceplace", &mode.takes, |colour| ("accessmode", access(mode, colour)))?;
        self.tokens("output", "targetplace", &mode.gives, |_| ("", ""))?;
        let has = |tokens, colour| net.colours_in(tokens).any(|c| c == colour);
        let written = mode.writes.iter().filter(|&&colour| !has(&mode.gives, colour));
        let unsaid: BTreeSet<_> = mode.reads.iter().chain(written).filter(|&&c| !has(&mode.takes, c)).collect();
        if unsaid.is_empty() && mode.inhibitors.is_empty() && mode.resets.is_empty() {
            return Ok(());
        }
        self.element("toolspecific", &OURS, |w| {
            for &colour in unsaid {
                w.empty("access", &[("tokenid", &colours[colour]), ("accessmode", access(mode, colour))])?;
            }
            let resets: Vec<_> = mode.resets.iter().map(|&cell| (cell, 1)).collect();
            let lists = [("inhibitors", &mode.inhibitors), ("resets", &resets)];
            lists
                .iter()
                .filter(|list| !list.1.is_empty())
                .try_for_each(|(name, list)| w.tokens(name, "sourceplace", list, |_| ("", "")))
        })
    }

    /// A `list` with one `entry` for each place; `extra` is one more attribute of a token.
    fn tokens(
        &mut self,
        list: &str,
        entry: &str,
        tokens: &[(CellId, u32)],
        extra: impl Fn(ColourId) -> (&'static str, &'static str),
    ) -> Result<()> {
        let (net, places, colours) = (self.net, self.places, self.colours);
        let mut by_place = BTreeMap::<_, Vec<_>>::new();
        for &(cell, count) in tokens {
            by_place.entry(net.cells[cell].place).or_default().push((net.cells[cell].colour, count));
        }
        let token = |w: &mut Self, &(colour, count): &(ColourId, u32)| {
            let (times, count) =
                if (1..=MOST_REPEATED).contains(&count) { (count, String::new()) } else { (1, count.to_string()) };
            (0..times)
                .try_for_each(|_| w.empty("token", &[("tokenid", &colours[colour]), extra(colour), ("count", &count)]))
        };
        self.element(list, &[], |w| {
            by_place.iter().try_for_each(|(&place, held)| {
                w.element(entry, &[("id", &places[place])], |w| held.iter().try_for_each(|held| token(w, held)))
            })
        })
    }

    fn arcs(&mut self, transitions: &[Stretch], keys: &mut Keys) -> Result<()> {
        let (net, places) = (self.net, self.places);
        let mut number = 0..;
        for Stretch { key, modes, .. } in transitions {
            let sides =
                modes.iter().flat_map(|&mode| [(false, &net.modes[mode].takes), (true, &net.modes[mode].gives)]);
            let ends = sides.flat_map(|(given, bag)| bag.iter().map(move |&(cell, _)| (given, net.cells[cell].place)));
            for ((given, place), number) in ends.collect::<BTreeSet<_>>().into_iter().zip(&mut number) {
                let (source, target) = if given { (key, &places[place]) } else { (&places[place], key) };
                self.empty(
                    "arc",
                    &[("id", &keys.fresh(&format!("arc_{number}"))), ("source", source), ("target", target)],
                )?;
            }
        }
        Ok(())
    }

    fn labelling(&mut self) -> Result<()> {
        let (net, colours, subjects) = (self.net, self.colours, self.subjects);
        let label = |colour: ColourId| ("seclevel", level(net.colours[colour].label));
        self.tokens("initialMarking", "placemarking", &net.initial[0], label)?;
        self.element("tokenLabels", &[], |w| {
            net.colours.ids().skip(1).try_for_each(|id| w.empty("token", &[("tokenid", &colours[id]), label(id)]))
        })?;
        self.element("subjectIds", &[], |w| {
            let mut all = net.subjects.entries();
            all.try_for_each(|(id, s)| w.empty("subject", &[("id", &subjects[id]), ("clearance", level(s.clearance))]))
        })
    }

    fn extension(&mut self) -> Result<()> {
        let (net, colours, subjects) = (self.net, self.colours, self.subjects);
        let data = net.colours.entries().map(|(id, colour)| ("colour", &colours[id], &colour.element));
        let parties = net.subjects.entries().map(|(id, subject)| ("subject", &subjects[id], &subject.element));
        let renamed = data.chain(parties).filter(|(_, key, element)| element.id != **key || !element.name.is_empty());
        self.element("toolspecific", &[OURS[0], OURS[1], ("process", flag(net.process))], |w| {
            for (name, key, element) in renamed {
                w.empty(name, &[("id", key), ("element", own_id(element, key)), ("name", &element.name)])?;
            }
            for (name, markings) in [("initialMarking", &net.initial[1..]), ("finalMarking", &net.finals)] {
                markings.iter().try_for_each(|marking| w.tokens(name, "placemarking", marking, |_| ("", "")))?;
            }
            net.notes.iter().try_for_each(|note| {
                w.text("note", &[("kind", word_for(&NOTE_KINDS, note.kind)), ("code", note.code)], &note.text)
            })
        })
    }
}
