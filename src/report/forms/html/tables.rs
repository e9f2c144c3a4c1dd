//! A report's own table: plain, or as a matrix with a key.

use crate::report::{Report, markup, words};
use std::io::{Result, Write};

/// A wider matrix would fit neither a screen nor paper, so each of its rows lists the columns that have each word.
const COLUMNS: usize = 12;

pub(super) fn of(report: &Report, out: &mut dyn Write) -> Result<()> {
    let Some((header, rows)) = report.table.split_first() else { return Ok(()) };
    if report.key.is_empty() {
        return plain(&report.table, out);
    }
    let used = |(word, _): &&(&str, &str)| rows.iter().any(|row| row[1..].iter().any(|cell| cell == word));
    let key: Vec<_> = report.key.iter().enumerate().filter(|(_, entry)| used(entry)).collect();
    write!(out, r#"<section><table class="matrix"><thead><tr><th>{}"#, markup(&header[0]))?;
    let is_narrow = header.len() <= 1 + COLUMNS;
    let listed: Vec<_> = key.iter().filter(|(rank, _)| rank + 1 < report.key.len()).map(|(_, entry)| entry.0).collect();
    let titles = if is_narrow { header[1..].iter().map(String::as_str).collect() } else { listed.clone() };
    titles.iter().try_for_each(|title| write!(out, "<th>{}", markup(title)))?;
    writeln!(out, "</thead>")?;
    for row in rows {
        write!(out, r#"<tr><th scope="row">{}"#, markup(&row[0]))?;
        if is_narrow {
            for cell in &row[1..] {
                let rank = report.key.iter().position(|(word, _)| word == cell).unwrap_or_default();
                write!(out, r#"<td class="word-{rank}">{}"#, markup(cell))?;
            }
        } else {
            for word in &listed {
                let columns = header.iter().zip(row).skip(1).filter(|(_, cell)| cell == word);
                write!(out, "<td>{}", columns.map(|(name, _)| markup(name)).collect::<Vec<_>>().join(", "))?;
            }
        }
        writeln!(out)?;
    }
    write!(out, r#"</table><p class="faint">"#)?;
    for (rank, (word, meaning)) in key.into_iter().filter(|(_, (word, _))| is_narrow || listed.contains(word)) {
        write!(out, r#"<b class="word-{rank}">{word}</b> {meaning}. "#)?;
    }
    writeln!(out, "</p></section>")
}

fn plain(rows: &[Vec<String>], out: &mut dyn Write) -> Result<()> {
    let class = |column| if words::is_numeric(rows, column) { r#" class="figure""# } else { "" };
    let classes: Vec<&str> = (0..rows[0].len()).map(class).collect();
    writeln!(out, "<section><table>")?;
    for (number, row) in rows.iter().enumerate() {
        let tag = if number == 0 { "th" } else { "td" };
        let cells = row.iter().zip(&classes).map(|(cell, class)| format!("<{tag}{class}>{}", markup(cell)));
        writeln!(out, "<tr>{}", cells.collect::<String>())?;
    }
    writeln!(out, "</table></section>")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_wide_matrix_lists_the_columns_that_have_each_word() {
        let mut report = Report::new("flows", "model", false, None);
        report.key = &[("reads", ""), ("infers", ""), ("-", "")];
        let cell = |column: usize| if column.is_multiple_of(10) { "reads" } else { "-" }.to_owned();
        report.table = vec![(0..=20).map(|column| format!("S{column}")).collect(), (0..=20).map(cell).collect()];
        let mut page = Vec::new();
        of(&report, &mut page).unwrap();
        let page = String::from_utf8(page).unwrap();
        assert!(page.contains("<th>S0<th>reads</thead>") && page.contains("<td>S10, S20\n"), "{page}");
    }
}
