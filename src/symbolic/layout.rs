//! Which variables there are, and where each stands in a diagram.
//!
//! Every variable has a *position* (0 is next to the leaves) and a *track*. Those that agree in
//! both form one level. A net's own variables are on [`Track::STATE`]; an analysis puts what it
//! adds on other tracks, beside the variables that it concerns, so that rules stay local.

use super::rule::{Rule, Var};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Track(pub(crate) u8);

impl Track {
    pub(crate) const STATE: Self = Self(0);
}

/// A set of tracks, which are numbered 0 to 15.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Tracks(u16);

impl Tracks {
    pub(crate) const ALL: Self = Self(u16::MAX);
    pub(crate) const NONE: Self = Self(0);

    pub(crate) fn of(tracks: &[Track]) -> Self {
        Self(tracks.iter().fold(0, |bits, track| bits | 1 << track.0))
    }

    pub(crate) fn except(tracks: &[Track]) -> Self {
        Self(!Self::of(tracks).0)
    }

    pub(crate) fn has(self, track: Track) -> bool {
        self.0 >> track.0 & 1 == 1
    }
}

#[derive(Clone, Copy, Debug)]
struct Variable {
    rest: u32,
    position: i32,
    track: Track,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Layout {
    variables: Vec<Variable>,
}

impl Layout {
    /// Below every position of a net.
    pub(crate) const BOTTOM: i32 = -1;
    /// Above every position of a net.
    pub(crate) const TOP: i32 = i32::MAX;

    /// Adds a variable. A diagram spends no node on a level whose variables have their `rest`
    /// value, so that should be the usual one; it is also the value of what is left unsaid.
    pub(crate) fn add(&mut self, position: i32, track: Track, rest: u32) -> Var {
        self.variables.push(Variable { rest, position, track });
        Var(self.variables.len() as u32 - 1)
    }

    /// The same layout with other rest values.
    pub(super) fn resting(mut self, rest: impl Fn(u32) -> u32) -> Self {
        self.variables.iter_mut().for_each(|variable| variable.rest = rest(variable.rest));
        self
    }

    pub(crate) fn vars(&self) -> impl Iterator<Item = Var> + use<> {
        (0..self.variables.len() as u32).map(Var)
    }

    pub(crate) fn rest(&self, var: Var) -> u32 {
        self.variables[var.index()].rest
    }

    pub(crate) fn position(&self, var: Var) -> i32 {
        self.variables[var.index()].position
    }

    pub(crate) fn track(&self, var: Var) -> Track {
        self.variables[var.index()].track
    }

    /// The highest position that `rules` touch: a good one for a variable that they will share.
    pub(crate) fn top_of<'a>(&self, rules: impl IntoIterator<Item = &'a Rule>) -> i32 {
        let updates = rules.into_iter().flat_map(Rule::updates);
        updates.map(|u| self.position(u.var)).max().unwrap_or(Self::BOTTOM)
    }

    /// The variables of each level, from the leaves up.
    pub(crate) fn levels(&self) -> Vec<Vec<Var>> {
        let key = |&var: &Var| (self.position(var), self.track(var));
        let mut vars: Vec<_> = self.vars().collect();
        vars.sort_by_key(key);
        vars.chunk_by(|a, b| key(a) == key(b)).map(<[Var]>::to_vec).collect()
    }
}
