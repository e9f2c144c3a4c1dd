//! The exact pass. No variable is added to the state space: "the value of this write is still unread"
//! is the set of states that follow the write by steps that leave the datum alone, and the accesses
//! enabled in that set are what can become of the value.

use super::accesses::{Access, Accesses, Effect};
use super::{Certainty, Error, Finding, Kind, Witness};
use crate::budget::{Budget, Stop};
use crate::net::{Classification, ColourId, ModeId, tokens_in};
use crate::symbolic::{Encoding, Relation, Route, Rule, Set, Space, Tuning};
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;

/// What the reachable states say of one estimate.
#[derive(Default)]
struct Evidence {
    witness: Option<Witness>,
    avoidable: bool,
}

/// Gives `findings` their witnesses and certainties, and lists in order those that have none.
pub(super) fn refine(
    accesses: &Accesses,
    findings: &mut [Finding],
    discarded: &mut Vec<Error>,
    budget: &Budget,
) -> Result<(), Stop> {
    let space = Space::explore(Encoding::new(accesses.net, Classification::Static), Tuning::default(), budget)?;
    budget.phase("looking for runs with the data-flow errors");
    let mut search = Search::new(accesses, space)?;
    let mut by_datum: BTreeMap<ColourId, (Vec<&mut Finding>, Vec<_>)> = BTreeMap::new();
    findings.iter_mut().for_each(|finding| by_datum.entry(finding.error.data).or_default().0.push(finding));
    for (colour, list) in accesses.data() {
        by_datum.entry(accesses.first_copy(colour)).and_modify(|(_, copies)| copies.push((colour, list)));
    }
    let (partial, mut is_open) = (search.space.stop(), false);
    let result = by_datum.into_values().try_for_each(|(findings, copies)| {
        search.evidence = findings.iter().map(|finding| (finding.error, Evidence::default())).collect();
        search.certain = findings.iter().filter(|f| f.certainty == Certainty::Certain).map(|f| f.error).collect();
        copies.into_iter().try_for_each(|(colour, list)| search.datum(colour, list))?;
        for finding in findings {
            let Evidence { witness, avoidable } = search.evidence.remove(&finding.error).unwrap_or_default();
            // A part of the states shows what happens, but not what never does.
            match (&witness, &partial) {
                (None, None) => discarded.push(finding.error),
                (None, Some(_)) => is_open = true,
                (Some(_), None) if !avoidable => finding.certainty = Certainty::Certain,
                _ => {}
            }
            finding.witness = witness;
        }
        Ok(())
    });
    discarded.sort_unstable();
    result.and(partial.filter(|_| is_open).map_or(Ok(()), Err))
}

struct Search<'a> {
    accesses: &'a Accesses<'a>,
    space: Space<'a>,
    /// The reachable states in which a run has ended.
    ended: Set,
    /// The mode of each rule, for the relations that runs may use.
    modes: FxHashMap<Relation, Vec<ModeId>>,
    evidence: BTreeMap<Error, Evidence>,
    /// The errors that the estimate is certain of.
    certain: Vec<Error>,
}

/// The states after a stretch of a run, and the accesses of one datum that can come next.
struct Stretch {
    route: Route,
    /// The step that opens the stretch.
    opening: Option<Relation>,
    next: Vec<Access>,
    ends: bool,
}

impl<'a> Search<'a> {
    fn new(accesses: &'a Accesses<'a>, mut space: Space<'a>) -> Result<Self, Stop> {
        let (net, encoding) = (accesses.net, &space.encoding);
        let busy = net.cells.ids().filter(|&cell| !accesses.resting[cell]);
        let at_rest = encoding.simplified(busy.fold(Rule::default(), |rule, cell| rule.equal(encoding.cell(cell), 0)));
        let at_rest = space.kernel.relation(at_rest);
        let enabled = space.kernel.relation(net.modes.ids().filter_map(|mode| encoding.enabled(mode)));
        let resting = space.kernel.post(space.reachable, at_rest)?;
        let moving = space.kernel.post(resting, enabled)?;
        let ended = space.kernel.minus(resting, moving)?;
        let modes = FxHashMap::from_iter([(space.relation, space.encoding.modes.clone())]);
        Ok(Self { accesses, space, ended, modes, evidence: BTreeMap::new(), certain: Vec::new() })
    }

