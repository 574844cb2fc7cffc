//! Keeps related files together when a change needs several groups.
//!
//! A reviewer that sees one side of a change to an interface must look the other up, or miss it.
//! Files are related by their names, by words that few other files' diffs have, and by folder.
//!
//! Invariant: the group with the riskiest file comes first, and the same change always gives the
//! same groups.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};

use domain::FileReport;

use super::{Group, Piece, pack};

/// A word in more diffs than this is the language's or the project's, and ties none together.
const MAX_SHARERS: usize = 6;
const SHORTEST_WORD: usize = 5;
/// What it counts for, in shared words, that two files have one name, as a test and its subject do.
const NAME_WEIGHT: usize = 20;

/// Groups of at most `limit` bytes. `pieces` are in the order of their risk.
pub fn group(pieces: Vec<Piece>, files: &[FileReport], limit: usize) -> Vec<Group> {
    let sizes: Vec<_> = pieces.iter().map(Piece::size).collect();
    if sizes.iter().sum::<usize>() <= limit {
        return pack(pieces, limit);
    }
    let paths: Vec<_> = pieces.iter().map(|piece| files[piece.file].path.as_str()).collect();
    let mut clusters = Clusters { leaders: (0..pieces.len()).collect(), sizes };
    for (a, b) in ties(&pieces, &paths) {
        clusters.join(a, b, limit);
    }

    // A leader comes before its followers, and each cluster goes in the first bin with room for it.
    let (mut bins, mut homes) = (Vec::<(usize, Vec<Piece>)>::new(), Vec::new());
    for (index, piece) in pieces.into_iter().enumerate() {
        let (leader, size) = (clusters.leader(index), clusters.sizes[index]);
        let home = homes.get(leader).copied().unwrap_or_else(|| {
            let home = bins.iter().position(|(used, _)| used + size <= limit).unwrap_or(bins.len());
            bins.resize_with(bins.len().max(home + 1), Default::default);
            bins[home].0 += size;
            home
        });
        homes.push(home);
        bins[home].1.push(piece);
    }
    bins.into_iter().flat_map(|(_, pieces)| pack(pieces, limit)).collect()
}

/// Pairs of pieces that belong together, the closest first.
fn ties(pieces: &[Piece], paths: &[&str]) -> Vec<(usize, usize)> {
    let mut sharers = HashMap::<(&str, usize), Vec<usize>>::new();
    let mut folders = HashMap::new();
    let mut weights = BTreeMap::<(usize, usize), usize>::new();
    for (index, (piece, path)) in pieces.iter().zip(paths).enumerate() {
        let (folder, name) = path.rsplit_once('/').unwrap_or(("", path));
        weights.extend(folders.insert(folder, index).map(|neighbor| ((neighbor, index), 0)));

        let subject = subject(name);
        let text = piece.hunks.iter().flat_map(|hunk| hunk.split(|c| !is_word_character(c)));
        // A file's name counts among its words, since those that import it spell it out.
        let words = text.chain([subject]).filter(|word| is_telling(word));
        for key in words.map(|word| (word, 1)).chain([(subject, NAME_WEIGHT)]) {
            let known = sharers.entry(key).or_default();
            if known.last() != Some(&index) && known.len() <= MAX_SHARERS {
                known.push(index);
            }
        }
    }
    for ((_, weight), known) in sharers.iter().filter(|(_, known)| known.len() <= MAX_SHARERS) {
        for (at, &b) in known.iter().enumerate() {
            known[..at].iter().for_each(|&a| *weights.entry((a, b)).or_default() += weight);
        }
    }
    let mut ties: Vec<_> = weights.into_iter().collect();
    ties.sort_by_key(|&(_, weight)| Reverse(weight));
    ties.into_iter().map(|(pair, _)| pair).collect()
}

/// `refund` for `refund.h`, `test_refund.py`, `refund_test.go` and `refund.spec.ts`.
fn subject(name: &str) -> &str {
    let stem = name.split('.').find(|part| !part.is_empty()).unwrap_or(name);
    let marks = ["_test", "_tests", "_spec", "Test", "Tests", "Spec"];
    let bare = marks.iter().find_map(|mark| stem.strip_suffix(mark));
    bare.or(stem.strip_prefix("test_")).unwrap_or(stem)
}

fn is_word_character(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

fn is_telling(word: &str) -> bool {
    word.len() >= SHORTEST_WORD && !word.starts_with(|c: char| c.is_ascii_digit())
}

/// Disjoint sets of pieces, each led by its riskiest.
struct Clusters {
    leaders: Vec<usize>,
    /// A leader's is its whole cluster's.
    sizes: Vec<usize>,
}

impl Clusters {
    fn leader(&mut self, mut piece: usize) -> usize {
        while self.leaders[piece] != piece {
            self.leaders[piece] = self.leaders[self.leaders[piece]];
            piece = self.leaders[piece];
        }
        piece
    }

    fn join(&mut self, a: usize, b: usize, limit: usize) {
        let (a, b) = (self.leader(a), self.leader(b));
        let size = self.sizes[a] + self.sizes[b];
        if a != b && size <= limit {
            (self.leaders[a.max(b)], self.sizes[a.min(b)]) = (a.min(b), size);
        }
    }
}
