"""The constants of tuning. One setting serves all data; the switches are for ablations."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Config:
    # The sample. Text has no second pass, so its sample is as large as a text term can use.
    sample_rows: int = 100_000
    sample_cells: int = 20_000_000
    min_sample_rows: int = 1000
    text_rows: int = 1_000_000
    text_bytes: int = 128_000_000
    image_rows: int = 6000
    # The rows that a rare class keeps in the sample.
    class_quota: int = 1000

    # Switches for the parts of the model of tables.
    duplicates: bool = True
    cycles: bool = True
    gaussian: bool = True
    ridge: bool = True
    projections: bool = True
    stacking: bool = True
    shrinkage: bool = True

    # Bins. A column gets fewer when bins times classes would pass `binned_counts` in all.
    max_bins: int = 128
    min_bins: int = 10
    binned_counts: int = 1_000_000
    # With fewer missing cells than this, a missing cell gives no evidence.
    min_missing: int = 5
    # Sharp changes of the class shares, and the log-likelihood that one must gain beyond one for
    # each class. Noise seldom gives 6.
    max_steps: int = 3
    step_gain: float = 12.0

    # Smoothing of one column, smoothest first: widths for numbers, pseudo-counts for categories.
    widths: tuple[float, ...] = (0.16, 0.08, 0.04, 0.02, 0.01, 0.004, 0.001)
    pseudo_counts: tuple[float, ...] = (32.0, 16.0, 8.0, 4.0, 2.0, 1.0, 0.5)
    number_pseudo_count: float = 2.0
    # What each step toward less smoothing must gain in log-likelihood, so that noise stays smooth.
    roughness_cost: float = 0.3

    # Interactions, and their smoothing: the width for two, three and four columns, the share that
    # other categories get, and the multiples of both that are tried.
    interactions: int = 75
    orders: tuple[int, ...] = (2, 3, 4)
    joint_widths: tuple[float, ...] = (0.025, 0.05, 0.083)
    joint_share: float = 0.02
    joint_multiples: tuple[float, ...] = (2.0, 1.0, 0.5)
    joint_pseudo_count: float = 0.5

    # Stacking. The more terms share the evidence, the smaller each weight should be.
    ridge_per_term: float = 0.25
    whole_ridge: float = 3.0
    class_ridge: float = 50.0
    offset_ridge: float = 1.0
    # The part of the ridge on single columns that pulls toward their mean weight, and not toward 0.
    pooling: float = 0.9
    # A column's own term may take back this much for each interaction that repeats it.
    repeat_allowance: float = 0.1
    # With fewer rows than this, no weight is fitted.
    min_stacked_rows: int = 20

    # Text: whether linear SVMs refine the naive Bayes weights, and how the two are stacked.
    text_refinement: bool = True
    text_ridges: tuple[float, ...] = (1.0, 1.0, 0.2, 0.2)
    text_prior_ridge: float = 0.5
    text_offset_ridge: float = 4.0

    # Images: whether patterns are searched for, and the fall in log-loss that a change must give.
    # Later images are seldom as well aligned as training ones, so less pooling must earn more.
    pattern_search: bool = True
    pattern_gain: float = 0.003
    less_pooling_gain: float = 0.02
    image_offset_ridge: float = 2.0

    def capacity(self, n_columns: int, text_bytes: float = 0.0) -> int:
        """Return how many rows a sample holds, if a row has `text_bytes` of text on average."""
        most = self.sample_rows
        if text_bytes:
            most = min(self.text_rows, int(self.text_bytes / text_bytes))
        return min(most, max(self.min_sample_rows, self.sample_cells // max(1, n_columns)))


DEFAULT = Config()
