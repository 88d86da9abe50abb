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
    relatives: bool = True
    cycles: bool = True
    gaussian: bool = True
    discriminant: bool = True
    stacking: bool = True
    shrinkage: bool = True
    fallback: bool = True
    refining: bool = True

    # Cross-fitting. Only as many rows are tested as make `tested_scores` with their classes.
    # Members are added until they hold out `judged_rows`; from `one_fold_rows` each holds out one
    # fold, and not two. With fewer than `min_stacked_rows`, no weight is fitted.
    folds: int = 10
    members: int = 5
    tested_scores: int = 2_000_000
    judged_rows: int = 2000
    one_fold_rows: int = 25_000
    min_stacked_rows: int = 20
    # What a layer must gain in held-out log-loss: in standard errors, as a share, and in all.
    layer_errors: float = 1.0
    layer_share: float = 0.02
    layer_gain: float = 0.0003
    shrinkage_ridge: float = 1.0
    blend_ridge: float = 10.0

    # Bins. A column gets fewer when bins times classes would pass `binned_counts` in all, and its
    # counts join some of them when that would pass `single_counts`.
    max_bins: int = 128
    min_bins: int = 10
    binned_counts: int = 4_000_000
    single_counts: int = 200_000
    # With fewer missing cells than this, a missing cell is unknown.
    min_missing: int = 5

    # Smoothing of one column, smoothest first: widths for numbers, pseudo-counts for categories.
    widths: tuple[float, ...] = (0.16, 0.08, 0.04, 0.02, 0.01, 0.004, 0.001)
    pseudo_counts: tuple[float, ...] = (32.0, 16.0, 8.0, 4.0, 2.0, 1.0, 0.5)
    number_pseudo_count: float = 2.0
    # What each step toward less smoothing must gain in log-likelihood, so that noise stays smooth.
    roughness_cost: float = 2.0
    # The cells that the discriminant may read, and its smaller ridge as a share of the rows.
    discriminant_cells: int = 2_000_000
    bold_ridge: float = 1e-4

    # Pairs: how many, the cells of each alone and times the classes, and their smoothing. That is
    # the width, the share that other categories get, and the multiples of both that are tried.
    pairs: int = 25
    joint_cells: int = 300
    joint_counts: int = 20_000
    joint_width: float = 0.025
    joint_share: float = 0.02
    joint_multiples: tuple[float, ...] = (4.0, 2.0, 1.0, 0.5)
    joint_pseudo_count: float = 0.5

    # Stacking. The more terms share the evidence, the smaller each weight should be.
    stacked_rows: int = 10_000
    stacking_rounds: int = 30
    ridge_per_term: float = 0.25
    whole_ridge: float = 3.0
    offset_ridge: float = 1.0
    # The part of the ridge on single columns that pulls toward their mean weight, and not toward 0.
    pooling: float = 0.9
    # A column's own term may take back this much for each pair that repeats it.
    repeat_allowance: float = 0.1

    # Trees are tried if pairs took the share `tree_sign` of the loss away. They start from
    # `tree_start` of the evidence. Each must gain `tree_gain`, and `tree_patience` that do not end
    # them.
    tree_sign: float = 0.005
    trees: int = 1200
    tree_start: float = 0.3
    tree_gain: float = 3e-6
    tree_patience: int = 20
    tree_sources: int = 200
    tree_classes: int = 100
    # One tree: its cuts, its learning rate on 10,000 rows and how that grows, and its ridge.
    tree_depth: int = 7
    tree_rate: float = 0.22
    tree_rate_power: float = 0.3
    tree_ridge: float = 0.5
    # The search for its cuts: the rows as a share and at most, the axes, the ridge, the least gain
    # for each cell, and the most by which luck multiplies a gain.
    tree_share: float = 0.7
    tree_rows: float = 8000.0
    tree_axes: int = 16
    cut_ridge: float = 1.0
    cut_gain: float = 0.1
    tree_luck: float = 0.5

    # The share of the evidence that is unknown when a row is scored by the fallback alone.
    full_doubt: float = 0.4
    # The steps by which rows beyond the sample move the tables.
    refining_rate: float = 0.65
    refining_ridge: float = 10.0
    # An update: what earlier rows weigh against new ones, which makes up for the damping; the most
    # trees that a batch adds; and the steps in a column's own table and in a joint one.
    update_memory: float = 0.5
    new_trees: int = 80
    rows_per_tree: int = 30
    update_rate: float = 0.5
    update_single_ridge: float = 2.0
    update_joint_rate: float = 0.6
    update_ridge: float = 30.0

    # Text: whether linear SVMs refine the naive Bayes weights, and how the two are stacked.
    text_refinement: bool = True
    text_ridges: tuple[float, ...] = (1.0, 1.0, 0.2, 0.2)
    text_prior_ridge: float = 0.5
    text_offset_ridge: float = 4.0
    # Soft targets keep a few mistakes from deciding a blend. They blunt its probabilities, so they
    # are for one of several columns, which are weighed again together.
    text_doubt: float = 0.0
    shared_text_doubt: float = 0.1
    # The gain in log-likelihood that luck gives a stack, and the scale of weights with no more.
    text_luck: float = 4.0
    text_unproven: float = 0.02

    # Unlabelled texts: the rounds of EM, and their weight in all, as a multiple of the labelled.
    em_rounds: int = 8
    em_weight: float = 10.0
    # The power of an n-gram's inverse frequency, and the spread of the log-odds in an E-step.
    em_rarity: float = 0.7
    em_sharpness: float = 3.0
    # What is added to each class's rows, for the shares that the guesses must keep.
    em_prior: float = 1.0
    # The weight that their evidence has before the stack is fitted, and what holds it there.
    em_trust: float = 1.0
    em_ridge: float = 3.0

    # Text that comes later: the share of naive Bayes's change that the weights take, and its
    # smoothing. Then the passes of gradient steps, with their rate and their margin in log-odds.
    online_bayes: float = 0.3
    online_smoothing: float = 1.0
    online_passes: int = 2
    online_rate: float = 3.0
    online_margin: float = 3.0
    # An n-gram's rate grows with its log-ratio plus the floor, and halves at this count.
    online_floor: float = 0.5
    online_halving: float = 200.0
    # That count grows in proportion for texts of more n-grams, and for more classes, than these.
    online_length: int = 150
    online_classes: int = 8
    # A further rate, over the square of the n-gram's count.
    rare_rate: float = 0.0
    # What takes the place of those once this share of the latest rows was predicted wrongly.
    corrected_share: float = 0.7
    correction_rate: float = 0.3
    correction_margin: float = 0.5
    correction_rare_rate: float = 150.0
    # A batch that lacks some classes takes shorter steps, and gives back this much of their drift.
    lopsided_rate: float = 0.15
    lopsided_return: float = 1.15

    # Images: whether patterns are searched for, and the fall in log-loss that a change must give.
    # Later images are seldom as well aligned as training ones, so less pooling must earn more.
    pattern_search: bool = True
    pattern_gain: float = 0.003
    less_pooling_gain: float = 0.02
    image_offset_ridge: float = 2.0

    # Images against backgrounds: the pixels held, and the false boxes allowed in a million.
    background_pixels: int = 64_000_000
    false_boxes: float = 1.0
    # Boosting: the most terms, the squares tried for each, and the windows of a class in a round.
    squares: int = 512
    tried_squares: int = 100
    boosted_windows: int = 20_000
    # A table's share of the log-ratio; its pseudo-count in all, as a share of a class's weight; and
    # the chance of a flipped bit, by which a code lends its count to those like it.
    square_rate: float = 0.25
    square_pseudo_count: float = 0.2
    bit_noise: float = 0.12
    # The share of the things that are under a term's floor.
    dropped_things: float = 0.015

    def capacity(self, n_columns: int, text_bytes: float = 0.0) -> int:
        """Return how many rows a sample holds, if a row has `text_bytes` of text on average."""
        most = self.sample_rows
        if text_bytes:
            most = min(self.text_rows, int(self.text_bytes / text_bytes))
        return min(most, max(self.min_sample_rows, self.sample_cells // max(1, n_columns)))


DEFAULT = Config()
