//! The one loop: ask, have the workers build what is missing, merge, and ask again.

use super::grouping::group;
use crate::run::{Run, Summary};
use crate::screens;
use crate::store::{AnswerError, Batch, BatchResults, Store, TableCache};
use crate::table::Listing;
use crate::view::{Reply, Request, Rows};
use std::cell::RefCell;
use std::rc::Rc;
use std::task::{Context, Poll, Waker};

/// The stores that hold a run's parts, wherever they run.
pub trait Workers {
    /// Each store's results, in the order of the parts, so that it does not show which store read what.
    fn build(&mut self, batch: &Batch) -> impl Future<Output = Result<Vec<BatchResults>, String>>;
}

impl Workers for Store {
    async fn build(&mut self, batch: &Batch) -> Result<Vec<BatchResults>, String> {
        Store::build(self, batch).map(|results| vec![results]).map_err(|error| error.to_string())
    }
}

pub async fn answer(
    cache: &RefCell<TableCache>,
    workers: &mut impl Workers,
    request: &Request,
) -> Result<Reply, String> {
    let Request::Summary { runs, top, also } = request else {
        return until_built(cache, workers, |cache| reply(cache, request)).await;
    };
    // One run at a time, since each new attempt would go through all the earlier runs again.
    let mut saved_runs = Vec::new();
    for run in runs.chunks(1) {
        saved_runs.extend(until_built(cache, workers, |cache| screens::summary(cache, run, *top, *also)).await?.runs);
        cache.borrow_mut().trim();
    }
    Ok(Reply::Text(Summary::new(saved_runs).to_json()))
}

/// Requests overlap in a browser, so the cache is never borrowed across an `await`.
async fn until_built<T>(
    cache: &RefCell<TableCache>,
    workers: &mut impl Workers,
    ask: impl Fn(&mut TableCache) -> Result<T, AnswerError>,
) -> Result<T, String> {
    loop {
        let attempt = ask(&mut cache.borrow_mut());
        let batches = match attempt {
            Ok(reply) => return Ok(reply),
            Err(AnswerError::Missing(batches)) => batches,
            Err(AnswerError::Filter(refusal)) => return Err(refusal.to_string()),
            Err(AnswerError::Failed(message)) => return Err(message),
        };
        for batch in batches {
            let results = workers.build(&batch).await?;
            cache.borrow_mut().insert(batch, results);
        }
    }
}

/// [`answer`] for workers that never wait, as one store and threads do not.
pub fn answer_now(cache: &RefCell<TableCache>, workers: &mut impl Workers, request: &Request) -> Result<Reply, String> {
    at_once(answer(cache, workers, request))
}

/// A whole table, from workers that never wait.
pub fn listing_now(
    cache: &RefCell<TableCache>,
    workers: &mut impl Workers,
    run: &Run,
    rows: &Rows,
) -> Result<Rc<Listing>, String> {
    let listing = at_once(until_built(cache, workers, |cache| screens::listing(cache, run, rows)));
    cache.borrow_mut().trim();
    listing
}

fn at_once<T>(future: impl Future<Output = T>) -> T {
    match std::pin::pin!(future).poll(&mut Context::from_waker(Waker::noop())) {
        Poll::Ready(reply) => reply,
        Poll::Pending => unreachable!("these workers give their results at once"),
    }
}

fn reply(cache: &mut TableCache, request: &Request) -> Result<Reply, AnswerError> {
    let reply = match request {
        Request::Screen { run, place } => {
            let screen = screens::screen(cache, run, place)?;
            cache.keep_only_range(run.filter().range);
            Reply::Screen(screen)
        }
        Request::Charts { run, table, filter } => Reply::Screen(screens::charts(cache, run, *table, filter)?),
        Request::SaveRows { run, rows, format } => {
            let note = rows.describe_filters(run);
            Reply::Text(screens::listing(cache, run, rows)?.export_with_note(&rows.selection, *format, &note))
        }
        Request::Report { run, view } => Reply::Text(screens::report(cache, run, view)?),
        Request::Brief { run, rows, top } => Reply::Text(screens::brief(cache, run, rows.as_ref(), *top)?),
        Request::Arguments { run, event } => Reply::Arguments(screens::file_arguments(cache, run, *event)?),
        Request::FlameSearch { run, table, zoomed, words } => {
            Reply::FlameMatches(screens::search_flame(cache, run, *table, *zoomed, words)?)
        }
        Request::Event { run, source, event } => Reply::Picked(screens::event(cache, run, source, *event)?),
        Request::Window { run, rows, offset, count } => {
            Reply::Window(screens::listing(cache, run, rows)?.window(&rows.selection, *offset, *count))
        }
        Request::Slices { run, source, viewport } => Reply::Slices(screens::slices(cache, run, source, *viewport)?),
        Request::Pick { run, source, pick } => Reply::Picked(screens::pick(cache, run, source, *pick)?),
        Request::Export { run, rows, format } => {
            Reply::Text(screens::listing(cache, run, rows)?.export(&rows.selection, *format))
        }
        Request::Summary { .. } => unreachable!("`answer` goes through a summary's runs by itself"),
        Request::AsSql { run, rows } => Reply::Text(screens::as_sql(cache, run, rows)?),
        Request::KokkosJson { run } => Reply::Text(screens::kokkos_json(cache, &run.unfiltered())?),
        Request::Related { run, others, place } => Reply::Related(screens::related(cache, run, others, place)?),
        Request::Group { parts, grouping } => Reply::Runs(group(parts, *grouping)),
    };
    cache.trim();
    Ok(reply)
}
