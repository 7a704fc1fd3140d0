// What the Python package needs in order to load the rules that it has translated.
#pragma once

#include <stigmo/objects/rule.hpp>

namespace stigmo::detail {

/// The arguments are the members of a Translation in kernels/compiler. Throws InputError.
Rule rule_from_python(std::string text, std::string class_name, std::string place, uint64 fingerprint);

/// Names the interpreter that translates rules' files, and the folders in which a compiler and NVRTC may be.
void use_python(std::filesystem::path interpreter, std::vector<std::filesystem::path> package_folders);

}  // namespace stigmo::detail
