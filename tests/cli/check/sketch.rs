//! Small nets for tests, written a line a transition.

use std::collections::BTreeSet;
use std::fmt::Write;

/// `initial` lists tokens. A transition is `id [subject] [?guard]: inputs -> outputs`. A token is
/// `place` or `place.colour`; an input `place.colour:read` or `:write` is accessed, and one that
/// starts with `=` is given back.
pub fn pnml(initial: &str, transitions: &[&str]) -> String {
    let mut xml = String::from("<pnml><net id=\"n\" type=\"de.unifreiburg.iig.ifnet\">\n");
    let (mut places, mut subjects, mut arcs) = (BTreeSet::new(), BTreeSet::new(), BTreeSet::new());
    for line in transitions {
        let (head, body) = line.split_once(": ").unwrap();
        let (inputs, outputs) = body.split_once("->").unwrap();
        let mut words = head.split(' ');
        let id = words.next().unwrap();
        write!(xml, "<transition id=\"{id}\"><toolspecific tool=\"ifnet\">").unwrap();
        for word in words {
            match word.strip_prefix('?') {
                Some(colour) => write!(xml, "<guard id=\"g_{id}\"><token tokenid=\"{colour}\"/></guard>").unwrap(),
                None => {
                    subjects.insert(word);
                    write!(xml, "<subject><text>{word}</text></subject>").unwrap();
                }
            }
        }
        xml += "<inputoutputoption><input>";
        for token in inputs.split_whitespace() {
            let place = add_token(&mut xml, "sourceplace", token.trim_start_matches('='));
            places.insert(place);
            arcs.insert((place, id));
        }
        xml += "</input><output>";
        let returned = inputs.split_whitespace().filter_map(|token| token.strip_prefix('=')?.split(':').next());
        for token in outputs.split_whitespace().chain(returned) {
            let place = add_token(&mut xml, "targetplace", token);
            places.insert(place);
            arcs.insert((id, place));
        }
        xml += "</output></inputoutputoption></toolspecific></transition>\n";
    }
    for (number, (from, to)) in arcs.iter().enumerate() {
        writeln!(xml, "<arc id=\"arc{number}\" source=\"{from}\" target=\"{to}\"/>").unwrap();
    }
    xml += "<toolspecific tool=\"ifnet\"><initialMarking>";
    places.extend(initial.split_whitespace().map(|token| add_token(&mut xml, "placemarking", token)));
    xml += "</initialMarking><subjectIds>";
    subjects.iter().for_each(|subject| write!(xml, "<subject id=\"{subject}\"/>").unwrap());
    xml += "</subjectIds></toolspecific>\n";
    places.iter().for_each(|place| writeln!(xml, "<place id=\"{place}\"/>").unwrap());
    xml + "</net></pnml>\n"
}

/// Gives the token's place.
fn add_token<'a>(xml: &mut String, tag: &str, token: &'a str) -> &'a str {
    let (cell, access) =
        token.split_once(':').map_or((token, String::new()), |(c, a)| (c, format!(" accessmode=\"{a}\"")));
    let (place, colour) = cell.split_once('.').unwrap_or((cell, "BLACK"));
    write!(xml, "<{tag} id=\"{place}\"><token tokenid=\"{colour}\"{access}/></{tag}>").unwrap();
    place
}
