// A container's executable: its ELF headers, symbols, call frames and Go tables. The input is also read as a perf map.

#include <sys/mman.h>
#include <unistd.h>

#include <cstdlib>

#include "agent/base/text.h"
#include "agent/profile/symbols/module.h"

namespace {

using namespace memscout;
using namespace memscout::profile;

constexpr std::uint64_t kLoadAddress = 0x400000;  // of the seed, which is one segment

RawFile file_holding(const std::uint8_t* data, std::size_t size, off_t offset) {
  Descriptor file(::memfd_create("input", MFD_CLOEXEC));
  if (::pwrite(file.get(), data, size, offset) < 0) std::abort();
  return RawFile(std::move(file));
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const Allowance allowance(kMiB);
  const auto memory = file_holding(data, size, kLoadAddress);
  auto file = file_holding(data, size, 0);
  static_cast<void>(SymbolTable(file, allowance).name_at(kLoadAddress));

  auto elf = ElfFile::parse(std::move(file));
  if (!elf) return 0;
  const std::string wanted = "malloc";
  find_symbols(*elf, {&wanted, 1});
  Module module(std::move(*elf), std::nullopt, allowance);
  if (const auto& table = module.load_go_table(memory, 0)) static_cast<void>(table->runtime_function("runtime.main"));
  for (auto address = kLoadAddress; address < kLoadAddress + 0x200; address += 0x18) {
    module.rule_at(address);
    for (const auto& frame : module.frames_at(address)) {
      if (printable(frame.function) != frame.function || printable(frame.file) != frame.file) std::abort();
    }
  }
  return 0;
}
