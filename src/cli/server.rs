//! The server behind `tracedrop open`.
//!
//! A cluster's login node has many users, and any web page can send requests to a loopback port. So it listens on
//! loopback only, answers only under a random path and for a loopback `Host`, and knows no files but those it was given.

use super::Outcome;
use super::served_archive::Archive;
use crate::input::{Input, Source};
use crate::native::Files;
use include_dir::Dir;
use oxhttp::model::{Body, HeaderValue, Method, Request, Response, StatusCode, header};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use std::collections::BTreeMap;
use std::io;
use std::net::{Ipv4Addr, TcpListener};
use std::path::{Component, Path, PathBuf};

/// With more files the address would be too long to copy, so they go to the page as one archive.
const MAX_FILES_IN_ADDRESS: usize = 4;
const FILES_FOLDER: &str = "files/";
const ARCHIVE: &str = "files.tar";

const ESCAPED_IN_PATH: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');

const CONTENT_TYPES: [(&str, &str); 5] = [
    (".css", "text/css"),
    (".html", "text/html; charset=utf-8"),
    (".js", "text/javascript"),
    (".svg", "image/svg+xml"),
    (".wasm", "application/wasm"),
];
const BYTES: &str = "application/octet-stream";

/// Where the built page is.
pub enum Site {
    Embedded(&'static Dir<'static>),
    Folder(PathBuf),
}

impl Site {
    pub(super) fn check(&self) -> Outcome<()> {
        match self {
            Self::Folder(folder) if !folder.join("index.html").is_file() => {
                Err(format!("{}: The page is not there. `./dev build` writes it to dist.", folder.display()).into())
            }
            _ => Ok(()),
        }
    }

    fn file(&self, name: &str) -> Option<Body> {
        let stays_inside = Path::new(name).components().all(|part| matches!(part, Component::Normal(_)));
        match self {
            _ if !stays_inside => None,
            Self::Embedded(site) => Some(site.get_file(name)?.contents().into()),
            Self::Folder(folder) => Some(std::fs::read(folder.join(name)).ok()?.into()),
        }
    }
}

pub struct Server {
    /// That of the page, with the files open.
    pub address: String,
    pub port: u16,
    listening: oxhttp::ListeningServer,
}

struct Routes {
    /// The random path, with a slash at each end.
    prefix: String,
    site: Site,
    input: Input,
    /// By the name under which the page gets each.
    files: BTreeMap<String, Source>,
}

impl Server {
    pub fn start(site: Site, files: Files, port: Option<u16>) -> Outcome<Self> {
        let mut random = [0; 16];
        getrandom::fill(&mut random).map_err(|error| format!("The system gave no random numbers: {error}."))?;
        let prefix = format!("/{:032x}/", u128::from_le_bytes(random));
        let routes = Routes { prefix, site, input: files.input(), files: by_served_name(files.listed) };

        let cannot_listen = |error: io::Error| format!("The port cannot be used: {error}. Choose another with --port.");
        // The server does not tell which port it got, so a free one is found first.
        let probe = TcpListener::bind((Ipv4Addr::LOCALHOST, port.unwrap_or(0))).map_err(cannot_listen)?;
        let socket = probe.local_addr()?;
        drop(probe);

        let address = format!("http://{socket}{}?{}", routes.prefix, routes.query());
        let server = oxhttp::Server::new(move |request| routes.respond(request)).bind(socket);
        Ok(Self { address, port: socket.port(), listening: server.spawn().map_err(cannot_listen)? })
    }

    pub fn wait(self) -> io::Result<()> {
        self.listening.join()
    }
}

