// cuBLAS and cuDNN. They use TF32 only for a row of that type.
#include "tests/gpu/timings/rows.h"

#include <cublasLt.h>
#include <cublas_v2.h>
#include <cuda_runtime_api.h>
#ifdef MDH_HAS_CUDNN
#include <cudnn.h>
#endif

#include <chrono>
#include <memory>
#include <stdexcept>
#include <type_traits>

namespace mdh::timings {
namespace {

using Clock = std::chrono::steady_clock;
using Call = std::function<void()>;

template <class Status> void check(Status status, const char* what) {
  if (status != Status{})
    throw std::runtime_error(std::string(what) + " failed with status " + std::to_string(static_cast<int>(status)));
}

template <class Object, class Status, class... Parameters>
auto create(Status (*make)(Object**, Parameters...), Status (*destroy)(Object*),
            std::type_identity_t<Parameters>... arguments) {
  Object* object = nullptr;
  check(make(&object, arguments...), "creating a handle");
  return std::unique_ptr<Object, Status (*)(Object*)>(object, destroy);
}

class DeviceArray {
public:
  explicit DeviceArray(std::size_t bytes) : bytes_(bytes) {
    void* address = nullptr;
    check(cudaMalloc(&address, std::max<std::size_t>(bytes_, 1)), "cudaMalloc");
    memory_.reset(address);
  }

  void* data() const { return memory_.get(); }
  float* floats() const { return static_cast<float*>(data()); }
  void load(const Array& from) const {
    if (bytes_ > 0)
      check(cudaMemcpy(data(), from.data(), bytes_, cudaMemcpyDefault), "cudaMemcpy");
  }
  void store(Array& to) const { check(cudaMemcpy(to.data(), data(), bytes_, cudaMemcpyDefault), "cudaMemcpy"); }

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

cudaDataType typeOf(const Array& array) {
  switch (array.element()) {
  case Element::Half:
    return CUDA_R_16F;
  case Element::Double:
    return CUDA_R_64F;
  case Element::Int8:
    return CUDA_R_8I;
  case Element::Int32:
    return CUDA_R_32I;
  default:
    return CUDA_R_32F;
  }
}

/// How cuBLAS sums, and a one of that type.
std::pair<cublasComputeType_t, const void*> arithmeticOf(Element input) {
  static constexpr float oneFloat = 1;
  static constexpr double oneDouble = 1;
  static constexpr std::int32_t oneInt = 1;
  switch (input) {
  case Element::Tf32:
    return {CUBLAS_COMPUTE_32F_FAST_TF32, &oneFloat};
  case Element::Double:
    return {CUBLAS_COMPUTE_64F, &oneDouble};
  case Element::Int8:
    return {CUBLAS_COMPUTE_32I, &oneInt};
  default:
    return {CUBLAS_COMPUTE_32F, &oneFloat};
  }
}

class Bench {
public:
  Bench(const Arrays& arrays, int repeats)
      : arrays_(arrays), repeats_(repeats), first_(arrays.first.bytes()), second_(arrays.second.bytes()),
        output_(arrays.output.bytes()), bias_(arrays.bias.bytes()) {}

  std::optional<PeerRun> operator()(const Stencil& /*shape*/) const { return std::nullopt; }
  std::optional<PeerRun> operator()(const Scan& /*shape*/) const { return std::nullopt; }

