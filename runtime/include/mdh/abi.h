/* The interface between generated code and the runtime, version 1.
 *
 * Generated code is data: one constant mdh_nest per directive. The major version is part of each function's name.
 * Within it structs only grow at the end: a descriptor states its own size, and mdh_nest states the sizes of the
 * structs that stand in arrays. The header includes nothing, because generated code carries a copy of it. */
#ifndef MDH_ABI_H
#define MDH_ABI_H

#ifdef __cplusplus
extern "C" {
#endif

/* One argument or derived value. A value lies in the first bytes, in its own type: a float in f32, a short in i16.
 * An index is an i64, and a truth value a u8. */
typedef union mdh_value {
  signed char i8;
  unsigned char u8;
  short i16;
  unsigned short u16;
  int i32;
  unsigned u32;
  long long i64;
  unsigned long long u64;
  float f32;
  double f64;
  void* pointer;
} mdh_value;

enum { MDH_READ = 0, MDH_WRITE = 1, MDH_OVERWRITE = 2 };
enum { MDH_MAX_STEPS = 16 };

typedef struct mdh_step {
  long long count;
  long long stride; /* In bytes. Any sign, zero too; steps may overlap. */
} mdh_step;

/* The elements at `first + n0*steps[0].stride + ...` bytes from a buffer's address, with 0 <= n < count. */
typedef struct mdh_footprint {
  long long first;
  int active; /* If zero nothing is touched, and no other field is set. Otherwise every count is positive. */
  int step_count;
  mdh_step steps[MDH_MAX_STEPS];
} mdh_footprint;

typedef struct mdh_access {
  unsigned buffer;
  /* MDH_WRITE may leave elements alone, so a device needs their old values. MDH_OVERWRITE sets each one. */
  unsigned use;
} mdh_access;

typedef struct mdh_buffer {
  const char* name;
  unsigned element_size;
  /* Where the buffer lies in the values. An argument buffer has the host's address there. A scratch buffer has its
   * size in bytes there once `choose` has run (zero if unused); it lies on the device, is aligned to 64 bytes, and
   * needs no first contents. */
  unsigned value;
  unsigned is_scratch;
} mdh_buffer;

/* No footprint of one buffer may share a byte with one of the other, unless both only read. */
typedef struct mdh_overlap_check {
  unsigned first, second;
  /* If not negative: the check is waived where `prepare` leaves a nonzero u8 in this value. The buffers are then one
   * view of the same memory, and a device must keep them in one allocation. */
  int waiver;
} mdh_overlap_check;

/* An argument buffer whose address is that of a table of pointers to rows. Before `prepare` the runtime replaces the
 * address by that of an array which holds the rows at equal distances, and sets `pitch` to that distance. */
typedef struct mdh_row_buffer {
  unsigned buffer;
  unsigned pitch; /* Its position in the values. */
  long long unit; /* Of the pitch, in bytes. */
} mdh_row_buffer;

/* Reports an access to `bytes` bytes, from `first` on, behind one of a table's pointers. */
typedef void mdh_touch(void* state, const void* table, long long row, long long first, long long bytes, long long use);

enum { MDH_API_CPU = 0, MDH_API_OPENCL = 1, MDH_API_CUDA = 2 };
enum { MDH_ISA_BASELINE = 0, MDH_ISA_AVX2 = 1, MDH_ISA_AVX512 = 2, MDH_ISA_COUNT = 3 };

/* What `choose` may know about a device. */
typedef struct mdh_device_facts {
  unsigned size;
  int api;
  int is_gpu;            /* Zero for `cpu`, and for OpenCL on a CPU without MDH_AS_GPU. */
  int vector_bytes;      /* Where not is_gpu: 16, 32 or 64. On `cpu` it follows the instruction set in use. */
  long long workers;     /* Threads or compute units. */
  long long cache_bytes; /* Where not is_gpu: the second-level cache of one core. */
  long long local_bytes; /* The most local memory that a group may use. */
  long long group_items; /* The most items that a group may have. */
  /* The first runtimes' facts ended here. */
  char model[96]; /* The product's name, by which a tuning knows its device. It ends with a zero. */
  /* And later ones here. Zero, unless the device has the tensor cores of sm_80: then its most dynamic shared memory. */
  long long matrix_local_bytes;
} mdh_device_facts;
#define MDH_MATRIX_LOCAL_BYTES(facts)                                                                                  \
  ((facts)->size > __builtin_offsetof(mdh_device_facts, matrix_local_bytes) ? (facts)->matrix_local_bytes : 0)

/* Runs one group. `buffers` holds the address of every buffer of the nest, in the descriptor's order; `local` is the
 * calling thread's own memory, aligned to 64 bytes. */
typedef void mdh_cpu_kernel(const mdh_value* values, void* const* buffers, long long group, void* local);

typedef struct mdh_kernel_value {
  unsigned value; /* Its position in the values. */
  unsigned size;  /* In bytes. */
} mdh_kernel_value;

/* An OpenCL kernel takes, for each of `buffers`, a __global pointer and a long: the distance in bytes from that
 * pointer to the buffer's address, which may lie outside the allocation. Then it takes `values`, and last a __local
 * pointer if `takes_local`. A CUDA kernel takes one pointer for each of `buffers`, then `values`; with
 * `takes_local` it has dynamic shared memory.
 * The program is built from the nest's source for the API, with `options` and -DMDH_VECTOR_BYTES=<vector_bytes>.
 * Kernels with equal options share a program. */
typedef struct mdh_kernel {
  const char* name;
  const char* options;                /* -D options, separated by single spaces. */
  mdh_cpu_kernel* cpu[MDH_ISA_COUNT]; /* Null where the architecture lacks the instruction set. */
  const unsigned* buffers;
  const mdh_kernel_value* values;
  unsigned buffer_count, value_count;
  unsigned takes_local;
} mdh_kernel;

/* A launch has one dimension. It starts after the one before it has ended. */
typedef struct mdh_launch {
  unsigned kernel;
  long long groups;      /* From 1 to 2^31 - 1. */
  long long items;       /* In each group; 1 on `cpu`. */
  long long local_bytes; /* Behind `local`, the __local argument or dynamic shared memory. */
  /* The first descriptors' launches ended here. If the next field is not zero, the next launch has as many groups, and
   * each of them needs only this one's groups up to its own number. A device may then run the two in turns. */
  unsigned feeds_next;
} mdh_launch;

/* What a device must support. */
enum {
  MDH_NEEDS_DOUBLE = 1,
  MDH_NEEDS_FLOAT = 2,               /* Single precision with subnormals, infinities and NaN. */
  MDH_NEEDS_EXACT_FLOAT_DIVISION = 4 /* Correctly rounded single-precision division and square root. */
};

/* For MDH_VERIFY a nest also comes as sequential code for a register machine, the replay. The runtime runs it to learn
 * which elements the nest writes, and how far rounding may move each. Registers start as zero. */
/* clang-format off */
enum {
  MDH_BOOL, MDH_I8, MDH_U8, MDH_I16, MDH_U16, MDH_I32, MDH_U32, MDH_I64, MDH_U64, MDH_F32, MDH_F64, MDH_F16, MDH_BF16
};
enum {
  /* result = first OP second, or OP first, on operands of `type`. Integers wrap. */
  MDH_OP_ADD, MDH_OP_SUB, MDH_OP_MUL, MDH_OP_DIV, MDH_OP_REM, MDH_OP_MIN, MDH_OP_MAX, MDH_OP_AND, MDH_OP_OR, MDH_OP_XOR,
  MDH_OP_SHL, MDH_OP_SHR, MDH_OP_EQ, MDH_OP_NE, MDH_OP_LT, MDH_OP_LE, MDH_OP_NEG, MDH_OP_NOT, MDH_OP_POPCOUNT,
  MDH_OP_CLZ, MDH_OP_CTZ, MDH_OP_MOVE,
  MDH_OP_CAST, MDH_OP_BITCAST, /* To the type `detail`. */
  MDH_OP_CALL,          /* Of the function `detail`. */
  MDH_OP_CONSTANT,      /* `first` and `second` are the low and high half of its bits. */
  MDH_OP_VALUE,         /* result = values[first] */
  MDH_OP_ALLOCATE,      /* Gives the array `second` room for `first` elements. Arrays start with the buffers. */
  MDH_OP_LOAD,          /* result = element `first` of the array `second` */
  MDH_OP_STORE,         /* The reverse. */
  MDH_OP_JUMP,          /* To the instruction `second`. */
  MDH_OP_JUMP_UNLESS,   /* Likewise unless `first` holds. Sets `result` to 1 if rounding could decide otherwise. */
  MDH_OP_DOUBT,         /* `result` may have any value. */
  MDH_OP_DOUBT_ELEMENT, /* So may the element `first` of the array `second`. */
  MDH_OP_DOUBT_ARRAY,   /* So may all of its elements. */
  /* What starts here: a parallel loop; one of its points; one term of that point; the point's end; the epilogue. */
  MDH_OP_LOOP, MDH_OP_POINT, MDH_OP_TERM, MDH_OP_FINISH, MDH_OP_EPILOGUE
};
/* clang-format on */

/* The `detail` of a load or store whose element the terms of one point may share. */
enum { MDH_ACCESS_TO_BIN = 1 };
/* The `detail` of a move whose value is a product that tensor cores may add up, from exact or from rounded factors. */
enum { MDH_MATRIX_TERM = 1, MDH_TF32_TERM = 2 };

typedef struct mdh_instruction {
  unsigned char op, type;
  unsigned short detail;
  unsigned result, first, second;
} mdh_instruction;

/* One step from a C object into a part of it. The parts of a part follow it, and have a greater depth. */
typedef struct mdh_part {
  /* Null for the elements of an array; empty for a member without a name. "__real__" and "__imag__" are the parts of a
   * complex number, and "_Float16" or "__bf16" says that these bytes are one. */
  const char* member;
  long long offset; /* Of a member, in bytes. */
  long long size;   /* Of the member, or of one element. */
  int size_factor;  /* If not negative: the position in the values of an i64 that multiplies the size. */
  unsigned depth;
} mdh_part;

/* What a buffer is to the user. */
typedef struct mdh_shape {
  const char* name;
  /* The member of each struct in the table that points to a row, or null. The first part then gives their size. */
  const char* row_member;
  unsigned type;
  unsigned is_set_by_epilogue; /* It is then one variable, which needs no footprint. */
  unsigned part_count;
  const mdh_part* parts;
} mdh_shape;

/* A runtime skips a replay whose version it does not know. */
typedef struct mdh_replay {
  unsigned version;
  unsigned instruction_count, register_count, array_count, function_count;
  const mdh_instruction* instructions;
  const char* const* functions; /* Of <math.h>, by their names for double. */
  const mdh_shape* shapes;      /* One for each buffer, up to the last argument buffer at least. */
} mdh_replay;
enum { MDH_REPLAY_VERSION = 3 }; /* Version 2 lacks MDH_BF16, and 1 also MDH_F16 and the parts of numbers. */

/* Pieces. The runtime may cut a prepared call into pieces, for several devices or for a small one. A piece is a call
 * again, with other values and addresses: it runs one hom of the nest on a box. These three structs never grow. */

/* A dimension that may be cut. */
typedef struct mdh_axis {
  unsigned count; /* The position in the values of its extent, an i64. */
  unsigned is_reduced;
} mdh_axis;

/* Some accesses of a hom. The buffer may be scratch that passes from one hom to the next. */
typedef struct mdh_reach {
  unsigned buffer, use;      /* MDH_READ or MDH_WRITE. */
  unsigned finishes;         /* They happen where results are finished, and not where terms are computed. */
  unsigned has_other_writer; /* Another hom writes the buffer, or the other of those two halves does. */
} mdh_reach;

/* Two scratch buffers, for which the runtime provides the memory. `carried` takes unfinished results from piece to
 * piece. `parts` holds several such, without gaps, for MDH_ONLY_COMBINES. */
typedef struct mdh_handover {
  unsigned carried, parts;
} mdh_handover;

/* The role of a piece. `choose` may find no schedule for one with any of the first four. */
enum {
  MDH_RESUMES = 1,       /* What is carried comes before its own terms. */
  MDH_KEEPS = 2,         /* It leaves its results in what is carried, and does not finish them. */
  MDH_ONLY_TOTALS = 4,   /* With MDH_KEEPS, for one level of scans: it finds only their totals, and stores nothing. */
  MDH_ONLY_COMBINES = 8, /* It has no terms, but the given parts. */
  MDH_IS_SKIPPED = 16    /* For all other homs. */
};
enum { MDH_ANYWHERE = -1 };

typedef struct mdh_hom {
  unsigned role, parts;    /* Positions in the values, of an i64 each. */
  unsigned folds_in_place; /* Pieces of a reduced axis need no role, if they run in their order. */
  unsigned scan_levels;
  unsigned axis_count, reach_count, handover_count;
  const mdh_axis* axes;
  const mdh_reach* reaches;
  const mdh_handover* handovers;
  /* Returns the scalar operations, or zero if the hom does nothing. Otherwise it fills in a footprint for each reach,
   * of which only the part within the nest's own is accessed; `active` is MDH_ANYWHERE where nothing more is known.
   * One follows for the `carried` buffer of each handover. */
  double (*bound)(const mdh_value* values, mdh_footprint* footprints);
  /* Lets an axis start further on. For each buffer, it adds to `shifts` the bytes by which the address must move. */
  void (*advance)(mdh_value* values, unsigned axis, long long distance, long long* shifts);
} mdh_hom;

typedef struct mdh_nest {
  unsigned size;
  unsigned buffer_size, access_size, overlap_check_size, kernel_size, footprint_size, launch_size;
  unsigned needs;
  const char* name;
  const char* location;
  const char* ir;
  const char* opencl_source;
  const char* cuda_source; /* May be null. */
  /* The values of a call start with its arguments. The functions below fill in the rest. */
  unsigned argument_count, value_count;
  unsigned buffer_count, access_count, overlap_check_count, kernel_count, most_launches;
  const mdh_buffer* buffers;
  const mdh_access* accesses;
  const mdh_overlap_check* overlap_checks;
  const mdh_kernel* kernels;
  /* Evaluates the guards, and returns the reason why one fails. Otherwise it fills in one footprint for each access,
   * estimates the scalar operations of the call, and returns null. */
  const char* (*prepare)(mdh_value* values, mdh_footprint* footprints, double* work);
  /* Picks the schedule for these sizes and this device. Returns the number of launches, which may be zero, or -1 if
   * no schedule fits the device. It may be called again for another device. */
  int (*choose)(mdh_value* values, const mdh_device_facts* device, mdh_launch* launches);
  /* Runs on the host once the results are there. May be null. */
  void (*epilogue)(const mdh_value* values);
  void** state; /* One pointer that starts as null, for the runtime's own use. */
  /* The first descriptors ended here. */
  unsigned row_buffer_size, row_buffer_count;
  const mdh_row_buffer* row_buffers;
  /* Reports all accesses to the row buffers. Returns the reason why a guard fails, or null. */
  const char* (*survey)(const mdh_value* arguments, mdh_touch* touch, void* state);
  /* Later descriptors ended here. */
  const mdh_replay* replay; /* May be null. */
  /* And later ones here. Unless the next field is zero, it is one more than the position of an i32 argument. With a 1
   * there, `prepare` may be faster and give footprints that are too large, in memory that need not exist. */
  unsigned roughness;
  const char* compiler; /* Of this descriptor, such as "gcc-12". The tuner builds its candidates with the same. */
  /* And later ones here. If the next field is not null, `prepare` and `choose` read no buffer, and what they compute
   * for one device depends only on the arguments that are marked there; but for the waivers, which also depend on the
   * distance between their two buffers. It holds each argument's size in bytes, plus MDH_DECIDES as the mark. */
  const unsigned char* argument_roles;
  /* And later ones here. For each buffer, what `prepare` and `epilogue` may do with it. Null if nothing. */
  const unsigned char* host_uses;
  /* And later ones here. */
  unsigned hom_size, hom_count;
  const mdh_hom* homs; /* In the order in which they run. */
} mdh_nest;
enum { MDH_DECIDES = 128 };
enum { MDH_PREPARE_READS = 1, MDH_EPILOGUE_READS = 2, MDH_EPILOGUE_WRITES = 4 };

/* Room for the runtime's notes while the original loop runs. It needs no first contents. */
typedef struct mdh_call {
  long long notes[8];
} mdh_call;

/* Runs the nest and returns zero, or returns nonzero with nothing written: the caller must then run the original loop
 * and call mdh1_end. Both keep errno. Under MDH_VERIFY, mdh1_end reads and may write the arguments' buffers. */
int mdh1_begin(mdh_call* call, const mdh_nest* nest, const mdh_value* arguments);
void mdh1_end(mdh_call* call);

/* Regions. In a region the runtime may put off a nest, or leave its results on a device. So the region's host code
 * announces each access to memory that a nest could use. */

/* Several nests in one. */
typedef struct mdh_fusion mdh_fusion;

/* Group g of a launch accesses no byte of the buffer outside `g * stride + [first, end)`, counted from its address.
 * `use` is MDH_READ or MDH_WRITE. Where nothing is known, the range is +-2^60 with a stride of zero. */
typedef struct mdh_envelope {
  unsigned buffer, use;
  long long first, end, stride;
} mdh_envelope;

/* How `cpu` can run a part of a nest. */
typedef struct mdh_slices {
  unsigned size;
  unsigned most_envelopes;
  /* Takes a launch that `choose` gave for `cpu` without scratch, and changes it and the values so that its groups are
   * consecutive slices of one axis, with about `grains` register tiles along it each. The results keep their bits.
   * Returns the number of envelopes, which cover all that the groups access, or -1 with nothing changed. */
  int (*cut)(mdh_value* values, const mdh_device_facts* device, mdh_launch* launch, long long grains,
             mdh_envelope* envelopes);
} mdh_slices;

/* Reports the memory that a function of a nest's descriptor is going to access, each part before it is read. An access
 * has its address in `table`, and the row zero. */
typedef void mdh_inspect(const mdh_value* values, mdh_touch* touch, void* state);

typedef struct mdh_region_nest {
  unsigned size;
  const mdh_nest* nest;
  /* Null where the function accesses no memory. The first two need only the arguments, with the rows placed for
   * `prepare`. */
  mdh_inspect *inspect_survey, *inspect_prepare, *inspect_epilogue;
  unsigned survey_reads_rows; /* Then nothing can tell what it reads, and the nest runs alone. */
  const mdh_slices* slices;   /* May be null. */
  unsigned fusion_count;
  const mdh_fusion* const* fusions; /* Those that start with this nest, the better first. */
} mdh_region_nest;

/* An entry in one of the lists of a fusion's member. This struct and the next two never grow. */
typedef struct mdh_place {
  unsigned member, position;
} mdh_place;

/* Two buffers that must have one address. */
typedef struct mdh_tie {
  mdh_place first, second;
} mdh_tie;

/* An access by which a member writes what the fused nest does not. Nothing may ever read that. It may share no byte
 * with a footprint of the fused nest, nor with an omission of another array. */
typedef struct mdh_omission {
  mdh_place access;
  unsigned array;
} mdh_omission;

/* It may run in place of consecutive, prepared calls of its members, if its own guards hold too. */
struct mdh_fusion {
  unsigned size;
  unsigned suits_cpu, suits_gpu; /* By `is_gpu` of the device's facts. */
  unsigned outgrows_first;       /* A later member has more loops: a brief call may start a long one. */
  unsigned member_count, argument_count, tie_count, omission_count;
  const mdh_region_nest* fused; /* Its `prepare` reads no buffer, and it has no epilogue. */
  const mdh_nest* const* members;
  const mdh_place* arguments; /* Of the fused nest, among the members' values. */
  const mdh_tie* ties;
  const mdh_omission* omissions;
};

/* What a thread's regions share. While `is_busy` is zero, no access needs to be announced. */
typedef struct mdh_region {
  int is_busy;
} mdh_region;

/* A variable of the region's host code. */
typedef struct mdh_lifetime {
  mdh_region* region;
  const volatile void* address;
  unsigned long bytes;
} mdh_lifetime;

/* All of these keep errno. The first gives the calling thread's region. */
mdh_region* mdh1_region(void);
/* Like mdh1_begin. `call` is the start of `call_bytes` bytes that hold the nest's results for the caller's variables.
 */
int mdh1_begin_in(mdh_region* region, mdh_call* call, unsigned long call_bytes, const mdh_region_nest* nest,
                  const mdh_value* arguments);
/* Comes before the host accesses these bytes. `use` is MDH_READ, MDH_WRITE or MDH_OVERWRITE. */
void mdh1_touch(mdh_region* region, const volatile void* address, unsigned long bytes, int use);
/* Comes before the host reads a string, which may be null. */
void mdh1_touch_string(mdh_region* region, const char* string);
/* Comes before `free`, or with a nonzero `keeps_contents` before `realloc`. */
void mdh1_release(mdh_region* region, void* block, int keeps_contents);
/* Comes before a variable ceases to exist. */
void mdh1_expire(const mdh_lifetime* variable);
/* Comes before the host reads a clock: waits for all nests. */
void mdh1_wait(mdh_region* region);
/* Comes before anything else that may access memory, and at the region's end: gives the host all results. */
void mdh1_finish(mdh_region* const* region);

/* For `prepare`: runs the groups of a kernel without local memory on the threads of `cpu`. The kernel is given for each
 * instruction set, and may be null for all but the first. */
void mdh1_share(mdh_cpu_kernel* const* kernel, const mdh_value* values, void* const* buffers, unsigned groups);

#ifdef __cplusplus
}
#endif

#endif
