#include "runtime/mpi/api.h"

#include "runtime/support.h"

#include <dlfcn.h>

// Unlike `dlsym`, a weak reference also finds a library that was linked statically.
extern "C" [[gnu::weak]] int MPI_Init(int*, char***); // NOLINT(readability-identifier-naming)

namespace mdh::runtime::mpi {
namespace {

void* openMpiLibrary(int mode) {
  for (const char* name : {"libmpich.so.12", "libmpi.so.12"})
    if (void* library = dlopen(name, mode))
      return library;
  return nullptr;
}

template <class Function> void bindMpi(Function*& function, void* library, const char* symbol) {
  function = reinterpret_cast<Function*>(dlsym(library, symbol));
  if (function == nullptr)
    throw Error(std::string("the MPI library lacks ") + symbol + "; install MPICH 3.1 or later");
}

} // namespace

Api loadApi() {
  void* library = openMpiLibrary(RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr)
    throw Error("MDH_DEVICE=mpi needs MPICH, but neither libmpich.so.12 nor libmpi.so.12 can be loaded; install it "
                "(apt-get install mpich), or add its folder to LD_LIBRARY_PATH");
  Api api;
#define MDH_MPI_FUNCTION(name, symbol, ...) bindMpi(api.name, library, #symbol);
#include "runtime/mpi/api.def"
  return api;
}

bool isLinkedByProgram() { return &MPI_Init != nullptr || openMpiLibrary(RTLD_LAZY | RTLD_NOLOAD) != nullptr; }

} // namespace mdh::runtime::mpi
