"""Widgets that keep their value. Streamlit forgets that of a widget that is not on the screen."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

import streamlit as st


def kept(name: str, default: Any = None) -> Any:
    return st.session_state.get(f"kept/{name}", default)


def keep(name: str, value: Any) -> None:
    st.session_state[f"kept/{name}"] = value


def kept_widget(
    widget: Callable[..., Any], label: str, name: str, value: Any, **options: Any
) -> Any:
    """The widget with this `value`. A change by the user is then `kept` under `name`."""
    key = f"widget/{name}"
    if key not in st.session_state or st.session_state[key] != value:
        st.session_state[key] = value
    return widget(label, key=key, on_change=lambda: keep(name, st.session_state[key]), **options)


def kept_text(widget: Callable[..., Any], label: str, name: str, **options: Any) -> str:
    return kept_widget(widget, label, name, kept(name, ""), **options)


def kept_choice(label: str, name: str, texts: Mapping[str, str]) -> str:
    """One of the keys. The user's last choice returns whenever it is on offer."""
    value = kept(name) if kept(name) in texts else next(iter(texts))
    return kept_widget(
        st.selectbox,
        label,
        name,
        value,
        options=list(texts),
        format_func=lambda key: texts.get(key, key),
    )
