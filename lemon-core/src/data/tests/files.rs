use std::io::Write;

use itertools::Itertools;

use super::*;

const CLEAN: &str = "id,smiles,pIC50\na,CCO,6.5\nb,c1ccccc1,7.25\nc,CC(=O)N,\n";

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

fn workbook(sheets: &[&str]) -> Vec<u8> {
    let cell = |(column, text): (usize, &str), row: usize| {
        let place = format!("{}{row}", char::from(b'B' + column as u8));
        match text.parse::<f64>() {
            Ok(_) => format!(r#"<c r="{place}"><v>{text}</v></c>"#),
            Err(_) if text.starts_with('=') => {
                let (formula, saved) = text[1..].split_once('=').unwrap_or((&text[1..], ""));
                format!(r#"<c r="{place}"><f>{formula}</f><v>{saved}</v></c>"#)
            }
            Err(_) => format!(r#"<c r="{place}" t="inlineStr"><is><t>{text}</t></is></c>"#),
        }
    };
    let row = |(line, row): (&str, usize)| {
        format!(
            r#"<row r="{row}">{}</row>"#,
            line.split(',').enumerate().map(|each| cell(each, row)).join("")
        )
    };
    let each =
        |pattern: &str| (0..sheets.len()).map(|sheet| pattern.replace('%', &sheet.to_string())).join("");
    let names = each(r#"<sheet name="Sheet%" sheetId="%" r:id="r%"/>"#);
    let links = each(r#"<Relationship Id="r%" Target="worksheets/%.xml"/>"#);
    let mut files = vec![
        ("xl/workbook.xml".to_owned(), format!("<workbook><sheets>{names}</sheets></workbook>")),
        ("xl/_rels/workbook.xml.rels".to_owned(), format!("<Relationships>{links}</Relationships>")),
    ];
    for (sheet, text) in sheets.iter().enumerate() {
        let rows = text.lines().zip(2..).map(row).join("");
        files.push((
            format!("xl/worksheets/{sheet}.xml"),
            format!("<worksheet><sheetData>{rows}</sheetData></worksheet>"),
        ));
    }
    archive(&files.iter().map(|(name, text)| (name.as_str(), text.as_str())).collect_vec())
}

fn rows(name: &str, contents: impl AsRef<[u8]>) -> (Vec<String>, Vec<Row>) {
    let mut reader = Reader::open(&source(name, contents), &ReadOptions::default()).unwrap();
    let chunks = std::iter::repeat_with(|| reader.next_chunk(2).unwrap());
    let rows = chunks.take_while(|chunk| !chunk.is_empty()).flatten().collect();
    (reader.header().to_vec(), rows)
}

#[test]
fn a_table_however_it_is_saved_gives_the_result_of_the_clean_one() {
    let utf16 =
        |bytes: fn(u16) -> [u8; 2]| format!("\u{feff}{CLEAN}").encode_utf16().flat_map(bytes).collect();
    let texts = [
        format!("\u{feff}{CLEAN}"),
        CLEAN.replace('\n', "\r\n"),
        CLEAN.replace('\n', "\r"),
        CLEAN.replace('\n', "\r\r\n"),
        CLEAN.replace('\n', "\n\n,,\n"),
        CLEAN.replace('\n', ",,\n"),
        CLEAN.replace(',', "\t"),
        CLEAN.replace(',', " , "),
        CLEAN.replace(',', ";").replace('.', ","),
        CLEAN.replace("6.5", " \"6,5\"").replace("7.25", "\"7,25\""),
        CLEAN.replace("smiles", "Canonical SMILES"),
        CLEAN.replace("smiles", "Structure"),
        CLEAN.replace("\na,", "\n\"a, \"\"first\"\"\nof three\","),
        CLEAN.replace("N,\n", "N"),
        format!("SMILES of plate 7, March\n\n{CLEAN}"),
        format!("sep=;\n{}", CLEAN.replace(',', ";")),
    ];
    let others = [
        utf16(u16::to_le_bytes),
        utf16(u16::to_be_bytes),
        gzip(CLEAN.as_bytes()),
        workbook(&["Notes", CLEAN]),
    ];
    let clean = labelled(CLEAN).unwrap();
    assert_eq!(first_task(&clean).1, [Label::Exact(6.5), Label::Exact(7.25), Label::Missing]);
    for bytes in texts.map(String::into_bytes).into_iter().chain(others) {
        let text = String::from_utf8_lossy(&bytes);
        let data = labelled(&bytes).unwrap_or_else(|error| panic!("{text:?}: {error}"));
        assert!(
            data.graphs == clean.graphs && data.targets == clean.targets && data.rejected.is_empty(),
            "{text:?}"
        );
    }
}

#[test]
fn an_ambiguous_or_damaged_file_gets_a_message_with_the_cause() {
    assert_fails(labelled(""), &["no rows"]);
    assert_fails(labelled("smiles,y\n"), &["no rows"]);
    assert_fails(labelled("a,y\nx,1\n"), &["no column holds SMILES"]);
    assert_fails(labelled("smiles_a,smiles_b,y\nCCO,CCN,1\n"), &["smiles_a, smiles_b", "--smiles-column"]);
    assert_fails(labelled("id,smiles,y\n\"a,CCO,1\nb,CCN,0\n\"c\",CCC,0\n"), &["in.csv:2", "quote"]);
    assert_fails(labelled(b"smiles,y,name\nCCO,1,\xe9ther\n"), &["in.csv:2", "UTF-8"]);
    assert_fails(labelled(&gzip(CLEAN.as_bytes())[..30]), &["cut short"]);
    assert_fails(labelled(workbook(&[CLEAN, CLEAN])), &["Sheet0, Sheet1"]);
    assert_fails(labelled("C".repeat(5 << 20)), &["in.csv:1", "the limit"]);
}

#[test]
fn formulas_without_saved_values_are_named() {
    let unsaved = workbook(&["smiles,y\nCCO,=1+1\nCCN,=2+1\nCCC,=3+1"]);
    assert_fails(labelled(unsaved), &["`y`", "formulas without saved values"]);
    let saved = labelled(workbook(&["smiles,y\nCCO,=1+1=2\nCCN,=T(1)\nCCC,=2+1=3"])).unwrap();
    assert_eq!(first_task(&saved).1, [Label::Exact(2.0), Label::Missing, Label::Exact(3.0)]);
}

#[test]
fn an_extended_smiles_is_one_cell() {
    for smiles in ["C[C@H](N)O |&1:1|", "C[C@H](N)[C@H](C)O |&1:1,3|", "*CO |$R1;;$|"] {
        let expected = rows("in.smi", format!("{smiles} first\n")).1.remove(0).graph.unwrap();
        let tables = [",", ";", "\t", "|"].map(|mark| format!("smiles{mark}y\n{smiles}{mark}1\n"));
        for table in tables.into_iter().chain([format!("smiles\n{smiles}\nCCO\n")]) {
            let row = rows("in.csv", &table).1.remove(0);
            assert!(row.text == smiles && row.graph.as_ref() == Ok(&expected), "{table}");
        }
    }
    assert_eq!(rows("in.csv", "smiles |y|id\nCCO |1|a\n").1[0].cells, ["CCO", "1", "a"]);
    let named = rows("in.csv", "smiles,y\nCCO ethanol,1\nC[C@H](N)O |&1:1| first,0\nCCN,0\n").1;
    assert!(named[..2].iter().all(|row| row.graph.as_ref().unwrap_err().contains("a space")));
}

#[test]
fn a_bad_row_is_reported_and_the_rest_go_on() {
    let table = "smiles,y\r\nCCO,1\r\nCC(C)=[NH]C,0\r\nCCN,0\r\n";
    let data = labelled(table).unwrap();
    let [Rejected { row: 1, line: 3, reason }] = &data.rejected[..] else { panic!("{:?}", data.rejected) };
    assert!(reason.contains("valence") && reason.contains("(N)"));
    assert_eq!(
        (&data.rows[..], first_task(&data).1),
        (&[0, 2][..], vec![Label::Exact(1.0), Label::Exact(0.0)])
    );
    let strict = ReadOptions { strict: true, ..ReadOptions::default() };
    assert_fails(Dataset::labelled(&source("in.csv", table), &strict), &["in.csv:3", "valence"]);
}

#[test]
fn a_row_with_too_many_cells_is_not_misread() {
    let (_, rows) = rows("in.csv", "smiles,y\nCCO,1,5\nCCN,2\n");
    assert!(rows[0].graph.as_ref().unwrap_err().contains("3 cells") && rows[1].graph.is_ok());
}

#[test]
fn each_input_row_gives_one_row_in_order() {
    for table in ["smiles\nCCO\nC1CC\nc1ccnc1\n\nCCN\n\n", "smiles,id\nCCO,1\nC1CC,2\nc1ccnc1,3\n,4\nCCN,5"] {
        let read = rows("in.csv", table).1.iter().map(|row| (row.line, row.graph.is_ok())).collect_vec();
        assert_eq!(read, [(2, true), (3, false), (4, false), (5, false), (6, true)]);
    }
}

#[test]
fn a_bad_first_row_is_not_taken_for_the_header() {
    for header in ["smiles,y", "canonical_smiles,y", "structure,y", "structure,N"] {
        for first in ["invalid_smiles", "junk", "C1CC"] {
            let (columns, rows) = rows("in.csv", format!("{header}\n{first},1\nCCO,0\n"));
            assert_eq!((columns.join(","), rows.len()), (header.to_owned(), 2), "{first}");
        }
    }
}

#[test]
fn a_smi_file_keeps_its_names_and_its_first_row() {
    for header in ["", "# made by hand\n", "smiles name\n"] {
        let (columns, rows) =
            rows("in.smi", format!("{header}C1CC broken\nClCCCl 1,2-dichloro ethane\n\nCCO\n"));
        assert_eq!(columns, ["smiles", "name"]);
        let cells = rows.iter().map(|row| row.cells.clone()).collect_vec();
        assert_eq!(cells, [["C1CC", "broken"], ["ClCCCl", "1,2-dichloro ethane"], ["CCO", ""]]);
    }
}

#[test]
fn an_sd_file_is_a_table_of_its_properties() {
    let record = |name: &str, element: &str, properties: &str| {
        let atom =
            |x: f32, element: &str| format!("{x:10.4}    0.0000    0.0000 {element:<3} 0  0  0  0  0  0\n");
        let counts = "  2  1  0  0  0  0  0  0  0  0999 V2000";
        format!(
            "{name}\n\n\n{counts}\n{}{}  1  2  1  0\nM  END\n{properties}$$$$\n",
            atom(0., "C"),
            atom(1.5, element)
        )
    };
    let file = record("methanol", "O", "> <y>\n>5\n\n")
        + "junk\n$$$$\n"
        + &record("", "N", ">  <note>  (3)\nsmelly\n\n");
    let (header, rows) = rows("in.sdf", file.replace('\n', "\r\n"));
    assert_eq!(header, ["smiles", "name", "y", "note"]);
    assert_eq!([&rows[0].cells, &rows[2].cells], [&["CO", "methanol", ">5", ""], &["CN", "", "", "smelly"]]);
    assert!(rows[1].graph.is_err() && rows[1].line == 13);
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("in.sdf.gz");
    std::fs::write(&path, gzip(file.as_bytes())).unwrap();
    assert_eq!(Reader::open(&Source::file(path), &ReadOptions::default()).unwrap().header(), header);
}

#[test]
fn a_scheme_reads_another_file_the_same_way() {
    let options =
        ReadOptions { features: MoleculeFeatures::Paper, strip_salts: true, ..ReadOptions::default() };
    let first = Dataset::unlabelled(&source("a.smi", "CCN\n"), &options).unwrap();
    let scheme = serde_json::from_str(&serde_json::to_string(&first.scheme).unwrap()).unwrap();
    let second =
        Dataset::without_targets(&source("b.smi", "Cl.CCN\n"), &ReadOptions::default().with_scheme(&scheme));
    let second = second.unwrap();
    assert_eq!((second.graphs, second.smiles), (first.graphs, vec!["CCN".to_owned()]));
}
