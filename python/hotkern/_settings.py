"""Changing the process's settings by keyword."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeVar

from ._core import CacheSettings, JobSettings, cache_settings, job_settings, set_cache_settings, set_job_settings

_Settings = TypeVar("_Settings")
_SECRET_FIELDS = {"remote", "remote_password", "remote_secret"}


def configure_cache(**changes: Any) -> CacheSettings:
    """Changes some fields of `cache_settings()`, as in `configure_cache(mode="off")`. Returns the settings before."""
    return _change(cache_settings, set_cache_settings, changes)


def configure_jobs(**changes: Any) -> JobSettings:
    """Changes some fields of `job_settings()`, as in `configure_jobs(jobs=4)`. Returns the settings before."""
    return _change(job_settings, set_job_settings, changes)


def show_fields(record: object) -> str:
    """The `repr` of a class of plain data."""
    values = {name: getattr(record, name) for name in _fields_of(record)}
    shown = (f"{name}={'...' if value and name in _SECRET_FIELDS else repr(value)}" for name, value in values.items())
    return f"{type(record).__name__}({', '.join(shown)})"


def _fields_of(record: object) -> list[str]:
    return [name for name, member in vars(type(record)).items() if isinstance(member, property)]


def changed(settings: _Settings, changes: dict[str, Any]) -> _Settings:
    """`settings` itself, with these fields set."""
    for name, value in changes.items():
        if name not in _fields_of(settings):
            raise TypeError(f"there is no setting {name!r}. They are {', '.join(_fields_of(settings))}")
        setattr(settings, name, value)
    return settings


def _change(read: Callable[[], _Settings], write: Callable[[_Settings], None], changes: dict[str, Any]) -> _Settings:
    before = read()
    write(changed(read(), changes))
    return before
