#include <behaviortree_cpp/json_export.h>

#include "support.h"

struct Spot {
  double x = 0;
};

BT_JSON_CONVERTER(Spot, spot) { add_field("x", &spot.x); }

namespace {

using Entries = Fixture;

TEST_F(Entries, NumbersConvertWhereNothingIsLost) {
  board->set("count", 3);
  EXPECT_EQ(board->get<double>("count"), 3.0);
  EXPECT_TRUE(board->get<BT::Any>("count").isType<int>());
  EXPECT_THROW(board->set("count", 2.5), BT::LogicError);
  board->set("count", "-4");
  EXPECT_THROW(board->get<unsigned>("count"), std::runtime_error);
  board->set("large", UINT64_MAX);
  EXPECT_EQ(board->get<uint64_t>("large"), UINT64_MAX);
  EXPECT_THROW(board->get<double>("large"), std::runtime_error);
  EXPECT_THROW(board->get<int>("absent"), BT::RuntimeError);
}

TEST_F(Entries, ATextKeepsEveryByte) {
  const std::string bytes("a\0\xff", 3);
  board->set("bytes", bytes);
  EXPECT_EQ(board->get<std::string>("bytes"), bytes);
}

TEST_F(Entries, AnObjectIsFreedWithItsLastEntryAndMayUseTheBlackboardThen) {
  board->set("node", std::shared_ptr<Spot>(new Spot, [raw = board.get()](Spot* spot) {
               raw->set("freed", true);
               delete spot;
             }));
  load(R"(<SetBlackboard value="{node}" output_key="copy"/>)").tickOnce();
  EXPECT_EQ(board->get<std::shared_ptr<Spot>>("copy"), board->get<std::shared_ptr<Spot>>("node"));
  board->unset("node");
  EXPECT_FALSE(board->getEntry("freed"));
  board->set("copy", std::shared_ptr<Spot>());
  EXPECT_TRUE(board->get<bool>("freed"));
}

TEST_F(Entries, AChangeUnderALockReachesNoCopy) {
  board->set("spot", Spot{1});
  load(R"(<SetBlackboard value="{spot}" output_key="copy"/>)").tickOnce();
  board->getAnyLocked("spot")->castPtr<Spot>()->x = 2;
  EXPECT_EQ(board->get<Spot>("spot").x, 2);
  EXPECT_EQ(board->get<Spot>("copy").x, 1);
}

TEST_F(Entries, LocksKeepThreadsApart) {
  board->set("count", 0);
  const auto count = [this] {
    for (int step = 0; step < 500; ++step) {
      auto entry = board->getAnyLocked("count");
      entry.assign(entry->cast<int>() + 1);
    }
  };
  std::thread other(count);
  count();
  other.join();
  EXPECT_EQ(board->get<int>("count"), 1000);
}

TEST_F(Entries, AChildSeesWhatIsRemappedOrGlobal) {
  const auto child = BT::Blackboard::create(board);
  board->set("speed", 2);
  EXPECT_FALSE(child->getEntry("speed"));
  EXPECT_EQ(child->get<int>("@speed"), 2);
  child->addSubtreeRemapping("pace", "speed");
  child->set("pace", 3);
  child->enableAutoRemapping(true);
  EXPECT_EQ(child->get<int>("speed"), 3);
}

TEST_F(Entries, JsonAndBackupsBringValuesBack) {
  BT::RegisterJsonDefinition<Spot>();
  BT::Tree tree = load("<AlwaysSuccess/>");
  board->set("spot", BT::convertFromString<Spot>(R"(json:{"x": 5})"));
  const auto json = BT::ExportTreeToJSON(tree);
  const auto backup = BT::BlackboardBackup(tree);
  board->set("spot", Spot{6});
  BT::ImportTreeFromJSON(json, tree);
  EXPECT_EQ(board->get<Spot>("spot").x, 5);
  board->set("later", 1);
  BT::BlackboardRestore(backup, tree);
  EXPECT_EQ(board->getKeys(), std::vector<BT::StringView>{"spot"});
}

}  // namespace
