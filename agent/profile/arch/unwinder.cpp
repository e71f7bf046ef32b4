#include "agent/profile/arch/unwinder.h"

#include <optional>

#include "agent/profile/arch/machine.h"

namespace memscout::profile {
namespace {

constexpr std::uint64_t kStackWordBytes = 8;
/// The frame pointer leads to the caller's, and the return address is above that.
constexpr FrameRule kFrameRecord{.from_bp = true, .offset = 16, .saved_bp = -16, .saved_return = -8};

struct Registers {
  std::uint64_t ip, sp, bp;
  /// With a link register, a frame keeps its return address anywhere, so finding that does not show where it ends.
  bool sp_is_too_low = false;
};

class StackWalk {
 public:
  StackWalk(const StackCopy& stack, Process& process) : stack_(stack), process_(process) {}

  std::optional<Registers> caller(Registers now, std::uint64_t instruction, bool innermost) {
    const auto code = process_.code_at(instruction);
    if (code.mapping == nullptr) return std::nullopt;
    if (const auto rule = code.module != nullptr ? code.module->rule_at(code.address) : std::nullopt) {
      if (rule->outermost) return std::nullopt;
      if (rule->saved_return) return by_rule(now, *rule);
      return innermost ? std::optional(by_link(now, rule->offset)) : std::nullopt;
    }
    // Routines such as memset and clone have no frame of their own.
    if (const auto caller = innermost ? caller_of_frameless(now, code) : std::nullopt) return caller;
    const bool keeps_frame_pointer = code.module == nullptr || code.module->is_go();
    constexpr std::size_t kMostWordsSearched = 128;
    auto caller = keeps_frame_pointer ? by_rule(now, kFrameRecord) : by_search(now, kMostWordsSearched);
    if (caller) caller->sp_is_too_low = native::kHasLinkRegister;
    return caller;
  }

 private:
  [[nodiscard]] std::optional<std::uint64_t> word_at(std::uint64_t address) const {
    const auto index = (address - stack_.bottom) / kStackWordBytes;
    return index < stack_.words.size() ? std::optional(stack_.words[index]) : std::nullopt;
  }

  [[nodiscard]] std::optional<Address> return_address_at(std::uint64_t address) const {
    const auto word = word_at(address);
    return word ? std::optional(without_signature(*word)) : std::nullopt;
  }

  [[nodiscard]] std::optional<Registers> by_rule(Registers now, const FrameRule& rule) const {
    auto sp = (rule.from_bp ? now.bp : now.sp) + rule.offset;
    if (now.sp_is_too_low && !rule.from_bp) {
      if (!rule.saved_bp) return std::nullopt;
      sp = now.bp - *rule.saved_bp;  // the frame pointer points at where the caller's is saved
    }
    const auto ip = return_address_at(sp + rule.saved_return.value_or(0));
    if (!ip || sp <= now.sp) return std::nullopt;
    return Registers{*ip, sp, rule.saved_bp ? word_at(sp + *rule.saved_bp).value_or(0) : now.bp};
  }

  [[nodiscard]] Registers by_link(Registers now, std::int64_t frame_bytes) const {
    return {without_signature(stack_.link), now.sp + frame_bytes, now.bp};
  }

  std::optional<Registers> caller_of_frameless(Registers now, const Process::Code& code) {
    if (!native::kHasLinkRegister) return by_search(now, 1);
    // In a function that has a frame, the link register repeats that, or is left from a call that the function made.
    auto caller = by_link(now, 0);
    if (!is_return_address(caller.ip) || return_address_at(now.bp + kStackWordBytes) == caller.ip) return std::nullopt;
    const auto linked = process_.code_at(caller.ip - 1);
    const auto function_at = [&](Address address) { return code.module->frames_at(address).back().function; };
    if (linked.module == code.module && function_at(linked.address) == function_at(code.address)) return std::nullopt;
    caller.sp_is_too_low = true;
    return caller;
  }

  /// A guess: a return address left by an earlier call looks the same.
  std::optional<Registers> by_search(Registers now, std::size_t words) {
    for (auto at = now.sp; at < now.sp + words * kStackWordBytes; at += kStackWordBytes) {
      const auto ip = return_address_at(at);
      if (!ip || !is_return_address(*ip)) continue;
      const bool in_frame_record = at == now.bp + kStackWordBytes;
      return Registers{*ip, at + kStackWordBytes, in_frame_record ? word_at(now.bp).value_or(0) : now.bp};
    }
    return std::nullopt;
  }

  bool is_return_address(std::uint64_t address) {
    const auto code = process_.code_at(address);
    if (code.module == nullptr) return false;
    const auto offset = address - code.mapping->start + code.mapping->offset;
    const auto before = code.module->elf().raw().read<native::Instruction>(offset - sizeof(native::Instruction));
    return before && native::ends_with_call(*before);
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
