#include "agent/runtimes/hotspot/classes.h"

#include <algorithm>
#include <array>
#include <set>

namespace memscout::runtimes::hotspot {
namespace {

// Together they bound the table at about 20 MiB. A large service has 30,000 classes.
constexpr std::size_t kMostClasses = 80'000;
constexpr std::size_t kMostReferenceFields = 300'000;
constexpr unsigned kDeepestHierarchy = 64;

Role role_of(std::string_view name, Role inherited) {
  static const std::map<std::string_view, Role> roles{
      {"java.util.AbstractMap", Role::map},
      {"java.util.Dictionary", Role::map},
      {"java.util.Collections$SynchronizedMap", Role::map},
      {"java.util.Collections$UnmodifiableMap", Role::map},
      {"java.util.AbstractCollection", Role::collection},
      {"java.util.Collections$SynchronizedCollection", Role::collection},
      {"java.util.Collections$UnmodifiableCollection", Role::collection},
      {"java.util.concurrent.CopyOnWriteArrayList", Role::collection},
      {"java.lang.AbstractStringBuilder", Role::collection},
      {"java.io.ByteArrayOutputStream", Role::collection},
      {"java.lang.ClassLoader", Role::loader},
      {"java.lang.Class", Role::mirror},
      {"java.nio.DirectByteBuffer", Role::direct_buffer},
      {"java.lang.VirtualThread", Role::virtual_thread},
      {"jdk.internal.vm.StackChunk", Role::stack_chunk}};
  const auto found = roles.find(name);
  return found == roles.end() ? inherited : found->second;
}

/// Whether a search leaves out a field of one of the JDK's classes.
bool is_passed_over(std::string_view class_name, std::string_view field) {
  static const std::set<std::pair<std::string_view, std::string_view>> fields{
      // Weak and soft references keep nothing alive when memory is short.
      {"Reference", "referent"},
      {"Reference", "discovered"},
      // These lists also have an entry for each dead object that has not been collected yet.
      {"Cleaner", "next"},
      {"Finalizer", "next"},
      {"PhantomCleanable", "next"},
      {"PhantomCleanable", "prev"},
      {"CleanerImpl$CleanableList", "head"},
      // Second ways to the same entries, by which a sample would count them twice.
      {"LinkedHashMap", "head"},
      {"LinkedHashMap", "tail"},
      {"LinkedHashMap$Entry", "before"},
      {"LinkedHashMap$Entry", "after"},
      {"LinkedList", "last"},
      {"LinkedBlockingQueue", "last"},
      {"LinkedBlockingDeque", "last"},
      {"LinkedTransferQueue", "tail"},
      {"ConcurrentLinkedQueue", "tail"},
      {"ConcurrentLinkedDeque", "tail"},
      {"ConcurrentSkipListMap$Index", "right"},
      {"ConcurrentHashMap$TreeBin", "root"}};
  if (class_name.ends_with("HashMap$TreeNode")) return true;  // its entries are also linked by `next`
  return fields.contains({without_package(class_name), field});
}

bool is_read_by_name(const Klass& klass, std::string_view field) {
  constexpr std::array<std::string_view, 5> kOfCollections{"size", "count", "elementCount", "baseCount",
                                                           "counterCells"};
  if (klass.is_collection()) return std::ranges::count(kOfCollections, field) > 0;
  if (klass.name == "java.lang.Thread") return field == "container";
  if (klass.role == Role::stack_chunk) return field == "size" || field == "sp" || field == "bottom";
  if (klass.name.starts_with("java.nio.")) return field == "capacity" || field == "cleaner" || field == "fd";
  return klass.name.starts_with("java.util.concurrent.") && field == "value";
}

}  // namespace

const Field* Klass::jdk_field(std::string_view field_name) const {
  const auto found = std::ranges::find(jdk_fields, field_name, &Field::name);
  return found == jdk_fields.end() ? nullptr : &*found;
}

ClassTable::ClassTable(Memory& memory, const ClassLayout& layout) : memory_(memory), layout_(layout) {
  for (auto data = memory.pointer(layout.first_loader); data != 0 && is_whole_;
       data = memory.pointer(data + layout.loader_next)) {
    read_classes(
        loaders_.emplace_back(Loader{.data = data,
                                     .is_hidden = memory.read<std::uint8_t>(data + layout.loader_is_hidden) == 1,
                                     .is_boot = memory.pointer(layout.loader_object.slot(memory, data)) == 0}));
    is_whole_ = loaders_.size() < kMostClasses && classes_.size() < kMostClasses;
  }
  mark_disposable_loaders();
}

void ClassTable::read_classes(Loader& loader) {
  auto address = memory_.pointer(loader.data + layout_.loader_classes);
  for (; address != 0 && !by_address_.contains(address) && classes_.size() < kMostClasses;
       address = memory_.pointer(address + layout_.next)) {
    const auto layout_helper = memory_.read<std::int32_t>(address + layout_.layout_helper);
    if (!layout_helper) return;
    auto& klass = classes_.emplace_back(Klass{.address = address, .loader = &loader, .layout_helper = *layout_helper});
    if (!klass.is_array()) {
      klass.static_references = memory_.read<std::uint16_t>(address + layout_.static_references).value_or(0);
    }
    by_address_[address] = &klass;
    loader.first_name = memory_.pointer(address + layout_.name);  // the list has the newest first
    ++loader.classes;
  }
}

void ClassTable::mark_disposable_loaders() {
  constexpr std::uint32_t kClassesOfAScript = 8;
  constexpr std::ptrdiff_t kCrowdOfScripts = 16;
  constexpr int kCopiesOfAnApplication = 3;
  const auto is_ordinary = [](const Loader& loader) { return !loader.is_boot && !loader.is_hidden; };
  const auto is_small = [&](const Loader& loader) {
    return is_ordinary(loader) && loader.classes <= kClassesOfAScript;
  };
  const bool crowded = std::ranges::count_if(loaders_, is_small) >= kCrowdOfScripts;
  std::unordered_map<Address, int> copies;
  for (const auto& loader : loaders_) copies[loader.first_name] += is_ordinary(loader) ? 1 : 0;
  // The first two are the JDK's loaders of the platform and of the class path, however few classes they have.
  constexpr int kBuiltIn = 2;
  int older = 0;
  for (auto loader = loaders_.rbegin(); loader != loaders_.rend(); ++loader) {
    if (!is_ordinary(*loader) || older++ < kBuiltIn) continue;
    loader->is_disposable = (crowded && is_small(*loader)) || copies[loader->first_name] >= kCopiesOfAnApplication;
  }
}

const Klass* ClassTable::find(Address address) const {
  const auto found = by_address_.find(address);
  return found == by_address_.end() ? nullptr : found->second;
}

const Klass* ClassTable::describe(Address address, unsigned subclasses) {
  const auto found = by_address_.find(address);
  if (found == by_address_.end() || subclasses > kDeepestHierarchy) return nullptr;
  auto& klass = *found->second;
  if (std::exchange(klass.described, true)) return &klass;
  klass.name = read_class_name(memory_, layout_, address);
  if (klass.is_array()) return &klass;
  is_whole_ = is_whole_ && references_ < kMostReferenceFields;
  if (!is_whole_) return &klass;

  if (const auto* super = describe(memory_.pointer(address + layout_.super), subclasses + 1)) {
    klass.super = super;
    klass.role = super->role;
    klass.references = super->references;
    klass.jdk_fields = super->jdk_fields;
  }
  if (klass.is_jdk()) klass.role = role_of(klass.name, klass.role);
  for (auto& field : read_fields(memory_, layout_, address)) {
    if (field.is_static) continue;
    if (field.is_reference() && !(klass.is_jdk() && is_passed_over(klass.name, field.name))) {
      klass.references.push_back({&klass, field.offset});
    }
    if (klass.is_jdk() && is_read_by_name(klass, field.name) && klass.jdk_field(field.name) == nullptr) {
      klass.jdk_fields.push_back(std::move(field));
    }
  }
  references_ += klass.references.size();
  return &klass;
}

std::string ClassTable::field_name(const Reference& reference, bool is_static) const {
  for (auto& field : read_fields(memory_, layout_, reference.owner->address)) {
    if (field.offset == reference.offset && field.is_static == is_static) return std::move(field.name);
  }
  return {};
}

}  // namespace memscout::runtimes::hotspot
