//! The files that a study leaves.

use std::io;
use std::path::{Path, PathBuf};

use itertools::{Itertools, chain};
use lemon_core::{Error, Result, files};
use serde::Serialize;

use super::{Study, columns};
use crate::escape::csv_cell;
use crate::stream::csv_line;

const FILES: [&str; 5] = ["report.html", "test.csv", "split.csv", "method.ron", "settings.json"];

/// A model file, and the folder of reports beside it.
pub struct Destination {
    model: PathBuf,
    folder: PathBuf,
}

impl Destination {
    /// The folder is `model` with `.report` added. Every file is put to `check` now, so that a
    /// run cannot find out at its end that it has nowhere to write.
    pub fn new(model: &Path, check: impl Fn(&Path) -> Result<()>) -> Result<Self> {
        let destination = Self { model: model.to_owned(), folder: model.with_added_extension("report") };
        check(model)?;
        lemon_core::model::check_replaceable(model)?;
        check(&destination.checkpoint(0))?;
        let existed = destination.folder.exists();
        let checked = FILES.iter().try_for_each(|name| check(&destination.folder.join(name)));
        if !existed {
            // Checking made it, and a run that fails should leave nothing.
            let _ = std::fs::remove_dir(&destination.folder);
        }
        checked.map(|()| destination)
    }

    /// The HTML report.
    pub fn report(&self) -> PathBuf {
        self.folder.join(FILES[0])
    }

    /// Writes the model and the reports, and removes the saved progress. `settings` is whatever else
    /// it takes to repeat the run.
    pub fn write(&self, study: &Study<'_>, settings: &impl Serialize) -> Result<()> {
        study.model.save(&self.model)?;
        let settings = serde_json::json!({
            "version": env!("CARGO_PKG_VERSION"),
            "data": study.data.name,
            "features": study.data.scheme,
            "tasks": study.targets.tasks(),
            "plan": study.plan,
            "trained_on": study.model.first().trained_on(),
            "run": settings,
        });
        let contents = [
            study.html()?.into_bytes(),
            study.test_csv().map_err(Error::io(&self.folder))?,
            study.split_csv().into_bytes(),
            (study.model.first().method().to_ron()? + "\n").into_bytes(),
            format!("{settings:#}\n").into_bytes(),
        ];
        FILES
            .iter()
            .zip(contents)
            .try_for_each(|(name, bytes)| files::write(&self.folder.join(name), bytes))?;
        let mut checkpoints =
            (0..study.plan.networks()).map(|index| self.checkpoint(index)).filter(|path| path.exists());
        checkpoints.try_for_each(|path| std::fs::remove_file(&path).map_err(Error::io(&path)))
    }

    pub(super) fn checkpoint(&self, network: usize) -> PathBuf {
        self.model.with_added_extension(format!("{}.checkpoint", network + 1))
    }
}

impl Study<'_> {
    /// Each input row's set, as `lemon split` prints it, with a column for each round.
    fn split_csv(&self) -> String {
        let sets = self.rounds.iter().map(|round| round.split.of_rows(self.data)).collect_vec();
        let names = match sets.len() {
            1 => "split".to_owned(),
            rounds => (1..=rounds).map(|round| format!("split_{round}")).join(","),
        };
        let rows =
            (0..sets[0].len()).map(|row| format!("{row},{}\n", sets.iter().map(|sets| sets[row]).join(",")));
        chain!([format!("row,{names}\n")], rows).collect()
    }

    /// The test rows in the input's order, with their cells and both models' predictions.
    fn test_csv(&self) -> io::Result<Vec<u8>> {
        let (tasks, example) = (self.targets.tasks(), &self.rounds[0].test);
        let added = chain!(
            columns::names("pred", tasks, true),
            example.similarity.first().map(|_| "similarity".to_owned()),
            example.forest.iter().flat_map(|_| columns::names("forest", tasks, false)),
            ["row".to_owned()],
        );
        let mut lines =
            vec![(None, csv_line(b',', columns::header(&self.data.header, &added.collect_vec()))?)];
        for round in &self.rounds {
            for (at, &graph) in round.test.rows.iter().enumerate() {
                let input = self.data.record(graph).into_iter().flat_map(|(_, cells)| cells);
                let cells = chain!(
                    input.map(|cell| csv_cell(cell).into_owned()),
                    columns::cells(tasks, round.test.network.row(at), Some(&round.margins)),
                    round.test.similarity.get(at).map(|similarity| format!("{similarity:.3}")),
                    round.test.forest.iter().flat_map(|forest| columns::cells(tasks, forest.row(at), None)),
                    [self.data.rows[graph].to_string()],
                );
                lines.push((Some(graph), csv_line(b',', cells.collect_vec())?));
            }
        }
        Ok(lines.into_iter().sorted().flat_map(|(_, line)| line).collect())
    }
}
