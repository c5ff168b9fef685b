// MPI's functions, loaded only for MDH_DEVICE=mpi. A failure ends the job with MPI's own message, so none returns one.
#pragma once

#include <cstdint>
#include <type_traits>

// The tag of the real header, so that the types are the very same.
struct MPI_Status; // NOLINT(readability-identifier-naming)

namespace mdh::runtime::mpi {

using Handle = int; ///< Of a communicator, a type or a request.
using Status = MPI_Status;
inline constexpr int statusWords = 5;

#define MDH_MPI_CONSTANT(name, symbol, value) inline constexpr int name = value;
#include "runtime/mpi/api.def"

struct Api {
#define MDH_MPI_FUNCTION(name, symbol, ...) std::add_pointer_t<__VA_ARGS__> name = nullptr;
#include "runtime/mpi/api.def"
};

/// The library stays loaded. Throws an Error if there is none.
Api loadApi();

/// Whether the program has an MPI library of its own.
bool isLinkedByProgram();

} // namespace mdh::runtime::mpi
