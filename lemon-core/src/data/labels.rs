//! From the cells of one column to a task and its labels.

use indexmap::IndexMap;
use itertools::Itertools;

use super::numbers::{DecimalMark, is_number, quantity};
use super::words::{is_chosen, is_missing, is_placeholder, is_slight, negates};
use super::{Label, TaskHint, TaskKind};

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

fn is_known(cell: &str) -> bool {
    !is_missing(cell) && !is_placeholder(cell)
}

/// The task that `cells` pose, and a label for each.
pub(super) fn read(
    cells: &[&str],
    hint: Option<TaskHint>,
    positive: &[String],
    semicolons: bool,
) -> Result<(TaskKind, Vec<Label>), Fault> {
    let (mut kind, mut labels) = read_unordered(cells, hint, positive, semicolons)?;
    if let TaskKind::Binary(classes) = &mut kind
        && is_first_positive(classes, positive)?
    {
        classes.reverse();
        for label in &mut labels {
            *label = label.exact().map_or(Label::Missing, |class| Label::Exact(1.0 - class));
        }
    }
    Ok((kind, labels))
}

fn is_first_positive([first, second]: &[String; 2], positive: &[String]) -> Result<bool, Fault> {
    let (a, b) = (first.to_lowercase(), second.to_lowercase());
    let both = format!("`{first:.40}` and `{second:.40}`");
    match (is_chosen(first, positive), is_chosen(second, positive)) {
        (true, true) => Err(Fault(None, format!("--positive names both {both}; give one"))),
        (true, false) => Ok(true),
        (false, true) => Ok(false),
        _ if negates(&b, &a) => Ok(true),
        // Numbers come in rising order.
        _ if negates(&a, &b) || is_number(&a) && is_number(&b) => Ok(false),
        _ => Err(Fault(
            None,
            format!("it is not known which of {both} is the positive class; name it with --positive WORD"),
        )),
    }
}

/// Like [`read`], with two classes in the order of their numbers or of the alphabet.
fn read_unordered(
    cells: &[&str],
    hint: Option<TaskHint>,
    positive: &[String],
    semicolons: bool,
) -> Result<(TaskKind, Vec<Label>), Fault> {
    let (numbers, words): (Vec<usize>, Vec<usize>) =
        cells.iter().positions(|cell| is_known(cell)).partition(|&index| is_number(cells[index]));
    if hint != Some(TaskHint::Classification)
        && let Some((_, unit)) = words.iter().find_map(|&word| quantity(cells[word]))
    {
        return read_numbers(&without_unit(cells, unit)?, Some(TaskHint::Regression), semicolons);
    }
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
        (None, Some(_), _) | (_, _, Some(TaskHint::Classification)) => read_words(cells, hint, positive),
        (Some(&number), Some(_), None) if numbers.len() < words.len() => {
            stray(number, "a number among words")
        }
        (Some(_), Some(&word), None) => stray(word, "not a number, though the other values are"),
    }
}

/// The numbers of `cells`, which must all be in `unit`.
fn without_unit<'a>(cells: &[&'a str], unit: &str) -> Result<Vec<&'a str>, Fault> {
    let plain = |unit: &str| unit.replace(['µ', 'μ'], "u");
    let number = |(index, &cell): (usize, &&'a str)| match quantity(cell) {
        Some((number, own)) if plain(own) == plain(unit) => Ok(number),
        None if !is_known(cell) => Ok(""),
        _ => Err(Fault(
            Some(index),
            format!(
                "`{cell:.40}` is not in {unit}, as other values are; write every value as a number in one unit, \
                 or if these are classes, say so with --task classification"
            ),
        )),
    };
    cells.iter().enumerate().map(number).collect()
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

fn read_words(
    cells: &[&str],
    hint: Option<TaskHint>,
    positive: &[String],
) -> Result<(TaskKind, Vec<Label>), Fault> {
    // The rows of each word, which is the same in any letter case.
    let mut rows = IndexMap::<String, Vec<usize>>::new();
    for index in cells.iter().positions(|cell| !is_missing(cell)) {
        rows.entry(cells[index].to_lowercase()).or_default().push(index);
    }
    rows.sort_keys();
    let real = rows.keys().filter(|word| !is_placeholder(word)).cloned().collect_vec();
    if let [a, b] = &real[..] {
        let are_opposites = negates(a, b) || negates(b, a);
        let is_none_a_class = !are_opposites || is_slight(a) || is_slight(b);
        if are_opposites || is_chosen(a, positive) || is_chosen(b, positive) {
            rows.retain(|word, _| real.contains(word) || is_none_a_class && word == "none");
        }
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

fn classes(names: Vec<String>) -> Result<TaskKind, Fault> {
    match &names[..] {
        [only] => Err(Fault(None, format!("every value is `{only:.40}`, so there is nothing to learn"))),
        [negative, positive] => Ok(TaskKind::Binary([negative.clone(), positive.clone()])),
        _ => Ok(TaskKind::MultiClass(names)),
    }
}
