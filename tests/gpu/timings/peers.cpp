// cuBLAS and cuDNN, in plain single precision.
#include "tests/gpu/timings/rows.h"

#include <cublas_v2.h>
#include <cuda_runtime_api.h>
#ifdef MDH_HAS_CUDNN
#include <cudnn.h>
#endif

#include <chrono>
#include <memory>
#include <stdexcept>

namespace mdh::timings {
namespace {

using Clock = std::chrono::steady_clock;
using Call = std::function<void()>;

template <class Status> void check(Status status, const char* what) {
  if (status != Status{})
    throw std::runtime_error(std::string(what) + " failed with status " + std::to_string(static_cast<int>(status)));
}

template <class Object, class Status> auto create(Status (*make)(Object**), Status (*destroy)(Object*)) {
  Object* object = nullptr;
  check(make(&object), "creating a handle");
  return std::unique_ptr<Object, Status (*)(Object*)>(object, destroy);
}

class DeviceArray {
public:
  explicit DeviceArray(std::size_t count) : bytes_(count * sizeof(float)) {
    void* address = nullptr;
    check(cudaMalloc(&address, std::max<std::size_t>(bytes_, 1)), "cudaMalloc");
    memory_.reset(address);
  }

  float* data() const { return static_cast<float*>(memory_.get()); }
  void load(const float* from) const { check(cudaMemcpy(data(), from, bytes_, cudaMemcpyDefault), "cudaMemcpy"); }
  void store(float* to) const { check(cudaMemcpy(to, data(), bytes_, cudaMemcpyDefault), "cudaMemcpy"); }

private:
  std::size_t bytes_;
  std::unique_ptr<void, cudaError_t (*)(void*)> memory_{nullptr, cudaFree};
};

/// The stream waits while the call is queued, so that the library's work on the host does not count.
double kernelSeconds(const Call& call) {
  const auto start = create(cudaEventCreate, cudaEventDestroy), stop = create(cudaEventCreate, cudaEventDestroy);
  const auto wait = [](void*) {
    for (const auto until = Clock::now() + std::chrono::microseconds(500); Clock::now() < until;) {
    }
  };
  check(cudaLaunchHostFunc(nullptr, wait, nullptr), "cudaLaunchHostFunc");
  check(cudaEventRecord(start.get()), "cudaEventRecord");
  call();
  check(cudaEventRecord(stop.get()), "cudaEventRecord");
  check(cudaEventSynchronize(stop.get()), "cudaEventSynchronize");
  float milliseconds = 0;
  check(cudaEventElapsedTime(&milliseconds, start.get(), stop.get()), "cudaEventElapsedTime");
  return milliseconds / 1e3;
}

class Bench {
public:
  Bench(const Arrays& arrays, int repeats)
      : arrays_(arrays), repeats_(repeats), first_(arrays.first.size()), second_(arrays.second.size()),
        output_(arrays.output.size()) {}

  std::optional<PeerRun> operator()(const Stencil& /*shape*/) const { return std::nullopt; }

  /// cuBLAS is column-major, so it computes the transposed product.
  std::optional<PeerRun> operator()(const Product& shape) const {
    const auto owner = create(cublasCreate, cublasDestroy);
    cublasHandle_t handle = owner.get();
    const int m = shape.m, n = shape.n, k = shape.k;
    const float one = 1, *a = first_.data(), *b = second_.data();
    float* c = output_.data();
    if (m == 1 && n == 1) {
      check(cublasSetPointerMode(handle, CUBLAS_POINTER_MODE_DEVICE), "cublasSetPointerMode");
      PeerRun run = measure("cuBLAS", false, [&] { check(cublasSdot(handle, k, a, 1, b, 1, c), "cublasSdot"); });
      run.output.front() += arrays_.output.front();
      return run;
    }
    return measure("cuBLAS", true, [&] {
      if (shape.batch > 1)
        check(cublasSgemmStridedBatched(handle, CUBLAS_OP_N, CUBLAS_OP_N, n, m, k, &one, b, n, 1LL * k * n, a, k,
                                        1LL * m * k, &one, c, n, 1LL * m * n, shape.batch),
              "cublasSgemmStridedBatched");
      else if (n == 1)
        check(cublasSgemv(handle, CUBLAS_OP_T, k, m, &one, a, k, b, 1, &one, c, 1), "cublasSgemv");
      else if (m == 1)
        check(cublasSgemv(handle, CUBLAS_OP_N, n, k, &one, b, n, a, 1, &one, c, 1), "cublasSgemv");
      else
        check(cublasSgemm(handle, CUBLAS_OP_N, CUBLAS_OP_N, n, m, k, &one, b, n, a, k, &one, c, n), "cublasSgemm");
    });
  }

