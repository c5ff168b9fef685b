// One region's copies on one device. Each byte is in one of three states: only the host has it, both have it, or only
// the device has it. The states are kept by host address, so pointer swaps, aliases and slices need nothing more.
#pragma once

#include "runtime/address_set.h"
#include "runtime/device.h"
#include "runtime/placement.h"
#include "runtime/regions/mirrors.h"

namespace mdh::runtime {

/// The bytes that would cross if a call ran now.
struct Traffic {
  int64_t onDevice = 0; ///< What it lacks there, and what it leaves there that has to come back.
  int64_t onHost = 0;   ///< What it lacks there, and the device's copies that it outdates.
};

/// Any use needs the device's lock: another thread's call may evict from here.
class Residency final : public Tenant {
public:
  /// `onWriteBack` learns of the bytes that each write-back has copied, and of when it began.
  Residency(std::shared_ptr<Workplace> place, std::function<void(int64_t, int64_t)> onWriteBack);
  ~Residency();

  [[nodiscard]] const Workplace& place() const { return *place_; }

  /// As Device::run, but it only starts the work, unless the call must stream through the device.
  const char* start(Call& call, Report& report);
  Traffic trafficOf(const Call& call);
  bool hasRoomFor(Call& call);

  /// What `touch` would return, if it has nothing to do. It gives no command.
  [[nodiscard]] std::optional<Span> freeAround(Span bytes, unsigned use) const;
  /// As in GpuStage.
  Span touch(Span bytes, unsigned use);
  void share(const AddressSet& bytes);
  void discard(const AddressSet& bytes);
  void forget(Span bytes);
  void wait();
  void finish();
  [[nodiscard]] bool isIdle() const { return mirrors_.empty() && !hasWork_; }

  [[nodiscard]] uint64_t oldestUse() const override;
  void evictOldest() override;

private:
  struct Part {
    AddressSet needed, written;
    Span writtenSpan;
    uint64_t epoch = 0; ///< While its mirror has this one, `needed` is valid and `written` is dirty.
  };
  /// What follows from a call's footprints.
  struct Plan {
    Placement placement;
    std::vector<Part> parts; ///< For each copied allocation.
  };

  Plan* planFor(const Call& call);
  bool tryToCover(const Plan& plan, uint64_t round, bool isTight);
  int64_t upload(Mirror& mirror, const AddressSet& bytes);
  void launch(const Call& call, Plan& plan, Lane lane, std::span<const DeviceAddress> buffers,
              std::vector<DeviceBlock>& scratch);
  [[nodiscard]] Frontier predecessorsOf(const Plan& plan);
  void writeBack(Mirror& mirror, const AddressSet& window);
  void invalidate(Mirror& mirror, const AddressSet& window);
  void evict(Mirror& mirror);
  void awaitUsersOfHost(Span bytes, bool writes);

  std::shared_ptr<Workplace> place_;
  Engine& engine_;
  Timeline& timeline_;
  std::function<void(int64_t, int64_t)> onWriteBack_;
  Mirrors mirrors_;
  AddressSet valid_;       ///< The device has these bytes.
  AddressSet dirty_;       ///< Those of them that the host lacks.
  PendingUses usesOfHost_; ///< Uploads, and kernels on borrowed memory.
  Frontier started_;
  Ticket lastBorrower_;
  bool hasWork_ = false;
  uint64_t epochs_ = 0;
  std::map<std::vector<int64_t>, Plan> plans_;
  std::vector<int64_t> key_;
};

} // namespace mdh::runtime
