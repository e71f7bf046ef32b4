# shellcheck shell=bash disable=SC2034
# A Rust server on tiny_http, with jemalloc linked in. It sends each request to an unbounded channel, whose reader is stuck.

LIMIT=256M CAUSE='record_for_audit'

install() {
  from_debian cargo librust-tiny-http-dev libjemalloc-dev
  mkdir -p .cargo src
  printf '%s\n' '[source.crates-io]' 'replace-with = "debian"' '[source.debian]' 'directory = "/usr/share/cargo/registry"' > .cargo/config.toml
  printf '%s\n' '[package]' 'name = "shop"' 'version = "1.0.0"' 'edition = "2021"' '[dependencies]' 'tiny_http = "*"' > Cargo.toml
  cat > src/main.rs << 'END'
use std::sync::mpsc;

#[inline(never)]
fn record_for_audit(request: &tiny_http::Request, audit: &mpsc::Sender<String>) {
    let _ = audit.send(format!("{} {:?} {:<4000}", request.url(), request.headers(), request.method().as_str()));
}

#[inline(never)]
fn render(request: &tiny_http::Request) -> String {
    (0..12).map(|row| format!("{:<4000}", format!("{} {}", request.url(), row))).collect::<Vec<_>>().join("\n")
}

fn main() {
    let (audit, _unread) = mpsc::channel();
    let server = tiny_http::Server::http(format!("127.0.0.1:{}", std::env::var("PORT").unwrap())).unwrap();
    for request in server.incoming_requests() {
        let page = render(&request);
        record_for_audit(&request, &audit);
        let _ = request.respond(tiny_http::Response::from_string(page));
    }
}
END
  cargo rustc --offline --release -- -L "/usr/lib/$(gcc -print-multiarch)" -l static=jemalloc_pic
}
serve() { exec target/release/shop; }
load() { request 600 /orders/; }
