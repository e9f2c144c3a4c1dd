//! The wording that all renderings share: a step, a cell, a note's kind.

use super::{Finding, Run};
use crate::net::{BLACK, CellId, Element, ModeId, Net, NoteKind, Phase};

pub(super) fn element_of(net: &Net, mode: ModeId) -> &Element {
    &net.activities[net.activity_of(mode)].element
}

/// What happens in a step, such as "Pay starts".
pub(super) fn step(net: &Net, mode: ModeId) -> String {
    let (transition, name) = (net.transition_of(mode), element_of(net, mode).described());
    match transition.phase {
        Phase::Whole if net.activities[transition.activity].kind == "pool" && !net.modes[mode].reads.is_empty() => {
            format!("{name} reads '{}'", net.colours[net.modes[mode].reads[0]].element.described())
        }
        Phase::Whole if !net.process && transition.modes.len() > 1 => {
            // Where a mode is just an edge, as in an automaton, its target says more than its number.
            match (&net.modes[mode].takes[..], &net.modes[mode].gives[..]) {
                ([_], &[(cell, 1)]) if net.cells[cell].colour == BLACK => {
                    format!("{name} (to {})", net.place_of(cell).element.described())
                }
                _ => format!("{name} (mode {})", net.mode_number(mode)),
            }
        }
        Phase::Whole => name.to_owned(),
        Phase::Start => format!("{name} starts"),
        Phase::Finish => format!("{name} finishes"),
        Phase::Skip => format!("{name} is skipped"),
        Phase::Abort => format!("{name} is aborted"),
        Phase::Internal => format!("{name} (internal step)"),
    }
}

/// Unless there is only one anyway.
pub(super) fn performer(net: &Net, mode: ModeId) -> Option<&str> {
    net.transition_of(mode)
        .subject
        .filter(|_| net.subjects.len() > 1 && net.activities[net.activity_of(mode)].kind != "pool")
        .map(|subject| net.subjects[subject].element.described())
}

/// A step with its performer, such as "Pay starts (Customer)".
pub(super) fn step_by(net: &Net, mode: ModeId) -> String {
    let step = step(net, mode);
    performer(net, mode).map_or_else(|| step.clone(), |subject| format!("{step} ({subject})"))
}

/// Some tokens of a cell, without their place: "2", "Bid", "2 Bid", or nothing for one black token.
pub(super) fn tokens(net: &Net, cell: CellId, count: u32) -> String {
    let colour = net.cells[cell].colour;
    let name = net.colours[colour].element.described();
    match (count, colour == BLACK) {
        (1, true) => String::new(),
        (1, false) => name.to_owned(),
        (_, true) => count.to_string(),
        (_, false) => format!("{count} {name}"),
    }
}

pub(super) fn note_kind(kind: NoteKind) -> &'static str {
    match kind {
        NoteKind::Warning => "warning",
        NoteKind::Assumption => "assumption",
        NoteKind::Abstraction => "abstraction",
        NoteKind::Bound => "bound",
        NoteKind::Note => "note",
    }
}

/// `text` in lines of about `width` characters. Only a word longer than a line is cut.
pub(crate) fn wrapped(text: &str, width: usize) -> Vec<String> {
    let options = textwrap::Options::new(width.max(1));
    textwrap::wrap(text, options).into_iter().map(Into::into).collect()
}

/// Whether a column of a table holds figures, which are set flush right.
pub(super) fn is_numeric(rows: &[Vec<String>], column: usize) -> bool {
    rows.iter().skip(1).filter_map(|row| row.get(column)).any(|cell| cell.starts_with(|c: char| c.is_ascii_digit()))
}

impl Finding<'_> {
    /// The first of its elements that stands in a file.
    pub(super) fn located(&self) -> Option<&Element> {
        self.elements.iter().find(|element| !element.origin.file.is_empty())
    }
}

impl Run<'_> {
    /// The positions of the steps worth listing: all but a translation's bookkeeping, unless that matters here.
    pub(super) fn telling(&self) -> Vec<usize> {
        let keys: rustc_hash::FxHashSet<_> = self.key_steps.iter().collect();
        let mut started = rustc_hash::FxHashSet::default();
        let is_telling = |&position: &usize| {
            let transition = self.net.transition_of(self.steps[position]);
            if transition.phase == Phase::Start {
                started.insert(transition.activity);
            }
            let tells = match transition.phase {
                _ if !transition.silent => true,
                Phase::Start | Phase::Finish => keys.contains(&position),
                Phase::Internal => false,
                // Clearing up after a fault passes through much that never began.
                Phase::Abort => started.contains(&transition.activity),
                Phase::Whole | Phase::Skip => true,
            };
            tells
                || position + 1 == self.steps.len()
                || [self.loop_start, self.key_steps.first().copied()].contains(&Some(position))
        };
        (0..self.steps.len()).filter(is_telling).collect()
    }

    /// How many steps it has in common with `other` before its first key step.
    pub(super) fn shared_lead(&self, other: &Self) -> usize {
        let first_key = self.key_steps.iter().copied().chain(self.loop_start).min().unwrap_or_default();
        self.steps.iter().take(first_key).zip(&other.steps).take_while(|(own, other)| own == other).count()
    }

    /// A line for each telling step. Of a long run only both ends and the key steps stay.
    pub(super) fn abridged(&self) -> Vec<Line> {
        const WHOLE: usize = 14;
        const END: usize = 3;
        let positions = self.telling();
        let length = positions.len();
        let mut keys = self.key_steps.clone();
        keys.sort_unstable();
        if keys.len() > WHOLE {
            keys.drain(WHOLE / 2..keys.len() - WHOLE / 2);
        }
        let loop_start = positions.iter().position(|&position| Some(position) == self.loop_start);
        let near_loop = |i: usize| loop_start.is_some_and(|start| (start..start + END).contains(&i));
        let stays = |&i: &usize| {
            length <= WHOLE || i < END || i + END >= length || near_loop(i) || keys.contains(&positions[i])
        };
        let mut lines = Vec::new();
        let mut next = 0;
        for index in (0..length).filter(stays) {
            match index - next {
                0 => {}
                1 => lines.push(Line::Step(positions[next])),
                gap => lines.push(Line::Gap(gap)),
            }
            if loop_start == Some(index) {
                lines.push(Line::Loop);
            }
            lines.push(Line::Step(positions[index]));
            next = index + 1;
        }
        lines
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Line {
    /// The step at this position.
    Step(usize),
    /// So many steps are left out.
    Gap(usize),
    /// What follows repeats for ever.
    Loop,
}
