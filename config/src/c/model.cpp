// The C functions for model files and their worlds.
#include <algorithm>

#include "c/boundary.hpp"

namespace stigmo::c {
namespace {

Population population_of(const stigmo_world* world, const char* name) {
  return object_of(world).population(required_text(name, "`population`"));
}

AgentTable agents_of(const stigmo_world* world, const char* population, int64 count) {
  AgentTable agents = population_of(world, population).download().get();
  check_count(count, std::ssize(agents), "agents");
  return agents;
}

}  // namespace
}  // namespace stigmo::c

namespace c = stigmo::c;

stigmo_status stigmo_model_load(const char* file, const char* const* settings, int64_t setting_count,
                                stigmo_model** model) {
  return c::guarded(__func__, [&] {
    c::create_handle(model, [&] {
      std::vector<std::string> texts;
      for (const char* setting : c::array_of(settings, setting_count, "settings"))
        texts.push_back(c::required_text(setting, "a setting"));
      return stigmo::Model::load(c::required_text(file, "`file`"), texts);
    });
  });
}

stigmo_status stigmo_model_destroy(stigmo_model* model) {
  return c::guarded(__func__, [&] { c::destroy_handle(model); });
}

stigmo_status stigmo_model_steps(const stigmo_model* model, int64_t* steps) {
  return c::guarded(__func__, [&] { c::required(steps, "`steps`") = c::object_of(model).steps(); });
}

stigmo_status stigmo_model_instantiate(const stigmo_model* model, stigmo_registry* registry,
                                       stigmo_world** world) {
  return c::guarded(__func__, [&] {
    c::create_handle(world, [&] { return c::object_of(model).instantiate(c::object_of(registry)); });
  });
}

stigmo_status stigmo_world_destroy(stigmo_world* world) {
  return c::guarded(__func__, [&] { c::destroy_handle(world); });
}

stigmo_status stigmo_world_run(stigmo_world* world, int64_t steps) {
  return c::guarded(__func__, [&] { c::object_of(world).run(steps).get(); });
}

stigmo_status stigmo_world_summary(const stigmo_world* world, int64_t* steps, int32_t* stopped,
                                   uint64_t* digest) {
  return c::guarded(__func__, [&] {
    const stigmo::WorldSummary summary = c::object_of(world).summary().get();
    c::give(steps, summary.steps);
    c::give(stopped, summary.stopped);
    c::give(digest, summary.digest);
  });
}

stigmo_status stigmo_world_field(stigmo_world* world, const char* name, stigmo_grid** field) {
  return c::guarded(__func__, [&] {
    c::create_handle(field, [&] { return c::object_of(world).field(c::required_text(name, "`name`")); });
  });
}

stigmo_status stigmo_world_agent_count(const stigmo_world* world, const char* population, int64_t* count) {
  return c::guarded(__func__, [&] {
    c::required(count, "`count`") = c::population_of(world, population).summary().get().count;
  });
}

stigmo_status stigmo_world_agents(const stigmo_world* world, const char* population, int64_t count,
                                  uint64_t* ids, float* x, float* y) {
  return c::guarded(__func__, [&] {
    const stigmo::AgentTable agents = c::agents_of(world, population, count);
    if (ids != nullptr) std::ranges::copy(agents.ids, ids);
    if (x != nullptr) std::ranges::copy(agents.x, x);
    if (y != nullptr) std::ranges::copy(agents.y, y);
  });
}

stigmo_status stigmo_world_agent_state(const stigmo_world* world, const char* population, const char* member,
                                       int64_t count, double* values) {
  return c::guarded(__func__, [&] {
    const stigmo::AgentTable agents = c::agents_of(world, population, count);
    const auto results = c::array_of(values, count, "values");
    std::ranges::copy(agents[c::required_text(member, "`member`")], results.begin());
  });
}
