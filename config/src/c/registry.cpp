// The C functions for the process and for registries.
#include <stigmo/engine/log.hpp>

#include "c/boundary.hpp"

namespace c = stigmo::c;

static_assert(STIGMO_LOG_DEBUG == static_cast<int>(stigmo::LogLevel::debug) &&
              STIGMO_LOG_INFO == static_cast<int>(stigmo::LogLevel::info) &&
              STIGMO_LOG_WARNING == static_cast<int>(stigmo::LogLevel::warning));

const char* stigmo_version() { return STIGMO_VERSION; }

stigmo_status stigmo_set_log_sink(stigmo_log_sink sink, void* context) {
  return c::guarded(__func__, [&] {
    if (sink == nullptr) return stigmo::set_log_sink({});
    stigmo::set_log_sink([sink, context](stigmo::LogLevel level, std::string_view message) {
      sink(static_cast<int32_t>(level), std::string{message}.c_str(), context);
    });
  });
}

stigmo_status stigmo_registry_create(const char* devices, stigmo_registry** registry) {
  return c::guarded(__func__, [&] {
    c::create_handle(registry, [&] { return stigmo::Registry{devices != nullptr ? devices : ""}; });
  });
}

stigmo_status stigmo_registry_destroy(stigmo_registry* registry) {
  return c::guarded(__func__, [&] { c::destroy_handle(registry); });
}

stigmo_status stigmo_registry_engine_count(const stigmo_registry* registry, int32_t* count) {
  return c::guarded(__func__, [&] {
    c::required(count, "`count`") = static_cast<int32_t>(c::object_of(registry).engine_count());
  });
}

stigmo_status stigmo_registry_synchronize(stigmo_registry* registry) {
  return c::guarded(__func__, [&] { c::object_of(registry).synchronize_all(); });
}
