//! Tells the ranks of one job from separate runs, though the timer stores neither a rank nor a date.

/// Ranks that wait for one another end within this share of their time.
const MAX_SPREAD_OF_RANKS: f64 = 0.05;
/// Where the program printed between two tables, it has probably started again, and they must agree more closely.
const MAX_SPREAD_AFTER_OUTPUT: f64 = 0.005;
/// A process that ran this many times as long as the next shorter one, and this much longer, is of another job.
const MAX_TIME_RATIO: f64 = 1.5;
const MAX_TIME_GAP_SECONDS: f64 = 0.05;
/// One launcher starts its processes with ids closer than this.
const MAX_PID_GAP: u64 = 1000;

/// What a file of one process tells before it is read.
pub struct ProcessFile<'a> {
    /// `<host>-<pid>`, and perhaps `-<rank>`.
    pub name: &'a str,
    pub app_seconds: Option<f64>,
    pub is_compressed: bool,
}

impl ProcessFile<'_> {
    fn host_and_pid(&self) -> Option<(&str, u64)> {
        let (before, last) = self.name.rsplit_once('-')?;
        // A rank has fewer digits than the process id before it.
        let is_pid = |word: &str| word.len() > last.len() && word.parse::<u64>().is_ok();
        let (host, pid) = before.rsplit_once('-').filter(|(_, pid)| is_pid(pid)).unwrap_or((before, last));
        Some((host, pid.parse().ok()?))
    }
}

/// The share of the longest time by which the shortest falls short of it.
fn spread(seconds: impl Iterator<Item = f64>) -> f64 {
    let (least, most) = seconds.fold((f64::MAX, 0.0_f64), |(least, most), next| (least.min(next), most.max(next)));
    if most > 0.0 { 1.0 - least / most } else { 0.0 }
}

/// The spread of these application times, if it is more than that of ranks that end together.
pub fn uneven_spread(seconds: impl Iterator<Item = f64>) -> Option<f64> {
    Some(spread(seconds)).filter(|&spread| spread > MAX_SPREAD_OF_RANKS)
}

/// The positions of each job's files, among those of one folder.
pub fn of_files(files: &[ProcessFile]) -> Vec<Vec<usize>> {
    // Copies have been left out, so a compressed file beside a plain one of its name is of another job.
    let plain_names: foldhash::HashSet<&str> = files.iter().filter(|it| !it.is_compressed).map(|it| it.name).collect();
    let has_namesakes = files.iter().any(|file| file.is_compressed && plain_names.contains(file.name));
    let (compressed, plain): (Vec<usize>, _) =
        (0..files.len()).partition(|&file| has_namesakes && files[file].is_compressed);

    let mut jobs = Vec::new();
    for mut members in [plain, compressed] {
        let seconds = |file: usize| files[file].app_seconds.unwrap_or(0.0);
        members.sort_by(|&a, &b| seconds(a).total_cmp(&seconds(b)));
        let is_as_long = |&shorter: &usize, &longer: &usize| {
            seconds(longer) <= (seconds(shorter) * MAX_TIME_RATIO).max(seconds(shorter) + MAX_TIME_GAP_SECONDS)
        };
        for alike in members.chunk_by(is_as_long) {
            jobs.extend(by_launch(files, alike.to_vec()));
        }
    }
    for job in &mut jobs {
        job.sort_unstable();
    }
    jobs.sort();
    jobs
}

/// On each host, a leap in the process ids begins the next job.
fn by_launch(files: &[ProcessFile], mut members: Vec<usize>) -> Vec<Vec<usize>> {
    members.sort_by_key(|&file| files[file].host_and_pid());
    let mut jobs: Vec<Vec<usize>> = Vec::new();
    let (mut job, mut previous) = (0, None);
    for file in members {
        let process = files[file].host_and_pid();
        job = match previous.zip(process) {
            Some(((earlier_host, earlier_pid), (host, pid))) if earlier_host == host => {
                job + usize::from(pid - earlier_pid > MAX_PID_GAP)
            }
            _ => 0,
        };
        if job == jobs.len() {
            jobs.push(Vec::new());
        }
        jobs[job].push(file);
        previous = process;
    }
    jobs
}

/// What tells whose a table in a log is.
pub struct LoggedTable<'a> {
    /// What the launcher put before its lines, or empty.
    pub label: &'a str,
    pub app_seconds: Option<f64>,
    /// The program printed something between the table before and this one.
    pub follows_output: bool,
}

/// The number of each table's job. The tables of one label are in the order of the log.
pub fn of_tables(tables: &[LoggedTable]) -> Vec<usize> {
    let mut jobs: Vec<usize> = Vec::new();
    // The shortest and the longest application time of the latest job.
    let mut range: Option<[f64; 2]> = None;
    for (at, table) in tables.iter().enumerate() {
        let follows_own_label = at > 0 && tables[at - 1].label == table.label;
        let max_spread = if table.follows_output { MAX_SPREAD_AFTER_OUTPUT } else { MAX_SPREAD_OF_RANKS };
        let widened = range.zip(table.app_seconds).map(|([least, most], own)| [least.min(own), most.max(own)]);
        // A rank prints one table, so a label that comes again is of the next job.
        let agrees = table.label.is_empty() && widened.is_some_and(|range| spread(range.into_iter()) <= max_spread);
        jobs.push(if follows_own_label { jobs[at - 1] + usize::from(!agrees) } else { 0 });
        range = if follows_own_label && agrees { widened } else { table.app_seconds.map(|own| [own; 2]) };
    }
    jobs
}
