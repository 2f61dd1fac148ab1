use std::path::PathBuf;

use clap::Args;
use lemon_bench::drawing::{Drawing, side_by_side};
use lemon_core::chem::{Depiction, Molecule, MoleculeFeatures};
use lemon_core::random::Seed;
use lemon_core::spec::Node;
use lemon_core::{Error, Result, View, files, view_of};

/// Draw a molecule beside views of it, as SVG
#[derive(Args)]
pub struct Draw {
    /// The molecule
    smiles: String,
    /// A view, as in `NodeDrop(ratio: 0.3)`. Repeat it for more
    #[arg(long = "view", value_name = "RON", default_value = "LineGraphView")]
    views: Vec<String>,
    /// Seeds the views
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// What the views see of atoms and bonds
    #[arg(long, value_name = "rich|paper", default_value = "rich")]
    features: MoleculeFeatures,
    /// The file to write
    #[arg(long, value_name = "FILE.svg")]
    out: PathBuf,
}

impl Draw {
    pub fn run(self) -> Result<()> {
        if !self.out.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("svg")) {
            return Err(Error::unsuitable("the drawing is SVG, so --out must end in .svg"));
        }
        let unreadable = |reason| Error::data(&self.smiles, reason);
        let source = Molecule::parse(&self.smiles, self.features).map_err(unreadable)?.graph();
        let molecule = Drawing::molecule(&Depiction::new(&self.smiles, self.features).map_err(unreadable)?);
        let mut panels = vec![Drawing { caption: "molecule".into(), ..molecule.clone() }];
        for (slot, text) in self.views.iter().enumerate() {
            let spec = Node::parse(&format!("--view {text}"), text)?;
            let view: Box<dyn View> = spec.deserialize()?;
            let graph = view_of(&*view, &source, &mut lemon_core::Draw::new(Seed::new(self.seed), slot));
            let graph = graph.map_err(|error| spec.error(error))?;
            panels.push(Drawing { caption: view.typetag_name().into(), ..molecule.of_view(&source, &graph) });
        }
        files::write(&self.out, side_by_side(&panels).into_string())
    }
}
