"""Overrides or a study become a checked list of named runs, before anything heavy is imported."""

import itertools
import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import PurePath

from hydra._internal.core_plugins.basic_sweeper import BasicSweeper
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Override

from sentilab.config.run import GROUPS, RunConfig
from sentilab.config.study import Grid, Study
from sentilab.errors import SentilabError
from sentilab.sweeps.composing import CONFIG_ERRORS, Composer, config_error, suggestion
from sentilab.sweeps.overrides import key_of, parse, quote, tidy
from sentilab.tracking import records

MOST_RUNS = 100_000


@dataclass(frozen=True)
class PlannedRun:
    config: RunConfig
    overrides: tuple[str, ...]
    """What composes the config, apart from its name, experiment and tags."""

    def job_overrides(self, tags: dict[str, str]) -> list[str]:
        """All that a launcher needs to compose this very run elsewhere."""
        tracking = self.config.tracking
        pairs = ",".join(f"{key}:{quote(value)}" for key, value in (tracking.tags | tags).items())
        return [
            *self.overrides,
            f"tracking.run_name={quote(tracking.run_name or '')}",
            f"tracking.experiment={quote(tracking.experiment)}",
            f"++tracking.tags={{{pairs}}}",
        ]


@dataclass(frozen=True)
class Plan:
    runs: tuple[PlannedRun, ...]
    study: Study | None = None


def plan_sweep(composer: Composer, overrides: Sequence[str]) -> Plan:
    study = composer.study(overrides)
    combinations: list[tuple[Grid, list[str]]] = []
    typed_keys = {key_of(override) for override in overrides}
    wanted, excused = set(typed_keys), set[str]()
    for grid in study.grids if study else (Grid(),):
        own = tidy([*(study.overrides if study else ()), *grid.overrides], sweeping=True)
        if own and typed_keys & set(GROUPS):
            # The command line wins. Options that fit the study's own choices need not fit the ones typed.
            as_written = _expand(composer, [*own, *(each for each in overrides if key_of(each) == "experiment")])
            excused |= {key_of(each) for combination in as_written for each in composer.applicable(combination)}
        own = [override for override in own if key_of(override) not in typed_keys]
        wanted |= set(map(key_of, own)) - excused
        combinations += [(grid, combination) for combination in _expand(composer, [*own, *overrides])]
    applied = [(grid, tuple(composer.applicable(combination))) for grid, combination in combinations]
    for key in sorted(wanted - {key_of(override) for _, overrides in applied for override in overrides}):
        raise _no_such_option(key, composer, [overrides for _, overrides in applied])
    distinct: dict[object, tuple[Grid, tuple[str, ...], RunConfig]] = {}
    for grid, run_overrides in applied:
        config = composer.compose(run_overrides)
        settings = frozenset(config.params.items())
        first_grid, first_overrides, first = distinct.setdefault(settings, (grid, run_overrides, config))
        if grid.name:
            distinct[settings] = first_grid, first_overrides, _in_method(first, grid.name)
    return Plan(tuple(_named(list(distinct.values()), study)), study)


def plan_exactly(composer: Composer, jobs: Sequence[Sequence[str]]) -> Plan:
    """One run for each job, repeats included, as an adaptive sweeper expects."""
    applied = [tuple(composer.applicable(job)) for job in jobs]
    for key in sorted({key_of(o) for job in jobs for o in job} - {key_of(o) for job in applied for o in job}):
        if key.partition(".")[0] != "model":
            raise _no_such_option(key, composer, applied)
    return Plan(tuple(run for job in applied for run in _named([(Grid(), job, composer.compose(job))], None)))


def _expand(composer: Composer, overrides: Sequence[str]) -> list[list[str]]:
    parser = OverridesParser.create(composer.loader)
    try:
        # Only a glob needs the loader.
        parsed = [parser.parse_overrides([each])[0] if "glob(" in each else parse(each) for each in overrides]
        sizes = {each.key_or_group: _size(each) for each in parsed if each.is_discrete_sweep()}
        if math.prod(sizes.values()) > MOST_RUNS:
            raise SentilabError(f"This sweep has more than {MOST_RUNS:,} combinations. Sweep fewer values.")
        for key in (key for key, size in sizes.items() if size == 0):
            raise SentilabError(f"The sweep over {key} has no values.")
        return BasicSweeper.split_arguments(parsed, None)[0]
    except CONFIG_ERRORS as error:
        raise config_error(error) from None


def _size(override: Override) -> int:
    return sum(1 for _ in itertools.islice(override.sweep_iterator(), MOST_RUNS + 1))


def _no_such_option(key: str, composer: Composer, runs: Sequence[Sequence[str]]) -> SentilabError:
    known = sorted({option for overrides in runs for option in composer.options(overrides)})
    group = key.partition(".")[0]
    if group not in GROUPS:
        return SentilabError(f"There is no option {key}.{suggestion(key, known)} `sentilab --help` lists them.")
    names = dict.fromkeys(composer.choice(group, overrides) for overrides in runs)
    own = [option.partition(".")[2] for option in known if option.startswith(f"{group}.") and option.count(".") == 1]
    hint = " To read your own file, add dataset=file." if key.endswith("path") else suggestion(key, known)
    listed = ", ".join(option for option in own if option not in ("_target_", "args")) or "none"
    return SentilabError(f"{group}={','.join(names)} has no option {key}.{hint} Its options: {listed}.")


def _named(runs: Sequence[tuple[Grid, tuple[str, ...], RunConfig]], study: Study | None) -> Iterator[PlannedRun]:
    """A run is named for its model and for what sets it apart: within a sweep, or else from the defaults."""
    params = [config.params for _, _, config in runs]
    values: dict[tuple[str | None, str], set[str]] = defaultdict(set)
    for (grid, _, _), own in zip(runs, params, strict=True):
        for key, value in own.items():
            values[grid.name, key].add(value)
    for (grid, overrides, config), own in zip(runs, params, strict=True):
        keys = [key for key in dict.fromkeys(map(key_of, overrides)) if key in own and key != "model._target_"]
        if len(runs) > 1:
            keys = [key for key in keys if len(values[grid.name, key]) > 1]
        else:
            keys = [key for key in keys if key.partition(".")[0] in ("tokenizer", "vectorizer", "model", "seed")]
        groups = [own[group] for group in GROUPS if group in keys or (group == "model" and not grid.name)]
        options = [_option(key, own[key]) for key in keys if key not in GROUPS]
        name = "-".join([*(["_".join(grid.name.split())] if grid.name else []), *groups, *options])
        tracking = config.tracking
        update: dict[str, object] = {"run_name": tracking.run_name or name}
        if study and config.resolved["tracking"].get("experiment") is None:
            update["experiment"] = study.name
        yield PlannedRun(_with_tracking(config, update), overrides)


def _in_method(config: RunConfig, name: str) -> RunConfig:
    """A run that several grids share belongs to each of them."""
    names = dict.fromkeys([*config.tracking.tags.get(records.METHOD, "").splitlines(), name])
    return _with_tracking(config, {"tags": config.tracking.tags | {records.METHOD: "\n".join(names)}})


def _with_tracking(config: RunConfig, update: dict[str, object]) -> RunConfig:
    return config.model_copy(update={"tracking": config.tracking.model_copy(update=update)})


def _option(key: str, value: str) -> str:
    if key.endswith("_target_"):
        return value.rpartition(".")[2]
    value = PurePath(value).name if key.endswith("path") else value
    return f"{key.rpartition('.')[2]}={value if len(value) <= 32 else value[:31] + '…'}"
