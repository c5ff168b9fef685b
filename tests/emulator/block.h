// Runs the threads of a block as fibers, one at a time, each until it must wait for others.
#pragma once

#include "tests/emulator/module.h"

#include <cstdint>

namespace mdh::emulator {

enum class Order : std::uint8_t { Ascending, Descending };

Dim3 positionIn(Dim3 size, std::uint64_t number);
inline std::uint64_t volumeOf(Dim3 size) { return std::uint64_t{size.x} * size.y * size.z; }

/// Runs the block that the kernel's link describes. A warp goes all the way to a barrier before the next one starts,
/// so that the two orders lie as far apart as they can.
void runBlock(const Kernel& kernel, void** parameters, Order order);

bool isInsideKernel();
/// Of the thread that runs, within its block.
unsigned threadNumber();
/// Waits until all 32 lanes have come to this instruction, and `perform` has run once, in the name of the first.
void meetWarp(int line, const char* opcode, void (*perform)(int line, const char* opcode));
/// Whether these bytes lie in the stack of the thread that runs.
bool isPrivate(std::uintptr_t address, std::size_t bytes);
/// Ends the program, naming the kernel, the block and the thread that runs.
[[noreturn]] void dieInThread(const std::string& deed);
[[noreturn]] void dieInLine(int line, const std::string& deed);

} // namespace mdh::emulator
