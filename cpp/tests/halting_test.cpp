#include <random>

#include "support.h"

namespace {

using Halting = Fixture;

struct Workers {
  std::atomic_int running = 0;
  std::atomic_int started = 0;
};

/// Uses the blackboard from its thread, also after it is asked to halt.
class Worker : public BT::ThreadedAction {
 public:
  Worker(const std::string& name, const BT::NodeConfig& config, Workers* workers)
      : ThreadedAction(name, config), workers_(workers) {}
  static BT::PortsList providedPorts() {
    return {BT::InputPort<int>("steps"), BT::OutputPort<std::vector<int>>("trail")};
  }

  NodeStatus tick() override {
    ++workers_->running;
    ++workers_->started;
    for (int step = 0; step != getInput<int>("steps").value() && !isHaltRequested(); ++step) {
      setOutput("trail", std::vector<int>(8, step));
    }
    setOutput("trail", std::vector<int>());
    --workers_->running;
    return NodeStatus::SUCCESS;
  }

 private:
  Workers* workers_;
};

class CarelessWorker : public Worker {
 public:
  using Worker::Worker;
  void halt() override {}
};

TEST_F(Halting, AThousandRandomHaltsLeaveNoThreadRunning) {
  Workers workers;
  factory.registerNodeType<Worker>("Worker", &workers);
  factory.registerNodeType<CarelessWorker>("Careless", &workers);
  const std::string xml = R"(<ReactiveSequence><ScriptCondition code="go"/><Parallel>
    <Worker steps="-1" trail="{trail}"/><Worker steps="{steps}" trail="{trail}"/>
    <Race><Careless steps="-1" trail="{trail}"/><Drive/></Race>
    <Throw _skipIf="!explode"/></Parallel></ReactiveSequence>)";
  BT::Tree tree = load(xml);
  std::mt19937 random(7);
  for (int round = 1; round <= 1000; ++round) {
    board->set("go", true);
    board->set("explode", false);
    board->set("steps", static_cast<int>(random() % 4));
    for (auto ticks = 1 + random() % 3; ticks > 0; --ticks)
      ASSERT_EQ(tree.tickExactlyOnce(), NodeStatus::RUNNING);
    switch (random() % 5) {
      case 0:
        tree.haltTree();
        break;
      case 1:
        std::thread([&] { tree.haltTree(); }).join();
        break;
      case 2:
        board->set("go", false);
        ASSERT_EQ(tree.tickExactlyOnce(), NodeStatus::FAILURE);
        break;
      case 3:
        board->set("explode", true);
        ASSERT_THROW(tree.tickExactlyOnce(), BT::NodeExecutionError);
        break;
      default:
        tree = load(xml);
    }
    ASSERT_EQ(workers.running, 0) << "round " << round;
    ASSERT_EQ(workers.started, 3 * round);
    ASSERT_EQ(counts.halts, round);
    tree.applyVisitor([](BT::TreeNode* node) {
      ASSERT_EQ(node->status(), NodeStatus::IDLE) << node->fullPath();
    });
  }
}

TEST_F(Halting, AnExceptionHaltsTheTreeAndNamesItsNode) {
  BT::Tree tree = load(R"(<Race><Drive/><Inverter><Throw name="plan"/></Inverter></Race>)");
  try {
    tree.tickOnce();
    FAIL();
  } catch (const BT::NodeExecutionError& error) {
    EXPECT_EQ(error.failedNode().node_name, "plan");
    EXPECT_EQ(error.originalMessage(), "no map");
  }
  EXPECT_EQ(counts.halts, 1);
}

TEST_F(Halting, AnyTypeOfExceptionReachesTheCaller) {
  factory.registerSimpleAction("ThrowNumber", [](BT::TreeNode&) -> NodeStatus { throw 7; });
  BT::Tree tree = load("<Race><Drive/><ThrowNumber/></Race>");
  EXPECT_THROW(tree.tickOnce(), int);
  EXPECT_EQ(counts.halts, 1);
}

TEST_F(Halting, AnErrorOfTheEngineUnwindsACppControl) {
  BT::Tree tree = load(R"(<Race><Drive/><Script name="sum" code="a := missing + 1"/></Race>)");
  try {
    tree.tickOnce();
    FAIL();
  } catch (const BT::NodeExecutionError& error) {
    EXPECT_EQ(error.failedNode().node_name, "sum");
    EXPECT_NE(error.originalMessage().find("missing"), std::string::npos);
  }
  EXPECT_EQ(counts.halts, 1);
}

TEST_F(Halting, AHaltThatThrowsDoesNotSpareTheOthers) {
  struct Stuck : Drive {
    using Drive::Drive;
    void onHalted() override { throw std::domain_error("stuck"); }
  };
  factory.registerNodeType<Stuck>("Stuck", &counts);
  BT::Tree tree = load("<Race><Stuck/><Drive/><Parallel><Stuck/><Drive/></Parallel></Race>");
  tree.tickOnce();
  EXPECT_THROW(tree.haltTree(), std::domain_error);
  EXPECT_EQ(counts.halts, 2);
}

