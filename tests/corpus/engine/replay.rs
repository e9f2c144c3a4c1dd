//! Whether a net, as `convert` writes it, can do what an engine did. It shares no code with ifcert.

use quick_xml::events::Event;
use std::collections::{HashMap, HashSet};

#[derive(Default)]
struct Mode {
    /// The element that it completes, if it does.
    completes: Option<String>,
    takes: Vec<usize>,
    gives: Vec<usize>,
}

#[derive(Default)]
pub struct Net {
    modes: Vec<Mode>,
    initial: Vec<u8>,
}

impl Net {
    /// Each place of a process has one colour, so a place is a number of tokens.
    pub fn parse(pnml: &str) -> Self {
        let (mut net, mut reader) = (Self::default(), quick_xml::Reader::from_str(pnml));
        let mut places: HashMap<String, usize> = HashMap::new();
        let (mut transition, mut first_mode, mut place, mut side) = (None, 0, 0, String::new());
        loop {
            let tag = match reader.read_event().unwrap() {
                Event::Start(tag) | Event::Empty(tag) => tag,
                Event::End(tag) if tag.name().as_ref() == "transition" => {
                    transition = None;
                    continue;
                }
                Event::Eof => return net,
                _ => continue,
            };
            let get = |name: &str| tag.try_get_attribute(name).unwrap().map(|found| found.value.to_string());
            match tag.name().as_ref() {
                "transition" => (transition, first_mode) = (get("id"), net.modes.len()),
                "inputoutputoption" => net.modes.push(Mode { completes: transition.clone(), ..Mode::default() }),
                name @ ("placemarking" | "sourceplace" | "targetplace") => {
                    let next = places.len();
                    (place, side) = (*places.entry(get("id").unwrap()).or_insert(next), name.to_owned());
                    net.initial.resize(places.len(), 0);
                }
                "tokenLabels" => side.clear(),
                "token" => match (side.as_str(), net.modes.last_mut()) {
                    ("placemarking", _) => net.initial[place] += 1,
                    ("sourceplace", Some(mode)) => mode.takes.push(place),
                    ("targetplace", Some(mode)) => mode.gives.push(place),
                    _ => {}
                },
                "toolspecific" if transition.is_some() && get("tool").as_deref() == Some("ifcert") => {
                    let completes = get("silent").is_none() && get("phase").is_none_or(|phase| phase == "finish");
                    let element = get("activity").or(transition.clone()).filter(|_| completes);
                    net.modes[first_mode..].iter_mut().for_each(|mode| mode.completes = element.clone());
                }
                _ => {}
            }
        }
    }

    /// How many of `steps` some run of the net can follow, in which no other element that `is_traced` completes.
    /// `None` if the search is too large.
    pub fn follows(&self, steps: &[&str], is_traced: impl Fn(&str) -> bool) -> Option<usize> {
        let shown: Vec<Option<&str>> =
            self.modes.iter().map(|mode| mode.completes.as_deref().filter(|&element| is_traced(element))).collect();
        let all = |_: &[u8], step: &str| (0..shown.len()).filter(|&at| shown[at].is_none_or(|s| s == step)).collect();
        // Most runs are found by firing only what the next step needs. That search alone refutes nothing.
        let found = self.search(steps, &shown, |marking, step| self.needed(marking, step, &shown));
        found.filter(|&done| done == steps.len()).or_else(|| self.search(steps, &shown, all))
    }

    /// The modes of `step`, and the unseen modes that can give them a token that they lack.
    fn needed(&self, marking: &[u8], step: &str, shown: &[Option<&str>]) -> Vec<usize> {
        let mut needed: Vec<usize> = (0..shown.len()).filter(|&at| shown[at] == Some(step)).collect();
        let (mut asked, mut next) = (HashSet::new(), 0);
        while let Some(&at) = needed.get(next) {
            if let Some(place) = self.modes[at].lacks(marking).filter(|&place| asked.insert(place)) {
                needed.extend((0..shown.len()).filter(|&at| shown[at].is_none() && self.modes[at].adds_to(place)));
            }
            next += 1;
        }
        needed
    }

    fn search(
        &self,
        steps: &[&str],
        shown: &[Option<&str>],
        tried: impl Fn(&[u8], &str) -> Vec<usize>,
    ) -> Option<usize> {
        let mut open = vec![(0, self.initial.clone())];
        let mut seen: HashSet<_> = open.iter().cloned().collect();
        let mut furthest = 0;
        while let Some((done, marking)) = open.pop() {
            furthest = furthest.max(done);
            if done == steps.len() || seen.len() > 20_000 {
                return (done == steps.len()).then_some(done);
            }
            let mut modes = tried(&marking, steps[done]);
            // The step that is asked for goes on the stack last, and so is tried first.
            modes.sort_by_key(|&at| shown[at].is_some());
            let fire = |at: usize| Some((done + usize::from(shown[at].is_some()), self.modes[at].fire(&marking)?));
            open.extend(modes.into_iter().filter_map(fire).filter(|state| seen.insert(state.clone())));
        }
        Some(furthest)
    }
}

impl Mode {
    /// A place with too few tokens. The writer puts the tokens of one place next to each other.
    fn lacks(&self, marking: &[u8]) -> Option<usize> {
        let lacking = self.takes.chunk_by(usize::eq).filter(|tokens| tokens.len() > usize::from(marking[tokens[0]]));
        lacking.min_by_key(|tokens| tokens.len()).map(|tokens| tokens[0])
    }

    fn adds_to(&self, place: usize) -> bool {
        let count = |arcs: &[usize]| arcs.iter().filter(|&&other| other == place).count();
        count(&self.gives) > count(&self.takes)
    }

    fn fire(&self, marking: &[u8]) -> Option<Vec<u8>> {
        if self.lacks(marking).is_some() {
            return None;
        }
        let mut next = marking.to_vec();
        self.takes.iter().for_each(|&place| next[place] -= 1);
        for &place in &self.gives {
            next[place] = next[place].checked_add(1)?;
        }
        Some(next)
    }
}
