//! The readers of nets, on small files of our own.

mod faults;
mod round_trip;
mod tools;

use super::source::Source;
use super::{Correction, Corrections, compile};
use crate::budget::Budget;
use crate::error::{Origin, Result};
use crate::names::Pattern;
use crate::net::drawing::Figure;
use crate::net::{Bag, Classification, ColourId, Net, PlaceId};

const AUCTION: &str = include_str!("../../../tests/cases/auction-two-bidders.pnml");

fn read_all(files: &[&[u8]], corrections: &Corrections) -> Result<Net> {
    compile(&files.iter().map(|&bytes| Source::new("f", bytes)).collect::<Result<Vec<_>>>()?, corrections)
}

fn read(text: &str) -> Net {
    read_all(&[text.as_bytes()], &Corrections::default()).unwrap()
}

fn pnml(kind: &str, body: &str) -> String {
    format!("<pnml>\n<net id='n' type='{kind}'>\n{body}\n</net>\n</pnml>")
}

fn ptnet(body: &str) -> String {
    pnml("http://www.pnml.org/version-2009/grammar/ptnet", body)
}

fn marked(id: &str, tokens: &str) -> String {
    format!("<place id='{id}'><initialMarking><text>{tokens}</text></initialMarking></place>")
}

/// Plain arcs along a path of ids.
fn path(ids: &str) -> String {
    let ids: Vec<_> = ids.split(' ').collect();
    ids.windows(2).map(|ends| format!("<arc source='{}' target='{}'/>", ends[0], ends[1])).collect()
}

fn states(net: &Net) -> u64 {
    crate::explicit::count(net, Classification::Static, &Budget::default()).unwrap().states
}

fn codes(net: &Net) -> Vec<&str> {
    net.notes.iter().map(|note| note.code).collect()
}

fn tokens(net: &Net, bag: &Bag) -> String {
    let word = |&(cell, count): &(_, u32)| {
        let colour = Some(net.cells[cell].colour).filter(|&colour| colour != crate::net::BLACK);
        let colour = colour.map(|colour| format!(":{}", net.colours[colour].element.id)).unwrap_or_default();
        let count = if count == 1 { String::new() } else { format!("*{count}") };
        format!("{}{colour}{count}", net.place_of(cell).element.id)
    };
    let mut words: Vec<_> = bag.iter().map(word).collect();
    words.sort();
    words.join(" ")
}

/// All that `check` reads of a net: a line for each initial marking, labelled colour and mode.
fn outline(net: &Net) -> Vec<String> {
    let data = |list: &[ColourId]| {
        let mut ids: Vec<_> = list.iter().map(|&colour| net.colours[colour].element.id.as_str()).collect();
        ids.sort_unstable();
        ids.join(" ")
    };
    let mut lines: Vec<_> = net.initial.iter().map(|marking| tokens(net, marking)).collect();
    lines.extend(net.colours.iter().filter_map(|colour| Some(format!("{} is {:?}", colour.element.id, colour.label?))));
    for &id in net.activities.iter().flat_map(|activity| &activity.modes) {
        let (mode, transition) = (&net.modes[id], net.transition_of(id));
        let subject = transition.subject.map(|subject| net.subjects[subject].element.id.clone());
        let parts = [
            ("->", tokens(net, &mode.gives)),
            ("unless", tokens(net, &mode.inhibitors)),
            ("resets", tokens(net, &mode.resets.iter().map(|&cell| (cell, 1)).collect())),
            ("reads", data(&mode.reads)),
            ("writes", data(&mode.writes)),
            ("if", data(&transition.guard)),
            ("by", subject.unwrap_or_default()),
            ("cleared", net.clearance(transition).map(|level| format!("{level:?}")).unwrap_or_default()),
            ("is", transition.label.map(|label| format!("{label:?}")).unwrap_or_default()),
        ];
        let said: String =
            parts.iter().filter(|part| !part.1.is_empty()).map(|(word, what)| format!(" {word} {what}")).collect();
        lines.push(format!("{}: {}{said}", net.activities[transition.activity].element.id, tokens(net, &mode.takes)));
    }
    lines
}

#[test]
fn the_thesis_dialect_is_read() {
    let net = read(include_str!("../../../tests/cases/cond-default-branch.pnml"));
    let expected = [
        "a",
        "h is High",
        "l is Low",
        "yes: a -> b if h by mid",
        "otherwise: a -> c by mid",
        "l: c -> d by lo cleared Low",
    ];
    assert_eq!(outline(&net), expected);
    assert_eq!(net.activities.iter().map(|activity| activity.element.origin.line).collect::<Vec<_>>(), [4, 19, 33]);
    assert_eq!(codes(&net), [""; 0]);
    let misspelt = AUCTION.replacen(
        "<inputoutputoption>",
        "<guard id='Higher'><token tokenid='Typo'/></guard><inputoutputoption>",
        1,
    );
    assert_eq!(codes(&read(&misspelt)), ["guard-colour-unused"]);
}

