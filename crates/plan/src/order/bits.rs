//! Sets of small numbers, 64 to a word, so that one operation follows many edges.

use std::collections::BTreeMap;

const WORD: usize = u64::BITS as usize;

/// Only words with members are stored, so the cost does not depend on how large the members are.
#[derive(Clone, Default)]
pub(super) struct Bits(BTreeMap<usize, u64>);

impl Bits {
    pub(super) fn insert(&mut self, member: usize) {
        *self.0.entry(member / WORD).or_default() |= 1 << (member % WORD);
    }

    pub(super) fn contains(&self, member: usize) -> bool {
        self.0.get(&(member / WORD)).is_some_and(|word| word >> (member % WORD) & 1 == 1)
    }

    /// Adds the members of `other`, and tells `found` of those that are new.
    pub(super) fn absorb(&mut self, other: &Self, mut found: impl FnMut(usize)) {
        for (&index, &word) in &other.0 {
            let own = self.0.entry(index).or_default();
            members(index, word & !*own).for_each(&mut found);
            *own |= word;
        }
    }

    /// In ascending order.
    pub(super) fn iter(&self) -> impl Iterator<Item = usize> {
        self.0.iter().flat_map(|(&index, &word)| members(index, word))
    }
}

impl FromIterator<usize> for Bits {
    fn from_iter<I: IntoIterator<Item = usize>>(members: I) -> Self {
        let mut bits = Self::default();
        members.into_iter().for_each(|member| bits.insert(member));
        bits
    }
}

fn members(index: usize, mut word: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let bit = (word != 0).then(|| word.trailing_zeros() as usize)?;
        word &= word - 1;
        Some(index * WORD + bit)
    })
}
