#include "live/message.hpp"

#include <fmt/format.h>

namespace stigmo::detail {

Json parse_message(const std::string& text) {
  const auto limit_depth = [](int depth, Json::parse_event_t /*event*/, const Json& /*value*/) {
    if (depth > 4) throw InputError{"the message is nested too deeply"};
    return true;
  };
  Json message = Json::parse(text, limit_depth, false);
  if (!message.is_object() || !message["do"].is_string()) throw InputError{"the message is malformed"};
  return message;
}

double number_in(const Json& value, double least, double most) {
  if (value.is_number() && value >= least && value <= most) return value;
  throw InputError{fmt::format("{} is no number from {} to {}", excerpt(value.dump()), least, most)};
}

int32 integer_in(const Json& value, int64 least, int64 most) {
  return static_cast<int32>(number_in(value, static_cast<double>(least), static_cast<double>(most)));
}

double shortest(double value) {
  const auto rounded = static_cast<float>(value);
  return rounded == value && value != std::floor(value)
             ? Json::parse(fmt::format("{}", rounded)).get<double>()
             : value;
}

std::string encode_answer(const Json& answer, std::string_view arrays) {
  std::string text = answer.dump(-1, ' ', false, Json::error_handler_t::replace);
  text.resize((text.size() + 3) / 4 * 4, ' ');  // so that arrays of floats are aligned
  return (value_to_bytes(static_cast<uint32>(text.size())) + text).append(arrays);
}

}  // namespace stigmo::detail
