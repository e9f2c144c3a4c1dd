//! What the kernel runs: rules over natural-number variables.
//!
//! A rule tests and changes each variable on its own, so no primed variables are needed.
//! Whatever relates two variables is split into several rules, one for each case.

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Var(pub(crate) u32);

impl Var {
    pub(crate) fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Change {
    Add(i64),
    Set(u32),
    /// Zero becomes this; any other value stays.
    Fill(u32),
}

/// A rule's test of one variable, `min..=max`, and its change to it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Update {
    pub(crate) var: Var,
    pub(crate) min: u32,
    pub(crate) max: u32,
    pub(crate) change: Change,
}

impl Update {
    /// The value afterwards, if the test passes and the result is a natural number.
    pub(crate) fn apply(&self, value: u32) -> Option<u32> {
        if value < self.min || value > self.max {
            return None;
        }
        match self.change {
            Change::Add(delta) => u32::try_from(i64::from(value) + delta).ok(),
            Change::Set(to) => Some(to),
            Change::Fill(to) => Some(if value == 0 { to } else { value }),
        }
    }

    pub(crate) fn changes(&self) -> bool {
        self.change != Change::Add(0)
    }
}

/// All tests are of the state before the rule, in whatever order they were added.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Rule {
    /// Sorted by variable.
    updates: Vec<Update>,
}

impl Rule {
    pub(crate) fn updates(&self) -> &[Update] {
        &self.updates
    }

    /// False if its tests contradict each other.
    pub(crate) fn possible(&self) -> bool {
        self.updates.iter().all(|u| u.min <= u.max)
    }

    pub(crate) fn between(mut self, var: Var, min: u32, max: u32) -> Self {
        let update = self.update(var);
        update.min = update.min.max(min);
        update.max = update.max.min(max);
        self
    }

    pub(crate) fn at_least(self, var: Var, min: u32) -> Self {
        self.between(var, min, u32::MAX)
    }

    pub(crate) fn at_most(self, var: Var, max: u32) -> Self {
        self.between(var, 0, max)
    }

    pub(crate) fn equal(self, var: Var, value: u32) -> Self {
        self.between(var, value, value)
    }

    /// Adds `delta` on top of an earlier `add` or `set`.
    pub(crate) fn add(mut self, var: Var, delta: i64) -> Self {
        let update = self.update(var);
        update.change = match update.change {
            Change::Add(before) => Change::Add(before + delta),
            Change::Set(to) | Change::Fill(to) => Change::Set((i64::from(to) + delta) as u32),
        };
        self
    }

    pub(crate) fn set(mut self, var: Var, value: u32) -> Self {
        self.update(var).change = Change::Set(value);
        self
    }

    pub(crate) fn fill(mut self, var: Var, value: u32) -> Self {
        self.update(var).change = Change::Fill(value);
        self
    }

    /// Its tests alone: the image of a set under this is where the rule is enabled.
    pub(crate) fn guard(&self) -> Self {
        let tests = self.updates.iter().filter(|u| u.min > 0 || u.max < u32::MAX);
        Self { updates: tests.map(|&u| Update { change: Change::Add(0), ..u }).collect() }
    }

    /// Both rules as one step: all their tests, then this one's changes, then `other`'s.
    pub(crate) fn and(self, other: &Self) -> Self {
        other.updates.iter().fold(self, |rule, u| {
            let rule = rule.between(u.var, u.min, u.max);
            match u.change {
                Change::Add(0) => rule,
                Change::Add(delta) => rule.add(u.var, delta),
                Change::Set(to) => rule.set(u.var, to),
                Change::Fill(to) => rule.fill(u.var, to),
            }
        })
    }

    /// Like [`Self::and`], but `other` tests what this rule's additions have left.
    pub(crate) fn then(self, other: &Self) -> Self {
        let shifted =
            |&update: &Update| match self.updates.iter().find(|own| own.var == update.var).map(|own| own.change) {
                Some(Change::Add(delta)) if i64::from(update.max) < delta => Update { min: 1, max: 0, ..update },
                Some(Change::Add(delta)) => {
                    let back = |bound: u32| (i64::from(bound) - delta).clamp(0, u32::MAX.into()) as u32;
                    Update { min: back(update.min), max: back(update.max), ..update }
                }
                _ => update,
            };
        let other = Self { updates: other.updates.iter().map(shifted).collect() };
        self.and(&other)
    }

    /// The same rule on other variables, such as a twin's. `rename` must not merge two.
    pub(crate) fn renamed(&self, rename: impl Fn(Var) -> Var) -> Self {
        let mut updates: Vec<_> = self.updates.iter().map(|&u| Update { var: rename(u.var), ..u }).collect();
        updates.sort_unstable_by_key(|u| u.var);
        Self { updates }
    }

    /// The rule without the updates that `keep` rejects.
    pub(crate) fn retaining(mut self, keep: impl FnMut(&Update) -> bool) -> Self {
        self.updates.retain(keep);
        self
    }

    fn update(&mut self, var: Var) -> &mut Update {
        let at = self.updates.binary_search_by_key(&var, |u| u.var).unwrap_or_else(|at| {
            self.updates.insert(at, Update { var, min: 0, max: u32::MAX, change: Change::Add(0) });
            at
        });
        &mut self.updates[at]
    }
}
