#pragma once

// A .NET 9 process with the workstation collector and one module, declared in place.

#include <array>
#include <string>
#include <utility>
#include <vector>

#include "tests/support/fake_memory.h"

namespace memscout::runtimes {

class DotnetHeap {
 public:
  /// The collector's variables, the types, the metadata and the objects lie together, so that all can be damaged.
  static constexpr Address kStart = 0x7000'0000'0000;
  static constexpr Address kVariables = kStart + 0x1000, kTypes = kStart + 0x3000, kImage = kStart + 0x6000;
  static constexpr Address kBricks = kStart + 0x8000, kObjects = kStart + 0x9000;
  static constexpr Bytes kLimit = 200 * kMiB;
  static constexpr const char* kLibrary = "/dotnet/libcoreclr.so";

  FakeMemory memory;
  Address object_type = 0, references_type = 0, bytes_type = 0, list_type = 0;

  explicit DotnetHeap(const std::string& version = "9.0.4") {
    memory.map(kLibraryStart, Memory::kPage, kLibrary);
    memory.map(kStart, kGiB);
    memory.put_text(kLibraryStart, "@(#)Version " + version);
    add_descriptor();
    add_collector();
    add_module();
    object_type = define("System.Object", {}, 8);
    memory.put<std::uint16_t>(object_type + 12, 4);
    put_words(kFreeType, {0x18'8000'0001});
    references_type = define_array(object_type, 8);
    bytes_type = define_array(define("System.Byte", {}, 8), 1);
    list_type = define("System.Collections.Generic.List`1", {"_items", "_size"});
    memory.put<std::uint64_t>(list_type - 24, 8 - 32);  // only the first field is a reference
    put_words(kDacTable, {kDacTable + 0x40, kDacTable + 0x48, kDacTable + 0x50});
    put_words(kDacTable + 0x40, {kDacVars, object_type, kDomain});
  }

  [[nodiscard]] Address end() const { return next_object_; }

  /// A class whose fields are all references. `statics` are the names and values of its static fields.
  Address define(const std::string& name, const std::vector<std::string>& fields, Bytes more_bytes = 0,
                 const std::vector<std::pair<std::string, Address>>& statics = {}) {
    const auto dot = name.rfind('.');
    const auto row = ++type_rows_;
    memory.put(kTypeRows + (row - 1) * 14 + 4, add_name(name.substr(dot + 1)));
    memory.put(kTypeRows + (row - 1) * 14 + 6, add_name(name.substr(0, dot)));
    const auto size = 16 + 8 * fields.size() + more_bytes;
    const auto type = add_type(size << 32 | (fields.empty() ? 0 : kContainsPointers), row, 0);
    put_words(type - 24, {8 * fields.size() - size, 8, 1});
    memory.put(kTypeMap + 8 * row, type);
    memory.put(type + kClass + 24, next_type_);
    memory.put(type + kClass + 50, static_cast<std::uint16_t>(fields.size()));
    memory.put(type + kClass + 54, static_cast<std::uint16_t>(statics.size()));
    for (std::size_t index = 0; index < fields.size(); ++index) add_field(type, fields[index], 8 * index, false);
    std::vector<Address> values;
    for (const auto& [field, value] : statics) {
      add_field(type, field, 8 * values.size(), true);
      values.push_back(value);
    }
    if (!statics.empty()) put_words(type + kAuxiliary - 24, {array(values) + 16, 0, type});
    return type;
  }

  Address instance(Address type, const std::vector<Address>& words, Bytes bytes = 0) {
    const auto object = next_object_;
    memory.put(object, type);
    put_words(object + 8, words);
    next_object_ += std::max<Bytes>({bytes, 16 + 8 * words.size(), 24});
    if (promotes_) memory.put(region_of(2), next_object_);
    return object;
  }
  Address array(std::vector<Address> elements) {
    elements.insert(elements.begin(), elements.size());
    return instance(references_type, elements);
  }
  /// A byte[] that takes 1 KiB.
  Address buffer() { return instance(bytes_type, {1000}, kKiB); }
  Address list(std::vector<Address> elements, std::size_t capacity) {
    const auto size = elements.size();
    elements.resize(capacity);
    return instance(list_type, {array(elements), size});
  }

  /// As a sweep does: the dead objects stay as they are, inside a filler.
  void sweep(Address first, Address end) {
    put_words(first, {kFreeType, end - first - 24});
    memory.put(kBricks + (first - kObjects) / 4096 * 2, static_cast<std::int16_t>(first % 4096 + 1));
    free_bytes_ += end - first;
    memory.put(kGenerations + 2 * 256 + 200, free_bytes_);
  }
  void start_full_collection() {
    memory.put(kDynamicData + 2 * 168 + 88, ++full_collections_);
    memory.put(kState, 0);
  }
  void end_full_collection() {
    memory.put(kDynamicData + 2 * 168 + 80, next_object_ - kObjects - free_bytes_);
    memory.put(kState, 2);
  }
  /// New objects are old at once, unless this is turned off.
  void promote(bool promotes) {
    promotes_ = promotes;
    memory.put(region_of(0) + 8, kObjects + kMiB);
    if (promotes) memory.put(region_of(2), next_object_);
  }
  void set_moving(bool is_moving) { memory.put<int>(kInvalidCount, is_moving ? 1 : 0); }
  void remove_limit() { put_words(kHardLimit, {0, 0}); }

