//! From an experiment with axes to one experiment per point of their grid.

use indexmap::IndexMap;
use itertools::Itertools;
use lemon_core::spec::{Field, Node, Setting};
use lemon_core::{Result, suggestion};

use super::layers::{Change, Experiment};
use super::spec::{check_fields, entries, one_or_more};

const MAX_POINTS: usize = 10_000;

pub(super) struct Grid {
    /// For each axis, a change per value.
    axes: Vec<Vec<Change>>,
    /// The axes whose best point is picked on validation scores.
    pub best_of: Vec<String>,
}

/// An experiment with one value of each axis applied.
pub(super) struct Point {
    pub experiment: Experiment,
    /// Each axis with its value as tables show it.
    pub values: IndexMap<String, String>,
}

impl Grid {
    pub fn of(experiment: &Experiment) -> Result<Self> {
        let node = experiment.tree.get("axes");
        let fields = node.map(|node| entries(node, r#"axes such as `{"Gin.width": [32, 64]}`"#));
        let fields = fields.transpose()?.unwrap_or_default();
        let axes: Vec<_> = fields.iter().map(axis).try_collect()?;
        let points = axes.iter().fold(1_usize, |points, axis| points.saturating_mul(axis.len()));
        if let Some(node) = node.filter(|_| points > MAX_POINTS) {
            return Err(node.error(format!("a grid can have at most {MAX_POINTS} points")));
        }
        let is_axis = |change: &&Change| axes.iter().any(|axis| axis[0].setting.path == change.setting.path);
        if let Some(change) = experiment.overrides.iter().find(is_axis) {
            return Err(change
                .setting
                .value
                .error("an axis varies this; set the axis's values, or `axes={}`"));
        }
        let pick = |node: &Node| {
            let (name, names): (String, _) = (node.deserialize()?, fields.iter().map(|field| &field.key));
            if names.clone().contains(&name) {
                return Ok(name);
            }
            Err(node.error(format!("there is no axis `{name}`; {}", suggestion(&name, names))))
        };
        let best_of =
            experiment.tree.get("best_of").map_or(&[][..], one_or_more).iter().map(pick).try_collect()?;
        Ok(Self { axes, best_of })
    }

    /// Every point, with the last axis changing fastest. With no axes there is one.
    pub fn points(&self, experiment: &Experiment) -> impl Iterator<Item = Result<Point>> {
        self.axes.iter().multi_cartesian_product().map(|changes| {
            let mut point = Point { experiment: experiment.clone(), values: IndexMap::new() };
            for change in changes {
                point.values.extend(change.axis.clone().map(|axis| (axis, shown(&change.setting.value))));
                let for_methods = point.experiment.apply(change.clone())?;
                change.unmatched.set(change.unmatched.get() && for_methods.is_some());
                point.experiment.overrides.extend(for_methods);
            }
            Ok(point)
        })
    }

    /// Refuses an axis that has changed nothing.
    pub fn check(&self) -> Result<()> {
        self.axes.iter().flatten().try_for_each(Change::check)
    }
}

/// Reads `"path": [values]` or `"name": (path: "path", values: [values])`.
fn axis(field: &Field) -> Result<Vec<Change>> {
    let node = &field.node;
    node.fields().map_or(Ok(()), |fields| check_fields(fields, &["path", "values"]))?;
    let path: String = node.get("path").map_or_else(|| Ok(field.key.clone()), Node::deserialize)?;
    let list = node.get("values").unwrap_or(node);
    let values = list.items().filter(|values| !values.is_empty() && values.iter().map(shown).all_unique());
    let values = values.ok_or_else(|| list.error("expected a list of one or more different values"))?;
    let change = |value: &Node| Change {
        axis: Some(field.key.clone()),
        ..Change::new(Setting { path: path.clone(), value: value.clone() })
    };
    Ok(values.iter().map(change).collect())
}

fn shown(value: &Node) -> String {
    value.get("name").unwrap_or(value).text().unwrap_or_else(|| value.to_string())
}
