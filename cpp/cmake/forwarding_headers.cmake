# BehaviorTree.CPP has a header for each built-in node. Here each includes the one that has them all.
set(actions always_failure_node always_success_node script_condition script_node
  set_blackboard_node sleep_node unset_blackboard_node updated_action)
set(controls fallback_node if_then_else_node parallel_all_node parallel_node reactive_fallback
  reactive_sequence sequence_node sequence_with_memory_node switch_node try_catch_node
  while_do_else_node)
set(decorators delay_node force_failure_node force_success_node inverter_node
  keep_running_until_failure_node repeat_node retry_node run_once_node script_precondition
  subtree_node timeout_node updated_decorator)

foreach(folder actions controls decorators)
  foreach(name ${${folder}})
    file(GENERATE OUTPUT ${CMAKE_CURRENT_BINARY_DIR}/include/behaviortree_cpp/${folder}/${name}.h
      CONTENT "#pragma once\n\n#include \"behaviortree_cpp/built_in_nodes.h\"\n")
  endforeach()
endforeach()
