//! Strongly connected components, in linear time and without recursion.

/// The components of the graph in which node `n` points at `edges[n]`. Each comes after all that it points at,
/// so for a call graph callees come first.
pub fn components(edges: &[Vec<usize>]) -> Vec<Vec<usize>> {
    const UNSEEN: usize = 0;
    const DONE: usize = usize::MAX;
    // The lowest depth in `open`, counted from one, that each node is known to reach.
    let mut lowest = vec![UNSEEN; edges.len()];
    let (mut open, mut found) = (Vec::new(), Vec::new());
    for start in 0..edges.len() {
        if lowest[start] != UNSEEN {
            continue;
        }
        open.push(start);
        lowest[start] = open.len();
        let mut path = vec![(start, open.len(), edges[start].iter())];
        while let Some((node, depth, targets)) = path.last_mut() {
            let (node, depth) = (*node, *depth);
            match targets.next() {
                Some(&target) if lowest[target] == UNSEEN => {
                    open.push(target);
                    lowest[target] = open.len();
                    path.push((target, open.len(), edges[target].iter()));
                }
                Some(&target) => lowest[node] = lowest[node].min(lowest[target]),
                None => {
                    path.pop();
                    if lowest[node] == depth {
                        let members = open.split_off(depth - 1);
                        members.iter().for_each(|&member| lowest[member] = DONE);
                        found.push(members);
                    } else if let Some(&(parent, ..)) = path.last() {
                        lowest[parent] = lowest[parent].min(lowest[node]);
                    }
                }
            }
        }
    }
    found
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_cycle_is_one_component_after_what_it_reaches() {
        let edges = [vec![1], vec![2, 3], vec![1], vec![], vec![4, 0]];
        assert_eq!(super::components(&edges), [vec![3], vec![1, 2], vec![0], vec![4]]);
    }
}