  /// cuBLAS is column-major, so it computes the transposed product.
  std::optional<PeerRun> operator()(const Product& shape) const {
    if (shape.hasBiasAndRelu)
      return layer(shape);
    const auto owner = create(cublasCreate, cublasDestroy);
    cublasHandle_t handle = owner.get();
    if (arrays_.first.element() != Element::Float)
      return typedProduct(handle, shape);
    const int m = shape.m, n = shape.n, k = shape.k;
    const float one = 1, *a = first_.floats(), *b = second_.floats();
    float* c = output_.floats();
    if (m == 1 && n == 1) {
      check(cublasSetPointerMode(handle, CUBLAS_POINTER_MODE_DEVICE), "cublasSetPointerMode");
      PeerRun run = measure("cuBLAS", false, [&] { check(cublasSdot(handle, k, a, 1, b, 1, c), "cublasSdot"); });
      run.output.fill([sum = run.output[0] + arrays_.output[0]] { return sum; });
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
  PeerRun typedProduct(cublasHandle_t handle, const Product& shape) const {
    const auto arithmetic = arithmeticOf(arrays_.first.element());
    const cudaDataType input = typeOf(arrays_.first);
    return measure("cuBLAS", true, [&] {
      check(cublasGemmEx(handle, shape.transposesB ? CUBLAS_OP_T : CUBLAS_OP_N, CUBLAS_OP_N, shape.n, shape.m, shape.k,
                         arithmetic.second, second_.data(), input, shape.transposesB ? shape.k : shape.n, first_.data(),
                         input, shape.k, arithmetic.second, output_.data(), typeOf(arrays_.output), shape.n,
                         arithmetic.first, CUBLAS_GEMM_DEFAULT),
            "cublasGemmEx");
    });
  }

  /// Only cuBLASLt has epilogues. Its bias has an element for each row of the transposed product, as we need.
  PeerRun layer(const Product& shape) const {
    const auto handle = create(cublasLtCreate, cublasLtDestroy);
    const auto product = create(cublasLtMatmulDescCreate, cublasLtMatmulDescDestroy, CUBLAS_COMPUTE_32F, CUDA_R_32F);
    const auto set = [&](cublasLtMatmulDescAttributes_t attribute, auto value) {
      check(cublasLtMatmulDescSetAttribute(product.get(), attribute, &value, sizeof value),
            "cublasLtMatmulDescSetAttribute");
    };
    set(CUBLASLT_MATMUL_DESC_EPILOGUE, std::uint32_t{CUBLASLT_EPILOGUE_RELU_BIAS});
    set(CUBLASLT_MATMUL_DESC_BIAS_POINTER, bias_.data());
    const auto layout = [](const Array& array, int rows, int columns) {
      return create(cublasLtMatrixLayoutCreate, cublasLtMatrixLayoutDestroy, typeOf(array), rows, columns, rows);
    };
    const auto b = layout(arrays_.second, shape.n, shape.k), a = layout(arrays_.first, shape.k, shape.m),
               c = layout(arrays_.output, shape.n, shape.m);

    const std::uint64_t room = 32 << 20; // What NVIDIA advises for Hopper.
    const DeviceArray workspace(room);
    const auto preference = create(cublasLtMatmulPreferenceCreate, cublasLtMatmulPreferenceDestroy);
    check(cublasLtMatmulPreferenceSetAttribute(preference.get(), CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES, &room,
                                               sizeof room),
          "cublasLtMatmulPreferenceSetAttribute");
    int found = 0;
    cublasLtMatmulHeuristicResult_t best{};
    check(cublasLtMatmulAlgoGetHeuristic(handle.get(), product.get(), b.get(), a.get(), c.get(), c.get(),
                                         preference.get(), 1, &best, &found),
          "cublasLtMatmulAlgoGetHeuristic");
    check(found == 1 ? best.state : CUBLAS_STATUS_NOT_SUPPORTED, "cuBLASLt's best algorithm");
    const float one = 1, zero = 0;
    return measure("cuBLASLt", false, [&] {
      check(cublasLtMatmul(handle.get(), product.get(), &one, second_.data(), b.get(), first_.data(), a.get(), &zero,
                           output_.data(), c.get(), output_.data(), c.get(), &best.algo, workspace.data(), room,
                           nullptr),
            "cublasLtMatmul");
    });
  }

  PeerRun measure(const char* library, bool readsOutput, const Call& call) const {
    PeerRun run{library, arrays_.output, {}};
    std::vector<double> kernel, whole;
    for (int repeat = 0; repeat <= repeats_; ++repeat) {
      const auto start = Clock::now();
      first_.load(arrays_.first);
      second_.load(arrays_.second);
      bias_.load(arrays_.bias);
      if (readsOutput)
        output_.load(arrays_.output);
      call();
      output_.store(run.output);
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
  DeviceArray first_, second_, output_, bias_;
};

#ifdef MDH_HAS_CUDNN
auto describeImages(cudnnTensorFormat_t format, cudnnDataType_t type, int batch, int side, int channels) {
  auto tensor = create(cudnnCreateTensorDescriptor, cudnnDestroyTensorDescriptor);
  check(cudnnSetTensor4dDescriptor(tensor.get(), format, type, batch, channels, side, side),
        "cudnnSetTensor4dDescriptor");
  return tensor;
}

auto describeConvolution(const Convolution& shape, cudnnMathType_t math) {
  auto convolution = create(cudnnCreateConvolutionDescriptor, cudnnDestroyConvolutionDescriptor);
  check(cudnnSetConvolution2dDescriptor(convolution.get(), 0, 0, shape.stride, shape.stride, 1, 1,
                                        CUDNN_CROSS_CORRELATION, CUDNN_DATA_FLOAT),
        "cudnnSetConvolution2dDescriptor");
  check(cudnnSetConvolutionGroupCount(convolution.get(), shape.isDepthwise ? shape.channels : 1),
        "cudnnSetConvolutionGroupCount");
  check(cudnnSetConvolutionMathType(convolution.get(), math), "cudnnSetConvolutionMathType");
  return convolution;
}

/// With the algorithm that cuDNN itself finds fastest.
std::optional<PeerRun> Bench::operator()(const Convolution& shape) const {
  const auto handle = create(cudnnCreate, cudnnDestroy);
  const bool isHalf = arrays_.first.element() == Element::Half;
  const cudnnDataType_t type = isHalf ? CUDNN_DATA_HALF : CUDNN_DATA_FLOAT;
  const cudnnTensorFormat_t format = shape.hasChannelsFirst ? CUDNN_TENSOR_NCHW : CUDNN_TENSOR_NHWC;
  const auto input = describeImages(format, type, shape.batch, shape.side, shape.channels);
  const auto output = describeImages(format, type, shape.batch, shape.outputSide(), shape.filters);
  const auto convolution = describeConvolution(shape, isHalf ? CUDNN_TENSOR_OP_MATH : CUDNN_FMA_MATH);
  const auto filter = create(cudnnCreateFilterDescriptor, cudnnDestroyFilterDescriptor);
  check(cudnnSetFilter4dDescriptor(filter.get(), type, format, shape.filters, shape.isDepthwise ? 1 : shape.channels,
                                   shape.window, shape.window),
        "cudnnSetFilter4dDescriptor");
  int found = 0;
  cudnnConvolutionFwdAlgoPerf_t best{};
  check(cudnnFindConvolutionForwardAlgorithm(handle.get(), input.get(), filter.get(), convolution.get(), output.get(),
                                             1, &found, &best),
        "cudnnFindConvolutionForwardAlgorithm");
  check(found == 1 ? best.status : CUDNN_STATUS_NOT_SUPPORTED, "cuDNN's best algorithm");
  if (isHalf) // The search also tries without tensor cores. Floats must keep their mode, which rules out TF32.
    check(cudnnSetConvolutionMathType(convolution.get(), best.mathType), "cudnnSetConvolutionMathType");
  const DeviceArray workspace(best.memory);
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
  return std::string(device.name) + ", without TF32 unless a row says so. cuBLAS " + std::to_string(CUBLAS_VERSION) +
         ". " + describeCudnn();
}

std::optional<double> copyBandwidth() {
  constexpr std::size_t bytes = std::size_t{1} << 29;
  const DeviceArray from(bytes), to(bytes);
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
