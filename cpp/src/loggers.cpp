#include <sqlite3.h>

#include <iomanip>
#include <sstream>

#include "behaviortree_cpp/loggers/bt_cout_logger.h"
#include "behaviortree_cpp/loggers/bt_observer.h"
#include "behaviortree_cpp/loggers/bt_sqlite_logger.h"
#include "factory_state.h"

namespace BT {
namespace {

std::string sqlText(const std::string& text) {
  const std::unique_ptr<char, void (*)(void*)> quoted(sqlite3_mprintf("%Q", text.c_str()),
                                                      sqlite3_free);
  return quoted.get();
}

/// Runs all of them, tells of each that fails, and gives whether none has.
bool runSql(const std::filesystem::path& file, const std::vector<std::string>& statements) {
  bool succeeded = true;
  sqlite3* database = nullptr;
  sqlite3_open(std::filesystem::absolute(file).c_str(), &database);
  for (const std::string& statement : statements) {
    if (sqlite3_exec(database, statement.c_str(), nullptr, nullptr, nullptr) != SQLITE_OK) {
      std::cerr << "error: " << file << ": " << sqlite3_errmsg(database) << '\n';
      succeeded = false;
    }
  }
  sqlite3_close(database);
  return succeeded;
}

/// A row belongs to the `n`th time that a node entered a state.
constexpr const char* kExtraTable =
    "Extra (node_uid INTEGER, state INTEGER, n INTEGER, text, PRIMARY KEY (node_uid, state, n));";

std::filesystem::path extraFile(const std::filesystem::path& log) {
  return std::filesystem::absolute(log) += "-extra";
}

/// Moves the extra data that waits beside `log` into its first session. Gives whether none is left.
bool addExtraData(const std::filesystem::path& log) {
  if (!std::filesystem::exists(extraFile(log))) return true;
  const std::string update = "ATTACH " + sqlText(extraFile(log)) +
                             " AS Added; CREATE TABLE IF NOT EXISTS Added." + kExtraTable + R"(
      CREATE TEMP TABLE Given (timestamp INTEGER PRIMARY KEY, text);
      INSERT INTO Given SELECT timestamp, text FROM (SELECT timestamp, node_uid, state,
        row_number() OVER (PARTITION BY node_uid, state ORDER BY timestamp) AS n
        FROM Transitions WHERE session_id = 1) CROSS JOIN Extra USING (node_uid, state, n);
      UPDATE Transitions SET extra_data = (SELECT text FROM Given WHERE timestamp = Transitions.timestamp)
        WHERE timestamp IN (SELECT timestamp FROM Given);)";
  return runSql(log, {update}) && std::filesystem::remove(extraFile(log));
}

/// Moves the log `session` to the end of `log`. Gives whether it has.
bool addSession(const std::filesystem::path& log, const std::filesystem::path& session) {
  const std::string merge =
      "ATTACH " + sqlText(std::filesystem::absolute(session)) + R"( AS Added; BEGIN;
        INSERT INTO Definitions (date, xml_tree) SELECT date, xml_tree FROM Added.Definitions;
        INSERT INTO Nodes SELECT (SELECT max(session_id) FROM Definitions), fullpath, node_uid FROM Added.Nodes;
        INSERT INTO Transitions (timestamp, session_id, node_uid, duration, state, extra_data)
          SELECT timestamp + (SELECT max(0, ifnull(max(timestamp), 0) + 1 - (SELECT min(timestamp) FROM Added.Transitions)) FROM main.Transitions),
          (SELECT max(session_id) FROM Definitions), node_uid, duration, state, extra_data FROM Added.Transitions;
        COMMIT;)";
  return runSql(log, {merge}) && std::filesystem::remove(session);
}

