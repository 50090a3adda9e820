//! Sorts recorded processes into runs, and gives each counter pass to the process that it repeats.
//!
//! The same rules hold for the processes of a folder, and for those that share a file.

use super::survey::Survey;
use std::collections::{BTreeMap, BTreeSet};

/// Without times, processes are one job if their ids are this close, as those that one launcher starts are.
const MAX_PID_GAP: u64 = 100;

/// One execution of a program under the profiler.
#[derive(Default)]
pub struct Execution {
    /// What the names of its files start with.
    pub prefix: String,
    /// The prefix without process ids and ranks. The processes of one run share it.
    pub pattern: String,
    /// Such as `pmc_2`, or empty.
    pub pass_folder: String,
    /// Its files hold launches with counters, and no trace.
    pub has_only_counters: bool,
    pub survey: Survey,
    /// The survey covers all its records, and not only the first.
    pub is_surveyed_whole: bool,
}

/// Executions are named by their positions.
pub struct Process {
    pub own: usize,
    /// They ran the program again, for more counters.
    pub passes: Vec<usize>,
    /// Processes with equal groups form a run.
    pub group: String,
    /// Other processes of the same pattern are in another run.
    pub has_other_runs: bool,
}

impl Execution {
    /// Tells the passes of one process apart. It is empty for a trace without counters.
    fn pass(&self) -> String {
        if self.pass_folder.is_empty() {
            self.survey.counters.iter().map(String::as_str).collect::<Vec<_>>().join(" ")
        } else {
            self.pass_folder.clone()
        }
    }

    fn pid(&self) -> Option<u64> {
        self.prefix.parse().ok()
    }

    /// From a prefix such as `rank_3`.
    fn rank(&self) -> Option<u64> {
        let after = self.prefix.split_once("rank")?.1.trim_start_matches(['_', '-', '.']);
        after.split(|letter: char| !letter.is_ascii_digit()).next()?.parse().ok()
    }

    fn ran_with(&self, other: &Self) -> bool {
        let has_near_pid = || self.pid().zip(other.pid()).is_some_and(|(a, b)| a.abs_diff(b) <= MAX_PID_GAP);
        self.survey.ran_with(&other.survey).unwrap_or_else(has_near_pid)
    }
}

/// `survey_whole` reads all the records of an execution. It is called only where the first ones leave a doubt.
pub fn arrange(executions: &mut [Execution], survey_whole: &mut dyn FnMut(usize) -> Survey) -> Vec<Process> {
    let passes: Vec<String> = executions.iter().map(Execution::pass).collect();
    let mut alike: BTreeMap<_, Vec<usize>> = BTreeMap::new();
    for (at, execution) in executions.iter().enumerate() {
        alike.entry((execution.pattern.clone(), &passes[at], execution.survey.host.clone())).or_default().push(at);
    }
    let mut groups = vec![String::new(); executions.len()];
    for ((pattern, pass, _), members) in alike {
        for (number, job) in jobs(executions, members, survey_whole).into_iter().enumerate() {
            for member in job {
                groups[member] = format!("{pattern} {pass} {number}");
            }
        }
    }

    // A trace comes before the passes that may repeat it.
    let mut order: Vec<usize> = (0..executions.len()).collect();
    order.sort_by_key(|&at| {
        let Execution { survey, has_only_counters, pass_folder, .. } = &executions[at];
        (!survey.has_launches, *has_only_counters, !passes[at].is_empty(), pass_folder, survey.start())
    });
    let mut processes: Vec<Process> = Vec::new();
    for at in order {
        if let Some(repeated) = repeated_process(at, executions, &passes, &processes) {
            processes[repeated].passes.push(at);
            continue;
        }
        let runs_beside = |process: &&Process| {
            let (ours, theirs) = (&executions[at], &executions[process.own]);
            ours.pattern == theirs.pattern && ours.survey.overlaps(&theirs.survey)
        };
        let group = processes.iter().find(runs_beside).map_or(&groups[at], |process| &process.group).clone();
        processes.push(Process { own: at, passes: Vec::new(), group, has_other_runs: false });
    }

    let mut runs_by_pattern: BTreeMap<&str, BTreeSet<String>> = BTreeMap::new();
    for process in &processes {
        runs_by_pattern.entry(&executions[process.own].pattern).or_default().insert(process.group.clone());
    }
    for process in &mut processes {
        process.has_other_runs = runs_by_pattern[executions[process.own].pattern.as_str()].len() > 1;
    }
    processes
}

