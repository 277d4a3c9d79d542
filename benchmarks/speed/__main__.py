"""Time audioverify beside its fastest peers in one run, and print a Markdown table.

    env -u OPENBLAS_CORETYPE -u OPENBLAS_L2_SIZE python benchmarks/speed [GROUP ...] [--corpus FOLDER]

The group "headline" has the dozen rows that matter most, and needs PyTorch for its CRNN.
Times are the best of a few runs. Memory is the peak of Python's and NumPy's allocations.
"""

import argparse
import os
import sys
import tempfile
import warnings
from pathlib import Path

import evaluation
import features
import models
import pipelines
import tools
from threadpoolctl import threadpool_info
from timing import HEADER

GROUPS = {
    "headline": [pipelines.headline_rows, tools.headline_rows, features.headline_rows, models.headline_rows],
    "features": [features.rows],
    "models": [models.rows],
    "parts": [pipelines.part_rows],
    "search": [pipelines.search_rows],
    "evaluation": [evaluation.rows],
    "tools": [tools.rows],
}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("groups", nargs="*", metavar="GROUP", help=", ".join(GROUPS))
    parser.add_argument("--corpus", type=Path, help="a folder that holds esc10/<class>/*.ogg, for the search")
    args = parser.parse_args()
    if unknown := set(args.groups) - set(GROUPS):
        parser.error(f"there is no group {', '.join(sorted(unknown))}; choose from {', '.join(GROUPS)}.")
    sys.path.append(str(Path(__file__).resolve().parents[1]))  # for the CRNN
    warnings.simplefilter("ignore")
    kernels = {
        f"{pool['internal_api']} ({pool.get('architecture')})"
        for pool in threadpool_info()
        if pool["user_api"] == "blas"
    }
    print(f"{os.cpu_count()} cores; BLAS: {', '.join(sorted(kernels))}\n\n{HEADER}")
    for rows in (rows for group in args.groups or GROUPS for rows in GROUPS[group]):
        with tempfile.TemporaryDirectory() as folder:
            for row in rows(Path(folder), args.corpus):
                print(row, flush=True)


if __name__ == "__main__":
    main()
