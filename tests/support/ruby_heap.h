#pragma once

// The memory of a small process of Ruby 3.4, declared object by object, for unit tests and the fuzzer.

#include <array>
#include <bit>
#include <cstdint>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "tests/support/fake_memory.h"

namespace memscout::runtimes {

class RubyHeap {
 public:
  using Words = std::vector<std::uint64_t>;
  using Variables = std::vector<std::pair<std::string, std::uint64_t>>;

  static constexpr Bytes kPageBytes = 64 * kKiB, kSlot = 160;
  /// Two heap pages, and then malloc's blocks.
  static constexpr Address kStart = 0x1000'0000, kMalloc = kStart + 2 * kPageBytes, kLibrary = 0x7000'0000;
  static constexpr std::uint64_t kOld = 0x20, kEmbed = 1 << 13, kShared = 1 << 12;

  RubyHeap() {
    memory.map(kStart, 64 * kMiB);
    memory.map(kLibrary, Memory::kPage, "/lib/libruby.so.3.4");
    memory.symbols_by_file["/lib/libruby.so.3.4"] = {{"ruby_api_version", kLibrary}, {"rb_cObject", kLibrary + 8}};
    set_version(3, 4);
    Words sorted{2, 2};
    for (const auto body : {kStart, kStart + kPageBytes}) {
      Words page{kSlot | kSlotsInPage << 16, 0, 0, 0, body, body + 8};
      page.resize(64);  // with its mark bits
      sorted.push_back(block(page));
      memory.put(body, sorted.back());
    }
    objspace_ = block(Words(32));
    memory.put(objspace_, block(sorted));
    shapes_ = block(Words(5 * kMostShapes));
    put_words(shapes_, {0, 0, 0, ~0ULL << 32});
    ids_ = block(Words(1024));
    memory.put(ids_ + Bytes{16} * '!', text("!"));
    const auto vm = block(Words(4));
    put_words(vm, {slot({0x0c | kOld, 0, block({letters("VM")}), 1, vm}), objspace_});

    object_class = define_class("Object", 0);
    define("Object", object_class, 0);
    for (auto [name, klass] : {std::pair{"String", &string_}, {"Array", &array_}, {"Hash", &hash_}}) {
      define(name, *klass = define_class(name, object_class), 0);
    }
    const auto unit = slot({0x07 | kOld, 0, 1024, 1024, ids_});
    put_words(kLibrary + 8,
              {object_class, vm, slot({0x07 | kOld | kEmbed | 1 << 15, 0, unit}), block({shapes_, shapes_})});
  }

  void set_version(int major, int minor) { memory.put(kLibrary, std::array{major, minor}); }
  void set_source(const std::string& source) { memory.files[kScript] = source; }
  /// It finds every object alive but `dead`, and sweeps nothing yet.
  void finish_marking(const Words& dead = {}) {
    for (const auto body : {kStart, kStart + kPageBytes}) {
      Words bits(26, ~0ULL);
      for (const auto object : dead) {
        if (const auto bit = (object - body) / 40; object - body < kPageBytes) bits[bit / 64] &= ~(1ULL << bit % 64);
      }
      const auto page = memory.pointer(body);
      memory.put(page + 12, 1);
      put_words(page + 280, bits);
    }
  }
  void begin_major_collection() {
    memory.put(objspace_ + 128, ++collections_);
    memory.put(objspace_ + 176, collections_);
  }

  Address define_class(const std::string& name, Address super) {
    Words words(20);
    words[0] = 0x02 | kOld;
    words[2] = super;
    words[19] = text(name);
    return slot(words);
  }
  /// A constant of Object. One at line 0 was defined in C.
  void define(const std::string& name, std::uint64_t value, std::uint64_t line = 1) {
    constants_.insert(constants_.end(), {serial(name), block({line << 32, value, text(kScript)})});
    const auto count = constants_.size() / 2, capacity = std::bit_ceil(count);
    auto items = constants_;
    items.resize(2 * capacity);
    memory.put(object_class + 40, block({capacity | count << 32, count, block(items)}));
  }
  void set_variables(Address klass, const Variables& variables) {
    memory.put(klass, 0x02 | kOld | shape_of(variables) << 32);
    memory.put(klass + 32, block(values_of(variables)));
  }

