#include "network.h"

#include <algorithm>
#include <functional>
#include <numeric>
#include <thread>

namespace paddle_ner {

Network::Network(const std::filesystem::path& directory, const Options& options) {
  paddle_infer::Config config;
  config.SetModel((directory / "inference.json").string(), (directory / "inference.pdiparams").string());
  config.DisableGlogInfo();
  if (options.gpu >= 0) {
#ifdef PADDLE_NER_WITH_GPU
    config.EnableUseGpu(/*memory_pool_init_size_mb=*/256, options.gpu);
#else
    throw Error("This program was built without GPU support. Build it with -DWITH_GPU=ON and a GPU SDK.");
#endif
  } else {
    const int core_count = std::max(1u, std::thread::hardware_concurrency());
    config.DisableGpu();
    config.EnableONEDNN();
    config.SetOnednnCacheCapacity(4);  // by default it caches buffers for every input shape
    config.SetCpuMathLibraryNumThreads(options.threads > 0 ? options.threads : core_count);
  }
  predictor_ = paddle_infer::CreatePredictor(config);
  ids_ = predictor_->GetInputHandle("ids");
  lengths_ = predictor_->GetInputHandle("lengths");
  emissions_ = predictor_->GetOutputHandle(predictor_->GetOutputNames().at(0));
}

std::vector<float> Network::ComputeEmissions(const std::vector<std::int64_t>& ids,
                                             const std::vector<std::int64_t>& lengths) {
  const std::lock_guard lock(mutex_);
  const int batch_size = static_cast<int>(lengths.size());
  ids_->Reshape({batch_size, static_cast<int>(ids.size()) / batch_size});
  ids_->CopyFromCpu(ids.data());
  lengths_->Reshape({batch_size});
  lengths_->CopyFromCpu(lengths.data());
  if (!predictor_->Run()) throw Error("Paddle Inference could not run the model.");
  const std::vector<int> shape = emissions_->shape();
  std::vector<float> emissions(std::accumulate(shape.begin(), shape.end(), std::size_t{1}, std::multiplies<>()));
  emissions_->CopyToCpu(emissions.data());
  return emissions;
}

}  // namespace paddle_ner
