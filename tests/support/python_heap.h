#pragma once

#include <string>
#include <utility>
#include <vector>

#include "tests/support/fake_memory.h"

namespace memscout::runtimes {

/// The memory of a CPython 3.12, declared object by object.
class PythonHeap {
 public:
  using Entries = std::vector<std::pair<Address, Address>>;
  static constexpr Address kProgram = 0x400000, kVersion = kProgram + 0x100, kRuntime = kProgram + 0x200;
  static constexpr Address kStart = 0x10000000;

  explicit PythonHeap(Bytes bytes = kMiB) {
    memory.map(kProgram, Memory::kPage, memory.program_name = "/usr/bin/python3");
    memory.map(kStart, bytes);
    type_type = allocate(kTypeBytes);
    fill_type(type_type, "type", kTypeBytes, 0, kReady | kMetatype | kCollected);
    memory.put<std::int64_t>(type_type + 288, 264);
    memory.symbols_by_file[memory.program_name] = {
        {"PyType_Type", type_type}, {"_PyRuntime", kRuntime}, {"Py_Version", kVersion}};
    memory.put<std::uint64_t>(kVersion, 0x030c01f0);
    object_type_ = builtin("object", 16, 0, 0);
    str_type_ = builtin("str", 64, 0, 0);
    bytes_type_ = builtin("bytes", 33, 1, 0);
    tuple_type_ = builtin("tuple", 24, 8, kCollected);
    list_type_ = builtin("list", 40, 0, kCollected);
    dict_type_ = builtin("dict", 48, 0, kCollected);
    code_type_ = builtin("code", 192, 0, 0);
    function_type_ = builtin("function", 144, 0, kCollected);
    module_type_ = builtin("module", 56, 0, kCollected);
    memory.put<std::int64_t>(module_type_ + 288, 16);
    interpreter_ = allocate(16 * kKiB);
    memory.put(kRuntime + 40, interpreter_);
  }

  Address text(const std::string& letters, bool interned = false) {
    const auto at = object(str_type_, 41 + letters.size(), {letters.size(), 0, interned ? 0x66U : 0x64U});
    memory.put_text(at + 40, letters);
    return at;
  }
  Address name(const std::string& letters) { return text(letters, true); }

  Address bytes(std::size_t length) {
    const auto at = object(bytes_type_, 33 + length, {length});
    memory.put_text(at + 32, std::string(length, 'x'));
    return at;
  }

  Address tuple(const std::vector<Address>& items) {
    const auto at = object(tuple_type_, 24 + 8 * items.size(), {items.size()});
    put_words(at + 24, items);
    return at;
  }

  Address list(const std::vector<Address>& items) {
    const auto table = allocate(8 * items.size());
    put_words(table, items);
    return object(list_type_, 40, {items.size(), table, items.size()});
  }

  Address dict(const Entries& entries) { return object(dict_type_, 48, {entries.size(), 0, keys(entries)}); }

  /// One whose code uses these names.
  Address function(const std::vector<Address>& names, const std::string& file = "shop.py") {
    const auto code = object(code_type_, 192, {0, 0, tuple(names)});
    memory.put(code + 112, text(file));
    return object(function_type_, 144, {0, 0, 0, 0, code});
  }

  Address make_class(const std::string& module, const std::string& class_name, const std::vector<Address>& attributes) {
    const auto type = builtin(class_name, 16, 0, kCollected | kClass | kManagedDict);
    Entries shared;
    for (const auto attribute : attributes) shared.emplace_back(attribute, 0);
    memory.put(type + 264, dict({{name("__module__"), text(module)}}));
    const auto own_name = text(class_name);
    memory.put(type + 24, own_name + 40);
    memory.put(type + 256, object_type_);
    put_words(type + 856, {own_name, 0, own_name, keys(shared)});
    return type;
  }

  Address instance(Address type, const std::vector<Address>& attributes) {
    const auto values = allocate(8 * attributes.size());
    put_words(values, attributes);
    const auto at = object(type, 16, {});
    memory.put(at - 24, values - 1);
    return at;
  }

  /// Makes `sys.modules` hold just this one, from /srv/shop.py. An empty `source` leaves that file out.
  void set_module(const std::string& module, const std::string& source, Entries variables) {
    if (!source.empty()) memory.files["/srv/shop.py"] = source;
    variables.insert(variables.begin(), {{name("__name__"), text(module)}, {name("__file__"), text("/srv/shop.py")}});
    const auto modules = dict({{text(module), object(module_type_, 56, {dict(variables)})}});
    memory.put(interpreter_ + 352, dict({{name("__name__"), text("sys")}, {name("modules"), modules}}));
  }

  /// How often the collector has run on its youngest generation and on all of them.
  void set_collections(std::uint64_t young, std::uint64_t full) {
    const auto state = interpreter_ + 128;
    put_words(state, {0, 0, 700, 0, 0, 10, 0, 0, 10, state, 0, 0, 0, young, 0, 0, 0, 0, 0, full});
  }

  [[nodiscard]] Bytes used() const { return next_ - kStart; }

  FakeMemory memory;
  Address type_type = 0;

 private:
  static constexpr Bytes kTypeBytes = 920;
  static constexpr std::uint64_t kManagedDict = 1 << 4, kClass = 1 << 9, kReady = 1 << 12, kCollected = 1 << 14,
                                 kMetatype = 1U << 31;

  /// With room before it for the collector's words.
  Address allocate(Bytes size) { return std::exchange(next_, next_ + 32 + (size + 15) / 16 * 16) + 32; }

  void put_words(Address at, const std::vector<std::uint64_t>& words) {
    memory.put_bytes(at, words.data(), 8 * words.size());
  }

  Address object(Address type, Bytes size, const std::vector<std::uint64_t>& words) {
    const auto at = allocate(size);
    put_words(at, {1, type});
    put_words(at + 16, words);
    return at;
  }

  void fill_type(Address type, const std::string& type_name, Bytes basic, Bytes item, std::uint64_t flags) {
    const auto letters = allocate(type_name.size() + 1);
    memory.put_text(letters, type_name);
    put_words(type, {1, type_type, 0, letters, basic, item});
    memory.put(type + 168, flags);
  }

  Address builtin(const std::string& type_name, Bytes basic, Bytes item, std::uint64_t flags) {
    const auto type = allocate(kTypeBytes);
    fill_type(type, type_name, basic, item, flags | kReady);
    return type;
  }

  Address keys(const Entries& entries) {
    std::uint64_t bits = 3;
    while ((std::uint64_t{2} << bits) / 3 < entries.size()) ++bits;
    const auto index_bytes = Bytes{2} << bits;
    const auto at = allocate(32 + index_bytes + 16 * entries.size());
    put_words(at, {1, bits | (bits + 1) << 8 | 1 << 16, 0, entries.size()});
    memory.put_bytes(at + 32 + index_bytes, entries.data(), 16 * entries.size());
    return at;
  }

  Address next_ = kStart;
  Address interpreter_ = 0;
  Address object_type_ = 0, str_type_ = 0, bytes_type_ = 0, tuple_type_ = 0, list_type_ = 0, dict_type_ = 0;
  Address code_type_ = 0, function_type_ = 0, module_type_ = 0;
};

}  // namespace memscout::runtimes