/// Each file keeps its folders, which tell the page what belongs together, but for those that all files share.
fn by_served_name(files: Vec<Source>) -> BTreeMap<String, Source> {
    let names_of = |file: &Source| -> Vec<String> {
        // A browser would resolve these, and so ask for another file.
        let names = file.path.split('/').filter(|name| !matches!(*name, "" | "."));
        names.map(|name| if name == ".." { "_.." } else { name }.to_owned()).collect()
    };
    let paths: Vec<Vec<String>> = files.iter().map(names_of).collect();
    let is_shared =
        |depth: &usize| paths.iter().all(|path| *depth + 1 < path.len() && path[*depth] == paths[0][*depth]);
    let shared_folders = (0..paths.first().map_or(0, Vec::len)).take_while(is_shared).count();

    let mut served = BTreeMap::new();
    for (path, file) in paths.iter().zip(files) {
        // The innermost shared folder stays, because it names the run.
        let mut name = path[shared_folders.saturating_sub(1)..].join("/");
        while served.contains_key(&name) {
            name.insert(0, '_');
        }
        served.insert(name, file);
    }
    served
}

/// A forwarded port may have another number, so only the name counts.
fn is_loopback(host: &str) -> bool {
    let without_port = host.rsplit_once(':').filter(|(_, port)| port.parse::<u16>().is_ok());
    let name = without_port.map_or(host, |(name, _)| name);
    ["127.0.0.1", "localhost", "[::1]"].iter().any(|known| known.eq_ignore_ascii_case(name))
}

impl Routes {
    fn query(&self) -> String {
        if self.files.len() > MAX_FILES_IN_ADDRESS {
            return format!("url={ARCHIVE}");
        }
        let parameter = |name: &String| {
            // Once for the file's own address, and once more because that is a parameter of the page's.
            let address = utf8_percent_encode(name, ESCAPED_IN_PATH).to_string();
            format!("url={FILES_FOLDER}{}", utf8_percent_encode(&address, ESCAPED_IN_PATH))
        };
        self.files.keys().map(parameter).collect::<Vec<_>>().join("&")
    }

    fn respond(&self, request: &Request<Body>) -> Response<Body> {
        let (status, content_type, body) = match self.find(request) {
            Ok((content_type, body)) => (StatusCode::OK, content_type, body),
            Err(status) => (status, "text/plain", status.to_string().into()),
        };
        let mut response = Response::new(body);
        *response.status_mut() = status;
        let headers = [
            (header::CONTENT_TYPE, content_type),
            (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
            (header::CACHE_CONTROL, "no-store"),
            // The address is the secret.
            (header::REFERRER_POLICY, "no-referrer"),
        ];
        response.headers_mut().extend(headers.map(|(name, value)| (name, HeaderValue::from_static(value))));
        response
    }

    fn find(&self, request: &Request<Body>) -> Result<(&'static str, Body), StatusCode> {
        let host = request.headers().get(header::HOST).and_then(|host| host.to_str().ok());
        if !host.is_some_and(is_loopback) {
            return Err(StatusCode::FORBIDDEN);
        }
        let path = request.uri().path().strip_prefix(&self.prefix).ok_or(StatusCode::NOT_FOUND)?;
        if request.method() != Method::GET {
            return Err(StatusCode::METHOD_NOT_ALLOWED);
        }
        let path = percent_decode_str(path).decode_utf8_lossy();
        if path == ARCHIVE {
            let archive = Archive::of(self.input.clone(), self.files.clone());
            return Ok((BYTES, Body::from_read(archive.map_err(|_| StatusCode::INTERNAL_SERVER_ERROR)?)));
        }
        if let Some(name) = path.strip_prefix(FILES_FOLDER) {
            let file = self.files.get(name).ok_or(StatusCode::NOT_FOUND)?;
            let bytes = self.input.storage.open(file.root).map_err(|_| StatusCode::GONE)?;
            return Ok((BYTES, Body::from_read(bytes)));
        }
        let name = if path.is_empty() { "index.html" } else { &path };
        let content_type = CONTENT_TYPES.iter().find(|(ending, _)| name.ends_with(ending)).map_or(BYTES, |it| it.1);
        Ok((content_type, self.site.file(name).ok_or(StatusCode::NOT_FOUND)?))
    }
}
