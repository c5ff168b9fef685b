
// The macros that the kernels' prelude spells in inline PTX. Each use is one call, since a kernel may have hundreds;
// the emulator looks the opcode up when it runs.

namespace mdh::emulator {

template <int value> constexpr int constant = value;

#define MDH_EMULATOR_MMA(name, Accumulator, Factor, operands) \
  MDH_EMULATOR_UNCHECKED static void name(int line, const char* opcode, Accumulator* d, const Factor* a, \
                                          const Factor* b) { \
    mdh_emulator_link.multiply(line, opcode, Operands::operands, d, a, b); \
  }
MDH_EMULATOR_MMA(multiply442, float, unsigned, Float442)
MDH_EMULATOR_MMA(multiply442, int, unsigned, Integer442)
MDH_EMULATOR_MMA(multiply442, unsigned, unsigned, Integer442)
MDH_EMULATOR_MMA(multiply211, double, double, Double211)
MDH_EMULATOR_MMA(multiply421, double, double, Double421)

template <auto function, class... Arguments> MDH_EMULATOR_UNCHECKED auto forward(Arguments... arguments) {
  return (mdh_emulator_link.*function)(arguments...);
}
MDH_EMULATOR_UNCHECKED static unsigned char* dynamicShared() { return mdh_emulator_link.dynamicShared; }

} // namespace mdh::emulator

#define MDH_EMULATOR_PTX(function, ...) mdh::emulator::forward<&mdh::emulator::Link::function>(__LINE__, __VA_ARGS__)

#define MDH_PTX_MMA_442(opcode, constraint, d, a, b) mdh::emulator::multiply442(__LINE__, "" opcode, d, a, b)
#define MDH_PTX_MMA_211(opcode, d, a, b) mdh::emulator::multiply211(__LINE__, "" opcode, d, a, b)
#define MDH_PTX_MMA_421(opcode, d, a, b) mdh::emulator::multiply421(__LINE__, "" opcode, d, a, b)
#define MDH_PTX_LDMATRIX_4(opcode, to, row) MDH_EMULATOR_PTX(loadMatrices, "" opcode, to, row)
#define MDH_PTX_COPY(opcode, to, from, size, sourceBytes) \
  MDH_EMULATOR_PTX(startCopy, "" opcode, to, from, mdh::emulator::constant<(size)>, sourceBytes)
#define MDH_PTX(opcode) MDH_EMULATOR_PTX(commitCopies, "" opcode)
#define MDH_PTX_WAIT(opcode, groups) MDH_EMULATOR_PTX(awaitCopies, "" opcode, mdh::emulator::constant<(groups)>)
#define MDH_PTX_CONVERT(opcode, bits, value) ((bits) = MDH_EMULATOR_PTX(convert, "" opcode, value))
#define MDH_DYNAMIC_SHARED(name) unsigned char* const name = mdh::emulator::dynamicShared()
