include(CMakePackageConfigHelpers)

set(config_folder share/behaviortree_cpp/cmake)
install(TARGETS behaviortree_cpp EXPORT targets LIBRARY DESTINATION lib)
install(FILES ${TICKWOOD_ENGINE} DESTINATION lib)
install(DIRECTORY include/ ${CMAKE_CURRENT_BINARY_DIR}/include/ DESTINATION include)
install(EXPORT targets NAMESPACE BT:: DESTINATION ${config_folder})
write_basic_package_version_file(behaviortree_cppConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(FILES cmake/behaviortree_cppConfig.cmake
  ${CMAKE_CURRENT_BINARY_DIR}/behaviortree_cppConfigVersion.cmake DESTINATION ${config_folder})

# What ament's index needs to find the package in an overlay.
file(WRITE ${CMAKE_CURRENT_BINARY_DIR}/marker "")
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/marker
  DESTINATION share/ament_index/resource_index/packages RENAME behaviortree_cpp)
install(FILES package.xml DESTINATION share/behaviortree_cpp)
