//! An access matrix as a spreadsheet saves it.
//!
//! The header is the row that names the most of the model's data. That one rule settles the
//! separator, skips titles, and recognises a matrix that has its subjects across the top.

use super::{Column, Rights};
use crate::error::{Origin, Result};
use crate::formats::source::Source;
use crate::names::Pattern;
use crate::net::{Id, InputFile, Level, Net};
use crate::policy::select::{self, Catalogue};
use std::collections::BTreeMap;

/// The headings of columns that hold no rights.
const REMARKS: [&str; 4] = ["note", "comment", "remark", "description"];

/// A matrix file, not yet split into cells.
#[derive(Clone, Debug)]
pub(in crate::policy) struct Sheet {
    pub(in crate::policy) file: InputFile,
    pub(super) origin: Origin,
    text: String,
}

/// The cells of a row that hold something, each with its column.
type Row = Vec<(usize, Pattern)>;

impl Sheet {
    pub(in crate::policy) fn new(source: &Source) -> Result<Self> {
        if source.bytes.starts_with(b"PK\x03\x04") || source.bytes.starts_with(b"\xd0\xcf\x11\xe0") {
            return Err(source.origin(0).error("this is a workbook; save its sheet as CSV"));
        }
        let text = source.text()?.replace("\r\n", "\n").replace('\r', "\n");
        Ok(Self { file: source.input_file(), origin: source.origin(0), text })
    }

    fn rows(&self, separator: u8) -> Result<Vec<Row>> {
        let mut options = csv::ReaderBuilder::new();
        options.has_headers(false).flexible(true).delimiter(separator);
        let mut rows = Vec::new();
        for record in options.from_reader(self.text.as_bytes()).records() {
            let record = record.map_err(|error| self.origin.error(error.to_string()))?;
            // A record's position lies before the empty lines that precede it.
            let (line, start) = record.position().map_or((0, 0), |at| (at.line() as usize, at.byte() as usize));
            let skipped = self.text.as_bytes()[start..].iter().take_while(|&&byte| byte == b'\n').count();
            let origin = Origin { line: (line + skipped) as u32, ..self.origin.clone() };
            let cells = record.iter().map(|cell| cell.trim().trim_matches('"')).enumerate();
            let cells = cells.filter(|(_, cell)| !cell.is_empty());
            rows.push(cells.map(|(column, cell)| (column, Pattern::new(cell, origin.clone()))).collect::<Row>());
        }
        rows.retain(|row| !row.is_empty());
        Ok(rows)
    }

    /// The header and the rows below it, and whether the header names subjects.
    fn table(&self, net: &Net) -> Result<(Vec<Row>, bool)> {
        let (data, subjects) = (select::data(net), select::subjects(net));
        let mut best: Option<((usize, usize), u8, usize, bool)> = None;
        for separator in *b",;\t|" {
            let rows = self.rows(separator)?;
            for (at, row) in rows.iter().enumerate().filter(|(_, row)| row.iter().any(|cell| cell.0 > 0)) {
                for (known, turned) in [
                    (count_known(row, &data), false),
                    (count_known(&row[usize::from(row[0].0 == 0)..], &subjects), true),
                ] {
                    // Where no name is known, the first wide row is reported.
                    let score = (known, if known == 0 { row.len() + usize::from(row[0].0 > 0) } else { 0 });
                    if best.is_none_or(|(highest, ..)| score > highest) {
                        best = Some((score, separator, at, turned));
                    }
                }
            }
        }
        let Some((_, separator, header, turned)) = best else {
            return Err(self
                .origin
                .error("this is no access matrix: it needs data across the top, and a row for each subject"));
        };
        Ok((self.rows(separator)?.split_off(header), turned))
    }

