#include "failover.hpp"

#include <fmt/format.h>

#include <stigmo/engine/detail/describe.hpp>
#include <stigmo/engine/detail/log.hpp>
#include <stigmo/scheduler/detail/directory.hpp>

namespace stigmo::detail {

void place_with_failover(Registry& registry, uint64 id, const Arrival& arrival, const Placement& placement,
                         const std::function<void(Engine&)>& give) {
  Directory& directory = directory_of(registry);
  const ObjectTraits& traits = arrival.traits;
  std::vector<const Engine*> excluded;
  const auto choose = [&]() -> Engine* {
    const Newcomer newcomer{id, traits.kind, traits.name, traits.bytes, excluded};
    Engine& engine = placement(registry, newcomer);
    directory.index_of(engine);
    return newcomer.is_excluded(engine) ? nullptr : &engine;
  };

  std::exception_ptr first_error;
  Engine* first_too_small = nullptr;
  for (Engine* engine = choose(); engine;) {
    Engine& tried = *engine;
    const bool has_choice = registry.engine_count() > 1 && !traits.is_split;
    bool has_begun = false;
    std::string reason;
    try {
      executor_of(tried).check();
      directory.refuse_if_retired(tried);
      if (!arrival.allocates_later || !has_choice || executor_of(tried).can_allocate(traits.bytes)) {
        has_begun = true;
        return give(tried);
      }
      reason = fmt::format("it has no room for about {}", describe_bytes(traits.bytes));
      if (!first_too_small) first_too_small = &tried;
    } catch (const Error& error) {
      const bool is_engines_fault =
          dynamic_cast<const OutOfMemory*>(&error) || !directory.is_in_service(tried);
      if (!is_engines_fault || !has_choice || (has_begun && !arrival.can_retry)) throw;
      if (!first_error) first_error = std::current_exception();
      reason = error.what();
    }
    excluded.push_back(&tried);
    engine = choose();
    if (!engine) break;
    // A user who has retired the engine needs no warning, and nobody needs it twice.
    const bool warns = !directory.is_retired(tried) && directory.note_excluded(tried);
    log(warns ? LogLevel::warning : LogLevel::info,
        fmt::format("{} passes over engine {}: {}", object_name(traits, id), tried.info().label, reason));
  }
  // An estimate alone refuses nothing.
  first_too_small ? give(*first_too_small) : std::rethrow_exception(first_error);
}

std::vector<std::vector<std::shared_ptr<Slot>>> groups_of(const std::vector<std::shared_ptr<Slot>>& slots) {
  std::vector<std::vector<std::shared_ptr<Slot>>> groups;
  std::map<std::pair<uint64, const Engine*>, std::size_t> indices;
  for (const auto& slot : slots) {
    const auto [known, is_new] = indices.try_emplace({slot->traits().group, &slot->engine()}, groups.size());
    if (is_new) groups.emplace_back();
    groups[known->second].push_back(slot);
  }
  return groups;
}

void move_group(std::span<const std::shared_ptr<Slot>> group, Engine& target) {
  Engine& origin = group[0]->engine();
  for (const auto& slot : group) {
    if (slot->traits().move) continue;
    throw StateError{slot->name() +
                     (slot->traits().is_split ? " is split" : " is pinned, or of a kind that cannot move")};
  }
  for (std::size_t i = 0; i < group.size(); ++i) {
    try {
      group[i]->traits().move(group[i], target);
    } catch (const Error&) {
      for (const auto& moved : group.first(i)) moved->traits().move(moved, origin);
      throw;
    }
  }
}

void evacuate(Registry& registry, Engine& engine, const Placement& placement) {
  Directory& directory = directory_of(registry);
  directory.index_of(engine);
  const auto can_take_over = [&](const auto& other) {
    return other.get() != &engine && directory.is_in_service(*other);
  };
  if (std::ranges::none_of(directory.engines(), can_take_over))
    throw StateError{
        fmt::format("engine {} cannot retire, since no other is in service", engine.info().label)};
  directory.retire(engine);

  // The registry's placement may offer nothing but this engine.
  const Placement elsewhere{[&](const Registry& /*same*/, const Newcomer& newcomer) -> Engine& {
    Engine& chosen = placement(registry, newcomer);
    return newcomer.is_excluded(chosen) ? Placement{}(registry, newcomer) : chosen;
  }};
  std::string refusals;
  for (const auto& group : groups_of(directory.slots())) {
    const Slot& first = *group[0];
    if (&first.engine() != &engine && !first.traits().is_split) continue;
    Arrival arrival{first.traits()};
    arrival.traits.is_split = false;
    arrival.traits.bytes = 0;
    for (const auto& slot : group) arrival.traits.bytes += slot->account()->bytes;
    std::string cause;
    try {
      place_with_failover(registry, first.id(), arrival, elsewhere, [&](Engine& target) {
        try {
          move_group(group, target);
        } catch (const Error& error) {
          cause = error.what();
          throw;
        }
      });
    } catch (const Error& error) {
      refusals += fmt::format("\n{} stays: {}", first.name(), cause.empty() ? error.what() : cause);
    }
  }
  if (!refusals.empty())
    throw StateError{
        fmt::format("engine {} is retired, but still has objects:{}", engine.info().label, refusals)};
}

}  // namespace stigmo::detail
