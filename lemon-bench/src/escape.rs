//! Keeps users' text as text in CSV, Markdown and LaTeX. (`maud` does so for HTML.)

use std::borrow::Cow;

/// A CSV cell that a spreadsheet will not run as a formula: such text gets a leading apostrophe.
///
/// Numbers such as `-1.5` stay as they are. Quoting is left to the CSV writer.
///
/// ```
/// use lemon_bench::escape::csv_cell;
///
/// assert_eq!(csv_cell("=1+1"), "'=1+1");
/// assert_eq!(csv_cell("-1.5"), "-1.5");
/// ```
pub fn csv_cell(text: &str) -> Cow<'_, str> {
    let is_formula = text.starts_with(['\t', '\r']) || text.trim_start().starts_with(['=', '+', '-', '@']);
    let is_number = || text.trim_matches(' ').replacen(',', ".", 1).parse::<f64>().is_ok_and(f64::is_finite);
    if is_formula && !is_number() { format!("'{text}").into() } else { text.into() }
}

/// `text` as one line of Markdown, safe inside a table.
pub fn markdown(text: &str) -> String {
    let mut safe = String::new();
    for character in one_line(text) {
        // An underscore after a letter cannot open emphasis, and names are full of them.
        let opens = character == '_' && !safe.ends_with(char::is_alphanumeric);
        if opens || "\\`*[]<>|&~$".contains(character) {
            safe.push('\\');
        }
        safe.push(character);
    }
    safe
}

/// `text` as one line of LaTeX, safe inside a table or a caption.
pub fn latex(text: &str) -> String {
    const GREEK: [&str; 25] = [
        "\\alpha",
        "\\beta",
        "\\gamma",
        "\\delta",
        "\\epsilon",
        "\\zeta",
        "\\eta",
        "\\theta",
        "\\iota",
        "\\kappa",
        "\\lambda",
        "\\mu",
        "\\nu",
        "\\xi",
        "o",
        "\\pi",
        "\\rho",
        "\\varsigma",
        "\\sigma",
        "\\tau",
        "\\upsilon",
        "\\phi",
        "\\chi",
        "\\psi",
        "\\omega",
    ];
    let safe = |character: char| match character {
        '&' | '%' | '$' | '#' | '_' | '{' | '}' => format!("\\{character}"),
        // After the `\\` that ends a row, these would be read as its options.
        '[' | '*' => format!("{{{character}}}"),
        '\\' => "\\textbackslash{}".into(),
        '~' => "\\textasciitilde{}".into(),
        '^' => "\\textasciicircum{}".into(),
        '<' | '>' | '|' => format!("${character}$"),
        '±' => "$\\pm$".into(),
        '²' => "$^2$".into(),
        'α'..='ω' => format!("${}$", GREEK[character as usize - 'α' as usize]),
        _ => character.into(),
    };
    one_line(text).map(safe).collect()
}

fn one_line(text: &str) -> impl Iterator<Item = char> {
    text.chars().map(|character| if character.is_control() { ' ' } else { character })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn formulas_become_text_and_all_else_is_kept() {
        for formula in ["=A1", "+A1", "-A1", "@SUM(A1)", "\t=1", " =1", "-1+2", "-inf"] {
            assert_eq!(csv_cell(formula), format!("'{formula}"));
        }
        for text in ["", "CC=O", "-1.5", "-1,5", "+2e-3", "[O-]C"] {
            assert_eq!(csv_cell(text), text);
        }
    }

    #[test]
    fn markup_is_escaped() {
        assert_eq!(markdown("a|b\n<i>_x_ no_fusion"), r"a\|b \<i\>\_x_ no_fusion");
        assert_eq!(latex("[\\a{b}_50% α"), r"{[}\textbackslash{}a\{b\}\_50\% $\alpha$");
    }
}
