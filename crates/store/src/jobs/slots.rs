//! Shares one worker's slots among tenants.
//!
//! A free slot goes to the tenant that holds the fewest. That alone would leave a newcomer waiting
//! for as long as a slow provider takes, because a running job is never stopped. So some slots are
//! spare: a tenant gets one of those only while it holds fewer than are free.
//!
//! Invariant: while any slot is free, a tenant that holds none gets one.

use std::collections::{HashMap, HashSet};

use super::claims::Line;

pub(super) struct Slots {
    total: usize,
    spare: usize,
    /// The tenant of each running job.
    running: HashMap<i64, String>,
    /// For tenants that are still waiting, the number of their latest start. Equals take turns.
    last_start: HashMap<String, u64>,
    starts: u64,
}

impl Slots {
    pub fn new(total: usize, spare: usize) -> Self {
        Self { total, spare, running: HashMap::new(), last_start: HashMap::new(), starts: 0 }
    }

    pub fn free(&self) -> usize {
        self.total - self.running.len()
    }

    pub fn job_ids(&self) -> Vec<i64> {
        self.running.keys().copied().collect()
    }

    pub fn occupy(&mut self, job_id: i64, tenant: &str) {
        self.starts += 1;
        self.last_start.insert(tenant.to_owned(), self.starts);
        self.running.insert(job_id, tenant.to_owned());
    }

    pub fn vacate(&mut self, job_id: i64) {
        self.running.remove(&job_id);
    }

    /// How many jobs to take from each line. Lines that get none are left out.
    pub fn deal<'a>(&mut self, lines: &'a [Line]) -> Vec<(&'a Line, usize)> {
        let waiting: HashSet<_> = lines.iter().map(|line| &line.tenant).collect();
        self.last_start.retain(|tenant, _| waiting.contains(tenant));
        let mut held: HashMap<&str, usize> = HashMap::new();
        for tenant in self.running.values() {
            *held.entry(tenant).or_default() += 1;
        }

        let mut portions: Vec<_> = lines.iter().map(|line| (line, 0)).collect();
        for free in (1..=self.free()).rev() {
            let unserved = portions.iter_mut().filter(|(line, got)| *got < line.length as usize);
            let neediest = unserved.min_by_key(|(line, _)| {
                let holds = held.get(&*line.tenant).copied().unwrap_or_default();
                (holds, self.last_start.get(&line.tenant), line.since)
            });
            let Some((line, got)) = neediest else { break };
            let holds = held.entry(&line.tenant).or_default();
            if free <= self.spare && *holds >= free {
                break;
            }
            (*holds, *got) = (*holds + 1, *got + 1);
        }
        portions.retain(|(_, got)| *got > 0);
        portions
    }
}

#[cfg(test)]
mod tests {
    use chrono::DateTime;

    use super::*;

    /// Each tenant has an endless line, the first the oldest. Returns what each was dealt.
    fn deal(slots: &mut Slots, tenants: &str) -> Vec<usize> {
        let line = |(age, tenant): (usize, char)| Line {
            kind: 1,
            tenant: tenant.into(),
            since: DateTime::from_timestamp_nanos(age as i64),
            length: 1000,
        };
        let lines: Vec<_> = tenants.char_indices().map(line).collect();
        for (line, portion) in slots.deal(&lines) {
            (0..portion).for_each(|_| slots.occupy(slots.starts as i64, &line.tenant));
        }
        let holds = |line: &Line| slots.running.values().filter(|it| **it == line.tenant).count();
        lines.iter().map(holds).collect()
    }

    #[test]
    fn a_lone_tenant_gets_all_but_the_spare_slots_and_each_newcomer_half_of_the_rest() {
        let slots = &mut Slots::new(128, 16);
        assert_eq!(deal(slots, "a"), [112]);
        assert_eq!(deal(slots, "ab"), [112, 8]);
        assert_eq!(deal(slots, "abc"), [112, 8, 4]);
    }

    #[test]
    fn shares_become_equal_as_jobs_end() {
        let slots = &mut Slots::new(128, 16);
        deal(slots, "a");
        for job_id in 0..112 {
            slots.vacate(job_id);
            deal(slots, "ab");
        }
        assert_eq!(deal(slots, "ab"), [56, 56]);
    }

    #[test]
    fn with_more_tenants_than_slots_they_take_turns() {
        let slots = &mut Slots::new(1, 0);
        for (job_id, turn) in [[1, 0, 0], [0, 1, 0], [0, 0, 1], [1, 0, 0]].iter().enumerate() {
            assert_eq!(deal(slots, "abc"), turn);
            slots.vacate(job_id as i64);
        }
    }
}