  std::optional<PeerRun> operator()(const Convolution& shape) const;

private:
  PeerRun measure(const char* library, bool readsOutput, const Call& call) const {
    PeerRun run{library, arrays_.output, {}};
    std::vector<double> kernel, whole;
    for (int repeat = 0; repeat <= repeats_; ++repeat) {
      const auto start = Clock::now();
      first_.load(arrays_.first.data());
      second_.load(arrays_.second.data());
      if (readsOutput)
        output_.load(arrays_.output.data());
      call();
      output_.store(run.output.data());
      if (repeat == 0) // It loads the library's kernels.
        continue;
      whole.push_back(std::chrono::duration<double>(Clock::now() - start).count());
      kernel.push_back(kernelSeconds(call));
    }
    run.times = {median(kernel), median(whole)};
    return run;
  }

  const Arrays& arrays_;
  int repeats_;
  DeviceArray first_, second_, output_;
};

#ifdef MDH_HAS_CUDNN
auto describeImages(int batch, int side, int channels) {
  auto tensor = create(cudnnCreateTensorDescriptor, cudnnDestroyTensorDescriptor);
  check(cudnnSetTensor4dDescriptor(tensor.get(), CUDNN_TENSOR_NHWC, CUDNN_DATA_FLOAT, batch, channels, side, side),
        "cudnnSetTensor4dDescriptor");
  return tensor;
}

auto describeConvolution(const Convolution& shape) {
  auto convolution = create(cudnnCreateConvolutionDescriptor, cudnnDestroyConvolutionDescriptor);
  check(cudnnSetConvolution2dDescriptor(convolution.get(), 0, 0, shape.stride, shape.stride, 1, 1,
                                        CUDNN_CROSS_CORRELATION, CUDNN_DATA_FLOAT),
        "cudnnSetConvolution2dDescriptor");
  check(cudnnSetConvolutionGroupCount(convolution.get(), shape.isDepthwise ? shape.channels : 1),
        "cudnnSetConvolutionGroupCount");
  check(cudnnSetConvolutionMathType(convolution.get(), CUDNN_FMA_MATH), "cudnnSetConvolutionMathType");
  return convolution;
}

/// With the algorithm that cuDNN itself finds fastest.
std::optional<PeerRun> Bench::operator()(const Convolution& shape) const {
  const auto handle = create(cudnnCreate, cudnnDestroy);
  const auto input = describeImages(shape.batch, shape.side, shape.channels);
  const auto output = describeImages(shape.batch, shape.outputSide(), shape.filters);
  const auto convolution = describeConvolution(shape);
  const auto filter = create(cudnnCreateFilterDescriptor, cudnnDestroyFilterDescriptor);
  check(cudnnSetFilter4dDescriptor(filter.get(), CUDNN_DATA_FLOAT, CUDNN_TENSOR_NHWC, shape.filters,
                                   shape.isDepthwise ? 1 : shape.channels, shape.window, shape.window),
        "cudnnSetFilter4dDescriptor");
  int found = 0;
  cudnnConvolutionFwdAlgoPerf_t best{};
  check(cudnnFindConvolutionForwardAlgorithm(handle.get(), input.get(), filter.get(), convolution.get(), output.get(),
                                             1, &found, &best),
        "cudnnFindConvolutionForwardAlgorithm");
  check(found == 1 ? best.status : CUDNN_STATUS_NOT_SUPPORTED, "cuDNN's best algorithm");
  const DeviceArray workspace((best.memory / sizeof(float)) + 1);
  const float one = 1, zero = 0;
  return measure("cuDNN", false, [&] {
    check(cudnnConvolutionForward(handle.get(), &one, input.get(), first_.data(), filter.get(), second_.data(),
                                  convolution.get(), best.algo, workspace.data(), best.memory, &zero, output.get(),
                                  output_.data()),
          "cudnnConvolutionForward");
  });
}

std::string describeCudnn() { return "cuDNN " + std::to_string(cudnnGetVersion()) + '.'; }
#else
std::optional<PeerRun> Bench::operator()(const Convolution& /*shape*/) const { return std::nullopt; }

std::string describeCudnn() { return "cuDNN is skipped: it was not found, so set CUDNN_ROOT to its folder."; }
#endif

} // namespace

std::string describePeers() {
  cudaDeviceProp device{};
  check(cudaGetDeviceProperties(&device, 0), "cudaGetDeviceProperties");
  return std::string(device.name) + ", without TF32. cuBLAS " + std::to_string(CUBLAS_VERSION) + ". " + describeCudnn();
}

std::optional<double> copyBandwidth() {
  constexpr std::size_t count = std::size_t{1} << 27, bytes = count * sizeof(float);
  const DeviceArray from(count), to(count);
  std::vector<double> seconds(9);
  for (double& time : seconds)
    time = kernelSeconds(
        [&] { check(cudaMemcpyAsync(to.data(), from.data(), bytes, cudaMemcpyDeviceToDevice), "cudaMemcpyAsync"); });
  return 2.0 * bytes / median(seconds);
}

std::optional<PeerRun> runPeer(const Shape& shape, const Arrays& arrays, int repeats) {
  return std::visit(Bench(arrays, repeats), shape);
}

} // namespace mdh::timings
