//! `tracedrop open`: serves the page and some files on this machine, and tells how to reach them.

use super::Outcome;
use super::filters::Filters;
use super::server::{Server, Site};
use crate::base::{Interrupt, counted};
use crate::engine::group_into_runs;
use crate::native::Files;
use crate::run::{Grouping, Settings};
use clap::Args;
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use std::env;
use std::path::{Path, PathBuf};

const NO_SITE: &str = "This tracedrop was built without the page, as `cargo install` builds it. Install the Python \
    package instead, which has both: `pip install git+URL`. Or run `./dev build` in a checkout, and use \
    target/release/tracedrop or set TRACEDROP_SITE to its folder dist.";

#[derive(Args)]
pub struct Open {
    /// Files, folders or archives
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Only print the address
    #[arg(long)]
    no_browser: bool,
    /// The port on 127.0.0.1; by default any that is free
    #[arg(long, value_name = "N")]
    port: Option<u16>,
    #[command(flatten)]
    filters: Filters,
}

impl Open {
    /// Serves until the process is ended.
    pub fn serve(&self, site: Option<Site>) -> Outcome<String> {
        let site = env::var_os("TRACEDROP_SITE").map(|folder| Site::Folder(folder.into())).or(site).ok_or(NO_SITE)?;
        site.check()?;
        let server = Server::start(site, self.files()?, self.port)?;
        let address = format!("{}{}", server.address, fragment(&self.filters.settings()));
        println!("{address}");

        let is_remote = env::var_os("SSH_CONNECTION").is_some();
        if is_remote {
            let port = server.port;
            let user = env::var("USER").map(|user| format!("{user}@")).unwrap_or_default();
            let host = gethostname::gethostname();
            tell!("On your own machine, run this and then open the address above:");
            tell!("  ssh -N -L {port}:127.0.0.1:{port} {user}{}", host.to_string_lossy());
        }
        tell!("Press Ctrl-C to stop.");
        if !self.no_browser
            && let Err(error) = open_browser(&address, is_remote)
        {
            tell!("No browser started ({error}). Open the address yourself.");
        }
        server.wait()?;
        Ok(String::new())
    }

    /// Leaves out what is no profiler's output, since a folder of traces may hold checkpoints or keys too.
    fn files(&self) -> Outcome<Files> {
        let paths: Vec<&Path> = self.paths.iter().map(PathBuf::as_path).collect();
        let mut files = Files::plan(&paths, &Interrupt::default())?;
        if files.planned.jobs.is_empty() {
            group_into_runs(files.planned.clone(), Vec::new(), Grouping::Together)?;
        }
        let unrelated = files.planned.refusals.iter().filter(|refusal| refusal.unrelated);
        let unrelated: foldhash::HashSet<&str> = unrelated.map(|refusal| refusal.file.as_str()).collect();
        let passed_over = files.listed.extract_if(.., |file| unrelated.contains(file.path.as_str())).count();
        if passed_over > 0 {
            tell!("notice: Passed over {}: not a format that tracedrop reads.", counted(passed_over, "file"));
        }
        // The page cannot tell of a file that it never gets.
        for refusal in &files.unlisted {
            tell!("notice: {}", crate::base::printable(&refusal.to_string()));
        }
        Ok(files)
    }
}

/// The page takes its filter from the address.
fn fragment(settings: &Settings) -> String {
    let mut fragment = String::new();
    for (name, value) in settings.parameters() {
        let separator = if fragment.is_empty() { '#' } else { '&' };
        fragment += &format!("{separator}set.{name}={}", utf8_percent_encode(&value, NON_ALPHANUMERIC));
    }
    fragment
}

/// Does nothing where there is no desktop. An editor that works over SSH sets `BROWSER`, and forwards the port itself.
fn open_browser(address: &str, is_remote: bool) -> std::io::Result<()> {
    let is_set = |name: &&str| env::var_os(name).is_some_and(|value| !value.is_empty());
    let has_desktop = cfg!(any(windows, target_os = "macos")) || ["DISPLAY", "WAYLAND_DISPLAY"].iter().any(is_set);
    match env::var("BROWSER") {
        Ok(browser) if !browser.is_empty() => open::with_detached(address, browser),
        _ if has_desktop && !is_remote => open::that_detached(address),
        _ => Ok(()),
    }
}
