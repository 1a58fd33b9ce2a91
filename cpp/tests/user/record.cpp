// usage: record PLUGIN TREE.xml RECORDING
#include <behaviortree_cpp/tickwood.h>

int main(int argc, char** argv) {
  if (argc != 4) return 2;
  BT::BehaviorTreeFactory factory;
  factory.registerFromPlugin(argv[1]);
  tickwood::recordNextTree(factory, argv[3]);
  BT::Tree tree = factory.createTreeFromFile(argv[2]);
  tickwood::useVirtualClock(tree);
  return tree.tickWhileRunning(std::chrono::seconds(1)) == BT::NodeStatus::SUCCESS ? 0 : 1;
}
