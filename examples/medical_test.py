"""A positive test for a rare disease: Bayes' rule as a weighted model of one column."""

from naivete import NaiveBayes

PREVALENCE, SENSITIVITY, FALSE_POSITIVE_RATE = 0.01, 0.90, 0.09

# The four kinds of patient, each weighted by how common it is.
results = {"test": ["positive", "negative", "positive", "negative"]}
health = ["ill", "ill", "well", "well"]
shares = [
    PREVALENCE * SENSITIVITY,
    PREVALENCE * (1 - SENSITIVITY),
    (1 - PREVALENCE) * FALSE_POSITIVE_RATE,
    (1 - PREVALENCE) * (1 - FALSE_POSITIVE_RATE),
]
model = NaiveBayes(plain=True, alpha=0).fit(results, health, sample_weight=shares)
print(f"P(ill | positive) = {model.predict_proba_one({'test': 'positive'})['ill']:.1%}")

clinic = model.with_priors({"ill": 0.2, "well": 0.8})
print(f"Where one in five is ill: {clinic.predict_proba_one({'test': 'positive'})['ill']:.1%}")
