//! Numbers as spreadsheets write them.

use super::Label;

/// The most bytes in a number with its unit. A longer cell is text.
const MAX_QUANTITY: usize = 40;

/// How one column writes its numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum DecimalMark {
    Point,
    Comma,
}

impl DecimalMark {
    /// The mark that `cells` use, or the index of one that can be read either way, such as `1,234`.
    ///
    /// `semicolons` says that they come from a file whose cells are parted so.
    pub fn of<'a>(cells: impl Iterator<Item = &'a str>, semicolons: bool) -> Result<Self, usize> {
        let (mut points, mut commas, mut hundreds) = (0, 0, false);
        let (mut unsure_comma, mut unsure_point) = (None, None);
        for (index, cell) in cells.enumerate() {
            match (Self::Point.read(cell), Self::Comma.read(cell)) {
                (Some(_), None) => points += 1,
                (None, Some(_)) => commas += 1,
                (Some(a), Some(b)) if a == b => {
                    hundreds |= a.number().is_some_and(|value| value.abs() >= 100.0)
                }
                (Some(_), Some(_)) if cell.contains(',') => unsure_comma = unsure_comma.or(Some(index)),
                (Some(_), Some(_)) => unsure_point = unsure_point.or(Some(index)),
                (None, None) => {}
            }
        }
        match (unsure_comma, unsure_point) {
            _ if points + commas > 0 => Ok(if commas > points { Self::Comma } else { Self::Point }),
            (Some(_), None) if semicolons => Ok(Self::Comma),
            (Some(index), _) => Err(index),
            (None, Some(index)) if semicolons && hundreds => Err(index),
            (None, _) => Ok(Self::Point),
        }
    }

    /// A value such as `-1.5e3` or `45%`, or a bound such as `>10`.
    pub fn read(self, cell: &str) -> Option<Label> {
        let number = cell.trim_start_matches(['<', '>', '≤', '≥', '=', ' ']);
        let label = match cell[..cell.len() - number.len()].trim() {
            "" | "=" => Label::Exact,
            ">" | ">=" | "≥" | ">>" => Label::AtLeast,
            "<" | "<=" | "≤" | "<<" => Label::AtMost,
            _ => return None,
        };
        self.number(number.trim_end_matches('%').trim()).filter(|value| value.is_finite()).map(label)
    }

    fn number(self, text: &str) -> Option<f32> {
        if (self == Self::Point || !text.contains('.'))
            && let Ok(value) = text.parse()
        {
            return Some(value);
        }
        let (mark, grouping) = if self == Self::Point { ('.', ',') } else { (',', '.') };
        let (sign, digits) = match text.strip_prefix(['-', '−', '–']) {
            Some(digits) => ("-", digits),
            None => ("", text.strip_prefix('+').unwrap_or(text)),
        };
        let (whole, fraction) =
            digits.split_once(mark).map_or((digits, None), |(whole, rest)| (whole, Some(rest)));
        let groups: Vec<&str> = whole.split([grouping, ' ', '\u{a0}', '\u{202f}', '\'', '’']).collect();
        let in_thousands = (1..=3).contains(&groups[0].len())
            && !groups[0].starts_with('0')
            && groups[1..]
                .iter()
                .all(|group| group.len() == 3 && group.bytes().all(|byte| byte.is_ascii_digit()));
        if groups.len() > 1 && !in_thousands {
            return None;
        }
        let fraction = fraction.map_or(String::new(), |fraction| format!(".{fraction}"));
        format!("{sign}{}{fraction}", groups.concat()).parse().ok()
    }
}

pub(super) fn is_number(cell: &str) -> bool {
    DecimalMark::Point.read(cell).or_else(|| DecimalMark::Comma.read(cell)).is_some()
}

/// The number and the unit of a cell such as `>10 uM` or `5mg/kg`. Names such as `2B` and `5HT2A` have none.
pub(super) fn quantity(cell: &str) -> Option<(&str, &str)> {
    if cell.len() > MAX_QUANTITY || is_number(cell) {
        return None;
    }
    // From the right, so that the `e` of `1e-3 M` does not start the unit.
    let starts = cell.rmatch_indices(|first: char| first.is_alphabetic() || first == '°');
    let (number, unit) =
        starts.map(|(at, _)| cell.split_at(at)).find(|(number, _)| is_number(number.trim()))?;
    let is_unit = number.ends_with(char::is_whitespace)
        || unit.len() > 1 && unit.contains(char::is_lowercase)
        || matches!(unit, "M" | "h" | "s" | "K" | "°C");
    is_unit.then_some((number.trim(), unit))
}

/// Whether `cell` is a number, with or without a unit.
pub(super) fn is_measurement(cell: &str) -> bool {
    is_number(cell) || quantity(cell).is_some()
}
