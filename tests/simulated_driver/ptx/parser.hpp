#pragma once

#include <map>
#include <unordered_map>

#include "ptx/module.hpp"
#include "ptx/opcode.hpp"
#include "ptx/tokens.hpp"

namespace simulated::ptx {

class Parser {
 public:
  explicit Parser(std::string_view text) : tokens_{text} {}
  Module parse() &&;

 private:
  struct Symbol {
    Constant address;
    Word bytes = 0;
    int shared_slot = 0;
  };
  struct Scope {
    std::unordered_map<std::string_view, Symbol> symbols;
    std::unordered_map<std::string_view, std::uint32_t> registers;  ///< %r<9> is listed once, as %r
    std::unordered_map<std::string_view, int> labels;
    std::unordered_map<std::string_view, std::vector<std::string_view>> branch_tables;
    std::vector<std::pair<int, std::string_view>> jumps;  ///< instructions that wait for a label
  };
  struct Declaration {
    std::string_view name;
    Type type;
    Word alignment = 1, bytes = 0;
  };

  // declarations.cpp
  void function(bool is_kernel);
  std::vector<Slot> parameter_list(Function& function);
  Declaration declaration();
  bool variable();
  Slot add_local(const Declaration& declared);
  void add_data(const Declaration& declared);
  void add_registers();

  // statements.cpp
  void block();
  void label(std::string_view name);
  void resolve_jumps();
  void instruction(std::string_view text, Instruction decoded);
  bool control_flow(Opcode& opcode, Instruction& decoded);
  void operands(Opcode& opcode, Instruction& decoded);
  std::vector<Slot> slot_list();
  Operand operand();
  Operand constant(Constant value);
  const Symbol& symbol(std::string_view name);

  Tokens tokens_;
  Module module_;
  std::vector<Scope> scopes_{1};
  std::map<Constant, std::uint32_t> constant_indices_;
  int function_ = 0;
};

}  // namespace simulated::ptx
