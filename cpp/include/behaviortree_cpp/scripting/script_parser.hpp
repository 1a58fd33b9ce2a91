#pragma once

#include "behaviortree_cpp/blackboard.h"

namespace BT {

using EnumsTable = std::unordered_map<std::string, int>;
using EnumsTablePtr = std::shared_ptr<EnumsTable>;

namespace Ast {

/// What the names in a script mean.
struct Environment {
  Blackboard::Ptr vars;
  EnumsTablePtr enums;
};

}  // namespace Ast

/// Gives the value of the last statement, or throws RuntimeError.
using ScriptFunction = std::function<Any(Ast::Environment& environment)>;

Result ValidateScript(const std::string& script);
Expected<ScriptFunction> ParseScript(const std::string& script);
Expected<Any> ParseScriptAndExecute(Ast::Environment& environment, const std::string& script);

}  // namespace BT
