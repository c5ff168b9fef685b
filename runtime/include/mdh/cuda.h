/* For programs that use CUDA themselves. It needs no header of CUDA. docs/runtime.md states the rules. */
#ifndef MDH_CUDA_H
#define MDH_CUDA_H

#ifdef __cplusplus
extern "C" {
#endif

struct CUstream_st; /* NOLINT(readability-identifier-naming) */

/* Orders the calling thread's further nests on a stream: a cudaStream_t or a CUstream. A nest whose arrays all lie in
 * device memory then returns without waiting. Null takes the stream back; to name the default stream, pass
 * cudaStreamLegacy or cudaStreamPerThread. Returns the stream that was named before. */
struct CUstream_st* mdh1_set_cuda_stream(struct CUstream_st* stream);

#ifdef __cplusplus
}
#endif

#endif
