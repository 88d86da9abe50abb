import numpy as np
from cli.running import run

from naivete import NaiveBayes
from naivete.report.html import model_html


def factors(*arguments):
    lines = [line.strip().rsplit(maxsplit=2) for line in run("show", *arguments).stdout.split("\n")]
    return {
        line[0]: np.array(line[1:], float)
        for line in lines
        if line and line[0][:2] in ("x ", "= ", "ba")
    }


def test_a_text_gets_one_factor_for_each_word(tmp_path):
    texts, labels = ["win cash cash", "see you", "you win"], ["spam", "ham", "ham"]
    NaiveBayes(plain=True).fit(texts, labels).save(saved := tmp_path / "m.nb")
    found = factors(saved, "--row", "Cash you cash zebra")
    assert list(found) == ["x P(cash | class)^2", "x P(you | class)", "= product"]
    # Four words are known; ham has four in all, and spam three.
    assert np.allclose(found["x P(cash | class)^2"], [(1 / 8) ** 2, (3 / 7) ** 2], 1e-3)
    assert np.allclose(found["x P(you | class)"], [3 / 8, 1 / 7], 1e-3)
    assert "'zebra'" in run("show", saved, "--row", "zebra").stderr

    NaiveBayes().fit(texts * 2 + ["cash you"], labels * 2 + ["spam"]).save(saved)
    found = factors(saved, "--row", "you win cash")
    assert {"x you", "x cash"} <= set(found)
    assert np.allclose(found.pop("= product"), np.prod(list(found.values()), axis=0), 5e-3)


def test_columns_come_before_pairs_and_larger_tables_are_summed_up(tmp_path):
    X = np.random.default_rng(0).integers(0, 2, (600, 3))
    terms = [(0, 1), (0, 1, 2)]
    model = NaiveBayes(interactions=terms).fit(X, X[:, 0] ^ X[:, 1])
    model.save(saved := tmp_path / "m.nb")
    listed = run("show", saved).stdout.split("Terms, by importance")[1].split("\n\n")[0]
    assert listed.rindex("binned") < listed.index("pair")
    for shown in listed, model_html(model.model_):
        assert "1 table of three or more columns" in shown
    assert "0 & 1 & 2: evidence" in run("show", saved, "--term", "0 & 1 & 2").stdout
