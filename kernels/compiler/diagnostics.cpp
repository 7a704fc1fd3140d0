#include "diagnostics.hpp"

#include <cxxabi.h>
#include <elf.h>

#include <algorithm>
#include <memory>
#include <sstream>
#include <stdexcept>

namespace stigmo::detail {
namespace {

bool holds(std::string_view text, std::string_view part) { return text.find(part) != text.npos; }

/// "FILE:LINE:COLUMN: text" as g++ and clang write it, and the indented lines of source that follow.
struct CompilerMessage {
  std::string place;
  std::string text;
  std::string excerpt;

  bool is_error() const { return text.starts_with("error: ") || text.starts_with("fatal error: "); }
};

std::vector<CompilerMessage> parse_messages(const std::string& output) {
  std::vector<CompilerMessage> messages;
  std::istringstream lines{output};
  for (std::string line; std::getline(lines, line);) {
    const std::size_t end = line.find(": ");
    if (line.starts_with(' ')) {
      if (!messages.empty()) messages.back().excerpt += '\n' + line;
    } else if (end != line.npos && end > 0 && std::isdigit(static_cast<unsigned char>(line[end - 1])) != 0) {
      messages.push_back({line.substr(0, end), line.substr(end + 2)});
    } else {
      messages.emplace_back();
    }
  }
  return messages;
}

/// A hint for the common mistakes that the compiler's own message does not explain, or else "".
std::string advice_on(const CompilerMessage& error) {
  const auto says = [&](std::string_view part) { return holds(error.text, part); };
  if (says("static assertion")) return "";
  if (says("expected") && holds(error.excerpt, "STIGMO_"))
    return "the clauses are state(...), env(...), reach(...), max_move(...), claims(), births(), "
           "captures(...), sends(...) and jumps(), with commas between";
  if ((says("No such file") || says("file not found")) && holds(error.excerpt, "<")) {
    return "a rule also runs on GPUs, which have no standard headers: use stigmo::sqrt, stigmo::sin and so "
           "on, and me.uniform for random numbers; to see a value, keep it in the agent's state";
  }
  if (says("structured binding") || says("decomposes into"))
    return "state(...) must list every data member of the rule, and env(...) every one of its Env";
  if (says("deleted") && says("Self")) return "take `me` by reference, as stigmo::Self& or stigmo::CellSelf&";
  if (says("FieldRef") || says("StockRef") || says("ExchangeRef"))
    return "secrete and take_up need an ExchangeRef, deposit and set need a FieldRef, and take needs a "
           "StockRef; two members may name one field";
  for (const std::string name : {"uniform", "normal", "chance", "pick"}) {
    if ((says("no matching") || says("too few")) && holds(error.excerpt, '.' + name + '('))
      return "a random number needs a name of its own first, as in me." + name + "(\"turn\", ...)";
  }
  return "";
}

template <class T>
T record_at(const std::string& file, std::size_t offset) {
  T record{};
  file.copy(reinterpret_cast<char*>(&record), sizeof record, offset);
  return record;
}

std::string demangled(const char* symbol) {
  if (!std::string_view{symbol}.starts_with("_Z")) return symbol;
  const std::unique_ptr<char, decltype(&std::free)> name{
      abi::__cxa_demangle(symbol, nullptr, nullptr, nullptr), std::free};
  return name ? name.get() : symbol;
}

/// The names of the variables in an ELF file's writable data sections.
std::vector<std::string> variables_in(const std::string& file) {
  const auto header = record_at<Elf64_Ehdr>(file, 0);
  const auto section = [&](std::size_t i) {
    return record_at<Elf64_Shdr>(file, header.e_shoff + i * sizeof(Elf64_Shdr));
  };
  const auto text = [&](std::size_t table, std::size_t at) {
    return &file.at(section(table).sh_offset + at);
  };
  std::vector<std::string> names;
  for (std::size_t i = 0; i < header.e_shnum; ++i) {
    const Elf64_Shdr table = section(i);
    for (std::size_t at = 0; table.sh_type == SHT_SYMTAB && at < table.sh_size; at += sizeof(Elf64_Sym)) {
      const auto symbol = record_at<Elf64_Sym>(file, table.sh_offset + at);
      if (symbol.st_size == 0 || symbol.st_shndx >= header.e_shnum) continue;
      const std::string_view section_name = text(header.e_shstrndx, section(symbol.st_shndx).sh_name);
      if (section_name == ".data" || section_name == ".bss" || section_name == ".tdata" ||
          section_name == ".tbss")
        names.push_back(demangled(text(table.sh_link, symbol.st_name)));
    }
  }
  return names;
}

}  // namespace

std::string explain_errors(const std::string& output, const std::filesystem::path& folder) {
  const std::vector<CompilerMessage> messages = parse_messages(output);
  const auto is_authors = [&](const CompilerMessage& message) {
    return !message.place.empty() && !message.place.starts_with(folder.string());
  };
  std::string explained;
  int errors = 0;
  for (auto error = messages.begin(); error != messages.end() && errors < 3; ++error) {
    if (!error->is_error()) continue;
    // An error in Stigmo's templates is shown at the line that instantiated them. Later errors tend to follow
    // from it, so they are dropped.
    auto source = error;
    if (!is_authors(*error)) {
      if (errors > 0) break;
      source = std::find_if(messages.begin(), messages.end(), is_authors);
      if (source == messages.end()) source = error;
    }
    explained += '\n' + source->place + ": " + error->text + source->excerpt;
    if (const std::string advice = advice_on(*error); !advice.empty()) explained += "\nhint: " + advice;
    errors += source == error ? 1 : 3;
  }
  return errors > 0 ? explained : '\n' + output.substr(0, 4000);
}

std::string explain_for_python(const std::string& message) {
  const std::size_t failure = message.find("static assertion failed");
  if (failure == message.npos)
    return "this is a fault in Stigmo, and not in the rule, so please report it: its translation fails, "
           "and " +
           message;
  const std::string line = message.substr(failure, message.find('\n', failure) - failure);
  return line.substr(line.rfind(": ") + 2);
}

void refuse_shared_variables(const std::filesystem::path& library) {
  for (const std::string& name : variables_in(read_file(library))) {
    const bool is_stigmos = name.starts_with("stigmo::") || name.ends_with("_enlisted");
    const bool is_compilers = name.starts_with("__") || name.starts_with("guard variable") ||
                              name.starts_with("completed") || name.starts_with("DW.");
    if (is_stigmos || is_compilers) continue;
    throw std::runtime_error{
        "all agents act at once, so they cannot share the variable " + name +
        "; use constexpr for a constant, the Env for a parameter, a stigmo::Counter for a "
        "total, or a member of the rule for each agent's own"};
  }
}

}  // namespace stigmo::detail
