// Loads two plug-ins privately, hands the first one's registry to the second, and unloads both.
#include <dlfcn.h>

#include <iostream>
#include <stdexcept>

namespace {

void* loaded(void* result) {
  if (result == nullptr) throw std::runtime_error{dlerror()};
  return result;
}

template <class Function>
Function* function_of(void* plug_in, const char* name) {
  return reinterpret_cast<Function*>(loaded(dlsym(plug_in, name)));
}

}  // namespace

int main(int count, char** arguments) try {
  if (count != 3) throw std::runtime_error{"usage: stigmo_plug_in_host OWNER GUEST"};
  void* const owner = loaded(dlopen(arguments[1], RTLD_NOW | RTLD_LOCAL));
  void* const guest = loaded(dlopen(arguments[2], RTLD_NOW | RTLD_LOCAL));
  void* const registry = function_of<void*()>(owner, "start")();
  function_of<void(void*)>(guest, "visit")(registry);
  function_of<void()>(owner, "finish")();
  return dlclose(guest) | dlclose(owner);
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
