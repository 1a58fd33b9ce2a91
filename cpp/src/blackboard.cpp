#include <map>

#include "behaviortree_cpp/bt_factory.h"
#include "values.h"

namespace BT {

using detail::checked;

/// What all scopes of one blackboard share on this side.
struct Blackboard::Family {
  std::mutex mutex;
  std::map<uint32_t, std::mutex> entry_locks;
};

/// Holds a copy of an entry, which shares its object until that is changed.
class Blackboard::EntryLock final : public detail::Lockable {
 public:
  EntryLock(const Blackboard& board, const std::string& key)
      : board_(board), key_(key), family_(board.family_) {
    const uint32_t number = board.resolve(key);
    const std::scoped_lock lock(family_->mutex);
    mutex_ = &family_->entry_locks[number];
  }

  void lock() override {
    std::unique_lock lock(*mutex_);
    seen_ = {true};
    board_.load({key_.c_str()}, seen_);
    value = seen_.value;
    lock.release();
  }

  void unlock() noexcept override {
    const std::unique_lock lock(*mutex_, std::adopt_lock);
    if (detail::Values::areSame(value, seen_.value)) return;
    detail::Values::seal(value);
    try {
      board_.store({key_.c_str()}, value, nullptr, &seen_.stamp.seq);
    } catch (const std::exception& error) {
      std::cerr << "error: a locked entry cannot be written: " << error.what() << '\n';
    }
  }

  Any value;

