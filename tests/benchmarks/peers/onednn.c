#include "driver.h"
#include "peers/peers.h"

#include <dnnl.h>
#include <dnnl_debug.h>
#include <omp.h>
#include <stdio.h>

static void require(dnnl_status_t status) {
  if (status != dnnl_success)
    fail("oneDNN: %s", dnnl_status2str(status));
}

void onednnSgemm(const Product* p) {
  if (p->batch != 1)
    decline();
  require(dnnl_sgemm(p->transposedA ? 'T' : 'N', p->transposedB ? 'T' : 'N', p->m, p->n, p->k, 1, p->a, pitchOfA(p),
                     p->b, pitchOfB(p), 1, p->c, p->n));
}

typedef struct {
  dnnl_primitive_t primitive;
  dnnl_stream_t stream;
  dnnl_exec_arg_t arguments[3];
} Matmul;

static dnnl_memory_desc_t layoutOf(int batch, int rows, int columns, bool transposed) {
  dnnl_memory_desc_t layout;
  dnnl_dims_t extents = {batch, rows, columns};
  require(dnnl_memory_desc_init_by_tag(&layout, 3, extents, dnnl_f32, transposed ? dnnl_acb : dnnl_abc));
  return layout;
}

static dnnl_exec_arg_t argument(int role, const dnnl_memory_desc_t* layout, dnnl_engine_t engine, const float* data) {
  dnnl_exec_arg_t result = {role, NULL};
  require(dnnl_memory_create(&result.memory, layout, engine, (void*)data));
  return result;
}

static dnnl_primitive_attr_t addToDestination(void) {
  dnnl_post_ops_t sum;
  require(dnnl_post_ops_create(&sum));
  require(dnnl_post_ops_append_sum(sum, 1));
  dnnl_primitive_attr_t attributes;
  require(dnnl_primitive_attr_create(&attributes));
  require(dnnl_primitive_attr_set_post_ops(attributes, sum));
  return attributes;
}

static Matmul createMatmul(const Product* p) {
  dnnl_engine_t engine;
  require(dnnl_engine_create(&engine, dnnl_cpu, 0));
  dnnl_memory_desc_t a = layoutOf(p->batch, p->m, p->k, p->transposedA);
  dnnl_memory_desc_t b = layoutOf(p->batch, p->k, p->n, p->transposedB);
  dnnl_memory_desc_t c = layoutOf(p->batch, p->m, p->n, false);
  dnnl_matmul_desc_t operation;
  require(dnnl_matmul_desc_init(&operation, &a, &b, NULL, &c));
  dnnl_primitive_desc_t descriptor;
  require(dnnl_primitive_desc_create(&descriptor, &operation, addToDestination(), engine, NULL));

  Matmul matmul = {.arguments = {argument(DNNL_ARG_SRC, &a, engine, p->a), argument(DNNL_ARG_WEIGHTS, &b, engine, p->b),
                                 argument(DNNL_ARG_DST, &c, engine, p->c)}};
  require(dnnl_primitive_create(&matmul.primitive, descriptor));
  require(dnnl_stream_create(&matmul.stream, engine, dnnl_stream_default_flags));
  return matmul;
}

void onednnMatmul(const Product* p) {
  static Matmul matmul;
  static int last;
  if (isNewProblem(&last)) {
    dnnl_primitive_destroy(matmul.primitive);
    matmul = createMatmul(p);
  }
  require(dnnl_primitive_execute(matmul.primitive, matmul.stream, 3, matmul.arguments));
  require(dnnl_stream_wait(matmul.stream));
}

typedef struct {
  dnnl_primitive_t primitive;
  int argumentCount;
  dnnl_exec_arg_t arguments[3];
} Step;

// A convolution, and the reorders around it.
typedef struct {
  dnnl_stream_t stream;
  int stepCount;
  Step steps[3];
} Plan;

static void runStep(const Step* step, dnnl_stream_t stream) {
  require(dnnl_primitive_execute(step->primitive, stream, step->argumentCount, step->arguments));
  require(dnnl_stream_wait(stream));
}

static Step reorder(dnnl_memory_t from, dnnl_memory_t to, dnnl_engine_t engine, dnnl_primitive_attr_t attributes) {
  const dnnl_memory_desc_t *source, *destination;
  require(dnnl_memory_get_memory_desc(from, &source));
  require(dnnl_memory_get_memory_desc(to, &destination));
  dnnl_primitive_desc_t descriptor;
  require(dnnl_reorder_primitive_desc_create(&descriptor, source, engine, destination, engine, attributes));
  Step step = {NULL, 2, {{DNNL_ARG_FROM, from}, {DNNL_ARG_TO, to}}};
  require(dnnl_primitive_create(&step.primitive, descriptor));
  return step;
}

static dnnl_memory_desc_t imageLayout(int batch, int channels, int rows, int columns, dnnl_format_tag_t tag) {
  dnnl_memory_desc_t layout;
  require(dnnl_memory_desc_init_by_tag(&layout, 4, (dnnl_dims_t){batch, channels, rows, columns}, dnnl_f32, tag));
  return layout;
}

static dnnl_format_tag_t tagOf(const Convolution* x) { return x->hasChannelsFirst ? dnnl_nchw : dnnl_nhwc; }

static dnnl_memory_desc_t filterLayout(const Convolution* x, bool isOurs) {
  if (!x->isDepthwise)
    return imageLayout(x->k, x->c, x->r, x->s, isOurs ? tagOf(x) : dnnl_format_tag_any);
  dnnl_memory_desc_t layout;
  dnnl_dims_t extents = {x->c, 1, 1, x->r, x->s};
  require(dnnl_memory_desc_init_by_tag(&layout, 5, extents, dnnl_f32, isOurs ? dnnl_goihw : dnnl_format_tag_any));
  return layout;
}

