// containers WAY [THOUSANDS]: for each line of input it keeps that many more shop::Order in one way, and prints a line.
//
// Innocents have the same class: a fixed table that starts with most of the objects, and a cache that is all replaced
// at each step.

#include <array>
#include <cstdio>
#include <cstdlib>
#include <deque>
#include <functional>
#include <list>
#include <map>
#include <memory>
#include <string>
#include <tuple>
#include <unordered_map>
#include <vector>

namespace shop {

struct Order {
  virtual ~Order() = default;
  Order* next = nullptr;
  std::array<char, 200> text{};
};
using Owned = std::unique_ptr<Order>;

/// As large as an Order. Its allocator keeps a word before it, so no pointer leads to the start of its block.
struct Statement {
  Statement* next = nullptr;
  std::array<char, 200> text{};

  static void* operator new(std::size_t bytes) {
    auto* block = static_cast<std::size_t*>(std::malloc(sizeof bytes + bytes));
    *block = bytes;
    return block + 1;
  }
  static void operator delete(void* statement) { std::free(static_cast<std::size_t*>(statement) - 1); }
};

struct Registry {
  virtual ~Registry() = default;
  std::array<long, 3> counts{};
  std::vector<Owned> pending;
};

/// Plain structs, by which a variable leads to what is none of its business.
template <int kSteps>
struct Far {
  std::unique_ptr<Far<kSteps - 1>> inner = std::make_unique<Far<kSteps - 1>>();
  std::array<char, 16 * kSteps> padding{};
  std::vector<Owned>& orders() { return inner->orders(); }
};
template <>
struct Far<0> {
  std::vector<Owned> kept;
  std::vector<Owned>& orders() { return kept; }
};

std::vector<Owned> catalogue, cache;
std::vector<Owned> in_vector;
std::deque<Owned> in_deque;
std::list<Owned> in_list;
std::map<long, Owned> in_map;
std::unordered_map<long, Owned> in_hash_map;
Order* newest = nullptr;
Statement* prepared = nullptr;
std::unique_ptr<Registry> registry;
std::unique_ptr<Far<5>> logger;

}  // namespace shop

int main(int count, char** arguments) {
  using namespace shop;
  if (count < 2) return 2;
  const long step = 1000 * (count > 2 ? std::strtol(arguments[2], nullptr, 10) : 10);
  registry = std::make_unique<Registry>();
  logger = std::make_unique<Far<5>>();
  long key = 0;
  const auto scattered = [&key] { return ++key * 2654435761 % 4294967311; };
  struct Server : Registry {};
  const auto on_the_stack = std::make_unique<Server>();
  const std::map<std::string, std::function<void(Owned)>> ways{
      {"vector", [](Owned order) { in_vector.push_back(std::move(order)); }},
      {"deque", [](Owned order) { in_deque.push_back(std::move(order)); }},
      {"list", [](Owned order) { in_list.push_back(std::move(order)); }},
      {"map", [&](Owned order) { in_map.emplace(scattered(), std::move(order)); }},
      {"hash_map", [&](Owned order) { in_hash_map.emplace(scattered(), std::move(order)); }},
      {"chain",
       [](Owned order) {
         order->next = newest;
         newest = order.release();
       }},
      {"wrapped", [](Owned) { prepared = new Statement{prepared}; }},
      {"member", [](Owned order) { registry->pending.push_back(std::move(order)); }},
      {"local", [&](Owned order) { on_the_stack->pending.push_back(std::move(order)); }},
      {"far", [](Owned order) { logger->orders().push_back(std::move(order)); }},
      {"lost", [](Owned order) { std::ignore = order.release(); }},
      {"nothing", [](Owned) {}},
  };
  if (!ways.contains(arguments[1])) return 2;
  catalogue.resize(4 * step);
  cache.resize(step);
  for (auto& order : catalogue) order = std::make_unique<Order>();
  for (int letter = '\n'; letter != EOF; letter = std::getchar()) {
    if (letter != '\n') continue;
    for (auto& cached : cache) {
      cached.reset();
      ways.at(arguments[1])(std::make_unique<Order>());  // it inherits the cache's address
      cached = std::make_unique<Order>();
    }
    std::puts("done");
    std::fflush(stdout);
  }
}
