//! WS-BPEL 2.0. Processes are read into a model, checked against the standard's static rules,
//! joined with one another, completed with what the files leave unsaid, and translated to one net.

mod assumptions;
mod causes;
mod conversations;
mod corrections;
mod drawing;
mod expression;
mod faults;
mod guess;
mod ids;
mod model;
mod partners;
mod read;
mod rules;
#[cfg(test)]
pub(crate) mod samples;
#[cfg(test)]
mod tests;
mod translate;
mod wsdl;

use super::Corrections;
use super::xml::Xml;
use crate::error::Result;
use crate::net::Net;

/// Compiles the root elements of one or more files to one net.
pub(crate) fn compile(roots: &[Xml], corrections: &Corrections) -> Result<Net> {
    let mut model = model::Model::default();
    let mut files = Vec::new();
    for root in roots {
        for file in read::process(root, &mut model)? {
            if !files.contains(&file) {
                files.push(file);
            }
        }
    }
    let order = rules::check(&model)?;
    ids::name_activities(&mut model);
    let partners = partners::join(&mut model, &corrections.messages)?;
    assumptions::attach(&mut model);
    let carriers = faults::add_failures(&mut model, &partners);
    ids::name_data(&mut model);
    conversations::add_guards(&mut model, &partners);
    corrections::apply(&mut model, corrections)?;
    assumptions::add(&mut model, &partners);
    let mut net = translate::net(&model, &partners, &order, &carriers)?;
    net.drawing = drawing::read(&model, &partners, &net).into();
    net.files = files;
    Ok(net)
}

/// How many BPEL processes `net` is made of. They are its first subjects. Only BPEL's nets have a
/// process as their first activity: BPMN adds one after the nodes in it.
pub(crate) fn processes(net: &Net) -> usize {
    let mut are_processes = net.activities.iter().map(|activity| activity.kind == "process");
    if are_processes.next() == Some(true) { 1 + are_processes.filter(|&is| is).count() } else { 0 }
}
