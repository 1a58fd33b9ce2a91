#pragma once

#include <string>

namespace BT {

/// A library that is opened at run time. Its code is never unloaded.
class SharedLibrary {
 public:
  enum Flags { SHLIB_GLOBAL = 1, SHLIB_LOCAL = 2 };

  SharedLibrary() = default;
  SharedLibrary(const std::string& path, int flags = 0) { load(path, flags); }

  void load(const std::string& path, int flags = 0);
  void unload() { handle_ = nullptr; }
  bool isLoaded() const { return handle_ != nullptr; }
  bool hasSymbol(const std::string& name);
  void* getSymbol(const std::string& name);
  const std::string& getPath() const { return path_; }

  static std::string prefix() { return "lib"; }
  static std::string suffix() { return ".so"; }
  static std::string getOSName(const std::string& name) { return prefix() + name + suffix(); }

 private:
  std::string path_;
  void* handle_ = nullptr;
};

}  // namespace BT
