// The parser's outer half: directives, functions and variables.
#include <cstring>

#include "ptx/parser.hpp"

namespace simulated::ptx {
namespace {

/// Grows a segment of `size` bytes, and returns where the new part begins.
Word append(Word& size, Word bytes, Word alignment) {
  const Word start = (size + alignment - 1) / alignment * alignment;
  size = start + bytes;
  return start;
}

}  // namespace

Module parse(std::string_view text) { return Parser{text}.parse(); }

Module Parser::parse() && {
  // Text that is not PTX at all is the user's mistake, which the driver answers with a plain error.
  if (!tokens_.accept(".version")) throw Failure{CUDA_ERROR_INVALID_IMAGE};
  const std::string_view version = tokens_.next();
  for (const char digit : version) {
    if (digit != '.') module_.version = module_.version * 10 + digit - '0';
  }
  while (!tokens_.peek().empty()) {
    if (variable()) continue;
    const int line = tokens_.line();
    const std::string_view word = tokens_.next();
    if (word == ".entry" || word == ".func") {
      function(word == ".entry");
    } else if (word == ".target") {
      module_.target = std::stoi(std::string{tokens_.next().substr(std::size("sm"))});
      tokens_.skip_line(line);
    } else if (word == ".address_size" || word == ".file" || word == ".pragma") {
      tokens_.skip_line(line);
    } else if (word == ".section") {
      tokens_.skip_past("}");
    } else if (word != ".visible" && word != ".extern" && word != ".weak" && word != ".common") {
      tokens_.refuse("unknown directive", word);
    }
  }
  return std::move(module_);
}

void Parser::function(bool is_kernel) {
  scopes_.emplace_back();
  Function parsed{.is_kernel = is_kernel, .return_address = {registers, false, module_.register_count++}};
  parsed.results = parameter_list(parsed);
  const std::string_view name = tokens_.next();
  parsed.name = name;
  parsed.parameters = parameter_list(parsed);
  while (tokens_.peek().starts_with('.')) {
    const std::string_view directive = tokens_.next();
    Word product = 1;
    while (tokens_.at_number() || tokens_.accept(",")) product *= tokens_.number();
    if (directive == ".maxntid" || directive == ".reqntid") parsed.max_threads = product;
  }

  const Symbol fresh{{function_window + module_.functions.size()}};
  const auto [entry, is_new] = scopes_.front().symbols.emplace(name, fresh);
  function_ = static_cast<int>(entry->second.address.value - function_window);
  if (is_new) module_.functions.push_back(parsed);
  if (!tokens_.accept(";")) {
    parsed.start = static_cast<int>(module_.code.size());
    module_.functions[function_] = parsed;
    tokens_.expect("{");
    block();
    module_.code.push_back({.flow = is_kernel ? Flow::exit : Flow::leave, .function = function_});
  }
  scopes_.pop_back();
}

std::vector<Slot> Parser::parameter_list(Function& function) {
  std::vector<Slot> slots;
  if (!tokens_.accept("(")) return slots;
  for (; !tokens_.accept(")"); tokens_.accept(",")) {
    tokens_.expect(".param");
    const Declaration declared = declaration();
    if (function.is_kernel) {
      const Word address =
          parameter_window + append(function.parameter_bytes, declared.bytes, declared.alignment);
      scopes_.back().symbols[declared.name] = {{address}, declared.bytes};
      slots.push_back({address, declared.bytes});
    } else {
      slots.push_back(add_local(declared));
    }
  }
  return slots;
}

Parser::Declaration Parser::declaration() {
  Declaration declared;
  bool describes_pointee = false;
  while (tokens_.peek().starts_with('.')) {
    const std::string_view word = tokens_.next();
    if (const std::optional<Type> type = type_named(word.substr(1))) {
      declared.type = *type;
    } else if (word.starts_with(".ptr")) {
      describes_pointee = true;
    } else if (!describes_pointee) {
      if (word != ".align") tokens_.refuse("unknown attribute", word);
      declared.alignment = tokens_.number();
    }
    if (describes_pointee && tokens_.at_number()) tokens_.number();
  }
  declared.name = tokens_.next();
  declared.bytes = declared.type.bytes();
  declared.alignment = std::max(declared.alignment, declared.bytes);
  for (; tokens_.accept("["); tokens_.expect("]"))
    declared.bytes *= tokens_.at_number() ? tokens_.number() : 0;
  return declared;
}

bool Parser::variable() {
  if (tokens_.accept(".reg")) {
    add_registers();
  } else if (tokens_.accept(".local") || tokens_.accept(".param")) {
    add_local(declaration());
  } else if (tokens_.accept(".global") || tokens_.accept(".const")) {
    add_data(declaration());
  } else if (tokens_.accept(".shared")) {
    const Declaration declared = declaration();
    const int slot = declared.bytes ? static_cast<int>(module_.shared_bytes.size()) : dynamic_shared_slot;
    if (declared.bytes) module_.shared_bytes.push_back(declared.bytes);
    scopes_.back().symbols[declared.name] = {{slot * shared_stride}, declared.bytes, slot};
  } else {
    return false;
  }
  tokens_.expect(";");
  return true;
}

Slot Parser::add_local(const Declaration& declared) {
  const Word address = local_window + append(module_.local_bytes, declared.bytes, declared.alignment);
  scopes_.back().symbols[declared.name] = {{address}, declared.bytes};
  return {address, declared.bytes};
}

void Parser::add_data(const Declaration& declared) {
  Word size = module_.data.size();
  Word position = append(size, declared.bytes, declared.alignment);
  module_.data.resize(size);
  scopes_.back().symbols[declared.name] = {{position, true}, declared.bytes};
  if (!tokens_.accept("=")) return;
  while (tokens_.peek() != ";") {
    if (tokens_.accept("{") || tokens_.accept("}") || tokens_.accept(",")) continue;
    if (tokens_.accept("generic")) tokens_.expect("(");
    Constant value = tokens_.at_number() ? Constant{tokens_.number()} : symbol(tokens_.next()).address;
    tokens_.accept(")");
    if (tokens_.accept("+")) value.value += tokens_.number();
    if (value.in_data) module_.data_pointers.push_back(position);
    module_.data.resize(std::max<Word>(size, position + declared.type.bytes()));
    std::memcpy(&module_.data[position], &value.value, declared.type.bytes());
    position += declared.type.bytes();
  }
}

void Parser::add_registers() {
  if (const std::string_view type = tokens_.next(); !type_named(type.substr(1))) {
    tokens_.refuse("unknown register type", type);
  }
  do {
    scopes_.back().registers[tokens_.next()] = module_.register_count;
    const bool numbered = tokens_.accept("<");
    module_.register_count += numbered ? tokens_.number() : 1;
    if (numbered) tokens_.expect(">");
  } while (tokens_.accept(","));
}

}  // namespace simulated::ptx
