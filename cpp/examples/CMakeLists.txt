cmake_minimum_required(VERSION 3.16)
project(tutorial CXX)
if(NOT TARGET BT::behaviortree_cpp)
  find_package(behaviortree_cpp REQUIRED)
endif()

add_library(tutorial_nodes SHARED tutorial_nodes.cpp)
target_link_libraries(tutorial_nodes PRIVATE BT::behaviortree_cpp)

add_executable(tutorial tutorial.cpp)
target_link_libraries(tutorial PRIVATE BT::behaviortree_cpp)

add_test(NAME tutorial
  COMMAND tutorial $<TARGET_FILE:tutorial_nodes> ${CMAKE_CURRENT_SOURCE_DIR}/tutorial.xml)
set_tests_properties(tutorial PROPERTIES PASS_REGULAR_EXPRESSION "linear 0.5 .*linear 0 .*SUCCESS")
