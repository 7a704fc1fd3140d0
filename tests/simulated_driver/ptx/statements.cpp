// The parser's inner half: labels, instructions and operands.
#include <ranges>

#include "ptx/parser.hpp"

namespace simulated::ptx {
namespace {

std::optional<std::uint32_t> special_named(std::string_view name) {
  static constexpr std::string_view names[] = {
      "%tid.x",       "%tid.y",       "%tid.z",       "%ntid.x",      "%ntid.y",
      "%ntid.z",      "%ctaid.x",     "%ctaid.y",     "%ctaid.z",     "%nctaid.x",
      "%nctaid.y",    "%nctaid.z",    "%laneid",      "%warpid",      "%lanemask_eq",
      "%lanemask_lt", "%lanemask_le", "%lanemask_gt", "%lanemask_ge", "%dynamic_smem_size"};
  if (name == "_") return sink;
  const auto* found = std::find(std::begin(names), std::end(names), name);
  if (found == std::end(names)) return {};
  return found - names;
}

}  // namespace

void Parser::block() {
  scopes_.emplace_back();
  while (!tokens_.accept("}")) {
    if (variable()) continue;
    Instruction decoded{.function = function_, .line = tokens_.line()};
    if (tokens_.accept("@")) {
      decoded.guarded = true;
      decoded.guard = operand();
    }
    const std::string_view word = tokens_.next();
    if (word.empty()) tokens_.expect("}");
    if (word == "{") {
      block();
    } else if (word == ".loc" || word == ".pragma") {
      tokens_.skip_line(decoded.line);
    } else if (tokens_.accept(":")) {
      label(word);
    } else {
      instruction(word, std::move(decoded));
    }
  }
  resolve_jumps();
  scopes_.pop_back();
}

void Parser::label(std::string_view name) {
  if (tokens_.accept(".callprototype")) {
    tokens_.skip_past(";");
  } else if (tokens_.accept(".branchtargets")) {
    for (; !tokens_.accept(";"); tokens_.accept(",")) {
      if (tokens_.peek().empty()) tokens_.expect(";");
      scopes_.back().branch_tables[name].push_back(tokens_.next());
    }
  } else {
    scopes_.back().labels[name] = static_cast<int>(module_.code.size());
  }
}

/// Binds the jumps of the innermost scope, and passes those to outer labels on.
void Parser::resolve_jumps() {
  constexpr std::size_t function_body = 3;  // inside the module's scope and that of the parameters
  const Scope& scope = scopes_.back();
  for (const auto& [position, name] : scope.jumps) {
    if (const auto found = scope.labels.find(name); found != scope.labels.end()) {
      module_.code[position].targets.push_back(found->second);
    } else if (scopes_.size() > function_body) {
      scopes_[scopes_.size() - 2].jumps.emplace_back(position, name);
    } else {
      tokens_.refuse("unknown label", name);
    }
  }
}

void Parser::instruction(std::string_view text, Instruction decoded) {
  Opcode opcode{text};
  bool known = control_flow(opcode, decoded);
  if (!known) {
    operands(opcode, decoded);
    if (!opcode.types.empty()) decoded.type = opcode.types.front();
    if (!opcode.types.empty()) decoded.source_type = opcode.types.back();
    for (const auto decode :
         {decode_selection, decode_memory, decode_collective, decode_floating, decode_integer}) {
      if (!decoded.run) decoded.run = decode(opcode, decoded);
    }
    known = decoded.run != nullptr;
  }
  if (!known || !opcode.modifiers.empty()) tokens_.refuse("the interpreter does not know the opcode", text);
  tokens_.expect(";");
  module_.code.push_back(std::move(decoded));
}

bool Parser::control_flow(Opcode& opcode, Instruction& decoded) {
  const int position = static_cast<int>(module_.code.size());
  if (opcode.name == "bra") {
    decoded.flow = Flow::branch;
    scopes_.back().jumps.emplace_back(position, tokens_.next());
  } else if (opcode.name == "brx") {
    decoded.flow = Flow::branch;
    decoded.operands = {operand()};
    tokens_.expect(",");
    for (const std::string_view name : scopes_.back().branch_tables[tokens_.next()]) {
      scopes_.back().jumps.emplace_back(position, name);
    }
  } else if (opcode.name == "call") {
    decoded.flow = Flow::call;
    decoded.results = slot_list();
    tokens_.accept(",");
    decoded.operands = {operand()};
    tokens_.accept(",");
    decoded.arguments = slot_list();
    if (tokens_.accept(",")) tokens_.next();  // the prototype of an indirect call
  } else if (opcode.name == "ret" || opcode.name == "exit") {
    decoded.flow = opcode.name == "exit" || module_.functions[function_].is_kernel ? Flow::exit : Flow::leave;
  } else {
    return false;
  }
  opcode.ignore({"uni", "idx"});
  return true;
}

void Parser::operands(Opcode& opcode, Instruction& decoded) {
  for (; tokens_.peek() != ";"; tokens_.accept(",")) {
    opcode.packs = tokens_.accept("{");
    if (opcode.packs) {
      for (; !tokens_.accept("}"); tokens_.accept(",")) decoded.operands.push_back(operand());
    } else if (tokens_.accept("[")) {
      decoded.operands.push_back(operand());
      if (tokens_.accept("+") || tokens_.at_number()) decoded.offset = tokens_.number();
      tokens_.expect("]");
    } else {
      decoded.operands.push_back(operand());
      if (tokens_.accept("+")) decoded.offset = tokens_.number();
      if (tokens_.accept("|")) decoded.second_result = operand();
    }
  }
}

std::vector<Slot> Parser::slot_list() {
  std::vector<Slot> slots;
  if (!tokens_.accept("(")) return slots;
  for (; !tokens_.accept(")"); tokens_.accept(",")) {
    const Symbol& found = symbol(tokens_.next());
    slots.push_back({found.address.value, found.bytes});
  }
  return slots;
}

Operand Parser::operand() {
  const bool negated = tokens_.accept("!");
  if (tokens_.at_number()) return constant({tokens_.number()});
  if (tokens_.accept("WARP_SZ")) return constant({warp_size});
  const std::string_view name = tokens_.next();
  const std::string_view stem = name.substr(0, name.find_last_not_of("0123456789") + 1);
  for (const Scope& scope : std::views::reverse(scopes_)) {
    if (scope.symbols.contains(name)) break;
    auto found = scope.registers.find(name);
    if (found != scope.registers.end()) return {registers, negated, found->second};
    found = scope.registers.find(stem);
    if (found == scope.registers.end()) continue;
    std::uint32_t number = 0;
    std::from_chars(stem.end(), name.end(), number);
    return {registers, negated, found->second + number};
  }
  if (const auto special = special_named(name)) return {specials, negated, *special};

  const Symbol& found = symbol(name);
  std::set<int>& shared_slots = module_.functions[function_].shared_slots;
  if (found.shared_slot) shared_slots.insert(found.shared_slot);
  if (window_of(found.address.value) == function_window) {
    shared_slots.merge(std::set{module_.functions[found.address.value - function_window].shared_slots});
  }
  return constant(found.address);
}

Operand Parser::constant(Constant value) {
  const auto [entry, is_new] = constant_indices_.emplace(value, module_.constants.size());
  if (is_new) module_.constants.push_back(value);
  return {constants, false, entry->second};
}

const Parser::Symbol& Parser::symbol(std::string_view name) {
  for (const Scope& scope : std::views::reverse(scopes_)) {
    if (const auto found = scope.symbols.find(name); found != scope.symbols.end()) return found->second;
  }
  tokens_.refuse("unknown name", name);
}

}  // namespace simulated::ptx
