//! Guesses for entries whose fields or items the tree reads, where a plain number would be an error.

use foldhash::HashMap;
use tickwood::{EntryId, Json, Script};

/// How many copies a guess follows, from an entry to the one whose parts are read.
const MAX_COPIES: usize = 4;
const MAX_ITEMS: usize = 1024;

/// As [`tickwood::PartRead`].
#[derive(PartialEq)]
struct Read {
    shape: Json,
    least_items: usize,
    copied_to: Option<EntryId>,
}

#[derive(Default)]
pub(crate) struct Shapes(HashMap<EntryId, Vec<Read>>);

impl Shapes {
    pub(crate) fn add_script(&mut self, script: &Script) {
        for tickwood::PartRead { entry, shape, least_items, copied_to, .. } in script.part_reads() {
            self.add(entry, Read { shape, least_items, copied_to });
        }
    }

    pub(crate) fn add_copy(&mut self, source: EntryId, target: EntryId) {
        self.add(source, Read { shape: Json::Null, least_items: 0, copied_to: Some(target) });
    }

    pub(crate) fn add_loop(&mut self, list: EntryId, item: Option<EntryId>) {
        self.add(list, Read { shape: Json::Array(Vec::new()), least_items: 0, copied_to: item });
    }

    fn add(&mut self, entry: EntryId, read: Read) {
        let reads = self.0.entry(entry).or_default();
        if !reads.contains(&read) {
            reads.push(read);
        }
    }

    /// Two values that have every part which is read, unless none is: one of zeros, empty texts and
    /// empty lists, and one of ones, the texts that are asked for and lists with an item.
    pub(crate) fn guesses(&self, entry: EntryId) -> Option<Vec<Json>> {
        let guesses = [false, true].map(|is_full| self.guess(entry, is_full, MAX_COPIES));
        (guesses[1].is_array() || guesses[1].is_object()).then(|| guesses.into())
    }

    fn guess(&self, entry: EntryId, is_full: bool, copies: usize) -> Json {
        let number = || Json::from(u8::from(is_full));
        let reads = self.0.get(&entry).into_iter().flatten();
        let values = reads.map(|read| {
            let target = read.copied_to.filter(|&target| copies > 0 && target != entry);
            let part = target.map_or_else(number, |it| self.guess(it, is_full, copies - 1));
            filled(&read.shape, part, read.least_items.min(MAX_ITEMS), is_full)
        });
        values.fold(number(), merged)
    }
}

fn filled(shape: &Json, part: Json, least_items: usize, is_full: bool) -> Json {
    match shape {
        Json::Object(fields) if let Some((name, field)) = fields.iter().next() => {
            Json::from_iter([(name, filled(field, part, least_items, is_full))])
        }
        Json::Array(items) => Json::Array(match items.first() {
            Some(item) => vec![filled(item, part, 1, is_full); least_items],
            None => vec![part; is_full.into()],
        }),
        Json::String(_) if is_full => shape.clone(),
        Json::String(_) => "".into(),
        _ => part,
    }
}

/// A value that has the parts of both. All items of a list are alike.
fn merged(first: Json, second: Json) -> Json {
    match (first, second) {
        (Json::Object(mut fields), Json::Object(more)) => {
            for (name, field) in more {
                let known = fields.remove(&name).unwrap_or_default();
                fields.insert(name, merged(known, field));
            }
            fields.into()
        }
        (Json::Array(first), Json::Array(second)) => {
            let length = first.len().max(second.len());
            let [first, second] =
                [first, second].map(|it| it.into_iter().next().unwrap_or_default());
            Json::Array(vec![merged(first, second); length])
        }
        (Json::Null, other) | (other, Json::Null) => other,
        (Json::Number(_), other) | (other, _) => other,
    }
}
