//! Bad input ends in an error that has the line and the cause.

use super::*;

#[track_caller]
fn refused(text: impl AsRef<[u8]>, line: u32, cause: &str) {
    let error = read_all(&[text.as_ref()], &Corrections::default()).map(drop).expect_err(cause);
    assert!(error.cause.contains(cause) && error.origin.line == line, "expected {line}: {cause}, but got {error}");
}

#[test]
fn faulty_xml_is_refused() {
    refused("<pnml>\n<net id='n'>\n</pnml>", 2, "<net id=\"n\"> is not closed before the </pnml> of line 3");
    refused("<pnml>\n <page>\n  <page>\n </page>\n</pnml>", 3, "<page> is not closed");
    refused("<pnml>\n<net>\n</nett></pnml>", 3, "</nett> closes nothing; <net> of line 2 is open");
    refused("<pnml>\n<net>\n<place/>\n", 3, "<net> of line 2 is never closed");
    refused("<pnml>\n<net a='1' a='2'/></pnml>", 2, "malformed XML");
    refused("<pnml/>\n\ntrailing", 3, "text outside");
    refused(b"<pnml>\n\xe9</pnml>", 2, "not UTF-8");
    refused("<?xml version='1.0' encoding='klingon'?><pnml/>", 1, "'klingon' is unknown");
    refused("<a>".repeat(crate::limits::NESTING + 1), 1, "nested deeper");
    refused(b"\x1f\x8b\x08\0\0\0", 0, "cannot be unpacked");
}

#[test]
fn entities_never_expand() {
    let declared = "<!DOCTYPE pnml [<!ENTITY a 'aa'><!ENTITY b '&a;&a;'><!ENTITY f SYSTEM 'Cargo.toml'>]>";
    refused(format!("{declared}\n<pnml>&b;</pnml>"), 2, "&b; is never expanded");
    refused(format!("{declared}\n<pnml>&f;</pnml>"), 2, "&f; is never expanded");
    refused(format!("{declared}\n<pnml id='&b;'/>"), 2, "malformed XML");
    assert_eq!(outline(&read(&format!("{declared}{}", ptnet(&marked("a&amp;&#98;", "&#49;"))))), ["a&b"]);
}

#[test]
fn faulty_nets_are_refused() {
    let nodes = "<place id='pay'/><place id='q'/><transition id='t'/>\n";
    for (body, cause) in [
        (
            "<arc source='pat' target='t'/>",
            "source dangles: no place or transition is called 'pat'; the nearest is 'pay'",
        ),
        ("<arc source='pay' target='q'/>", "joins two places"),
        ("<transition id='q'/>", "the id 'q' is repeated; it is first used in line 3"),
        ("<place/>", "lacks the attribute 'id'"),
        ("<arc source='q' target='t'><type value='transport'/></arc>", "'transport' is unknown"),
        ("<place id='r'><hlinitialMarking/></place>", "<hlinitialMarking> in <place> is not understood"),
        ("<place id='r' initialMarking='1'/>", "the attribute 'initialMarking'"),
        ("<inhibitorArc source='q' target='t'/>", "<inhibitorArc>"),
        ("<referencePlace id='a' ref='b'/><referencePlace id='b' ref='a'/>", "circle"),
        ("<referencePlace id='a' ref='t'/>", "other kind"),
        (&marked("r", "-1"), "not negative"),
        (&marked("r", "1000000001"), "above the limit"),
        (&marked("r", "99999999999999999999999"), "above the limit"),
        ("<place id='r'><initialMarking>2</initialMarking><capacity>1</capacity></place>", "above its capacity"),
    ] {
        refused(ptnet(&format!("{nodes}{body}")), 4, cause);
    }
    refused(pnml("urn:other", ""), 2, "the net type 'urn:other' is unknown");
    refused(pnml("http://www.pnml.org/version-2009/grammar/symmetricnet", "<place id='p'/>"), 3, "no <type>");
    refused(ptnet("</net><net type='ptnet'>"), 3, "second <net>");
}

#[test]
fn faulty_labels_and_modes_are_refused() {
    for (from, to, cause) in [
        (">Low<", ">Medium<", "the label 'Medium' is unknown"),
        (">AuctionHost<", ">AuctionHots<", "not declared"),
        (
            "<sourceplace id=\"place_0\"",
            "<sourceplace id=\"place_1\"",
            "takes from 'place_1', but its transition has no arc",
        ),
        ("accessmode=\"read\"", "accessmode=\"peek\"", "'peek' is unknown"),
        ("accessmode=", "acessmode=", "the nearest is 'accessmode'"),
        ("tokenid=\"BLACK\"", "tokenid=\"BLACK\" seclevel=\"High\"", "control colour"),
        ("clearance=\"Low\"", "clearance=\"Downgrade\"", "'Downgrade' is unknown"),
        (
            "<subjectIds>",
            "<tokenLabels><token tokenid='x' seclevel='Low'/><token tokenid='x' seclevel='High'/></tokenLabels><subjectIds>",
            "different label",
        ),
    ] {
        let line = crate::formats::source::line_at(AUCTION, AUCTION.find(from).expect(from));
        refused(AUCTION.replacen(from, to, 1), line, cause);
    }
}

