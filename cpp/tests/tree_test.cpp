#include <behaviortree_cpp/loggers/bt_observer.h>
#include <behaviortree_cpp/loggers/bt_sqlite_logger.h>
#include <behaviortree_cpp/xml_parsing.h>
#include <sqlite3.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <fstream>

#include "support.h"

namespace {

using Trees = Fixture;

TEST_F(Trees, AReasonIsRecordedOnlyWithItsFailure) {
  int ticks = 0;
  factory.registerSimpleAction("Grip", [&](BT::TreeNode& node) {
    if (++ticks != 2) tickwood::explain(node, "reason " + std::to_string(ticks));
    return ticks == 1 ? NodeStatus::SUCCESS : NodeStatus::FAILURE;
  });
  const std::string file = testing::TempDir() + std::to_string(getpid()) + "reasons.jsonl";
  tickwood::recordNextTree(factory, file);
  {
    BT::Tree tree = load("<Grip/>");
    while (ticks < 3) tree.tickOnce();
  }
  std::string recorded;
  std::getline(std::ifstream(file), recorded, '\0');
  EXPECT_EQ(recorded.find("reason 1"), std::string::npos);
  EXPECT_NE(recorded.find("reason 3"), std::string::npos);
}

std::filesystem::path scratchFile(const std::string& name) {
  return testing::TempDir() + std::to_string(getpid()) + name;
}

constexpr const char* kExtraData =
    "SELECT session_id || extra_data FROM Transitions WHERE extra_data != ''";

/// The first column of all rows.
std::string query(const std::filesystem::path& file, const char* sql) {
  sqlite3* database = nullptr;
  sqlite3_open(file.c_str(), &database);
  std::string rows;
  const auto add = [](void* text, int, char** row, char**) {
    static_cast<std::string*>(text)->append(row[0]);
    return 0;
  };
  sqlite3_exec(database, sql, add, &rows, nullptr);
  sqlite3_close(database);
  return rows;
}

TEST_F(Trees, AnHourPassesAtOnceOnTheVirtualClock) {
  BT::Tree tree = load(R"(<Timeout msec="3600000"><Drive/></Timeout>)");
  tickwood::useVirtualClock(tree);
  const auto start = tickwood::now(tree);
  EXPECT_EQ(tree.tickWhileRunning(7min), NodeStatus::FAILURE);
  EXPECT_EQ(tickwood::now(tree) - start, 1h);
  EXPECT_EQ(counts.halts, 1);
}

TEST_F(Trees, TheRootKeepsItsResultAfterExecuteTick) {
  BT::Tree tree = load("<Sequence><AlwaysSuccess/></Sequence>");
  tree.rootNode()->executeTick();
  EXPECT_EQ(tree.rootNode()->status(), NodeStatus::SUCCESS);
  tree.tickOnce();
  EXPECT_EQ(tree.rootNode()->status(), NodeStatus::IDLE);
}

TEST_F(Trees, SubscribersHearEveryChangeInOrderAndMayReadEntries) {
  BT::Tree tree =
      load(R"(<Sequence name="all"><Script name="set" code="x := 1"/><Drive/></Sequence>)");
  std::string heard;
  std::vector<BT::TreeNode::StatusChangeSubscriber> subscriptions;
  tree.applyVisitor([&](BT::TreeNode* node) {
    subscriptions.push_back(
        node->subscribeToStatusChange([&](auto, const BT::TreeNode& changed, auto, NodeStatus now) {
          heard += changed.name() + ":" + BT::toStr(now) + " ";
          EXPECT_EQ(board->get<int>("x"), 1);
        }));
  });
  const BT::TreeObserver observer(tree);
  tree.tickOnce();
  tree.haltTree();
  EXPECT_EQ(heard, "all:RUNNING set:SUCCESS Drive:RUNNING set:IDLE Drive:IDLE all:IDLE ");
  EXPECT_EQ(observer.getStatistics("set").success_count, 1U);
}

TEST_F(Trees, RulesAndCallbacksStandInForNodes) {
  BT::TestNodeConfig slow;
  slow.async_delay = 1h;
  slow.post_script = "arrived := true";
  factory.addSubstitutionRule("Drive", slow);
  factory.addSubstitutionRule("Throw::*", "AlwaysSuccess");
  BT::Tree tree = load("<Sequence><Drive/><Throw/><AlwaysFailure/></Sequence>");
  tree.subtrees[0]->nodes.back()->setPreTickFunction(
      [](BT::TreeNode&) { return NodeStatus::SUCCESS; });
  tickwood::useVirtualClock(tree);
  EXPECT_EQ(tree.tickWhileRunning(2h), NodeStatus::SUCCESS);
  EXPECT_TRUE(board->get<bool>("arrived"));
  EXPECT_EQ(counts.starts, 0);
}

TEST_F(Trees, NodesAndLoggersMayOutliveTheirTree) {
  BT::Tree tree = load("<Sequence><Drive/></Sequence>");
  const BT::TreeObserver observer(tree);
  const auto nodes = tree.subtrees[0]->nodes;
  tree.tickOnce();
  tree = {};
  EXPECT_EQ(counts.halts, 1);
  EXPECT_EQ(nodes[1]->executeTick(), NodeStatus::RUNNING);
}

TEST_F(Trees, ADatabaseGetsSessionsAndExtraData) {
  const auto file = scratchFile("log.db3");
  for (const char* note : {"first", "it's second"}) {
    BT::Tree tree = load(R"(<Sequence><AlwaysSuccess name="step"/></Sequence>)");
    BT::SqliteLogger logger(tree, file, true);
    logger.setAdditionalCallback([&](auto, const BT::TreeNode& node, auto, NodeStatus now) {
      return node.name() == "step" && now == NodeStatus::SUCCESS ? note : "";
    });
    tree.tickOnce();
  }
  EXPECT_EQ(query(file, kExtraData), "1first2it's second");
  std::filesystem::remove(file);
}

TEST_F(Trees, ADatabaseKeepsTheSessionsThatCrashed) {
  const auto file = scratchFile("crash.db3");
  const auto session = scratchFile("crash.session.db3");
  const auto log = [&](const char* note, const std::function<void()>& meanwhile) {
    BT::Tree tree = load("<Drive/>");
    BT::SqliteLogger logger(tree, file, true);
    logger.setAdditionalCallback([&](auto&&...) { return note; });
    tree.tickOnce();
    meanwhile();
  };
  for (const auto& written : {file, session, session}) {
    const pid_t child = fork();
    ASSERT_GE(child, 0);
    if (child == 0) {
      log("crashed", [] {
        raise(SIGSTOP);
        std::this_thread::sleep_for(1min);
        _exit(1);
      });
    }
    waitpid(child, nullptr, WUNTRACED);
    kill(child, SIGCONT);
    for (int turn = 0; turn < 3000 && query(written, "SELECT state FROM Transitions") != "1";
         ++turn)
      std::this_thread::sleep_for(10ms);
    kill(child, SIGKILL);
    waitpid(child, nullptr, 0);
  }
  log("whole", [] {});
  EXPECT_EQ(query(file, kExtraData), "1crashed2crashed3crashed4whole");
  EXPECT_FALSE(std::filesystem::exists(session));
  std::filesystem::remove(file);
}

TEST_F(Trees, TheViewerBindsLoopback) {
  BT::Tree tree = load("<Drive/>");
  const std::string url = tickwood::serveViewer(tree);
  EXPECT_TRUE(BT::StartWith(url, "http://127.0.0.1:"));
  EXPECT_THROW(tickwood::serveViewer(tree, std::stoi(url.substr(url.rfind(':') + 1))),
               BT::RuntimeError);
}

TEST_F(Trees, ModelsListTheUsersNodes) {
  const std::string models = BT::writeTreeNodesModelXML(factory);
  EXPECT_NE(models.find(R"(<Control ID="Race")"), std::string::npos);
  EXPECT_EQ(models.find("Sequence"), std::string::npos);
}

}  // namespace
