"""The HTML report."""

from __future__ import annotations

# The page keeps its place in its address, so it needs an address of its own.
_LOADER = """<script>
const bytes = Uint8Array.from(atob("%s"), (it) => it.charCodeAt(0));
location.replace(URL.createObjectURL(new Blob([bytes], { type: "text/html" })));
</script>"""


class Report:
    """One self-contained page, which a notebook shows inline. `html` is its text."""

    def __init__(self, html: str) -> None:
        self.html = html

    def __repr__(self) -> str:
        return f"<wavelens.Report of {len(self.html) / 1e6:.1f} MB; report(out=FILE) saves it>"

    def _repr_html_(self) -> str:
        import base64
        import html

        loader = html.escape(_LOADER % base64.b64encode(self.html.encode()).decode())
        return f'<iframe srcdoc="{loader}" style="width: 100%; height: 720px; border: 0"></iframe>'
