#include "values.h"

#include <atomic>
#include <optional>

#include "behaviortree_cpp/json_export.h"

namespace BT::detail {
namespace {

/// An Any that the engine keeps. `head` comes first, so that each points to the other.
struct Kept {
  tickwood_object head;
  mutable std::atomic<size_t> references;
  const Any* any;

  static const Kept& of(const void* object) { return *static_cast<const Kept*>(object); }

  static void retain(const tickwood_object* object) { ++of(object).references; }

  static void release(const tickwood_object* object) {
    if (--of(object).references > 0) return;
    delete of(object).any;
    delete &of(object);
  }

  static const char* toJson(const tickwood_object* object) {
    thread_local std::string text;
    try {
      nlohmann::json json;
      if (!JsonExporter::get().toJson(*of(object).any, json)) return nullptr;
      text = json.dump();
      return text.c_str();
    } catch (...) {
      return nullptr;
    }
  }
};

/// Never destroyed, like the engine's types that point into it.
struct TypeTable {
  static TypeTable& get() {
    static auto* const table = new TypeTable;
    return *table;
  }

  std::mutex mutex;
  std::unordered_map<std::type_index, KnownType> types;
};

const char* parseForEngine(void* user, const char* text, tickwood_value* value) noexcept {
  thread_local std::string refusal;
  thread_local Any parsed;
  thread_local std::optional<Values::Lent> lent;
  try {
    std::unique_lock lock(TypeTable::get().mutex);
    const StringConverter converter = static_cast<KnownType*>(user)->converter;
    lock.unlock();
    if (!converter) return "the type has no convertFromString";
    parsed = converter(text);
    *value = lent.emplace(parsed).value;
    return nullptr;
  } catch (...) {
    refusal = currentMessage();
    return refusal.c_str();
  }
}

bool isEnginesOwn(std::type_index type) {
#define TICKWOOD_IS(Type) type == typeid(Type) ||
  return TICKWOOD_PARSED_TYPES(TICKWOOD_IS)
  type == typeid(std::string);
#undef TICKWOOD_IS
}

const KnownType* findOrAdd(const TypeInfo& info, bool replace_converter) {
  if (!info.isStronglyTyped()) return nullptr;
  TypeTable& table = TypeTable::get();
  const std::scoped_lock lock(table.mutex);
  KnownType& known = table.types[info.type()];
  if (!known.handle) {
    known.info = info;
    const tickwood_parser parser = isEnginesOwn(info.type()) ? nullptr : parseForEngine;
    known.handle =
        checked(tickwood_type_new(info.typeName().c_str(), parser, info.isWhole(), &known));
  }
  if (info.converter() && (replace_converter || !known.converter))
    known.converter = info.converter();
  return &known;
}

}  // namespace

std::string currentMessage() {
  try {
    throw;
  } catch (const std::exception& error) {
    return error.what();
  } catch (...) {
    return "an exception that is no std::exception";
  }
}

uint64_t steadyNanoseconds() {
  return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
}

const KnownType* knownType(const TypeInfo& info) { return findOrAdd(info, false); }

const KnownType* portType(const TypeInfo& info) { return findOrAdd(info, true); }

const KnownType* objectType(std::type_index type) { return findOrAdd({type, {}}, false); }

Values::Lent::Lent(const Any& any) {
  value.integer = any.bits_;
  value.real = any.real_;
  switch (any.kind_) {
    case Any::Kind::Empty:
      break;
    case Any::Kind::Signed:
      value.type = any.isType<bool>() ? TICKWOOD_BOOL : TICKWOOD_INT;
      break;
    case Any::Kind::Unsigned:
      value.type = TICKWOOD_UINT;
      break;
    case Any::Kind::Real:
      value.type = TICKWOOD_REAL;
      break;
    case Any::Kind::Text:
      value = {TICKWOOD_BYTES, static_cast<int64_t>(any.text_.size()), 0, any.text_.data()};
      break;
    case Any::Kind::Object:
      const auto* kept = new Kept{{Kept::retain, Kept::release, Kept::toJson}, {1}, new Any(any)};
      value = {TICKWOOD_OBJECT, 0, 0, reinterpret_cast<const char*>(kept)};
  }
}

Values::Lent::~Lent() {
  if (value.type == TICKWOOD_OBJECT) Kept::release(&Kept::of(value.text).head);
}

void Values::read(const tickwood_value& value, const KnownType* as, Any& any) {
  const auto number = [&](Any::Kind kind, const std::type_info& type) {
    any.kind_ = kind;
    any.type_ = as && as->info.type() != typeid(std::string) ? as->info.type() : type;
    any.bits_ = value.integer;
    any.real_ = value.real;
  };
  switch (value.type) {
    case TICKWOOD_BOOL:
      return number(Any::Kind::Signed, typeid(bool));
    case TICKWOOD_INT:
      return number(Any::Kind::Signed, typeid(int64_t));
    case TICKWOOD_UINT:
      return number(Any::Kind::Unsigned, typeid(uint64_t));
    case TICKWOOD_REAL:
      return number(Any::Kind::Real, typeid(double));
    case TICKWOOD_BYTES:
      any = Any(StringView(value.text, value.integer));
      return;
    case TICKWOOD_TEXT:
      any = Any(value.text);
      return;
    case TICKWOOD_JSON:
      any = Any(StrCat("json:", value.text));
      return;
    case TICKWOOD_OBJECT:
      // A plugin in another language may have made it.
      if (reinterpret_cast<const tickwood_object*>(value.text)->retain == Kept::retain) {
        any = *Kept::of(value.text).any;
      }
      return;
    default:
      return;
  }
}

bool Values::areSame(const Any& a, const Any& b) {
  const bool same_real = a.real_ == b.real_ || (std::isnan(a.real_) && std::isnan(b.real_));
  return a.kind_ == b.kind_ && a.bits_ == b.bits_ && same_real && a.text_ == b.text_ &&
         a.box_ == b.box_;
}

void readEntry(void* reading, const tickwood_entry* entry) noexcept {
  auto& target = *static_cast<Reading*>(reading);
  target.exists = true;
  target.stamp = {entry->sequence, std::chrono::nanoseconds(entry->stamp_ns)};
  if (target.wants_type)
    target.type = static_cast<const KnownType*>(tickwood_type_user(entry->type));
  Values::read(entry->value, target.type, target.value);
}

}  // namespace BT::detail