/// Adds to `log` what crashed loggers have left, and gives a free name for the next session.
std::filesystem::path recoverSessions(const std::filesystem::path& log) {
  addExtraData(log);
  // A file that cannot be added stays as it is.
  for (int number = 1;; ++number) {
    std::filesystem::path session = log;
    session.replace_extension(StrCat(".session", number == 1 ? "" : "-" + std::to_string(number),
                                     log.extension().string()));
    if (!std::filesystem::exists(session) || (addExtraData(session) && addSession(log, session)))
      return session;
  }
}

}  // namespace

/// Outlives the logger in a notification that is under way.
struct StatusChangeLogger::Gate {
  std::recursive_mutex mutex;
  bool is_open = true;
};

StatusChangeLogger::StatusChangeLogger() = default;

StatusChangeLogger::StatusChangeLogger(TreeNode* root) { subscribeToTreeChanges(root); }

StatusChangeLogger::~StatusChangeLogger() { unsubscribeFromTreeChanges(); }

void StatusChangeLogger::subscribeToTreeChanges(TreeNode* root) {
  if (!gate_) gate_ = std::make_shared<Gate>();
  const auto hear = [this, gate = gate_, start = TimePoint::clock::now()](
                        TimePoint time, const TreeNode& node, NodeStatus before, NodeStatus now) {
    const std::scoped_lock lock(gate->mutex);
    if (!gate->is_open || !enabled_ || (now == NodeStatus::IDLE && !shows_idle_)) return;
    callback(timestamp_type_ == TimestampType::absolute ? time.time_since_epoch() : time - start,
             node, before, now);
  };
  applyRecursiveVisitor(
      root, [&](TreeNode* node) { subscriptions_.push_back(node->subscribeToStatusChange(hear)); });
}

void StatusChangeLogger::unsubscribeFromTreeChanges() {
  if (const auto gate = std::exchange(gate_, nullptr)) {
    const std::scoped_lock lock(gate->mutex);
    gate->is_open = false;
  }
  subscriptions_.clear();
}

void StdCoutLogger::callback(Duration timestamp, const TreeNode& node, NodeStatus before,
                             NodeStatus now) {
  std::ostringstream line;
  line << '[' << std::fixed << std::setprecision(3)
       << std::chrono::duration<double>(timestamp).count() << "]: " << std::left << std::setw(25)
       << node.name() << ' ' << toStr(before, true) << " -> " << toStr(now, true) << '\n';
  std::cout << line.str() << std::flush;
}

TreeObserver::TreeObserver(const Tree& tree) {
  tree.applyVisitor([this](const TreeNode* node) {
    by_uid_[node->UID()] = {};
    uids_.emplace(node->fullPath(), node->UID());
    paths_.emplace(node->UID(), node->fullPath());
  });
  subscribeToTreeChanges(tree.rootNode());
}

void TreeObserver::resetStatistics() {
  for (auto& node : by_uid_) node.second = {};
}

const TreeObserver::NodeStatistics& TreeObserver::getStatistics(const std::string& path) const {
  if (!uids_.count(path)) throw RuntimeError("no node has the path [", path, "]");
  return getStatistics(uids_.at(path));
}

const TreeObserver::NodeStatistics& TreeObserver::getStatistics(uint16_t uid) const {
  if (!by_uid_.count(uid)) throw RuntimeError("no node has the UID ", std::to_string(uid));
  return by_uid_.at(uid);
}

void TreeObserver::callback(Duration timestamp, const TreeNode& node, NodeStatus, NodeStatus now) {
  NodeStatistics& counts = by_uid_[node.UID()];
  counts.current_status = now;
  counts.last_timestamp = timestamp;
  counts.transitions_count += now != NodeStatus::IDLE;
  counts.success_count += now == NodeStatus::SUCCESS;
  counts.failure_count += now == NodeStatus::FAILURE;
  counts.skip_count += now == NodeStatus::SKIPPED;
  if (isStatusCompleted(now)) counts.last_result = now;
}

