#pragma once

// What each of JavaScript's objects refers to.

#include "agent/runtimes/core/graph/object_graph.h"
#include "agent/runtimes/v8/landmarks.h"
#include "agent/runtimes/v8/names.h"
#include "agent/runtimes/v8/scopes.h"

namespace memscout::runtimes::v8 {

class References final : public graph::ObjectGraph {
 public:
  /// Without `landmarks` it gives none.
  References(Objects& objects, Names& names, const Scopes& scopes, Landmarks* landmarks = nullptr)
      : objects_(objects), names_(names), scopes_(scopes), landmarks_(landmarks) {}

  std::optional<graph::Object> describe(Address address, std::size_t elements) override;
  std::string type_name(std::uint64_t type) override { return names_.of_type(type); }
  std::string name_of(graph::Link link, Address name) override;
  graph::Landmark landmark_of(Address object) override {
    return landmarks_ != nullptr ? landmarks_->of(objects_, names_, object) : graph::Landmark();
  }

  /// The functions described so far.
  [[nodiscard]] const Closures& closures() const { return closures_; }

 private:
  /// Entries of `entry_words` words, of which the first `used_words` hold the program's values.
  struct Entries {
    Address table = 0;
    Bytes first = 0;
    std::uint64_t slots = 0;
    Bytes entry_words = 1;
    Bytes used_words = 1;
    std::optional<std::uint64_t> count;  ///< Estimated from the sample, where V8 does not keep it.
  };

  void add_entries(const Entries& entries, std::size_t wanted, graph::Object& into);
  void add_hash_table(Address table, Bytes entry_words, std::size_t wanted, graph::Object& into);
  void add_properties(Address object, const Shape& shape, std::size_t wanted, graph::Object& into);
  void add_elements(Address object, const Shape& shape, std::size_t wanted, graph::Object& into);
  void add_internals(Address object, const Shape& shape, std::size_t wanted, graph::Object& into);
  /// For one of V8's own objects.
  void add_own_references(Address address, const Shape& shape, std::span<const std::uint64_t> words,
                          graph::Object& into);
  Bytes bytes_of(Address object);

  Objects& objects_;
  Names& names_;
  const Scopes& scopes_;
  Landmarks* landmarks_;
  Closures closures_;
};

}  // namespace memscout::runtimes::v8