    fn relation(&mut self, modes: impl Iterator<Item = ModeId>) -> Relation {
        let encoding = &self.space.encoding;
        let rules = modes.flat_map(|mode| encoding.rules_of(mode).iter().map(move |rule| (rule.clone(), mode)));
        let (rules, modes): (Vec<Rule>, Vec<ModeId>) = rules.unzip();
        let relation = self.space.kernel.relation(rules);
        self.modes.insert(relation, modes);
        relation
    }

    /// All modes but those of the accesses in `list` that `is` picks.
    fn all_but(&mut self, list: &[Access], is: fn(&Access) -> bool) -> Relation {
        let picked =
            |mode: &ModeId| list.binary_search_by_key(mode, |access| access.mode).is_ok_and(|at| is(&list[at]));
        self.relation(self.accesses.net.modes.ids().filter(|mode| !picked(mode)))
    }

    fn asks(&self, kinds: &[Kind], colour: ColourId, access: &Access) -> bool {
        kinds.iter().any(|&kind| self.evidence.contains_key(&self.accesses.error(kind, colour, access)))
    }

    fn datum(&mut self, colour: ColourId, list: &[Access]) -> Result<(), Stop> {
        let asking =
            |kinds: &[Kind]| -> Vec<Access> { list.iter().copied().filter(|a| self.asks(kinds, colour, a)).collect() };
        let needing = asking(&[Kind::Missing, Kind::DeletedTwice]);
        let lasting = asking(&[Kind::NeverDeleted]);
        let awaiting = asking(&[Kind::Redundant, Kind::Overwritten, Kind::DeletedLate]);
        let racing = asking(&[Kind::Inconsistent]);
        let watched = self.relation(list.iter().map(|access| access.mode));
        let datum = Datum { colour, list, watched };
        if !needing.is_empty() || !lasting.is_empty() {
            let unchanged = self.all_but(list, |access| access.effect.is_some());
            if !needing.is_empty() {
                self.absences(&datum, unchanged)?;
            }
            for access in lasting.iter().filter(|access| access.leaves_value()) {
                self.lifetime(&datum, access, unchanged)?;
            }
            self.space.kernel.forget(unchanged);
        }
        if !awaiting.is_empty() {
            let untouched = self.all_but(list, |_| true);
            awaiting.iter().try_for_each(|access| self.fate(&datum, access, untouched))?;
            self.space.kernel.forget(untouched);
        }
        racing.iter().filter(|a| a.reads || a.changes()).try_for_each(|access| self.race(&datum, access))
    }

    /// What `then` leads to after one of `opening`, or from the start if that is `None`.
    fn stretch(&mut self, datum: &Datum, opening: Option<Vec<ModeId>>, then: Relation) -> Result<Stretch, Stop> {
        let opening = opening.map(|modes| self.relation(modes.into_iter()));
        let Space { kernel, relation, initial, reachable, .. } = &mut self.space;
        let mut route = Route::new(*initial);
        if let Some(opening) = opening {
            route = route.closed(*relation, *reachable).step(kernel, opening)?;
        }
        route = route.close(kernel, then)?;
        let live = self.modes[&datum.watched].iter().zip(kernel.live(route.end(), datum.watched)?);
        let at = live.filter_map(|(mode, live)| {
            datum.list.binary_search_by_key(mode, |access| access.mode).ok().filter(|_| live)
        });
        let next = at.map(|at| datum.list[at]).collect();
        Ok(Stretch { ends: !kernel.intersect(route.end(), self.ended)?.is_empty(), route, opening, next })
    }

    /// Whether `error` is an estimate that has no witness yet.
    fn is_unshown(&self, error: Error) -> bool {
        self.evidence.get(&error).is_some_and(|evidence| evidence.witness.is_none())
    }

