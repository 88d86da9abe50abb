from sklearn.utils.estimator_checks import parametrize_with_checks

from naivete import NaiveBayes


@parametrize_with_checks([NaiveBayes()])
def test_the_default_model_passes_scikit_learns_checks(estimator, check):
    check(estimator)
