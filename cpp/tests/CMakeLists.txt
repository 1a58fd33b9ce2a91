find_package(GTest REQUIRED)

add_executable(tests blackboard_test.cpp groot2_test.cpp halting_test.cpp nodes_test.cpp tree_test.cpp)
set_target_properties(tests PROPERTIES UNITY_BUILD ON)
target_link_libraries(tests PRIVATE BT::behaviortree_cpp GTest::gtest GTest::gtest_main SQLite::SQLite3)
add_test(NAME tests COMMAND tests)
