#include "agent/profile/arch/unwinder.h"

#include <array>
#include <optional>

namespace memscout::profile {
namespace {

constexpr std::uint64_t kStackWordBytes = 8;

struct Registers {
  std::uint64_t ip, sp, bp;
};

/// Whether the seven bytes of x86-64 code before an address end with a call.
bool ends_with_call(const std::array<std::uint8_t, 7>& code) {
  const auto from_end = [&](std::size_t length) { return code[code.size() - length]; };
  if (from_end(5) == 0xe8) return true;
  for (const std::size_t length : {2, 3, 4, 6, 7}) {  // the indirect forms: ff /2
    if (from_end(length) == 0xff && (from_end(length - 1) & 0x38) == 0x10) return true;
  }
  return false;
}

class StackWalk {
 public:
  StackWalk(const StackCopy& stack, Process& process) : stack_(stack), process_(process) {}

  std::optional<Registers> caller(Registers now, std::uint64_t instruction, bool innermost) {
    const auto code = process_.code_at(instruction);
    if (code.mapping == nullptr) return std::nullopt;
    if (const auto rule = code.module != nullptr ? code.module->rule_at(code.address) : std::nullopt) {
      return rule->outermost ? std::nullopt : by_rule(now, *rule);
    }
    // Routines such as memset and clone have no frame of their own.
    if (const auto caller = innermost ? by_search(now, 1) : std::nullopt) return caller;
    const bool keeps_frame_pointer = code.module == nullptr || code.module->is_go();
    constexpr std::size_t kMostWordsSearched = 128;
    return keeps_frame_pointer ? by_rule(now, {.from_bp = true, .offset = 16, .saved_bp = -16})
                               : by_search(now, kMostWordsSearched);
  }

 private:
  [[nodiscard]] std::optional<std::uint64_t> word_at(std::uint64_t address) const {
    const auto index = (address - stack_.bottom) / kStackWordBytes;
    return index < stack_.words.size() ? std::optional(stack_.words[index]) : std::nullopt;
  }

  [[nodiscard]] std::optional<Registers> by_rule(Registers now, const FrameRule& rule) const {
    const auto sp = (rule.from_bp ? now.bp : now.sp) + rule.offset;
    const auto ip = word_at(sp - kStackWordBytes);
    if (!ip || sp <= now.sp) return std::nullopt;
    return Registers{*ip, sp, rule.saved_bp ? word_at(sp + *rule.saved_bp).value_or(0) : now.bp};
  }

  /// A guess: a return address left by an earlier call looks the same.
  std::optional<Registers> by_search(Registers now, std::size_t words) {
    for (auto at = now.sp; at < now.sp + words * kStackWordBytes; at += kStackWordBytes) {
      const auto ip = word_at(at);
      if (ip && is_return_address(*ip)) return Registers{*ip, at + kStackWordBytes, now.bp};
    }
    return std::nullopt;
  }

  bool is_return_address(std::uint64_t address) {
    const auto code = process_.code_at(address);
    if (code.module == nullptr) return false;
    const auto offset = address - code.mapping->start + code.mapping->offset;
    const auto before = code.module->elf().raw().read<std::array<std::uint8_t, 7>>(offset - 7);
    return before && ends_with_call(*before);
  }

  const StackCopy& stack_;
  Process& process_;
};

}  // namespace

Trace unwind(const StackCopy& stack, Process& process) {
  constexpr std::size_t kMostFrames = 64;
  StackWalk walk(stack, process);
  Trace trace{stack.returning ? stack.ip - 1 : stack.ip};
  std::optional registers = Registers{stack.ip, stack.sp, stack.bp};
  while (trace.size() < kMostFrames) {
    registers = walk.caller(*registers, trace.back(), trace.size() == 1 && !stack.returning);
    if (!registers || process.code_at(registers->ip - 1).mapping == nullptr) break;
    trace.push_back(registers->ip - 1);
  }
  return trace;
}

}  // namespace memscout::profile
