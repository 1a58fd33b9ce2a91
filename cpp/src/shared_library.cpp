#include "behaviortree_cpp/utils/shared_library.h"

#include <dlfcn.h>

#include "behaviortree_cpp/bt_factory.h"

namespace BT {

void SharedLibrary::load(const std::string& path, int flags) {
  if (handle_) throw RuntimeError("the library [", path_, "] is loaded already");
  handle_ = dlopen(path.c_str(), RTLD_NOW | (flags & SHLIB_LOCAL ? RTLD_LOCAL : RTLD_GLOBAL));
  if (!handle_) throw RuntimeError("cannot load a library: ", dlerror());
  path_ = path;
}

bool SharedLibrary::hasSymbol(const std::string& name) {
  return handle_ && dlsym(handle_, name.c_str());
}

void* SharedLibrary::getSymbol(const std::string& name) {
  if (!hasSymbol(name)) throw RuntimeError("the library [", path_, "] has no symbol [", name, "]");
  return dlsym(handle_, name.c_str());
}

void BehaviorTreeFactory::registerFromPlugin(const std::string& path) {
  const auto foreign = [&] {
    return RuntimeError("[", path,
                        "] was built for BehaviorTree.CPP; recompile it against tickwood's package "
                        "behaviortree_cpp");
  };
  SharedLibrary library;
  try {
    library.load(path, SharedLibrary::SHLIB_LOCAL);
  } catch (const RuntimeError& error) {
    const StringView reason = error.what();
    const auto names = [&](StringView word) { return reason.find(word) != StringView::npos; };
    if ((names("undefined symbol") && names("2BT")) || names("libbehaviortree_cpp"))
      throw RuntimeError(foreign().what(), " (", reason, ")");
    throw;
  }
  void* const entry = library.getSymbol(PLUGIN_SYMBOL);
  // One that exports the entry by hand, without BT_REGISTER_NODES, still links with the engine.
  if (!library.hasSymbol("tickwood_plugin_entry") && !library.hasSymbol("tickwood_error"))
    throw foreign();
  reinterpret_cast<void (*)(BehaviorTreeFactory&)>(entry)(*this);
}

}  // namespace BT
