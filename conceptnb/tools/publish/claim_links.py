"""Links between each claim's card and the figure that a chapter marks as its evidence."""

import re
from collections.abc import Mapping

from bs4 import BeautifulSoup
from nbformat import NotebookNode

from conceptnb.tools.publish.exhibits import Exhibit, find_exhibits

__all__ = ["link_claims"]


def link_claims(chapters: Mapping[str, NotebookNode]) -> None:
    """Add them to the pages of ``chapters``, which are given by their file stems.

    A figure links to the card that bears the id ``claim-k1``, and every card of K1 links back.
    """
    exhibits = [(stem, each) for stem, page in chapters.items() for each in find_exhibits(page)]
    evidence = {claim: (stem, each) for stem, each in exhibits for claim in each.claims}
    addresses: dict[str, str] = {}
    for here, shown in exhibits:
        if shown.kind != "card":
            continue
        html = BeautifulSoup(shown.output.data["text/html"], "html.parser")
        for card in html.select(".cnb-card"):
            claim = re.sub(r"(?s)\W.*", "", card.get_text(" ").strip())  # a card's first word
            if card.get("id"):
                addresses[claim] = f"{here}.html#{card['id']}"
            if claim in evidence:
                card.append(BeautifulSoup(_link_to(*evidence[claim], here), "html.parser"))
        shown.output.data["text/html"] = str(html)
    for _, figure in exhibits:
        if links := [f'<a href="{addresses[c]}">{c}</a>' for c in figure.claims if c in addresses]:
            noun = "claims" if len(links) > 1 else "claim"
            start, end, rest = figure.output.data["text/html"].rpartition("</figcaption>")
            figure.output.data["text/html"] = f"{start} See {noun} {', '.join(links)}.{end}{rest}"


def _link_to(stem: str, figure: Exhibit, here: str) -> str:
    text = figure.label + f" of chapter {int(stem[:2])}" * (stem != here)
    link = f'<a href="{stem}.html#{figure.anchor}">{text}</a>'
    return f'<div class="cnb-evidence">The evidence: {link}</div>'