 private:
  static constexpr Address kLibraryStart = 0x6000'0000'0000, kDacTable = kStart;
  static constexpr Address kDacVars = kVariables, kState = kVariables + 0x180, kInvalidCount = kVariables + 0x188;
  static constexpr Address kHardLimit = kVariables + 0x190, kCards = kVariables + 0x200;
  static constexpr Address kDynamicData = kVariables + 0x400, kGenerations = kVariables + 0x800;
  static constexpr Address kRegions = kVariables + 0xe00, kDomain = kVariables + 0x1000, kModule = kVariables + 0x1100;
  static constexpr Address kTypeMap = kVariables + 0x1400, kFreeType = kVariables + 0x1600;
  static constexpr std::uint32_t kRows = 32;  // of the TypeDef table, and of the Field table
  static constexpr Address kTables = kImage + 0x400, kTypeRows = kTables + 46, kFieldRows = kTypeRows + kRows * 14;
  static constexpr Address kNames = kImage + 0x1000;
  static constexpr Bytes kAuxiliary = 88, kClass = 96;  // from a MethodTable
  static constexpr std::uint64_t kContainsPointers = 0x0100'0000;

  static Address region_of(std::uint64_t generation) { return kRegions + 64 * generation; }

  void put_words(Address address, const std::vector<std::uint64_t>& words) {
    memory.put_bytes(address, words.data(), 8 * words.size());
  }

  void add_descriptor() {
    const std::string json = R"({"types": {"Module": {"Base": 8, "TypeDefToMethodTableMap": 16},
        "MethodTable": {"BaseSize": 4, "Module": 24, "EEClassOrCanonMT": 40, "PerInstInfo": 48}}})";
    memory.put_text(kLibraryStart + 0x100, "DNCCDAC");
    put_words(kLibraryStart + 0x108, {json.size() << 32, kLibraryStart + 0x200});
    memory.put_text(kLibraryStart + 0x200, json);
    memory.symbols_by_file[kLibrary] = {{"g_dacTable", kDacTable},
                                        {"DotNetRuntimeContractDescriptor", kLibraryStart + 0x100}};
  }

  void add_collector() {
    put_words(kDacVars, {2, 256, 5, 0, 0, kVariables, kGenerations, 0, 0, kState});
    memory.put(kDacVars + 24 * 8, kInvalidCount);
    memory.put(kDacVars + 32 * 8, kCards);
    put_words(kCards, {kCards + 8, 0, 0, 0, kObjects, kObjects + 5 * kLimit, kBricks});
    put_words(kHardLimit, {kLimit, kLimit});
    memory.put(kState, 2);
    for (std::uint64_t generation = 0; generation < 5; ++generation) {
      memory.put(kDynamicData + 168 * generation + 160, kLibraryStart + 56 * generation);
      memory.put(kGenerations + 256 * generation + 56, region_of(generation));
      memory.put(kGenerations + 256 * generation + 240, generation);
      put_words(region_of(generation), {kObjects, kObjects + (generation == 2 ? 64 * kMiB : 0), 0, 0, kObjects});
    }
  }

  void add_module() {
    put_words(kDomain, {1, 0, 5, kDomain + 0x40});
    put_words(kDomain + 0x40, {kDomain + 0x40, 0, kModule});
    put_words(kModule, {0, kImage, 0, kTypeMap, kRows});
    memory.put_text(kImage, "MZ");
    memory.put(kImage + 60, 0x80);
    memory.put(kImage + 0x80 + 24 + 208, 0x200);
    memory.put(kImage + 0x200, std::array{72, 0, 0x300, 0, 0, 1});
    memory.put(kImage + 0x300, std::array{0x424a5342, 0, 0, 0, 2 << 16, 0x100, 0, '#' | '~' << 8, 0xd00, 0x1000});
    memory.put_text(kImage + 0x328, "#Strings");
    put_words(kTables, {0, 0b10101, 0});
    memory.put(kTables + 24, std::array{1U, kRows, kRows});
    memory.put(kTables + 38, add_name("Shop.dll"));
  }

  std::uint16_t add_name(const std::string& name) {
    memory.put_text(kNames + next_name_, name);
    return static_cast<std::uint16_t>(std::exchange(next_name_, next_name_ + name.size() + 1));
  }

  Address add_type(std::uint64_t size_and_flags, std::uint64_t row, Address element) {
    const auto type = next_type_ + 24;
    put_words(type, {size_and_flags, row << 8, object_type, kModule, type + kAuxiliary, type + kClass, element});
    memory.put(type + kClass + 16, type);
    next_type_ = type + kClass + 64;
    return type;
  }

  Address define_array(Address element, std::uint64_t element_bytes) {
    const auto type =
        add_type(0x18'8008'0000 | element_bytes | (element_bytes == 8 ? kContainsPointers : 0), 0, element);
    put_words(type - 24, {0 - Bytes{24}, 16, 1});
    return type;
  }

  void add_field(Address type, const std::string& name, std::uint64_t offset, bool is_static) {
    const auto row = ++field_rows_;
    memory.put(kFieldRows + (row - 1) * 6 + 2, add_name(name));
    put_words(next_type_, {type, row | (is_static ? 1U << 24 : 0) | (offset | 0x12U << 27) << 32});
    next_type_ += 16;
  }

  Address next_type_ = kTypes, next_object_ = kObjects;
  std::uint64_t type_rows_ = 0, field_rows_ = 0, next_name_ = 1, full_collections_ = 0;
  Bytes free_bytes_ = 0;
  bool promotes_ = true;
};

}  // namespace memscout::runtimes
