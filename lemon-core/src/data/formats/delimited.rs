//! CSV, TSV and `.smi` files.

use itertools::Itertools;

use super::layout::{self, SAMPLE, looks_like_smiles, names_smiles};
use super::lines::{Line, Lines, MAX_LINE};
use super::{Record, Table, trim};
use crate::Result;

/// In order of preference where two fit equally well.
const DELIMITERS: [char; 4] = ['\t', ';', ',', '|'];

pub(super) fn table(mut lines: Lines, is_smi: bool, wanted: Option<&str>) -> Result<Table> {
    let (name, sample) = (lines.name.clone(), lines.preview(SAMPLE)?);
    let Some(delimiter) = delimiter(&sample, is_smi) else {
        return spaced_table(lines, wanted);
    };
    let records = std::iter::from_fn(move || next_record(&mut lines, delimiter).transpose());
    let semicolons = delimiter == ';';
    Ok(Table { semicolons, ..layout::table(&name, Box::new(records), wanted)? })
}

/// The delimiter that leaves a SMILES alone in a cell on the most lines, or `None` for spaces.
fn delimiter(sample: &[Line], is_smi: bool) -> Option<char> {
    let fit = |delimiter: char| {
        let rows = sample.iter().map(|(_, line)| split(line, delimiter).unwrap_or_default()).collect_vec();
        let with_smiles = rows.iter().filter(|row| row.iter().any(|cell| looks_like_smiles(cell))).count();
        let named = rows.iter().any(|row| row.len() > 1 && row.iter().any(|cell| names_smiles(cell)));
        let parted = rows.iter().filter(|row| row.len() > 1).count();
        // Doubled, so that a header outweighs one line that a stray character happens to split well.
        (with_smiles + 2 * usize::from(named), parted)
    };
    let ((best, parted), delimiter) = DELIMITERS
        .into_iter()
        .rev()
        .map(|delimiter| (fit(delimiter), delimiter))
        .max_by_key(|&(fit, _)| fit)?;
    let spaced =
        sample.iter().filter(|(_, line)| words(line).iter().take(2).any(|word| looks_like_smiles(word)));
    let spaced = spaced.count();
    let prefer_spaces = if is_smi { parted == 0 || spaced > best } else { spaced > 2 * best };
    (!prefer_spaces).then_some(if parted == 0 { ',' } else { delimiter })
}

fn next_record(lines: &mut Lines, delimiter: char) -> Result<Option<Record>> {
    let Some((number, mut text)) = lines.next().transpose()? else { return Ok(None) };
    loop {
        if let Some(cells) = split(&text, delimiter) {
            return Ok(Some(Record::new(number, cells)));
        }
        // Only a line with a quote can close the cell, so the others need no new attempt.
        loop {
            let Some((_, more)) = lines.next().transpose()?.filter(|_| text.len() <= MAX_LINE) else {
                return Err(lines.error(number, "a quote opens on this line and is never closed"));
            };
            text.extend(["\n", &more]);
            if more.contains('"') {
                break;
            }
        }
    }
}

/// The trimmed cells of a row, or `None` if it ends inside a quoted cell.
///
/// Unlike a plain CSV parser, this sees a quote that follows padding, and does not let a stray
/// quote swallow the rows after it.
fn split(mut rest: &str, delimiter: char) -> Option<Vec<String>> {
    let mut cells = Vec::new();
    loop {
        let from = extended_smiles_length(rest, delimiter).unwrap_or(0);
        let end = rest[from..].find(delimiter).map(|end| from + end);
        let mut plain = end.map_or((rest, None), |end| (&rest[..end], Some(&rest[end + 1..])));
        let mut unquoted = None;
        if let Some(inside) = rest.trim_start_matches(' ').strip_prefix('"') {
            let (cell, after) = inside.split_at(closing_quote(inside)?);
            let after = after[1..].trim_start_matches(' ');
            if after.is_empty() || after.starts_with(delimiter) {
                (unquoted, plain.1) = (Some(cell.replace("\"\"", "\"")), after.strip_prefix(delimiter));
            } else if cell.contains('\n') {
                return None;
            }
        }
        cells.push(trim(unquoted.as_deref().unwrap_or(plain.0)).to_owned());
        match plain.1 {
            Some(after) => rest = after,
            None => return Some(cells),
        }
    }
}

/// The length of the extended SMILES that starts `text`, whose own bars and commas part no cells.
fn extended_smiles_length(text: &str, delimiter: char) -> Option<usize> {
    let cell = text.trim_start_matches(' ');
    let (smiles, rest) = cell.split_at(cell.find([' ', delimiter])?);
    let (extension, after) = rest.strip_prefix(" |")?.split_once('|')?;
    // Anything else between bars is a cell of a padded table.
    let is_extension =
        !extension.starts_with(' ') && (extension == "r" || extension.contains([':', '$', '(']));
    (is_extension && looks_like_smiles(smiles)).then_some(text.len() - after.len())
}

fn closing_quote(text: &str) -> Option<usize> {
    let mut from = 0;
    loop {
        let quote = from + text[from..].find('"')?;
        if !text[quote + 1..].starts_with('"') {
            return Some(quote);
        }
        from = quote + 2;
    }
}

/// The words of a line. The `|...|` of an extended SMILES stays with the SMILES.
fn words(line: &str) -> Vec<String> {
    let mut words = trim(line).split_whitespace().map(str::to_owned).collect_vec();
    if words.get(1).is_some_and(|word| word.len() > 1 && word.starts_with('|') && word.ends_with('|')) {
        let extension = words.remove(1);
        words[0].extend([" ", &extension]);
    }
    words
}

/// A table whose columns are parted by spaces. The last takes the rest of the line, as a name does.
fn spaced_table(mut lines: Lines, wanted: Option<&str>) -> Result<Table> {
    let name = lines.name.clone();
    let sample = lines.preview(SAMPLE)?.iter().map(|(_, line)| words(line)).collect_vec();
    let is_comment = |words: &[String]| words.first().is_none_or(|first| first.starts_with('#'));
    let mut above = sample.iter().filter(|words| !is_comment(words));
    let header =
        above.find(|words| words.iter().take(2).any(|word| names_smiles(word) || looks_like_smiles(word)));
    let width = header.filter(|words| words.iter().any(|word| names_smiles(word))).map_or(2, Vec::len);
    let records = lines.filter_map_ok(move |(number, line)| {
        let mut cells = words(&line);
        if cells.len() > width {
            let last = cells.split_off(width - 1).join(" ");
            cells.push(last);
        }
        (!is_comment(&cells)).then(|| Record::new(number, cells))
    });
    layout::table(&name, Box::new(records), wanted)
}
