//! Keeps apart the counters that several processes write under one name.

use crate::base::StringId;
use crate::model::Part;
use foldhash::HashMap;

/// `owners` has the process of each mark, and `label` names a process. A name that only one process uses stays as it is.
pub fn name_counters_apart(part: &mut Part, owners: &[StringId], label: impl Fn(&Part, StringId) -> String) {
    let counters: Vec<usize> = (0..owners.len()).filter(|&row| !part.marks.value[row].is_nan()).collect();
    let mut owners_by_name: HashMap<StringId, Vec<StringId>> = HashMap::default();
    let mut new_names: HashMap<(StringId, StringId), StringId> = HashMap::default();
    for &row in &counters {
        let name = part.marks.name[row];
        if new_names.insert((name, owners[row]), name).is_none() {
            owners_by_name.entry(name).or_default().push(owners[row]);
        }
    }
    for (name, owners) in owners_by_name.into_iter().filter(|(_, owners)| owners.len() > 1) {
        for owner in owners {
            let text = format!("{} ({})", part.strings.text(name), label(part, owner));
            new_names.insert((name, owner), part.strings.intern(&text));
        }
    }
    for row in counters {
        part.marks.name[row] = new_names[&(part.marks.name[row], owners[row])];
    }
}
