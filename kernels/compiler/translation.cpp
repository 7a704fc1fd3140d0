#include "translation.hpp"

#include <sstream>
#include <stdexcept>

#include "cache.hpp"
#include "cache_folder.hpp"
#include "subprocess.hpp"
#include "toolchain.hpp"

namespace stigmo::detail {

Translation translate_python(const std::filesystem::path& file, const std::string& name,
                             const std::vector<SourceFile>& translator) {
  // The result is not cached, since the file may import others or work out its constants.
  Translation made;
  with_draft(cache_folder() / "translation", [&](const std::filesystem::path& output) {
    const ProcessResult result =
        run_process({find_python(), cache_files(translator) / "_stigmo_rules", file, name, output});
    if (!result.succeeded || !exists(output)) {
      const std::string report = result.output.substr(0, result.output.find_last_not_of('\n') + 1);
      throw std::runtime_error{report.empty() ? "Python ended without a message" : report};
    }
    std::istringstream parts{read_file(output)};
    (parts >> made.fingerprint).ignore();
    for (std::string* part : {&made.class_name, &made.place, &made.text}) std::getline(parts, *part, '\0');
    for (std::string module; std::getline(parts, module, '\0');) made.imports.emplace_back(module);
  });
  return made;
}

}  // namespace stigmo::detail
