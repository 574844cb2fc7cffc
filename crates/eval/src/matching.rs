//! Pairs findings with the defects that they describe.
//!
//! Invariant: a finding is in at most one pair, and so is a defect. Saying a thing twice, or about
//! everything, therefore costs precision and gains no recall.

use domain::Finding;

use crate::case::Defect;

/// A defect and a finding, by their places in their lists.
pub type Pair = (usize, usize);

/// The pairs that agree in place, and in keywords and category where the defect has them.
pub fn by_labels(defects: &[Defect], findings: &[Finding]) -> Vec<Pair> {
    let all = (0..defects.len()).flat_map(|defect| (0..findings.len()).map(move |it| (defect, it)));
    all.filter(|&(defect, finding)| describes(&findings[finding], &defects[defect])).collect()
}

fn describes(finding: &Finding, defect: &Defect) -> bool {
    let is_there = defect.places.iter().any(|place| {
        (&place.path, place.side) == (&finding.path, finding.side)
            && place.is_near(finding.line..=finding.end_line)
    });
    // The quoted code is left out: it holds the keywords whatever the finding says of it.
    let words = || format!("{} {} {}", finding.title, finding.impact, finding.fix).to_lowercase();
    is_there
        && defect.category.is_none_or(|category| category.family() == finding.category.family())
        && (defect.keywords.is_empty()
            || defect.keywords.iter().any(|keyword| says(&words(), &keyword.to_lowercase())))
}

/// A keyword may be a stem, so it has only to start a word: "hangs" says "hang", and "change"
/// does not.
pub fn says(text: &str, keyword: &str) -> bool {
    let is_letter = |c: char| c.is_ascii_alphanumeric();
    let starts_a_word =
        |at: usize| !(keyword.starts_with(is_letter) && text[..at].ends_with(is_letter));
    text.match_indices(keyword).any(|(at, _)| starts_a_word(at))
}

/// For each defect, its finding in a largest set of `possible` pairs that share nothing.
pub fn assign(possible: &[Pair], defects: usize, findings: usize) -> Vec<Option<usize>> {
    let mut options = vec![Vec::new(); defects];
    for &(defect, finding) in possible.iter().filter(|pair| pair.0 < defects && pair.1 < findings) {
        options[defect].push(finding);
    }
    let mut owners = vec![None; findings];
    for defect in 0..defects {
        claim(defect, &options, &mut owners, &mut vec![false; findings]);
    }
    let mut assigned = vec![None; defects];
    for (finding, defect) in owners.into_iter().enumerate() {
        if let Some(defect) = defect {
            assigned[defect] = Some(finding);
        }
    }
    assigned
}

/// Gives the defect a finding that is free, or whose owner can move to another.
fn claim(
    defect: usize,
    options: &[Vec<usize>],
    owners: &mut [Option<usize>],
    tried: &mut [bool],
) -> bool {
    options[defect].iter().any(|&finding| {
        let is_won = !std::mem::replace(&mut tried[finding], true)
            && owners[finding].is_none_or(|owner| claim(owner, options, owners, tried));
        if is_won {
            owners[finding] = Some(defect);
        }
        is_won
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_keyword_inside_another_word_is_not_said() {
        assert!(says("this change hangs", "hang") && says("a../b", "../"));
        assert!(!says("this change is risky", "hang") && !says("up to 100%", "0%"));
    }

    #[test]
    fn one_finding_catches_one_defect() {
        assert_eq!(assign(&[(0, 0), (1, 0)], 2, 1), [Some(0), None]);
    }

    #[test]
    fn a_finding_that_fits_two_defects_goes_to_the_one_that_has_no_other() {
        assert_eq!(assign(&[(0, 0), (0, 1), (1, 0)], 2, 2), [Some(1), Some(0)]);
    }
}