  Address text(const std::string& content) {
    return slot({0x05 | kOld | kEmbed, string_, content.size(), letters(content), content.size()});
  }
  /// Its bytes are never read, so it has none.
  Address long_text(Bytes bytes, std::uint64_t age = kOld) {
    return slot({0x05 | age | kEmbed, string_, bytes - 1, 0, bytes - 1});
  }
  Address copy_of(Address root) {
    return slot({0x05 | kOld | kEmbed | kShared, string_, memory.pointer(root + 16), 0, root});
  }
  Address array(const Words& items) { return slot({0x07 | kOld, array_, items.size(), items.size(), block(items)}); }
  /// With a deleted entry before each of `values`.
  Address hash(const Words& values) {
    Words entries;
    for (const auto value : values) entries.insert(entries.end(), {~0ULL, 0, value, 7, 1, value});
    const std::uint64_t power = std::bit_width(2 * values.size());
    return slot({0x08 | kOld | 1 << 15, hash_, 4, power | (power + 1) << 8, 0, values.size(), 0, 0, 2 * values.size(),
                 block(entries)});
  }
  Address instance(Address klass, const Variables& variables) {
    auto words = values_of(variables);
    words.insert(words.begin(), {0x01 | kOld | kEmbed | shape_of(variables) << 32, klass});
    return slot(words);
  }

  [[nodiscard]] Address end() const { return next_block_; }

  FakeMemory memory;
  Address object_class = 0;

 private:
  static constexpr const char* kScript = "/shop.rb";
  static constexpr std::uint64_t kSlotsInPage = 409, kMostShapes = 32;

  void put_words(Address address, const Words& words) { memory.put_bytes(address, words.data(), 8 * words.size()); }
  Address block(const Words& words) {
    put_words(next_block_, words);
    return std::exchange(next_block_, next_block_ + 8 * words.size() + 16);
  }
  Address letters(const std::string& content) {
    const auto address = block(Words(content.size() / 8 + 1));
    memory.put_text(address, content);
    return address;
  }
  Address slot(const Words& words) {
    const auto address = kStart + slots_ / kSlotsInPage * kPageBytes + 8 + slots_ % kSlotsInPage * kSlot;
    ++slots_;
    put_words(address, words);
    return address;
  }
  std::uint64_t serial(const std::string& name) {
    const auto [known, is_new] = serials_.try_emplace(name, 200 + serials_.size());
    if (is_new) memory.put(ids_ + 16 * known->second, text(name));
    return known->second;
  }
  std::uint64_t shape_of(const Variables& variables) {
    std::uint64_t shape = 0, count = 0;
    for (const auto& [name, value] : variables) {
      const auto id = serial(name) << 4 | (name.starts_with("@@") ? 0x0c : 0x02);
      const auto child = edges_.try_emplace({shape, id}, edges_.size() + 1).first->second;
      put_words(shapes_ + 40 * child, {0, id, ++count, 1 | shape << 32});
      shape = child;
    }
    return shape;
  }
  static Words values_of(const Variables& variables) {
    Words values;
    for (const auto& [name, value] : variables) values.push_back(value);
    return values;
  }

  Address next_block_ = kMalloc;
  std::uint64_t slots_ = 0, collections_ = 0;
  Address objspace_ = 0, shapes_ = 0, ids_ = 0, string_ = 0, array_ = 0, hash_ = 0;
  Words constants_;
  std::map<std::string, std::uint64_t> serials_;
  std::map<std::pair<std::uint64_t, std::uint64_t>, std::uint64_t> edges_;
};

}  // namespace memscout::runtimes
