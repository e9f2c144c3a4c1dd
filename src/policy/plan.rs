//! Which parts a policy asks for. Names are resolved here, so that every fault is found before any
//! search; the nets are made later, one at a time, since there may be hundreds.

use super::conflict::Conflict;
use super::file::{Mark, Policy};
use super::instances::Instances;
use super::levels::Rank;
use super::matrix::Column;
use super::release::{Release, Resolver};
use super::requirement::{Kind, Requirement, Terms};
use super::share::{self, Secret, Share};
use super::tenants::{self, Ownership};
use super::{Labelled, Part};
use crate::error::{Origin, Result};
use crate::net::{Label, Level, Net, Note, NoteKind};
use rustc_hash::FxHashMap;
use std::sync::Arc;

/// What stands between a requirement's name and those of a share's first secret and first observer.
pub(super) const SHARE: &str = " // ";

#[derive(Clone)]
pub(super) struct Plan {
    pub(super) name: String,
    pub(super) kind: Kind,
    /// What must hold, as a clause.
    pub(super) demand: String,
    pub(super) strategy: Arc<Strategy>,
    /// Where releases split the strategy's labelling, this plan's piece of it.
    pub(super) share: Option<Share>,
}

pub(super) enum Strategy {
    Cut(Rank),
    Column(Column),
    Instances(Box<Instances>),
    Tenant(Arc<Ownership>, usize),
    Conflict(Conflict),
    /// It is made already.
    Made(Box<Part>),
}

/// The plans, and what the user should know about them. `net` bears the labels of the first of `cuts`.
pub(super) fn all(net: &Net, policy: &Policy, cuts: &[Rank]) -> Result<(Vec<Plan>, Vec<Note>)> {
    let mut plans = Vec::new();
    let mut notes = Vec::new();
    for requirement in &policy.requirements {
        add(net, requirement, &mut plans, &mut notes)?;
    }
    let relabels = plans.iter().any(|plan| !matches!(*plan.strategy, Strategy::Conflict(_)));
    let tables = policy.subjects.iter().chain(&policy.data).chain(&policy.activities);
    let tables_label = tables.into_iter().any(|(_, mark)| matches!(mark, Mark::At(_)));
    if plans.is_empty() || (has_high(net) && (tables_label || !relabels)) {
        plans.splice(..0, cuts.iter().map(|&cut| of_cut(policy, cut)));
    } else if has_high(net) {
        let text = "the policy's requirements replace the labels in the model, which were not certified".to_owned();
        notes.push(Note { kind: NoteKind::Warning, code: "labels-replaced", text, origin: Origin::default() });
    }
    name_apart(&mut plans);
    Ok((plans, notes))
}

/// `plans`, each split by the policy's releases, and those with their names resolved.
pub(super) fn shared(plans: Vec<Plan>, labelled: &Labelled) -> Result<(Vec<Plan>, Vec<Release>)> {
    if labelled.policy.releases.is_empty() {
        return Ok((plans, Vec::new()));
    }
    let (mut resolver, mut split) = (Resolver::new(&labelled.policy.releases), Vec::new());
    for plan in plans {
        let (mut net, labelling) = labelled.labelling(&plan.strategy);
        labelling.apply(&mut net);
        let secrets = Secret::all(&net, &labelling);
        let grants = resolver.grants(&net, &secrets);
        if grants.iter().all(|grant| grant.secrets.is_empty()) {
            split.push(plan);
            continue;
        }
        let shares = share::all(&net, &labelling, &secrets, &grants);
        let several = shares.len() > 1;
        for share in shares {
            let observer = share.audience.first().map(|&id| &net.subjects[id].element);
            let names = [share.group[0].element(&net)].into_iter().chain(observer).filter(|_| several);
            let name = names.fold(plan.name.clone(), |name, element| name + SHARE + element.described());
            split.push(Plan { name, share: Some(share), ..plan.clone() });
        }
    }
    name_apart(&mut split);
    Ok((split, resolver.finish(&labelled.net)?))
}

fn name_apart(plans: &mut [Plan]) {
    let mut uses: FxHashMap<String, usize> = FxHashMap::default();
    for plan in plans {
        while let Some(count) = uses.get_mut(&plan.name) {
            *count += 1;
            plan.name = format!("{}#{count}", plan.name);
        }
        uses.insert(plan.name.clone(), 1);
    }
}

fn has_high(net: &Net) -> bool {
    let levels = net.colours.iter().map(|colour| colour.label).chain(net.subjects.iter().map(|s| s.clearance));
    levels.into_iter().any(|level| level == Some(Level::High))
        || net.transitions.iter().any(|t| t.label == Some(Label::High))
}

fn of_cut(policy: &Policy, cut: Rank) -> Plan {
    let level = policy.levels.name(cut);
    let (name, demand) = match policy.levels.are_named() || cut != Level::High.into() {
        true => (
            format!("level:{level}"),
            format!("nothing at '{level}' or above reaches a subject without that clearance"),
        ),
        false => ("labels".to_owned(), "nothing High reaches a Low subject".to_owned()),
    };
    Plan { name, kind: Kind::Labels, demand, strategy: Arc::new(Strategy::Cut(cut)), share: None }
}

fn add(net: &Net, requirement: &Requirement, plans: &mut Vec<Plan>, notes: &mut Vec<Note>) -> Result<()> {
    let Requirement { name, origin, terms } = requirement;
    let mut plan = |member: Option<&str>, kind, demand: String, strategy| {
        let name = member.map_or(name.clone(), |member| format!("{name}:{member}"));
        plans.push(Plan { name, kind, demand, strategy: Arc::new(strategy), share: None });
    };
    match terms {
        Terms::AccessMatrix { sheet, readers } => {
            let columns = sheet.columns(net, *readers)?;
            notes.extend(sheet.notes(net, &columns));
            for column in columns {
                let datum = column.name.clone();
                let demand = format!("only those who may read '{datum}' learn of it");
                plan(Some(&datum), Kind::AccessMatrix, demand, Strategy::Column(column));
            }
        }
        Terms::InstanceIsolation(terms) => {
            let instances = Instances::resolve(net, terms, origin)?;
            notes.extend(instances.notes(net, origin));
            let subject = instances.name(net);
            let demand = format!("no instance of '{subject}' learns of another");
            plan(Some(subject), Kind::InstanceIsolation, demand, Strategy::Instances(Box::new(instances)));
        }
        Terms::Tenants { subjects, data } => {
            let (names, ownership) = tenants::resolve(net, subjects, data)?;
            let ownership = Arc::new(ownership);
            for (number, tenant) in names.iter().enumerate() {
                let demand = format!("no other tenant learns of '{tenant}'");
                plan(Some(tenant), Kind::Tenants, demand, Strategy::Tenant(ownership.clone(), number));
            }
        }
        Terms::SeparationOfDuty { activities } => {
            let strategy = Strategy::Conflict(Conflict::duties(net, activities, origin)?);
            plan(None, Kind::SeparationOfDuty, "no subject performs two of the duties in one run".to_owned(), strategy);
        }
        Terms::ChineseWall { data, subjects } => {
            let strategy = Strategy::Conflict(Conflict::wall(net, data, subjects, origin)?);
            plan(None, Kind::ChineseWall, "no subject learns of two sides of the wall in one run".to_owned(), strategy);
        }
    }
    Ok(())
}
