#pragma once

#include <mutex>

#include "behaviortree_cpp/basic_types.h"
#include "behaviortree_cpp/contrib/json.hpp"

namespace BT {

/// Knows the JSON forms of your types, for `json:` attributes, exports and monitors.
class JsonExporter {
 public:
  using Entry = std::pair<Any, TypeInfo>;
  using ExpectedEntry = Expected<Entry>;

  static JsonExporter& get();

  /// False if the type has no converter.
  bool toJson(const Any& value, nlohmann::json& destination) const;
  /// An object names its type in the member `__type`.
  ExpectedEntry fromJson(const nlohmann::json& source) const;
  ExpectedEntry fromJson(const nlohmann::json& source, std::type_index type) const;

  template <typename T>
  Expected<T> fromJson(const nlohmann::json& source) const {
    auto entry = fromJson(source, typeid(T));
    if (!entry) return nonstd::make_unexpected(entry.error());
    return entry->first.template tryCast<T>();
  }

  /// Uses the type's `to_json` and `from_json`, for itself and for vectors of it.
  template <typename T>
  void addConverter() {
    const nlohmann::json sample = T{};
    const std::string name =
        sample.contains("__type") ? sample["__type"].get<std::string>() : demangle(typeid(T));
    addWriters<T>([](const T& value, nlohmann::json& json) { json = value; });
    addReaders<T>(name, [](const nlohmann::json& json, T& value) { json.get_to(value); });
  }

  template <typename T>
  void addConverter(std::function<void(const T&, nlohmann::json&)> to_json, bool add_type = true) {
    addWriters<T>([to_json, add_type](const T& value, nlohmann::json& json) {
      to_json(value, json);
      if (add_type) json["__type"] = demangle(typeid(T));
    });
  }

  template <typename T>
  void addConverter(std::function<void(const nlohmann::json&, T&)> from_json) {
    addReaders<T>(demangle(typeid(T)), from_json);
  }

 private:
  using Writer = std::function<void(const Any&, nlohmann::json&)>;
  using Reader = std::function<Entry(const nlohmann::json&)>;

  JsonExporter();
  void addWriter(std::type_index type, Writer writer);
  void addReader(std::type_index type, const std::string& name, Reader reader);

  template <typename T, typename Write>
  void addWriters(Write write) {
    addWriter(typeid(T),
              [write](const Any& any, nlohmann::json& json) { write(any.cast<T>(), json); });
    addWriter(typeid(std::vector<T>), [write](const Any& any, nlohmann::json& json) {
      json = nlohmann::json::array();
      for (const T& item : any.cast<std::vector<T>>()) write(item, json.emplace_back());
    });
  }

  template <typename T, typename Read>
  void addReaders(const std::string& name, Read read) {
    const auto one = [read](const nlohmann::json& json) {
      T value{};
      read(json, value);
      return value;
    };
    addReader(typeid(T), name, [one](const nlohmann::json& json) {
      return Entry(Any(one(json)), TypeInfo::Create<T>());
    });
    addReader(typeid(std::vector<T>), name + "[]", [one](const nlohmann::json& json) {
      std::vector<T> items;
      for (const auto& item : json.get_ref<const nlohmann::json::array_t&>())
        items.push_back(one(item));
      return Entry(Any(items), TypeInfo::Create<std::vector<T>>());
    });
  }

  mutable std::mutex mutex_;
  std::unordered_map<std::type_index, Writer> writers_;
  std::unordered_map<std::type_index, Reader> readers_;
  std::unordered_map<std::string, std::type_index> names_;
};

template <typename T>
void RegisterJsonDefinition() {
  JsonExporter::get().addConverter<T>();
}

namespace detail {

struct FieldWriter {
  template <typename T>
  void operator()(const char* name, const T* field) const {
    json[name] = *field;
  }
  nlohmann::json& json;
};

struct FieldReader {
  template <typename T>
  void operator()(const char* name, T* field) const {
    json.at(name).get_to(*field);
  }
  const nlohmann::json& json;
};

}  // namespace detail
}  // namespace BT

/// Defines `to_json` and `from_json`. The body that follows calls `add_field("x", &value.x)`.
// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are a type and a name.
#define BT_JSON_CONVERTER(Type, value)                                             \
  template <typename Visitor>                                                      \
  void tickwoodVisitFields(Type&, const Visitor&);                                 \
  inline void to_json(nlohmann::json& json, const Type& object) {                  \
    json["__type"] = #Type;                                                        \
    tickwoodVisitFields(const_cast<Type&>(object), BT::detail::FieldWriter{json}); \
  }                                                                                \
  inline void from_json(const nlohmann::json& json, Type& object) {                \
    tickwoodVisitFields(object, BT::detail::FieldReader{json});                    \
  }                                                                                \
  template <typename Visitor>                                                      \
  void tickwoodVisitFields(Type& value, const Visitor& add_field)
// NOLINTEND(bugprone-macro-parentheses)
