//! Lists of choices that share their beginnings, so that a long tick's take little room.

use crate::stand_in::Choice;

/// A list of choices, by the place of its last. The default is the empty list.
#[derive(Clone, Copy, Default)]
pub(crate) struct Trail(Option<u32>);

#[derive(Default)]
pub(crate) struct Trails(Vec<(Trail, Choice)>);

impl Trails {
    pub(crate) fn extended(&mut self, trail: Trail, choice: Option<Choice>) -> Trail {
        let Some(choice) = choice else { return trail };
        self.0.push((trail, choice));
        Trail(Some(self.0.len() as u32 - 1))
    }

    pub(crate) fn backwards(&self, trail: Trail) -> impl Iterator<Item = Choice> {
        let link = |trail: Trail| trail.0.map(|place| self.0[place as usize]);
        std::iter::successors(link(trail), move |&(before, _)| link(before)).map(|link| link.1)
    }

    pub(crate) fn choices(&self, trail: Trail) -> Vec<Choice> {
        let mut choices: Vec<_> = self.backwards(trail).collect();
        choices.reverse();
        choices
    }

    pub(crate) fn bytes(&self) -> usize {
        size_of_val(&*self.0)
    }
}
