//! One prediction, shared out among a molecule's atoms and bonds.

use std::fmt;

use itertools::chain;
use lemon_core::chem::{self, Depiction, Molecule};
use lemon_core::data::{FeatureScheme, Task, TaskKind};
use lemon_core::model::{Contributions, Ensemble};
use lemon_core::{Error, Result, suggestion};

use super::columns::likeliest;
use super::summary::number;
use crate::drawing::Drawing;

/// The time to lay a molecule out grows steeply with its size.
const MAX_DRAWN_ATOMS: usize = 500;

/// What a model predicts for one molecule, and why. It displays as a line for each atom and bond.
pub struct Explanation {
    /// The prediction in words.
    pub prediction: String,
    /// What each atom and bond adds to it.
    pub contributions: Contributions,
    depiction: Depiction,
}

impl Explanation {
    /// Explains `target`, which may be left out if the model has only one. Of several classes it
    /// explains the likeliest.
    pub fn new(model: &Ensemble, smiles: &str, target: Option<&str>) -> Result<Self> {
        let FeatureScheme::Molecules { features, strip_salts } = *model.first().scheme() else {
            return Err(Error::unsuitable(format!(
                "the model reads {}, not molecules",
                model.first().scheme()
            )));
        };
        let unreadable = |reason: String| Error::data(format!("{smiles:.80}"), reason);
        let smiles = smiles.trim();
        let kept = if strip_salts {
            chem::strip_salts(smiles).map_err(unreadable)?.into()
        } else {
            smiles.to_owned()
        };
        let graph = Molecule::parse(&kept, features).map_err(unreadable)?.graph();
        if graph.node_count() > MAX_DRAWN_ATOMS {
            return Err(unreadable(format!("only molecules of up to {MAX_DRAWN_ATOMS} atoms can be drawn")));
        }
        let (predicted, tasks) = (model.predict([graph.clone()].into_iter())?, model.first().tasks());
        let task = choose(tasks, target)?;
        let (Task { name, kind }, columns) = (&tasks[task], Task::columns(tasks).swap_remove(task));
        let class = likeliest(&predicted.row(0)[columns.clone()]);
        let value = f64::from(predicted.row(0)[columns.start + class]);
        let prediction = match (kind, model.margins.get(task).copied().flatten()) {
            (TaskKind::Binary([_, positive]), _) => format!("P({name} = {positive}) = {value:.3}"),
            (TaskKind::MultiClass(classes), _) => format!("P({name} = {}) = {value:.3}", classes[class]),
            (TaskKind::Regression, Some(margin)) => {
                format!("{name} = {} ± {}", number(value), number(margin.into()))
            }
            (TaskKind::Regression, None) => format!("{name} = {}", number(value)),
        };
        Ok(Self {
            prediction: prediction.replace(char::is_control, " "),
            contributions: model.explain(&graph, columns.start + class)?,
            depiction: Depiction::new(&kept, features).map_err(unreadable)?,
        })
    }

    /// The molecule as an SVG file, shaded relative to its strongest contribution.
    pub fn svg(&self) -> String {
        let Contributions { nodes, edges } = &self.contributions;
        let strongest = chain!(nodes, edges).map(|value| value.abs()).fold(f32::MIN_POSITIVE, f32::max);
        let caption = format!("{} (orange raises, blue lowers)", self.prediction);
        let mut drawing = Drawing { caption, ..Drawing::molecule(&self.depiction) };
        drawing.nodes.iter_mut().zip(nodes).for_each(|(node, value)| node.shade = value / strongest);
        drawing.edges.iter_mut().zip(edges).for_each(|(edge, value)| edge.shade = value / strongest);
        drawing.svg().into_string()
    }
}

impl fmt::Display for Explanation {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Depiction { atoms, bonds } = &self.depiction;
        let name = |atom: usize| format!("{}{}", atoms[atom].symbol, atom + 1);
        let atoms = (0..atoms.len()).map(|atom| format!("atom {}", name(atom)));
        let bonds = bonds.iter().map(|bond| format!("bond {}", bond.ends.map(name).join("-")));
        write!(out, "{}", self.prediction)?;
        let mut parts =
            chain!(atoms, bonds).zip(chain!(&self.contributions.nodes, &self.contributions.edges));
        parts.try_for_each(|(part, &value)| write!(out, "\n{part:<14} {:>9}", number(value.into())))
    }
}

fn choose(tasks: &[Task], target: Option<&str>) -> Result<usize> {
    let names = || tasks.iter().map(|task| task.name.as_str());
    match target {
        None if tasks.len() == 1 => Ok(0),
        None => Err(Error::unsuitable(format!(
            "choose what to explain with --target; {}",
            suggestion("", names())
        ))),
        Some(target) => {
            let exact = names().position(|name| name == target);
            exact.or_else(|| names().position(|name| name.eq_ignore_ascii_case(target))).ok_or_else(|| {
                Error::unsuitable(format!(
                    "the model has no target `{target}`; {}",
                    suggestion(target, names())
                ))
            })
        }
    }
}
