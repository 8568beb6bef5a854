// For tests only. No wheel has the official header, so this declares the symbols that our client uses,
// as the libpaddle.so of paddlepaddle 3.3 exports them (`nm -DC`).
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

namespace paddle {

class AnalysisConfig {
 public:
  enum class Precision { kFloat32 };

  AnalysisConfig();
  AnalysisConfig(const AnalysisConfig&) = delete;
  ~AnalysisConfig();

  void DisableGlogInfo();
  void DisableGpu();
  void EnableONEDNN();
  void EnableUseGpu(std::uint64_t megabytes, int device, Precision precision = Precision::kFloat32);
  void SetCpuMathLibraryNumThreads(int threads);
  void SetModel(const std::string& graph, const std::string& parameters);
  void SetOnednnCacheCapacity(int shapes);

 private:
  alignas(64) char room_for_the_real_members_[1 << 15];
};

}  // namespace paddle

namespace paddle_infer {

using Config = paddle::AnalysisConfig;

class Tensor {
 public:
  Tensor() = delete;
  // The real object is larger than this declaration, so it must not be freed by size.
  static void operator delete(void* memory) { ::operator delete(memory); }

  template <typename T>
  void CopyFromCpu(const T* values);
  template <typename T>
  void CopyToCpu(T* values) const;
  void Reshape(const std::vector<int>& shape);
  std::vector<int> shape() const;
};

class Predictor {
 public:
  Predictor() = delete;

  std::unique_ptr<Tensor> GetInputHandle(const std::string& name);
  std::unique_ptr<Tensor> GetOutputHandle(const std::string& name);
  std::vector<std::string> GetOutputNames();
  bool Run();
};

std::shared_ptr<Predictor> CreatePredictor(const Config& config);

}  // namespace paddle_infer