TEST_F(Halting, ASubscriberThatThrowsHaltsTheTree) {
  BT::Tree tree = load(R"(<Parallel><Drive/><Sleep msec="9000"/></Parallel>)");
  const auto subscription = tree.subtrees[0]->nodes[2]->subscribeToStatusChange(
      [](auto&&...) { throw std::domain_error("full"); });
  EXPECT_THROW(tree.tickOnce(), std::domain_error);
  EXPECT_EQ(counts.halts, 1);
}

TEST_F(Halting, ANodeMayHaltItsOwnTree) {
  BT::Tree tree;
  factory.registerSimpleAction("Abort", [&](BT::TreeNode&) {
    tree.haltTree();
    return NodeStatus::SUCCESS;
  });
  tree = load("<Parallel><Drive/><Abort/></Parallel>");
  EXPECT_EQ(tree.tickWhileRunning(), NodeStatus::IDLE);
  EXPECT_EQ(counts.starts, 1);
  EXPECT_EQ(counts.halts, 1);
}

TEST_F(Halting, AHaltFromAnotherThreadEndsTheLoop) {
  BT::Tree tree = load("<Drive/>");
  std::thread stopper([&] {
    tree.rootNode()->waitValidStatus();
    tree.haltTree();
  });
  EXPECT_EQ(tree.tickWhileRunning(1ms), NodeStatus::IDLE);
  stopper.join();
  EXPECT_EQ(counts.starts, 1);
  EXPECT_EQ(counts.halts, 1);
}

TEST_F(Halting, HaltingTheRootByHandRestartsTheBuiltInNodesBelow) {
  BT::Tree tree = load(R"(<Race><Sequence><Script code="laps += 1"/><Drive/></Sequence></Race>)");
  board->set("laps", 0);
  tree.rootNode()->executeTick();
  static_cast<Race*>(tree.rootNode())->halt();
  EXPECT_EQ(counts.halts, 1);
  tree.rootNode()->executeTick();
  EXPECT_EQ(board->get<int>("laps"), 2);
  EXPECT_EQ(counts.halts, 1);
}

TEST_F(Halting, AHaltAnExceptionAndTheDestructorWaitForCleanUps) {
  int stowed = 0;
  factory.registerSimpleAction("Stow", [&](BT::TreeNode&) {
    ++stowed;
    return NodeStatus::SUCCESS;
  });
  BT::Tree tree = load(R"(<Race><Finally><Drive/><Sequence><Sleep msec="5000"/><Stow/></Sequence>
    </Finally><Throw _skipIf="!explode"/></Race>)");
  tickwood::useVirtualClock(tree);
  board->set("explode", false);
  tree.tickOnce();
  tree.haltTree();
  EXPECT_EQ(stowed, 1);
  board->set("explode", true);
  EXPECT_THROW(tree.tickOnce(), BT::NodeExecutionError);
  EXPECT_EQ(stowed, 2);
  board->set("explode", false);
  tree.tickOnce();
  tree = {};
  EXPECT_EQ(stowed, 3);
  EXPECT_EQ(counts.halts, 3);
}

TEST(TimerQueue, CallsEachHandlerOnce) {
  std::string calls;
  std::promise<void> due;
  {
    BT::TimerQueue<> timers;
    timers.add(2h, [&](bool cancelled) { calls += cancelled ? "closed" : "late"; });
    const auto id =
        timers.add(1h, [&](bool cancelled) { calls += cancelled ? "cancelled " : "late"; });
    EXPECT_EQ(timers.cancel(id), 1U);
    EXPECT_EQ(timers.cancel(id), 0U);
    timers.add(1ms, [&](bool cancelled) {
      calls += cancelled ? "early" : "due ";
      due.set_value();
    });
    due.get_future().wait();
  }
  EXPECT_EQ(calls, "cancelled due closed");
}

TEST_F(Halting, ACoroutineIsUnwound) {
  struct Patrol : BT::CoroActionNode {
    Patrol(const std::string& name, const BT::NodeConfig& config, Counts* given)
        : CoroActionNode(name, config), counts(given) {}
    static BT::PortsList providedPorts() { return {}; }
    NodeStatus tick() override {
      const std::shared_ptr<Counts> brake(counts, [](Counts* stopped) { ++stopped->halts; });
      while (++counts->starts % 3 != 0) setStatusRunningAndYield();
      return NodeStatus::SUCCESS;
    }
    Counts* counts;
  };
  factory.registerNodeType<Patrol>("Patrol", &counts);
  BT::Tree tree = load("<Patrol/>");
  EXPECT_EQ(tree.tickOnce(), NodeStatus::RUNNING);
  tree.haltTree();
  EXPECT_EQ(counts.halts, 1);
  EXPECT_EQ(tree.tickOnce(), NodeStatus::RUNNING);
  EXPECT_EQ(tree.tickOnce(), NodeStatus::SUCCESS);
}

TEST_F(Halting, AThreadsExceptionReachesTheTick) {
  struct Crash : BT::ThreadedAction {
    using ThreadedAction::ThreadedAction;
    static BT::PortsList providedPorts() { return {}; }
    NodeStatus tick() override { throw std::domain_error("crash"); }
  };
  factory.registerNodeType<Crash>("Crash");
  BT::Tree tree = load("<Parallel><Drive/><Crash/></Parallel>");
  EXPECT_THROW(tree.tickWhileRunning(), BT::NodeExecutionError);
  EXPECT_EQ(counts.halts, 1);
}

}  // namespace