static dnnl_primitive_desc_t describeConvolution(const Convolution* x, dnnl_alg_kind_t algorithm, dnnl_format_tag_t tag,
                                                 dnnl_engine_t engine) {
  dnnl_memory_desc_t in = imageLayout(x->n, x->c, x->h, x->w, tag), out = imageLayout(x->n, x->k, x->p, x->q, tag);
  dnnl_memory_desc_t filter = filterLayout(x, false);
  dnnl_dims_t strides = {x->stride, x->stride}, padding = {0, 0};
  dnnl_convolution_desc_t operation;
  require(dnnl_convolution_forward_desc_init(&operation, dnnl_forward_inference, algorithm, &in, &filter, NULL, &out,
                                             strides, padding, padding));
  dnnl_primitive_desc_t descriptor;
  dnnl_primitive_attr_t attributes = tag == tagOf(x) ? addToDestination() : NULL;
  dnnl_status_t status = dnnl_primitive_desc_create(&descriptor, &operation, attributes, engine, NULL);
  if (status == dnnl_unimplemented)
    decline();
  require(status);
  return descriptor;
}

static dnnl_exec_arg_t allocateAsPreferred(int role, dnnl_primitive_desc_t descriptor, dnnl_engine_t engine) {
  return argument(role, dnnl_primitive_desc_query_md(descriptor, dnnl_query_exec_arg_md, role), engine,
                  DNNL_MEMORY_ALLOCATE);
}

// By way of OIHW, since oneDNN has no reorder from OHWI to the layouts of Winograd's algorithm.
static void reorderFilter(const Convolution* x, dnnl_memory_t to, dnnl_engine_t engine, dnnl_stream_t stream) {
  const dnnl_memory_desc_t ours = filterLayout(x, true);
  const dnnl_memory_desc_t oihw = x->isDepthwise ? ours : imageLayout(x->k, x->c, x->r, x->s, dnnl_oihw);
  dnnl_memory_t from = argument(DNNL_ARG_FROM, &ours, engine, x->filter).memory;
  dnnl_memory_t between = argument(DNNL_ARG_TO, &oihw, engine, DNNL_MEMORY_ALLOCATE).memory;
  const Step first = reorder(from, between, engine, NULL), second = reorder(between, to, engine, NULL);
  runStep(&first, stream);
  runStep(&second, stream);
}

static Plan planConvolution(const Convolution* x, dnnl_alg_kind_t algorithm, dnnl_format_tag_t tag) {
  dnnl_engine_t engine;
  require(dnnl_engine_create(&engine, dnnl_cpu, 0));
  dnnl_stream_t stream;
  require(dnnl_stream_create(&stream, engine, dnnl_stream_default_flags));
  dnnl_primitive_desc_t descriptor = describeConvolution(x, algorithm, tag, engine);
  dnnl_primitive_t primitive;
  require(dnnl_primitive_create(&primitive, descriptor));

  const dnnl_memory_desc_t inLayout = imageLayout(x->n, x->c, x->h, x->w, tagOf(x));
  const dnnl_memory_desc_t outLayout = imageLayout(x->n, x->k, x->p, x->q, tagOf(x));
  const dnnl_exec_arg_t in = argument(DNNL_ARG_SRC, &inLayout, engine, x->in);
  const dnnl_exec_arg_t out = argument(DNNL_ARG_DST, &outLayout, engine, x->out);
  const dnnl_exec_arg_t weights = allocateAsPreferred(DNNL_ARG_WEIGHTS, descriptor, engine);
  reorderFilter(x, weights.memory, engine, stream);
  if (tag == tagOf(x))
    return (Plan){stream, 1, {{primitive, 3, {in, weights, out}}}};

  const dnnl_exec_arg_t source = allocateAsPreferred(DNNL_ARG_SRC, descriptor, engine);
  const dnnl_exec_arg_t destination = allocateAsPreferred(DNNL_ARG_DST, descriptor, engine);
  const Step before = reorder(in.memory, source.memory, engine, NULL);
  const Step after = reorder(destination.memory, out.memory, engine, addToDestination());
  return (Plan){stream, 3, {before, {primitive, 3, {source, weights, destination}}, after}};
}

static void convolve(const Convolution* x, dnnl_alg_kind_t algorithm, dnnl_format_tag_t tag) {
  static Plan plan;
  if (!plan.stream)
    plan = planConvolution(x, algorithm, tag);
  for (int i = 0; i < plan.stepCount; ++i)
    runStep(&plan.steps[i], plan.stream);
}

void onednnConvolution(const Convolution* x) { convolve(x, dnnl_convolution_direct, tagOf(x)); }
void onednnBlockedConvolution(const Convolution* x) { convolve(x, dnnl_convolution_direct, dnnl_format_tag_any); }
void onednnWinogradConvolution(const Convolution* x) { convolve(x, dnnl_convolution_winograd, dnnl_format_tag_any); }

const char* describeLibrary(void) {
  static char text[256];
  const dnnl_version_t* version = dnnl_version();
  snprintf(text, sizeof text, "oneDNN %d.%d.%d, %s, %d threads", version->major, version->minor, version->patch,
           dnnl_cpu_isa2str(dnnl_get_effective_cpu_isa()), omp_get_max_threads());
  return text;
}
