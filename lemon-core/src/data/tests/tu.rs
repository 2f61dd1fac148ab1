use itertools::Itertools;

use super::*;

const PLAIN: [(&str, &str); 3] = [
    ("T/T_A.txt", "1, 2\n2, 1\n"),
    ("T/T_graph_indicator.txt", "1\n1\n1\n2\n"),
    ("T/T_graph_labels.txt", "-1\n1\n"),
];
const DESCRIBED: [(&str, &str); 4] = [
    ("T/T_A.txt", "1, 2\n"),
    ("T/T_graph_indicator.txt", "1\n1\n"),
    ("T/T_node_labels.txt", "0\n1\n"),
    ("T/T_node_attributes.txt", "0.5,-0.5\n-1.0,1.0\n"),
];

/// The archive of `files`, with the one that is called like `changed` replaced.
fn with(files: &[(&str, &str)], changed: (&str, &str)) -> Source {
    let files = files.iter().copied().filter(|file| file.0 != changed.0).chain([changed]).collect_vec();
    source("T.zip", archive(&files))
}

#[test]
fn a_folder_without_node_files_has_a_constant_label() {
    let folder = tempfile::tempdir().unwrap();
    PLAIN.iter().for_each(|(name, text)| crate::files::write(&folder.path().join(name), text).unwrap());
    for source in [Source::file(folder.path().join("T")), Source::file(folder.path()), with(&PLAIN, PLAIN[0])]
    {
        let data = Dataset::labelled(&source, &ReadOptions::default()).unwrap();
        let sizes = data.graphs.iter().map(|graph| (graph.node_count(), graph.edge_count())).collect_vec();
        assert_eq!(sizes, [(3, 1), (1, 0)]);
        assert_eq!(data.scheme.schema().nodes.vocabulary, [2]);
        let classes = TaskKind::Binary(["-1".into(), "1".into()]);
        assert_eq!(first_task(&data), (classes, vec![Label::Exact(0.0), Label::Exact(1.0)]));
    }
}

#[test]
fn attributes_stand_beside_labels_unless_turned_off() {
    let read = |attributes| {
        let options = ReadOptions { attributes, ..ReadOptions::default() };
        Dataset::unlabelled(&with(&DESCRIBED, DESCRIBED[0]), &options).unwrap().graphs.get(0)
    };
    assert_eq!(
        (read(true).nodes().labels(1), read(true).nodes().attributes(1)),
        (&[1][..], &[-1.0, 1.0][..])
    );
    assert_eq!(read(false).nodes().columns().attributes, 0);
}

#[test]
fn a_faulty_file_is_named_with_its_line() {
    let read = |files, changed| Dataset::unlabelled(&with(files, changed), &ReadOptions::default());
    assert_fails(read(&PLAIN, ("T/T_A.txt", "1, 2\n2, 1\n3, 4\n")), &["T_A.txt:3", "graph 1 to graph 2"]);
    assert_fails(read(&PLAIN, ("T/T_A.txt", "\n1, 9\n")), &["T_A.txt:2", "no node 9"]);
    assert_fails(read(&PLAIN, ("T/T_graph_labels.txt", "1\n")), &["1 rows for 2 graphs"]);
    assert_fails(read(&DESCRIBED, ("T/T_node_attributes.txt", "0.5,1\n2\n")), &["T_node_attributes.txt:2"]);
    assert_fails(read(&PLAIN, ("../evil.txt", "")), &["outside its folder"]);
}

#[test]
fn a_scheme_keeps_its_label_values_and_refuses_what_does_not_fit() {
    let scheme =
        Reader::open(&with(&DESCRIBED, DESCRIBED[0]), &ReadOptions::default()).unwrap().scheme().clone();
    let options = ReadOptions::default().with_scheme(&scheme);
    let first = |labels| {
        let mut reader = Reader::open(&with(&DESCRIBED, ("T/T_node_labels.txt", labels)), &options).unwrap();
        reader.next_chunk(1).unwrap().remove(0).graph
    };
    assert_eq!(first("1\n1\n").unwrap().nodes().labels(0), [1]);
    assert!(first("1\n5\n").unwrap_err().contains("node label 5"));
    assert_fails(Reader::open(&with(&PLAIN, PLAIN[0]), &options), &["the model reads 1 label columns"]);
    assert_fails(Reader::open(&source("in.smi", "CCO"), &options), &["these are molecules"]);
}
