// Register tiles that are only as large as their edge needs. Ten rows in tiles of six then cost ten, not twelve.
#pragma once

#include "codegen/lower/tiling.h"

namespace mdh::codegen {

using TileBuilder = std::function<Block(const Ranges&)>;

bool shrinks(const Schedule& schedule);

/// Runs the block that `tile` builds for the size that the current steps need. It is built twice: for the whole tile,
/// and for the others, with `Tiling::shrunk` set to the counters of loops that `picksOneTrip` accepts.
/// If `run` is given, a shrinking axis without lanes, all whole steps that follow along it run too.
Block withFittedTile(Tiling& tiling, const Ranges& ranges, std::optional<std::size_t> run, const TileBuilder& tile);

/// Whether a loop from one only looks for the trip that equals some value. A printer must copy its body for each trip,
/// since the trips of the loops inside depend on the counter, and compilers unroll from the inside.
bool picksOneTrip(const ir::For& loop);

} // namespace mdh::codegen
