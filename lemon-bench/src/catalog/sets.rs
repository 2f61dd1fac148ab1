//! What is known of each published set.

use std::path::Path;

use lemon_core::data::TaskHint::{Classification, Regression};
use lemon_core::data::{Hints, Source, TaskHint};

const MOLECULENET_URL: &str = "https://deepchemdata.s3-us-west-1.amazonaws.com/datasets";
const TU_URL: &str = "https://www.chrsmrrs.com/graphkerneldatasets";
const ZINC_URL: &str = "https://raw.githubusercontent.com/aspuru-guzik-group/chemical_vae/master/models/\
                        zinc_properties/250k_rndm_zinc_drugs_clean_3.csv";
const MOSES_URL: &str = "https://media.githubusercontent.com/media/molecularsets/moses/master/data/train.csv";

enum Tasks {
    One(&'static str, TaskHint),
    /// This many binary tasks, which are all the columns but the SMILES and an identifier.
    All(usize),
}

/// Name, the publisher's file, rows and tasks.
const MOLECULENET: [(&str, &str, usize, Tasks); 11] = [
    ("BBBP", "BBBP.csv", 2050, Tasks::One("p_np", Classification)),
    ("Tox21", "tox21.csv.gz", 7831, Tasks::All(12)),
    ("ToxCast", "toxcast_data.csv.gz", 8597, Tasks::All(617)),
    ("SIDER", "sider.csv.gz", 1427, Tasks::All(27)),
    ("ClinTox", "clintox.csv.gz", 1484, Tasks::All(2)),
    ("MUV", "muv.csv.gz", 93087, Tasks::All(17)),
    ("HIV", "HIV.csv", 41127, Tasks::One("HIV_active", Classification)),
    ("BACE", "bace.csv", 1513, Tasks::One("Class", Classification)),
    (
        "ESOL",
        "delaney-processed.csv",
        1128,
        Tasks::One("measured log solubility in mols per litre", Regression),
    ),
    ("FreeSolv", "SAMPL.csv", 642, Tasks::One("expt", Regression)),
    ("Lipophilicity", "Lipophilicity.csv", 4200, Tasks::One("exp", Regression)),
];

/// The TUDatasets that are known without `tu:`, with their number of graphs where it is checked.
const TU: [(&str, Option<usize>); 16] = [
    ("MUTAG", Some(188)),
    ("NCI1", Some(4110)),
    ("PROTEINS", Some(1113)),
    ("DD", Some(1178)),
    ("IMDB-BINARY", Some(1000)),
    ("IMDB-MULTI", Some(1500)),
    ("REDDIT-BINARY", Some(2000)),
    ("COLLAB", None),
    ("REDDIT-MULTI-5K", None),
    ("REDDIT-MULTI-12K", None),
    ("NCI109", None),
    ("PTC_MR", None),
    ("ENZYMES", None),
    ("Mutagenicity", None),
    ("PROTEINS_full", None),
    ("github_stargazers", None),
];

pub(super) struct Set {
    pub name: String,
    /// Its folder under the data folder.
    pub folder: &'static str,
    /// What a download is saved as.
    pub file: String,
    pub url: String,
    pub hints: Hints,
}

impl Set {
    pub fn names() -> impl Iterator<Item = &'static str> {
        MOLECULENET.iter().map(|set| set.0).chain(["ZINC", "MOSES"]).chain(TU.map(|set| set.0))
    }

    /// The set with this name or file stem, in any letter case.
    pub fn named(text: &str) -> Option<Self> {
        let is_plain = |name: &&str| name.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c));
        let tu = text
            .split_once(':')
            .filter(|(prefix, _)| prefix.eq_ignore_ascii_case("tu"))
            .map(|(_, name)| name);
        if let Some(name) = tu {
            return Some(name).filter(is_plain).filter(|name| !name.is_empty()).map(Self::tu);
        }
        let corpora = [
            // The publisher's CSV edition is one molecule shorter than the SMILES file.
            Self::corpus("ZINC", "250k_rndm_zinc_drugs_clean.csv", ZINC_URL, &[249_456, 249_455]),
            Self::corpus("MOSES", "moses_train.csv", MOSES_URL, &[1_584_663]),
        ];
        let mut all =
            MOLECULENET.iter().map(Self::moleculenet).chain(corpora).chain(TU.map(|set| Self::tu(set.0)));
        all.find(|set| set.stems().any(|stem| stem.eq_ignore_ascii_case(text)))
    }

    pub fn tu(name: &str) -> Self {
        let known = TU.into_iter().find(|known| known.0.eq_ignore_ascii_case(name));
        let (name, graphs) = known.unwrap_or((name, None));
        let hints = Hints { rows: graphs.into_iter().collect(), ..Hints::default() };
        Self {
            name: name.into(),
            folder: "tu",
            file: format!("{name}.zip"),
            url: format!("{TU_URL}/{name}.zip"),
            hints,
        }
    }

    fn corpus(name: &str, file: &str, url: &str, rows: &[usize]) -> Self {
        let hints = Hints { rows: rows.to_vec(), ..Hints::default() };
        Self { name: name.into(), folder: "pretrain", file: file.into(), url: url.into(), hints }
    }

    fn moleculenet((name, file, rows, tasks): &(&str, &str, usize, Tasks)) -> Self {
        let (targets, all_targets, task) = match *tasks {
            Tasks::One(column, task) => (vec![column.to_owned()], None, task),
            Tasks::All(count) => (Vec::new(), Some(count), Classification),
        };
        let hints = Hints {
            smiles_column: Some(if *name == "BACE" { "mol" } else { "smiles" }.into()),
            targets,
            all_targets,
            task: Some(task),
            rows: vec![*rows],
            benchmark: true,
            rewritten: ["BBBP", "ClinTox", "ToxCast"].contains(name),
        };
        let url = format!("{MOLECULENET_URL}/{file}");
        Self { name: (*name).into(), folder: "moleculenet", file: (*file).into(), url, hints }
    }

    /// What its file may be called, less the endings.
    pub fn stems(&self) -> impl Iterator<Item = &str> {
        self.file.split('.').take(1).chain([self.name.as_str()])
    }

    pub fn source(&self, path: &Path) -> Source {
        Source::file(path).named(&self.name, self.hints.clone())
    }
}
