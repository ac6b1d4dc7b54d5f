//! Several traces of one distributed run.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::Serialize;
use wavelens_core::{Nanos, counted};

use super::{GpuTotals, TraceDigest, as_ms};
use crate::{Remark, Remarks, Stacks};

/// The digests of all ranks, and who held up whom.
#[derive(Clone, Debug, Serialize)]
#[serde(tag = "format", rename = "ranks")]
pub struct RanksDigest {
    /// Over the devices of all ranks, if any has GPU operations.
    pub gpu: Option<GpuTotals>,
    /// How many collectives were matched across ranks.
    pub collectives: usize,
    /// The rank that made the others wait longest, if any waited.
    pub straggler: Option<u64>,
    /// In rank order.
    pub ranks: Vec<Rank>,
    /// The digest of the collapsed stacks, if they were given.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stacks: Option<Stacks>,
    /// About the set as a whole; each rank has its own.
    #[serde(flatten)]
    pub remarks: Remarks,
}

/// One rank's trace.
#[derive(Clone, Debug, Serialize)]
pub struct Rank {
    /// Its number.
    pub rank: u64,
    /// The name of its file.
    pub file: String,
    /// The path of that file.
    #[serde(skip)]
    pub path: PathBuf,
    /// How long its collectives waited for the last rank to arrive.
    #[serde(rename = "comm_wait_ms", serialize_with = "as_ms")]
    pub comm_wait: Nanos,
    /// How long the others waited, all told, in the collectives where it arrived last.
    #[serde(rename = "comm_caused_ms", serialize_with = "as_ms")]
    pub comm_caused: Nanos,
    /// Its whole digest.
    #[serde(flatten)]
    pub digest: TraceDigest,
}

impl RanksDigest {
    /// The remarks about the set, then one for each kind that ranks have: that of the worst case.
    pub fn all_remarks(&self) -> Remarks {
        Remarks { warnings: gather(self, |it| &it.warnings), notes: gather(self, |it| &it.notes) }
    }
}

fn gather(digest: &RanksDigest, list: fn(&Remarks) -> &Vec<Remark>) -> Vec<Remark> {
    let mut by_code: BTreeMap<&str, Vec<(u64, &Remark)>> = BTreeMap::new();
    for rank in &digest.ranks {
        for remark in list(&rank.digest.remarks) {
            by_code.entry(remark.code).or_default().push((rank.rank, remark));
        }
    }
    let of_ranks = by_code.into_values().filter_map(|cases| {
        let &(rank, worst) = cases.iter().min_by_key(|(_, remark)| Reverse(remark.count))?;
        let others = match cases.len() - 1 {
            0 => String::new(),
            more => format!(" (likewise {})", counted(more, "other")),
        };
        Some(Remark { message: format!("rank {rank}{others}: {}", worst.message), ..*worst })
    });
    list(&digest.remarks).iter().cloned().chain(of_ranks).collect()
}
