#include "agent/runtimes/dotnet/roots.h"

#include <algorithm>
#include <set>

namespace memscout::runtimes::dotnet {
namespace {

/// As `Scope::delay`. A stack can have stale pointers, and its variables have no names, so it comes last.
constexpr std::uint8_t kDelayOfPackage = 1, kDelayOfRuntime = 2, kDelayOfStack = 4;
/// These keep the roots to a quarter of a walk. An empty web service has 2,000 static fields and 200 services.
constexpr std::size_t kMostStatics = 24'000, kMostServices = 4096, kMostProviders = 16, kMostLocals = 256;
constexpr std::string_view kServicesModule = "Microsoft.Extensions.DependencyInjection.dll";

std::uint8_t delay_of(graph::Author author) {
  if (author == graph::Author::program) return 0;
  return author == graph::Author::package ? kDelayOfPackage : kDelayOfRuntime;
}

class RootFinder {
 public:
  explicit RootFinder(References& references)
      : references_(references), types_(references.types()), modules_(types_.modules()), memory_(types_.memory()) {}

  std::vector<graph::Scope> find() {
    auto modules = modules_.list();
    std::ranges::stable_sort(modules, {}, [this](Address module) { return modules_.author_of(module); });
    for (const auto module : modules) add_module(module);
    for (const auto& source : event_sources_) add_providers(source);
    add_stack();
    return std::move(scopes_);
  }

 private:
  void add_module(Address module) {
    const auto* metadata = modules_.metadata_of(module);
    if (metadata == nullptr) return;
    const auto author = modules_.author_of(module);
    graph::Scope scope{.kind = "the static field", .delay = delay_of(author)};
    for (const auto address : modules_.defined_types(module)) {
      if (const auto* type = types_.at(address); type != nullptr && !type->is_generic()) add_statics(*type, scope);
    }
    // The runtime's own instantiations are many thousands, and keep only comparers and empty arrays.
    for (const auto address :
         author == graph::Author::runtime ? std::vector<Address>() : modules_.instantiated_types(module)) {
      const auto* type = types_.at(address);
      if (type != nullptr && type->is_generic() && modules_.author_of(type->module) != graph::Author::runtime)
        add_statics(*type, scope);
    }
    if (metadata->module_name() == kServicesModule) {
      for (const auto& variable : scope.variables) {
        if (references_.name_of(variable.link, variable.name) == "DependencyInjectionEventSource.Log")
          event_sources_.push_back(types_.instance_at(variable.target));
      }
    }
    scopes_.push_back(std::move(scope));
  }

  void add_statics(const Type& type, graph::Scope& scope) {
    const auto fields = types_.static_references(type);
    const auto base = fields.empty() ? 0 : modules_.gc_statics_of(type.address, type.table);
    if (!references_.is_in_heap(base)) return;
    for (const auto& field : fields) {
      if (statics_ == kMostStatics || !references_.is_in_heap(memory_.pointer(base + field.offset))) continue;
      ++statics_;
      scope.variables.push_back(references_.from_static(type, field, base + field.offset));
    }
  }

  std::vector<Address> elements_of(const Instance& collection, std::size_t most) {
    auto contents = collection ? references_.collections().contents_of(collection, most) : std::nullopt;
    return contents ? std::move(contents->elements) : std::vector<Address>();
  }

  /// The library's event source has a weak reference to each ServiceProvider, and a provider keeps each singleton that
  /// it has made in the call site for its type.
  void add_providers(const Instance& event_source) {
    for (const auto weak : elements_of(types_.member_of(event_source, "_providers"), kMostProviders)) {
      const auto handle = memory_.pointer(types_.field_of(types_.instance_at(weak), "_taggedHandle")) & ~(kWord - 1);
      const auto provider = types_.instance_at(memory_.pointer(handle));
      const auto call_sites = types_.member_of(types_.member_of(provider, "CallSiteFactory"), "_callSiteCache");
      for (const auto node : elements_of(call_sites, kMostServices)) {
        const auto call_site = types_.member_of(types_.instance_at(node), "_value");
        if (services_ < kMostServices && add_object("the service", types_.member_of(call_site, "Value"))) ++services_;
      }
      add_object("the service", provider);
    }
  }

  /// A word that only looks like a reference does no harm: what is dead does not grow.
  void add_stack() {
    constexpr Bytes kDeepestFrames = 128 * kKiB;  // Main is called within a few KiB of the top
    const auto stack = std::ranges::find(memory_.regions(), "[stack]", &Region::name);
    if (stack == memory_.regions().end()) return;
    const auto bytes = std::min(stack->bytes(), kDeepestFrames);
    const auto words = memory_.read_array<Address>(stack->end - bytes, bytes / kWord);
    std::size_t locals = 0;
    for (auto word = words.rbegin(); word != words.rend() && locals < kMostLocals; ++word) {
      if (!references_.is_in_heap(*word) || !add_object("a local variable of type", types_.instance_at(*word)))
        continue;
      scopes_.back().delay = kDelayOfStack;
      ++locals;
    }
  }

  /// An array is left out, since it may be the inside of a collection that has a better name.
  bool add_object(const char* kind, const Instance& object) {
    if (!object || object.type->component_size() > 0 || !objects_.insert(object.address).second) return false;
    scopes_.push_back({.kind = kind,
                       .before = types_.name_of(*object.type),
                       .delay = delay_of(modules_.author_of(object.type->module)),
                       .variables = {{object.address}}});
    return true;
  }

  References& references_;
  Types& types_;
  Modules& modules_;
  Memory& memory_;
  std::vector<graph::Scope> scopes_;
  std::vector<Instance> event_sources_;
  std::set<Address> objects_;
  std::size_t statics_ = 0, services_ = 0;
};

}  // namespace

std::vector<graph::Scope> find_roots(References& references) { return RootFinder(references).find(); }

}  // namespace memscout::runtimes::dotnet
