//! Replaying a witness on the plain net: its run fires, and its chain is its violation's, tie by
//! tie. One pass over the run does it. Nothing here searches, and nothing comes from an engine.

use super::{Criterion, Leak, Node, Witness};
use crate::net::{CellId, Classification, ColourId, Level, ModeId, Net, PlaceId, Role, State, tokens_in};

/// Checks that `witness` shows `leak`, or says why not. A weak leak is replayed as its strong one.
pub(crate) fn replay(net: &Net, classification: Classification, leak: &Leak, witness: &Witness) -> Result<(), String> {
    let criterion = leak.criterion.strong();
    if matches!(criterion, Criterion::StrongCausal | Criterion::StrongUsage | Criterion::StrongCond) {
        return replay_covert(net, classification, &Leak { criterion, ..*leak }, witness);
    }
    let mut player = Player::start(net, classification, witness)?;
    require(witness.chain.len() == 1 && witness.alternative.is_none(), "a data violation is one firing")?;
    let mode = player.play_to(&witness.run, witness.chain[0])?;
    let labelled = |colours: &[ColourId], colour, level| colours.contains(&colour) && player.has(colour, level);
    let reads_high = |colour| labelled(&net.modes[mode].reads, colour, Level::High);
    let writes_low =
        |colour| labelled(&net.modes[mode].writes, colour, Level::Low) && net.role(mode) != Role::Downgrader;
    let is = |activity, clearance| net.activity_of(mode) == activity && net.clearance_of(mode) == clearance;
    let broken = match (criterion, leak.source, leak.target, leak.via) {
        (Criterion::NoRead, Node::Colour(c), Node::Activity(t), None) => is(t, Some(Level::Low)) && reads_high(c),
        (Criterion::NoWriteHigh, Node::Activity(t), Node::Colour(c), None) => is(t, Some(Level::High)) && writes_low(c),
        (Criterion::NoWriteNeutral, Node::Colour(c), Node::Colour(d), Some(Node::Activity(t))) => {
            is(t, None) && reads_high(c) && writes_low(d)
        }
        _ => false,
    };
    require(broken, "the run's last firing does not break the criterion in this way")
}

/// Checks that `witness` shows a robbing at `place` that reaches an observer through relays, whoever
/// the robber is. Its chain is the robber alone. WeakUsage asks for such other robbers.
pub(crate) fn replay_robbing(
    net: &Net,
    classification: Classification,
    place: PlaceId,
    witness: &Witness,
) -> Result<(), String> {
    let mut player = Player::start(net, classification, witness)?;
    require(witness.chain.len() == 1, "the robber stands alone")?;
    let robber = player.play_to(&witness.run, witness.chain[0])?;
    let hit = player.rob(robber, Some(place), witness)?;
    require_roles(&hit, |mode| net.role(mode))
}

fn replay_covert(net: &Net, classification: Classification, leak: &Leak, witness: &Witness) -> Result<(), String> {
    let (source, guard, place) = match (leak.criterion, leak.source, leak.via) {
        (Criterion::StrongCausal, Node::Activity(h), None) if witness.alternative.is_none() => (h, None, None),
        (Criterion::StrongUsage, Node::Activity(h), Some(Node::Place(p))) if witness.alternative.is_some() => {
            (h, None, Some(p))
        }
        (Criterion::StrongCond, Node::Colour(c), Some(Node::Activity(t))) => (t, Some(c), None),
        _ => return Err("the witness does not have the form of its criterion".to_owned()),
    };
    let role = |mode| if guard.is_some() { conditional_role(net, mode) } else { net.role(mode) };
    let guarded = |mode| guard.is_some_and(|colour| net.transition_of(mode).guard.contains(&colour));

    let mut player = Player::start(net, classification, witness)?;
    let first = player.play_to(&witness.run, witness.chain[0])?;
    let is_source = match guard {
        None => role(first) == Role::Secret,
        Some(colour) => role(first) != Role::Downgrader && guarded(first) && player.has(colour, Level::High),
    };
    require(is_source && net.activity_of(first) == source, "the chain does not start with a firing of the source")?;
    let mut later = player.follow(&witness.run, &witness.chain[1..])?;
    let alone = later.is_empty() && witness.alternative.is_none();
    require(alone || role(first) != Role::Observer, "a Low subject's decision is reported against itself alone")?;

    if witness.alternative.is_some() {
        let hit = player.rob(*later.last().unwrap_or(&first), place, witness)?;
        require(!guarded(hit[0]), "the robbed transition has the same guard")?;
        later.extend(hit);
    }
    if alone {
        require(net.clearance_of(first) == Some(Level::Low), "the source's subject is not Low")?;
    } else {
        require_roles(&later, role)?;
    }
    let last = *later.last().unwrap_or(&first);
    require(Node::Activity(net.activity_of(last)) == leak.target, "the chain does not end with a firing of the target")
}

/// For the conditional criteria the label High plays no part. A viewer is an observer here, and a carrier a relay.
pub(crate) fn conditional_role(net: &Net, mode: ModeId) -> Role {
    match (net.role(mode), net.clearance_of(mode)) {
        (Role::Downgrader, _) => Role::Downgrader,
        (_, Some(Level::Low)) => Role::Observer,
        _ => Role::Relay,
    }
}

fn require(holds: bool, fault: &str) -> Result<(), String> {
    if holds { Ok(()) } else { Err(fault.to_owned()) }
}

fn require_roles(chain: &[ModeId], role: impl Fn(ModeId) -> Role) -> Result<(), String> {
    let mut roles = chain.iter().rev().map(|&mode| role(mode));
    require(roles.next() == Some(Role::Observer), "the chain does not end with an observer")?;
    require(roles.all(|role| role == Role::Relay), "the chain passes a transition that is no relay")
}

