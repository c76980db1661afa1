"""A simulation, and the ways to load one."""

import atexit
import os
import warnings
import weakref
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy

from . import _core, _notebook, _results, _text
from ._core import ModelError
from ._notebook import Progress
from ._results import Fit, Linear, Rows, Table
from ._text import Named

Path = str | os.PathLike[str]
Values = Mapping[str, Any] | None
Names = str | Iterable[str]


@dataclass(frozen=True)
class Recipe:
    """How to load a simulation again."""

    name: str
    text: str | None
    settings: tuple[tuple[str, str], ...]
    plugins: tuple[str, ...]
    threads: int
    native: bool | None


def absolute(path: Path | None) -> bytes | None:
    return None if path is None else os.fsencode(os.path.abspath(path))


class Simulation(_core.Core):
    """A model and how far it has run. `load` and `loads` make one.

    `sim["ball.s"]` reads a variable, a selection or any expression, as a float or a new array. Assigning to it changes
    states, constant inputs and held values from now on. One thread at a time may use a simulation.
    """

    def __init__(self, recipe: Recipe, out: Path | None = None) -> None:
        self._home = self._folder = absolute(out)
        self._earlier_rows = Rows()
        self._set_folder(self._folder)
        for plugin in recipe.plugins:
            if remarks := self._load_plugin(os.fsencode(plugin)):
                warnings.warn(remarks, RuntimeWarning, stacklevel=3)
        self._load(os.fsencode(recipe.name), recipe.text)
        for path, text in recipe.settings:
            self._set(path, text)
        self._prepare()
        self._configure(recipe.threads, recipe.native)
        self._title = recipe.name
        self._recipe = replace(recipe, name=os.path.abspath(recipe.name),
                               plugins=tuple(map(os.path.abspath, recipe.plugins)))
        self._settings = dict(recipe.settings)
        _open.add(self)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def _has_begun(self) -> bool:
        return self._has_run or self._was_written

    # ---- Running ----

    def set(self, values: Mapping[str, Any]) -> None:
        """Change the model itself, as `--set` does. A param or `run.seed` can change only before the run begins."""
        before = dict(self._settings)
        try:
            for path, text in _text.pairs(values):
                self._put(path, text)
            self._prepare()
        except ModelError:
            for path in () if self._has_begun else values:  # a running model takes a wrong one back itself
                with suppress(ModelError):
                    self._put(path, before.get(path))
            raise

    def _put(self, path: str, text: str | None) -> None:
        """Replace what was set for the path, so that episodes do not pile up settings."""
        if path in self._settings:
            with suppress(ModelError):  # a running model keeps them
                self._unset(path)
                del self._settings[path]
        if text is not None:
            self._set(path, text)
            self._settings.pop(path, None)  # the latest wins where paths overlap
            self._settings[path] = text

    def reset(self, set: Values = None) -> None:
        """Go back to the start, and forget the rows and what was assigned. What `set` has said stays."""
        self._reset()
        self._earlier_rows = Rows()
        self._move_to(self._home)
        if set:
            self.set(set)

    def run(self, *, out: Path | None = None, html: Path | None = None, replay: bool | None = None,
            progress: Progress = None) -> Rows:
        """Run to `run.end` or a stop, and return all the rows since the start.

        With `out`, the Trackers also write their files in that folder. With `html`, the replay page is written to that
        file. `replay` says whether the result holds that page; by default it does in a notebook.
        """
        self._track_to(out)
        if replay is None:
            replay = _notebook.is_active() and _core.has_viewer
        if html is not None:
            self._write_file(os.fsencode(html))
        with _notebook.progress_bar(progress) as shown:
            page = self._run(shown, self._title if replay or html is not None else None)
        if page and html is not None:
            self._write_file(os.fsencode(html), page)
        rows = self.rows
        rows.page = page.decode(errors="replace") if page and replay else None
        return rows

    @property
    def rows(self) -> Rows:
        """A copy of what the Trackers have seen since the start, also after a failure or Ctrl-C."""
        rows = Rows({name: _results.table(labels, numbers, units) for name, labels, units, numbers in self._get_rows()})
        for name, earlier in self._earlier_rows.items():
            rows[name].update({label: numpy.concatenate((earlier[label], rows[name][label])) for label in earlier})
        return rows

    def _move_to(self, folder: bytes | None) -> None:
        if folder != self._folder:
            self._set_folder(folder)
        self._folder = folder

    def _track_to(self, out: Path | None) -> None:
        folder = absolute(out) or self._folder
        if folder != self._folder and self._has_run:
            raise ModelError("the output folder cannot change once the run has begun; give `out` to load() or resume()")
        self._move_to(folder)

    # ---- Checkpoints ----

    def save(self, path: Path | None = None) -> bytes | None:
        """Write a checkpoint to a file, or without a path return it as bytes."""
        return self._save() if path is None else self._save(os.fsencode(path))

    def resume(self, checkpoint: Path | bytes, *, out: Path | None = None, new_code: bool = False) -> None:
        """Go on from a checkpoint of the same model: a file, or bytes. The rows start again from there.

        With `out`, the Trackers continue their files in that folder. `new_code` accepts plugins that have changed.
        """
        self._track_to(out)
        self._resume(os.fsencode(checkpoint), not isinstance(checkpoint, bytes), new_code)
        self._earlier_rows = Rows()

    def __reduce__(self) -> tuple[Any, ...]:
        """The copy loads the model again, and the checkpoint proves it the same. It has no output folder."""
        begun = self._has_begun
        checkpoint = None
        with suppress(*() if begun else (ModelError,)):  # a plugin that cannot be saved can still be started
            checkpoint = self.save()
        recipe = replace(self._recipe, settings=tuple(self._settings.items()))
        return type(self), (recipe,), (checkpoint, begun, self.rows)

    def __setstate__(self, state: tuple[bytes | None, bool, Rows]) -> None:
        checkpoint, begun, rows = state
        if checkpoint:
            self.resume(checkpoint)
        if begun:
            self._earlier_rows = rows
        else:
            self.reset()

    # ---- Studies ----

    @contextmanager
    def _study(self, out: Path | None, progress: Progress, from_start: bool = True) -> Iterator[Progress]:
        if from_start and self._was_written:
            warnings.warn("a study runs the model from its start, without the values that were assigned to this "
                          "simulation; use set() for those that should count", RuntimeWarning, stacklevel=4)
        before = self._folder
        self._move_to(absolute(out) or before)
        try:
            with _notebook.progress_bar(progress) as shown:
                yield shown
        finally:
            self._move_to(before)

    def sweep(self, vary: Values = None, *, draw: Values = None, samples: int = 0, measure: Named = (),
              track: bool = False, out: Path | None = None, progress: Progress = None) -> Table:
        """Run the model for each combination of `vary`, with `samples` draws for each, and measure where it ends.

        The columns are `case`, the inputs, the measures and `status`. If some cases fail there is a warning, and their
        measures are NaN. If all do, it raises RunError.
        """
        with self._study(out, progress) as shown:
            columns, cases, failure = self._sweep(shown, _text.pairs(vary), _text.pairs(draw), int(samples),
                                                  _text.named(measure), track)
        if failure:
            warnings.warn(failure, RuntimeWarning, stacklevel=2)
        return _results.sweep_table(columns, cases)

    def gradient(self, measure: Named, by: Names, *, out: Path | None = None, progress: Progress = None) -> Table:
        """The derivatives of measures, at the end of a run, by params, constants or start values.

        There is a row for each of those, with its `name` and a column for each measure.
        """
        with self._study(out, progress) as shown:
            return _results.gradient_table(*self._gradient(shown, _text.named(measure), _text.assignments(by)))

    def fit(self, data: Any, match: Mapping[str, str], fit: Named, *, sigma: Values = None, starts: int = 0,
            out: Path | None = None, progress: Progress = None) -> Fit:
        """Fit values to measurements by least squares. The simulation keeps its own; set(result.best) changes that.

        `data` is a file, or columns by name as in a dict or a DataFrame; the first column is the time. A tuple
        (data, {path: value}) has settings that hold for it alone, and a list fits several together. `match` says what
        each column measures. `fit` names the values, or gives their bounds as in {"k": (10, None)}.
        """
        with self._study(out, progress) as shown, _text.records(data) as records:
            found = self._fit(shown, records, _text.pairs(match), _text.intervals(fit), _text.pairs(sigma), starts)
        return _results.fit(list(match), *found)

    def optimize(self, fit: Mapping[str, Any], *, minimize: str | None = None, maximize: str | None = None,
                 samples: int = 0, max_runs: int = 0, out: Path | None = None,
                 progress: Progress = None) -> dict[str, float]:
        """Search the ranges of `fit`, as in {"k": (10, 150)}. Return the best values, and their `objective`."""
        if minimize and maximize:
            raise ModelError("give one objective, with `minimize` or with `maximize`")
        ranges = _text.intervals(fit)
        with self._study(out, progress) as shown:
            return dict(self._optimize(shown, ranges, minimize or maximize, bool(maximize), int(samples), max_runs))

    def _note_trimmed(self, paths: tuple[str, ...]) -> None:
        for path in paths:
            self._settings.pop(path, None)
            self._settings[path] = _text.expression(self[path])

    def steady(self, *, nearest: bool = False, trim: Names = (), target: Named = (), out: Path | None = None,
               progress: Progress = None) -> Rows:
        """Move the states to the stable equilibrium, and return each Tracker's row there. A run may go on from it.

        `nearest` takes the nearest one, stable or not. `trim` names params or inputs to solve for, so that as many
        targets hold there, as in {"car.v": 30}. They are then set to those values.
        """
        trimmed = _text.assignments(trim)
        self._track_to(out)
        with _notebook.progress_bar(progress) as shown:
            self._steady(shown, (nearest, trimmed, _text.assignments(target)))
        self._note_trimmed(trimmed)
        return Rows({name: _results.table(labels, numbers[-1:], units)
                     for name, labels, units, numbers in self._get_rows()})

    def linearize(self, input: Names = (), output: Named = (), *, steady: bool = False, nearest: bool = False,
                  trim: Names = (), target: Named = (), modes: int = 0, frequencies: Any = None,
                  loop: str | None = None, out: Path | None = None, progress: Progress = None) -> Linear:
        """The linear model about the present states. With `steady`, `nearest` or `trim`, steady() first moves them.

        `modes` finds only that many, the lowest, with their shapes. `frequencies`, in Hz, gives the response there.
        `loop` names the variable at which to open a loop, for its margins.
        """
        listed = None if frequencies is None else _text.expression(frequencies)
        trimmed = _text.assignments(trim)
        with self._study(out, progress, from_start=False) as shown:
            found = self._linearize(shown, _text.assignments(input), _text.assignments(output),
                                    steady or nearest or bool(trimmed), modes, listed, loop,
                                    (nearest, trimmed, _text.assignments(target)))
        self._note_trimmed(trimmed)
        if found["why_no_modes"] and not found["has_delays"]:
            warnings.warn(f"no modes: {found['why_no_modes']}", RuntimeWarning, stacklevel=2)
        return _results.linear(found, has_loop=loop is not None)


