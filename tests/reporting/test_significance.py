import baycomp
import numpy as np
import pytest
from scipy import stats
from statsmodels.stats import contingency_tables, multitest

from sentilab.reporting.significance import corrected_t, friedman, holm, mcnemar, ranks, wilcoxon


@pytest.mark.parametrize(("folds", "repeats"), [(5, 1), (10, 1), (5, 10), (2, 5)])
def test_corrected_t_agrees_with_baycomp(folds, repeats):
    first, second = np.random.default_rng(folds * repeats).normal([[0.8], [0.79]], 0.02, (2, folds * repeats))
    mean, variance, freedom = baycomp.CorrelatedTTest.compute_statistics(second, first, runs=repeats)
    reference = stats.t(freedom, mean, np.sqrt(variance))
    ours = corrected_t(first - second, 1 / (folds - 1))
    assert ours.value == pytest.approx(mean)
    assert (ours.low, ours.high) == pytest.approx(reference.interval(0.95))
    assert ours.p == pytest.approx(2 * min(baycomp.two_on_single(first, second, runs=repeats)))


def test_corrected_t_without_its_correction_is_the_plain_test():
    differences = np.random.default_rng(0).normal(0.01, 0.02, 8)
    assert corrected_t(differences, 0).p == pytest.approx(stats.ttest_1samp(differences, 0).pvalue)


def test_equal_differences_give_no_false_certainty():
    assert corrected_t(np.zeros(5), 0.25).p == 1
    assert corrected_t(np.array([0.3, 0.6, 0.9, 0.5, 0.8]) - [0.2, 0.5, 0.8, 0.4, 0.7], 0.25).p == pytest.approx(
        stats.binomtest(5, 5).pvalue
    )


@pytest.mark.parametrize("counts", [(0, 0), (0, 1), (3, 3), (0, 6), (26, 17), (4, 5), (1200, 1350)])
def test_mcnemar_agrees_with_statsmodels(counts):
    reference = contingency_tables.mcnemar([[9, counts[0]], [counts[1], 9]], exact=True)
    assert mcnemar(*counts) == pytest.approx(reference.pvalue)


@pytest.mark.parametrize("p_values", [[0.04], [0.01, 0.04, 0.03, 0.005], [0.5, 0.02, 0.02, 1.0, 0.3]])
def test_holm_agrees_with_statsmodels(p_values):
    assert holm(p_values) == pytest.approx(multitest.multipletests(p_values, method="holm")[1])


@pytest.mark.parametrize("seed", range(5))
def test_rank_tests_agree_with_scipy_with_ties(seed):
    scores = np.random.default_rng(seed).integers(0, 6, (9, 4)).astype(float)
    assert ranks(scores) == pytest.approx(stats.rankdata(scores, axis=1))
    assert friedman(scores) == pytest.approx(stats.friedmanchisquare(*scores.T).pvalue)
    differences = scores[:, 0] - scores[:, 1]
    reference = stats.wilcoxon(differences[differences != 0], method=stats.PermutationMethod())
    assert wilcoxon(differences) == pytest.approx(reference.pvalue)


def test_wilcoxon_needs_six_datasets():
    assert wilcoxon(np.arange(1.0, 6)) > 0.05 > wilcoxon(np.arange(1.0, 7))
    assert wilcoxon(np.zeros(4)) == friedman(np.ones((3, 3))) == 1
