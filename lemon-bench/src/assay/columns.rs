//! Predictions as the cells of a table.

use itertools::Itertools;
use lemon_core::data::{Task, TaskKind};

use crate::escape::csv_cell;

/// The names of the columns that [`cells`] fills, each starting with `prefix`.
pub(super) fn names(prefix: &str, tasks: &[Task], intervals: bool) -> Vec<String> {
    let names = |Task { name, kind }: &Task| {
        let endings = match kind {
            TaskKind::Regression if intervals => vec!["_low".to_owned(), "_high".to_owned()],
            TaskKind::MultiClass(classes) => classes.iter().map(|class| format!("_{class}")).collect(),
            _ => Vec::new(),
        };
        [String::new()]
            .into_iter()
            .chain(endings)
            .map(|ending| format!("{prefix}_{name}{ending}"))
            .collect_vec()
    };
    tasks.iter().flat_map(names).collect()
}

/// For each task: a probability; the likeliest class and each probability; or a value and, with
/// `margins`, the ends of its interval.
pub(super) fn cells(tasks: &[Task], predicted: &[f32], margins: Option<&[Option<f32>]>) -> Vec<String> {
    let mut cells = Vec::new();
    for (index, (task, columns)) in tasks.iter().zip(Task::columns(tasks)).enumerate() {
        let values = &predicted[columns];
        if let TaskKind::MultiClass(classes) = &task.kind {
            cells.push(csv_cell(&classes[likeliest(values)]).into_owned());
        }
        cells.extend(values.iter().map(f32::to_string));
        if let Some(margins) = margins.filter(|_| task.kind == TaskKind::Regression) {
            let margin = margins.get(index).copied().flatten();
            let end = |sign: f32| margin.map(|margin| (values[0] + sign * margin).to_string());
            cells.extend([-1.0, 1.0].map(|sign| end(sign).unwrap_or_default()));
        }
    }
    cells
}

/// The first of the largest values.
pub(super) fn likeliest(values: &[f32]) -> usize {
    values.iter().position_min_by(|a, b| b.total_cmp(a)).unwrap_or(0)
}

/// The input's columns and then the `added` ones. One of the input's that has an added one's name
/// gets `input_` before it, so that an old prediction is never taken for the new.
pub(super) fn header(input: &[String], added: &[String]) -> Vec<String> {
    let has = |names: &[String], name: &str| names.iter().any(|other| other.eq_ignore_ascii_case(name));
    let kept = input.iter().map(|name| {
        let mut kept = name.clone();
        while has(added, &kept) || kept != *name && has(input, &kept) {
            kept.insert_str(0, "input_");
        }
        csv_cell(&kept).into_owned()
    });
    kept.chain(added.iter().cloned()).collect()
}
