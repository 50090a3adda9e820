use std::process::ExitCode;
use tracedrop::cli::{self, Site};

/// `./dev build` sets `embedded_site` for this file alone, once it has built the page.
#[cfg(embedded_site)]
const SITE: Option<Site> = Some(Site::Embedded(&include_dir::include_dir!("$CARGO_MANIFEST_DIR/dist")));
#[cfg(not(embedded_site))]
const SITE: Option<Site> = None;

fn main() -> ExitCode {
    cli::main(std::env::args_os().collect(), SITE).into()
}
