from sklearn.utils.estimator_checks import parametrize_with_checks

from naivete import NaiveBayes

WEIGHTS_ARE_NOT_REPEATS = dict.fromkeys(
    [
        "check_sample_weight_equivalence_on_dense_data",
        "check_sample_weight_equivalence_on_sparse_data",
    ],
    "tuning leaves a row out with its whole weight, and a few repeats may be natural twins",
)


@parametrize_with_checks([NaiveBayes()], expected_failed_checks=lambda _: WEIGHTS_ARE_NOT_REPEATS)
def test_the_default_model_passes_scikit_learns_checks(estimator, check):
    check(estimator)
