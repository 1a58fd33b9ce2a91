// usage: tutorial PLUGIN TREE.xml
#include <behaviortree_cpp/bt_factory.h>
#include <behaviortree_cpp/tickwood.h>

int main(int argc, char** argv) try {
  if (argc != 3) throw BT::RuntimeError("usage: tutorial PLUGIN TREE.xml");
  BT::BehaviorTreeFactory factory;
  factory.registerFromPlugin(argv[1]);
  BT::Tree tree = factory.createTreeFromFile(argv[2]);
  tickwood::useVirtualClock(tree);
  std::cout << tree.tickWhileRunning() << '\n';
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 2;
}
