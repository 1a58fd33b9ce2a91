cmake_minimum_required(VERSION 3.16)
# The version is that of the BehaviorTree.CPP interface.
project(behaviortree_cpp VERSION 4.10.0 LANGUAGES CXX)

set(TICKWOOD_C_LIBRARY "" CACHE FILEPATH "A libtickwood_c.so to use instead of running cargo")
option(TICKWOOD_TESTS "Build the tests and the examples" OFF)
# This puts the standard on the command line, where clang-tidy looks for it.
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_EXTENSIONS OFF)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()

find_package(Boost REQUIRED COMPONENTS context)
find_package(nlohmann_json REQUIRED)
find_package(SQLite3 REQUIRED)
find_package(Threads REQUIRED)
find_package(tl-expected REQUIRED)

include(cmake/engine.cmake)
include(cmake/forwarding_headers.cmake)

add_library(behaviortree_cpp SHARED
  src/actions.cpp
  src/any.cpp
  src/basic_types.cpp
  src/blackboard.cpp
  src/built_in_nodes.cpp
  src/factory.cpp
  src/json_export.cpp
  src/loggers.cpp
  src/node_table.cpp
  src/plugin.cpp
  src/ports.cpp
  src/runner.cpp
  src/scripts.cpp
  src/shared_library.cpp
  src/tree.cpp
  src/tree_builder.cpp
  src/tree_node.cpp
  src/values.cpp)
add_library(BT::behaviortree_cpp ALIAS behaviortree_cpp)
add_dependencies(behaviortree_cpp tickwood_engine)

# A file name of its own keeps a program or a plugin that was linked with BehaviorTree.CPP from
# loading this library in its place. One unit compiles in a fifth of the time, and inlines more.
set_target_properties(behaviortree_cpp PROPERTIES
  OUTPUT_NAME behaviortree_tickwood
  INSTALL_RPATH "$ORIGIN"
  UNITY_BUILD ON
  UNITY_BUILD_BATCH_SIZE 0)
target_compile_features(behaviortree_cpp PUBLIC cxx_std_17)
target_compile_options(behaviortree_cpp PRIVATE -Wall -Wextra -fno-semantic-interposition -fno-plt)
target_include_directories(behaviortree_cpp
  PUBLIC
    $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
    $<BUILD_INTERFACE:${CMAKE_CURRENT_BINARY_DIR}/include>
    $<INSTALL_INTERFACE:include>
  PRIVATE ${TICKWOOD_ROOT}/crates/plugin/include)
target_link_libraries(behaviortree_cpp
  PUBLIC nlohmann_json::nlohmann_json Threads::Threads tl::expected
  PRIVATE ${TICKWOOD_ENGINE} Boost::context SQLite::SQLite3 ${CMAKE_DL_LIBS})

include(cmake/install.cmake)

if(TICKWOOD_TESTS)
  enable_testing()
  add_subdirectory(examples)
  add_subdirectory(tests)
endif()