 private:
  const Blackboard& board_;
  std::string key_;
  std::shared_ptr<Family> family_;
  std::mutex* mutex_;
  detail::Reading seen_;
};

Blackboard::Blackboard(tickwood_board* board, Ptr parent)
    : board_(board),
      parent_(std::move(parent)),
      family_(parent_ ? parent_->family_ : std::make_shared<Family>()) {}

Blackboard::~Blackboard() { tickwood_board_free(board_); }

Blackboard::Ptr Blackboard::create(Ptr parent) {
  tickwood_board* const handle = checked(tickwood_board_new(parent ? parent->board() : nullptr));
  return detail::Boards::adopt(handle, std::move(parent));
}

tickwood_board* Blackboard::board() const {
  if (!board_)
    throw LogicError(
        "in the tickwood command, a plugin's blackboard only gets, sets and locks entries");
  return board_;
}

void Blackboard::load(detail::Key key, detail::Reading& reading) const {
  checked(tickwood_board_read(board_, {key.name, key.number}, detail::readEntry, &reading));
}

void Blackboard::store(detail::Key key, const Any& value, const detail::KnownType* type,
                       const uint64_t* if_sequence) const {
  if (value.empty()) {
    if (key.name) checked(tickwood_board_declare(board_, key.name, nullptr));
    return;
  }
  const bool is_object = detail::Values::isObject(value);
  const detail::KnownType* const own = type || !is_object ? type : detail::objectType(value.type());
  const detail::Values::Lent lent(value);
  // A port's write has the time of its tick, which saves a look at the clock.
  const uint64_t stamp = key.name ? detail::steadyNanoseconds() : 0;
  const tickwood_write write{lent.value, own ? own->handle : nullptr, type != nullptr, stamp,
                             if_sequence};
  if (tickwood_board_write(board_, {key.name, key.number}, &write)) return;

  const std::string refusal = tickwood_error();
  if (const auto casts = is_object ? polymorphicCastRegistry() : nullptr) {
    detail::Reading entry{true};
    load(key, entry);
    if (entry.type && entry.type != own &&
        casts->canUpcast(value.type(), entry.type->info.type())) {
      return store(key, casts->convert(value, entry.type->info.type()), entry.type, if_sequence);
    }
  }
  throw LogicError(refusal);
}

uint32_t Blackboard::resolve(const std::string& key) const {
  uint32_t number = 0;
  checked(tickwood_board_resolve(board_, key.c_str(), &number));
  return number;
}

std::string Blackboard::absence(const std::string& key, const detail::Reading& reading) {
  return StrCat("the entry [", key, reading.exists ? "] has no value yet" : "] does not exist");
}

void Blackboard::unset(const std::string& key) {
  checked(tickwood_board_unset(board(), key.c_str()));
}

void Blackboard::clear() {
  for (const StringView key : getKeys()) unset(std::string(key));
}

void Blackboard::createEntry(const std::string& key, const TypeInfo& info) {
  if (key.find('@', 1) != std::string::npos)
    throw LogicError("only the first character of a key may be `@`");
  const detail::KnownType* const type = detail::knownType(info);
  checked(tickwood_board_declare(board(), key.c_str(), type ? type->handle : nullptr));
  const TypeInfo* const now = entryInfo(key);
  if (type && now && now->isStronglyTyped() && now->type() != info.type()) {
    throw LogicError("the entry [", key, "] has the type [", now->typeName(), "], not [",
                     info.typeName(), "]");
  }
}

const TypeInfo* Blackboard::entryInfo(const std::string& key) {
  static const TypeInfo any_type;
  const auto reading = read<Any>(key);
  if (!reading.exists) return nullptr;
  return reading.type ? &reading.type->info : &any_type;
}

std::shared_ptr<Blackboard::Entry> Blackboard::getEntry(const std::string& key) const {
  auto reading = read<Any>(key);
  if (!reading.exists) return nullptr;
  const TypeInfo info = reading.type ? reading.type->info : TypeInfo();
  return std::shared_ptr<Entry>(new Entry{std::move(reading.value), info, info.converter(),
                                          reading.stamp.seq, reading.stamp.time});
}

AnyPtrLocked Blackboard::getAnyLocked(const std::string& key) const {
  if (!read<void>(key).exists) return {};
  auto lock = std::make_unique<EntryLock>(*this, key);
  Any* const value = &lock->value;
  return {value, std::move(lock)};
}

std::vector<StringView> Blackboard::getKeys() const {
  const auto keys = nlohmann::json::parse(checked(tickwood_board_keys(board())));
  const std::scoped_lock lock(family_->mutex);
  std::vector<StringView> views;
  for (const auto& key : keys)
    views.emplace_back(*listed_keys_.insert(key.get<std::string>()).first);
  return views;
}

void Blackboard::debugMessage() const {
  for (const StringView key : getKeys()) {
    if (const auto entry = getEntry(std::string(key)))
      std::cout << key << " (" << entry->info.typeName() << ")\n";
  }
  std::unique_lock lock(family_->mutex);
  const KeyValueVector remapped = remapped_by_hand_;
  lock.unlock();
  for (const auto& [key, outer] : remapped) {
    const auto entry = getEntry(key);
    std::cout << key << " (" << (entry ? entry->info.typeName() : "absent") << ") is the parent's "
              << outer << '\n';
  }
}

void Blackboard::cloneInto(Blackboard& destination) const {
  const auto keys = getKeys();
  const std::set<StringView> kept(keys.begin(), keys.end());
  for (const StringView key : destination.getKeys()) {
    if (!kept.count(key)) destination.unset(std::string(key));
  }
  for (const StringView view : keys) {
    const std::string key(view);
    const auto source = read<Any>(key);
    const auto target = destination.read<Any>(key);
    if (target.type != source.type || (source.value.empty() && !target.value.empty()))
      destination.unset(key);
    checked(tickwood_board_declare(destination.board(), key.c_str(),
                                   source.type ? source.type->handle : nullptr));
    destination.store({key.c_str()}, source.value, nullptr, nullptr);
  }
}

void Blackboard::enableAutoRemapping(bool enabled) {
  checked(tickwood_board_autoremap(board(), enabled && parent_ ? parent_->board() : nullptr));
}

void Blackboard::addSubtreeRemapping(StringView internal, StringView external) {
  if (!parent_) return;
  {
    const std::scoped_lock lock(family_->mutex);
    remapped_by_hand_.emplace_back(internal, external);
  }
  checked(tickwood_board_remap(board(), std::string(internal).c_str(), parent_->board(),
                               std::string(external).c_str()));
}

void Blackboard::setPolymorphicCastRegistry(std::shared_ptr<PolymorphicCastRegistry> registry) {
  std::atomic_store(&casts_, std::move(registry));
}

std::shared_ptr<const PolymorphicCastRegistry> Blackboard::polymorphicCastRegistry() const {
  if (auto own = std::atomic_load(&casts_)) return own;
  return parent_ ? parent_->polymorphicCastRegistry() : nullptr;
}

void BlackboardClone(const Blackboard& source, Blackboard& destination) {
  source.cloneInto(destination);
}

std::vector<Blackboard::Ptr> BlackboardBackup(const Tree& tree) {
  std::vector<Blackboard::Ptr> backup;
  for (const auto& subtree : tree.subtrees)
    subtree->blackboard->cloneInto(*backup.emplace_back(Blackboard::create()));
  return backup;
}

void BlackboardRestore(const std::vector<Blackboard::Ptr>& backup, Tree& tree) {
  if (backup.size() != tree.subtrees.size()) throw RuntimeError("the backup is of another tree");
  for (size_t i = 0; i < backup.size(); ++i) backup[i]->cloneInto(*tree.subtrees[i]->blackboard);
}

}  // namespace BT
