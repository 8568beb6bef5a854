// The exported network, on Paddle Inference.
#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <mutex>
#include <vector>

#include "paddle_inference_api.h"
#include "paddle_ner/tagger.h"

namespace paddle_ner {

class Network {
 public:
  Network(const std::filesystem::path& directory, const Options& options);

  // Returns [batch][max_length][tags] emissions for padded [batch][max_length + 2] `ids` and [batch] `lengths`.
  std::vector<float> ComputeEmissions(const std::vector<std::int64_t>& ids, const std::vector<std::int64_t>& lengths);

 private:
  std::shared_ptr<paddle_infer::Predictor> predictor_;
  std::unique_ptr<paddle_infer::Tensor> ids_, lengths_, emissions_;
  std::mutex mutex_;
};

}  // namespace paddle_ner
