// Takes pieces through a device in their order. While one computes, the results of the one before it come back and the
// arrays of the next go in. An array that neighbouring pieces share stays.
#pragma once

#include "runtime/device.h"
#include "runtime/device_memory.h"
#include "runtime/placement.h"
#include "runtime/split/piece.h"

#include <list>

namespace mdh::runtime {

/// The functions throw an Error, which is LostResults once the host's memory may have changed.
class Conveyor : Pinned {
public:
  Conveyor(Workplace& place, Report& report) : place_(place), engine_(*place.engine), report_(report) {}

  /// The piece must fit the device.
  void run(const Piece& piece);
  /// Gives the host all results.
  void drain();

private:
  /// Unlike a region's mirrors, trays may overlap: the pieces of a stencil each have their own copy of a halo.
  struct Tray {
    Span span;
    int64_t origin;
    DeviceBlock block;
    int64_t turn;
    AddressSet valid = {}, dirty = {};

    [[nodiscard]] DeviceAddress zero() const { return block.at(-origin); }
  };

  template <class Action> void guarded(Action action);
  void start(const Piece& piece, Call& call, const std::vector<Allocation>& allocations);
  Tray* trayFor(const Allocation& allocation);
  bool tryToPlace(const Call& call, const std::vector<Allocation>& allocations, std::span<DeviceAddress> buffers);
  void upload(Tray& tray, const AddressSet& bytes);
  void writeBack(Tray& tray);
  void retireBefore(int64_t turn);

  Workplace& place_;
  Engine& engine_;
  Report& report_;
  std::list<Tray> trays_;
  std::vector<DeviceBlock> scratch_;
  int64_t turn_ = 0;
  bool mayHaveWritten_ = false;
};

} // namespace mdh::runtime