/// Whether `chain` rises and ends with the last step of `run`.
fn fits(chain: &[usize], run: &[ModeId]) -> bool {
    chain.is_sorted_by(|a, b| a < b) && !run.is_empty() && chain.last() == Some(&(run.len() - 1))
}

/// The ties of one firing that are still pending. The run goes on from the state X; Y is the other.
struct Split {
    mode: ModeId,
    /// Y is X plus this many times the mode's effect, while both take the same steps.
    sign: i64,
    /// The cells where X has more.
    cells: Vec<CellId>,
    /// Those of them that no step has filled since, with Y's count at the split.
    thresholds: Vec<(CellId, i64)>,
    y_keeps_up: bool,
    written: Vec<ColourId>,
}

/// A run being played. It stands before the step at `position`.
struct Player<'a> {
    net: &'a Net,
    classification: Classification,
    state: State,
    position: usize,
}

impl<'a> Player<'a> {
    fn start(net: &'a Net, classification: Classification, witness: &Witness) -> Result<Self, String> {
        require(witness.initial < net.initial.len(), "there is no such initial marking")?;
        require(fits(&witness.chain, &witness.run), "the chain does not fit the run")?;
        Ok(Self { net, classification, state: net.initial_state(witness.initial), position: 0 })
    }

    fn has(&self, colour: ColourId, level: Level) -> bool {
        self.state.labels[colour] == Some(level)
    }

    /// The next step of `run`, which must be enabled.
    fn next(&self, run: &[ModeId]) -> Result<ModeId, String> {
        let mode = run[self.position];
        self.net.enabled(&self.state, mode).then_some(mode).ok_or_else(|| self.fault(mode, "cannot fire"))
    }

    fn fault(&self, mode: ModeId, what: &str) -> String {
        let id = &self.net.activities[self.net.activity_of(mode)].element.id;
        format!("step {} ('{id}') {what}", self.position + 1)
    }

    fn fire(&mut self, mode: ModeId) {
        self.net.fire(&mut self.state, mode, self.classification);
        self.position += 1;
    }

    fn play_to(&mut self, run: &[ModeId], position: usize) -> Result<ModeId, String> {
        while self.position < position {
            self.fire(self.next(run)?);
        }
        self.next(run)
    }

    /// Plays on from one firing of a chain through the `later` ones, and gives their modes.
    fn follow(&mut self, run: &[ModeId], later: &[usize]) -> Result<Vec<ModeId>, String> {
        let enable = |&position: &usize| {
            let mode = self.next(run)?;
            self.fire(mode);
            let mut split = self.split(mode, -1, None);
            split.written.extend(self.net.written_and_given(mode).filter(|&c| !self.has(c, Level::High)));
            self.tie(split, run, position)
        };
        later.iter().map(enable).collect()
    }

    /// Plays the alternative instead of `robber`, and gives the modes of its chain.
    fn rob(&mut self, robber: ModeId, place: Option<PlaceId>, witness: &Witness) -> Result<Vec<ModeId>, String> {
        let (run, chain) = (witness.alternative.as_deref().unwrap_or_default(), &witness.alternative_chain);
        require(run.starts_with(&witness.run[..self.position]), "the alternative does not start as the run does")?;
        require(fits(chain, run) && chain[0] >= self.position, "the second chain does not fit the alternative")?;
        let robbed = self.tie(self.split(robber, 1, place), run, chain[0])?;
        require(robbed != robber, "no mode robs itself")?;
        Ok([vec![robbed], self.follow(run, &chain[1..])?].concat())
    }

    fn split(&self, mode: ModeId, sign: i64, place: Option<PlaceId>) -> Split {
        let at_place = |cell| place.is_none_or(|place| self.net.cells[cell].place == place);
        let ahead = self.net.modes[mode].deltas().filter(|&(cell, change)| sign * change < 0 && at_place(cell));
        let thresholds: Vec<_> = ahead.map(|(cell, change)| (cell, self.count(cell) + sign * change)).collect();
        let cells = thresholds.iter().map(|&(cell, _)| cell).collect();
        Split { mode, sign, cells, thresholds, y_keeps_up: true, written: Vec::new() }
    }

    fn count(&self, cell: CellId) -> i64 {
        i64::from(self.state.tokens[cell])
    }

    /// Plays on to `position`, where the firing must be tied to `split`.
    fn tie(&mut self, mut split: Split, run: &[ModeId], position: usize) -> Result<ModeId, String> {
        let net = self.net;
        loop {
            let id = self.next(run)?;
            let mode = &net.modes[id];
            let needs = |cell| i64::from(tokens_in(&mode.takes, cell));
            let short_in_y = |cell| self.count(cell) + split.sign * net.modes[split.mode].delta(cell) < needs(cell);
            if self.position == position {
                let threshold = split.thresholds.iter().any(|&(cell, in_y)| in_y < needs(cell));
                let counting = split.y_keeps_up && split.cells.iter().any(|&cell| short_in_y(cell));
                let writing = mode.reads.iter().chain(&net.transition_of(id).guard).any(|c| split.written.contains(c));
                let tied = threshold || counting || writing;
                return tied.then_some(id).ok_or_else(|| self.fault(id, "is not tied to the chain's firing before it"));
            }
            if net.role(id) == Role::Downgrader {
                return Err(self.fault(id, "is a downgrader within the chain"));
            }
            split.y_keeps_up &= !mode.takes.iter().any(|&(cell, _)| short_in_y(cell));
            split.thresholds.retain(|&(cell, _)| mode.delta(cell) <= 0);
            self.fire(id);
        }
    }
}
