#include "behaviortree_cpp/json_export.h"

#include "behaviortree_cpp/bt_factory.h"
#include "values.h"

namespace BT {
namespace {

template <typename T>
JsonExporter::Entry entryOf(const nlohmann::json& json) {
  return {Any(json.get<T>()), TypeInfo::Create<T>()};
}

/// The name under which a reader for `json` is registered.
std::string typeNameIn(const nlohmann::json& json) {
  if (json.is_array()) return json.empty() ? "" : typeNameIn(json.front()) + "[]";
  if (json.is_object()) return json.value("__type", "");
  if (json.is_number_float()) return "double";
  if (json.is_boolean()) return "bool";
  if (json.is_string()) return "std::string";
  return json.is_number() ? "int" : "";
}

}  // namespace

JsonExporter::JsonExporter() {
  const auto add = [this](auto sample) {
    using T = decltype(sample);
    addReader(typeid(T), demangle(typeid(T)), entryOf<T>);
    addReader(typeid(std::vector<T>), demangle(typeid(T)) + "[]", entryOf<std::vector<T>>);
    addWriter(typeid(std::vector<T>),
              [](const Any& any, nlohmann::json& json) { json = any.cast<std::vector<T>>(); });
  };
  add(bool{});
  add(int{});
  add(double{});
  add(std::string{});
}

JsonExporter& JsonExporter::get() {
  // Never destroyed, because a tree that is a static object may outlive it.
  static auto* const exporter = new JsonExporter;
  return *exporter;
}

void JsonExporter::addWriter(std::type_index type, Writer writer) {
  const std::scoped_lock lock(mutex_);
  writers_[type] = std::move(writer);
}

void JsonExporter::addReader(std::type_index type, const std::string& name, Reader reader) {
  const std::scoped_lock lock(mutex_);
  readers_[type] = std::move(reader);
  names_.insert_or_assign(name, type);
  names_.insert_or_assign(demangle(type), type);
}

bool JsonExporter::toJson(const Any& value, nlohmann::json& destination) const {
  std::unique_lock lock(mutex_);
  const auto found = writers_.find(value.type());
  const Writer writer = found == writers_.end() ? nullptr : found->second;
  lock.unlock();
  if (value.empty()) return false;
  if (writer) {
    writer(value, destination);
  } else if (value.isString()) {
    destination = value.cast<std::string>();
  } else if (value.isType<bool>()) {
    destination = value.cast<bool>();
  } else if (value.castedType() == typeid(uint64_t)) {
    destination = value.cast<uint64_t>();
  } else if (value.isIntegral()) {
    destination = value.cast<int64_t>();
  } else if (value.isNumber()) {
    destination = value.cast<double>();
  } else {
    return false;
  }
  return true;
}

JsonExporter::ExpectedEntry JsonExporter::fromJson(const nlohmann::json& source) const {
  if (source.is_number_integer() && source != source.get<int>()) {
    return source.is_number_unsigned() ? entryOf<uint64_t>(source) : entryOf<int64_t>(source);
  }
  const std::string name = typeNameIn(source);
  std::unique_lock lock(mutex_);
  const auto found = names_.find(name);
  if (found == names_.end()) {
    return nonstd::make_unexpected(name.empty() ? "the JSON has no `__type`"
                                                : StrCat("[", name, "] has no JSON converter"));
  }
  const std::type_index type = found->second;
  lock.unlock();
  return fromJson(source, type);
}

JsonExporter::ExpectedEntry JsonExporter::fromJson(const nlohmann::json& source,
                                                   std::type_index type) const {
  std::unique_lock lock(mutex_);
  const auto found = readers_.find(type);
  if (found == readers_.end())
    return nonstd::make_unexpected(StrCat("[", demangle(type), "] has no JSON converter"));
  const Reader reader = found->second;
  lock.unlock();
  try {
    return reader(source);
  } catch (const nlohmann::json::exception& error) {
    return nonstd::make_unexpected(error.what());
  }
}

Any convertFromJSON(StringView json_text, std::type_index type) {
  auto entry = JsonExporter::get().fromJson(nlohmann::json::parse(json_text), type);
  if (!entry) throw RuntimeError(entry.error());
  return entry->first;
}

Expected<std::string> toJsonString(const Any& value) {
  nlohmann::json json;
  if (JsonExporter::get().toJson(value, json)) return "json:" + json.dump();
  return nonstd::make_unexpected(StrCat("[", demangle(value.type()), "] has no JSON converter"));
}

nlohmann::json ExportBlackboardToJSON(const Blackboard& blackboard) {
  nlohmann::json all = nlohmann::json::object();
  for (const StringView key : blackboard.getKeys()) {
    const auto entry = blackboard.getEntry(std::string(key));
    if (nlohmann::json json; entry && JsonExporter::get().toJson(entry->value, json))
      all[std::string(key)] = json;
  }
  return all;
}

void ImportBlackboardFromJSON(const nlohmann::json& json, Blackboard& blackboard) {
  for (const auto& [key, member] : json.items()) {
    if (member.is_null()) continue;
    const auto entry = JsonExporter::get().fromJson(member);
    if (!entry) throw RuntimeError("entry [", key, "]: ", entry.error());
    detail::Boards::store(blackboard, {key.c_str()}, entry->first,
                          detail::knownType(entry->second));
  }
}

nlohmann::json ExportTreeToJSON(const Tree& tree) {
  nlohmann::json all;
  for (const auto& subtree : tree.subtrees) {
    all[subtree->instance_name.empty() ? subtree->tree_ID : subtree->instance_name] =
        ExportBlackboardToJSON(*subtree->blackboard);
  }
  return all;
}

void ImportTreeFromJSON(const nlohmann::json& json, Tree& tree) {
  for (const auto& subtree : tree.subtrees) {
    const std::string& name =
        subtree->instance_name.empty() ? subtree->tree_ID : subtree->instance_name;
    if (!json.contains(name))
      throw RuntimeError("the JSON has no entries for the subtree [", name, "]");
    ImportBlackboardFromJSON(json[name], *subtree->blackboard);
  }
}

}  // namespace BT