_open: "weakref.WeakSet[Simulation]" = weakref.WeakSet()
os.register_at_fork(after_in_child=_open.clear)  # their files are the parent's to finish


@atexit.register
def close_all() -> None:
    """Python need not free its objects as it exits, which would lose rows and leave a compiler at work."""
    for simulation in list(_open):
        with suppress(RuntimeError):  # a daemon thread may be running it
            simulation.close()


def load(model: Path | Mapping[str, Any], set: Values = None, plugins: Path | Iterable[Path] = (), *,
         out: Path | None = None, threads: int = 0, native: bool | None = None) -> Simulation:
    """Load a model from a YAML file or a dict, and check it. A wrong one raises ModelError.

    `set` changes values as `--set` does, and `plugins` are .c or .so files. Files are written only if there is a
    folder `out`. `threads` is the most to use, with 0 for every CPU. `native` compiles the model: True at once, False
    never, and by default in the background when that pays.
    """
    if isinstance(model, Mapping):
        return loads(_text.document(model), set, plugins, name="<dict>", out=out, threads=threads, native=native)
    return Simulation(Recipe(os.fspath(model), None, _text.pairs(set), paths(plugins), threads, native), out)


def loads(text: str, set: Values = None, plugins: Path | Iterable[Path] = (), *, name: Path = "<text>",
          out: Path | None = None, threads: int = 0, native: bool | None = None) -> Simulation:
    """As `load`, from YAML text. `name` stands in messages, and the model's files are found beside it."""
    if not isinstance(text, str):
        raise TypeError(f"loads() takes a str, not {type(text).__name__}")
    return Simulation(Recipe(os.fspath(name), text, _text.pairs(set), paths(plugins), threads, native), out)


def paths(given: Path | Iterable[Path]) -> tuple[str, ...]:
    return tuple(os.fspath(path) for path in ([given] if isinstance(given, (str, os.PathLike)) else given))
