include(CMakeFindDependencyMacro)
find_dependency(nlohmann_json)
find_dependency(Threads)
find_dependency(tl-expected)
include(${CMAKE_CURRENT_LIST_DIR}/targets.cmake)

# The names by which ROS packages use it.
if(NOT TARGET behaviortree_cpp::behaviortree_cpp)
  add_library(behaviortree_cpp::behaviortree_cpp INTERFACE IMPORTED)
  set_target_properties(behaviortree_cpp::behaviortree_cpp PROPERTIES
    INTERFACE_LINK_LIBRARIES BT::behaviortree_cpp)
endif()
set(behaviortree_cpp_TARGETS BT::behaviortree_cpp)
set(behaviortree_cpp_LIBRARIES BT::behaviortree_cpp)
get_target_property(behaviortree_cpp_INCLUDE_DIRS BT::behaviortree_cpp INTERFACE_INCLUDE_DIRECTORIES)
