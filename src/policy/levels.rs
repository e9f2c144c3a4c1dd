//! A partial order of named levels, and its cuts into High and Low.
//!
//! Information may flow from a level to those at or above it. The cut at `s` makes High what is at
//! or above `s`. A forbidden flow from level `s` crosses that cut, so one cut a level finds them all.

use super::document::Item;
use crate::error::Result;
use crate::names;
use crate::net::Level;
use fixedbitset::FixedBitSet;

/// The position of a level among the [`Levels`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Rank(usize);

impl From<Level> for Rank {
    fn from(level: Level) -> Self {
        Self(level as usize)
    }
}

/// What a policy may write for "no label" or "no clearance".
pub(super) const NEUTRAL: [&str; 4] = ["neutral", "unlabeled", "unlabelled", "none"];
pub(super) const DOWNGRADE: &str = "Downgrade";
const MOST_LEVELS: usize = 1_000;

/// `Low` and `High` are always there: as bottom and top, unless the policy gives them a position.
#[derive(Clone, Debug)]
pub(super) struct Levels {
    names: Vec<String>,
    /// For each level, those at or below it.
    below: Vec<FixedBitSet>,
}

impl Default for Levels {
    fn default() -> Self {
        Self {
            names: vec!["Low".to_owned(), "High".to_owned()],
            below: vec![[0].into_iter().collect(), (0..2).collect()],
        }
    }
}

impl Levels {
    /// Each entry names a level and those directly below it.
    pub(super) fn read(entries: &[Item]) -> Result<Self> {
        let mut levels = Self::default();
        let ranks: Vec<_> = entries.iter().map(|entry| levels.declare(entry)).collect::<Result<_>>()?;
        let count = levels.names.len();
        levels.below = (0..count).map(|rank| [rank].into_iter().collect()).collect();
        for (entry, &Rank(upper)) in entries.iter().zip(&ranks) {
            for item in entry.list() {
                let Rank(lower) = levels.named(&item, &[])?;
                if !levels.put_below(lower, upper) {
                    let (upper, lower) = (&levels.names[upper], &levels.names[lower]);
                    return Err(item.origin.error(format!("'{upper}' and '{lower}' are each below the other")));
                }
            }
        }
        let [low, high] = [Level::Low, Level::High].map(Rank::from);
        for rank in 0..count {
            if !ranks.contains(&low) {
                levels.put_below(low.0, rank);
            }
            if !ranks.contains(&high) {
                levels.put_below(rank, high.0);
            }
        }
        Ok(levels)
    }

    fn declare(&mut self, entry: &Item) -> Result<Rank> {
        let name = names::collapse(entry.key);
        if NEUTRAL.iter().chain([&DOWNGRADE, &""]).any(|word| word.eq_ignore_ascii_case(&name)) {
            return Err(entry.origin.error(format!("a level cannot be called '{name}'")));
        }
        match self.find(&name) {
            Some(rank) if rank <= Level::High.into() => Ok(rank),
            Some(_) => Err(entry.origin.error(format!("the level '{name}' is declared twice"))),
            None if self.names.len() >= MOST_LEVELS + 2 => {
                Err(entry.origin.error(format!("there are more levels than the limit of {MOST_LEVELS}")))
            }
            None => {
                self.names.push(name);
                Ok(Rank(self.names.len() - 1))
            }
        }
    }

    /// Refuses to close a cycle.
    fn put_below(&mut self, lower: usize, upper: usize) -> bool {
        let added = self.below[lower].clone();
        if added.contains(upper) {
            return false;
        }
        self.below.iter_mut().filter(|set| set.contains(upper)).for_each(|set| set.union_with(&added));
        true
    }

    fn find(&self, name: &str) -> Option<Rank> {
        let name = name.to_lowercase();
        self.names.iter().position(|known| known.to_lowercase() == name).map(Rank)
    }

    /// The level that `item` names. The error also suggests `other_words`.
    pub(super) fn named(&self, item: &Item, other_words: &[&str]) -> Result<Rank> {
        let name = names::collapse(item.text()?);
        let known = self.names.iter().map(String::as_str).chain(other_words.iter().copied());
        self.find(&name).ok_or_else(|| item.origin.error(names::unknown("level", &name, known)))
    }

    pub(super) fn name(&self, rank: Rank) -> &str {
        &self.names[rank.0]
    }

    pub(super) fn are_named(&self) -> bool {
        self.names.len() > 2
    }

    /// On which side of the cut at `cut` a level lies.
    pub(super) fn side(&self, rank: Rank, cut: Rank) -> Level {
        if self.below[rank.0].contains(cut.0) { Level::High } else { Level::Low }
    }

    /// The cuts that separate some of the `used` levels; at least one.
    pub(super) fn cuts(&self, mut used: Vec<Rank>) -> Vec<Rank> {
        used.sort_unstable();
        used.dedup();
        let separates = |&cut: &Rank| used.iter().any(|&rank| self.side(rank, cut) == Level::Low);
        let cuts: Vec<_> = used.iter().copied().filter(separates).collect();
        if !cuts.is_empty() {
            return cuts;
        }
        vec![used.into_iter().find(|&rank| rank != Level::Low.into()).unwrap_or(Level::High.into())]
    }
}
