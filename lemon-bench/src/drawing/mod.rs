//! Molecules and other small graphs as SVG.

mod view;

use itertools::Itertools;
use lemon_core::chem::{Depiction, DrawnAtom};
use maud::{Markup, html};

/// Pixels per unit of length, in which a bond is about 1.5 long.
const SCALE: f64 = 26.0;
const MARGIN: f64 = 30.0;
const CAPTION_HEIGHT: f64 = 24.0;
/// How far short of a label its edges stop.
const LABEL_RADIUS: f64 = 10.0;
const LINE_GAP: f64 = 4.5;
const INK: &str = "#222";

/// A graph laid out in the plane.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Drawing {
    /// The text under it.
    pub caption: String,
    /// Its nodes.
    pub nodes: Vec<Node>,
    /// Its edges.
    pub edges: Vec<Edge>,
}

/// A node of a [`Drawing`].
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Node {
    /// Where it stands. A bond is about 1.5 long, and y points up.
    pub position: [f64; 2],
    /// Its text. Without any it is a bare corner, like a carbon.
    pub label: String,
    /// The colour behind it: 1 is full orange, -1 full blue, and 0 none.
    pub shade: f32,
}

/// An edge of a [`Drawing`].
#[derive(Clone, Debug, PartialEq)]
pub struct Edge {
    /// Its nodes.
    pub ends: [usize; 2],
    /// How many parallel lines it has.
    pub lines: u8,
    /// The colour behind it, as for a [`Node`].
    pub shade: f32,
}

impl Drawing {
    /// The skeletal formula of a molecule: node `i` is atom `i`, and edge `i` is bond `i`.
    pub fn molecule(depiction: &Depiction) -> Self {
        let mut bonded = vec![false; depiction.atoms.len()];
        depiction.bonds.iter().flat_map(|bond| bond.ends).for_each(|atom| bonded[atom] = true);
        let nodes = depiction.atoms.iter().zip(bonded).map(|(atom, bonded)| {
            let implied = bonded && atom.symbol == "C" && atom.charge == 0;
            let label = if implied { String::new() } else { atom_label(atom) };
            Node { position: atom.position, label, shade: 0.0 }
        });
        let edges =
            depiction.bonds.iter().map(|bond| Edge { ends: bond.ends, lines: bond.lines, shade: 0.0 });
        Self { caption: String::new(), nodes: nodes.collect(), edges: edges.collect() }
    }

    /// An `svg` element, which is also a whole SVG file.
    pub fn svg(&self) -> Markup {
        side_by_side(std::slice::from_ref(self))
    }

    fn panel(&self, frame: &Frame) -> Markup {
        let points = self.nodes.iter().map(|node| frame.place(node.position)).collect_vec();
        html! {
            @for Edge { ends, shade, .. } in self.edges.iter().filter(|edge| edge.shade != 0.0) {
                path d=(segment(ends.map(|end| points[end]))) stroke=(colour(*shade)) stroke-width="11" {}
            }
            @for (node, [x, y]) in self.nodes.iter().zip(&points).filter(|(node, _)| node.shade != 0.0) {
                circle cx=(x.round()) cy=(y.round()) r="12" fill=(colour(node.shade)) {}
            }
            path d=(self.edges.iter().map(|edge| self.lines(edge, &points)).join("")) stroke=(INK) stroke-width="1.5" {}
            @for (node, [x, y]) in self.nodes.iter().zip(&points).filter(|(node, _)| !node.label.is_empty()) {
                text x=(x.round()) y=(y.round() + 4.5) { (node.label) }
            }
        }
    }

    /// The parallel lines of an edge, which stop short of any label.
    fn lines(&self, edge: &Edge, points: &[[f64; 2]]) -> String {
        let [from, to] = edge.ends.map(|end| points[end]);
        let length = (to[0] - from[0]).hypot(to[1] - from[1]).max(f64::EPSILON);
        let [dx, dy] = [0, 1].map(|axis| (to[axis] - from[axis]) / length);
        let [start, end] = edge.ends.map(|end| match self.nodes[end].label.chars().count() {
            0 => 0.0,
            letters => (LABEL_RADIUS + 3.5 * (letters - 1) as f64 * dx.abs()).min(length / 2.0),
        });
        let line = |line: u8| {
            let aside = (f64::from(line) - f64::from(edge.lines - 1) / 2.0) * LINE_GAP;
            segment(
                [start, length - end]
                    .map(|at| [from[0] + at * dx - aside * dy, from[1] + at * dy + aside * dx]),
            )
        };
        (0..edge.lines).map(line).collect()
    }
}

