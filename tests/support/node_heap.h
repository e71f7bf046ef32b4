#pragma once

#include <map>
#include <string>
#include <utility>
#include <vector>

#include "tests/support/fake_memory.h"

namespace memscout::runtimes {

/// The memory of a Node 22 with one page of old objects, declared object by object. Addresses of objects are tagged.
class NodeHeap {
 public:
  using Named = std::vector<std::pair<std::string, std::uint64_t>>;
  static constexpr Address kProgram = 0x400000, kMajor = kProgram, kMinor = kProgram + 4;
  static constexpr Address kIsolate = 0x10000000, kHeap = kIsolate + 0x4000, kSpaces = kHeap + 0x1000;
  static constexpr Address kPage = 0x20000000, kFirstObject = kPage + 0x140;
  static constexpr Bytes kPageBytes = 256 * kKiB, kLimit = 200 * kMiB;

  NodeHeap() {
    declare_program();
    memory.map(kIsolate, 64 * kKiB, "[heap]");
    memory.map(kPage, kPageBytes);
    put_words(kPage, {0, kPage, kPageBytes, kHeap, kFirstObject, kPage + kPageBytes, 0, 0, 0, space(2)});
    memory.put(kHeap + 8 * 3, kIsolate);
    put_words(kHeap + 8 * 9, {kLimit, 0, 2 * kLimit});
    for (const std::uint64_t number : {1, 2, 3, 5, 7}) {
      memory.put(kHeap + 8 * (39 + number), space(number));
      put_words(space(number), {0, kHeap, number});
    }
    put_words(space(2) + 8 * 3, {kPageBytes, 0, kPage});
    meta_ = next_ + 1;
    shape(264, 9);
    native_context_ = object(shape(197, 5), {number(3), 0, 0, 0});
  }

  static constexpr Address space(std::uint64_t number) { return kSpaces + 0x400 * number; }
  static constexpr std::uint64_t number(std::uint64_t value) { return value << 32; }

  Address text(const std::string& letters) {
    std::vector<std::uint64_t> words(1 + (letters.size() + 7) / 8);
    words[0] = number(letters.size());
    const auto at = object(own_shape(40), words);
    memory.put_bytes(at + 15, letters.data(), letters.size());
    return at;
  }

  Address array(const std::vector<std::uint64_t>& items) {
    if (array_shape_ == 0) array_shape_ = shape_of("Array", {}, 2115, 1);
    return object(array_shape_, {0, with_length(174, items), number(items.size())});
  }

  /// An empty name makes it a plain object's.
  Address shape_of(const std::string& class_name, const std::vector<std::string>& properties, std::uint64_t type = 1057,
                   std::uint64_t internals = 0) {
    Address prototype = 0;
    if (!class_name.empty())
      prototype = instance(shape_of("", {"constructor"}), {function(class_name, 0, native_context_)});
    std::vector<std::uint64_t> descriptors{properties.size(), 0};
    for (std::size_t index = 0; index < properties.size(); ++index) {
      descriptors.insert(descriptors.end(), {text(properties[index]), number(index << 19), 0});
    }
    const auto list = object(own_shape(241), descriptors);
    const auto made = shape(type, 3 + internals + properties.size(), 3 + internals);
    put_words(made + 15, {properties.size() << 10, prototype, 0, list});
    return made;
  }

  Address instance(Address its_shape, std::vector<std::uint64_t> values) {
    values.insert(values.begin(), {0, 0});
    return object(its_shape, values);
  }

  /// Makes it the only script, with one function that keeps these variables.
  void set_script(const std::string& file, const std::string& source, const Named& variables) {
    const auto script = object(shape(167, 9), {text(source), text(file), 0, 0, 0, 0, 0, number(1)});
    memory.put(kIsolate + 0x200, object(own_shape(287), {number(1), number(1), script | 2}));
    std::vector<std::uint64_t> scope{0, 0, number(variables.size())};
    std::vector<std::uint64_t> slots{0, native_context_};
    for (const auto& [variable, value] : variables) {
      scope.push_back(text(variable));
      slots.push_back(value);
    }
    slots[0] = object(own_shape(272), scope);
    function("handle", script, with_length(195, slots));
  }

  /// As sweeping does, it leaves what was there after the first two words.
  void free_since(Address first) { put_words(first - 1, {free_space_, number(next_ - (first - 1))}); }
  /// Call it before making what `free_since` frees.
  void prepare_to_free() { free_space_ = own_shape(260); }

