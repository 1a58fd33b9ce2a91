#include "behaviortree_cpp/scripting/operators.hpp"
#include "values.h"

namespace BT {

Result ValidateScript(const std::string& script) {
  if (tickwood_script_check(script.c_str())) return {};
  return nonstd::make_unexpected(tickwood_error());
}

Expected<ScriptFunction> ParseScript(const std::string& script) {
  if (const auto valid = ValidateScript(script); !valid)
    return nonstd::make_unexpected(valid.error());
  return ScriptFunction([script](Ast::Environment& environment) {
    const auto board = environment.vars ? environment.vars : Blackboard::create();
    const std::string enums = environment.enums ? nlohmann::json(*environment.enums).dump() : "{}";
    detail::Reading result;
    detail::checked(tickwood_script_run(detail::Boards::handle(*board), script.c_str(),
                                        enums.c_str(), detail::readEntry, &result));
    return result.value;
  });
}

Expected<Any> ParseScriptAndExecute(Ast::Environment& environment, const std::string& script) {
  const auto function = ParseScript(script);
  if (!function) return nonstd::make_unexpected(function.error());
  try {
    return (*function)(environment);
  } catch (const RuntimeError& error) {
    return nonstd::make_unexpected(error.what());
  }
}

std::vector<Ast::expr_ptr> Scripting::parseStatements(const std::string& script) {
  const auto function = ParseScript(script);
  if (!function) throw RuntimeError(function.error());
  return {std::make_shared<Ast::ExprBase>(Ast::ExprBase{*function})};
}

}  // namespace BT
