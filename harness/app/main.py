"""The script that Streamlit runs."""

import os
from collections.abc import Callable
from pathlib import Path

import streamlit as st

from eurovoc import ThesaurusError
from harness.app.browse import leaderboard_page, thesaurus_page
from harness.app.classify import classify_page
from harness.core.errors import HarnessError


def _page(draw: Callable[[Path], None], title: str) -> st.Page:
    def guarded() -> None:
        st.title(title)
        try:
            draw(Path(os.environ["HARNESS_APP_RESULTS"]))
        except (HarnessError, ThesaurusError) as error:
            st.text(f"Error: {error}")

    return st.Page(guarded, title=title, url_path=title.lower())


st.set_page_config("xmc-harness", layout="wide")
pages = {"Classify": classify_page, "Leaderboard": leaderboard_page, "EuroVoc": thesaurus_page}
st.navigation([_page(draw, title) for title, draw in pages.items()], position="top").run()