    fn avoid(&mut self, error: Error, avoidable: bool) {
        self.evidence.entry(error).and_modify(|evidence| evidence.avoidable |= avoidable);
    }

    /// Records a run along `stretch` as the witness of `error`.
    fn show(&mut self, error: Error, stretch: &Stretch, close: Close) -> Result<(), Stop> {
        if !self.is_unshown(error) {
            return Ok(());
        }
        let (kernel, end) = (&mut self.space.kernel, stretch.route.end());
        let (goal, last) = match close {
            Close::Anywhere => (end, None),
            Close::Ended => (self.ended, None),
            Close::Own(mode) | Close::Other(mode) => {
                let enabled = kernel.relation(self.space.encoding.enabled(mode));
                (kernel.post(end, enabled)?, Some(mode))
            }
        };
        let Some(path) = stretch.route.path(kernel, goal)? else { return Ok(()) };
        let run: Vec<ModeId> =
            path.steps.iter().map(|(relation, rule)| self.modes[relation][*rule]).chain(last).collect();
        let opened = path.steps.iter().rposition(|&(relation, _)| Some(relation) == stretch.opening);
        let at = opened.filter(|_| !matches!(close, Close::Own(_))).unwrap_or(run.len() - 1);
        let other = if let Close::Other(mode) = close { Some(self.accesses.net.activity_of(mode)) } else { None };
        self.evidence.entry(error).or_default().witness = Some(Witness { run, at, other });
        Ok(())
    }

    /// Missing and twice deleted data: which accesses can follow each sort of definition.
    fn absences(&mut self, datum: &Datum, unchanged: Relation) -> Result<(), Stop> {
        let modes =
            |is: fn(&Access) -> bool| Some(datum.list.iter().filter(|a| is(a)).map(|access| access.mode).collect());
        let origins = [
            (None, !self.accesses.starts_set[datum.colour], false),
            (modes(|access| access.effect == Some(Effect::Renew)), true, false),
            (modes(Access::leaves_deleted), true, true),
            (modes(Access::leaves_value), false, false),
        ];
        for (opening, missing, deleted) in origins {
            let stretch = self.stretch(datum, opening, unchanged)?;
            for access in &stretch.next {
                let kinds = [
                    (Kind::Missing, access.needs_value(), missing),
                    (Kind::DeletedTwice, access.can_delete_twice(), deleted),
                ];
                for (kind, _, happens) in kinds.into_iter().filter(|&(_, applies, _)| applies) {
                    let error = self.accesses.error(kind, datum.colour, access);
                    self.avoid(error, !happens);
                    if happens {
                        self.show(error, &stretch, Close::Own(access.mode))?;
                    }
                }
            }
        }
        Ok(())
    }

    /// Shows `error` by the first of the next accesses that `is` picks, or else by the end of the run.
    fn settle(&mut self, error: Error, stretch: &Stretch, is: fn(&Access) -> bool, by_end: bool) -> Result<bool, Stop> {
        let culprit = stretch.next.iter().find(|access| is(access)).map(|access| Close::Other(access.mode));
        let close = culprit.or((by_end && stretch.ends).then_some(Close::Ended));
        close.map(|close| self.show(error, stretch, close)).transpose().map(|shown| shown.is_some())
    }

    /// What no path at all reads or deletes needs no end of the run to show it.
    fn confirm(&mut self, error: Error, stretch: &Stretch) -> Result<(), Stop> {
        if self.certain.binary_search(&error).is_ok() { self.show(error, stretch, Close::Anywhere) } else { Ok(()) }
    }

    /// Never deleted data: how the value that `access` writes can end.
    fn lifetime(&mut self, datum: &Datum, access: &Access, unchanged: Relation) -> Result<(), Stop> {
        let stretch = self.stretch(datum, Some(vec![access.mode]), unchanged)?;
        let error = self.accesses.error(Kind::NeverDeleted, datum.colour, access);
        self.avoid(error, stretch.next.iter().any(Access::changes));
        self.settle(error, &stretch, |next| next.effect == Some(Effect::Renew), true)?;
        self.confirm(error, &stretch)
    }

