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
  if (!matmul.primitive)
    matmul = createMatmul(p);
  require(dnnl_primitive_execute(matmul.primitive, matmul.stream, 3, matmul.arguments));
  require(dnnl_stream_wait(matmul.stream));
}

const char* describeLibrary(void) {
  static char text[256];
  const dnnl_version_t* version = dnnl_version();
  snprintf(text, sizeof text, "oneDNN %d.%d.%d, %s, %d threads", version->major, version->minor, version->patch,
           dnnl_cpu_isa2str(dnnl_get_effective_cpu_isa()), omp_get_max_threads());
  return text;
}
