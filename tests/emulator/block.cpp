#include "tests/emulator/block.h"

#include "tests/emulator/support.h"

#include <sys/mman.h>
#include <ucontext.h>

#include <array>
#include <csetjmp>
#include <cstring>

namespace mdh::emulator {
namespace {

/// CUDA allows a thread 512 KiB.
constexpr std::size_t stackBytes = 1 << 20, guardBytes = 1 << 16;

enum class State : std::uint8_t { Finished, AtShuffle, AtInstruction, AtBarrier };

struct Fiber {
  std::jmp_buf place;
  std::uintptr_t stack;
  Dim3 position;
  State state;
  int line;            ///< Where it waits.
  unsigned sourceLane; ///< Of a shuffle.
  unsigned long sent, received;
  const char* opcode; ///< Of an instruction.
  void (*perform)(int line, const char* opcode);

  bool waitsWith(const Fiber& other) const {
    return state == other.state && line == other.line &&
           (state != State::AtInstruction || opcode == other.opcode || std::strcmp(opcode, other.opcode) == 0);
  }
};

/// Fibers last as long as the process, and each runs one thread after another.
std::array<Fiber, mostThreads> fibers;

struct {
  std::jmp_buf scheduler;
  const Kernel* kernel;
  void** parameters;
  Fiber* fiber;
} running;

/// `swapcontext` would make a system call each time.
void jump(std::jmp_buf from, std::jmp_buf to) {
  if (_setjmp(from) == 0)
    _longjmp(to, 1);
}

void wait(State state, int line) {
  running.fiber->state = state;
  running.fiber->line = line;
  jump(running.fiber->place, running.scheduler);
}

void fiberMain() {
  for (;;) {
    running.kernel->run(running.parameters);
    wait(State::Finished, 0);
  }
}

[[gnu::noinline]] void start(Fiber& fiber) {
  auto* stack = static_cast<char*>(mmap(nullptr, guardBytes + stackBytes, PROT_READ | PROT_WRITE,
                                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0));
  if (stack == MAP_FAILED || mprotect(stack, guardBytes, PROT_NONE) != 0)
    die("no room for a thread's stack");
  fiber.stack = reinterpret_cast<std::uintptr_t>(stack + guardBytes);
  ucontext_t context;
  getcontext(&context);
  context.uc_stack.ss_sp = stack + guardBytes;
  // Stacks that all ended on a page boundary would compete for the same few sets of the cache.
  context.uc_stack.ss_size = stackBytes - (&fiber - fibers.data()) % 16 * 256;
  context.uc_link = nullptr;
  makecontext(&context, fiberMain, 0);
  if (_setjmp(running.scheduler) == 0)
    setcontext(&context);
}

void resume(Fiber& fiber) {
  running.fiber = &fiber;
  running.kernel->link->thread = fiber.position;
  if (fiber.stack == 0)
    start(fiber);
  else
    jump(running.scheduler, fiber.place);
  running.fiber = nullptr;
}

std::string text(Dim3 position) {
  return position.y == 0 && position.z == 0 ? concat(position.x)
                                            : concat("(", position.x, ", ", position.y, ", ", position.z, ")");
}

[[noreturn]] void dieInBlock(const std::string& reason) {
  die(concat("kernel ", running.kernel->name, ", block ", text(running.kernel->link->block), ": ", reason));
}

std::string whereIs(const Fiber& fiber) {
  if (fiber.state == State::Finished)
    return concat("thread ", text(fiber.position), " has returned");
  const char* place = fiber.state == State::AtBarrier ? "barrier" : "shuffle";
  return concat("thread ", text(fiber.position), " waits at the ",
                fiber.state == State::AtInstruction ? fiber.opcode : place, " in line ", fiber.line);
}

void requireTogether(std::span<const Fiber> group) {
  for (const Fiber& fiber : group)
    if (!fiber.waitsWith(group.front()))
      dieInBlock(concat("threads diverge: ", whereIs(group.front()), ", but ", whereIs(fiber)));
}

void runWarp(std::span<Fiber> warp, Order order) {
  for (;;) {
    for (std::size_t turn = 0; turn < warp.size(); ++turn)
      resume(warp[order == Order::Ascending ? turn : warp.size() - 1 - turn]);
    requireTogether(warp);
    Fiber& first = warp.front();
    if (first.state != State::AtShuffle && first.state != State::AtInstruction)
      return;
    if (warp.size() < warpSize)
      dieInBlock(concat(whereIs(first), ", in a partial warp of ", warp.size(), " threads"));
    if (first.state == State::AtInstruction) {
      running.fiber = &first;
      first.perform(first.line, first.opcode);
    } else {
      for (Fiber& fiber : warp)
        fiber.received = warp[fiber.sourceLane].sent;
    }
  }
}

void barrier(int line) { wait(State::AtBarrier, line); }

unsigned long shuffle(int line, unsigned mask, unsigned long value, unsigned sourceLane) {
  if (mask != ~0U)
    dieInThread(concat("shuffles in line ", line, " with a partial mask"));
  running.fiber->sent = value;
  running.fiber->sourceLane = sourceLane;
  wait(State::AtShuffle, line);
  return running.fiber->received;
}

} // namespace

Dim3 positionIn(Dim3 size, std::uint64_t number) {
  if (size.y == 1 && size.z == 1)
    return {static_cast<unsigned>(number), 0, 0};
  return {static_cast<unsigned>(number % size.x), static_cast<unsigned>(number / size.x % size.y),
          static_cast<unsigned>(number / size.x / size.y)};
}

void runBlock(const Kernel& kernel, void** parameters, Order order) {
  running.kernel = &kernel;
  running.parameters = parameters;
  kernel.link->barrier = barrier;
  kernel.link->shuffle = shuffle;
  const std::span<Fiber> threads(fibers.data(), volumeOf(kernel.link->blockSize));
  for (std::size_t number = 0; number < threads.size(); ++number)
    threads[number].position = positionIn(kernel.link->blockSize, number);
  const std::size_t warps = (threads.size() + warpSize - 1) / warpSize;
  do {
    for (std::size_t turn = 0; turn < warps; ++turn) {
      const std::size_t first = (order == Order::Ascending ? turn : warps - 1 - turn) * warpSize;
      runWarp(threads.subspan(first, std::min<std::size_t>(warpSize, threads.size() - first)), order);
    }
    requireTogether(threads);
  } while (threads.front().state != State::Finished);
}

bool isInsideKernel() { return running.fiber != nullptr; }

unsigned threadNumber() { return running.fiber - fibers.data(); }

void meetWarp(int line, const char* opcode, void (*perform)(int line, const char* opcode)) {
  running.fiber->opcode = opcode;
  running.fiber->perform = perform;
  wait(State::AtInstruction, line);
}

bool isPrivate(std::uintptr_t address, std::size_t bytes) {
  return bytes <= stackBytes && address - running.fiber->stack <= stackBytes - bytes;
}

void dieInThread(const std::string& deed) { dieInBlock(concat("thread ", text(running.fiber->position), " ", deed)); }

void dieInLine(int line, const std::string& deed) { dieInThread(concat("in line ", line, " ", deed)); }

} // namespace mdh::emulator