/// One `svg` element with a panel for each drawing. A position is the same spot in every panel.
pub fn side_by_side(drawings: &[Drawing]) -> Markup {
    let frame = Frame::around(drawings);
    let captioned = drawings.iter().any(|drawing| !drawing.caption.is_empty());
    let width = frame.size[0] * drawings.len() as f64;
    let height = frame.size[1] + if captioned { CAPTION_HEIGHT } else { 0.0 };
    html! {
        svg xmlns="http://www.w3.org/2000/svg" role="img" width=(width) height=(height)
            viewBox={ "0 0 " (width) " " (height) }
            font-family="sans-serif" font-size="13" text-anchor="middle" fill=(INK) stroke-linecap="round" {
            rect width="100%" height="100%" fill="white" {}
            @for (panel, drawing) in drawings.iter().enumerate() {
                g transform={ "translate(" (frame.size[0] * panel as f64) ")" } {
                    (drawing.panel(&frame))
                    @if captioned { text x=(frame.size[0] / 2.0) y=(height - 12.0) { (drawing.caption) } }
                }
            }
        }
    }
}

/// The part of the plane that a panel shows.
struct Frame {
    centre: [f64; 2],
    /// In pixels.
    size: [f64; 2],
}

impl Frame {
    fn around(drawings: &[Drawing]) -> Self {
        let [x, y] = [0, 1].map(|axis| {
            let along = drawings.iter().flat_map(|drawing| &drawing.nodes).map(|node| node.position[axis]);
            along.minmax().into_option().unwrap_or_default()
        });
        let [width, height] = [x, y].map(|(low, high)| ((high - low) * SCALE + 2.0 * MARGIN).ceil());
        let letters = drawings.iter().map(|drawing| drawing.caption.chars().count()).max().unwrap_or(0);
        Self {
            centre: [x, y].map(|(low, high)| (low + high) / 2.0),
            size: [width.max(8.0 * letters as f64), height],
        }
    }

    fn place(&self, [x, y]: [f64; 2]) -> [f64; 2] {
        [self.size[0] / 2.0 + (x - self.centre[0]) * SCALE, self.size[1] / 2.0 - (y - self.centre[1]) * SCALE]
    }
}

fn atom_label(atom: &DrawnAtom) -> String {
    let counted = |count: u8, digits: &str| match count {
        0 | 1 => String::new(),
        _ => count
            .to_string()
            .bytes()
            .filter_map(|digit| digits.chars().nth(usize::from(digit - b'0')))
            .collect(),
    };
    let hydrogen = if atom.hydrogens > 0 { "H" } else { "" };
    let sign = ["⁻", "", "⁺"][(atom.charge.signum() + 1) as usize];
    let (hydrogens, charges) =
        (counted(atom.hydrogens, "₀₁₂₃₄₅₆₇₈₉"), counted(atom.charge.unsigned_abs(), "⁰¹²³⁴⁵⁶⁷⁸⁹"));
    format!("{}{hydrogen}{hydrogens}{charges}{sign}", atom.symbol)
}

fn segment([[x1, y1], [x2, y2]]: [[f64; 2]; 2]) -> String {
    format!("M{x1:.1} {y1:.1}L{x2:.1} {y2:.1}")
}

/// A blend from white, so that shades do not darken where they overlap.
fn colour(shade: f32) -> String {
    let full: [f32; 3] = if shade > 0.0 { [245.0, 145.0, 50.0] } else { [90.0, 160.0, 230.0] };
    let [red, green, blue] = full.map(|full| (255.0 + (full - 255.0) * shade.abs().min(1.0)).round() as u8);
    format!("#{red:02x}{green:02x}{blue:02x}")
}

#[cfg(test)]
mod tests {
    use lemon_core::chem::MoleculeFeatures;

    use super::*;

    #[test]
    fn a_molecule_shows_its_heteroatoms_bond_orders_and_shades() {
        let depiction = Depiction::new("N#Cc1ccc(cc1)C(=O)[O-].[NH4+]", MoleculeFeatures::Rich).unwrap();
        let mut drawing = Drawing { caption: "a <salt>".into(), ..Drawing::molecule(&depiction) };
        let labels = drawing.nodes.iter().map(|node| node.label.as_str()).filter(|label| !label.is_empty());
        assert_eq!(labels.collect_vec(), ["N", "O", "O⁻", "NH₄⁺"]);
        (drawing.nodes[0].shade, drawing.edges[1].shade) = (1.0, -1.0);
        let svg = drawing.svg().into_string();
        // 11 bonds, of which 4 are double and 1 is triple, and the shade of one.
        assert_eq!(svg.matches('L').count(), 11 + 4 + 2 + 1);
        assert!(svg.contains("#f59132") && svg.contains("#5aa0e6") && svg.contains("a &lt;salt&gt;"));
    }
}
