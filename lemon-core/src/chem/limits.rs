//! Refuses, before the toolkit perceives its rings, a molecule that would take it minutes or gigabytes.

use cosmolkit::TopologyBlock;
use cosmolkit_core::RingSearchParams;
use petgraph::graph::UnGraph;
use petgraph::unionfind::UnionFind;
use petgraph::visit::EdgeRef;

use super::Parsed;

/// The most atoms that one SMILES may list.
pub const MAX_ATOMS: usize = 10_000;
/// Ring perception takes memory quadratic in the atoms of one ring system.
const MAX_RING_SYSTEM: usize = 2_500;
/// Each way round a macrocycle counts, and every ring that it runs through can double them.
const MAX_RINGS: usize = 5_000;

pub(super) fn too_many_atoms() -> String {
    format!("the molecule has more than {MAX_ATOMS} atoms, which is the limit")
}

pub(super) fn check(topology: &TopologyBlock) -> Parsed<()> {
    let (atoms, bonds) = (topology.atoms.len(), topology.bonds.len());
    if atoms == 0 {
        return Err("the molecule has no atoms".into());
    }
    if atoms > MAX_ATOMS {
        return Err(too_many_atoms());
    }
    if atoms > MAX_RING_SYSTEM && largest_ring_system(topology) > MAX_RING_SYSTEM {
        return Err(format!("a ring system has more than {MAX_RING_SYSTEM} atoms, which is the limit"));
    }
    let count_rings = || {
        let families = cosmolkit_core::find_ring_families(topology, &RingSearchParams::default());
        families.and_then(|families| families.num_relevant_cycles()).unwrap_or(usize::MAX)
    };
    // With few ring closures there cannot be many rings, so ordinary molecules skip the count.
    let is_intricate = bonds >= atoms + 8 || atoms > 100;
    if bonds > atoms + MAX_RINGS / 2 || is_intricate && count_rings() > MAX_RINGS {
        return Err(format!(
            "the molecule has more than {MAX_RINGS} rings or ways round them, which is the limit"
        ));
    }
    Ok(())
}

fn largest_ring_system(topology: &TopologyBlock) -> usize {
    let ends = topology.bonds.iter().map(|bond| (bond.begin().index() as u32, bond.end().index() as u32));
    let graph = UnGraph::<(), ()>::from_edges(ends);
    let mut in_ring = vec![true; graph.edge_count()];
    petgraph::algo::bridges(&graph).for_each(|bridge| in_ring[bridge.id().index()] = false);
    let mut systems = UnionFind::new(graph.node_count());
    for bond in graph.edge_references().filter(|bond| in_ring[bond.id().index()]) {
        systems.union(bond.source().index(), bond.target().index());
    }
    let mut sizes = vec![0; graph.node_count()];
    systems.into_labeling().into_iter().for_each(|system| sizes[system] += 1);
    sizes.into_iter().max().unwrap_or(0)
}