#[test]
fn a_label_in_a_form_that_the_dialect_lacks_is_not_lost() {
    let section = |body| format!("<toolspecific tool='ifnet'>{body}</toolspecific>");
    let transition = |body| format!("<transition id='t'>{}</transition>", section(body));
    for (body, cause) in [
        (transition("<seclevel><txt>High</txt></seclevel>"), "<txt>"),
        (transition("<seclevel><text>Low</text><text>High</text></seclevel>"), "<text> is repeated"),
        (transition("<seclevel level='High'/>"), "'level'"),
        (transition("<subject id='Bob'/>"), "'id'"),
        (transition("<guard>x</guard>"), "the text in <guard>"),
        (transition("<guard tokenid='x'/>"), "'tokenid'"),
        (transition("High"), "the text in <toolspecific>"),
        ("<transition id='t' seclevel='High'/>".to_owned(), "'seclevel'"),
        (section("<subjectIds><subject id='Bob'><clearance>Low</clearance></subject></subjectIds>"), "<clearance>"),
        (section("<tokenLabels><token tokenid='x'>High</token></tokenLabels>"), "the text in <token>"),
        (format!("<place id='p'>{}</place><place id='q'>{}</place>", section(""), section("<token/>")), "<token>"),
        (
            format!(
                "<transition id='t'/><referenceTransition id='r' ref='t'>{}</referenceTransition>",
                section("<seclevel/>")
            ),
            "<seclevel>",
        ),
        ("</net><place id='p'/><net>".to_owned(), "outside a <net>"),
    ] {
        refused(pnml("de.unifreiburg.iig.ifnet", &body), 3, cause);
    }
}

#[test]
fn faulty_text_nets_are_refused() {
    refused("PLACE p;\nMARKING q: 1;", 2, "no place is called 'q'");
    refused("PLACE p, p;", 1, "repeated");
    refused("PLACE p;\nMARKING;\nTRANSITION t MEDIUM CONSUME;", 3, "CONSUME is expected, but there is 'MEDIUM'");
    refused("PLACE p;\nMARKING;\nTRANSITION t CONSUME p\n\n", 3, "the file ends");
    refused("SORT s = [1,2];", 1, "high-level");
    refused("tr t p -> q\ntr u p!1 ->", 2, "stopwatch");
    refused("tr t p -> q?1", 1, "there is '?1'");
    refused("pl p (2G)", 1, "above the limit");
    refused("pl p (1G) pl p (1)", 1, "add up to more");
    refused("tr a p -> tr b p -> pr a > b pr b > a", 1, "circle");
    refused("PLACE p; MARKING;\n/* TRANSITION t CONSUME; PRODUCE;", 2, "this comment is never closed");
    refused("PLACE p,\n/*q; MARKING;", 2, "this comment is never closed");
    refused("tr {open", 1, "never closed");
}

#[test]
fn a_file_of_the_wrong_kind_is_told_what_it_is() {
    for (text, kind) in [
        ("", "an empty file"),
        ("<log xes.version='1.0'/>", "an XES event log"),
        ("<labeling/>", "of SEPIA"),
        ("# policy\n[subjects]\nA = 'Low'", "a policy"),
        ("{\"format\": 1}", "a certificate"),
        ("case,activity\n1,a", "a table"),
        ("MACHINE m\nEND", "Event-B"),
        ("PK\x03\x04", "a zip archive"),
    ] {
        refused(text, 0, kind);
    }
}

#[test]
fn no_damage_makes_a_reader_panic() {
    let samples = [
        include_str!("../../../tests/cases/cond-default-branch.pnml"),
        "PLACE SAFE 1: p, q; MARKING p: 1; { c } TRANSITION t HIGH CONSUME p: 1; PRODUCE q; FORMULA é",
        "net n # c\ntr t : {é} ]1,w[ p*2 q?1 r?-4K -> s pl p (1) t -> u pr t > u lb p x",
    ];
    let mut rng = fastrand::Rng::with_seed(1);
    let mut refusals = 0;
    for sample in samples.iter().cycle().take(1500) {
        let mut text: Vec<char> = sample.chars().collect();
        for _ in 0..rng.usize(1..4) {
            let (at, from) = (rng.usize(..text.len()), rng.usize(..text.len()));
            let piece: Vec<_> = text[from..].iter().copied().take(rng.usize(..12)).collect();
            text.splice(at..text.len().min(at + rng.usize(..12)), piece);
        }
        refusals += usize::from(read_all(&[String::from_iter(text).as_bytes()], &Corrections::default()).is_err());
    }
    assert!((500..1500).contains(&refusals), "{refusals}");
}
