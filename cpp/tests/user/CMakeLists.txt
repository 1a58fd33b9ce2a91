# A user's project, which finds the installed package.
cmake_minimum_required(VERSION 3.16)
project(user CXX)
find_package(behaviortree_cpp 4.6 REQUIRED)
link_libraries(BT::behaviortree_cpp)

add_library(test_plugin SHARED test_plugin.cpp)
add_library(tutorial_nodes SHARED ../../examples/tutorial_nodes.cpp)
add_executable(record record.cpp)
