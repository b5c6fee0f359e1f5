"""Run each shipped study in an empty store, and put its report here, quoting no texts.

python experiments/regenerate.py [FOLDER ...]
"""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
SENTILAB = str(Path(sys.executable).with_name("sentilab"))
OWN_CONFIGS = ["--config-dir", "experiments/conf"]
PAPER = ["metric=accuracy", "cv.folds=10", "cv.test_size=0"]

STUDIES = {
    "baselines_and_bigrams": ["experiment=baselines_and_bigrams"],
    "smoothing": ["experiment=smoothing"],
    "game_reviews": [*OWN_CONFIGS, "experiment=game_reviews", "dataset=steam_stand_in,metacritic_stand_in"],
    "strong": [*OWN_CONFIGS, "experiment=strong_published"],
    "strong/duplicates_together": [*OWN_CONFIGS, "experiment=strong_compared", "dataset=rt_s,mpqa,subj,rt_2k", *PAPER],
    "strong/unseen": [*OWN_CONFIGS, "experiment=strong_compared"],
    "defaults": [*OWN_CONFIGS, "experiment=defaults"],
}


def regenerate(folder: str) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        shutil.copytree(HERE / "conf", Path(scratch, "experiments/conf"))
        for arguments in (STUDIES[folder], ["report", "--no-texts", "--out", "published"]):
            subprocess.run([SENTILAB, *arguments], cwd=scratch, check=True)
        shutil.rmtree(HERE / folder / "figures", ignore_errors=True)
        shutil.copytree(Path(scratch, "published"), HERE / folder, dirs_exist_ok=True)


if __name__ == "__main__":
    for name in sys.argv[1:] or STUDIES:
        regenerate(name)