/// Splits executions of one host into those that ran together, earliest first.
fn jobs(
    executions: &mut [Execution],
    mut members: Vec<usize>,
    survey_whole: &mut dyn FnMut(usize) -> Survey,
) -> Vec<Vec<usize>> {
    // Ranks may lie on several hosts, whose clocks differ.
    let ranks: BTreeSet<u64> = members.iter().filter_map(|&member| executions[member].rank()).collect();
    if ranks.len() == members.len() {
        return vec![members];
    }
    members.sort_by_key(|&member| (executions[member].survey.start(), executions[member].pid()));
    let mut jobs: Vec<Vec<usize>> = Vec::new();
    for next in members {
        let Some(job) = jobs.last_mut() else {
            jobs.push(vec![next]);
            continue;
        };
        let mut is_member = job.iter().any(|&member| executions[member].ran_with(&executions[next]));
        for &member in job.iter() {
            if is_member {
                break;
            }
            // The earlier process may have run on, past the records that were surveyed.
            let earlier = &mut executions[member];
            if !earlier.is_surveyed_whole && !earlier.survey.has_lifetime {
                earlier.survey.add(&survey_whole(member));
                earlier.is_surveyed_whole = true;
            }
            is_member = executions[member].ran_with(&executions[next]);
        }
        if is_member {
            job.push(next);
        } else {
            jobs.push(vec![next]);
        }
    }
    jobs
}

/// The position of the process that an execution repeats for more counters, where only one run can be meant.
fn repeated_process(at: usize, executions: &[Execution], passes: &[String], processes: &[Process]) -> Option<usize> {
    let pass = &executions[at];
    if passes[at].is_empty() || !pass.survey.has_launches && pass.pass_folder.is_empty() {
        return None;
    }
    let own = |process: usize| &executions[processes[process].own];
    let mut candidates: Vec<usize> = (0..processes.len()).filter(|&process| own(process).survey.has_launches).collect();

    // A trace under another name is a run of its own, as `after` is beside `before`.
    if !pass.has_only_counters && pass.pass_folder.is_empty() {
        candidates.retain(|&process| own(process).pattern == pass.pattern);
    }
    if candidates.iter().any(|&process| own(process).pattern != own(candidates[0]).pattern) {
        let fits =
            |process: &usize| own(*process).pattern == pass.pattern || pass.prefix.starts_with(&own(*process).prefix);
        let fit = |process: &usize| (own(*process).pattern == pass.pattern, own(*process).prefix.len());
        let named = candidates.iter().copied().filter(fits).max_by_key(fit)?;
        candidates.retain(|&process| own(process).pattern == own(named).pattern);
    }

    // Of a program that was run several times, a pass repeats the last run before it.
    candidates.retain(|&process| {
        let hosts = [&own(process).survey.host, &pass.survey.host];
        hosts[0] == hosts[1] || hosts.iter().any(|host| host.is_empty())
    });
    if candidates.iter().any(|&process| processes[process].group != processes[candidates[0]].group) {
        let began_earlier = |process: &usize| own(*process).survey.start() <= pass.survey.start();
        let earlier = candidates.iter().copied().filter(began_earlier);
        let latest =
            earlier.max_by_key(|&process| own(process).survey.start()).filter(|_| pass.survey.time.is_some())?;
        candidates.retain(|&process| processes[process].group == processes[latest].group);
    }

    candidates.retain(|&process| {
        let Process { own: first, passes: later, .. } = &processes[process];
        let has_this_pass = later.iter().chain([first]).any(|&known| passes[known] == passes[at]);
        let survey = &own(process).survey;
        let is_another_rank = survey.is_on_other_gpus_than(&pass.survey) && survey.ran_with(&pass.survey) == Some(true);
        !has_this_pass && !is_another_rank
    });
    candidates.into_iter().min_by_key(|&process| own(process).survey.devices != pass.survey.devices)
}
