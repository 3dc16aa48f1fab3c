#include "format/model_kind.h"

#include "base/error.h"

namespace milrun {
namespace {

constexpr std::pair<int, const char*> kKindNames[] = {
    {300, "glmRegressor"},
    {301, "supportVectorRegressor"},
    {302, "treeEnsembleRegressor"},
    {303, "NeuralNetworkRegressor"},
    {304, "bayesianProbitRegressor"},
    {400, "glmClassifier"},
    {401, "supportVectorClassifier"},
    {402, "treeEnsembleClassifier"},
    {403, "NeuralNetworkClassifier"},
    {404, "kNearestNeighborsClassifier"},
    {500, "NeuralNetwork"},
    {501, "itemSimilarityRecommender"},
    {555, "customModel"},
    {556, "linkedModel"},
    {560, "classConfidenceThresholding"},
    {600, "oneHotEncoder"},
    {601, "imputer"},
    {602, "featureVectorizer"},
    {603, "dictVectorizer"},
    {604, "scaler"},
    {606, "categoricalMapping"},
    {607, "normalizer"},
    {609, "arrayFeatureExtractor"},
    {900, "identity"},
    {2000, "textClassifier"},
    {2001, "wordTagger"},
    {2002, "visionFeaturePrint"},
    {2003, "soundAnalysisPreprocessing"},
    {2004, "gazetteer"},
    {2005, "wordEmbedding"},
    {2006, "audioFeaturePrint"},
    {3000, "serializedModel"},
};

constexpr const char* kHowToExport =
    "milrun runs ML Programs: export the source model again with coremltools, "
    "as ct.convert(model, convert_to=\"mlprogram\")";

}  // namespace

void refuse_model_kind(int64_t kind) {
  if (kind == kNonMaximumSuppression) {
    fail(ErrorKind::Unsupported, "this is a compiled nonMaximumSuppression stage, whose layout is not documented; ",
         "load the .mlpackage that it was compiled from");
  }
  for (const auto& [number, name] : kKindNames) {
    if (number == kind) {
      const bool is_old_network = std::string_view(name).starts_with("NeuralNetwork");
      fail(ErrorKind::Unsupported, is_old_network ? "this model is in the old " : "this model is of the ", name,
           is_old_network ? " format. " : " kind. ", kHowToExport);
    }
  }
  fail(ErrorKind::Unsupported, "this model is of an unknown kind (", kind, "). ", kHowToExport);
}

}  // namespace milrun
