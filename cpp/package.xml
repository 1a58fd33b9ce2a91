<?xml version="1.0"?>
<package format="3">
  <name>behaviortree_cpp</name>
  <version>4.10.0</version>
  <description>The interface of BehaviorTree.CPP 4.10, on the tickwood engine</description>
  <maintainer email="maintainers@tickwood.invalid">The tickwood project</maintainer>
  <license>MIT</license>
  <license>Apache-2.0</license>

  <buildtool_depend>cmake</buildtool_depend>
  <buildtool_depend>cargo</buildtool_depend>
  <depend>boost</depend>
  <depend>libexpected-dev</depend>
  <depend>libsqlite3-dev</depend>
  <depend>nlohmann-json-dev</depend>

  <export>
    <build_type>cmake</build_type>
  </export>
</package>
