//! Plugins as another crate would write them, and lemon as a library. docs/plugins.md explains them.

pub mod alignment;
#[cfg(test)]
#[path = "../../template/src/leaf_drop.rs"]
mod leaf_drop;
pub mod library;
pub mod one_hop;
pub mod ring_contraction;

#[test]
fn the_guide_shows_only_code_that_is_compiled() {
    let sources = [
        include_str!("../../template/src/main.rs"),
        include_str!("../../template/src/leaf_drop.rs"),
        include_str!("alignment.rs"),
        include_str!("library.rs"),
        include_str!("one_hop.rs"),
        include_str!("ring_contraction.rs"),
    ];
    let blocks: Vec<&str> = include_str!("../../docs/plugins.md").split("```rust").skip(1).collect();
    assert_eq!(blocks.len(), sources.len());
    for block in blocks.iter().filter_map(|block| block.split("```").next()) {
        assert!(sources.iter().any(|source| source.contains(block.trim())), "not in the sources:{block}");
    }
}
