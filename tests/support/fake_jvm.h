#pragma once

// A small JVM in a FakeMemory: classes, static fields, and objects in one old space.

#include <map>
#include <string>
#include <vector>

#include "agent/runtimes/hotspot/layout.h"
#include "tests/support/fake_memory.h"

namespace memscout::runtimes::hotspot {

class FakeJvm {
 public:
  static constexpr Address kMetadata = 0x10'0000, kHeap = 0x100'0000;
  static constexpr Bytes kMetadataBytes = kMiB, kHeapBytes = 64 * kMiB;

  /// With `field_stream`, fields are described as from JDK 21 on.
  explicit FakeJvm(bool field_stream = true) {
    memory.map(kMetadata, kMetadataBytes);
    memory.map(kHeap, kHeapBytes);
    layout.objects = {.heap = {kHeap, kHeap + kHeapBytes},
                      .references = Compression{0, 3},
                      .classes = Compression{kMetadata, 0},
                      .mirrored_class = 24,
                      .mirror_words = 32};
    layout.classes = {.first_loader = take(8),
                      .loader_next = 0,
                      .loader_classes = 8,
                      .loader_is_hidden = 16,
                      .loader_object = {24},
                      .mirror = {0},
                      .next = 8,
                      .name = 16,
                      .super = 24,
                      .layout_helper = 32,
                      .static_references = 36,
                      .constants = 40,
                      .first_constant = 8,
                      .symbol_length = 0,
                      .symbol_text = 2,
                      .fields = 48};
    if (!field_stream) layout.classes.field_count = 56;
    layout.heap = {.space = {0, 8}, .old_space = take(16), .collections = take(8), .is_collecting = take(8)};
    layout.threads.first = take(8);
    memory.put(layout.heap.old_space, kHeap);
    memory.put(layout.classes.first_loader, loader_ = take(32));

    define("java/lang/Class", {"name:L", "klass:J", "words:J", "domain:J"});
    define("java/security/ProtectionDomain", {"codesource:L"});
    define("java/security/CodeSource", {"location:L"});
    define("java/net/URL", {"path:L"});
    define("java/util/AbstractMap", {});
    define("java/util/HashMap", {"table:[", "size:I"}, "java/util/AbstractMap");
    define("java/util/HashMap$Node", {"value:L", "next:L"});
    define("java/lang/ref/Reference", {"referent:L"});
    define("[Ljava/lang/Object;", {});
    memory.put(classes_["[Ljava/lang/Object;"].address + layout.classes.layout_helper, 0x8010'0c02U);
    add_loader();
  }

  /// Later classes belong to it. Without `from_files`, it makes them up.
  void add_loader(bool from_files = true) {
    const auto source = make("java/security/CodeSource");
    if (from_files) set(source, "java/security/CodeSource", "location", make("java/net/URL"));
    set(domain_ = make("java/security/ProtectionDomain"), "java/security/ProtectionDomain", "codesource", source);
    const auto older = std::exchange(loader_, take(32));
    memory.put(loader_ + layout.classes.loader_next, older);
    memory.put(loader_ + layout.classes.loader_object.offset, kHeap);
    memory.put(layout.classes.first_loader, loader_);
    newest_class_ = 0;
  }

  /// A field is "name:T", or "static name:L". Each takes 8 bytes.
  void define(const std::string& name, const std::vector<std::string>& fields, const std::string& super = "") {
    auto& klass = classes_[name] = {.address = take(64)};
    const auto constants = take(8 + 16 * fields.size());
    std::vector<std::uint16_t> table;
    std::vector<std::uint8_t> stream{static_cast<std::uint8_t>(fields.size() + 1), 1};
    std::uint16_t statics = 0, index = 0;
    for (const auto& field : fields) {
      const bool is_static = field.starts_with("static ");
      const auto own_name = field.substr(is_static ? 7 : 0, field.size() - (is_static ? 9 : 2));
      const auto offset = is_static ? kMirrorBytes + 4 * statics++ : std::exchange(klass.bytes, klass.bytes + 8);
      klass.offsets[own_name] = offset;
      memory.put(constants + 8 + 8 * Bytes{index}, symbol(own_name));
      memory.put(constants + 16 + 8 * Bytes{index}, symbol({field.back()}));
      const Bytes access = is_static ? 8 : 0;
      for (const Bytes number : {access, Bytes{index}, index + Bytes{1}, Bytes{0}, offset << 2 | 1, Bytes{0}})
        table.push_back(static_cast<std::uint16_t>(number));
      for (const Bytes number : {Bytes{index}, index + Bytes{1}, offset, access, Bytes{0}})
        stream.push_back(static_cast<std::uint8_t>(number + 1));
      index += 2;
    }
    const auto description = take(8 + 2 * table.size());
    memory.put(description, static_cast<std::uint32_t>(stream.size()));
    if (const auto count = layout.classes.field_count) {
      memory.put(klass.address + *count, static_cast<std::uint16_t>(fields.size()));
      memory.put_bytes(description + 4, table.data(), 2 * table.size());
    } else {
      memory.put_bytes(description + 4, stream.data(), stream.size());
    }
    const auto& at = layout.classes;
    memory.put(klass.address + at.fields, description);
    memory.put(klass.address + at.constants, constants);
    memory.put(klass.address + at.name, symbol(name));
    memory.put(klass.address + at.super, super.empty() ? 0 : classes_.at(super).address);
    memory.put(klass.address + at.layout_helper, static_cast<std::int32_t>(klass.bytes));
    memory.put(klass.address + at.static_references, statics);
    memory.put(klass.address + at.next, std::exchange(newest_class_, klass.address));
    memory.put(loader_ + at.loader_classes, klass.address);
    klass.mirror = make("java/lang/Class", 8 * Bytes{statics});
    memory.put(klass.mirror + layout.objects.mirrored_class, klass.address);
    memory.put(klass.address + at.mirror.offset, klass.mirror);
    set(klass.mirror, "java/lang/Class", "domain", domain_);
  }

  Address make(const std::string& name, Bytes more = 0) {
    const auto& klass = classes_.at(name);
    const auto object = std::exchange(top_, top_ + klass.bytes + more);
    memory.put(object, std::uint64_t{1});
    memory.put(object + 8, static_cast<std::uint32_t>(klass.address - kMetadata));
    memory.put(layout.heap.old_space + 8, top_);
    return object;
  }

  void set(Address object, const std::string& klass, const std::string& field, Address value) {
    memory.put(object + classes_.at(klass).offsets.at(field), static_cast<std::uint32_t>(value >> 3));
  }
  void set_static(const std::string& klass, const std::string& field, Address value) {
    set(classes_.at(klass).mirror, klass, field, value);
  }

  /// With two entries in every fourth bucket.
  Address make_map(const std::vector<Address>& values) {
    const auto slots = static_cast<std::uint32_t>(2 * values.size() + 4);
    const auto table = make("[Ljava/lang/Object;", 4 * Bytes{slots});
    memory.put(table + 12, slots);
    Address before = 0;
    for (std::size_t index = 0; index < values.size(); ++index) {
      const auto node = make("java/util/HashMap$Node");
      set(node, "java/util/HashMap$Node", "value", values[index]);
      set(node, "java/util/HashMap$Node", "next", index % 2 == 0 ? 0 : before);
      memory.put(table + 16 + index / 2 * 16, static_cast<std::uint32_t>((before = node) >> 3));
    }
    const auto map = make("java/util/HashMap");
    set(map, "java/util/HashMap", "table", table);
    memory.put(map + classes_.at("java/util/HashMap").offsets.at("size"), static_cast<std::int32_t>(values.size()));
    return map;
  }

  [[nodiscard]] Address address_of(const std::string& klass) const { return classes_.at(klass).address; }

  FakeMemory memory;
  Layout layout;

 private:
  static constexpr Bytes kMirrorBytes = 48;
  struct Class {
    Address address = 0, mirror = 0;
    Bytes bytes = 16;
    std::map<std::string, Offset> offsets;
  };

  Address take(Bytes bytes) { return std::exchange(metadata_top_, metadata_top_ + (bytes + 7) / 8 * 8); }
  Address symbol(const std::string& text) {
    const auto address = take(2 + text.size() + 1);
    memory.put(address, static_cast<std::uint16_t>(text.size()));
    memory.put_text(address + 2, text);
    return address;
  }

  std::map<std::string, Class> classes_;
  Address metadata_top_ = kMetadata, top_ = kHeap, loader_ = 0, newest_class_ = 0, domain_ = 0;
};

/// A block of counters, as HotSpot lays it out.
inline std::vector<std::byte> perf_block(const std::map<std::string, std::uint64_t>& numbers,
                                         const std::map<std::string, std::string>& texts) {
  std::string block("\xca\xfe\xc0\xc0\x01\x02\x00\x01", 8);
  const auto add = [&](std::size_t number) {
    const auto word = static_cast<std::uint32_t>(number);
    block.append(reinterpret_cast<const char*>(&word), sizeof word);
  };
  const auto add_entry = [&](const std::string& name, const std::string& value) {
    for (const auto word : {21 + name.size() + value.size(), 20UL, 0UL, 0UL, 21 + name.size()}) add(word);
    block += name + '\0' + value;
  };
  for (const auto word : {0UL, 0UL, 0UL, 0UL, 32UL, numbers.size() + texts.size()}) add(word);
  for (const auto& [name, number] : numbers) add_entry(name, {reinterpret_cast<const char*>(&number), sizeof number});
  for (const auto& [name, text] : texts) add_entry(name, text + '\0');
  const auto bytes = std::as_bytes(std::span(block));
  return {bytes.begin(), bytes.end()};
}

}  // namespace memscout::runtimes::hotspot
