//! Splits what is shown into groups that each fit one request.
//!
//! Invariant: every line is in exactly one group. A file is split only when it fits no group
//! whole, by hunks if they fit and otherwise by lines.

use repo::Hunk;

use crate::prompt::GAP;

/// A file's diff, or a part of it, as the model reads it.
#[derive(Clone)]
pub struct Piece {
    /// Its place among the plan's files.
    pub file: usize,
    pub heading: String,
    pub hunks: Vec<String>,
    /// The same hunks, before they were written out.
    pub source: Vec<Hunk>,
}

#[derive(Default)]
pub struct Group {
    pub pieces: Vec<Piece>,
    /// The bytes of its text, or a little more.
    pub size: usize,
    /// The code beyond the diff. It counts toward the size.
    pub context: String,
}

impl Piece {
    pub fn size(&self) -> usize {
        self.heading.len() + self.hunks.iter().map(|hunk| hunk.len() + GAP.len()).sum::<usize>()
    }

    fn split(self, limit: usize) -> Vec<Self> {
        if self.size() <= limit || self.hunks.is_empty() {
            return vec![self];
        }
        let room = limit.saturating_sub(self.heading.len() + GAP.len());
        let mut parts = Vec::new();
        for (text, hunk) in self.hunks.iter().zip(&self.source) {
            let mut start = 0;
            for run in runs_of_lines(text, room) {
                let lines = start..start + run.lines().count();
                start = lines.end;
                let (heading, source) = (self.heading.clone(), vec![hunk.part(lines)]);
                parts.push(Self { file: self.file, heading, hunks: vec![run], source });
            }
        }
        parts
    }
}

impl Group {
    pub fn text(&self) -> String {
        let diff = self.pieces.iter().map(|piece| piece.heading.clone() + &piece.hunks.join(GAP));
        diff.collect::<String>() + &self.context
    }

    fn add(&mut self, piece: Piece) {
        self.size += piece.size();
        match self.pieces.last_mut() {
            Some(last) if last.file == piece.file => {
                self.size -= piece.heading.len();
                last.hunks.extend(piece.hunks);
                last.source.extend(piece.source);
            }
            _ => self.pieces.push(piece),
        }
    }
}

/// Groups in the order of `pieces`, each of at most `limit` bytes unless one line is longer.
pub fn pack(pieces: Vec<Piece>, limit: usize) -> Vec<Group> {
    let mut groups: Vec<Group> = Vec::new();
    for piece in pieces.into_iter().flat_map(|piece| piece.split(limit)) {
        match groups.last_mut() {
            Some(group) if group.size + piece.size() <= limit => group.add(piece),
            _ => groups.push(Group { size: piece.size(), pieces: vec![piece], ..Group::default() }),
        }
    }
    groups
}

fn runs_of_lines(hunk: &str, limit: usize) -> Vec<String> {
    let mut runs: Vec<String> = Vec::new();
    for line in hunk.split_inclusive('\n') {
        match runs.last_mut() {
            Some(run) if run.len() + line.len() <= limit => run.push_str(line),
            _ => runs.push(line.to_owned()),
        }
    }
    runs
}
