from pathlib import Path

from actionkernels.files import write_text
from actionkernels.pipeline import layout


def fetch_dataset(dataset: str, source: str | None) -> None:
    from actionkernels.datasets.fetching import cache_folder, fetch

    write_text(layout.at(layout.FETCHED, dataset=dataset), f"{fetch(dataset, source, cache_folder())}\n")


def render_demo(**settings: int) -> None:
    from actionkernels.datasets import demo

    demo.render_demo(Path(layout.DEMO_VIDEOS), **settings)


def list_clips(dataset: str, source: str | None, options: dict) -> None:
    from actionkernels.pipeline.checking import list_dataset

    list_dataset(dataset, source, options).save(layout.at(layout.CLIPS, dataset=dataset))


def check_disk(estimates: dict[str, dict[str, float]], network: str | None) -> None:
    from actionkernels.pipeline.estimates import describe, require_disk

    require_disk(sum(estimate["disk_bytes"] for estimate in estimates.values()), list(estimates))
    if network:  # a wrong name shows before extraction, and the download happens on the submitting host
        from actionkernels.encoding.appearance import Embedder

        Embedder(network)
    write_text(Path(layout.ESTIMATE), "".join(f"{name}: {describe(each)}\n" for name, each in estimates.items()))
