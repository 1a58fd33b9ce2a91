#pragma once

#include "behaviortree_cpp/scripting/script_parser.hpp"

namespace BT::Ast {

/// Parsed code. Its syntax tree stays in the engine.
struct ExprBase {
  Any evaluate(Environment& environment) const { return run(environment); }
  ScriptFunction run;
};

using expr_ptr = std::shared_ptr<ExprBase>;

}  // namespace BT::Ast

namespace BT::Scripting {

/// The whole script, as one statement. Throws RuntimeError.
std::vector<Ast::expr_ptr> parseStatements(const std::string& script);

}  // namespace BT::Scripting
