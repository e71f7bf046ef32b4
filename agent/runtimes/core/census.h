#pragma once

// What a heap holds at one moment. It has names of types, fields and variables, and never a key or a value.

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "memscout/units.h"

namespace memscout::runtimes {

/// All objects of one type, estimated from a sample.
struct TypeAmount {
  std::string name;  ///< As the language writes it: "java.lang.String", "orders.Order", "48-byte blocks".
  double count = 0;
  double bytes = 0;
  double error_bytes = 0;  ///< The standard error of `bytes`; 0 if every object was counted.
};

/// A large collection. It reads as "held by ROOT PATH, a TYPE that gained N entries".
struct Holder {
  std::string root;  ///< What the path starts from: "the static field", "the module variable", "the property".
  std::string path;  ///< "Checkout.sessions". It must be the same in each census, since growth is followed by it.
  std::string type;  ///< "HashMap", "dict".
  std::uint64_t entries = 0;
  /// The main types of what its entries keep alive, largest first, named as in `Census::types`.
  std::vector<TypeAmount> contents;
  /// The nearest thing of the application's that each entry has: "shop.Order", "function onAbort (server.js:5)".
  std::string entry;
  double bytes = 0;         ///< Of all that they keep alive.
  bool is_sampled = false;  ///< Only some of that was read, so `bytes` is an estimate.
  bool is_open = false;     ///< A linked list that goes on beyond `entries`.
  /// `bytes` of two censuses can be compared only if this is the same, since a search may look closer the next time.
  std::uint32_t method = 0;
  /// For `HeapReader::open_insertions`: where it is, or one of those at its path. 0 if the reader does not say.
  std::uint64_t address = 0;
};

struct Census {
  std::vector<TypeAmount> types;  ///< Garbage may be among them: growth is judged on the floors of many censuses.
  /// One that is left out of a census counts as unknown there, so a reader may search for them only now and then.
  std::vector<Holder> holders;
  std::optional<Bytes> used_bytes;       ///< In objects or blocks.
  std::optional<Bytes> live_bytes;       ///< As in HeapSummary.
  std::optional<Bytes> kept_free_bytes;  ///< Resident, free, and not given back to the kernel.
  std::optional<Bytes> limit_bytes;      ///< The most that the runtime lets this heap take.
  /// What has come in, but is left out of `types` until a collection or a holder shows that it is alive.
  std::optional<Bytes> unproven_bytes;
  std::vector<std::string> notes;  ///< Whole sentences for the user: what could not be seen.
};

}  // namespace memscout::runtimes
