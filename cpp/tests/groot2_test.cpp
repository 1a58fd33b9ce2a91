#include <arpa/inet.h>
#include <behaviortree_cpp/loggers/groot2_publisher.h>
#include <unistd.h>

#include <future>

#include "support.h"

namespace {

using Groot2 = Fixture;

/// Just enough of ZeroMQ to ask a publisher.
class Groot2Client {
 public:
  explicit Groot2Client(uint16_t port) {
    using namespace std::string_literals;
    sockaddr_in address{AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}, {}};
    EXPECT_EQ(connect(socket_, reinterpret_cast<sockaddr*>(&address), sizeof address), 0);
    std::string greeting = "\xff\0\0\0\0\0\0\0\1\x7f\3\0NULL"s;
    greeting.resize(64);
    write(greeting + frame(4, "\5READY\13Socket-Type\0\0\0\3REQ"s));
    read(64);
    readFrame();
  }
  ~Groot2Client() { close(socket_); }

  void ask(char type, const std::string& argument = "") {
    const std::string header = {2, type, 0, 0, 0, 0};
    write(frame(1, "") + frame(1, header) + frame(0, argument));
    while (readFrame()) {
    }
  }

 private:
  static std::string frame(char flags, const std::string& body) {
    return std::string{flags, static_cast<char>(body.size())} + body;
  }
  void write(const std::string& bytes) const {
    EXPECT_GT(send(socket_, bytes.data(), bytes.size(), MSG_NOSIGNAL), 0);
  }
  std::string read(size_t count) const {
    std::string bytes(count, 0);
    if (count > 0) recv(socket_, bytes.data(), count, MSG_WAITALL);
    return bytes;
  }
  /// Gives whether more follow.
  bool readFrame() const {
    const std::string head = read(2);
    read(static_cast<uint8_t>(head[1]));
    return head[0] & 1;
  }

  int socket_ = socket(AF_INET, SOCK_STREAM, 0);
};

TEST_F(Groot2, AHaltFromAnotherThreadEndsABreakpoint) {
  std::promise<void> reached;
  const auto announced = reached.get_future();
  factory.registerSimpleAction("Announce", [&](BT::TreeNode&) {
    if (announced.wait_for(0s) != std::future_status::ready) reached.set_value();
    return NodeStatus::SUCCESS;
  });
  BT::Tree tree = load("<Parallel><Drive/><Announce/><AlwaysSuccess/></Parallel>");
  std::optional<BT::Groot2Publisher> publisher;
  uint16_t port = 19'000;
  while (!publisher && port < 20'000) {
    try {
      publisher.emplace(tree, port += 2);
    } catch (const BT::RuntimeError&) {
      // The port is taken.
    }
  }
  Groot2Client client(port);
  client.ask('I', R"({"enabled": true, "uid": 4, "mode": 0, "once": false, "position": 0,
                      "desired_status": "SKIPPED"})");

  auto run = std::async(std::launch::async, [&] { return tree.tickWhileRunning(); });
  announced.wait();
  auto halt = std::async(std::launch::async, [&] { tree.haltTree(); });
  // Requests keep the breakpoint from lapsing.
  for (int turn = 0; turn < 300 && halt.wait_for(100ms) != std::future_status::ready; ++turn)
    client.ask('S');
  EXPECT_EQ(halt.wait_for(0s), std::future_status::ready);
  halt.get();
  EXPECT_EQ(run.get(), NodeStatus::IDLE);
  EXPECT_EQ(counts.halts, 1);
}

}  // namespace
