//! The user's own BPMN file with the findings on it: coloured by "BPMN in Color", and told in text annotations.
//!
//! What an earlier run added is taken out first, so a file can go back and forth between the modeller and the check.

mod diagram;
mod text;

use crate::formats::{source::Source, xml};
use crate::net::drawing::{Area, Shape, Sheet, centre};
use crate::report::briefing::Role;
use crate::report::{Finding, Report, markup};
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeMap;
use std::io::{Error, Result, Write};
use std::path::Path;
use text::{Splices, Tag};

const COLOUR: &str = "http://www.omg.org/spec/BPMN/non-normative/color/1.0";
/// The start of every id that is ours.
const OURS: &str = "ifcert_";

/// Each a fill and a border.
type Colours = [&'static str; 2];
const FAULT: Colours = ["#fde7e5", "#b3261e"];
const WAIVED: Colours = ["#eceff3", "#556173"];
const SECRET: Colours = ["#fff3cf", "#8a5a00"];
const OBSERVER: Colours = ["#efe6fa", "#6b3fa0"];
const RELEASE: Colours = ["#e4f5e9", "#1b7340"];

/// An annotation tells so many findings, and counts the rest.
const TOLD: usize = 3;
const NOTE_WIDTH: f64 = 260.;

/// What follows the artifacts in a process or a collaboration.
const AFTER_ARTIFACTS: [&str; 13] = [
    "resourceRole",
    "performer",
    "humanPerformer",
    "potentialOwner",
    "correlationSubscription",
    "supports",
    "conversation",
    "subConversation",
    "callConversation",
    "conversationAssociation",
    "participantAssociation",
    "correlationKey",
    "conversationLink",
];

/// Of a model's several files it gives the one whose name is in `name`, else the one with the first finding.
pub(super) fn render(report: &Report, name: Option<&Path>, out: &mut dyn Write) -> Result<()> {
    let drawing = report.net.map(|net| &net.drawing).filter(|drawing| !drawing.files.is_empty());
    let drawing = drawing.ok_or_else(|| Error::other("only a BPMN model can be given back as BPMN"))?;
    let stem = |path: &Path| path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
    let first = report.findings.iter().find_map(Finding::located).map(|element| &element.origin.file);
    let fit = |(path, _): &&(std::sync::Arc<str>, Vec<u8>)| {
        let own = stem(Path::new(&**path));
        (name.filter(|&name| stem(name).contains(&own)).map(|_| own.len()), first == Some(path))
    };
    let (path, bytes) = drawing.files.iter().rev().max_by_key(fit).expect("there is a file");
    let source = Source::new(path, bytes.clone()).map_err(Error::other)?;
    let encoding = xml::declared_encoding(&source).map_err(Error::other)?;
    let (original, encoding, _) = encoding.decode(bytes);

    let mut sheets: Vec<_> = drawing.sheets.iter().filter(|sheet| sheet.file.as_ref() == Some(path)).cloned().collect();
    let mut text = without_ours(&original)?;
    if sheets.is_empty() {
        sheets.extend(
            drawing
                .sheets
                .iter()
                .find(|sheet| sheet.unplaced)
                .map(|sheet| crate::report::picture::placed(sheet).into_owned()),
        );
        text = sheets.iter().try_fold(text, |text, sheet| diagram::added(&text, sheet))?;
    }
    for sheet in &mut sheets {
        sheet.shapes.retain(|shape| !in_file(&shape.id).starts_with(OURS));
        sheet.edges.retain(|edge| !in_file(&edge.id).starts_with(OURS));
    }
    let text = Marks::of(report, &sheets).put_on(&text, &mut sheets)?;

    out.write_all(&bytes[..encoding_rs::Encoding::for_bom(bytes).map_or(0, |(_, length)| length)])?;
    // encoding_rs writes no UTF-16. Elsewhere, a letter that the encoding lacks becomes a character reference.
    match encoding.name() {
        "UTF-16LE" => out.write_all(&text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>()),
        "UTF-16BE" => out.write_all(&text.encode_utf16().flat_map(u16::to_be_bytes).collect::<Vec<_>>()),
        _ => out.write_all(&encoding.encode(&text).0),
    }
}

/// An id as its own file has it: without the file's name that tells it from another file's, and without a prefix.
fn in_file(id: &str) -> &str {
    id.rsplit(['#', ':']).next().unwrap_or(id)
}

/// The names of the attributes by which `tag` has a colour.
fn colour_attributes(tag: &Tag) -> Vec<&str> {
    let is_colour =
        |name: &&str| [":background-color", ":border-color", ":fill", ":stroke"].iter().any(|end| name.ends_with(end));
    tag.attributes.iter().map(|(name, _)| name.as_str()).filter(is_colour).collect()
}

fn without_ours(text: &str) -> Result<String> {
    let (root, mut splices) = (Tag::root(text)?, Splices::new(text));
    for tag in root.all() {
        let is_ours =
            |name| [FAULT, WAIVED, SECRET, OBSERVER, RELEASE].iter().any(|own| tag.attribute(name) == Some(own[1]));
        let colours = colour_attributes(tag);
        if ["id", "bpmnElement"].iter().any(|name| tag.attribute(name).is_some_and(|id| id.starts_with(OURS))) {
            splices.remove(tag);
        } else if colours.iter().any(|name| is_ours(name)) {
            splices.set_attributes(tag, &colours, "");
        }
    }
    Ok(splices.applied())
}

/// By the ids in the file.
#[derive(Default)]
struct Marks {
    colours: FxHashMap<String, Colours>,
    /// By sheet and shape, or without a shape for the sheet as a whole.
    notes: BTreeMap<(usize, Option<usize>), Vec<String>>,
}

impl Marks {
    fn of(report: &Report, sheets: &[Sheet]) -> Self {
        let mut drawn: FxHashMap<&str, Vec<(usize, usize)>> = FxHashMap::default();
        for (number, sheet) in sheets.iter().enumerate() {
            for (at, shape) in sheet.shapes.iter().enumerate() {
                shape.ids().for_each(|id| drawn.entry(id).or_default().push((number, at)));
            }
        }
        let places =
            |id: &str| drawn.get(id).or_else(|| drawn.get(id.rsplit_once('#')?.0)).into_iter().flatten().copied();
        let shape = |(sheet, at): (usize, usize)| &sheets[sheet].shapes[at];
        let mut marks = Self::default();
        let verdict = format!("ifcert {}: {}. {}", report.command, report.verdict.word(), report.headline);
        marks.notes.insert((0, None), vec![verdict]);
        for (id, role) in &report.briefing.marks {
            let colours = match role {
                Role::Secret | Role::Both | Role::UsesSecret => SECRET,
                Role::Observer => OBSERVER,
                Role::Release => RELEASE,
            };
            marks.colours.extend(places(id).map(|place| (in_file(&shape(place).id).to_owned(), colours)));
        }
        for (number, finding) in report.shown().into_iter().enumerate() {
            let way = finding.way.iter().map(|station| (station.element(), station.tag));
            let all = way.clone().map(|(element, _)| element).chain(&finding.elements);
            let ids: FxHashSet<&str> = all.clone().map(|element| element.id.as_str()).collect();
            let nodes = ids.iter().flat_map(|id| places(id)).map(shape).filter(|shape| !shape.figure.is_frame());
            let nodes: FxHashSet<&str> = nodes.map(|shape| shape.id.as_str()).collect();
            let edges = sheets.iter().flat_map(|sheet| &sheet.edges);
            let edges =
                edges.filter(|edge| ids.contains(&*edge.id) || edge.ends.iter().all(|end| nodes.contains(&**end)));
            for id in nodes.iter().copied().chain(edges.map(|edge| edge.id.as_str())) {
                let colours = marks.colours.entry(in_file(id).to_owned()).or_insert(WAIVED);
                *colours = if finding.waived.is_some() { *colours } else { FAULT };
            }
            let deciding = way.clone().filter(|(_, tag)| *tag == Some("decides")).map(|(element, _)| element);
            let mut near = deciding.chain(&finding.elements).chain(all).flat_map(|element| places(&element.id));
            let waived = finding.waived.as_ref().map(|reason| format!(" Waived: {reason}")).unwrap_or_default();
            let place =
                near.find(|&place| !shape(place).figure.is_frame()).map_or((0, None), |(sheet, at)| (sheet, Some(at)));
            marks.notes.entry(place).or_default().push(format!(
                "{}. {}: {}{waived}",
                number + 1,
                finding.rule,
                finding.message
            ));
        }
        marks
    }

    fn put_on(&self, text: &str, sheets: &mut [Sheet]) -> Result<String> {
        let (root, mut splices) = (Tag::root(text)?, Splices::new(text));
        let declared =
            root.attributes.iter().find(|(_, value)| value == COLOUR).and_then(|(name, _)| name.strip_prefix("xmlns:"));
        let prefix = declared.unwrap_or(if root.attribute("xmlns:color").is_some() { "ifcertColor" } else { "color" });
        if declared.is_none() {
            splices.set_attributes(&root, &[], &format!(r#" xmlns:{prefix}="{COLOUR}""#));
        }
        let all = root.all();
        let planes: Vec<&Tag> = all.iter().copied().filter(|tag| tag.local_name() == "BPMNPlane").collect();
        let mut plane_of = FxHashMap::default();
        for (&plane, tag) in planes.iter().flat_map(|plane| plane.children.iter().map(move |tag| (plane, tag))) {
            let Some(id) = tag.attribute("bpmnElement").map(in_file) else { continue };
            plane_of.entry(id).or_insert(plane);
            if let Some([fill, border]) = self.colours.get(id) {
                let fill = if tag.local_name() == "BPMNShape" {
                    format!(r#" {prefix}:background-color="{fill}""#)
                } else {
                    String::new()
                };
                splices.set_attributes(
                    tag,
                    &colour_attributes(tag),
                    &format!(r#"{fill} {prefix}:border-color="{border}""#),
                );
            }
        }
        let mut shown_with = FxHashMap::default();
        for (number, (&(sheet, target), lines)) in self.notes.iter().enumerate() {
            let Some(sheet) = sheets.get_mut(sheet) else { continue };
            let target = target.map(|at| sheet.shapes[at].clone());
            let plane = target.iter().chain(&sheet.shapes).find_map(|shape| plane_of.get(in_file(&shape.id)));
            let shown = plane.and_then(|plane| plane.attribute("bpmnElement")).map(in_file);
            let holder = all.iter().find(|tag| shown.is_some() && tag.attribute("id") == shown);
            let last =
                holder.and_then(|own| own.children.iter().rfind(|tag| !AFTER_ARTIFACTS.contains(&tag.local_name())));
            let (Some(plane), Some(holder), Some(last)) = (plane, holder, last) else { continue };
            let mut told: Vec<_> = lines.iter().take(TOLD).map(|line| markup(line).into_owned()).collect();
            told.extend((lines.len() > TOLD).then(|| format!("And {} more.", lines.len() - TOLD)));
            let height = 12. + 14.4 * told.iter().map(|line| line.chars().count() / 38 + 1).sum::<usize>() as f64;
            let id = format!("{OURS}note_{number}");
            let note = Shape { id: id.clone(), area: free_place(sheet, target.as_ref(), height), ..Shape::default() };
            let (own, told) = (holder.prefix(), told.join("\n"));
            let mut model =
                vec![format!(r#"<{own}textAnnotation id="{id}"><{own}text>{told}</{own}text></{own}textAnnotation>"#)];
            let mut shapes = vec![diagram::shape(plane.prefix(), &id, note.area, "")];
            // Some tools draw more on a plane than it should have. Others drop that, and would miss the link's end.
            let known = shown_with.entry(shown).or_insert_with(|| diagram::shown_with(&root, holder, sheet));
            if let Some(target) = target.filter(|target| known.contains(in_file(&target.id))) {
                let (link, from) = (format!("{OURS}link_{number}"), in_file(&target.id));
                model.push(format!(r#"<{own}association id="{link}" sourceRef="{}" targetRef="{id}"/>"#, markup(from)));
                let end = note.border_towards(centre(target.area));
                shapes.push(diagram::edge(plane.prefix(), &link, &[target.border_towards(end), end]));
            }
            splices.insert_after(last, &model);
            plane.children.last().into_iter().for_each(|last| splices.insert_after(last, &shapes));
            sheet.shapes.push(note);
        }
        Ok(splices.applied())
    }
}

/// A place for an annotation that covers no shape and no line: near `target`, else above all.
fn free_place(sheet: &Sheet, target: Option<&Shape>, height: f64) -> Area {
    let meets = |a: Area, b: Area| (0..2).all(|i| a[i] < b[i] + b[i + 2] + 10. && b[i] < a[i] + a[i + 2] + 10.);
    let is_free = |&area: &Area| {
        // A text may hang below a shape.
        let nodes = sheet.shapes.iter().filter(|shape| !shape.figure.is_frame());
        let nodes = nodes
            .flat_map(|shape| [Some([shape.area[0], shape.area[1], shape.area[2], shape.area[3] + 20.]), shape.label]);
        let pieces = sheet.edges.iter().flat_map(|edge| edge.points.windows(2));
        let pieces = pieces.map(|own| {
            [
                own[0][0].min(own[1][0]),
                own[0][1].min(own[1][1]),
                (own[0][0] - own[1][0]).abs(),
                (own[0][1] - own[1][1]).abs(),
            ]
        });
        !nodes.flatten().chain(pieces).any(|other| meets(area, other))
    };
    let least = |axis: usize| sheet.shapes.iter().map(|shape| shape.area[axis]).reduce(f64::min).unwrap_or_default();
    let near = target.map(|target| centre(target.area));
    let around = near.into_iter().flat_map(|[x, y]| {
        let offsets = (1..12).flat_map(|ring| {
            [-1., 0., 1.]
                .into_iter()
                .flat_map(move |a| [-1., 1.].map(|b| [a, b].map(|side| side * 50. * f64::from(ring))))
        });
        offsets.map(move |[right, down]| [x + right - NOTE_WIDTH / 2., y + down - height / 2., NOTE_WIDTH, height])
    });
    { around }.find(is_free).unwrap_or([near.map_or(least(0), |[x, _]| x), least(1) - height - 30., NOTE_WIDTH, height])
}
