//! From the cells of one column to a task and its labels.

use indexmap::IndexMap;
use itertools::Itertools;

use super::numbers::DecimalMark;
use super::{Label, TaskHint, TaskKind};

/// What always means that a value is not known.
const MISSING: [&str; 9] = ["", "na", "n/a", "n.a.", "nan", "null", "#n/a", "<na>", "\\n"];
/// What means so among numbers and yes-or-no words, but could be a class among other words.
const PLACEHOLDERS: [&str; 8] = ["none", "-", "--", "–", "—", "?", ".", "missing"];
/// Words for the negative and the positive class.
const OPPOSITES: [[&str; 2]; 12] = [
    ["false", "true"],
    ["f", "t"],
    ["no", "yes"],
    ["n", "y"],
    ["negative", "positive"],
    ["neg", "pos"],
    ["inactive", "active"],
    ["-", "+"],
    ["low", "high"],
    ["fail", "pass"],
    ["falsch", "wahr"],
    ["faux", "vrai"],
];
/// The most classes that a task is inferred to have when they are words, and when they are numbers.
const MAX_INFERRED: [usize; 2] = [50, 10];

/// One of the three sets of a split.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "the names say it")]
pub enum SplitPart {
    Train,
    Valid,
    Test,
}

impl SplitPart {
    /// The set that a cell such as `Training` or `val` names.
    pub fn named(cell: &str) -> Option<Self> {
        match cell.to_lowercase().as_str() {
            "train" | "training" => Some(Self::Train),
            "valid" | "val" | "validation" | "dev" => Some(Self::Valid),
            "test" | "testing" => Some(Self::Test),
            _ => None,
        }
    }
}

/// Why a column gives no task, and the index of the cell that shows it, if one does.
pub(super) struct Fault(pub Option<usize>, pub String);

fn is_one_of(cell: &str, words: &[&str]) -> bool {
    words.iter().any(|word| word.eq_ignore_ascii_case(cell))
}

pub(super) fn is_missing(cell: &str) -> bool {
    is_one_of(cell, &MISSING)
}

pub(super) fn is_number(cell: &str) -> bool {
    DecimalMark::Point.read(cell).or_else(|| DecimalMark::Comma.read(cell)).is_some()
}

/// The task that `cells` pose, and a label for each.
pub(super) fn read(
    cells: &[&str],
    hint: Option<TaskHint>,
    semicolons: bool,
) -> Result<(TaskKind, Vec<Label>), Fault> {
    let is_known = |cell: &str| !is_missing(cell) && !is_one_of(cell, &PLACEHOLDERS);
    let (numbers, words): (Vec<usize>, Vec<usize>) =
        cells.iter().positions(|cell| is_known(cell)).partition(|&index| is_number(cells[index]));
    let stray = |index: usize, what: &str| {
        Err(Fault(
            Some(index),
            format!("`{:.40}` is {what}; correct it, or leave the cell empty", cells[index]),
        ))
    };
    match (numbers.first(), words.first(), hint) {
        (None, None, _) => Err(Fault(None, "it has no values".into())),
        (Some(_), None, _) => read_numbers(cells, hint, semicolons),
        (_, Some(&word), Some(TaskHint::Regression)) => stray(word, "not a number"),
        (None, Some(_), _) | (_, _, Some(TaskHint::Classification)) => read_words(cells, hint),
        (Some(&number), Some(_), None) if numbers.len() < words.len() => {
            stray(number, "a number among words")
        }
        (Some(_), Some(&word), None) => stray(word, "not a number, though the other values are"),
    }
}