  [[nodiscard]] Bytes used() const { return next_ - kPage; }

  FakeMemory memory;

 private:
  void declare_program() {
    memory.map(kProgram, Memory::kPage, memory.program_name = "/usr/bin/node");
    auto& symbols = memory.symbols_by_file[memory.program_name];
    const auto declare = [&](const std::string& name, std::int32_t value) {
      const auto at = kProgram + 4 * symbols.size();
      memory.put(symbols[name] = at, value);
    };
    declare("_ZN2v88internal7Version6major_E", 12);
    declare("_ZN2v88internal7Version6minor_E", 4);
    declare("v8dbg_TaggedSize", 8);
    declare("v8dbg_FirstContextType", 190);
    declare("v8dbg_LastContextType", 199);
    const std::map<std::string, std::int32_t> types{{"JSArray__JS_ARRAY", 2115},
                                                    {"JSArrayBuffer__JS_ARRAY_BUFFER", 2062},
                                                    {"JSBoundFunction__JS_BOUND_FUNCTION", 2064},
                                                    {"ByteArray__BYTE_ARRAY", 186},
                                                    {"Cell__CELL", 251},
                                                    {"DescriptorArray__DESCRIPTOR_ARRAY", 241},
                                                    {"FixedDoubleArray__FIXED_DOUBLE_ARRAY", 188},
                                                    {"FeedbackVector__FEEDBACK_VECTOR", 258},
                                                    {"FixedArray__FIXED_ARRAY", 174},
                                                    {"JSFunction__JS_FUNCTION", 2066},
                                                    {"JSGlobalObject__JS_GLOBAL_OBJECT", 292},
                                                    {"Map__MAP", 264},
                                                    {"JSMap__JS_MAP", 2110},
                                                    {"JSSet__JS_SET", 2111},
                                                    {"PropertyArray__PROPERTY_ARRAY", 269},
                                                    {"PropertyCell__PROPERTY_CELL", 270},
                                                    {"JSProxy__JS_PROXY", 291},
                                                    {"ScopeInfo__SCOPE_INFO", 272},
                                                    {"Script__SCRIPT", 167},
                                                    {"SharedFunctionInfo__SHARED_FUNCTION_INFO", 274},
                                                    {"WeakArrayList__WEAK_ARRAY_LIST", 287},
                                                    {"WeakFixedArray__WEAK_FIXED_ARRAY", 247},
                                                    {"JSWeakMap__JS_WEAK_MAP", 2112},
                                                    {"JSWeakSet__JS_WEAK_SET", 2113}};
    for (const auto& [name, value] : types) declare("v8dbg_type_" + name + "_TYPE", value);
  }

  void put_words(Address at, const std::vector<std::uint64_t>& words) {
    memory.put_bytes(at, words.data(), 8 * words.size());
  }

  Address object(Address its_shape, const std::vector<std::uint64_t>& words) {
    memory.put(next_, its_shape);
    put_words(next_ + 8, words);
    return std::exchange(next_, next_ + 8 + 8 * words.size()) + 1;
  }

  Address shape(std::uint64_t type, std::uint64_t words, std::uint64_t first_property = 0) {
    const std::uint64_t callable = type == 2066 ? 1 : 0;
    return object(meta_, {words | first_property << 8 | type << 32 | callable << 49, 0, 0, 0, 0, 0, 0, 0});
  }

  /// The one shape of a kind whose objects differ in size.
  Address own_shape(std::uint64_t type) {
    if (!own_shapes_.contains(type)) own_shapes_[type] = shape(type, 0);
    return own_shapes_[type];
  }

  Address with_length(std::uint64_t type, std::vector<std::uint64_t> items) {
    items.insert(items.begin(), number(items.size()));
    return object(own_shape(type), items);
  }

  Address function(const std::string& name, Address script, Address context) {
    const auto shared = object(shape(274, 5), {0, text(name), 0, script});
    return object(shape(2066, 7, 7), {0, 0, 0, shared, context, 0});
  }

  Address next_ = kFirstObject;
  Address meta_ = 0, native_context_ = 0, array_shape_ = 0, free_space_ = 0;
  std::map<std::uint64_t, Address> own_shapes_;
};

}  // namespace memscout::runtimes
