//! The table against an explicit check of each pair.

use super::{Blank, Column, How, Search, of_blank};
use crate::analysis::certify::{Engine, Request};
use crate::budget::Budget;
use crate::criteria::{Criterion, Question};
use crate::explicit;
use crate::generate::{Landscape, random_net, seeds};
use crate::net::reach::Reach;
use crate::net::{Arcs, Classification, Net};
use crate::policy::{Kind, Part};

fn by_definition(blank: &Blank, datum: usize, column: &Column) -> Option<How> {
    let criteria = Vec::from_iter(Criterion::ALL.into_iter().filter(|criterion| *criterion == criterion.strong()));
    let question = Question { criteria, classification: Classification::Dynamic };
    let outcome = explicit::flow::check(&blank.part_for([datum], column).net, &question, &Budget::default());
    assert!(outcome.stop.is_none());
    let reads = outcome.violations.iter().any(|violation| violation.leak.criterion == Criterion::NoRead);
    (!outcome.violations.is_empty()).then_some(if reads { How::Reads } else { How::Infers })
}

/// Gives how many pairs the search alone confirms, and how many it refutes.
fn agrees(net: Net, seed: u64) -> [usize; 2] {
    let (name, demand, derived, secrets, released) = Default::default();
    let part = Part { name, kind: Kind::Labels, demand, net, derived, secrets, released, monitor: None };
    let (blank, budget) = (Blank::new(part.unlabelled()), Budget::default());
    let flows = of_blank(&blank, &Request::new(&[], Classification::Dynamic, Engine::Symbolic), &budget).unwrap();
    let reach = Reach::new(&blank.part.net);
    let (mut searched, mut counts) = (blank.columns(&reach), [0, 0]);
    let arcs = Arcs::of(&blank.part.net);
    arcs.iter().for_each(|arcs| Search::new(&blank, arcs, &reach).narrow(&mut searched, &budget).unwrap());
    for (subject, (column, graph)) in searched.iter().zip(blank.columns(&reach)).enumerate() {
        for datum in 0..blank.data.len() {
            let (how, pair) = (by_definition(&blank, datum, column), format!("seed {seed}: {datum}, {subject}"));
            assert_eq!((flows.how(datum, subject), flows.is_decided(datum, subject)), (how, true), "{pair}");
            let reads = how == Some(How::Reads);
            assert!((column.reads[datum]..=column.may_read[datum]).contains(&reads), "{pair}");
            assert!((column.learns[datum]..=column.may_learn[datum]).contains(&how.is_some()), "{pair}");
        }
        counts[0] += column.learns.count_ones(..);
        counts[1] += graph.may_learn.difference_count(&column.may_learn);
    }
    counts
}

#[test]
fn the_table_equals_a_check_of_each_pair() {
    let small = |seed| Landscape { tasks: 1..=2, secrets_one_in: 1, ..Landscape::new(2, seed, false) }.net().unwrap();
    let nets = seeds(150).map(|seed| (if seed % 25 == 0 { small(seed) } else { random_net(seed) }, seed));
    let [confirmed, refuted] =
        nets.map(|(net, seed)| agrees(net, seed)).fold([0, 0], |a, b| [a[0] + b[0], a[1] + b[1]]);
    assert!(confirmed > 100 && refuted > 20, "{confirmed} confirmed, {refuted} refuted");
}
