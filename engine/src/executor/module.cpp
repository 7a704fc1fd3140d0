#include <fmt/format.h>

#include <stigmo/engine/detail/bytes.hpp>
#include <stigmo/engine/detail/describe.hpp>

#include "executor/cuda_access.hpp"

namespace stigmo {
namespace {

struct LoadedModule final : detail::Resource {
  using Resource::Resource;
  std::shared_ptr<void> handle;
};

void check_module_launch(const ModuleLaunch& shape) {
  detail::check_extent(shape.threads, 3, 1024, "a block");
  detail::check_extent(shape.blocks, 3, int64{1} << 62, "a launch");
  if (shape.threads.count() == 0 || shape.threads.depth > 64 || shape.blocks.width > 0x7FFF'FFFF ||
      max(shape.blocks.height, shape.blocks.depth) > 65535) {
    throw InputError{fmt::format("CUDA cannot launch {} blocks of {} threads", detail::describe(shape.blocks),
                                 detail::describe(shape.threads))};
  }
}

}  // namespace

Module::Module(Engine& engine, std::string_view image) {
  if (engine.info().kind != EngineKind::cuda) {
    throw InputError{fmt::format("engine {} cannot load PTX or a cubin; a STIGMO_KERNEL runs anywhere",
                                 engine.info().label)};
  }
  detail::refuse_on_executor_thread("loading a module");
  detail::Executor& executor = executor_of(engine);
  const auto module = std::make_shared<LoadedModule>(executor, "a module");
  const auto load = [module, image = std::string{image}](detail::Device& device) {
    CUmod_st* handle = device.cuda()->load_module(image);
    module->handle = module->executor().adopt(
        handle, 0, [handle](detail::Device& owner) { owner.cuda()->unload_module(handle); });
  };
  executor.submit({{detail::writes(module)}}, load).get();
  module_ = module;
}

Future<void> Module::launch_passed(const std::string& entry, const ModuleLaunch& shape,
                                   std::vector<detail::Use> uses, std::vector<Passed> passed) const {
  check_module_launch(shape);
  auto* handle = static_cast<CUmod_st*>(static_cast<const LoadedModule&>(*module_).handle.get());
  return module_->executor().submit(
      {.uses = std::move(uses), .uses_anything = true},
      [handle, entry, shape, passed = std::move(passed)](detail::Device& device) mutable {
        std::vector<void*> arguments;
        std::vector<int64> sizes;
        for (auto& [view, bytes] : passed) {
          if (view) bytes = detail::value_to_bytes<void*>(view->data());
          arguments.push_back(bytes.data());
          sizes.push_back(static_cast<int64>(bytes.size()));
        }
        if (shape.blocks.count() != 0) device.cuda()->launch_entry(handle, entry, shape, arguments, sizes);
      });
}

}  // namespace stigmo
