//! What the words in a column of labels mean.

use itertools::Itertools;

/// Marks that always mean that a value is not known.
const MISSING: [&str; 4] = ["", "#n/a", "<na>", "\\n"];
/// Words that mean so, in any letter case and with any dots, slashes and spacing.
const NOT_MEASURED: &str = "na nan null nd nt nm tbd pending unknown untested undetermined unmeasured \
    unavailable unspecified nodata noresult novalue notdetermined nottested notmeasured notassayed \
    notscreened notevaluated notanalysed notanalyzed notavailable notapplicable notreported notdone \
    notrun notknown notyettested tobedetermined";
/// What means so among numbers and yes-or-no words, but could be a class among other words.
const PLACEHOLDERS: [&str; 9] = ["none", "-", "--", "–", "—", "?", ".", "missing", "inconclusive"];
const POSITIVE: &str = "true t yes y positive pos active hit potent strong good high pass toxic mutagenic \
    binder inhibitor blocker substrate soluble permeable stable present wahr vrai ja oui";
const NEGATIVE: &str = "false f no n negative neg miss decoy bad fail safe absent none falsch faux nein non";
/// Negative words that stand for a little, so that `none` beside them is a grade of its own.
const SLIGHT: &str = "low weak poor";
const NEGATIONS: [&str; 6] = ["non", "not", "no", "in", "im", "un"];

fn is_among(word: &str, list: &str) -> bool {
    list.split(' ').contains(&word)
}

pub(super) fn is_missing(cell: &str) -> bool {
    MISSING.iter().any(|mark| mark.eq_ignore_ascii_case(cell))
        || cell.starts_with(char::is_alphabetic)
            && is_among(&cell.to_lowercase().replace([' ', '.', '/', '_', '-'], ""), NOT_MEASURED)
}

pub(super) fn is_placeholder(cell: &str) -> bool {
    PLACEHOLDERS.iter().any(|word| word.eq_ignore_ascii_case(cell))
}

/// Whether the lower-case `word` is a grade between `none` and its opposite.
pub(super) fn is_slight(word: &str) -> bool {
    is_among(word, SLIGHT)
}

/// Whether `negative` is known as an opposite of `positive`, as `non-toxic` is of `toxic`. Both are in lower case.
pub(super) fn negates(negative: &str, positive: &str) -> bool {
    let signs = negative.strip_suffix('-').is_some_and(|stem| positive.strip_suffix('+') == Some(stem));
    let mut denied = NEGATIONS
        .iter()
        .filter_map(|prefix| negative.strip_prefix(prefix))
        .map(|stem| stem.trim_start_matches([' ', '-', '_']));
    let is_positive = is_among(positive, POSITIVE);
    signs
        || is_positive && (is_among(negative, NEGATIVE) || is_slight(negative))
        || denied.any(|stem| stem == positive || is_positive && is_among(stem, POSITIVE))
}

/// Whether `class` is one of the `positive` words that the user gave.
pub(super) fn is_chosen(class: &str, positive: &[String]) -> bool {
    positive.iter().any(|word| word.to_lowercase() == class.to_lowercase())
}