    /// `readers` is the clearance of those who may read.
    pub(in crate::policy) fn columns(&self, net: &Net, readers: Option<Level>) -> Result<Vec<Column>> {
        let (rows, turned) = self.table(net)?;
        let (data, subjects) = (select::data(net), select::subjects(net));
        let grid = if turned { Grid::new(&rows, &subjects, &data) } else { Grid::new(&rows, &data, &subjects) }?;
        if let Some(corner) = grid.corner.filter(|&corner| !turned && !data.find(corner).is_empty()) {
            let cause =
                format!("'{}' is a datum, but stands above the subjects; the header needs a first cell", corner.text);
            return Err(corner.origin.error(cause));
        }
        let (objects, parties) = if turned { (&grid.left, &grid.top) } else { (&grid.top, &grid.left) };
        let parties: Vec<_> = parties.iter().map(|name| subjects.respelt(name)).collect();
        let mut columns = Vec::new();
        let mut listed = net.colours.map(|_| false);
        for (object, name) in objects.iter().enumerate() {
            let name = data.respelt(name);
            let colours = data.select([&name])?;
            if colours.iter().any(|&colour| std::mem::replace(&mut listed[colour], true)) {
                return Err(name.origin.error(format!("the datum '{}' stands twice in the matrix", name.text)));
            }
            let cell = |party: usize| if turned { grid.rights[object][party] } else { grid.rights[party][object] };
            let lines: Vec<_> = parties.iter().enumerate().map(|(party, name)| (name.clone(), cell(party))).collect();
            columns.push(Column {
                name: name.text,
                data: colours,
                rights: select::assign_subjects(net, &lines)?,
                readers,
            });
        }
        Ok(columns)
    }
}

fn knows<I: Id>(catalogue: &Catalogue<I>, name: &Pattern) -> bool {
    !catalogue.find(&catalogue.respelt(name)).is_empty()
}

fn count_known<I: Id>(row: &[(usize, Pattern)], catalogue: &Catalogue<I>) -> usize {
    row.iter().filter(|(_, name)| knows(catalogue, name)).count()
}

struct Grid<'a> {
    corner: Option<&'a Pattern>,
    top: Vec<&'a Pattern>,
    left: Vec<&'a Pattern>,
    /// By `left`, then by `top`.
    rights: Vec<Vec<Rights>>,
}

impl<'a> Grid<'a> {
    /// `across` and `down` hold the names that belong in the header and in the column of names.
    fn new<A: Id, D: Id>(rows: &'a [Row], across: &Catalogue<A>, down: &Catalogue<D>) -> Result<Self> {
        let (header, body) = (&rows[0], &rows[1..]);
        let at_header = &header[0].1.origin;
        let mut known: BTreeMap<usize, usize> = BTreeMap::new();
        body.iter()
            .flatten()
            .for_each(|(column, cell)| *known.entry(*column).or_default() += usize::from(knows(down, cell)));
        let most = known.into_iter().rev().max_by_key(|&(_, count)| count);
        let (names, _) = most.ok_or_else(|| at_header.error("no row follows this header"))?;
        let is_remark =
            |name: &Pattern| REMARKS.contains(&name.text.to_lowercase().trim_end_matches('s')) && !knows(across, name);
        let (remarks, top): (Vec<_>, Vec<_>) =
            header.iter().filter(|cell| cell.0 != names).partition(|cell| is_remark(&cell.1));
        if top.is_empty() {
            return Err(at_header.error("the names in this header do not stand above the rights"));
        }
        let mut grid = Self {
            corner: header.iter().find(|cell| cell.0 == names).map(|cell| &cell.1),
            top: top.iter().map(|cell| &cell.1).collect(),
            left: Vec::new(),
            rights: Vec::new(),
        };
        for row in body {
            let name = row.iter().find(|cell| cell.0 == names);
            grid.left.push(&name.ok_or_else(|| row[0].1.origin.error("this row has rights, but no name"))?.1);
            let mut rights = vec![Rights::default(); top.len()];
            for (column, cell) in row.iter().filter(|cell| cell.0 != names && remarks.iter().all(|r| r.0 != cell.0)) {
                let Ok(at) = top.binary_search_by_key(column, |cell| cell.0) else {
                    let hint = "a cell such as \"read, write\" needs its quotes";
                    return Err(cell.origin.error(format!("'{}' has no heading above it; {hint}", cell.text)));
                };
                rights[at] = Rights::read(cell)?;
            }
            grid.rights.push(rights);
        }
        Ok(grid)
    }
}

impl Rights {
    fn read(cell: &Pattern) -> Result<Self> {
        let text = cell.text.to_lowercase();
        let mut rights = Self::default();
        if ["none", "no", "no access", "n/a"].contains(&text.as_str()) {
            return Ok(rights);
        }
        for word in text.split(|c| " ,;/+&|-–—".contains(c)) {
            match word {
                "r" | "read" | "ro" => rights.read = true,
                "w" | "write" => rights.write = true,
                "rw" | "wr" | "readwrite" => rights = Self { read: true, write: true },
                "" | "and" | "only" => {}
                _ => {
                    let cause = format!("{:?} is no right: a cell holds read, write, both, '-' or nothing", cell.text);
                    return Err(cell.origin.error(cause));
                }
            }
        }
        Ok(rights)
    }
}