void detail::Monitor::attachLog(const Tree& tree, const std::filesystem::path& file,
                                StringView extension) {
  if (file.extension() != extension)
    throw RuntimeError("the name of the log [", file.string(), "] must end in ", extension);
  runner_ = Trees::runner(tree);
  number_ = checked(Trees::runner(tree)->withTree(
      [&](tickwood_tree* engine) { return tickwood_tree_log(engine, file.c_str()); }));
}

void detail::Monitor::attachGroot2(const Tree& tree, unsigned port) {
  const char* const host = std::getenv("TICKWOOD_GROOT2_BIND");
  const std::string address = StrCat(host ? host : "127.0.0.1", ":", std::to_string(port));
  runner_ = Trees::runner(tree);
  number_ = checked(Trees::runner(tree)->withTree(
      [&](tickwood_tree* engine) { return tickwood_tree_serve_groot2(engine, address.c_str()); }));
}

void detail::Monitor::detach() noexcept {
  unsubscribeFromTreeChanges();
  const auto runner = std::exchange(runner_, {}).lock();
  if (!runner || number_ == 0) return;
  try {
    checked(runner->withTree(
        [&](tickwood_tree* engine) { return tickwood_tree_detach(engine, number_); }));
  } catch (const std::exception& error) {
    std::cerr << "warning: a monitor stays until its tree is destroyed: " << error.what() << '\n';
  }
}

SqliteLogger::SqliteLogger(const Tree& tree, const std::filesystem::path& file, bool append)
    : file_(file), session_file_(file) {
  if (append && std::filesystem::exists(file)) session_file_ = recoverSessions(file);
  attachLog(tree, session_file_, file.extension() == ".btdb" ? ".btdb" : ".db3");
  std::filesystem::remove(extraFile(session_file_));
  subscribeToTreeChanges(tree.rootNode());
}

SqliteLogger::~SqliteLogger() {
  detach();
  try {
    finish();
  } catch (const std::exception& error) {
    std::cerr << "error: " << file_ << ": " << error.what() << '\n';
  }
}

void SqliteLogger::finish() {
  extra_file_.reset();
  if (addExtraData(session_file_) && session_file_ != file_) addSession(file_, session_file_);
  if (!statements_.empty()) runSql(file_, statements_);
}

void SqliteLogger::setAdditionalCallback(ExtraCallback callback) {
  const std::scoped_lock lock(mutex_);
  extra_ = std::move(callback);
}

void SqliteLogger::execSqlStatement(std::string statement) {
  const std::scoped_lock lock(mutex_);
  statements_.push_back(std::move(statement));
}

void SqliteLogger::callback(Duration timestamp, const TreeNode& node, NodeStatus before,
                            NodeStatus now) {
  const std::scoped_lock lock(mutex_);
  const uint64_t count = ++counts_[{node.UID(), now}];
  const std::string extra = extra_ ? extra_(timestamp, node, before, now) : "";
  if (extra.empty()) return;
  std::string sql = StrCat("INSERT INTO Extra VALUES (", std::to_string(node.UID()), ", ",
                           std::to_string(static_cast<int>(now)), ", ", std::to_string(count), ", ",
                           sqlText(extra), ");");
  if (!extra_file_) {
    sqlite3* database = nullptr;
    sqlite3_open(extraFile(session_file_).c_str(), &database);
    extra_file_.reset(database, sqlite3_close);
    // A row outlives the process, and the tick never waits for the disk.
    sql = StrCat("PRAGMA synchronous = OFF; PRAGMA journal_mode = WAL; CREATE TABLE ", kExtraTable,
                 sql);
  }
  if (sqlite3_exec(extra_file_.get(), sql.c_str(), nullptr, nullptr, nullptr) != SQLITE_OK &&
      !std::exchange(has_lost_extra_, true))
    std::cerr << "error: " << extraFile(session_file_) << ": " << sqlite3_errmsg(extra_file_.get())
              << '\n';
}

}  // namespace BT