fn read_numbers(
    cells: &[&str],
    hint: Option<TaskHint>,
    semicolons: bool,
) -> Result<(TaskKind, Vec<Label>), Fault> {
    let mark = DecimalMark::of(cells.iter().copied(), semicolons).map_err(|index| {
        let fix = "save the column with a decimal point and no thousands separator";
        Fault(
            Some(index),
            format!(
                "`{}` is ambiguous: its mark may be a decimal one or part thousands; {fix}",
                cells[index]
            ),
        )
    })?;
    let label = |(index, cell): (usize, &&str)| match mark.read(cell) {
        None if is_number(cell) => {
            Err(Fault(Some(index), format!("`{cell}` has another decimal mark than the other values")))
        }
        label => Ok(label.unwrap_or(Label::Missing)),
    };
    let labels: Vec<Label> = cells.iter().enumerate().map(label).try_collect()?;
    let bound = labels.iter().position(|label| matches!(label, Label::AtLeast(_) | Label::AtMost(_)));
    // Adding zero makes one value of 0 and -0.
    let known = labels.iter().filter_map(|label| label.exact()).map(|value| value + 0.0).collect_vec();
    let mut values = known.iter().copied().sorted_by(f32::total_cmp).dedup().collect_vec();
    if values == [0.0] || values == [1.0] {
        values = vec![0.0, 1.0];
    }
    let are_codes = matches!(values.first(), Some(0.0 | 1.0))
        && values.iter().tuple_windows().all(|(a, b)| b - a == 1.0)
        && values.len() <= MAX_INFERRED[1]
        && known.len() >= 5 * values.len();
    let are_classes = bound.is_none() && (values == [0.0, 1.0] || values == [-1.0, 1.0] || are_codes);
    match (hint, bound) {
        (Some(TaskHint::Classification), Some(index)) => {
            Err(Fault(Some(index), format!("the bound `{}` is no class", cells[index])))
        }
        (Some(TaskHint::Regression), _) => Ok((TaskKind::Regression, labels)),
        (None, _) if !are_classes => Ok((TaskKind::Regression, labels)),
        _ => {
            let class = |value: f32| Label::Exact(values.partition_point(|&other| other < value) as f32);
            let labels = labels.iter().map(|label| label.exact().map_or(Label::Missing, class)).collect();
            Ok((classes(values.iter().map(f32::to_string).collect())?, labels))
        }
    }
}

fn read_words(cells: &[&str], hint: Option<TaskHint>) -> Result<(TaskKind, Vec<Label>), Fault> {
    // The rows of each word, which is the same in any letter case.
    let mut rows = IndexMap::<String, Vec<usize>>::new();
    for index in cells.iter().positions(|cell| !is_missing(cell)) {
        rows.entry(cells[index].to_lowercase()).or_default().push(index);
    }
    rows.sort_keys();
    let real = rows.keys().filter(|word| !is_one_of(word, &PLACEHOLDERS)).cloned().collect_vec();
    if let [a, b] = &real[..]
        && (negates(a, b) || negates(b, a))
    {
        rows.retain(|word, _| real.contains(word));
    }
    if rows.len() == 2 && rows.keys().tuples().any(|(first, second)| negates(second, first)) {
        rows.reverse();
    }
    if hint.is_none() {
        let fix = "if these are classes, say so with --task classification";
        if rows.len() > MAX_INFERRED[0] {
            return Err(Fault(None, format!("it holds {} different words; {fix}", rows.len())));
        }
        let once = rows.values().filter(|rows| rows.len() == 1).map(|rows| rows[0]).min();
        if let Some(index) = once.filter(|_| rows.len() > 2) {
            return Err(Fault(
                Some(index),
                format!("`{:.40}` occurs only once and may be a slip; {fix}", cells[index]),
            ));
        }
    }
    let mut labels = vec![Label::Missing; cells.len()];
    for (class, rows) in rows.values().enumerate() {
        rows.iter().for_each(|&row| labels[row] = Label::Exact(class as f32));
    }
    Ok((classes(rows.values().map(|rows| cells[rows[0]].to_owned()).collect())?, labels))
}

/// Whether `negative` is the opposite of `positive`, as `non-toxic` is of `toxic`.
fn negates(negative: &str, positive: &str) -> bool {
    let prefix = negative.strip_suffix(positive).map(|prefix| prefix.trim_end_matches([' ', '-', '_']));
    let signs = negative.strip_suffix('-').is_some_and(|stem| positive.strip_suffix('+') == Some(stem));
    signs
        || OPPOSITES.contains(&[negative, positive])
        || prefix.is_some_and(|prefix| ["non", "not", "no", "in", "im", "un"].contains(&prefix))
}

fn classes(names: Vec<String>) -> Result<TaskKind, Fault> {
    match &names[..] {
        [only] => Err(Fault(None, format!("every value is `{only:.40}`, so there is nothing to learn"))),
        [negative, positive] => Ok(TaskKind::Binary([negative.clone(), positive.clone()])),
        _ => Ok(TaskKind::MultiClass(names)),
    }
}
