#pragma once

#include "model/model_files.hpp"

namespace stigmo::detail {

/// The model as a TOML file that works in any folder, because it names other files by their whole paths.
std::string text_of(const ModelSource& source);

}  // namespace stigmo::detail
