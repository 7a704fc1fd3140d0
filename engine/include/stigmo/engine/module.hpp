#pragma once

#include <stigmo/engine/detail/arguments.hpp>
#include <stigmo/engine/engine.hpp>
#include <string_view>

namespace stigmo {

struct ModuleLaunch {
  Extent blocks;
  Extent threads;  ///< in a block
  uint32 shared_bytes = 0;
};

/// Ready-made PTX, a cubin or a fatbin on a CUDA engine. Copies share it. It is unloaded after its last
/// launch, when the last copy is dropped or at `free_all` or `stop`.
class Module {
 public:
  /// `image` holds the file's bytes. Waits for the engine. Throws InputError, with the driver's message, if
  /// the driver refuses the image, or if the engine is a CPU's.
  Module(Engine& engine, std::string_view image);

  /// Queues the kernel `entry`. A View or a Buffer is passed as a pointer to its first element, and any other
  /// argument as it is.
  template <class... Argument>
  Future<void> launch(const std::string& entry, const ModuleLaunch& shape,
                      const Argument&... arguments) const {
    std::vector<detail::Use> uses{detail::reads(module_)};
    std::vector<Passed> passed{pass(arguments, uses)...};
    return launch_passed(entry, shape, std::move(uses), std::move(passed));
  }

 private:
  struct Passed {
    std::optional<detail::BoundView> view;
    std::string bytes;
  };

  template <class T, int rank>
  Passed pass(const View<T, rank>& view, std::vector<detail::Use>& uses) const {
    return {detail::BoundView{raw_view_of(view), module_->executor(), !std::is_const_v<T>, uses}, {}};
  }
  template <class T>
    requires std::is_trivially_copyable_v<T>
  Passed pass(const T& value, std::vector<detail::Use>& /*uses*/) const {
    return {{}, {reinterpret_cast<const char*>(&value), sizeof value}};
  }

  Future<void> launch_passed(const std::string& entry, const ModuleLaunch& shape,
                             std::vector<detail::Use> uses, std::vector<Passed> passed) const;

  std::shared_ptr<detail::Resource> module_;
};

}  // namespace stigmo
