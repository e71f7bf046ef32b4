//! order_service.cpp in Rust: the leak, the garbage and a bounded cache are all strings of one size.
//!
//!     order_service leaks|bounded KIB_PER_SECOND [PAGES_PER_ORDER]

use std::collections::{HashMap, VecDeque};
use std::time::{Duration, Instant, SystemTime, UNIX_EPOCH};

const BLOCK_BYTES: usize = 1000;
const QUEUE_LENGTH: usize = 300;
const CACHE_ENTRIES: usize = 500;

#[derive(Default)]
struct Shop {
    orders: HashMap<usize, String>,
    prices: HashMap<usize, String>,
    outbox: VecDeque<String>,
}

#[inline(always)]
fn record(kind: &str, number: usize) -> String {
    let mut text = String::with_capacity(BLOCK_BYTES);
    text.push_str(&format!("{}-{}", kind, number * 7919));
    text.extend(std::iter::repeat(' ').take(BLOCK_BYTES - text.len()));
    text
}

impl Shop {
    #[inline(never)]
    fn render_page(&mut self, number: usize, pages: usize) {
        let mut parts = Vec::new();
        for page in 0..pages {
            parts.push(record("page", number + page));
        }
        self.outbox.extend(parts.pop());
        if self.outbox.len() > QUEUE_LENGTH {
            self.outbox.pop_front();
        }
    }

    #[inline(never)]
    fn cache_price(&mut self, number: usize) {
        self.prices.insert(number % CACHE_ENTRIES, record("price", number));
    }

    #[inline(never)]
    fn remember_order(&mut self, number: usize) {
        self.orders.insert(number, record("card", number));
    }
}

fn main() {
    let arguments: Vec<String> = std::env::args().collect();
    let bytes_per_second = arguments[2].parse::<f64>().unwrap() * 1024.0;
    let pages = arguments.get(3).map_or(12, |pages| pages.parse().unwrap());
    let mut shop = Shop::default();
    let started = Instant::now();
    let mut next_report = started;
    for number in (0..).take_while(|_| started.elapsed() < Duration::from_secs(600)) {
        shop.render_page(number, pages);
        shop.cache_price(number);
        if arguments[1] == "leaks" {
            shop.remember_order(number);
        }
        if Instant::now() >= next_report {
            next_report = Instant::now() + Duration::from_millis(100);
            let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap();
            println!("{:.3} {}", now.as_secs_f64(), shop.orders.len() * BLOCK_BYTES);
        }
        let due = Duration::from_secs_f64((number * BLOCK_BYTES) as f64 / bytes_per_second);
        let early = due.saturating_sub(started.elapsed());
        if early > Duration::from_millis(5) {
            std::thread::sleep(early);
        }
    }
}
