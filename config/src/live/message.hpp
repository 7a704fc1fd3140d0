// A page sends JSON, and gets one answer for each message: the length of some JSON as four bytes, that JSON,
// and arrays to which it refers by their offsets from its end.
#pragma once

#include <nlohmann/json.hpp>
#include <stigmo/config/detail/model_description.hpp>

namespace stigmo::detail {

using Json = nlohmann::json;

/// These throw InputError for what a page would never send.
Json parse_message(const std::string& text);
double number_in(const Json& value, double least, double most);
int32 integer_in(const Json& value, int64 least, int64 most);

/// The shortest decimal number that stands for the same float, so that 0.1 shows as 0.1.
double shortest(double value);
std::string encode_answer(const Json& answer, std::string_view arrays = {});

}  // namespace stigmo::detail
