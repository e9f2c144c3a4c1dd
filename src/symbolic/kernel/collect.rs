//! Freeing nodes. A handle does not say whether anyone still holds it, so this happens only when
//! the kernel's owner names all the sets that it wants to keep.

use super::{Edge, Kernel, Set, sets::Combinations};

impl Kernel {
    /// Keeps `roots`, which get new handles, and frees all other sets and all caches.
    pub(crate) fn keep_only<'s>(&mut self, roots: impl IntoIterator<Item = &'s mut Set>) {
        let mut roots: Vec<_> = roots.into_iter().collect();
        self.combinations = Combinations::new(self.locals.levels.len());
        self.relations.iter_mut().for_each(|compiled| compiled.caches.clear());
        self.unions.fill_with(Default::default);
        self.unique.fill_with(Default::default);
        let mut is_kept = vec![false; self.nodes.len()];
        roots.iter().for_each(|root| is_kept[root.0 as usize] = true);
        // A node is made after its children, so one pass each way will do.
        for node in (2..self.nodes.len()).rev() {
            if is_kept[node] {
                self.own_edges(Set(node as u32)).iter().for_each(|edge| is_kept[edge.child.0 as usize] = true);
            }
        }
        let terminals = self.nodes[..2].to_vec();
        let (nodes, edges) = (std::mem::replace(&mut self.nodes, terminals), std::mem::take(&mut self.edges));
        let mut handles = vec![Set::EMPTY; nodes.len()];
        handles[1] = Set::REST;
        for (at, node) in nodes.iter().enumerate().skip(2).filter(|&(at, _)| is_kept[at]) {
            let renamed = |edge: &Edge| Edge { local: edge.local, child: handles[edge.child.0 as usize] };
            self.stack.extend(edges[node.start as usize..][..node.len as usize].iter().map(renamed));
            handles[at] = self.make(node.level, 0);
        }
        roots.iter_mut().for_each(|root| **root = handles[root.0 as usize]);
    }
}
