#include "agent/base/descriptor_shares.h"

#include <sys/resource.h>

#include <utility>

namespace memscout {
namespace {

std::size_t descriptor_limit() {
  rlimit limit{};
  ::getrlimit(RLIMIT_NOFILE, &limit);
  return limit.rlim_cur;
}

}  // namespace

bool may_keep_folder(int descriptor) { return std::cmp_less(descriptor, descriptor_limit() / 4); }

bool may_keep_workload_file(int descriptor) { return std::cmp_less(descriptor, descriptor_limit() / 4 * 3); }

std::size_t descriptors_for_clients() { return descriptor_limit() / 8; }

}  // namespace memscout
