#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <string>

#include "agent/base/descriptor.h"
#include "memscout/result.h"

namespace memscout::history {

/// What the file carries: opaque bytes by name, each with a format of its owner's.
using Sections = std::map<std::string, std::string, std::less<>>;

struct LoadedState {
  Sections sections;                   ///< Empty on a first start, and when the file could not be used.
  std::optional<std::string> warning;  ///< Why a file that was there could not be used, and where it is now.
};

/// The file that outlives the agent: versioned, checksummed and replaced atomically.
class StateFile {
 public:
  /// Creates the folder if need be, and locks it for this object's life. Fails with EWOULDBLOCK if it is locked.
  static Result<StateFile> open(const std::filesystem::path& folder);

  /// The same for an agent that is running already. A file that is there is set aside by the first save.
  static Result<StateFile> open_late(const std::filesystem::path& folder);

  /// Never fails: a damaged file, or one from a newer version, is set aside. An older one is migrated.
  LoadedState load();

  /// On any failure, such as a full disk, the previous file stays as it was. If the folder was removed or replaced, it
  /// opens the one that has its path now.
  Result<void> save(const Sections& sections);

  /// Moves the file to a name of its own, for when a section turns out to be unusable. Returns the warning to log.
  std::string set_aside(std::string_view reason);

  [[nodiscard]] std::filesystem::path path() const;

 private:
  StateFile(std::filesystem::path folder, Descriptor locked) : folder_(std::move(folder)), locked_(std::move(locked)) {}

  [[nodiscard]] bool holds_its_folder() const;
  Result<std::filesystem::path> move_to_unused_name();

  std::filesystem::path folder_;
  Descriptor locked_;
  bool must_set_aside_ = false;  ///< A file that was not loaded is still in place, and must not be overwritten.
  bool must_keep_copy_ = false;  ///< The file in place has format 1, which a rollback would need.
};

}  // namespace memscout::history
