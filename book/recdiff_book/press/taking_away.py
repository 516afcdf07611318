"""What the pages offer a reader to take away: a chapter's files, and a citation."""

from importlib.metadata import version
from urllib.parse import quote, urlencode

from recdiff_book.press import sources

MANUAL = "book/reference/chapters"  # its page on running chapters


def repository() -> tuple[str, str]:
    """The URL and branch from `_config.yml`. The URL is empty until somebody sets it."""
    setting = sources.config().get("repository") or {}
    url = (setting.get("url") or "").rstrip("/").removesuffix(".git")
    return url, setting.get("branch") or "main"


def on_binder(chapter: str) -> str:
    """Binder builds `environment.yml`, whose Jupytext opens the script as a notebook."""
    url, branch = repository()
    opening = urlencode({"urlpath": f"lab/tree/notebooks/{chapter}.py?factory=Jupytext Notebook"})
    return f"https://mybinder.org/v2/git/{quote(url, safe='')}/{quote(branch, safe='')}?{opening}"


def links(chapter: str, has_manual: bool) -> str:
    """The Markdown that ends a chapter's page."""

    def download(suffix: str, words: str) -> str:
        return f'<a href="../_sources/notebooks/{chapter}.{suffix}" download>{words}</a>'

    files = f"{download('ipynb', 'a notebook')} or as {download('py', 'its Jupytext source')}"
    sentences = [f"Download this chapter as {files}."]
    if has_manual:
        manual = f"[Running chapters](../{MANUAL}.md)"
        sentences.insert(0, f"{manual} explains the commands and their parameters.")
    url, branch = repository()
    if url:
        sentences.append(
            f"[Read the source]({url}/blob/{branch}/notebooks/{chapter}.py) in the repository, or"
            f" [run it on Binder]({on_binder(chapter)})."
        )
    return f"```{{div}} taking-away\n{' '.join(sentences)}\n```"


def citation() -> str:
    config = sources.config()
    fields = {
        "author": config.get("author") and f"{{{config['author']}}}",
        "title": config.get("title"),
        "year": config.get("copyright"),
        "note": f"recdiff {version('recdiff')}",
        "url": repository()[0],
    }
    lines = ",\n".join(f'  {name} = "{value}"' for name, value in fields.items() if value)
    return f"```bibtex\n@misc{{recdiff,\n{lines}\n}}\n```"