    /// Redundant, overwritten and late deleted data: what can be the next thing to happen to the value.
    fn fate(&mut self, datum: &Datum, access: &Access, untouched: Relation) -> Result<(), Stop> {
        let stretch = self.stretch(datum, Some(vec![access.mode]), untouched)?;
        let [redundant, overwritten, late] = [Kind::Redundant, Kind::Overwritten, Kind::DeletedLate]
            .map(|kind| self.accesses.error(kind, datum.colour, access));
        let any = |is: fn(&Access) -> bool| stretch.next.iter().any(is);
        let persistent = self.accesses.net.colours[datum.colour].persistent;
        if access.leaves_value() {
            let lost = self.settle(redundant, &stretch, Access::drops, !persistent)?;
            self.avoid(
                redundant,
                any(Access::uses) || (persistent && stretch.ends) || (!lost && any(Access::overwrites)),
            );
            self.confirm(redundant, &stretch)?;
            self.settle(overwritten, &stretch, Access::overwrites, false)?;
            self.avoid(overwritten, stretch.ends || any(|next| !next.overwrites()));
        } else if access.effect == Some(Effect::WriteAndDelete) {
            self.show(redundant, &stretch, Close::Anywhere)?;
        } else if self.accesses.can_be_late(datum.colour, access) {
            self.settle(late, &stretch, |next| !next.uses(), true)?;
            self.avoid(late, any(Access::uses));
        }
        Ok(())
    }

    /// The test that both modes are enabled, and that neither takes a token that the other needs.
    fn both(&self, modes: [ModeId; 2]) -> Option<Rule> {
        let (net, encoding) = (self.accesses.net, &self.space.encoding);
        let mut rule = encoding.enabled(modes[0])?.and(&encoding.enabled(modes[1])?);
        let mut consumes = modes[0] != modes[1];
        for [first, second] in [modes, [modes[1], modes[0]]] {
            for (cell, delta) in net.modes[first].deltas().filter(|&(_, delta)| delta < 0) {
                rule = rule.at_least(
                    encoding.cell(cell),
                    tokens_in(&net.modes[second].takes, cell) + delta.unsigned_abs() as u32,
                );
                consumes = true;
            }
        }
        encoding.simplified(rule).filter(|_| consumes)
    }

    /// Inconsistent data. Which of the two comes first is open, so a race is never certain.
    fn race(&mut self, datum: &Datum, access: &Access) -> Result<(), Stop> {
        let error = self.accesses.error(Kind::Inconsistent, datum.colour, access);
        self.avoid(error, true);
        if !self.is_unshown(error) {
            return Ok(());
        }
        let changing = datum.list.iter().filter(|other| other.changes());
        let (rivals, rules): (Vec<ModeId>, Vec<Rule>) =
            changing.filter_map(|other| Some((other.mode, self.both([access.mode, other.mode])?))).unzip();
        let (kernel, reachable) = (&mut self.space.kernel, self.space.reachable);
        let tests = kernel.relation(rules.clone());
        let Some(found) = kernel.live(reachable, tests)?.iter().position(|&live| live) else { return Ok(()) };
        let test = kernel.relation([rules[found].clone()]);
        let goal = kernel.post(reachable, test)?;
        if let Some((_, mut run)) = self.space.run_to(goal)? {
            let (at, other) = (run.len(), Some(self.accesses.net.activity_of(rivals[found])));
            run.extend([access.mode, rivals[found]]);
            self.evidence.entry(error).or_default().witness = Some(Witness { run, at, other });
        }
        Ok(())
    }
}

struct Datum<'a> {
    colour: ColourId,
    list: &'a [Access],
    /// The modes of `list`.
    watched: Relation,
}

/// How a witness ends.
#[derive(Clone, Copy)]
enum Close {
    Anywhere,
    Ended,
    /// With this step of the finding's own activity.
    Own(ModeId),
    /// With this step of another.
    Other(ModeId),
}