#[test]
fn a_file_as_people_save_it_gives_the_clean_net() {
    let clean = AUCTION.replace("Bidder", "Bietérin");
    let utf16 = |text: &str, order: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(order).collect::<Vec<_>>();
    let declared = |encoding| clean.replace("UTF-8", encoding);
    let prefixed = regex::Regex::new(r"<(/?)(\w)").unwrap().replace_all(&clean, "<${1}p:$2");
    let mut packed = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    std::io::Write::write_all(&mut packed, clean.as_bytes()).unwrap();
    let variants = [
        declared("ISO-8859-1").chars().map(|c| c as u8).collect(),
        utf16(&format!("\u{feff}{}", declared("UTF-16")), u16::to_le_bytes),
        utf16(&format!("\u{feff}{clean}"), u16::to_be_bytes),
        utf16(&declared("UTF-16LE"), u16::to_le_bytes),
        format!("\u{feff}{}", clean.replace('\n', "\r\n")).into_bytes(),
        format!("\n\n{clean}").into_bytes(),
        prefixed.replace("<p:pnml", "<p:pnml xmlns:p='urn:x'").into_bytes(),
        clean
            .replace("seclevel", "secllevel")
            .replace("</text>", " \n</text>")
            .replace("neutral", "unlabeled")
            .into_bytes(),
        clean
            .replace(">Low<", ">LOW<")
            .replace("\"High\"", "\"high\"")
            .replace("read,write", "Read, Write")
            .into_bytes(),
        packed.finish().unwrap(),
    ];
    for (number, bytes) in variants.iter().enumerate() {
        let net = read_all(&[bytes], &Corrections::default()).unwrap_or_else(|e| panic!("variant {number}: {e}"));
        assert_eq!(outline(&net), outline(&read(&clean)), "variant {number}");
    }
}

#[test]
fn pages_references_weights_and_special_arcs_keep_their_meaning() {
    let net = read(&ptnet(&format!(
        "<page id='one'>{}<transition id='t'/><page id='two'><place id='q'/><place id='r'/>
         <referencePlace id='far' ref='near'/><referencePlace id='near' ref='p'/><referenceTransition id='u' ref='t'/>
         <arc source='far' target='u'><inscription><text> 2 </text></inscription></arc>{}
         <arc source='q' target='t'><type value='inhibitor'/><inscription><text>3</text></inscription></arc>
         <arc source='r' target='t'><arctype><text>reset</text></arctype></arc>
         <arc source='p' target='t'><type value='test'/><inscription><text>5</text></inscription></arc></page></page>",
        marked("p", "7"),
        path("t q").repeat(2)
    )));
    assert_eq!(outline(&net), ["p*7", "t: p*5 -> p*3 q*2 unless q*3 resets r"]);
}

#[test]
fn tapaal_s_inhibitor_arcs_inhibit() {
    let arc = "<arc source='q' target='t' type='tapnInhibitor'><inscription><value>2</value></inscription></arc>";
    let net = read(&ptnet(&format!("{}<place id='q'/><transition id='t'/>{}{arc}", marked("p", "1"), path("p t"))));
    assert_eq!(outline(&net), ["p", "t: p unless q*2"]);
}

#[test]
fn units_come_depth_first_and_coordinates_make_a_drawing() {
    let at = |x| format!("<graphics><position x='{x}' y='50'/><dimension x='20' y='20'/></graphics>");
    let net = read(&ptnet(&format!(
        "<place id='a'>{}</place><place id='b'>{}</place><transition id='t'>{}</transition>{}
         <toolspecific tool='nupn'><structure root='u0'><unit id='u2'><places>a</places></unit>
         <unit id='u1'><places>b lost</places><subunits>u0</subunits></unit>
         <unit id='u0'><places/><subunits>u1 u2</subunits></unit></structure></toolspecific>",
        at(10),
        at(210),
        at(110),
        path("a t")
    )));
    assert_eq!(net.units, [[PlaceId(1)], [PlaceId(0)]]);
    let sheet = &net.drawing.sheets[0];
    assert_eq!((&sheet.shapes[0].figure, sheet.shapes[0].area), (&Figure::Place, [0.0, 40.0, 20.0, 20.0]));
    assert_eq!(sheet.edges[0].points, [[20.0, 50.0], [100.0, 50.0]]);
}

#[test]
fn corrections_replace_accesses_and_may_declare_data() {
    let line = |key: &str, values: &[&str]| {
        let pattern = |text: &&str| Pattern::new(text, Origin::default());
        vec![Correction { key: pattern(&key), values: values.iter().map(pattern).collect() }]
    };
    let corrected = |corrections| read_all(&[b"tr a p -> q tr b q -> pl p (1)"], &corrections);
    let (reads, writes, decisions) = (line("*", &["x"]), line("a", &["y"]), line("b", &["y"]));
    assert_eq!(
        outline(&corrected(Corrections { reads, writes, decisions, ..Default::default() }).unwrap()),
        ["p x:x y:y", "a: p x:x y:y -> q x:x y:y reads x writes y", "b: q x:x -> x:x reads x if y"]
    );
    let refused = |corrections| corrected(corrections).unwrap_err().cause;
    assert!(refused(Corrections { reads: line("bb", &[]), ..Default::default() }).contains("the nearest is 'b'"));
    assert!(
        refused(Corrections { decisions: line("b", &["z"]), ..Default::default() }).contains("no datum is called 'z'")
    );
    assert!(refused(Corrections { messages: line("a", &["b"]), ..Default::default() }).contains("[messages]"));
    let cleared = Corrections { reads: line("*", &[]), writes: line("*", &[]), ..Default::default() };
    let lines = outline(&read_all(&[AUCTION.as_bytes()], &cleared).unwrap()).join("\n");
    assert!(!lines.contains("reads") && lines.contains("writes Ticket") && !lines.contains("writes H"), "{lines}");
}
