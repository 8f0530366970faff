//! A stand-in for live ranges when many tensors each cross many blocks: all blocks from the definition up to the last
//! that may lead to the read. It can cost a copy, but it takes constant time where the exact range takes linear.

use shakedown_core::analysis::Cfg;

/// The edges that the search for one read may follow, whatever the others took.
pub const EDGES_PER_READ: usize = 32;
const SPARE_EDGES_PER_BLOCK: usize = 64;

/// What the searches in one region share.
pub struct Hulls {
    /// How many edges they may still follow beyond their own share.
    pub spare_edges: usize,
    /// Entry `b` of row `r` is the latest predecessor of the `2^r` blocks from `b` on. Filled when first needed.
    latest: Vec<Vec<usize>>,
}

impl Hulls {
    pub fn new(cfg: &Cfg) -> Self {
        Self { spare_edges: SPARE_EDGES_PER_BLOCK * cfg.order.len(), latest: Vec::new() }
    }

    /// No block after this one leads to `block` through blocks from `first` on. `None` if not even `block` does.
    pub fn last_leading_to(&mut self, cfg: &Cfg, first: usize, block: usize) -> Option<usize> {
        let mut last = None;
        for _ in 0..EDGES_PER_READ {
            let latest = self.latest_predecessor(cfg, first, last.unwrap_or(block));
            if latest < block || Some(latest) <= last {
                return last;
            }
            last = Some(latest);
        }
        Some(cfg.order.len() - 1)
    }

    fn latest_predecessor(&mut self, cfg: &Cfg, first: usize, last: usize) -> usize {
        if self.latest.is_empty() {
            self.latest.push(cfg.predecessors.iter().map(|from| from.last().copied().unwrap_or(0)).collect());
            for level in 0..cfg.order.len().ilog2() as usize {
                let row = &self.latest[level];
                self.latest.push(row.iter().zip(&row[1 << level..]).map(|(&a, &b)| a.max(b)).collect());
            }
        }
        let Some(level) = (last + 1).saturating_sub(first).checked_ilog2() else { return 0 };
        let row = &self.latest[level as usize];
        row[first].max(row[last + 1 - (1 << level)])
    }
}
