#include "agent/process/demangle.h"

#define HAVE_DECL_BASENAME 1  // or libiberty declares its own, which clashes with the C library's
#include <libiberty/demangle.h>

#include <algorithm>
#include <stdexcept>

#include "memscout/code_names.h"
#include "memscout/units.h"

namespace memscout {
namespace {

constexpr std::size_t kLongestShown = 512;

std::string cut_name(const std::string& name) {
  return name.size() > kLongestShown ? name.substr(0, kLongestShown) + "..." : name;
}

}  // namespace

std::string demangle(const std::string& name) {
  // A short name can refer back to its own parts and so expand to gigabytes. These demanglers hold no resources, and
  // throwing is the only way to stop them.
  const auto append = [](const char* piece, std::size_t length, void* into) {
    constexpr std::size_t kLongest = 16 * kKiB;
    auto& text = *static_cast<std::string*>(into);
    text.append(piece, std::min(length, kLongest - text.size()));
    if (text.size() == kLongest) throw std::length_error("name");
  };
  for (const auto demangler : {rust_demangle_callback, cplus_demangle_v3_callback}) {
    std::string text;
    try {
      if (demangler(name.c_str(), DMGL_NO_OPTS, append, &text) == 0) continue;
      constexpr std::string_view kAbiTag = "[abi:cxx11]";  // the source does not have it
      while (text.find(kAbiTag) != std::string::npos) text.erase(text.find(kAbiTag), kAbiTag.size());
      // The function comes last in a name, so the arguments of templates go first.
      return cut_name(text.size() > kLongestShown ? without_template_arguments(text) : text);
    } catch (const std::length_error&) {
      return cut_name(text);
    }
  }
  return name;
}

}  // namespace memscout
